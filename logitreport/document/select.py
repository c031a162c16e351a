"""Find one section, table or figure of a document by its name."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from logitreport.document.blocks import Document, Figure, Section, Table
from logitreport.errors import OptionError, suggestion

Kind = Literal["section", "table", "figure"]
Part = Section | Table | Figure


def find(document: Document, name: str, kind: Kind | None = None) -> Part:
    """The part of that name. Without `kind`, a section comes before the blocks in it."""
    parts = [part for part in _parts(document) if kind in (None, type(part).__name__.lower())]
    for part in parts:
        if part.name == name:
            return part
    advice = suggestion(str(name), (part.name for part in parts))
    raise OptionError(f'The report has no {kind or "section, table or figure"} "{name}". {advice}')


def only(document: Document, name: str, kind: Kind | None = None) -> Document:
    """An excerpt that holds one part. Having no title, it gets no contents and no numbering."""
    part = find(document, name, kind)
    if not isinstance(part, Section):
        home = next(section for section in document.sections if part in section.blocks)
        part = replace(home, title="", blocks=(part,))
    return replace(document, title="", subtitle="", sections=(part,))


def _parts(document: Document) -> Iterator[Part]:
    yield from document.sections
    for section in document.sections:
        yield from (block for block in section.blocks if isinstance(block, Table | Figure))
