import json
import math
import zipfile
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

from propriety.errors import InputError
from propriety.model.graph import UNDEFINED
from propriety.readers.data import dataset
from propriety.readers.data.dataset import Dataset

JSON = '{"N": 2, "X": [[0.1, 2, 3e0], [-4, 5.50, 1e+06]], "label": "été", "more": {"a": [1, [2]]}}'
DUMP = """# made by dump()
"N" <- 2L
X <-
structure(c(0.1, -4, 2L, 5.5,
3, 1e+06), .Dim = 2:3, .Dimnames = list(NULL, c("a", "b", "c")));
`label` = c("x", 'y')
"""
X = [Fraction(1, 10), 2, 3, -4, Fraction(11, 2), 10**6]


def read(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return Dataset.of(tmp_path / name)


def zipped(tmp_path, members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(tmp_path / "d.json.zip", "w", method) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return Dataset.of(tmp_path / "d.json.zip")


def test_every_route_gives_the_same_numbers(tmp_path):
    values = json.loads(JSON)
    routes = [
        read(tmp_path, "a.json", JSON),
        read(tmp_path, "b.JSON", JSON.replace(",", ",\r\n").encode("utf-8-sig")),
        read(tmp_path, "c.txt", JSON.encode("cp1252")),
        read(tmp_path, "d.data.R", DUMP),
        read(tmp_path, "cr.R", DUMP.replace("\n", "\r")),
        read(tmp_path, "e.R", "list(N = 2, X = structure(c(.1, -4, 2, 5.5, 3, 1e6), dim = c(2L, 3L)))"),
        zipped(tmp_path, {"d.json": JSON, "__MACOSX/._d.json": "x"}),
        Dataset.of(values),
        Dataset.of({"N": np.int8(2), "X": np.array(values["X"])}),
        Dataset.of({"N": 2.0, "X": np.array(values["X"], dtype=np.float32)}),
        Dataset.of({"N": Decimal(2), "X": np.array(X, dtype=object).reshape(2, 3)}),
    ]
    for data in routes:
        assert (data.get("N").exact(), data.get("X").exact(), data.get("X").doubles.shape) == ([2], X, (2, 3))
        assert Dataset.of(json.loads(json.dumps(data.to_json()))).get("X").exact() == X


def test_long_decimals_are_exact_and_floats_are_their_shortest_decimals(tmp_path):
    data = read(tmp_path, "d.json", '{"long": [0.10000000000000001, 9007199254740993], "float": 0.30000000000000004}')
    assert data.get("long").exact() == [Fraction("0.10000000000000001"), 2**53 + 1]
    assert data.get("float").texts is None
    assert Dataset.of({"x": 0.1 + 0.2}).get("x").exact() == data.get("float").exact()


def test_special_values(tmp_path):
    expected = [math.inf, -math.inf, UNDEFINED, UNDEFINED, 1]
    assert read(tmp_path, "d.json", '{"x": ["Inf", -Infinity, NaN, null, true]}').get("x").exact() == expected
    assert read(tmp_path, "d.R", "x <- c(Inf, -Inf, NaN, NA, TRUE)").get("x").exact() == expected
    assert Dataset.of({"x": np.ma.array([1.0, 2.0], mask=[0, 1])}).get("x").exact() == [1, UNDEFINED]


def test_dump_sequences(tmp_path):
    data = read(tmp_path, "d.R", "a <- c(3:1, 7)\nb <- integer(0)\nc <- as.integer(c(1, 2))\nd <- c(FALSE, 2L, 1)")
    assert [data.get(name).exact() for name in "abcd"] == [[3, 2, 1, 7], [], [1, 2], [0, 2, 1]]


@pytest.mark.slow
def test_pandas_columns():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"x": [0.1, 0.2], "k": pandas.array([1, None], dtype="Int64")}, index=[5, 3])
    assert Dataset.of({"x": frame["x"]}).get("x").exact() == [Fraction(1, 10), Fraction(1, 5)]
    assert Dataset.of(frame).get("k").exact() == [1, UNDEFINED]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("d.json", '{"x": [1, 2,]}', "d.json:1:13: not valid JSON"),
        ("d.json", "[1]", "one JSON object"),
        ("d.json", '{"x": [[1], [2, 3]]}', "`x` is not a rectangular array"),
        ("d.json", '{"x": ["1,5"]}', "Write decimals with a point"),
        ("d.json", '{"x": 1, "x": 2}', "given twice"),
        ("d.json", '{"x": 1e350}', "outside the range"),
        ("d.json", '{"x": 1e-999999999}', "past the limit"),
        ("d.json", '{"x": ' + "[" * 100_000, "nested too deeply"),
        ("d.json", '{"x": 1}'.encode("utf-16"), "not UTF-8"),
        ("d.R", "\n", "is empty"),
        ("d.R", "# x <- 1", "no variables"),
        ("d.csv", "x,y\n1,2", "must be JSON"),
        ("d.zip", "not a zip", "cannot unzip"),
        ("d.R", "x <- rnorm(3)", "d.R:1:6: cannot read this call of `rnorm`"),
        ("d.R", "x <- 2 * 3", "not R code"),
        ("d.R", "x <- 1\n+ 2", "not R code"),
        ("d.R", "x <- as.integer(1.5)", "cannot read this call"),
        ("d.R", "x <- structure(1:5, .Dim = c(2, 3))", "do not match"),
        ("d.R", "list(x = structure(.Data = c(1, 2, 3, 4), .Dim = c(2, 2)))", "BUGS"),
        ("d.R", "x <- 1:2000000000", "limit"),
        ("d.R", "x <- " + "c(" * 20_000, "limit"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_data(tmp_path, name, content, message):
    with pytest.raises(InputError) as caught:
        read(tmp_path, name, content).get("x")
    assert message in str(caught.value)


def test_archives_are_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(dataset, "MAX_DATA_BYTES", 1 << 20)
    with pytest.raises(InputError, match="larger than the limit"):
        zipped(tmp_path, {"d.json": " " * (2 << 20)})
    with pytest.raises(InputError, match="deflate"):
        zipped(tmp_path, {"d.json": "{}"}, zipfile.ZIP_BZIP2)
    with pytest.raises(InputError, match="holds 2"):
        zipped(tmp_path, {"a.json": "{}", "b.json": "{}"})
