"""Positive definiteness of every matrix in a box, verified in floating point."""

from collections.abc import Callable
from typing import Any

from propriety.kernel.models.enclosure.intervals import Range

# Stan accepts a sum of probabilities, or a symmetry, that is off by 1e-8.
TOLERANCE = 0.99e-8
ROUNDING = 2.0**-52


def positive_definite(ranges: Callable[[Any], Range], rows: list[tuple[Any, ...]]) -> bool:
    """If a floating-point Cholesky factorisation of M - cI succeeds, M exceeds cI less (n+1) roundings of its trace."""
    import numpy as np

    size = len(rows)
    if not size or any(len(row) != size for row in rows):
        return not size
    ends = np.array([[ranges(x)[:2] for x in row] for row in rows])
    low, high = np.minimum(ends[..., 0], ends[..., 0].T), np.maximum(ends[..., 1], ends[..., 1].T)
    if not (np.abs(ends) < 1e100).all():
        return False
    unequal = [(i, j) for i in range(size) for j in range(i) if rows[i][j] != rows[j][i]]
    if any(high[i, j] - low[i, j] >= TOLERANCE for i, j in unequal):
        return False
    margin = 2 * (high - low).sum(axis=1).max() + 4 * (size + 2) * ROUNDING * np.abs(low).trace() + 1e-100
    try:
        np.linalg.cholesky(low - margin * np.eye(size))
    except np.linalg.LinAlgError:
        return False
    return True
