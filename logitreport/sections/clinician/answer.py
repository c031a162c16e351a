"""What the page opens with: the answer in whole people, and the same as a picture."""

from collections.abc import Iterable, Sequence
from functools import partial

from logitreport.document.blocks import (
    Block,
    Crowd,
    Header,
    IconArrays,
    Paragraph,
    Row,
    Section,
    Table,
)
from logitreport.document.cells import Count, joined
from logitreport.document.wording import Text
from logitreport.plots.icons import MOST_ICONS, icon_plot
from logitreport.results import Conclusion, Estimate, Group
from logitreport.sections.clinician import words
from logitreport.sections.clinician.frequencies import Scale
from logitreport.sections.clinician.study import sample_facts

_MOST_NAMED, _MOST_COMPARED = 6, 9
Risks = Sequence[tuple[Group, Estimate]]


def title(scale: Scale) -> Text:
    context, name = scale.context, scale.context.options.exposure
    return scale.say("title", exposure=name and words.label(context, name))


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
    linked = [x for x in context.results.predictors if scale.factors.is_clear(x)]
    if 0 < len(linked) <= _MOST_NAMED:
        trend = scale.factors.trend(linked[0]) if len(linked) == 1 else "varies"
        variables, is_second = words.labels(context, linked), context.info.has("risks")
        varies = scale.say("trend", variables=variables, trend=trend, again=is_second)
        text = joined(text, varies) if is_second else joined(varies, text)
    return Section("answer", "", (Paragraph(text, role="answer"),), results)


def pair(scale: Scale) -> Conclusion | None:
    """Gives the exposure's one comparison, if two risks and their difference tell it all."""
    context, name = scale.context, scale.context.options.exposure
    if not name or len(context.variables[name].groups or context.options.at.get(name, ())) != 2:
        return None
    found = context.results.verdict(name).conclusions
    return found[0] if found and found[0].absolute and not found[0].too_few else None


def _headline_risks(scale: Scale, name: str) -> Risks:
    if (found := pair(scale)) and (both := found.absolute):
        return [(both.contrast.high, both.high), (both.contrast.low, both.low)]
    return scale.factors.quoted(name) if scale.factors.are_risks else []


def _on_exposure(scale: Scale, name: str) -> Section:
    context, factors, say = scale.context, scale.factors, scale.say
    found, only = context.results.verdict(name).conclusions, pair(scale)
    trend, differs = factors.trend(name), factors.differs(name)
    modifiers = words.labels(context, factors.depends_on(name))
    depends = say("depends", modifiers=modifiers, clear=differs) if modifiers else ""
    if only:
        headline = [_opening(scale, name), say("difference", alone=True, **_gap(scale, only))]
    else:
        variables = words.labels(context, [name])
        numbers = _opening(scale, name, again=True) if factors.are_risks else _odds(scale, name)
        headline = [say("trend", variables=variables, trend=trend), numbers]
    blocks: list[Block] = [Paragraph(joined(*headline, depends if differs else ""), role="answer")]
    told = [only] if only else []
    if context.options.randomised and len(context.variables[name].groups) > 2:
        told = [each for each in found if each.absolute and not each.too_few]
        blocks += [_differences(scale, name, told)] if 0 < len(told) <= _MOST_COMPARED else []
    unclear = [*map(factors.is_in_doubt, told)] or [not factors.is_clear(name)]
    rate = context.info.totals and context.info.totals.prevalence
    rest = [
        say(
            "meaning",
            clear=differs or not all(unclear),
            unclear=any(unclear) and trend != "unknown",
        ),
        _needed(scale, only) if only else "",
        "" if differs else depends,
        reversal(scale, [name]),
        rarity(scale, name, [group for group, _ in _headline_risks(scale, name)]),
        say("assumed", risk=scale.risk(rate, about=True)) if rate else "",
        "" if context.info.has("risks") else say("no_risks"),
    ]
    risks = words.in_order(context.results.group_risks(name))
    results = {
        "out_of": scale.out_of,
        "risks": {group.label: risk.value for group, risk in risks},
        "directions": {each.contrast.label: each.direction for each in found},
        "estimates": _records(name, found, risks),
        **sample_facts(context),
    }
    return Section("answer", "", (*blocks, Paragraph(joined(*rest))), results)


