"""What goes with higher or lower risk, the exposure aside."""

from logitreport.document.blocks import Bullets, Paragraph, Section
from logitreport.document.cells import Capitalised, joined
from logitreport.document.wording import Text
from logitreport.results import Conclusion
from logitreport.sections.clinician import trends, words
from logitreport.sections.clinician.frequencies import Scale

_MOST_COMPARISONS = 12


def factors(scale: Scale) -> Section | None:
    context, say = scale.context, scale.say
    if not (names := [x for x in context.results.predictors if x != context.options.exposure]):
        return None
    items, unclear = [], []
    for name in names:
        if context.results.verdict(name).linked and (text := _described(scale, name)):
            items.append(
                Paragraph(text, say("lead", name=Capitalised(context.names.variable(name))))
            )
        else:
            unclear.append(name)
    if unclear:
        labels = context.names.variables(unclear)
        items.append(Paragraph(say("unclear_factors", names=labels), say("unclear_lead")))
    note = say("factors_note", clear=len(unclear) < len(names), adjusted=len(context.variables) > 1)
    blocks = Bullets(tuple(items)), Paragraph(note, role="note")
    return Section("factors", say("factors_title"), blocks, {"unclear": unclear})


def _described(scale: Scale, name: str) -> Text:
    """It is empty if nothing clear can be said."""
    context = scale.context
    if context.variables[name].kind == "curved":
        return trends.shape(context, name)
    found = context.results.verdict(name).conclusions
    clear = [each for each in found if each.direction != "unclear"]
    if len(found) < 2:
        variation = trends.variation(context, found[0]) if found else ""
        is_overall = clear and not found[0].differs
        return joined(_clear_link(scale, found[0]), variation) if is_overall else variation
    differs = context.results.verdict(name).differs or any(each.differs for each in found)
    if not clear or differs or len(found) > _MOST_COMPARISONS:
        modifiers = context.names.variables(found[0].modifiers)
        return scale.say("many_groups", modifiers=modifiers, differs=differs)
    groups: dict[str, list[str]] = {"higher": [], "lower": [], "unclear": []}
    for each in found:
        groups[each.direction].append(words.group(context, name, each.contrast.high))
    if len(clear) == 1:
        said = _clear_link(scale, clear[0])
    else:
        reference = words.side(context, name, found[0].contrast.low)
        said = scale.say("by_group", reference=reference, **groups)
    rest = scale.say("unclear_groups", groups=groups["unclear"]) if groups["unclear"] else ""
    return joined(said, rest, trends.variation(context, clear[0]))


def _clear_link(scale: Scale, found: Conclusion) -> Text:
    link = trends.link(scale.context, found.contrast, found.direction)
    if found.absolute is None:
        return link
    return scale.say(
        "sized_link",
        link=link,
        steady=found.contrast.steady,
        **scale.difference(found.absolute),
        **words.sides(scale.context, found.absolute.contrast),
    )
