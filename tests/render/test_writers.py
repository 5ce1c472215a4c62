import pytest

from propriety import derive, render
from propriety.readers.document import Text
from propriety.readers.formula.parser import parse
from propriety.readers.formula.scope import Scope
from propriety.render.document import Code, Written
from propriety.render.writers import widths
from propriety.terms import Symbol, canonical

AWKWARD = "50% of $x_1$ & \\input{a} <b>*é*</b> [y] #1 ^~ \x1b[31m"


def term(text):
    return Scope({"J", "n"}).term(parse(Text(text)))


def tex(value):
    return render.writer("latex").line(render.phrase("{}", value)).strip("$")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("tau", r"\tau"),
        ("τ", r"\tau"),
        ("nu0", r"\nu_{0}"),
        ("sigma_y", r"\sigma_{y}"),
        ("xbar", r"\bar{x}"),
        ("mu_hat", r"\hat{\mu}"),
        ("xmin", r"x_{\mathrm{min}}"),
        ("SSW", r"\mathrm{SSW}"),
        ("log_rate", r"\mathrm{log\_rate}"),
        ("_a", r"\mathrm{\_a}"),
    ],
)
def test_names(name, expected):
    assert tex(Symbol(name)) == expected


def test_two_names_never_look_the_same():
    assert tex(Written(term("x1 + x_1"))) == r"x_{1} + \mathrm{x\_1}"


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("a/(2*b)", "a/(2 b)"),
        ("log(x)^2", r"(\log x)^{2}"),
        ("log(x)*y", r"\log(x)\, y"),
        ("Sum(y[j], (j, 1, J))/J", r"\bigl( \sum_{j=1}^{J} y_{j} \bigr)/J"),
        ("Sum(y[j] - 1, (j, 1, J))", r"\sum_{j=1}^{J} (y_{j} - 1)"),
        ("Sum(y[j], (j, 1, J)) - 1", r"\bigl( \sum_{j=1}^{J} y_{j} \bigr) - 1"),
        ("sigma_y[1]^2", r"\sigma_{y,1}^{2}"),
        ("factorial(n + 1)", "(n + 1)!"),
        ("a*2^a", r"a \cdot 2^{a}"),
        ("(a^b)^c", "(a^{b})^{c}"),
        ("besselk(nu, x)", r"K_{\nu}(x)"),
    ],
)
def test_formulas_are_unambiguous(typed, expected):
    assert tex(Written(term(typed))) == expected


def test_a_long_formula_breaks_outside_braces():
    formula = tex(canonical(term(" + ".join(f"a{k}^(b + {k})" for k in range(40)))))
    lines = widths.lines(formula)
    assert len(lines) > 3
    assert all(widths.width(line) <= widths.LINE and line.count("{") == line.count("}") for line in lines)
    assert " ".join(lines) == formula


def test_a_title_stays_text():
    proof = derive("x^a", "0 < x < 1", title=AWKWARD).proof
    assert "\x1b" not in proof.text()
    assert r"\input" not in proof.latex()
    assert r"50\% of" in proof.latex()
    assert "<b>" not in proof.markdown()
    assert r"\*é\*" in proof.markdown()


def test_markdown_formulas_have_no_backslash_before_punctuation():
    words = render.phrase("{}", Written(term("x^a*Count(y[j] == 0, (j, 1, n))/Sum(y[j], (j, 1, n))")))
    assert r"\thinspace" in (written := render.writer("markdown").line(words))
    assert r"\lbrace" in written
    assert not any(mark in written for mark in (r"\,", r"\{", r"\#"))


def test_code_stays_text():
    words = render.phrase("{}", Code("a `b` \\end{x} % c"))
    assert r"\end" not in render.writer("latex").line(words)
    assert render.writer("markdown").line(words) == "`` a `b` \\end{x} % c ``"


def test_a_template_takes_exactly_its_values():
    with pytest.raises(TypeError):
        render.phrase("{} and {}", 1)


def test_a_second_subscript_gets_braces():
    assert render.writer("latex").line(render.phrase("${}_{{}} + {}^2$", "p1", "M", "q1")) == "${p_{1}}_{M} + q_{1}^2$"
