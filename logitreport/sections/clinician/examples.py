"""The risk for example people, as a table and as one curve."""

import math
from collections.abc import Mapping, Sequence
from functools import partial

from logitreport.document.blocks import Figure, Header, Row, Section, Table
from logitreport.document.cells import Capitalised, Count, joined
from logitreport.document.wording import Text
from logitreport.formula.syntax import Scalar
from logitreport.plots.curves import Band, plain_curve
from logitreport.results import Group, ProfileSet, spanning_people
from logitreport.sections.clinician import words
from logitreport.sections.clinician.frequencies import Scale
from logitreport.sections.context import Context

_MOST_LINES = 3
_MOST_VARYING = 4
_MOST_COLUMNS = 5
_Column = tuple[Header, list[Text]]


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


def _people(scale: Scale, arms: Sequence[Group]) -> list[dict[str, Scalar]]:
    """Makes people who differ in what matters most, and whose risks read differently."""
    results, factors, exposure = (
        scale.context.results,
        scale.factors,
        scale.context.options.exposure,
    )
    panels = {name: panel for name in results.predictors if (panel := factors.single(name))}
    names = [name for name in panels if panels[name].known and not (arms and name == exposure)]
    names.sort(key=lambda name: (name != exposure, -factors.strength(panels[name])))
    clear = [x for x in names if x == exposure or factors.is_clear(x)]
    # What is unclear varies only if too little else does.
    mixes = math.prod(len(panels[name].known) for name in clear)
    if not (chosen := clear if mixes > (1 if arms else 2) else names) or not results.typical:
        return []
    choices = {}
    for name in chosen[:_MOST_VARYING]:
        own = panels[name].known
        real = [each for each in own if not factors.is_unknown(name, each)]
        choices[name] = sorted(real if real[1:] else own, key=lambda each: own[each].value)
    choices |= {str(exposure): [arms[-1]]} if arms else {}
    found = spanning_people(results, factors, choices, 0.5 / scale.out_of)
    counts = [scale.people(each.value) for each in results.examples(found).estimates()]
    return list(dict(zip(counts, found, strict=True)).values())


def _names(scale: Scale, people: ProfileSet, each_arm: Sequence[ProfileSet]) -> _Column:
    # One arm may be unusual for a person, though the others are not.
    unusual = zip(*map(scale.factors.are_unusual, each_arm or [people]), strict=True)
    about = zip(people.titles, people.outside, map(any, unusual), strict=True)
    return Header(scale.say("column"), "text"), [
        scale.say(
            "person", title=title, number=Count(number), outside=is_outside, unusual=is_unusual
        )
        for number, (title, is_outside, is_unusual) in enumerate(about, 1)
    ]


def _details(
    context: Context, people: Sequence[Mapping[str, Scalar]], *, by_group: bool
) -> list[_Column]:
    """Gives each variable a column or, if they are too many, all of them one."""
    if len(people[0]) > _MOST_COLUMNS:
        each = (words.settings(context, person, by_group=by_group) for person in people)
        texts: list[Text] = [joined(*settings, between="; ") for settings in each]
        return [(Header(words.tell(context, "details"), "text"), texts)]
    return [
        (
            Header(words.label(context, name), "text"),
            [words.value(context, name, person[name], by_group=by_group) for person in people],
        )
        for name in people[0]
    ]


def profiles(scale: Scale) -> Section | None:
    context, results, options = scale.context, scale.context.results, scale.context.options
    if not (context.variables and context.info.has("risks")):
        return None
    people, arms, exposure, say = results.profiles, [], options.exposure or "", scale.say
    if is_ours := not people.chosen_by_user:
        panel = scale.factors.single(exposure) if options.randomised else None
        if panel and 1 < len(context.variables[exposure].groups) <= _MOST_LINES:
            arms = [each for each in context.variables[exposure].groups if each in panel.known]
        arms = words.in_order(arms) if context.variables.keys() - {exposure} else []
        people = results.examples(_people(scale, arms))
    if not people:
        return None
    own = [name for name in context.variables if not (arms and name == exposure)]
    varying = [name for name in people.varying if name in own] or own
    if is_ours and not (arms or varying[1:] or options.sections):
        return None  # They would only repeat that variable's bars.
    values = [{name: person[name] for name in varying} for person in people.values]
    each_arm = [results.examples([x | {exposure: y.value} for x in people.values]) for y in arms]
    columns = [_names(scale, people, each_arm), *_details(context, values, by_group=is_ours)]
    headings = [words.heading(context, exposure, each) for each in arms] or [say("curve_axis")]
    for heading, each in zip(headings, each_arm or [people], strict=True):
        cells = [
            scale.cell(x) if math.isfinite(x.value) else say("not_known") for x in each.estimates()
        ]
        columns.append((Header(heading, main=True), cells))
    shared = words.settings(context, {x: people.values[0][x] for x in own if x not in varying})
    table = Table(
        "profiles",
        say("profiles_caption"),
        tuple(header for header, _ in columns),
        tuple(map(Row, zip(*(cells for _, cells in columns), strict=True))),
        (say("held", settings=shared),) if shared else (),
    )
    shown = results.examples([x for each in each_arm for x in each.values]) if arms else people
    numbers = {"profiles": shown.predictions, "values": shown.values}
    return Section("profiles", say("profiles_title"), (table,), numbers)


def risk_curve(scale: Scale) -> Section | None:
    context = scale.context
    if (drawn := _curve_variables(context)) is None:
        return None
    name, by = drawn
    found, variable = context.results.curve(name, by), words.labels(context, [name])
    bands = [
        Band(context.text(words.heading(context, by, group)) if by else "", *found.line(index))
        for index, group in enumerate(found.groups)
    ]
    if not (bands := [band for band in bands if any(map(math.isfinite, band.estimate))]):
        return None
    ends = [
        (
            joined(band.label, words.value(context, name, float(band.x[end])), between=", "),
            scale.risk(band.estimate[end]),
        )
        for band in bands
        for end in (0, len(band.x) // 2, -1)
        if math.isfinite(band.estimate[end])
    ]
    held, title = words.settings(context, found.held), scale.say("by", variables=variable)
    axes = map(context.text, (Capitalised(context.names.with_unit(name)), scale.say("curve_axis")))
    figure = Figure(
        "risk-curve",
        scale.say("curve_caption", held=held),
        scale.say("icons_alt", groups=ends),
        partial(plain_curve, context.wording.style, bands, scale.out_of, *axes),
    )
    return Section("curve", title, (figure,))
