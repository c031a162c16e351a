"""The options of `fit` and `report` as flags: their help, and how their text is read.

Whether a value is allowed is left to `options.py`, as it is for Python and TOML.
"""

import csv
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from logitreport.errors import OptionError

# A comma starts another pair only if a name and "=" follow, so "BMI, kg/m2" stays whole.
_NEXT_PAIR = re.compile(r",(?=[^,=]*[^,=<>]=)")


def pairs(text: str, flag: str) -> list[tuple[str, str]]:
    found = [part.partition("=") for part in _NEXT_PAIR.split(text)]
    if not all(name.strip() and sign for name, sign, _ in found):
        raise OptionError(f'{flag} takes NAME=VALUE, not "{text}".')
    return [(name.strip(), value.strip()) for name, _, value in found]


def distinct(items: list[tuple[str, Any]], flag: str) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for name, value in items:
        if merged.setdefault(name, value) != value:
            raise OptionError(f'{flag} gives "{name}" twice. Keep one.')
    return merged


def _number(text: str) -> float | str:
    """Text that is no number is passed on, for the option's own check to refuse."""
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    return text


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.split(",")]


def _cells(text: str) -> list[str]:
    """Values as in a line of CSV, so that one in double quotes may hold a comma."""
    line = " ".join(text.split())
    return [cell.strip() for row in csv.reader([line], skipinitialspace=True) for cell in row]


Reader = Callable[[list[str], str], Any]
"""From each use of a flag, and its name, to the option's value."""


def _one(read: Callable[[str], Any]) -> Reader:
    def reader(texts: list[str], flag: str) -> Any:
        if len(set(texts)) > 1:
            raise OptionError(f"{flag} takes one value but is given {len(texts)}. Keep one.")
        return read(texts[0])

    return reader


def _many(read: Callable[[str], Any]) -> Reader:
    return lambda texts, _: [read(item) for text in texts for item in _items(text)]


def _named(read: Callable[[str], Any]) -> Reader:
    return lambda texts, flag: distinct(
        [(name, read(value)) for text in texts for name, value in pairs(text, flag)], flag
    )


def _level_labels(texts: list[str], flag: str) -> dict[str, dict[str, str]]:
    labels: dict[str, dict[str, str]] = {}
    for text in (part for each in texts for part in re.split(r",(?=[^,=]+\[.*\]=)", each)):
        if not (match := re.fullmatch(r"(.+?)\[(.+?)\]=(.*)", text.strip())):
            raise OptionError(f'{flag} takes NAME[LEVEL]=WORDS, not "{text}".')
        labels.setdefault(match[1], {})[match[2]] = match[3]
    return labels


def _missing(texts: list[str], flag: str) -> dict[str, list[str]]:
    codes: dict[str, list[str]] = {}
    for text in texts:
        # With quotes, a value may hold anything, so the rest cannot be searched for more names.
        first = pairs(text.partition('"')[0], flag)[0][0]
        for name, values in [(first, text.partition("=")[2])] if '"' in text else pairs(text, flag):
            codes.setdefault(name, []).extend(_cells(values))
    return codes


def _recode(texts: list[str], flag: str) -> dict[str, dict[str, list[str]]]:
    recode: dict[str, dict[str, list[str]]] = {}
    for text in texts:
        if not (match := re.fullmatch(r"(.+?)\[([^\[]*?)\]=(.*)", text.strip())):
            raise OptionError(f'{flag} takes NAME[NEW]=OLD,OLD, not "{text}".')
        values = recode.setdefault(match[1].strip(), {}).setdefault(match[2].strip(), [])
        values.extend(_cells(match[3]) or [""])
    return recode


class Flag(NamedTuple):
    value: str
    """How the help shows the value. Empty for a switch."""
    help: str
    read: Reader = _one(str)


FIT_FLAGS = {
    "event": Flag("VALUE", "the outcome's value that counts as the event"),
    "reference": Flag("NAME=LEVEL", "a factor's reference level", _named(str)),
    "level": Flag("0.95", "the confidence level", _one(_number)),
    "method": Flag("auto|ml|firth", "auto: maximum likelihood, or Firth's under separation"),
    "inference": Flag("likelihood|wald|robust", "the method behind intervals and p-values"),
    "cluster": Flag("COLUMN", "groups of dependent rows, for cluster-robust errors"),
    "frequency_weights": Flag("COLUMN", "how many identical individuals each row stands for"),
    "sampling_weights": Flag("COLUMN", "survey or inverse-probability weights"),
    "case_control": Flag("", "the sample's event rate is not the population's"),
    "prevalence": Flag("SHARE", "the population's event rate, if known", _one(_number)),
    "sheet": Flag("SHEET", "a workbook's sheet, by name or number"),
    "encoding": Flag("NAME", "the file's encoding, such as gbk or windows-1251"),
    "decimal": Flag("MARK", 'the file\'s decimal mark: "." or ","'),
    "skip_rows": Flag("ROW,...", "rows to leave out, such as 2,40-45", _many(_number)),
    "missing": Flag("NAME=CODE,...", "more codes for a missing value; NAME= for none", _missing),
    "recode": Flag("NAME[NEW]=OLD,...", "replace values; an empty OLD is a blank cell", _recode),
    "scheduler": Flag("ADDRESS", "fit on the Dask cluster at this address"),
}
FILE_FLAGS = {name: FIT_FLAGS[name] for name in ("sheet", "encoding", "decimal", "skip_rows")}
REPORT_FLAGS = {
    "audience": Flag("analyst|clinician", "the full report, or a one-page summary"),
    "title": Flag("TEXT", "the report's title"),
    "profiles": Flag("FILE", "a file of profiles, one a row"),
    "exposure": Flag("NAME", "the variable of interest"),
    "randomised": Flag("", "the exposure was assigned at random"),
    "follow_up": Flag("TEXT", 'the period, such as "30 days"'),
    "event_name": Flag("TEXT", "words for the event"),
    "population": Flag("TEXT", "words for those studied"),
    "labels": Flag("NAME=WORDS", "words for a variable", _named(str)),
    "level_labels": Flag("NAME[LEVEL]=WORDS", "words for a level", _level_labels),
    "units": Flag("NAME=UNIT", "a variable's unit", _named(str)),
    "per": Flag("NAME=STEP", "the step that an odds ratio is given per", _named(_number)),
    "at": Flag(
        "NAME=A,B,...",
        "values to compare, each against the first",
        _named(lambda text: [_number(item) for item in _items(text)]),
    ),
    "thresholds": Flag("RISK,...", "risks at which to classify", _many(_number)),
    "resamples": Flag("N", "correct performance for optimism by the bootstrap", _one(_number)),
    "seed": Flag("N", "the bootstrap's seed", _one(_number)),
    "validation": Flag("FILE", "new rows for an external validation"),
    "checklist": Flag("strobe|tripod", "add a reporting checklist"),
    "calculator": Flag("", "a risk calculator in the HTML; on by default for clinicians"),
    "style": Flag("default|jama|nejm|lancet", "how numbers are written"),
    "sections": Flag("NAME,...", "the sections to have, in order", _many(str)),
    "templates": Flag("FOLDER", "templates that override the built-in ones"),
}


def flag_for(option: str) -> str:
    return f"--{option.replace('_', '-')}"


def options_from(given: object, flags: dict[str, Flag]) -> dict[str, Any]:
    """The keywords for those of `flags` that were used."""
    used = {name: value for name in flags if (value := getattr(given, name)) is not None}
    return {
        name: flags[name].read(value, flag_for(name)) if flags[name].value else value
        for name, value in used.items()
    }
