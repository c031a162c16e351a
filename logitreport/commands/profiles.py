"""Profiles as typed after `--profile`. The model's variables say which values are numbers."""

from collections.abc import Mapping

from logitreport.commands.flags import distinct, pairs
from logitreport.errors import OptionError
from logitreport.formula.syntax import Scalar
from logitreport.formula.values import spelled_value
from logitreport.sample.variables import Variable

_FLAG = "--profile"


def typed_profiles(
    texts: list[str], known: Mapping[str, Variable]
) -> dict[str | int, dict[str, Scalar]]:
    """Reads the profiles, keyed by name or, where one has no name, by position."""
    profiles: dict[str | int, dict[str, Scalar]] = {}
    for position, text in enumerate(texts):
        name, values = _split(text, known)
        if name in profiles:
            raise OptionError(f'Two profiles are called "{name}". Rename one.')
        given = distinct(pairs(values, _FLAG), _FLAG)
        profiles[name or position] = {k: _typed(v, known.get(k)) for k, v in given.items()}
    return profiles


def _split(text: str, known: Mapping[str, Variable]) -> tuple[str, str]:
    """The name ends at the first colon that a variable follows, so it may hold ":" and "="."""
    starts = [0, *(index + 1 for index, character in enumerate(text) if character == ":")]
    usual = text.partition("=")[0].rfind(":") + 1
    start = next((at for at in starts if text[at:].partition("=")[0].strip() in known), usual)
    return text[: max(start - 1, 0)].strip(), text[start:]


def _typed(text: str, variable: Variable | None) -> Scalar:
    if variable is None or (variable.holds == "text" and text in variable.levels):
        return text
    if text == "NA" and variable.can_be_missing:
        return None
    value = None if variable.holds == "text" else spelled_value(text)
    return text if value is None else value
