"""Teach pdflatex the symbols that reports use, such as the minus sign, ≥ and Greek letters."""

from docutils import nodes
from docutils.utils.math.unichar2tex import uni2tex_table
from sphinx.application import Sphinx
from sphinx.builders.latex import LaTeXBuilder

_SYMBOLS = {
    **{code: rf"\ensuremath{{{command.strip()}}}" for code, command in uni2tex_table.items()},
    0x2009: r"\,",
    0x202F: r"\,",
    0x2032: r"\ensuremath{{}^\prime}",
    0x207B: r"\textsuperscript{\ensuremath{-}}",
    0x2212: r"\ensuremath{-}",
}


def declare_symbols(app: Sphinx, doctree: nodes.document, _page: str) -> None:
    """Adds to the preamble those that the document has and LaTeX lacks. Other engines need none."""
    if not isinstance(app.builder, LaTeXBuilder) or app.config.latex_engine != "pdflatex":
        return
    codes = sorted(_SYMBOLS.keys() & {ord(each) for each in doctree.astext() if not each.isascii()})
    lines = (
        rf"\ifcsname u8:\detokenize{{{chr(code)}}}\endcsname\else"
        rf"\DeclareUnicodeCharacter{{{code:04X}}}{{{_SYMBOLS[code]}}}\fi"
        for code in codes
    )
    context = app.builder.context
    context["preamble"] = "\n".join([*lines, context["preamble"]])
