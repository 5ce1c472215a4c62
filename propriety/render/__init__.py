"""Propositions and proofs as text, Markdown, LaTeX and PDF, written from the kernel's theorems."""

from propriety.render.articles import article, unanswered_article
from propriety.render.document import Article, Phrase
from propriety.render.phrases import phrase
from propriety.render.writers.latex import LatexWriter, latex_document, latex_fragment
from propriety.render.writers.markdown import MarkdownWriter
from propriety.render.writers.text import TextWriter
from propriety.render.writers.writer import Writer

__all__ = ["Article", "Phrase", "article", "latex_document", "latex_fragment", "phrase", "unanswered_article", "writer"]

_WRITERS: dict[str, type[Writer]] = {"text": TextWriter, "markdown": MarkdownWriter, "latex": LatexWriter}


def writer(form: str, article: Article | None = None) -> Writer:
    """For "text", "markdown", or a section of "latex". Without an article, it writes only phrases and lists."""
    return _WRITERS[form](article or Article("", "", (), ()))
