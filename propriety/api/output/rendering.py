"""Hands an answer to the renderer, with remarks on what was asked for beside the verdict."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from propriety import render
from propriety.api.answers.answer import Answer
from propriety.api.answers.result import WITH_MOMENT, Result
from propriety.api.output.findings import write_advice
from propriety.api.trusted.conclusions import MAIN
from propriety.api.trusted.conditions import ALMOST_ALL_DATA, GIBBS, MARGINAL
from propriety.readers.assertions import read_assertions
from propriety.render import Article, Phrase, phrase
from propriety.render.phrases import dichotomy
from propriety.terms import FALSE, TRUE, Condition, canonical

if TYPE_CHECKING:
    from propriety.api.answers.verification import Verification


def render_answer(answer: Answer, form: str, detail: bool, verification: Verification | None = None) -> str:
    if MAIN not in answer.theorems:
        return render.writer(form, render.unanswered_article(answer.problem, answer.failure)).write()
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
        remarks = [phrase("This contradicts the claim.")]
        proof = render.article(at_point.problem, at_point.theorems[MAIN], detail=detail, remarks=remarks)
        articles.append(_titled(proof, "Counterexample"))
    written = [render.writer(form, article).write().rstrip("\n") for article in articles]
    if isinstance(answer, Result) and answer.advice:
        written += write_advice(answer, form)
    return "\n\n".join([verification.headline(), *written] if verification is not None and form == "text" else written)


def _titled(article: Article, title: str) -> Article:
    return replace(article, title=title, source="")


def _propriety(regions: dict[str, Condition], moment: bool = False) -> Phrase:
    yes, no = WITH_MOMENT.values() if moment else WITH_MOMENT.keys()
    words = dichotomy((yes, no), regions["proper"], regions["improper"], exact=regions["undecided"] is FALSE)
    return words or phrase("not shown to be proper or improper")


def _on_prior(answer: Answer) -> Iterator[Phrase]:
    if isinstance(answer, Result) and "prior" in answer.theorems:
        from propriety.render.narration.invariance import invariance_remarks

        yield phrase("The prior itself is {}.", _propriety(answer.regions_of("prior")))
        yield from invariance_remarks(answer.problem.context, answer.theorems.values())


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
    words = _propriety(result.regions, "moment" in result.document)
    return render.writer("markdown").line(phrase("The posterior is {}.", words))
