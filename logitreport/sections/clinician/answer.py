"""What the page opens with: the answer in whole people, and the same as a picture."""

from collections.abc import Sequence
from functools import partial

from logitreport.document.blocks import Block, Bullets, Crowd, IconArrays, Paragraph, Section
from logitreport.document.cells import Count, joined
from logitreport.document.wording import Text
from logitreport.plots.icons import MOST_ICONS, icon_plot
from logitreport.results import Conclusion, Estimate, Group
from logitreport.sections.clinician import trends, words
from logitreport.sections.clinician.frequencies import Scale
from logitreport.sections.clinician.study import sample_facts

_MOST_IN_A_SENTENCE = 4
_MOST_ARRAYS = 6
Risks = Sequence[tuple[Group, Estimate]]


def answer(scale: Scale) -> Section:
    context = scale.context
    if context.options.exposure:
        return _on_exposure(scale, context.options.exposure)
    rate, totals = context.results.model.event_rate or None, context.info.totals
    text = scale.say(
        "overall",
        risk=rate and scale.risk(rate, about=True),
        events=totals and Count(totals.events),
        people=totals and Count(totals.individuals),
    )
    results = {"risk": rate, "out_of": scale.out_of, **sample_facts(context)}
    return Section("answer", "", (Paragraph(text, role="answer"),), results)


def _on_exposure(scale: Scale, name: str) -> Section:
    context, verdict = scale.context, scale.context.results.verdict(name)
    found, risks = verdict.conclusions, words.in_order(context.results.group_risks(name))
    opening, is_clear = _opening(scale, name, risks), [c.direction != "unclear" for c in found]
    is_curved = context.variables[name].kind == "curved" and verdict.linked
    # A bend or a subgroup that differs belongs in the answer, which may be all that is read.
    shape = trends.shape(context, name) if is_curved else ""
    meaning = scale.say("meaning", clear=is_curved or any(is_clear), unclear=not all(is_clear))
    blocks: list[Block]
    if len(found) == 1:
        compared = _compared(scale, found[0])
        varies = "" if is_curved else _variation(scale, found[0])
        first = [opening, compared] if risks else [compared, opening]
        rest = [meaning, _needed(scale, found[0])]
        (first if found[0].differs else rest).append(varies)
        blocks = [Paragraph(joined(*first, shape), role="answer"), Paragraph(joined(*rest))]
    else:
        items = tuple(
            Paragraph(joined(_compared(scale, each), _variation(scale, each), _needed(scale, each)))
            for each in found
        )
        if not risks and found:
            label = context.names.variable(name)
            opening = joined(
                scale.say("groups_differ", variable=label, clear=any(is_clear)), opening
            )
        blocks = [Paragraph(joined(opening, shape), role="answer")]
        blocks += [Bullets(items), Paragraph(meaning)] if items else []
    results = {
        "out_of": scale.out_of,
        "risks": {group.label: risk.value for group, risk in risks},
        "directions": {each.contrast.label: each.direction for each in found},
        "estimates": _records(name, found, risks),
        **sample_facts(context),
    }
    return Section("answer", "", tuple(blocks), results)


def _records(name: str, found: Sequence[Conclusion], risks: Risks) -> list[dict[str, object]]:
    """Gives the headline numbers, unrounded, for a results file."""
    estimates = {("risk", group.label): risk for group, risk in risks}
    for absolute in filter(None, (each.absolute for each in found)):
        estimates["risk_difference", absolute.contrast.label] = absolute.difference
    return [
        {"measure": measure, "variable": name, "comparison": label}
        | {"estimate": each.value, "conf_low": each.low, "conf_high": each.high}
        for (measure, label), each in estimates.items()
    ]


def _variation(scale: Scale, found: Conclusion) -> Text:
    return trends.variation(scale.context, found, after_average=found.absolute is not None)


def _opening(scale: Scale, name: str, risks: Risks) -> Text:
    context = scale.context
    if not risks:
        return scale.say("no_risks", case_control=not context.info.has("risks"))
    others = {other: each.typical for other, each in context.variables.items() if other != name}
    ranked = sorted(risks, key=lambda each: each[1].value)
    shown = risks if len(risks) <= _MOST_IN_A_SENTENCE else [ranked[0], ranked[-1]]
    return scale.say(
        "opening",
        risks=[
            (scale.risk(risk.value, about=not index), words.side(context, name, group))
            for index, (group, risk) in enumerate(shown)
        ],
        extremes=len(shown) < len(risks),
        adjusted=bool(others),
        example=[] if context.info.has("counts") else words.settings(context, others),
    )


def _compared(scale: Scale, found: Conclusion) -> Text:
    context, contrast, absolute = scale.context, found.contrast, found.absolute
    name, is_unclear = contrast.variable, found.direction == "unclear"
    if found.too_few:
        return scale.say("too_few", **words.sides(context, contrast))
    if not found.estimable:
        about = {"variable": context.names.variable(name), "steady": contrast.steady}
        return scale.say("not_estimable", **about, **words.sides(context, contrast))
    if absolute is None and found.modifiers and (is_unclear or found.differs):
        return scale.say("no_single_answer", differs=found.differs)
    if absolute is None:
        return trends.link(context, contrast, found.direction)
    return scale.say(
        "difference",
        direction=found.direction,
        curved=context.variables[name].kind == "curved",
        borderline=is_unclear and absolute.difference.against(0) != "unclear",
        alone=len(context.results.verdict(name).conclusions) == 1,
        **scale.difference(absolute),
        **words.sides(context, absolute.contrast),
    )


def _needed(scale: Scale, found: Conclusion) -> Text:
    if not (scale.context.options.randomised and (counts := found.number_needed)):
        return ""
    return scale.say(
        "number_needed",
        counts=[*map(Count, counts)],
        more=found.direction == "higher",
        average=bool(found.modifiers),
        **words.sides(scale.context, found.contrast),
    )


def icons(scale: Scale) -> Section | None:
    context, exposure = scale.context, scale.context.options.exposure
    risks = []
    if exposure:
        found = words.in_order(context.results.group_risks(exposure))
        risks = [(words.heading(context, exposure, group), risk.value) for group, risk in found]
    elif rate := context.results.model.event_rate:
        risks = [(scale.say("everyone"), rate)]
    if not 0 < len(risks) <= _MOST_ARRAYS or scale.out_of > MOST_ICONS:
        return None
    crowds = tuple(
        Crowd(context.text(label), context.text(scale.risk(risk)), scale.marked(risk), scale.out_of)
        for label, risk in risks
    )
    picture = IconArrays(
        "icon-arrays",
        scale.say("icons_caption", people=scale.out_of == 100),
        scale.say("icons_alt", groups=[(crowd.label, crowd.text) for crowd in crowds]),
        partial(icon_plot, crowds),
        crowds,
    )
    return Section("icons", "", (picture,))
