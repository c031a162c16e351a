"""Absolute effects: standardised risks with their differences and ratios, and average slopes."""

import math
import re
from collections.abc import Iterator

from logitreport.document.blocks import Header, Paragraph, Row, Section, Table
from logitreport.sections.context import Context
from logitreport.checks.verdicts import Estimate, absolutes


def effects(context: Context) -> Section | None:
    say = context.say
    if not context.compared or context.effects is None:
        return None
    rows = [
        row
        for name in dict.fromkeys(c.variable for c in context.compared)
        for row in _rows(context, name)
    ]
    headers = (
        Header(say("participants.variable"), "text"),
        *(Header(say("effects.header", measure=each)) for each in ("risk", "difference", "ratio")),
    )
    note = say(
        "effects.note",
        slopes=any(each.kind == "per" for each in context.compared),
        firth=context.fitted.method == "firth",
        prevalence=context.fitted.options.prevalence is not None,
    )
    table = Table(
        "absolute-effects",
        say("effects.caption", follow_up=context.options.follow_up),
        headers,
        tuple(rows),
        (note,),
    )
    blocks = (Paragraph(say("effects.introduction")), table)
    return Section("absolute-effects", say("effects.title"), blocks, {"effects": context.effects})


def _points(context: Context, difference: Estimate, times: float = 1.0) -> str:
    value, low, high = (100 * times * x for x in difference[:3])
    return context.style.interval(value, low, high, digits=1)


def _no_difference(context: Context) -> str:
    """The style's reference cell, in a column of one decimal."""
    return re.sub(r"^1(\.0)?0*", r"0\1", context.style.reference)


def _rows(context: Context, name: str) -> Iterator[Row]:
    names, style, table = context.names, context.style, context.effects
    assert table is not None
    first = next(each for each in context.compared if each.variable == name)
    if first.kind == "per":
        slope = Estimate.of(
            table[(table["variable"] == name) & (table["measure"] == "slope")].iloc[0]
        )
        label = context.say(
            "odds_ratios.row", variable=names.variable(name), comparison=names.comparison(first)
        )
        yield Row((label, "", _points(context, slope, float(first.high.value or 1)), ""))
        return

    def risk(estimate: Estimate) -> str:
        known = math.isfinite(estimate.value)
        return style.risk_interval(*estimate[:3]) if known else context.say("names.not_estimable")

    yield Row((names.variable(name), "", "", ""), "group")
    for index, each in enumerate(absolutes(context, name)):
        if index == 0:
            cells = (risk(each.low), _no_difference(context), style.reference)
            yield Row((names.group(name, each.comparison.low), *cells), "member")
        cells = (
            risk(each.high),
            _points(context, each.difference),
            style.ratio_interval(*each.ratio[:3]),
        )
        yield Row((names.group(name, each.comparison.high), *cells), "member")
