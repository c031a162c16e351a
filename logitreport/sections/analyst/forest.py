"""The forest plot of the odds ratios."""

from collections.abc import Sequence
from functools import partial

from logitreport.document.blocks import Block, Figure, Paragraph
from logitreport.document.cells import Capitalised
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
    heading, axis = text(ratio_heading(context)), context.words("odds_ratios.axis")
    draw = partial(forest_plot, context.wording.style, rows, heading=heading, axis=axis)
    parts = pages(rows, lambda name: text(say("layout.continued", name=name))) if lines else [rows]
    return [
        Figure(
            "forest" + (f"-{number + 1}" if number else ""),
            say("odds_ratios.forest_caption", continued=number > 0),
            say("odds_ratios.forest_alt"),
            partial(draw, part),
            draw_narrow=partial(draw, part, narrow=True),
            draw_whole=None if number else partial(draw, rows),
            continues="forest" if number else "",
        )
        for number, part in enumerate(parts)
    ]
