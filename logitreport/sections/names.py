"""What a reader sees in place of column names, codes and formula syntax."""

import difflib
import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property

from logitreport.data.typing.text import ANSWERS, answers_among
from logitreport.document.wording import Message, Text, Wording, capitalised
from logitreport.errors import OptionError
from logitreport.formula.syntax import Name, Scalar
from logitreport.formula.values import label_of
from logitreport.options import FitOptions, PublishedOptions, ReportOptions, names_of
from logitreport.results import (
    Contrast,
    Finding,
    Group,
    Piece,
    Results,
    Subgroup,
    Variable,
    in_words,
)
from logitreport.sections.terms import Terms

_OPTIONS = {x for kind in (FitOptions, PublishedOptions, ReportOptions) for x in names_of(kind)}
_NUMBER_OR_RANGE = re.compile(r"[<>≤≥=(\[ ]*-?[\d.]+(?: ?(?:[-–,]|to) ?-?[\d.]+)?[+)\]]?")


def _meanings(labels: list[str]) -> dict[str, bool]:
    """Says which of the labels mean yes, and which no."""
    words = {label: ANSWERS[word] for label, word in answers_among(labels).items()}
    return words | {label: label == "1" for label in labels if label in ("0", "1")}


def _alone(variable: Variable, piece: Piece) -> Piece:
    """A step that ends at the least value is that value: 0, and not "up to 0"."""
    if isinstance(piece, tuple) and variable.spread and not piece[0] and (end := piece[1]):
        return end.value if end.included and float(end.value) == variable.spread.minimum else piece
    return piece


def _slug(name: str) -> str:
    return re.sub("[^a-z0-9]+", "-", name.lower()).strip("-")[:40]


