"""What goes with higher or lower risk, the exposure aside."""

from logitreport.document.blocks import Block, Bullets, Paragraph, Section
from logitreport.sections.clinician import trends, words
from logitreport.sections.clinician.frequencies import Scale
from logitreport.checks.verdicts import Verdict, verdicts

_MOST_COMPARISONS = 12


def factors(scale: Scale) -> Section | None:
    context = scale.context
    names = [
        name
        for name, each in context.variables.items()
        if each.kind != "offset" and name != context.options.exposure
    ]
    if not names:
        return None
    items, unclear = [], []
    for name in names:
        if trends.is_linked(context, name) and (text := _described(scale, name)):
            lead = scale.say("lead", name=words.capital(context.names.variable(name)))
            items.append(Paragraph(text, lead))
        else:
            unclear.append(name)
    if unclear:
        labels = context.names.variables(unclear)
        items.append(
            Paragraph(scale.say("unclear_factors", names=labels), scale.say("unclear_lead"))
        )
    note = scale.say(
        "factors_note",
        clear=len(unclear) < len(names),
        adjusted=len(context.variables) > 1,
        intervals=context.has_intervals,
    )
    blocks: list[Block] = [Bullets(tuple(items))]
    blocks += [Paragraph(note, role="note")] if note else []
    title = scale.say("factors_title", exposure=bool(context.options.exposure))
    return Section("factors", title, tuple(blocks), {"unclear": unclear})


def _described(scale: Scale, name: str) -> str:
    """Empty if nothing clear can be said."""
    context = scale.context
    if context.variables[name].kind == "curved":
        return trends.shape(context, name)
    found = verdicts(context, name)
    clear = [each for each in found if trends.direction_of(context, each) != "unclear"]
    if len(found) == 1 and trends.differs_by_subgroup(context, found[0]):
        return trends.variation(context, found[0])
    if len(found) == 1:
        overall = _clear_link(scale, found[0]) if clear else ""
        return words.joined(overall, trends.variation(context, found[0]))
    if not found:
        return ""
    differs = any(trends.differs_by_subgroup(context, each) for each in found)
    if not clear or differs or len(found) > _MOST_COMPARISONS:
        modifiers = context.names.variables(other for other, _ in found[0].ratios[0][0].given)
        return scale.say("many_groups", modifiers=modifiers)
    groups: dict[str, list[str]] = {"higher": [], "lower": [], "unclear": []}
    for each in found:
        label = words.group(context, name, each.comparison.high)
        groups[trends.direction_of(context, each)].append(label)
    if len(clear) == 1:
        said = _clear_link(scale, clear[0])
    else:
        reference = words.side(context, name, found[0].comparison.low)
        said = scale.say("by_group", reference=reference, **groups)
    rest = scale.say("unclear_groups", groups=groups["unclear"]) if groups["unclear"] else ""
    return words.joined(said, rest, trends.variation(context, clear[0]))


def _clear_link(scale: Scale, verdict: Verdict) -> str:
    context, absolute = scale.context, verdict.absolute
    link = trends.link(context, verdict.comparison, trends.direction_of(context, verdict))
    if absolute is None:
        return link
    return scale.say(
        "sized_link",
        link=link,
        steady=verdict.comparison.kind == "per",
        **scale.difference(absolute),
        **words.sides(context, absolute.comparison),
    )
