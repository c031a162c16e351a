"""What the page opens with: the answer in whole people, and the same as a picture."""

import math
from functools import partial

from logitreport.sample.groups import Group
from logitreport.estimands.odds_ratios import at_value, quartile_pair
from logitreport.estimands.predictions import predictions
from logitreport.estimands.profiles import table_of, typical
from logitreport.document.blocks import Block, Bullets, Crowd, IconArrays, Paragraph, Section
from logitreport.plots.icons import MOST_ICONS, icon_plot
from logitreport.sections.clinician import trends, words
from logitreport.sections.clinician.frequencies import Scale, overall_rate
from logitreport.sections.clinician.study import sample_facts
from logitreport.sections.context import Context
from logitreport.checks.verdicts import Estimate, Verdict, absolutes, verdicts

_MOST_IN_A_SENTENCE = 4
_MOST_ARRAYS = 6


def _group_risks(context: Context, name: str) -> list[tuple[Group, float]]:
    """An equation has no sample to average over, so it gives one case."""
    fitted, variable = context.fitted, context.variables[name]
    if found := absolutes(context, name):
        risks = [(found[0].comparison.low, found[0].low.value)]
        risks += [(each.comparison.high, each.high.value) for each in found]
    elif fitted.totals is None and None not in typical(fitted).values():
        values = context.options.at.get(name, quartile_pair(variable))
        groups = list(variable.groups or map(at_value, values))
        table = table_of(fitted, [{name: group.value} for group in groups])
        risks = list(zip(groups, predictions(fitted, table)["probability"], strict=True))
    else:
        return []
    return [(group, risk) for group, risk in words.in_order(risks) if math.isfinite(risk)]


def answer(scale: Scale) -> Section:
    context = scale.context
    if context.options.exposure:
        return _on_exposure(scale, context.options.exposure)
    rate, totals = overall_rate(context), context.fitted.totals
    text = scale.say(
        "overall",
        risk=rate and scale.risk(rate, about=True),
        events=totals and context.style.count(round(totals.events)),
        people=totals and context.style.count(round(totals.individuals)),
        weighted=bool(context.fitted.options.sampling_weights),
        case_control=context.fitted.options.case_control,
    )
    results = {"risk": rate, "out_of": scale.out_of, **sample_facts(context)}
    return Section("answer", "", (Paragraph(text, role="answer"),), results)


def _on_exposure(scale: Scale, name: str) -> Section:
    context = scale.context
    found, risks = verdicts(context, name), _group_risks(context, name)
    directions = [trends.direction_of(context, each) for each in found]
    opening = _opening(scale, name, risks)
    is_curved = context.variables[name].kind == "curved" and trends.is_linked(context, name)
    # A bend or a subgroup that differs belongs in the answer, which may be all that is read.
    shape = trends.shape(context, name) if is_curved else ""
    meaning = scale.say(
        "meaning",
        randomised=context.options.randomised,
        clear=is_curved or any(direction != "unclear" for direction in directions),
        unclear="unclear" in directions,
        intervals=context.has_intervals,
    )
    blocks: list[Block]
    if len(found) == 1:
        compared = _compared(scale, found[0])
        varies = "" if is_curved else _variation(context, found[0])
        first = [opening, compared] if risks else [compared, opening]
        rest = [meaning, _needed(scale, found[0])]
        (first if trends.differs_by_subgroup(context, found[0]) else rest).append(varies)
        blocks = [
            Paragraph(words.joined(*first, shape), role="answer"),
            Paragraph(words.joined(*rest)),
        ]
    else:
        items = tuple(
            Paragraph(words.joined(_compared(scale, v), _variation(context, v), _needed(scale, v)))
            for v in found
        )
        if not risks and found:
            clear = any(direction != "unclear" for direction in directions)
            differ = scale.say("groups_differ", variable=context.names.variable(name), clear=clear)
            opening = words.joined(differ, opening)
        blocks = [Paragraph(words.joined(opening, shape), role="answer")]
        blocks += [Bullets(items), Paragraph(meaning)] if items else []
    results = {
        "out_of": scale.out_of,
        "risks": {group.label: risk for group, risk in risks},
        "directions": {v.comparison.label: d for v, d in zip(found, directions, strict=True)},
        "estimates": _records(name, found, risks),
        **sample_facts(context),
    }
    return Section("answer", "", tuple(blocks), results)


