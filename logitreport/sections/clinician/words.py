"""Names as a reader without statistics sees them. A label is quoted, never bent into grammar."""

import re
from collections.abc import Iterable, Mapping
from typing import TypeVar

from logitreport.document.cells import Capitalised
from logitreport.document.wording import Message, Text, capitalised
from logitreport.formula.syntax import Scalar
from logitreport.formula.values import label_of
from logitreport.results import Contrast, Group
from logitreport.sections.context import Context

_Item = TypeVar("_Item")
_FORMULA_SIGNS = re.compile(r"[(&|!×/^+]| − |%\w*%")
_CODE = re.compile(r"[−-]?[\d.,]+|\w|[IVX]+[a-cA-C]?")
_SHORT_LABEL = 20


def tell(context: Context, key: str, /, **values: object) -> Message:
    """Makes a sentence of `text/clinician.jinja`, in which the event has its plain name."""
    return context.say(f"clinician.{key}", event=event(context), **values)


def event(context: Context) -> Text:
    options, outcome, text = context.options, context.info.outcome, context.names.event
    if options.event_name:
        return context.say("clinician.named_event", text=text)
    if text == context.words("names.the_event"):
        return text
    name = outcome.variables[0]
    is_bare = text == context.names.variable(name)
    if is_bare and outcome.event == "1" and context.names.names_kinds(name):
        text, is_bare = context.names.setting(name, outcome.event), False
    elif not outcome.grouped and _FORMULA_SIGNS.search(re.sub(r"^I\((.*)\)$", r"\1", outcome.text)):
        return context.say("names.the_event")
    # A level that repeats its variable's name can stand alone: ESR > 20.
    text = re.sub(r"(?i)^(.+): (?=.*\b\1\b)", "", once := re.sub(r"\s=\s", ": ", text))
    return context.say("clinician.event_in_words", text=text, bare=is_bare or text != once)


def label(context: Context, name: str) -> Text:
    return Capitalised(context.names.variable(name))


def quoted(context: Context, text: Text) -> Text:
    return context.say("clinician.quoted", text=text)


def labels(context: Context, names: Iterable[str]) -> list[Text]:
    """Gives variables' labels for a sentence."""
    return [quoted(context, label(context, name)) for name in names]


def in_order(groups: list[_Item]) -> list[_Item]:
    """Names the reference last of two groups, as in "A against B". More keep their order."""
    return groups[::-1] if len(groups) == 2 else groups


def _spaced(text: str, level: str) -> str:
    """A level that has no label of its own loses its underscores, as a variable's name does."""
    return re.sub(r"(?<=\w)_+(?=\w)", " ", text) if text == level else text


def value(context: Context, name: str, given: Scalar, *, by_group: bool = False) -> str:
    """Words a value: 60 years, placebo, or yes.

    With `by_group`, a value that only stands for a range is given as that range.
    """
    own = [each for each in context.variables[name].groups if each.value == given]
    if by_group and own and context.variables[name].kind == "stepped":
        return group(context, name, own[0])
    if given is None:
        return context.text(tell(context, "not_known"))
    present = context.names.presence(name, Group(label_of(given), given))
    is_level = any(group.label == label_of(given) for group in context.variables[name].groups)
    if present is not None and is_level:
        return context.words("names.yes_or_no", yes=present)
    return _spaced(context.names.value(name, given), label_of(given))


def range_studied(context: Context, name: str) -> tuple[str, str]:
    """Words a measurement's two ends. Any unit follows the second."""
    low, high = context.variables[name].studied
    return context.names.number(low, name), context.names.value(name, high)


def group(context: Context, name: str, chosen: Group) -> str:
    present = context.names.presence(name, chosen)
    if present is None:
        return _spaced(context.names.group(name, chosen), chosen.label)
    return context.words("names.yes_or_no", yes=present)


def setting(context: Context, variable: Text, text: Text) -> Text:
    """Words a variable with its value: Sex: female."""
    return context.say("clinician.setting", variable=Capitalised(variable), value=text)


def settings(
    context: Context, values: Mapping[str, Scalar], *, by_group: bool = False
) -> list[Text]:
    return [
        setting(context, label(context, name), value(context, name, x, by_group=by_group))
        for name, x in values.items()
    ]


def arms(context: Context, name: str) -> list[str]:
    """Lists a trial's arms if their names are clear without the variable's, and else nothing."""
    groups, options = context.variables[name].groups, context.options
    if not (options.randomised and name == options.exposure):
        return []
    return [] if _are_codes(context, name) else [group(context, name, each) for each in groups]


def _are_codes(context: Context, name: str) -> bool:
    """A bare number, letter, yes or no says nothing without its variable."""
    groups = context.variables[name].groups
    return any(
        context.names.presence(name, each) or _CODE.fullmatch(group(context, name, each))
        for each in groups
    )


def _carries_name(context: Context, name: str) -> bool:
    """Whether each mention of a group has the variable's label. A long one is not repeated."""
    length = len(context.names.variable(name)) * len(context.variables[name].groups)
    return length <= 2 * _SHORT_LABEL and _are_codes(context, name)


def needs_naming(context: Context, name: str) -> bool:
    """Whether a sentence with this variable's groups must also say which variable it is."""
    return not (arms(context, name) or _carries_name(context, name))


def heading(context: Context, name: str, chosen: Group) -> Text:
    """Words a group that stands alone: Placebo, or Smoking: yes."""
    text = group(context, name, chosen)
    texts = [group(context, name, each) for each in context.variables[name].groups]
    is_long = len(context.names.variable(name)) > _SHORT_LABEL
    are_names = texts and all(each[:1].isalpha() for each in texts)
    if not (arms(context, name) or (is_long and are_names and not _are_codes(context, name))):
        return setting(context, label(context, name), text)
    # All get a capital, or none does.
    return Capitalised(text) if not any(capitalised(x)[:1].islower() for x in texts) else text


def named(context: Context, name: str, chosen: Group) -> Text:
    """Quotes a group for a sentence: “male”, or “Stage: 2”."""
    text: Text = group(context, name, chosen)
    if _carries_name(context, name):
        whole = context.text(setting(context, label(context, name), text))
        text = re.sub(r" (?=\S{1,4}$)", "\xa0", whole)  # A code must not start a line alone.
    return quoted(context, text)


def side(context: Context, name: str, chosen: Group, place: int | None = None) -> Text:
    """Words one side of a comparison: with placebo, or for “male”.

    `place` counts the sides of a sentence that is the first to name their variable.
    """
    return tell(
        context,
        "side",
        value=group(context, name, chosen),
        label=named(context, name, chosen),
        arms=arms(context, name),
        measured=not context.variables[name].groups,
        unit=name in context.options.units,
        variable=place is not None and needs_naming(context, name) and labels(context, [name])[0],
        first=place == 0,
    )


def sides(context: Context, contrast: Contrast) -> dict[str, Text]:
    name = contrast.variable
    return {"high": side(context, name, contrast.high), "low": side(context, name, contrast.low)}
