"""The forest plot of the odds ratios."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from logitreport.document.blocks import Block, Figure, Paragraph
from logitreport.document.cells import Capitalised
from logitreport.document.wording import Text
from logitreport.plots.forest import ForestRow, forest_plot, pages
from logitreport.sections.analyst.ratio_lines import Line, lines_of, ratio_heading
from logitreport.sections.context import Context

_MOST_ROWS = 120


def forest(context: Context) -> Sequence[Block]:
    lines = lines_of(context, context.results.ratios, {})
    figures = forest_figures(context, lines)
    if len(lines) > _MOST_ROWS:
        note = context.say("odds_ratios.no_forest", most=_MOST_ROWS)
        return [Paragraph(note, role="note", stands_for=tuple(figures))]
    return figures


def forest_figures(context: Context, lines: list[Line] | None = None) -> list[Figure]:
    """The table's `lines` are broken into pages. Without them, there is one figure of all."""
    say, text = context.say, context.text
    rows = [
        ForestRow(
            text(Capitalised(line.label)),
            line.role,
            text(line.adjusted),
            line.estimate and line.estimate[:3],
        )
        for line in lines or lines_of(context, context.results.ratios, {})
        if line.role == "group" or line.estimate is not None
    ]
    words = partial(say, "odds_ratios.forest_caption"), say("odds_ratios.forest_alt")
    return paged(context, "forest", rows, *words, broken=bool(lines))


def paged(
    context: Context,
    name: str,
    rows: list[ForestRow],
    caption: Callable[..., Text],
    alt: Text,
    *,
    broken: bool = True,
    **columns: Sequence[str],
) -> list[Figure]:
    """Draws any forest plot, with a figure for each printed page."""
    say, text = context.say, context.text
    heading, axis = text(ratio_heading(context)), context.words("odds_ratios.axis")
    heading = heading if name == "forest" else text(say("odds_ratios.header", kind=""))
    more: dict[str, Any] = columns
    draw = partial(forest_plot, context.wording.style, rows, heading=heading, axis=axis, **more)
    parts = pages(rows, lambda name: text(say("layout.continued", name=name))) if broken else [rows]
    return [
        Figure(
            name + (f"-{number + 1}" if number else ""),
            caption(continued=number > 0),
            alt,
            partial(draw, part),
            draw_narrow=partial(draw, part, narrow=True),
            draw_whole=None if number else partial(draw, rows),
            continues=name if number else "",
        )
        for number, part in enumerate(parts)
    ]
