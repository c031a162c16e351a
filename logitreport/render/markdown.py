"""A document as GitHub-flavoured Markdown that also reads well unrendered."""

import re
from dataclasses import dataclass
from urllib.parse import quote

from markupsafe import Markup

from logitreport.document.blocks import Equation, Figure, Row, Table
from logitreport.render import layout
from logitreport.render.markdown_text import bracketed, inline, opening
from logitreport.render.page import Page, Rendering

_WIDEST_PADDING = 60


@dataclass(frozen=True)
class Markdown:
    text: str
    figures: dict[str, Figure]
    """Those that the text links to, by file name. None has been drawn yet."""


def render_markdown(job: Rendering, figure_prefix: str | None = None) -> Markdown:
    """Links each figure as `figure_prefix` and its file's name. Without one, it is described."""
    figures: dict[str, Figure] = {}

    def link(figure: Figure) -> Markup:
        if figure_prefix is None:
            return Markup()
        figures[f"{figure.name}.svg"] = figure
        return Markup(quote(f"{figure_prefix}{figure.name}.svg"))

    values = {
        "hashes": lambda level: Markup("#" * min(max(level, 1), 6)),
        "link": link,
        "opening": opening,
        "bracketed": bracketed,
        "anchor": _anchor,
        "pipe_table": _pipe_table,
        "code_block": _code_block,
    }
    job = job._replace(document=layout.on_paper(job.document))
    page = Page(job, "markdown/{}.md", inline, values)
    return Markdown(f"{page.fill('page').strip()}\n", figures)


def _anchor(title: str) -> Markup:
    """The name that GitHub gives a heading."""
    return Markup(re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-"))


def _pipe_table(table: Table) -> Markup:
    head = [str(inline(text)) for text in layout.flat_headings(table)]
    lines = [head, [""] * len(head), *map(_cells, table.rows)]
    head, blanks, *body = layout.aligned(table, lines, 4, _WIDEST_PADDING)
    rule = [
        ":".rjust(len(blank), "-") if header.align == "number" else ":".ljust(len(blank), "-")
        for blank, header in zip(blanks, table.headers, strict=True)
    ]
    return Markup("\n".join(f"| {' | '.join(line)} |" for line in (head, rule, *body)))


def _cells(row: Row) -> list[str]:
    name, *rest = (str(inline(text)) for text in row.cells)
    form = {"body": "{}", "group": "**{}**", "member": "&emsp;{}"}[row.role]
    return [name and form.format(name), *rest]


def _code_block(equation: Equation) -> Markup:
    terms = [" ".join(term) for term in layout.signed_terms(equation)]
    text = " ".join([layout.LOG_ODDS, *terms])
    if len(text) > 80:
        text = f"{layout.LOG_ODDS} " + f"\n{' ' * len(layout.LOG_ODDS)} ".join(terms)
    # No line starts with a user's text, so none can close the fence.
    return Markup(f"```text\n{text}\n```")
