"""Which way risk goes with a variable, where curves and interactions forbid a single answer."""

import math

from logitreport.document.cells import Capitalised, joined
from logitreport.document.wording import Text
from logitreport.results import Conclusion, Contrast, Direction
from logitreport.sections.clinician import words
from logitreport.sections.context import Context

_MOST_SUBGROUPS = 4
_MOST_NAMED = 3
_MOST_STRETCHES = 4


def _roughly(context: Context, name: str, x: float) -> str:
    """A turning point is known no better than to a fiftieth or so of the range."""
    spread = context.variables[name].spread
    assert spread is not None
    if spread.minimum < x < spread.maximum:
        x = round(x, -math.floor(math.log10((spread.maximum - spread.minimum) / 10)))
    return words.value(context, name, x)


def shape(context: Context, name: str) -> Text:
    """Tells a curved variable's rises and falls, in each subgroup if they differ."""
    verdict, subgroups = context.results.verdict(name), context.results.subgroups(name)
    if not subgroups or not context.variables[name].has_range:
        return words.tell(context, "shape_unknown")
    said = [_depends(context, verdict.conclusions[0], verdict.differs)] if subgroups[0] else []
    for given in subgroups if len(subgroups) <= _MOST_SUBGROUPS else ():
        found = context.results.stretches(name, given)
        clear = [
            (_roughly(context, name, start), _roughly(context, name, end), direction)
            for start, end, direction in found
            if direction != "unclear"
        ]
        if len(clear) > _MOST_STRETCHES:
            return words.tell(context, "shape_unknown")
        where = words.subgroup(context, given)
        said.append(words.tell(context, "shape", clear=clear, parts=len(found), where=where))
    return joined(*map(Capitalised, said))


def _depends(context: Context, found: Conclusion, clear: bool, average: bool = False) -> Text:
    modifiers = context.names.variables(found.modifiers)
    return words.tell(context, "depends", modifiers=modifiers, clear=clear, average=average)


def variation(context: Context, found: Conclusion, *, after_average: bool = False) -> Text:
    """Tells how a contrast differs between subgroups.

    They are set out only if the interaction is clear or there is no overall answer: one subgroup
    being clear and another not is no evidence that they differ.
    """
    if not found.modifiers:
        return ""
    said = [_depends(context, found, found.differs, after_average)]
    if (found.absolute is not None or found.direction != "unclear") and not found.differs:
        return said[0]
    where: dict[Direction, list[Text]] = {"higher": [], "lower": [], "unclear": []}
    for each in found.estimable:
        where[each.direction].append(words.subgroup(context, each.contrast.given))
    for direction, places in where.items():
        if len(places) == len(found.ratios):
            places = [words.tell(context, "in_subgroups", which="all")]
        elif len(places) > _MOST_NAMED:
            places = [words.tell(context, "in_subgroups", which="some")]
        said += [link(context, found.contrast, direction, places)] if places else []
    return joined(*said)


def link(
    context: Context, contrast: Contrast, direction: Direction, where: list[Text] | None = None
) -> Text:
    """Says higher, lower or unclear, without numbers."""
    is_steady = contrast.steady
    text = words.tell(
        context,
        "link",
        variable=context.names.variable(contrast.variable),
        steady=is_steady,
        direction=direction,
        where=where,
        **({"high": "", "low": ""} if is_steady else words.sides(context, contrast)),
    )
    return Capitalised(text)