def _records(
    name: str, found: list[Verdict], risks: list[tuple[Group, float]]
) -> list[dict[str, object]]:
    """The headline numbers, unrounded, for a results file."""
    estimates = {("risk", g.label): Estimate(risk, math.nan, math.nan) for g, risk in risks}
    for each in (verdict.absolute for verdict in found if verdict.absolute):
        estimates["risk", each.comparison.low.label] = each.low
        estimates["risk", each.comparison.high.label] = each.high
        estimates["risk_difference", each.comparison.label] = each.difference
    return [
        {"measure": measure, "variable": name, "comparison": label}
        | {"estimate": each.value, "conf_low": each.low, "conf_high": each.high}
        for (measure, label), each in estimates.items()
    ]


def _variation(context: Context, verdict: Verdict) -> str:
    return trends.variation(context, verdict, after_average=verdict.absolute is not None)


def _opening(scale: Scale, name: str, risks: list[tuple[Group, float]]) -> str:
    context = scale.context
    if not risks:
        return scale.say("no_risks", case_control=not context.fitted.has_risks)
    others = {other: x for other, x in typical(context.fitted).items() if other != name}
    ranked = sorted(risks, key=lambda each: each[1])
    shown = risks if len(risks) <= _MOST_IN_A_SENTENCE else [ranked[0], ranked[-1]]
    return scale.say(
        "opening",
        risks=[
            (scale.risk(risk, about=not index), words.side(context, name, group))
            for index, (group, risk) in enumerate(shown)
        ],
        extremes=len(shown) < len(risks),
        adjusted=bool(others),
        example=words.settings(context, others) if context.fitted.totals is None else [],
    )


def _compared(scale: Scale, verdict: Verdict) -> str:
    context, absolute = scale.context, verdict.absolute
    direction = trends.direction_of(context, verdict)
    if not any(math.isfinite(ratio.value) for _, ratio in verdict.ratios):
        return scale.say(
            "not_estimable",
            variable=context.names.variable(verdict.comparison.variable),
            steady=verdict.comparison.kind == "per",
            **words.sides(context, verdict.comparison),
        )
    if absolute is None:
        if verdict.ratios[0][0].given and direction == "unclear":
            return scale.say("no_single_answer")
        return trends.link(context, verdict.comparison, direction)
    return scale.say(
        "difference",
        direction=direction,
        curved=context.variables[verdict.comparison.variable].kind == "curved",
        borderline=direction == "unclear" and absolute.difference.against(0) != "unclear",
        alone=len(context.variables[verdict.comparison.variable].groups) <= 2
        and len(context.options.at.get(verdict.comparison.variable, ())) <= 2,
        **scale.difference(absolute),
        **words.sides(context, absolute.comparison),
    )


def _needed(scale: Scale, verdict: Verdict) -> str:
    context = scale.context
    counts = verdict.number_needed
    if not (counts and context.options.randomised and verdict.comparison.kind == "groups"):
        return ""
    return scale.say(
        "number_needed",
        counts=[context.style.count(each) for each in counts],
        more=verdict.direction == "higher",
        average=bool(verdict.ratios[0][0].given),
        **words.sides(context, verdict.comparison),
    )


def icons(scale: Scale) -> Section | None:
    context, exposure = scale.context, scale.context.options.exposure
    risks = []
    if exposure:
        found = _group_risks(context, exposure)
        risks = [(words.heading(context, exposure, group), risk) for group, risk in found]
    elif rate := overall_rate(context):
        risks = [(scale.say("everyone"), rate)]
    if not 0 < len(risks) <= _MOST_ARRAYS or scale.out_of > MOST_ICONS:
        return None
    crowds = tuple(
        Crowd(label, scale.risk(risk), scale.marked(risk), scale.out_of) for label, risk in risks
    )
    picture = IconArrays(
        "icon-arrays",
        scale.say("icons_caption", people=scale.out_of == 100),
        scale.say("icons_alt", groups=[(crowd.label, crowd.text) for crowd in crowds]),
        partial(icon_plot, crowds),
        crowds,
    )
    return Section("icons", "", (picture,))
