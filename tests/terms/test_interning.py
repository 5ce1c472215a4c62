"""Equal nodes are one object, and a node that nobody holds is freed."""

import gc
import sys
from concurrent.futures import ThreadPoolExecutor
from weakref import ref

from propriety.terms import FALSE, ONE, TRUE, ZERO, Add, And, Mul, Or, Symbol, add, canonical, number


def test_a_node_is_freed_with_its_parts():
    node = Add((Symbol("held by one node"), ONE))
    whole, part = ref(node), ref(node.terms[0])
    assert Add((Symbol("held by one node"), ONE)) is node
    del node
    gc.collect()  # a symbol is among its own symbols
    assert (whole(), part()) == (None, None)


def test_threads_make_the_same_nodes():
    def make(_):
        return [Mul((Symbol(f"made in threads {k}"), ONE)) for k in range(2000)]

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as pool:
            first, *others = pool.map(make, range(4))
    finally:
        sys.setswitchinterval(interval)
    assert others == [first] * 3


def test_a_node_without_parts_is_not_canonical():
    assert [canonical(kind(())) for kind in (Add, Mul, And, Or)] == [ZERO, ONE, TRUE, FALSE]


def test_products_as_written_are_added_by_their_values():
    x = Symbol("x")
    assert canonical(add(*(Mul((number(k), number(3), x)) for k in (2, -1, 5)))) is x * 18
    assert (Mul((ZERO, x)) < 0) is FALSE
