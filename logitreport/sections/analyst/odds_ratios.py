"""The main table of crude and adjusted odds ratios, and their plots."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import groupby
from typing import Literal, NamedTuple

import pandas as pd

from logitreport.estimands.crude import crude_ratios
from logitreport.estimands.curves import grid_of
from logitreport.estimands.descriptives import group_counts
from logitreport.estimands.odds_ratios import Comparison, ratio_curve
from logitreport.sample.variables import variable_named
from logitreport.document.blocks import Block, Figure, Header, Paragraph, Row, Section, Table
from logitreport.errors import OptionError
from logitreport.plots.curves import Band, ratio_plot
from logitreport.plots.forest import ForestRow, forest_plot, pages
from logitreport.sections.context import Context
from logitreport.sections.slugs import slug
from logitreport.checks.verdicts import Estimate

_MOST_FOREST_ROWS = 120
_MOST_CURVES = 6


class Line(NamedTuple):
    """A row of the table, and of the forest plot if it has an estimate or heads some."""

    label: str
    role: Literal["body", "group", "member"]
    counts: str = ""
    crude: str = ""
    adjusted: str = ""
    p_value: str = ""
    estimate: Estimate | None = None


def odds_ratios(context: Context, *, brief: bool = False) -> Section | None:
    """`brief` leaves out the crude ratios and the figures."""
    fitted, say = context.fitted, context.say
    compared = {each.variable for each in context.compared}
    lacking = [n for n, each in context.variables.items() if each.continuous and n not in compared]
    labels = context.names.variables(lacking)
    note = lacking and say("odds_ratios.no_values", variables=labels, example=lacking[0])
    notes: list[Block] = [Paragraph(note, role="note")] if note else []
    if not compared:
        return Section("odds-ratios", say("odds_ratios.title"), tuple(notes)) if notes else None
    crude = (
        crude_ratios(fitted, context.compared)
        if context.is_adjusted and fitted.sample and not brief
        else None
    )
    lines = _lines(context, crude)
    blocks: list[Block] = [_table(context, lines, crude), *notes]
    if brief:
        return Section("odds-ratios", say("odds_ratios.title"), tuple(blocks))
    if len(lines) <= _MOST_FOREST_ROWS:
        blocks += forest_figures(context, lines)
    else:
        blocks.append(Paragraph(say("odds_ratios.no_forest", most=_MOST_FOREST_ROWS), role="note"))
    estimable = context.ratios.dropna(subset="estimate")["variable"].unique()
    curved = [name for name in estimable if context.variables[name].kind == "curved"]
    blocks += [ratio_figure(context, name) for name in curved if context.variables[name].spread]
    results = {"adjusted": context.ratios, "variable_tests": context.variable_tests}
    return Section(
        "odds-ratios",
        say("odds_ratios.title"),
        tuple(blocks),
        results | ({} if crude is None else {"crude": crude}),
    )


def ratio_text(context: Context, ratio: Estimate) -> str:
    if math.isnan(ratio.value):
        return context.say("names.not_estimable")
    if ratio[:3] == (1, 1, 1):
        return context.say("odds_ratios.fixed")
    return context.style.ratio_interval(*ratio[:3])


def _lines(context: Context, crude: pd.DataFrame | None) -> list[Line]:
    unadjusted = {}
    for _, row in () if crude is None else crude.iterrows():
        dagger = "†" if row["method"] != context.fitted.method else ""
        unadjusted[row["variable"], row["comparison"]] = (
            ratio_text(context, Estimate.of(row)) + dagger
        )
    rows = [
        (each, row)
        for each, (_, row) in zip(context.compared, context.ratios.iterrows(), strict=True)
    ]
    return [
        line
        for name, own in groupby(rows, key=lambda pair: pair[0].variable)
        for line in _variable_lines(context, name, list(own), unadjusted)
    ]


def _variable_lines(
    context: Context,
    name: str,
    rows: "list[tuple[Comparison, pd.Series[float]]]",
    crude: dict[tuple[str, str], str],
) -> Iterator[Line]:
    names, style, say = context.names, context.style, context.say
    label, groups = names.variable(name), context.variables[name].groups
    p_value = (
        style.p_value(context.variable_tests["p_value"][name]) if context.has_intervals else ""
    )
    overall = {
        each._replace(given=()): None if each.given else Estimate.of(row) for each, row in rows
    }

    def line(text: str, each: Comparison, counts: str = "") -> Line:
        ratio = overall[each]
        adjusted = "" if ratio is None else ratio_text(context, ratio)
        return Line(text, "member", counts, crude.get((name, each.label), ""), adjusted, "", ratio)

    # A curve's joint test says nothing of any one comparison, so it has a heading to itself.
    if (
        context.variables[name].kind == "affine"
        and not groups
        and len(rows) == 1
        and not rows[0][0].given
    ):
        text = say("odds_ratios.row", variable=label, comparison=names.comparison(rows[0][0]))
        yield line(text, rows[0][0])._replace(role="body", p_value=p_value)
        return
    yield Line(label, "group", p_value=p_value)
    has_subgroups = bool(rows[0][0].given)
    if groups:
        counts = [""] * len(groups)
        if context.fitted.totals is not None:
            counts = [
                say(
                    "odds_ratios.counts",
                    events=e,
                    size=e + o,
                    case_control=context.fitted.options.case_control,
                )
                for e, o in group_counts(context.fitted)[name].T
            ]
        has_crude = any((name, each.label) in crude for each in overall)
        yield Line(
            names.group(name, groups[0]),
            "member",
            counts[0],
            style.reference * has_crude,
            style.reference * (not has_subgroups),
            estimate=None if has_subgroups else Estimate(1.0, 1.0, 1.0),
        )
        yield from (
            line(names.group(name, c.high), c, n) for c, n in zip(overall, counts[1:], strict=True)
        )
    else:
        plain = (line(names.comparison(each), each) for each in overall)
        yield from (each for each in plain if each.crude or each.adjusted)
    if has_subgroups:
        for each, row in rows:
            text = say(
                "odds_ratios.subgroup", comparison=names.comparison(each), given=names.given(each)
            )
            yield Line(
                text,
                "member",
                adjusted=ratio_text(context, Estimate.of(row)),
                estimate=Estimate.of(row),
            )
        if math.isfinite(interaction := rows[0][1]["interaction_p_value"]):
            modifiers = names.variables(other for other, _ in rows[0][0].given)
            yield Line(
                say("odds_ratios.interaction", modifiers=modifiers),
                "member",
                p_value=style.p_value(interaction),
            )


def _table(context: Context, lines: list[Line], crude: pd.DataFrame | None) -> Table:
    say, is_adjusted = context.say, context.is_adjusted
    headers = {
        "label": Header(say("participants.variable"), "text"),
        "counts": Header(
            say("odds_ratios.counts_header", case_control=context.fitted.options.case_control)
        ),
        "crude": Header(say("odds_ratios.header", kind="crude")),
        "adjusted": Header(say("odds_ratios.header", kind="adjusted" if is_adjusted else "")),
        "p_value": Header(context.style.p_header),
    }
    shown = [field for field in headers if any(getattr(line, field) for line in lines)]
    note = say(
        "odds_ratios.note",
        adjusted=is_adjusted,
        crude="crude" in shown,
        tests="p_value" in shown,
        curved=any(
            each.kind == "values" and each.variable not in context.options.at
            for each in context.compared
        ),
        published=context.fitted.method == "published",
    )
    notes = [f"{note} {context.method_note}".strip()]
    if crude is not None and (crude["method"] != context.fitted.method).any():
        notes.append(say("odds_ratios.other_method", firth=context.fitted.method != "firth"))
    return Table(
        "odds-ratios",
        say("odds_ratios.caption"),
        tuple(headers[field] for field in shown),
        tuple(Row(tuple(getattr(line, field) for field in shown), line.role) for line in lines),
        tuple(notes),
    )


def forest_figures(
    context: Context, lines: list[Line] | None = None, *, paged: bool = True
) -> list[Figure]:
    say = context.say
    rows = [
        ForestRow(
            line.label,
            line.role,
            line.adjusted,
            None if line.estimate is None else line.estimate[:3],
        )
        for line in lines or _lines(context, None)
        if line.role == "group" or line.estimate is not None
    ]
    heading = say("odds_ratios.header", kind="adjusted" if context.is_adjusted else "")
    words = {"heading": heading, "axis": say("odds_ratios.axis")}
    parts = pages(rows) if paged else [slice(None)]
    return [
        Figure(
            "forest" + (f"-{number + 1}" if number else ""),
            say(
                "odds_ratios.forest_caption",
                continued=number > 0,
                adjusted=context.is_adjusted,
            ),
            say("odds_ratios.forest_alt"),
            partial(forest_plot, context.style, rows, part, **words),
        )
        for number, part in enumerate(parts)
    ]


def ratio_figure(context: Context, name: str) -> Figure:
    names, variable = context.names, variable_named(context.fitted, name, "variable")
    if not variable.continuous:
        raise OptionError(f'"{name}" is not continuous, so it has no curve. Use plot_forest.')
    grid, own = grid_of(variable), [each for each in context.compared if each.variable == name]
    reference = context.options.at.get(name, (float(variable.typical or 0),))[0]
    bands = []
    for each in list({each.given: each for each in own}.values())[:_MOST_CURVES]:
        found = ratio_curve(context.fitted, name, grid, reference, each.given)
        columns = (found[column].to_numpy() for column in ("estimate", "conf_low", "conf_high"))
        bands.append(Band(", ".join(names.given(each)), grid, *columns))
    values = {"variable": names.variable(name), "reference": names.value(name, reference)}
    return Figure(
        f"odds-ratio-{slug(context, name)}",
        context.say("odds_ratios.curve_caption", **values),
        context.say("odds_ratios.curve_alt", **values),
        partial(
            ratio_plot,
            context.style,
            bands,
            reference,
            names.with_unit(name),
            context.say("odds_ratios.axis"),
        ),
    )
