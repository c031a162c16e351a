"""The risk for example people, as a table and as one curve."""

import math
from functools import partial

from logitreport.document.blocks import Figure, Header, Row, Section, Table
from logitreport.document.cells import Capitalised
from logitreport.formula.syntax import Scalar
from logitreport.plots.curves import Band, plain_curve
from logitreport.results import ProfileSet, quartile_pair
from logitreport.sections.clinician import words
from logitreport.sections.clinician.frequencies import Scale
from logitreport.sections.context import Context

_MOST_LINES = 3
_MOST_PEOPLE = 6


def _curve_variables(context: Context) -> tuple[str, str | None] | None:
    """Picks the exposure or else the most telling measurement, and the groups to draw it for."""
    results, exposure = context.results, context.options.exposure
    ranged = [name for name, each in context.variables.items() if each.has_range]
    if not (ranged and context.info.has("risks") and results.typical):
        return None
    tests = results.model.variable_tests["p_value"]
    name = exposure if exposure in ranged else str(tests[ranged].fillna(1).idxmin())
    by = results.grouping(name)
    return name, by if by and len(context.variables[by].groups) <= _MOST_LINES else None


def _people(context: Context) -> ProfileSet:
    """Takes the user's, or the exposure in each subgroup, or two points on each curve."""
    results, exposure, drawn = context.results, context.options.exposure, _curve_variables(context)
    if results.profiles.chosen_by_user or not results.profiles:
        return results.profiles
    groups = context.variables[exposure].groups if exposure else ()
    subgroups = results.subgroups(exposure) if exposure else []
    if exposure and any(subgroups) and 0 < len(groups) * len(subgroups) <= _MOST_PEOPLE:
        settings = (((*given, (exposure, group))) for given in subgroups for group in groups)
        return results.examples([{name: each.value for name, each in one} for one in settings])
    if drawn is None:
        return results.profiles
    name, by = drawn
    lines: list[dict[str, Scalar]] = (
        [{by: g.value} for g in context.variables[by].groups] if by else []
    )
    values = quartile_pair(context.variables[name])
    return results.examples([{name: x, **line} for x in values for line in lines or [{}]])


def profiles(scale: Scale) -> Section | None:
    context, people = scale.context, _people(scale.context)
    if not (people and context.variables and context.info.has("risks")):
        return None
    columns = ("person", "risk", "range")[: 2 + context.info.has("intervals")]
    varying, rows = people.varying or list(context.variables), []
    for title, own, outside, (risk, low, high, _) in zip(
        people.titles, people.values, people.outside, people.estimates(), strict=True
    ):
        settings = words.settings(context, {name: own[name] for name in varying})
        label = scale.say("person", title=title, settings=settings, outside=outside)
        cells = (
            label if title else Capitalised(label),
            scale.risk(risk) if math.isfinite(risk) else scale.say("not_known"),
            scale.span(low, high) if math.isfinite(low) else "",
        )
        rows.append(Row(cells[: len(columns)]))
    headers = tuple(
        Header(scale.say("column", name=name), "text" if name == "person" else "number")
        for name in columns
    )
    shared = words.settings(
        context, {n: x for n, x in people.values[0].items() if n not in varying}
    )
    table = Table("profiles", scale.say("profiles_caption", shared=shared), headers, tuple(rows))
    results = {"profiles": people.predictions, "values": people.values}
    return Section("profiles", scale.say("profiles_title"), (table,), results)


def risk_curve(scale: Scale) -> Section | None:
    context = scale.context
    if (drawn := _curve_variables(context)) is None:
        return None
    name, by = drawn
    found, variable = context.results.curve(name, by), context.names.variable(name)
    bands = [
        Band(context.text(words.heading(context, by, group)) if by else "", *found.line(index))
        for index, group in enumerate(found.groups)
    ]
    if not (bands := [band for band in bands if any(map(math.isfinite, band.estimate))]):
        return None
    ends = [
        (band.label, words.value(context, name, float(band.x[end])), scale.risk(band.estimate[end]))
        for band in bands
        for end in (0, len(band.x) // 2, -1)
        if math.isfinite(band.estimate[end])
    ]
    held, linked = words.settings(context, found.held), context.results.verdict(name).linked
    axes = map(context.text, (Capitalised(context.names.with_unit(name)), scale.say("curve_axis")))
    figure = Figure(
        "risk-curve",
        scale.say("curve_caption", held=held, linked=linked),
        scale.say("curve_alt", variable=variable, points=ends),
        partial(plain_curve, context.wording.style, bands, scale.out_of, *axes),
    )
    return Section("curve", scale.say("curve_title", variable=variable), (figure,))
