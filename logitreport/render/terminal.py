"""A document as plain text for a terminal. Figures other than icon arrays are left out."""

import textwrap
from collections.abc import Iterator

from logitreport.document import blocks
from logitreport.document.wording import Text, one_line
from logitreport.render import layout

_WIDTH = 88


def to_text(document: blocks.Document) -> str:
    parts = ["\n".join(map(one_line, filter(None, (document.title, document.subtitle))))]
    for section in layout.on_paper(document).sections:
        texts = [text for block in section.blocks for text in _texts(block)]
        if texts and (title := one_line(section.title)):
            parts.append(f"{title}\n{'─' * layout.display_width(title)}")
        parts += texts
    return "\n\n".join(filter(None, parts))


def _wrapped(text: Text, first: str = "", rest: str = "") -> str:
    return textwrap.fill(
        one_line(text), _WIDTH, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False
    )


def _texts(block: blocks.Block) -> Iterator[str]:
    match block:
        case blocks.Paragraph():
            yield _wrapped(f"{block.lead} {block.text}")
        case blocks.Heading():
            yield one_line(block.text)
        case blocks.Bullets():
            yield "\n".join(
                _wrapped(f"{item.lead} {item.text}", "- ", "  ") for item in block.items
            )
        case blocks.Callout():
            yield _wrapped(f"{block.title}. {block.text}", "! ", "! ")
        case blocks.Facts():
            yield _wrapped("; ".join(f"{label}: {value}" for label, value in block.items))
        case blocks.Equation():
            terms = (" ".join(term) for term in layout.signed_terms(block))
            yield _wrapped(" ".join([layout.LOG_ODDS, *terms]), "", "    ")
        case blocks.IconArrays():
            for crowd in block.crowds:
                icons = "●" * crowd.marked + "·" * (crowd.total - crowd.marked)
                yield "\n".join(
                    [_wrapped(f"{crowd.label}: {crowd.text}"), *textwrap.wrap(icons, 50)]
                )
        case blocks.Calculator():
            yield _wrapped(block.messages["no_script"])
        case blocks.Table():
            yield "\n".join([_wrapped(block.caption), *_grid(block), *map(_wrapped, block.notes)])


def _grid(table: blocks.Table) -> list[str]:
    lines = [[*map(one_line, layout.flat_headings(table))]]
    for row in table.rows:
        first, *rest = map(one_line, row.cells)
        lines.append(["  " * (row.role == "member") + first, *rest])
    head, *body = map("  ".join, layout.aligned(table, lines))
    rule = "─" * layout.display_width(head)
    return [rule, head.rstrip(), rule, *map(str.rstrip, body), rule]
