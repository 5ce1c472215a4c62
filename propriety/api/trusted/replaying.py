"""Opens a saved proof, and replays it through the kernel."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from propriety.api.trusted.conclusions import Conclusion
from propriety.api.trusted.kinds import conclusion_of, read_problem
from propriety.errors import InputError, Place
from propriety.kernel.refusals import Refusal
from propriety.kernel.replay import Replay
from propriety.readers.document import Document, place_in, read_text
from propriety.readers.problem import Problem

FORMAT, VERSION = "propriety-proof", 1
MAX_PROOF_BYTES = 300_000_000
Saved = str | os.PathLike[str] | Mapping[str, Any]


class RejectedProof(Exception):
    """A saved proof does not prove what it states."""


def open_proof(saved: Saved) -> tuple[Document, Mapping[str, Any]]:
    """The problem of a saved proof, and the whole of it. A string is a path, or the JSON itself."""
    name, content = "the saved proof", saved
    if isinstance(saved, os.PathLike) or (isinstance(saved, str) and not saved.lstrip().startswith("{")):
        name, content = str(saved), read_text(Path(saved), MAX_PROOF_BYTES)
    try:
        proof = json.loads(content, object_pairs_hook=_without_repeats) if isinstance(content, str) else content
    except json.JSONDecodeError as error:
        hint = "`check` takes a proof saved by `propriety derive ... -o proof.json`."
        raise InputError(f"not valid JSON: {error.msg}", place_in(name, error.doc, error.pos), hint) from None
    except (RecursionError, ValueError) as error:
        reason = "it is nested too deeply" if isinstance(error, RecursionError) else str(error)[:100]
        raise InputError(f"not a saved proof: {reason}", Place(name)) from None
    if not isinstance(proof, Mapping) or proof.get("format") != FORMAT or not isinstance(proof.get("problem"), Mapping):
        raise InputError("not a saved proof", Place(name), "Save one with `propriety derive ... -o proof.json`.")
    if type(version := proof.get("version")) is not int or version < 1:
        raise InputError("not a saved proof: its `version` is not a positive whole number", Place(name))
    if version > VERSION:
        raise InputError(f"this release reads proofs up to version {VERSION}", Place(name), "Upgrade propriety.")
    return Document(proof["problem"], name), proof


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A repeated key would let a file show one problem to its reader and another to the kernel."""
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError("a key is given twice")
    return found


def roots_of(problem: Problem) -> dict[str, Any]:
    return {"problem": problem.subject, **problem.parts}


def replay(problem: Problem, derivation: Mapping[str, Any]) -> Conclusion:
    run, where = Replay(roots_of(problem)), "the proof"
    try:
        for table, add in (("terms", run.add_term), ("contexts", run.add_context), ("steps", run.add_step)):
            for number, row in enumerate(derivation[table]):
                where = f"{table[:-1]} {number}"
                add(row)
        where = "the last step"
        theorems = {name: run.theorem(step) for name, step in derivation["theorems"].items()}
        conclusion = conclusion_of(problem, theorems)
        conclusion.confirm()
    except Refusal as refusal:
        raise RejectedProof(f"{where} fails: {refusal}"[:500]) from None
    except Exception:  # A forged proof can make a rule fail in any way at all, and then it has made no theorem.
        raise RejectedProof(f"{where} is malformed") from None
    return conclusion


def accept(saved: Saved) -> Conclusion:
    document, proof = open_proof(saved)
    conclusion = replay(read_problem(document), proof)
    if (proved := conclusion.stated()) != proof.get("conclusion"):
        raise RejectedProof(f"the stated conclusion is not the one that is proved, which is {json.dumps(proved)}"[:500])
    return conclusion
