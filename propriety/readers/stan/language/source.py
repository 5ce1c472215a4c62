"""The text of a Stan program together with the files that it includes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from propriety.errors import InputError, Place

MAX_PROGRAM_BYTES = 500_000


def _read(path: Path, place: Place | None = None) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_PROGRAM_BYTES + 1)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', error)}", place) from None
    if len(content) > MAX_PROGRAM_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_PROGRAM_BYTES:,} bytes for a Stan program", place)
    # Stan allows any encoding in comments, and only ASCII elsewhere.
    return content.decode("utf-8-sig", errors="replace")


@dataclass
class Source:
    """A program's text. `includes` gathers each included file under the name that the program gives it.

    Without a `folder` nothing is read from disk, so a source rebuilt from a saved proof is closed.
    """

    name: str
    text: str
    includes: dict[str, str] = field(default_factory=dict)
    folder: Path | None = None

    @classmethod
    def from_file(cls, path: Path) -> "Source":
        return cls(path.name, _read(path), folder=path.parent)

    @classmethod
    def from_json(cls, saved: object) -> "Source":
        match saved:
            case {"name": str(name), "text": str(text), "includes": Mapping() as includes} if all(
                isinstance(part, str) for entry in includes.items() for part in entry
            ):
                return cls(name, text, dict(includes))
        raise InputError("a saved Stan program needs a `name`, a `text` and its `includes`")

    def to_json(self) -> dict[str, object]:
        return {"name": self.name, "text": self.text, "includes": dict(self.includes)}

    def included(self, name: str, place: Place) -> str:
        """The text of `#include name`. As in Stan, every name is relative to the include path: the program's folder."""
        if name not in self.includes:
            # rstanarm and rstantools write `#include /functions/x.stan` for a path below the include path.
            candidates = [self.folder / name.lstrip("/"), self.folder / name] if self.folder else []
            found = next((path for path in candidates if _is_file(path)), None)
            if found is None:
                hint = "Included files are looked for relative to the folder of the main program."
                raise InputError(f"cannot find the included file `{name}`", place, hint)
            self.includes[name] = _read(found, place)
        return self.includes[name]


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:
        return False
