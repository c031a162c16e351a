"""A document as one self-contained HTML file, or as a fragment of someone else's page."""

import json
import re
from html import escape

from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup

from logitreport.document.blocks import Calculator, Document, Figure, Section, Table, Verbatim
from logitreport.document.styled import Span, marked_up
from logitreport.document.templates import template_errors
from logitreport.document.wording import Wording, one_line
from logitreport.plots import icons
from logitreport.plots.canvas import to_svg
from logitreport.render import layout
from logitreport.render.one_page import bar_room, field_room, print_size
from logitreport.render.page import Page, Rendering
from logitreport.render.spreadsheet import guarded_cells
from logitreport.storage import plain

_PRINTED_LINE = 92
"""How many characters of a table fit across a printed page."""


def to_html(job: Rendering, template: str = "page") -> str:
    """Makes a whole page or, for a notebook, a "fragment" that restyles nothing around it."""

    def source(file: str) -> Markup:
        """A style sheet or script as it stands, which spares compiling it as a template."""
        assert page.environment.loader
        with template_errors(file):
            return Markup(page.environment.loader.get_source(page.environment, file)[0].strip())

    values = {
        "source": source,
        "picture": _picture,
        "narrow_picture": _narrow_picture,
        "grid": _grid,
        "prose": _prose,
        "verbatim": _verbatim,
        "png_address": layout.png_address,
        "terms": layout.signed_terms,
        "icons": _icons,
        "script_data": _script_data,
        "bar_room": bar_room,
        "field_room": field_room,
        "print_size": print_size,
    }
    page = Page(job, "html/{}.html", _escape, values)
    return f"{page.fill(template).strip()}\n"


def calculator_html(block: Calculator, wording: Wording) -> str:
    """Gives it with its own style and script, for the page of a site or of Quarto."""
    alone = Document("", "", (Section("calculator", "", (block,)),))
    return to_html(Rendering(alone, wording), "embedded")


def _escape(value: object) -> Markup:
    return value if isinstance(value, Markup) else Markup.escape(one_line(str(value)))


def _prose(text: str) -> Markup:
    """Escapes a paragraph, and keeps each interval and p-value on one line."""
    whole = r"\d[\d.·,]*%?–\d[\d.·]*|\b[pP] (?:=|&lt;|&gt;) [\d.·]+"

    def plain(words: str) -> str:
        return re.sub(whole, r'<span class="lr-whole">\g<0></span>', str(Markup.escape(words)))

    return text if isinstance(text, Markup) else Markup("".join(marked_up(text, plain, _styled)))


def _styled(span: Span, inner: list[str]) -> str:
    if span.kind == "link":
        return f'<a href="{escape(span.address)}">{"".join(inner)}</a>'
    return "<br>" if span.kind == "break" else f"<{span.kind}>{''.join(inner)}</{span.kind}>"


def _verbatim(block: Verbatim) -> Markup:
    return Markup.escape("\n".join(block.lines))


def _narrow_picture(figure: Figure) -> dict[str, object] | None:
    narrow = layout.for_a_phone(figure)
    return _picture(narrow) if narrow else None


def _picture(figure: Figure) -> dict[str, object]:
    drawn = figure.draw()
    svg = re.sub("^<svg ", '<svg aria-hidden="true" ', to_svg(drawn, figure.name))
    return {"svg": Markup(svg), "points": round(72 * drawn.get_figwidth())}


def _icons(total: int) -> dict[str, object] | None:
    if total > icons.MOST_ICONS:
        return None
    width, height, _ = icons.grid(total)
    return {"box": f"0 0 {width} {height}", "paths": icons.svg_paths(total)}


def _script_data(calculator: Calculator) -> Markup:
    """JSON in which no label can end an attribute in single quotes."""
    paths = icons.svg_paths(calculator.out_of) if calculator.out_of <= icons.MOST_ICONS else []
    data = plain(calculator) | {"icons": paths}
    return htmlsafe_json_dumps(data, separators=(",", ":"), allow_nan=False)


def _grid(table: Table) -> dict[str, object]:
    widths = layout.column_widths(table)
    cells = json.dumps(guarded_cells(table), separators=(",", ":"))
    return {
        "groups": layout.group_headings(table),
        "rows": layout.body_cells(table),
        # A cell that spans columns would shift those after it, when the table is pasted as text.
        "runs": layout.unbroken_runs(layout.body_cells(table, run_on=False)),
        "results": layout.result_columns(table),
        "headings": layout.flat_headings(table),
        # For an attribute in single quotes, which spares escaping the many double ones.
        "cells": Markup(escape(cells, quote=False).replace("'", "&#39;")),
        # Stops a narrow screen from squeezing a column of prose to a word a line.
        "least_widths": [max(least, min(most, 12 + most // 6, 26)) for least, most in widths],
        "is_wide": sum(least + 2 for least, _ in widths) > _PRINTED_LINE,
    }
