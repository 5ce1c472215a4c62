"""Hands an answer to the renderer, with remarks on what was asked for beside the verdict."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from propriety import render
from propriety.api.answers.answer import Answer
from propriety.api.answers.result import Result, regions_of
from propriety.api.trusted.conclusions import MAIN
from propriety.api.trusted.conditions import ALMOST_ALL_DATA, GIBBS, MARGINAL, verdict_of
from propriety.kernel.invariance import Invariance
from propriety.readers.assertions import read_assertions
from propriety.render import Article, Phrase, phrase
from propriety.render.phrases import joined_by
from propriety.strategies.conditions import tidy
from propriety.terms import FALSE, TRUE, Condition, canonical

if TYPE_CHECKING:
    from propriety.api.answers.verification import Verification


def render_answer(answer: Answer, form: str, detail: bool, verification: Verification | None = None) -> str:
    if MAIN not in answer.theorems:
        return render.write(render.unanswered_article(answer.problem, answer.failure), form)
    remarks = [
        *_on_prior(answer),
        *_on_marginals(answer),
        *(_on_claims(verification) if verification is not None else ()),
    ]
    if ALMOST_ALL_DATA in answer.theorems:
        remarks.append(
            phrase(
                "The posterior is proper for almost all values of the continuous observations, with the rest of the"
                " model held fixed. That is no verdict on these."
            )
        )
    articles = [render.article(answer.problem, answer.theorems[MAIN], detail=detail, remarks=remarks)]
    if "posterior" in answer.theorems:
        posteriors = replace(answer.problem, subject=answer.problem.parts["posterior"])
        articles.append(_titled(render.article(posteriors, answer.theorems["posterior"], detail=detail), "Posteriors"))
    if detail and "prior" in answer.theorems:
        prior = replace(answer.problem, subject=answer.problem.parts["prior"])
        articles.append(_titled(render.article(prior, answer.theorems["prior"]), "With no data, the prior alone"))
    refutation = verification.refutation if verification is not None and isinstance(answer, Result) else None
    if refutation and refutation.values:
        at_point = refutation.result
        articles.append(
            _titled(render.article(at_point.problem, at_point.theorems[MAIN], detail=detail), "Counterexample")
        )
    written = [render.write(article, form).rstrip("\n") for article in articles]
    if isinstance(answer, Result) and answer.advice:
        from propriety.api.output.findings import write_advice

        written += write_advice(answer, form)
    return "\n\n".join([verification.headline(), *written] if verification is not None and form == "text" else written)


def _titled(article: Article, title: str) -> Article:
    return replace(article, title=title, source="")


def _where(word: str | Phrase, opposite: str | Phrase, holds: Condition, fails: Condition, exact: bool) -> Phrase:
    if TRUE in (holds, fails):
        return phrase("{}", word if holds is TRUE else opposite)
    if exact:
        return phrase("{} if and only if {}", word, holds)
    sides = [phrase("{} if {}", *side) for side in ((word, holds), (opposite, fails)) if side[1] is not FALSE]
    return phrase("{}", sides or phrase("not shown to be {} or {}", word, opposite))


def _on_prior(answer: Answer) -> Iterator[Phrase]:
    if "prior" not in answer.theorems:
        return
    regions, context = regions_of(answer.theorems["prior"]), answer.problem.context
    exact = verdict_of(regions) == "conditional"
    yield phrase("The prior itself is {}.", _where("proper", "improper", regions["proper"], regions["improper"], exact))
    maps: dict[tuple[Condition, Condition], list[Phrase]] = {}
    relative = []
    for theorem in answer.theorems.values():
        if isinstance(claim := theorem.claim, Invariance):
            holds, group = tidy(claim.holds, context), phrase("{} of {}", claim.group, claim.variable)
            maps.setdefault((holds, tidy(claim.fails, context)), []).append(group)
            relative += [group] * (claim.relative and holds is not TRUE)
    for (holds, fails), groups in sorted(maps.items(), key=lambda item: item[0][0] is FALSE):
        yes, no = phrase("invariant under {}", groups), phrase("not invariant under {}", joined_by(" or ", groups))
        if holds is not FALSE or fails is not FALSE:
            yield phrase("It is {}.", _where(yes, no, holds, fails, context.entails(holds | fails)))
    if relative:
        yield phrase("Under {} it changes by a constant factor at most.", relative)


def _on_marginals(answer: Answer) -> Iterator[Phrase]:
    if MARGINAL in answer.theorems or GIBBS in answer.theorems:
        from propriety.render.narration.multivariate.marginals import gibbs_remarks, marginal_remarks

        if MARGINAL in answer.theorems:
            yield from marginal_remarks(answer.theorems[MARGINAL].claim)
        if GIBBS in answer.theorems:
            improper = answer.theorems[MAIN].claim.improper
            yield from gibbs_remarks(answer.problem.context, answer.theorems[GIBBS].claim, improper)
    for option, what in ((MARGINAL, "a closed form for the marginal"), (GIBBS, "the full conditionals")):
        if answer.options.get(option) is True and option not in answer.theorems:
            yield phrase("The search did not find {}.", what)


def _on_claims(verification: Verification) -> Iterator[Phrase]:
    if not isinstance(verification.result, Result):
        return
    links = {"claim": "if and only if", "sufficient": "if", "necessary": "only if"}
    endings = {"verified": "is true", "refuted": "is false", "undecided": "has been neither proved nor refuted"}
    for key, assertion in read_assertions(verification.problem).items():
        stated = canonical(~assertion.improper if key == "necessary" else assertion.proper)
        said = phrase("proper {} {}", links[key], stated)
        if key == "claim" and stated in (TRUE, FALSE):
            said = phrase("{} proper", "always" if stated is TRUE else "never")
        outcome = verification.outcomes[key]
        weak = ", though not sharp" * (outcome == "verified" and verification.sharp is False)
        if key != "claim" or outcome != "verified":
            yield phrase("The claim that the posterior is {} {}{}.", said, endings[outcome], weak)


def typeset_verdict(result: Result) -> str:
    """One sentence, with its formulas between dollar signs."""
    regions, exact = result.regions, result.verdict == "conditional"
    words = _where("proper", "improper", regions["proper"], regions["improper"], exact)
    return render.write_phrase(phrase("The posterior is {}.", words), "markdown")
