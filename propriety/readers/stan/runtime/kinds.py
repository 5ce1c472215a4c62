"""Stan's static types, without sizes or constraints."""

from typing import NamedTuple

from propriety.readers.stan.language import syntax as ast

_MATRICES = ("matrix", "cholesky_factor_corr", "cholesky_factor_cov")
_RANKS = {"vector": 1, "row_vector": 1, "matrix": 2}


class Kind(NamedTuple):
    """`dimensions` counts the array dimensions only. The base `other` stands for tuples and complex numbers."""

    base: str
    dimensions: int = 0

    @classmethod
    def declared(cls, declared: ast.Type) -> "Kind":
        name = declared.name
        if name == "tuple" or name.startswith("complex"):
            return cls("other")
        if name not in ("void", "int", "real", "row_vector"):
            name = "matrix" if name.endswith(_MATRICES) else "vector"
        return cls(name, len(declared.array))

    def __str__(self) -> str:
        return f"array[{',' * (self.dimensions - 1)}] {self.base}" if self.dimensions else self.base

    @property
    def rank(self) -> int:
        return self.dimensions + _RANKS.get(self.base, 0)

    @property
    def real(self) -> "Kind":
        return Kind("real", self.dimensions) if self.base == "int" else self

    def accepts(self, other: "Kind") -> bool:
        return self in (other, other.real)

    def indexed(self, dropped: list[bool]) -> "Kind":
        """The type after subscripts, of which the single ones drop their dimension."""
        dimensions = self.dimensions - sum(dropped[: self.dimensions])
        row, column = (*dropped[self.dimensions :], False, False)[:2]
        if self.base == "matrix":
            return Kind(("matrix", "row_vector", "vector", "real")[row + 2 * column], dimensions)
        return Kind("real" if row else self.base, dimensions)


VOID, INT, REAL, VECTOR, ROW, MATRIX = map(Kind, ("void", "int", "real", "vector", "row_vector", "matrix"))
INTS, REALS = Kind("int", 1), Kind("real", 1)
