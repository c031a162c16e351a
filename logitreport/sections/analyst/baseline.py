"""The baseline table, which a paper calls Table 1."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from logitreport.document.blocks import Header, Row, Table
from logitreport.document.cells import Capitalised, Count, Number, Quartiles, joined
from logitreport.document.wording import Text
from logitreport.results import Baseline, Described, Spread
from logitreport.sections.context import Context


def _column_names(context: Context, found: Baseline) -> list[Text]:
    if found.by is not None:
        named = ([context.names.group(found.by, x) for x in pool] for pool in found.columns)
        return [Capitalised(context.say("names.either", items=each)) for each in named]
    outcomes = (False, True) if len(found.sizes) > 1 else ()
    return [context.say("participants.outcome_column", had_event=had) for had in outcomes]


def baseline_table(context: Context, found: Baseline) -> Table:
    say, names = context.say, context.names
    group = names.variable(found.by) if found.by else names.event
    heading, compared = Capitalised(group), len(found.sizes) > 1
    titles = [say("participants.everyone"), *_column_names(context, found)]
    headers = [
        Header(say("participants.column", title=title, size=size), group=heading if index else "")
        for index, (title, size) in enumerate(zip(titles, found.sizes, strict=True))
    ]
    rows = [row for each in found.variables for row in _rows(context, each, found)]
    errors = (spread.rank_error for each in found.variables for spread in each.spreads if spread)
    note = joined(
        say(
            "participants.baseline_note",
            several=len(titles) > 3,
            compared=compared,
            rank_error=max([0, *errors]),
        ),
        say(
            "participants.baseline_withheld",
            by=group,
            compared=compared,
            pooled=any(len(pool) > 1 for pool in found.columns),
            blanked=any(x.counts is not None and np.isnan(x.counts).any() for x in found.variables),
        ),
    )
    headers = [context.first_header, *headers, Header(say("participants.difference"))]
    if not compared:
        headers, rows = headers[:-1], [replace(row, cells=row.cells[:-1]) for row in rows]
    caption = say("participants.baseline_caption", by=group if compared else "")
    return Table("baseline", caption, tuple(headers), tuple(rows), (note,))


def _rows(context: Context, each: Described, found: Baseline) -> list[Row]:
    names, name = context.names, each.variable
    difference = Number(each.standardised_difference)
    if each.counts is None:
        return [Row((names.with_unit(name), *_quartiles(each.spreads), difference))]
    rows = [Row((names.variable(name), *[""] * len(found.sizes), difference), "group")]
    for group, counts in zip(context.variables[name].groups, each.counts.T, strict=True):
        cells = list(map(Count, counts, found.sizes))
        if names.presence(name, group):
            level = names.group(name, group)
            label = context.say("names.indicator", variable=names.variable(name), level=level)
            return [Row((label, *cells, difference))]
        rows.append(Row((names.group(name, group), *cells, ""), "member"))
    return rows


def _quartiles(spreads: tuple[Spread | None, ...]) -> list[Number]:
    """All have three figures and two for the quartiles' gap, or fewer if those say as much."""
    known = [each for each in spreads if each]
    values, everyone = [x for each in known for x in each[1:4]], known[0]
    size, gap = max(map(abs, values)) or 1, everyone.upper_quartile - everyone.lower_quartile
    most = max(2 - math.floor(math.log10(size)), 1 - math.floor(math.log10(gap or size)), 0)
    if everyone.whole:
        # A quartile between two whole numbers is no reason to write an age as 43.00.
        most = 0 if gap >= 5 else 1
    digits = next(n for n in range(most + 1) if all(round(x, n) == round(x, most) for x in values))
    return [
        Quartiles(each.median, each.lower_quartile, each.upper_quartile, digits=min(digits, 12))
        if each
        else Number(math.nan)
        for each in spreads
    ]


def baseline_frame(context: Context, found: Baseline) -> pd.DataFrame:
    labels = [" or ".join(group.label for group in pool) for pool in found.columns]
    columns = ["all", *(labels or ["non-events", "events"])][: len(found.sizes)]
    records: list[dict[str, object]] = []
    for each in found.variables:
        for index, column in enumerate(columns):
            shared = {"variable": each.variable, "column": column, "n": found.sizes[index]}
            shared["standardised_difference"] = each.standardised_difference
            if each.counts is not None:
                groups = context.variables[each.variable].groups
                levels = zip(groups, each.counts[index], strict=True)
                records += [shared | {"level": g.label, "count": count} for g, count in levels]
            elif spread := each.spreads[index]:
                wanted = ("lower_quartile", "median", "upper_quartile", "mean", "sd")
                records.append(shared | {name: getattr(spread, name) for name in wanted})
    return pd.DataFrame(records)
