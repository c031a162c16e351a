"""The risk for example people, as a table and as one curve."""

import math
from functools import partial

from logitreport.estimands.curves import curve, default_grouping
from logitreport.estimands.odds_ratios import quartile_pair
from logitreport.estimands.predictions import predictions
from logitreport.estimands.profiles import extrapolation, table_of, typical
from logitreport.document.blocks import Figure, Header, Row, Section, Table
from logitreport.formula.syntax import Scalar
from logitreport.plots.curves import Band
from logitreport.plots.plain_curve import plain_curve
from logitreport.sections.clinician import words
from logitreport.sections.clinician.frequencies import Scale
from logitreport.sections.clinician.trends import is_linked, subgroups_of
from logitreport.sections.context import Context, ProfileSet

_MOST_LINES = 3
_MOST_PEOPLE = 6


def _curve_variables(context: Context) -> tuple[str, str | None] | None:
    """The exposure or else the most telling measurement, and the groups to draw it for."""
    fitted, exposure = context.fitted, context.options.exposure
    ranged = [
        name
        for name, each in context.variables.items()
        if each.continuous and each.spread and each.spread.minimum < each.spread.maximum
    ]
    if not ranged or not fitted.has_risks or None in typical(fitted).values():
        return None
    if exposure in ranged:
        name = exposure
    elif context.has_intervals:
        name = str(context.variable_tests["p_value"][ranged].fillna(1).idxmin())
    else:
        name = ranged[0]
    by = default_grouping(fitted, name, exposure)
    return name, by if by and len(context.variables[by].groups) <= _MOST_LINES else None


def _people(context: Context) -> ProfileSet:
    """The user's, or the exposure in each subgroup, or two points on each line of the curve."""
    exposure, drawn = context.options.exposure, _curve_variables(context)
    if context.profiles.chosen_by_user or not len(context.profiles.table):
        return context.profiles
    groups = context.variables[exposure].groups if exposure else ()
    subgroups = subgroups_of(context, exposure) if exposure else []
    chosen: list[dict[str, Scalar]]
    if exposure and any(subgroups) and 0 < len(groups) * len(subgroups) <= _MOST_PEOPLE:
        chosen = [
            {name: each.value for name, each in (*given, (exposure, group))}
            for given in subgroups
            for group in groups
        ]
    elif drawn:
        name, by = drawn
        lines = [{by: group.value} for group in context.variables[by].groups] if by else []
        values = quartile_pair(context.variables[name])
        chosen = [{name: x, **line} for x in values for line in lines or [{}]]
    else:
        return context.profiles
    return ProfileSet(table_of(context.fitted, chosen), ("",) * len(chosen), False)


def profiles(scale: Scale) -> Section | None:
    context, people = scale.context, _people(scale.context)
    if not (len(people.table) and context.variables and context.fitted.has_risks):
        return None
    values, predicted = people.values, predictions(context.fitted, people.table)
    varying = [name for name in context.variables if len({each[name] for each in values}) > 1]
    varying = varying or list(context.variables)
    rows = []
    for index, (title, own) in enumerate(zip(people.titles, values, strict=True)):
        risk, low, high = (predicted[f"probability{e}"].iloc[index] for e in ("", "_low", "_high"))
        label = scale.say(
            "person",
            title=title,
            settings=words.settings(context, {name: own[name] for name in varying}),
            outside=bool(extrapolation(context.fitted, people.table.take(slice(index, index + 1)))),
        )
        cells = [
            label if title else words.capital(label),
            scale.risk(risk) if math.isfinite(risk) else scale.say("not_known"),
            scale.span(low, high) if math.isfinite(low) else "",
        ]
        rows.append(Row(tuple(cells[: 2 + context.has_intervals])))
    columns = ("person", "risk", "range")[: 2 + context.has_intervals]
    headers = [
        Header(scale.say("column", name=name), "text" if name == "person" else "number")
        for name in columns
    ]
    shared = words.settings(context, {n: x for n, x in values[0].items() if n not in varying})
    caption = scale.say("profiles_caption", shared=shared)
    table = Table("profiles", caption, tuple(headers), tuple(rows))
    results = {"profiles": predicted, "values": values}
    return Section("profiles", scale.say("profiles_title"), (table,), results)


def risk_curve(scale: Scale) -> Section | None:
    context = scale.context
    if (drawn := _curve_variables(context)) is None:
        return None
    name, by = drawn
    found, bands = curve(context.fitted, name, by), []
    for index, group in enumerate(found.groups):
        own = found.points[found.points["group"] == index]
        risks = (own[f"probability{end}"].to_numpy() for end in ("", "_low", "_high"))
        if own["probability"].notna().any():
            label = words.heading(context, by, group) if by else ""
            bands.append(Band(label, own["value"].to_numpy(), *risks))
    if not bands:
        return None
    variable = context.names.variable(name)
    ends = [
        (band.label, words.value(context, name, float(band.x[end])), scale.risk(band.estimate[end]))
        for band in bands
        for end in (0, len(band.x) // 2, -1)
        if math.isfinite(band.estimate[end])
    ]
    figure = Figure(
        "risk-curve",
        scale.say(
            "curve_caption",
            held=words.settings(context, found.held),
            intervals=context.has_intervals,
            linked=is_linked(context, name),
        ),
        scale.say("curve_alt", variable=variable, points=ends),
        partial(
            plain_curve,
            context.style,
            bands,
            scale.out_of,
            words.capital(context.names.with_unit(name)),
            scale.say("curve_axis"),
        ),
    )
    return Section("curve", scale.say("curve_title", variable=variable), (figure,))
