"""Says where a number holds: "with smoking", "in the placebo group", "at age 60 years"."""

from logitreport.document.wording import Text
from logitreport.results import Contrast, Group, Subgroup
from logitreport.sections.context import Context


def is_named(context: Context, name: str, group: Group) -> bool:
    """Whether a group has a name of its own, as a code, a range or a yes has not."""
    names, given = context.names, context.options.level_labels.get(name, {})
    is_worded = context.variables[name].holds == "text" or group.label in given
    text = names.group(name, group)
    return is_worded and names.presence(name, group) is None and text[:1].isalpha()


def _side(context: Context, name: str, group: Group, alone: bool = True, **about: bool) -> Text:
    """With `again`, the reader already knows which variable is meant."""
    return context.say(
        "key_results.side",
        variable=context.names.variable(name),
        value=context.names.group(name, group),
        present=context.names.presence(name, group),
        named=alone and is_named(context, name, group),
        continuous=not context.variables[name].groups,
        **about,
    )


def sides(context: Context, contrast: Contrast, *, again: bool = False) -> dict[str, Text]:
    name = contrast.variable
    high = _side(context, name, contrast.high, again=again, bare=name not in context.options.units)
    return {"high": high, "low": _side(context, name, contrast.low, again=True)}


def where(context: Context, given: Subgroup, *, again: bool = False) -> list[Text]:
    """Groups of two variables each keep their variable's name, since both may be "high"."""
    alone = len(given) == 1
    return [_side(context, *each, alone, again=again and alone) for each in given]
