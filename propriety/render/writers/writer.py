"""What the three writers share: the order of an article's parts, and the numbering of cases."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from propriety.render.document import (
    Article,
    Block,
    Cases,
    Code,
    Glyph,
    Lemma,
    Listing,
    Math,
    Paragraph,
    Phrase,
    Piece,
    Written,
)
from propriety.render.phrases import TIMES
from propriety.terms import Node, Term
from propriety.terms.layout import Chain
from propriety.terms.printing import Printer, is_internal


class Display(NamedTuple):
    formula: Math
    punctuation: str


class Writer(ABC):
    """One is made for each article, so that a name is spelled in one way throughout."""

    printer_class: type[Printer] = Printer

    def __init__(self, article: Article) -> None:
        self.article = article
        self.printer = self.printer_class(article.names, article.letters)
        self.printer.variables = article.variables
        self._inlined: dict[tuple[Math, int], str | None] = {}

    @abstractmethod
    def text(self, text: str) -> str: ...

    @abstractmethod
    def code(self, text: str) -> str: ...

    @abstractmethod
    def notation(self, piece: str | Glyph) -> str: ...

    @abstractmethod
    def inline(self, formula: Math) -> str | None:
        """None if the formula is too long for running text."""

    @abstractmethod
    def paragraph(self, lead: str, parts: Sequence[str | Display], depth: int) -> str: ...

    @abstractmethod
    def listing(self, listing: Listing, depth: int) -> str: ...

    @abstractmethod
    def write(self) -> str: ...

    @abstractmethod
    def item(self, words: Phrase, diff: Sequence[str]) -> str:
        """An entry of a list: a few sentences, and the lines of a change that go with them."""

    @abstractmethod
    def section(self, heading: str, note: str, items: str) -> str: ...

    def formula(self, formula: Math) -> str:
        nodes = [n for piece in formula.pieces for n in _nodes(piece)]
        symbols = {symbol for node in nodes for symbol in node.symbols}
        self.printer.taken.update(symbol.name for symbol in symbols if not symbol.integer)
        with self.printer.naming(sorted(filter(is_internal, symbols), key=lambda symbol: symbol.name)):
            return "".join(map(self.piece, formula.pieces, (*formula.pieces[1:], "")))

    def piece(self, piece: Piece, following: Piece) -> str:
        if isinstance(piece, str | Glyph):
            return self.notation(piece)
        self.printer.as_written = isinstance(piece, Written)
        shown = piece.node if isinstance(piece, Written) else piece
        if isinstance(shown, Term) and following == TIMES:
            return self.printer.multiplier(shown)
        return self.printer.chain(shown) if isinstance(shown, Chain) else self.printer.write(shown)

    def parts(self, sentences: Iterable[Phrase]) -> list[str | Display]:
        """Running text and displays. A display takes the punctuation that follows it."""
        found: list[str | Display] = [""]
        for span in (span for sentence in sentences for span in (" ", *sentence.spans)):
            if isinstance(span, str) and found[-1] == "" and len(found) > 1 and span[:1] in ".,;:)":
                mark = span[: len(span) - len(span.lstrip(".,;:)"))]
                display = found[-2]
                if isinstance(display, Display):
                    found[-2], span = Display(display.formula, display.punctuation + mark), span[len(mark) :]
            if isinstance(span, Math):
                written = None if span.displayed else self._inline(span)
            else:
                written = self.code(span.text) if isinstance(span, Code) else self.text(span)
            if written is None and isinstance(span, Math):
                found += (Display(span, ""), "")
            else:
                found[-1] = f"{found[-1]}{written}"
        return [p.strip() if isinstance(p, str) else p for p in found if not isinstance(p, str) or p.strip()]

    def _inline(self, formula: Math) -> str | None:
        key = formula, len(self.printer.taken)  # a newly taken name may change the spelling of an index
        if key not in self._inlined:
            self._inlined[key] = self.inline(formula)
        return self._inlined[key]

    def line(self, words: Phrase) -> str:
        """The phrase with no display in it."""
        parts = self.parts((words,))
        return " ".join(p if isinstance(p, str) else self.undisplayed(p.formula) + p.punctuation for p in parts)

    @abstractmethod
    def undisplayed(self, formula: Math) -> str: ...

    def blocks(self, blocks: Iterable[Block], number: str = "") -> list[str]:
        found, depth = [], number.count(".")
        start = 1
        for block in blocks:
            if isinstance(block, Paragraph):
                found.append(
                    self.paragraph(self.line(block.lead) if block.lead else "", self.parts(block.sentences), depth)
                )
            elif isinstance(block, Listing):
                found.append(self.listing(block, depth))
            else:
                found += self._cases(block, number, start)
                start += len(block.cases)
        return found

    def _cases(self, block: Cases, outer: str, start: int) -> Iterator[str]:
        for position, (hypothesis, blocks) in enumerate(block.cases, start):
            lead = Phrase((f"Case {outer}{position}: ", *hypothesis.spans, "."))
            yield from self.blocks(led(lead, blocks), f"{outer}{position}.")

    def headed_sections(self) -> str:
        """For notations with no theorem environments. The lemmas come last, so that the answer is seen first."""
        article = self.article
        found = self.blocks(
            led(Phrase((f"Proposition ({self.name})." if self.name else "Proposition.",)), article.statement)
        )
        if article.proof:
            found += self.blocks(led(Phrase(("Proof.",)), article.proof))
            found[-1] += "\n\n∎" if found[-1].endswith(("$$", "```")) else " ∎"
        if article.findings:
            found += self.blocks(led(Phrase(("Remark.",)), self.findings()))
        for lemma in article.lemmas:
            found += self.blocks(led(Phrase((f"Lemma ({lemma.name}).",)), (lemma_paragraph(lemma),)))
        return "\n\n".join(found + self.blocks(article.steps)) + "\n"

    @property
    def name(self) -> str:
        return "; ".join(filter(None, (self.article.title, self.article.source)))

    def findings(self) -> tuple[Block, ...]:
        return (Paragraph(self.article.findings),) if self.article.findings else ()


def led(lead: Phrase, blocks: Sequence[Block]) -> tuple[Block, ...]:
    """The blocks under a run-in heading."""
    if blocks and isinstance(first := blocks[0], Paragraph) and first.lead is None:
        return (replace(first, lead=lead), *blocks[1:])
    return (Paragraph((), lead), *blocks)


def lemma_paragraph(lemma: Lemma) -> Paragraph:
    return Paragraph((lemma.statement, Phrase(("(Proved in ", Code(lemma.page), " of the propriety package.)"))))


def _nodes(piece: object) -> tuple[Node, ...]:
    if isinstance(piece, Chain):
        return piece.sides
    return _nodes(piece.node) if isinstance(piece, Written) else (piece,) if isinstance(piece, Node) else ()
