"""The narrators of the rules about models."""

from propriety.render.narration.models import bounds, curves, expectations, linear, misses, regressions, scales

__all__ = ["bounds", "curves", "expectations", "linear", "misses", "regressions", "scales"]
