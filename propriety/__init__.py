"""Derives and proves the exact condition for a posterior distribution to be proper."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from propriety.api.checking import check as check
    from propriety.api.deriving import derive as derive
    from propriety.api.guarding import NotProper as NotProper
    from propriety.api.guarding import require_proper as require_proper
    from propriety.api.library import library as library
    from propriety.api.migrating import migrate as migrate
    from propriety.api.questions import bayes_factor as bayes_factor
    from propriety.api.questions import countable as countable
    from propriety.api.questions import failure_probability as failure_probability
    from propriety.api.questions import limit as limit
    from propriety.api.questions import marginalization as marginalization
    from propriety.api.questions import truncate as truncate
    from propriety.api.trusted.loading import load as load
    from propriety.api.trusted.replaying import RejectedProof as RejectedProof
    from propriety.api.verifying import verify as verify
    from propriety.errors import InputError as InputError

__version__ = "0.3.0"

# Each name is imported when it is first used, so that a command loads only what it needs.
_HOMES = {
    "InputError": "errors",
    "NotProper": "api.guarding",
    "RejectedProof": "api.trusted.replaying",
    "check": "api.checking",
    "derive": "api.deriving",
    "bayes_factor": "api.questions",
    "countable": "api.questions",
    "failure_probability": "api.questions",
    "marginalization": "api.questions",
    "truncate": "api.questions",
    "library": "api.library",
    "limit": "api.questions",
    "load": "api.trusted.loading",
    "migrate": "api.migrating",
    "require_proper": "api.guarding",
    "verify": "api.verifying",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'propriety' has no attribute {name!r}")
    return getattr(import_module(f"propriety.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)
