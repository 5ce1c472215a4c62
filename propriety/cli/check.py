"""`propriety check` and `propriety migrate`."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import click

from propriety.api.output.files import check_output, write_output
from propriety.api.trusted.conclusions import Conclusion
from propriety.api.trusted.replaying import RejectedProof, accept
from propriety.cli.console import complain, refusing_bad_input
from propriety.cli.inputs import expand_folders
from propriety.cli.options import output_options, time_options
from propriety.cli.reports import ANSWERED, FAILED, NOT_DECIDED, Report, report_on
from propriety.cli.running import Settings, run
from propriety.readers.problem import ASSERTING_KEYS

_MIGRATION_HINT = "If an earlier release saved it, `propriety migrate` derives it again from the problem that it holds."


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{key.replace('_', ' ')}: {_inline(part)}" for key, part in value.items() if part)
    return ", ".join(map(_inline, value)) if isinstance(value, list) else " ".join(str(value).split())


def _lines(fields: dict[str, Any]) -> list[str]:
    entries = ((key, e) for key, value in fields.items() for e in (value if isinstance(value, list) else [value]))
    return [f"  {key:12} {_inline(entry)}" for key, entry in entries]


def _accepted(proved: Conclusion) -> Report:
    """A program is shown whole, since that is the problem, and its data by the names of the variables."""
    steps = len({step for theorem in proved.theorems.values() for step in theorem.steps()})
    stated = {
        key: value for key, value in proved.problem.document.values.items() if key not in (*ASSERTING_KEYS, "data")
    }
    shown, listing = dict(stated), []
    if program := stated.get("stan"):
        shown |= {"stan": program["name"], "data": ", ".join(proved.problem.document.values.get("data", ())) or "none"}
        for name, source in ((program["name"], program["text"]), *program["includes"].items()):
            listing += [_inline(name), *(f"  | {line}" for line in source.expandtabs(4).splitlines())]
    if written := stated.get("pymc"):
        from propriety.readers.pymc.steps import statements

        stated["pymc"], shown["pymc"] = statements(written["steps"]), str(written.get("name"))
        listing += [f"  | {_inline(line)}" for line in stated["pymc"]]
    text = [f"accepted: the kernel replayed {steps} steps", "problem", *_lines(shown), *listing]
    fields = {"check": "accepted", **proved.summary(), "steps": steps, "problem": stated}
    sections = {"text": "\n".join([*text, "proved", *_lines(proved.stated())])}
    return Report(fields, f"accepted ({fields['verdict']})", ANSWERED, sections, list(proved.problem.warnings))


def _check_one(name: str, forms: Collection[str], detail: bool) -> Report:
    try:
        return _accepted(accept(name))
    except RejectedProof as rejection:
        fields = {"check": "rejected", "verdict": "error", "message": f"the proof is rejected: {rejection}"}
        return Report(fields, f"rejected: {rejection}", FAILED, {"text": f"rejected: {rejection}\n{_MIGRATION_HINT}"})


def _not_checked(reason: str) -> Report:
    fields = {"check": "undecided", "verdict": "undecided", "obstacles": [reason]}
    return Report(fields, f"not checked: {reason}", NOT_DECIDED)


@click.command()
@click.argument("proofs", nargs=-1, required=True, metavar="PROOF.json... | FOLDER")
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text", help="What is printed.")
@time_options
def check(proofs: tuple[str, ...], form: str, timeout: float, jobs: int | None) -> None:
    """Replay saved proofs through the kernel, and print what each proves."""
    settings = Settings(form, timeout, jobs)
    run(_check_one, expand_folders(proofs, ".json"), settings, stopped=_not_checked, tally="check")


def _migrate_one(name: str, forms: Collection[str], detail: bool) -> Report:
    from propriety.api.migrating import migrate

    migration = migrate(name)
    report = report_on(migration.answer, forms, detail)
    report.fields["migration"] = migration.agreement
    report.headline = f"{migration.headline()}\n{report.headline}"
    if "text" in report.sections:
        report.sections["text"] = f"{migration.headline()}\n\n{report.sections['text']}"
    report.status = {"same": ANSWERED, "stronger": ANSWERED, "contradicts": FAILED}.get(
        migration.agreement, NOT_DECIDED
    )
    return report


def _migrate_file(path: Path, outputs: tuple[Path, ...]) -> None:
    from propriety.api.migrating import migrate_file

    for output in outputs:
        check_output(output, (".toml",), [path])
    content, doubts = migrate_file(path)
    for doubt in doubts:
        complain("warning", f"`{doubt.typed}` is now `{doubt.literal}`, as it used to be read. Check that it is meant.")
    for output in outputs:
        write_output(output, content)
    if not outputs:
        click.echo(content, nl=False)


@click.command()
@click.argument("saved", metavar="PROOF.json | PROBLEM.toml")
@output_options
def migrate(saved: str, **given: Any) -> None:
    """Derive a saved proof's problem again, and compare the conclusions.

    The old steps are not checked. Save the new proof with -o. A problem file is printed, or written to -o NEW.toml,
    with each formula that is now ambiguous spelled as it used to be read.
    """
    if not saved.lower().endswith(".toml"):
        run(_migrate_one, [saved], Settings(**given))
    with refusing_bad_input():
        _migrate_file(Path(saved), given["outputs"])
