"""Sections on the repairs and moments that have been searched for."""

from typing import Any

from propriety.api.answers.result import Result
from propriety.render import writer


def write_finding(finding: Any, form: str) -> str:
    return writer(form).item(finding.words(), finding.listing.splitlines())


def _if_none(result: Result, topic: str) -> str:
    if topic == "repairs":
        return "None is needed." if result.verdict == "proper" else "None was proved."
    return "" if topic == "vague_priors" else "A posterior has moments only where it is proper."


def write_advice(result: Any, form: str) -> list[str]:
    """A section for each search that has been made."""
    sections = []
    for topic, found in result.advice.items():
        note = "" if found else _if_none(result, topic)
        if found and topic == "repairs":
            note = "Each is proved to give a proper posterior. Choose constants that suit you, and check again."
        if found or note:
            items = "".join(write_finding(finding, form) for finding in found).rstrip("\n")
            sections.append(writer(form).section(topic.replace("_", " ").capitalize(), note, items))
    return sections