def reversal(scale: Scale, names: Sequence[str]) -> Text:
    """Explains any of these variables whose estimates run against the counts."""
    reversed_names = words.labels(scale.context, filter(scale.factors.reverses_counts, names))
    return scale.say("reversal", variables=reversed_names) if reversed_names else ""


def rarity(scale: Scale, name: str, groups: Iterable[Group]) -> Text:
    """Warns of any of these values, which the user chose, that hardly anyone had."""
    context, is_measured = scale.context, scale.context.variables[name].continuous
    rare = [x for x in groups if is_measured and scale.factors.is_rare(name, x.value)]
    values = [words.group(context, name, each) for each in rare]
    return (
        scale.say("rare", variable=words.labels(context, [name])[0], values=values) if rare else ""
    )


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


def _opening(scale: Scale, name: str, *, again: bool = False) -> Text:
    context = scale.context
    if not (risks := _headline_risks(scale, name)):
        return ""
    others = {other: each.typical for other, each in context.variables.items() if other != name}
    is_average = pair(scale) or scale.factors.are_averages
    return scale.say(
        "opening",
        risks=[
            (
                scale.risk(risk.value, about=not place),
                words.side(context, name, group, None if again else place),
            )
            for place, (group, risk) in enumerate(risks)
        ],
        adjusted=bool(others),
        again=again,
        example=[] if is_average else words.settings(context, others),
    )


def _odds(scale: Scale, name: str) -> Text:
    """Under an interaction no one odds ratio holds, and the grid has them all."""
    if scale.factors.modifiers(name) or not (quoted := scale.factors.quoted(name)):
        return ""
    (low, _), (high, ratio) = quoted
    value, *limits = scale.ratio(ratio)
    sides = {"high": words.side(scale.context, name, high)}
    return scale.say(
        "odds", ratio=value, limits=limits, low=words.side(scale.context, name, low), **sides
    )


def _gap(scale: Scale, found: Conclusion) -> dict[str, object]:
    """A result is borderline if another test leaves it unclear, but the difference would not."""
    assert found.absolute is not None
    is_unclear = scale.factors.is_in_doubt(found)
    is_apart = found.absolute.difference.against(0) != "unclear"
    is_ratio_clear = not found.modifiers and found.ratios[0].direction != "unclear"
    return {
        "unclear": is_unclear,
        "borderline": is_unclear and is_apart,
        "contrary": is_unclear and not is_apart and is_ratio_clear,
        "jointly": is_unclear and found.direction != "unclear",
        **scale.difference(found.absolute),
        **words.sides(scale.context, found.absolute.contrast),
    }


def _number_needed(found: Conclusion) -> dict[str, object]:
    return {"counts": [*map(Count, found.number_needed or ())], "more": found.direction == "higher"}


def _needed(scale: Scale, found: Conclusion) -> Text:
    context, (name, _, high, low, *_) = scale.context, found.contrast
    if not (context.options.randomised and found.number_needed):
        return ""
    named = {"high": words.named(context, name, high), "low": words.named(context, name, low)}
    about = {"average": bool(found.modifiers), "arms": words.arms(context, name)}
    return scale.say("number_needed", **about, **_number_needed(found), **named)


def _differences(scale: Scale, name: str, found: Sequence[Conclusion]) -> Table:
    """Sets each of a trial's arms against the reference."""
    context, say = scale.context, scale.say
    headers = [
        Header(say("against", arm=words.named(context, name, found[0].contrast.low)), "text"),
        Header(say("gap_axis"), "text", main=True),
        Header(say("verdict_axis"), "text"),
    ][: 3 if context.info.has("intervals") else 2]
    rows = []
    for each in found:
        about = _gap(scale, each)
        arm = words.heading(context, name, each.contrast.high)
        cells = arm, say("gap", **about), say("verdict", **about | _number_needed(each))
        rows.append(Row(cells[: len(headers)]))
    return Table("differences", say("gaps_caption"), tuple(headers), tuple(rows))


def icons(scale: Scale) -> Section | None:
    context, exposure = scale.context, scale.context.options.exposure
    risks = []
    if exposure:
        found = _headline_risks(scale, exposure)
        risks = [(words.heading(context, exposure, group), risk.value) for group, risk in found]
    elif rate := context.results.model.event_rate:
        risks = [(scale.say("everyone"), rate)]
    if not risks or scale.out_of > MOST_ICONS:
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
