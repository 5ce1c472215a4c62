"""Output files, which are written whole or not at all."""

import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from propriety.api.trusted.replaying import FORMAT
from propriety.errors import InputError


def check_output(path: Path, suffixes: Collection[str], inputs: Iterable[Path]) -> None:
    if os.path.exists(path) and any(os.path.exists(other) and path.samefile(other) for other in inputs):
        raise InputError(f"{path} is an input, and would be overwritten", hint="Choose another name for the output.")
    if path.suffix.lower() not in suffixes:
        raise InputError(f"cannot tell what to write to {path}", hint=f"End its name in one of {', '.join(suffixes)}.")
    if path.suffix.lower() == ".json" and _holds_other_json(path):
        hint = "Give a Stan program's data with --data. To replace this file, remove it first."
        raise InputError(f"{path} exists and is not a saved proof", hint=hint)
    if os.path.isdir(path) or not os.path.isdir(path.parent):
        reason = "it is a folder" if os.path.isdir(path) else f"there is no folder {path.parent}"
        raise InputError(f"cannot write {path}: {reason}")


def _holds_other_json(path: Path) -> bool:
    """Whether this looks like a data set, which `-o` in place of `--data` would destroy."""
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        head = file.read(4096).decode("utf-8-sig", errors="replace")
    return bool(re.match(r'\s*\{\s*"', head)) and FORMAT not in head


def write_output(path: Path, content: str) -> None:
    """LaTeX is compiled if the name ends in .pdf."""
    if path.suffix.lower() == ".pdf":
        from propriety.render.pdf import compile_pdf

        write_atomically(path, compile_pdf(content))
    else:
        write_atomically(path, content.encode("utf-8", errors="backslashreplace"))


def write_atomically(path: Path, content: bytes) -> None:
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".propriety-{os.urandom(6).hex()}.tmp")
    try:
        try:
            with draft.open("xb") as file:
                file.write(content)
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from None
