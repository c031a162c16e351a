"""Absolute effects: standardised risks with their differences and ratios, and average slopes."""

import math
from collections.abc import Iterator

from logitreport.document.blocks import Header, Paragraph, Row, Section, Table
from logitreport.document.cells import Points, Ratio, Risk
from logitreport.document.wording import Text
from logitreport.results import Contrast, Estimate, available
from logitreport.sections.context import Context


def effects(context: Context) -> Section | None:
    say, focus = context.say, context.results.focus
    contrasts = [each for each in context.results.contrasts if focus in (None, each.variable)]
    if not contrasts or not available(found := context.results.effects):
        return None
    by_variable = {each.variable: each for each in contrasts}
    headers = (
        context.first_header,
        *(
            Header(say("effects.header", measure=each), main=each == "difference")
            for each in ("risk", "difference", "ratio")
        ),
    )
    rows = tuple(row for each in by_variable.values() for row in _rows(context, each))
    note = say("effects.note", slopes=any(each.kind == "per" for each in contrasts))
    table = Table("absolute-effects", say("effects.caption"), headers, rows, (note,))
    blocks = (Paragraph(say("effects.introduction")), table)
    return Section("absolute-effects", say("effects.title"), blocks, {"effects": found})


def _rows(context: Context, contrast: Contrast) -> Iterator[Row]:
    names, say, name = context.names, context.say, contrast.variable
    if contrast.kind == "per":
        (slope,) = context.results.effect_rows[name, "slope"]
        step = names.comparison(contrast)
        label = say("odds_ratios.row", variable=names.variable(name), comparison=step)
        numbers = "", Points(*(contrast.unit * x for x in slope[:3])), ""
        # The key results quote the exposure's risks at two values, so the table has them too.
        if name != context.options.exposure or not context.results.absolutes(name):
            yield Row((label, *numbers))
            return

    def risk(found: Estimate) -> Text:
        return Risk(*found[:3]) if math.isfinite(found.value) else say("names.not_estimable")

    yield Row((names.variable(name), "", "", ""), "group")
    for index, each in enumerate(context.results.absolutes(name)):
        if index == 0:
            keys = ("styles.no_difference", "styles.reference")
            references = (say(key, name=context.options.style) for key in keys)
            yield Row((names.group(name, each.contrast.low), risk(each.low), *references), "member")
        cells = risk(each.high), Points(*each.difference[:3]), Ratio(*each.ratio[:3])
        yield Row((names.group(name, each.contrast.high), *cells), "member")
    if contrast.kind == "per":
        yield Row((step, *numbers), "member")
