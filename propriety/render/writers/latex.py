"""LaTeX that compiles with `texlive-latex-base` alone."""

import re
from collections.abc import Iterable, Sequence

from propriety.render.document import Glyph, Listing, Math, Phrase, Piece
from propriety.render.writers import names, widths
from propriety.render.writers.formulas import TexPrinter
from propriety.render.writers.writer import Display, Writer, lemma_paragraph

LONGEST_INLINE, LONGEST_UNBROKEN = 22.0, 13.0
PACKAGES = r"\usepackage{amsmath,amssymb,amsthm,graphicx}"
# A fragment uses the environments of the document that it is put into, if that has them.
ENVIRONMENTS = r"""\ifdefined\proposition\else\newtheorem{proposition}{Proposition}\fi
\ifdefined\lemma\else\newtheorem{lemma}{Lemma}\fi"""
_SETTINGS = r"\begingroup\sloppy\allowdisplaybreaks\binoppenalty=9000 \relpenalty=1500"
_NOTATION = r"""\noindent\emph{Notation.} $f \asymp g$ means that $f/g$ stays between two positive constants, which may
depend on the parameters and the data, and $f \sim g$ that $f/g \to 1$.\par\medskip"""


class TexFormulas(Writer):
    """The formulas of LaTeX, which Markdown shares."""

    printer_class = TexPrinter
    printer: TexPrinter

    def notation(self, piece: str | Glyph) -> str:
        return piece.tex if isinstance(piece, Glyph) else names.notation(piece)

    def piece(self, piece: Piece, following: Piece) -> str:
        """A narrator may put a subscript on a name that has one already, which TeX refuses without braces."""
        tex = super().piece(piece, following)
        script = self.notation(following)[:1] if isinstance(following, str | Glyph) else ""
        is_doubled = script in ("_", "^") and script in tex and not isinstance(piece, str | Glyph)
        return f"{{{tex}}}" if is_doubled else tex

    def undisplayed(self, formula: Math) -> str:
        self.printer.displayed = False
        return f"${widths.without_marks(self.formula(formula))}$"

    def inline(self, formula: Math) -> str | None:
        tex = self.undisplayed(formula)
        width = widths.width(tex[1:-1])
        if width > LONGEST_INLINE or r"\begin" in tex:
            return None
        return tex if width <= LONGEST_UNBROKEN or widths.longest_run(tex[1:-1]) <= LONGEST_UNBROKEN else None

    def rows(self, display: Display) -> list[str]:
        self.printer.displayed = True
        return widths.lines(self.formula(display.formula) + display.punctuation)


def aligned(rows: Sequence[str]) -> str:
    return "&" + " \\\\\n&\\qquad {} ".join(rows)


class LatexWriter(TexFormulas):
    def text(self, text: str) -> str:
        return names.escape_text(text)

    def code(self, text: str) -> str:
        return names.escape_code(text)

    def paragraph(self, lead: str, parts: Sequence[str | Display], depth: int) -> str:
        lines = [_tied(part) if isinstance(part, str) else self._display(part) for part in parts]
        flush = r"\smallskip\noindent" if not depth or lead.startswith("Case") else ""
        return "\n".join([rf"{flush}\emph{{{lead}}}", *lines] if lead else lines)

    def _display(self, display: Display) -> str:
        rows = [_fitted(row) for row in self.rows(display)]
        return rf"\[ {rows[0]} \]" if len(rows) == 1 else f"\\begin{{align*}}\n{aligned(rows)}\n\\end{{align*}}"

    def listing(self, listing: Listing, depth: int) -> str:
        return self._lines((rf"\normalfont\scriptsize {number}", line) for number, line in listing.lines)

    def _lines(self, labelled: Iterable[tuple[str, str]]) -> str:
        lines = (rf"\item[{label}] {_indentation(line)}{self.code(line.strip())}" for label, line in labelled)
        start = r"\begin{list}{}{\itemsep=0pt \parsep=0pt \leftmargin=3em \labelwidth=2em}\raggedright\small"
        return "\n".join((start, *lines, r"\end{list}"))

    def item(self, words: Phrase, diff: Sequence[str]) -> str:
        """On paper, a change needs only the lines that go and those that come."""
        changed = [(f"${line[0]}$", line[1:]) for line in diff if re.match(r"(?!--- a/|\+\+\+ b/)[-+]", line)]
        return f"\\item\\relax {self.line(words)}\n" + (f"{self._lines(changed)}\n" if changed else "")

    def section(self, heading: str, note: str, items: str) -> str:
        listed = f"\n\\begin{{itemize}}\n{items}\n\\end{{itemize}}" if items else ""
        return f"\\paragraph{{{heading}.}} {note}{listed}"

    def write(self) -> str:
        article = self.article
        name = self.text(self.name)
        found = []
        for lemma in article.lemmas:
            found.append(_environment("lemma", self.text(lemma.name), self.blocks((lemma_paragraph(lemma),))))
        found.append(_environment("proposition", name, self.blocks(article.statement)))
        if article.proof:
            found.append(_environment("proof", "", self.blocks(article.proof)))
        if article.findings:
            found.append(r"\noindent\emph{Remark.} " + "\n\n".join(self.blocks(self.findings())))
        if article.steps:
            found += (r"\medskip", *self.blocks(article.steps))
        return "\n\n".join((_SETTINGS, *found, r"\par\endgroup")) + "\n"


def _tied(text: str) -> str:
    """No line starts with a lone symbol and its punctuation."""
    return re.sub(r" (\$(?:\w|\\[a-z]+)\$[.,;])", r"~\1", text)


def _indentation(line: str) -> str:
    spaces = len(line.expandtabs(2)) - len(line.expandtabs(2).lstrip())
    return rf"\hspace*{{{min(spaces, 24) / 2}em}}" if spaces else ""


def _fitted(row: str) -> str:
    """What cannot be broken, such as a long exponent, is scaled."""
    return (
        row if widths.width(row) <= widths.LINE + 1 else rf"\resizebox{{0.9\linewidth}}{{!}}{{$\displaystyle {row}$}}"
    )


def _environment(kind: str, name: str, paragraphs: list[str]) -> str:
    note = f"[{{{name}}}]" if name else ""
    return f"\\begin{{{kind}}}{note}\n" + "\n\n".join(paragraphs) + f"\n\\end{{{kind}}}"


def _with_lemmas_once(bodies: Sequence[str]) -> list[str]:
    stated: set[str] = set()

    def first_only(lemma: re.Match[str]) -> str:
        text = "" if lemma[0] in stated else lemma[0]
        stated.add(lemma[0])
        return text

    return [re.sub(r"(?s)\\begin\{lemma\}.*?\\end\{lemma\}\n*", first_only, body) for body in bodies]


def _body(sections: Sequence[str]) -> str:
    body = "\\bigskip\n\n".join(_with_lemmas_once(sections))
    return f"{_NOTATION}\n\n{body}" if r"\asymp" in body else body


def latex_fragment(sections: Sequence[str]) -> str:
    """For `\\input` into a document that loads the packages named on its first line."""
    return "\n".join((f"% Needs {PACKAGES}", ENVIRONMENTS, "", _body(sections)))


def latex_document(sections: Sequence[str]) -> str:
    """Several sections make an appendix."""
    top = [r"\documentclass[11pt]{article}", r"\usepackage[a4paper,margin=30mm]{geometry}", PACKAGES, ENVIRONMENTS]
    heading = [r"\section*{Appendix: proofs of propriety}"] * (len(sections) > 1)
    return "\n".join((*top, r"\begin{document}", *heading, "", _body(sections), r"\end{document}", ""))
