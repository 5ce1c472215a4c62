"""`derive` beside SymPy's `integrate` and sympy-extras: `python -m benchmarks.peers [--cases FILE]`.

Without --cases, each tool is timed on integrals that SymPy's tables solve. Every timing is the CPU time of one call in
a fresh fork of a process that has already answered other problems, so that imports are done and no answer is cached.
With --cases, it counts the problems of a case file whose exact condition each peer gives.
"""

import argparse
import tomllib
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

import sympy
from sympy_extras.concrete import sum_convergence
from sympy_extras.integrals import definite_integral

from benchmarks.clock import forked, least_time
from propriety import derive, verify
from propriety.api.answers.to_sympy import to_sympy
from propriety.readers.posterior import read_posterior
from propriety.terms import Every, Indexed, canonical

WARM_UP = [
    ("y^c*exp(-y^2)", "y > 0"),
    ("y^c*(2 + y^3)^d", "y > 0"),
    ("y^c*(1 - y^2)^d", "0 < y < 1"),
    ("y^c*besselk(1, 2*y)", "y > 0"),
    ("y^c*erf(y)", "y > 0"),
]
INTEGRALS = [
    ("x^(a - 1)*exp(-x)", "x > 0"),
    ("x^(a - 1)*exp(-1/x)", "x > 0"),
    ("x^(a - 1)*exp(-x^2/2)", "x > 0"),
    ("x^(a - 1)/(1 + x)", "x > 0"),
    ("x^(a - 1)/(1 + x^2)", "x > 0"),
    ("x^(a - 1)/(1 + x)^b", "x > 0"),
    ("(1 + x^2)^(-a)", "x"),
    ("x^(a - 1)*(1 - x)^(b - 1)", "0 < x < 1"),
    ("x^(a - 1)*log(1 + x)", "x > 0"),
    ("x^(a - 1)*erfc(x)", "x > 0"),
    ("x^(a - 1)*besselk(0, x)", "x > 0"),
    ("x^(a - 1)*expint(1, x)", "x > 0"),
    ("exp(-a*x)", "x > 0"),
    ("exp(-a*x^2)", "x"),
    ("x^(-a)", "x > 1"),
    ("x^(-a)", "0 < x < 1"),
    ("x^2*exp(-a*x)", "x > 0"),
    ("x^(-a)*(x - 1)^(b - 1)", "x > 1"),
]


def in_sympy(keys: dict[str, Any]) -> tuple[Any, list[tuple[Any, Any, Any]], list[Any]]:
    """The integrand, its limits from the innermost out, and the assumptions that SymPy can hold."""
    problem = read_posterior(keys)
    posterior = problem.subject
    scalars = posterior.density.symbols - {node.base for node in posterior.density.walk() if isinstance(node, Indexed)}
    symbols = {s.name: sympy.Symbol(s.name, **{"integer" if s.integer else "real": True}) for s in scalars}

    def convert(node: Any, missing: Any = None) -> Any:
        return missing if node is None else to_sympy(canonical(node), symbols)

    limits = [(convert(v.symbol), convert(v.lower, -sympy.oo), convert(v.upper, sympy.oo)) for v in posterior.variables]
    density = convert(posterior.density) * (1 if posterior.moment is None else 1 + abs(convert(posterior.moment)))
    return density, limits[::-1], [convert(a) for a in problem.context.assumptions if not isinstance(a, Every)]


def condition_of(value: Any) -> Any:
    """Where a peer's result is a finite closed form."""
    if isinstance(value := sympy.piecewise_fold(value), sympy.Piecewise):
        passed, found = sympy.true, sympy.false
        for branch, test in value.args:
            found, passed = found | (passed & test & condition_of(branch)), passed & ~test
        return found
    return (
        sympy.false if value.has(sympy.Integral, sympy.Sum, sympy.oo, -sympy.oo, sympy.zoo, sympy.nan) else sympy.true
    )


def by_sympy(density: Any, limits: list[Any], _: list[Any]) -> Any:
    for limit in limits:
        density = (sympy.summation if limit[0].is_integer else sympy.integrate)(density, limit)
    return density


def by_extras(density: Any, limits: list[Any], given: list[Any]) -> Any:
    if len(limits) == 1 and limits[0][0].is_integer:
        return sympy.Piecewise((1, sum_convergence(density, limits[0][0], given, limits[0][1])), (sympy.oo, True))
    for limit in limits:
        density = definite_integral(density, limit, given)
    return density


PEERS = {"integrate": by_sympy, "sympy-extras": by_extras}


def is_exact(keys: dict[str, Any], value: Any) -> bool:
    """Whether the peer's condition is proved equivalent to the true one."""

    def compare() -> bool:
        stated = {key: keys[key] for key in keys.keys() - {"id", "family", "why", "claim"}}
        condition = condition_of(value).replace(sympy.arg, lambda z: sympy.Piecewise((0, z > 0), (sympy.pi, True)))
        return verify(stated, claim=condition).summary()["claim"] == "verified"

    return value is not None and bool(forked(compare)[1])


def timings() -> None:
    for density, over in WARM_UP:
        derive(density, over).summary()
        for peer in PEERS.values():
            peer(*in_sympy({"density": density, "over": [over]}))
    ratios: dict[str, list[float]] = {name: [] for name in PEERS}
    ours = []
    for density, over in INTEGRALS:
        keys = {"density": density, "over": [over]}
        seconds, condition = least_time(lambda keys=keys: derive(keys).summary()["proper"])
        ours.append(seconds)
        line = f"{density:28} {over:10} {condition:18} derive {seconds * 1000:5.1f} ms"
        for name, peer in PEERS.items():
            theirs, value = least_time(lambda peer=peer, problem=in_sympy(keys): peer(*problem))  # noqa: B008
            solved = value is not None and condition_of(value) is not sympy.false
            ratios[name] += [theirs / seconds] if solved else []
            line += f"   {name} {theirs * 1000:7.1f} ms{'' if solved else ' (unsolved)'}"
        print(line, flush=True)
    print(f"derive: median {median(ours) * 1000:.1f} ms")
    for name, found in ratios.items():
        print(f"against {name}: {geometric_mean(found):.1f} times faster on {len(found)}, least {min(found):.1f}")


def counts(path: Path, every: int) -> None:
    cases = tomllib.loads(path.read_text(encoding="utf-8"))["case"][::every]
    for name, peer in PEERS.items():
        values = (forked(lambda case=case, peer=peer: peer(*in_sympy(case)))[1] for case in cases)
        print(f"{name}: exact on {sum(map(is_exact, cases, values))} of {len(cases)}", flush=True)
    ours = sum(verify({k: v for k, v in case.items() if k != "id"}).summary()["claim"] == "verified" for case in cases)
    print(f"derive: exact on {ours} of {len(cases)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=Path)
    parser.add_argument("--every", type=int, default=1, help="take one case in so many")
    arguments = parser.parse_args()
    counts(arguments.cases, arguments.every) if arguments.cases else timings()