class Names:
    def __init__(self, results: Results, wording: Wording) -> None:
        self.info, self.options, self.wording = results.info, results.options, wording
        self._variables = {**results.variables, **results.described}
        known = {*self._variables, *self.info.outcome.variables, *self.info.options.describe}
        known |= results.study.variables if results.study else set()
        self.tell_apart([self])
        self.terms = Terms(results, wording, self.as_labelled, self.level)
        # One set of labels may serve several models, so only a likely slip is an error.
        for option in ("labels", "level_labels", "units"):
            given: Mapping[str, object] = getattr(self.options, option)
            unlabelled = {name.casefold(): name for name in known - given.keys()}
            for name in (name for name in given if name not in known):
                if name in _OPTIONS and name not in self.info.options.design_columns:
                    raise OptionError(
                        f'{option}: "{name}" is an option, not a variable of the model. In a '
                        f"TOML file, move its line above [{option}]."
                    )
                if near := difflib.get_close_matches(name.casefold(), unlabelled, 1, 0.85):
                    raise OptionError(
                        f'{option}: "{name}" is not in the model. '
                        f'Did you mean "{unlabelled[near[0]]}"?'
                    )

    def tell_apart(self, reports: Iterable["Names"]) -> None:
        """Finds the labels that stand for several columns, in these models together."""
        columns = defaultdict(set)
        for each in reports:
            for name in (*each._variables, *each.info.outcome.variables):
                columns[each._label(name).casefold()].add(name)
        self._shared = {label for label, names in columns.items() if len(names) > 1}

    def variable(self, name: str) -> str:
        """Gives the label for a sentence. Whatever starts a line gets its capital back."""
        label = self.as_labelled(name)
        plain, is_english = label.lower(), self.wording.language.is_english
        is_given = self.options.labels.get(name) or self.info.labels.get(name)
        if is_given and is_english and label == capitalised(plain) != plain:
            return plain if self.wording.say("names.is_common", word=plain.split()[0]) else label
        return label

    def as_labelled(self, name: str) -> str:
        """Gives the label, and the column's name too if another has the same label."""
        label = self._label(name)
        if label.casefold() in self._shared and label != name:
            return self.wording.say("names.told_apart", label=label, column=name)
        return label

    def _label(self, name: str) -> str:
        given = self.options.labels.get(name) or self.info.labels.get(name)
        return given or re.sub(r"(?<=\w)_+(?=\w)|(?<=[^\W\d])\.(?=[^\W\d])", " ", name)

    def variables(self, names: Iterable[str]) -> list[str]:
        return [self.variable(name) for name in names]

    def with_unit(self, name: str) -> str:
        """Labels an axis or a row of numbers: age (years)."""
        unit = self.options.units.get(name)
        return self.wording.say("names.with_unit", variable=self.variable(name), unit=unit)

    def level(self, name: str, label: str) -> str:
        if label in (own := self.options.level_labels.get(name, {})):
            return own[label]
        if label in ("TRUE", "FALSE"):
            return self.wording.say("names.yes_or_no", yes=label == "TRUE")
        if name in self.options.units and _NUMBER_OR_RANGE.fullmatch(label):
            return self.amount(name, label.replace(".", self.wording.style.point))
        is_number = name in self._variables and self._variables[name].holds == "number"
        if is_number and re.fullmatch(r"-?\d+\.\d+", label):
            return label.replace(".", self.wording.style.point)
        return label

    def number(self, value: float, name: str = "") -> str:
        """A data value, with the digits that a large one needs to be told from its neighbours."""
        value, digits = (round(value, 0), 12) if abs(value) >= 1e5 else (value, 4)
        return self.wording.style.significant(value, digits, grouped=self.is_grouped(name))

    def is_grouped(self, name: str) -> bool:
        """Whether a variable has thousands, which are marked unless it may be a year."""
        ends = self._variables[name].studied if name in self._variables else ()
        return any(abs(x) >= 1000 for x in ends) and not all(1500 <= x <= 2200 for x in ends)

    def amount(self, name: str, text: Text) -> str:
        return self.wording.say("names.amount", number=text, unit=self.options.units.get(name))

    def value(self, name: str, value: Scalar) -> str:
        """Words a value: 60 years, or placebo."""
        if value is None:
            return self.wording.say("names.missing")
        if isinstance(value, float) and not self._variables[name].levels:
            return self.amount(name, self.number(value, name))
        return self.level(name, label_of(value))

    def group(self, name: str, group: Group) -> str:
        variable = self._variables[name]
        if not variable.groups:
            return self.value(name, group.value)
        label = self.level(name, group.label)
        is_ours = label == group.label
        if is_ours and group.pieces:
            label = in_words([_alone(variable, each) for each in group.pieces]).text(self.wording)
        if variable.kind == "stepped" and is_ours and re.search(r"\d", label):
            label = label.replace(".", self.wording.style.point)
            # The unit follows the last number: "50 years or more".
            return re.sub(r"\d+(?!.*\d)", lambda last: self.amount(name, last[0]), label)
        return label

    def setting(self, name: str, text: str) -> str:
        """A variable with its value: sex female."""
        return self.wording.say("names.setting", variable=self.variable(name), value=text)

    def settings(self, values: Mapping[str, Scalar]) -> list[str]:
        return [self.setting(name, self.value(name, value)) for name, value in values.items()]

    def subgroup(self, given: Subgroup) -> list[str]:
        return [self.setting(name, self.group(name, group)) for name, group in given]

    def comparison(self, contrast: Contrast) -> str:
        """Words a contrast: per 10 years, or 54 vs 35 years."""
        name, high, low = contrast.variable, contrast.high, contrast.low
        if contrast.kind == "step":
            return self.wording.say("names.per_category")
        if (step := contrast.step) and step.word:
            size = self.wording.style.significant(step.rounded, 12)
            about = {"word": step.word, "multiplies": step.multiplies}
            return self.wording.say(
                "names.per_named", size=size, unit=self.options.units.get(name), **about
            )
        if contrast.kind == "per":
            size = self.wording.style.significant(contrast.unit, 12)
            return self.wording.say("names.per", size=size, unit=self.options.units.get(name))
        first = self.number(float(high.value or 0), name) if contrast.kind == "values" else None
        return self.wording.say(
            "names.versus", high=first or self.group(name, high), low=self.group(name, low)
        )

    def names_kinds(self, name: str) -> bool:
        """A 1 for smoking means yes, but a 1 for sex could mean either, so it stays a code."""
        parts = re.findall(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*", self.variable(name))
        return bool(self.wording.say("clinician.names_kinds", words=[*map(str.lower, parts)]))

    def presence(self, name: str, group: Group) -> bool | None:
        """Whether this is the yes or the no of a yes/no variable; None for any other."""
        groups = self._variables[name].groups
        if len(groups) != 2 or (group.label in ("0", "1") and self.names_kinds(name)):
            return None
        labels = [each.label for each in groups]
        meanings, is_named = _meanings(labels), name in self.options.level_labels
        is_flag = len(set(meanings.values())) == 2
        return meanings.get(group.label) if is_flag and not is_named else None

    @cached_property
    def event(self) -> str:
        """The event as a noun: pancreatitis."""
        outcome = self.info.outcome
        if self.options.event_name:
            return self.options.event_name
        first = outcome.variables[0]
        if outcome.grouped:
            return self.options.labels.get(first) or self.wording.say("names.the_event")
        if outcome.expressions != (Name(first),):
            return self.terms.expression(outcome.text)
        is_yes = not outcome.event or _meanings([outcome.event, outcome.other]).get(outcome.event)
        if is_yes and first not in self.options.level_labels:
            label = self.variable(first)
            return self.wording.say("names.the_event") if label == "event" else label
        return self.setting(first, self.level(first, outcome.event))

    def message(self, finding: Finding) -> Message:
        """Gives a finding's message, with the report's labels for the formula's names."""
        owners = {each.text: each.variables[0] for each in self.info.design.predictors}
        return finding.labelled(
            lambda name: self.terms.by_name.get(name, name),
            lambda predictor, label: self.level(owners[predictor], label),
        )

    def slug(self, name: str) -> str:
        """Names a variable's figures: safe in a file's name, and different for each variable."""
        plain = _slug(name)
        if plain and sum(_slug(other) == plain for other in self._variables) == 1:
            return plain
        return f"{plain}-{zlib.crc32(name.encode(errors='replace')):08x}".strip("-")
