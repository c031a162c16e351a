"""Names as a reader without statistics would say them."""

import re
from collections.abc import Mapping
from typing import TypeVar

from logitreport.document.cells import Capitalised
from logitreport.document.wording import Message, Text
from logitreport.formula.syntax import Scalar
from logitreport.formula.values import label_of
from logitreport.results import Contrast, Group, Subgroup
from logitreport.sections.context import Context

_Item = TypeVar("_Item")
_FORMULA_SIGNS = re.compile(r"[(&|!×/^+]| − |%\w*%")


def tell(context: Context, key: str, /, **values: object) -> Message:
    """Makes a sentence of `text/clinician.jinja`, in which the event has its plain name."""
    return context.say(f"clinician.{key}", event=event(context), **values)


def event(context: Context) -> Text:
    options, outcome, text = context.options, context.info.outcome, context.names.event
    if options.event_name:
        return text
    name = outcome.variables[0]
    if text == context.names.variable(name):
        if outcome.event == "1" and context.names.names_kinds(name):
            text = context.names.setting(name, outcome.event)
        return context.say("clinician.event_in_words", text=text, bare=True)
    if not outcome.grouped and _FORMULA_SIGNS.search(re.sub(r"^I\((.*)\)$", r"\1", outcome.text)):
        return context.say("names.the_event")
    return context.say("clinician.event_in_words", text=text, bare=False)


def _stand_alone(context: Context, name: str) -> bool:
    """Whether all of a variable's groups have names that are clear without its own."""
    groups = context.variables[name].groups
    texts = (group(context, name, each) for each in groups)
    return bool(groups) and all(len(text) > 3 and text[0].isalpha() for text in texts)


def in_order(groups: list[_Item]) -> list[_Item]:
    """Names the reference last of two groups, as in "A against B". More keep their order."""
    return groups[::-1] if len(groups) == 2 else groups


def value(context: Context, name: str, given: Scalar) -> str:
    """Words a value: 60 years, placebo, or yes."""
    if given is None:
        return context.text(tell(context, "not_known"))
    present = context.names.presence(name, Group(label_of(given), given))
    is_level = any(group.label == label_of(given) for group in context.variables[name].groups)
    if present is not None and is_level:
        return context.words("names.yes_or_no", yes=present)
    return context.names.value(name, given)


def group(context: Context, name: str, chosen: Group) -> str:
    present = context.names.presence(name, chosen)
    if present is None:
        return context.names.group(name, chosen)
    return context.words("names.yes_or_no", yes=present)


def _about(context: Context, name: str, chosen: Group) -> dict[str, object]:
    text = group(context, name, chosen)
    is_worded = context.variables[name].holds == "text" or name in context.options.level_labels
    present = context.names.presence(name, chosen)
    return {
        "variable": context.names.variable(name),
        "value": text,
        "present": present,
        "named": is_worded and present is None and text[:1].isalpha(),
        "given": context.options.randomised and name == context.options.exposure,
    }


def side(context: Context, name: str, chosen: Group) -> Text:
    """Words one side of a comparison: with placebo."""
    return tell(context, "side", **_about(context, name, chosen))


def sides(context: Context, contrast: Contrast) -> dict[str, Text]:
    name = contrast.variable
    return {"high": side(context, name, contrast.high), "low": side(context, name, contrast.low)}


def heading(context: Context, name: str, chosen: Group) -> Text:
    """A group's name where it stands alone: Placebo, or Smoking: yes."""
    about = _about(context, name, chosen)
    plain = about["named"] and _stand_alone(context, name)
    return Capitalised(tell(context, "group_heading", plain=plain, **about))


def subgroup(context: Context, given: Subgroup) -> str:
    return context.wording.listing(side(context, name, chosen) for name, chosen in given)


def settings(context: Context, values: Mapping[str, Scalar]) -> list[Text]:
    """A named treatment needs no label, and everything else gets one."""

    def setting(name: str, given: Scalar) -> Text:
        text, options = value(context, name, given), context.options
        is_treatment = options.randomised and name == options.exposure
        plain = is_treatment and isinstance(given, str) and _stand_alone(context, name)
        variable = context.names.variable(name)
        return tell(context, "setting", variable=variable, value=text, plain=plain)

    return [setting(name, given) for name, given in values.items()]
