"""What a reader sees in place of column names, codes and formula syntax."""

import difflib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace

from logitreport.analysis.fitted import Fitted
from logitreport.analysis.groups import Group
from logitreport.analysis.odds_ratios import Comparison
from logitreport.analysis.variables import variables
from logitreport.data.text import answers_among
from logitreport.document.text import Wording
from logitreport.errors import OptionError
from logitreport.findings import Finding
from logitreport.formula.design import Predictor
from logitreport.formula.evaluate import label_of
from logitreport.formula.syntax import Call, Name, Scalar
from logitreport.options import FitOptions, PublishedOptions, ReportOptions

_YES, _NO = ("yes", "true", "1"), ("no", "false", "0")
_OPTIONS = {f.name for kind in (FitOptions, PublishedOptions, ReportOptions) for f in fields(kind)}
_NUMBER_OR_RANGE = re.compile(r"[<>≤≥=(\[ ]*-?[\d.]+(?: ?(?:[-–,]|to) ?-?[\d.]+)?[+)\]]?")
_NAMING_VALUES = ("cause", "columns", "levels", "terms", "values", "variable", "variables")


def _is_plain(predictor: Predictor) -> bool:
    """Whether the variable's name alone says what it is."""
    node, name = predictor.expression, Name(predictor.variables[0])
    if isinstance(node, Call) and node.function in ("recode", "cut", "+"):
        return node.arguments[0] == name and (node.function != "+" or len(node.arguments) == 1)
    return node == name


@dataclass(frozen=True)
class Names:
    fitted: Fitted
    options: ReportOptions
    wording: Wording

    def __post_init__(self) -> None:
        """One set of labels may serve several models, so only a likely slip is an error."""
        known = {*self.fitted.design.variables, *self.fitted.outcome.variables}
        for option in ("labels", "level_labels", "units"):
            given: Mapping[str, object] = getattr(self.options, option)
            unlabelled = {name.casefold(): name for name in known - given.keys()}
            for name in (name for name in given if name not in known):
                if name in _OPTIONS and name not in self.fitted.options.design_columns:
                    raise OptionError(
                        f'{option}: "{name}" is an option, not a variable of the model. In a '
                        f"TOML file, move its line above [{option}]."
                    )
                if near := difflib.get_close_matches(name.casefold(), unlabelled, 1, 0.85):
                    raise OptionError(
                        f'{option}: "{name}" is not in the model. '
                        f'Did you mean "{unlabelled[near[0]]}"?'
                    )

    def variable(self, name: str) -> str:
        given = self.options.labels.get(name) or self.fitted.labels.get(name)
        return given or re.sub(r"(?<=\w)_+(?=\w)|(?<=[^\W\d])\.(?=[^\W\d])", " ", name)

    def variables(self, names: Iterable[str]) -> list[str]:
        return [self.variable(name) for name in names]

    def with_unit(self, name: str) -> str:
        """For an axis or a row of numbers: age (years)."""
        unit = self.options.units.get(name)
        return self.wording.say("names.with_unit", variable=self.variable(name), unit=unit)

    def level(self, name: str, label: str) -> str:
        if label in (own := self.options.level_labels.get(name, {})):
            return own[label]
        if label in ("TRUE", "FALSE"):
            return self.wording.say("names.yes_or_no", yes=label == "TRUE")
        if name in self.options.units and _NUMBER_OR_RANGE.fullmatch(label):
            return self.amount(name, label.replace(".", self.wording.style.point))
        return label

    def number(self, value: float) -> str:
        """A data value, with the digits that a large one needs to be told from its neighbours."""
        return self.wording.style.significant(value, 12 if abs(value) >= 1e5 else 4)

    def amount(self, name: str, text: str) -> str:
        return self.wording.say("names.amount", number=text, unit=self.options.units.get(name))

    def value(self, name: str, value: Scalar) -> str:
        """60 years, or placebo."""
        if value is None:
            return self.wording.say("names.missing")
        if isinstance(value, float) and not variables(self.fitted)[name].levels:
            return self.amount(name, self.number(value))
        return self.level(name, label_of(value))

    def group(self, name: str, group: Group) -> str:
        variable = variables(self.fitted)[name]
        if not variable.groups:
            return self.value(name, group.value)
        label = self.level(name, group.label)
        if variable.kind == "stepped" and label == group.label and re.search(r"\d", label):
            label = label.replace(".", self.wording.style.point)
            # The unit follows the last number: "50 years or more".
            return re.sub(r"[\d.·]+(?!.*\d)", lambda last: self.amount(name, last[0]), label)
        return label

    def setting(self, name: str, text: str) -> str:
        """A variable with its value: sex female."""
        return self.wording.say("names.setting", variable=self.variable(name), value=text)

    def settings(self, values: Mapping[str, Scalar]) -> list[str]:
        return [self.setting(name, self.value(name, value)) for name, value in values.items()]

    def given(self, comparison: Comparison) -> list[str]:
        return [self.setting(name, self.group(name, group)) for name, group in comparison.given]

    def comparison(self, comparison: Comparison) -> str:
        """per 10 years, or 54 vs 35 years."""
        name, high, low = comparison.variable, comparison.high, comparison.low
        if comparison.kind == "per":
            size = self.wording.style.significant(float(high.value or 1), 12)
            return self.wording.say("names.per", size=size, unit=self.options.units.get(name))
        first = self.number(float(high.value or 0)) if comparison.kind == "values" else None
        return self.wording.say(
            "names.versus", high=first or self.group(name, high), low=self.group(name, low)
        )

    def presence(self, name: str, group: Group) -> bool | None:
        """Whether this is the yes or the no of a yes/no variable; None for any other."""
        labels = sorted(each.label.casefold() for each in variables(self.fitted)[name].groups)
        is_flag = len(labels) == 2 and labels[0] in _NO and labels[1] in _YES
        if not is_flag or name in self.options.level_labels:
            return None
        return group.label.casefold() in _YES

    @property
    def event(self) -> str:
        """The event as a noun: pancreatitis."""
        outcome = self.fitted.outcome
        if self.options.event_name:
            return self.options.event_name
        first = outcome.variables[0]
        if outcome.grouped:
            return self.options.labels.get(first) or self.wording.say("names.the_event")
        if outcome.expressions != (Name(first),):
            return self._expression(outcome.text)
        event = answers_among((outcome.event, outcome.other)).get(outcome.event, outcome.event)
        if event in ("", "checked", *_YES) and first not in self.options.level_labels:
            label = self.variable(first)
            return self.wording.say("names.the_event") if label == "event" else label
        return self.setting(first, self.level(first, outcome.event))

    def message(self, finding: Finding) -> str:
        """A finding's message, with the report's labels for the formula's names."""
        design = self.fitted.design
        known = (*self.fitted.outcome.variables, *design.variables)
        labels = {name: self.variable(name) for name in known}
        for term in (term for term in design.terms if term.parts):
            labels[term.name] = " × ".join(self._predictor(p.predictor) for p in term.parts)
            for column, cell in zip(term.columns, term.cells(), strict=True):
                labels[design.column_names[column]] = " × ".join(self.factor(*f) for f in cell)
        for each in design.predictors:
            for level in each.levels or ():
                shown = f"{self._predictor(each)} = {self.level(each.variables[0], level)}"
                labels[f"{each.text} = {level}"] = shown
        names = "|".join(map(re.escape, sorted(labels, key=len, reverse=True)))
        # A name opens each item, or follows the words that join the parts of one.
        pattern = re.compile(rf"(?:^|(?<= and )|(?<= together with ))(?:{names})(?= |$)")

        def relabelled(value: str | Iterable[str]) -> str | list[str]:
            if isinstance(value, str):
                return pattern.sub(lambda found: labels[found[0]], value)
            return [str(relabelled(item)) for item in value]

        values = {k: relabelled(v) if k in _NAMING_VALUES else v for k, v in finding.values.items()}
        return replace(finding, values=values).message

    def _predictor(self, predictor: Predictor) -> str:
        if _is_plain(predictor):
            return self.variable(predictor.variables[0])
        return self._expression(predictor.text)

    def _expression(self, text: str) -> str:
        """Formula text with I() taken off and its variables named as elsewhere."""
        known = (*self.fitted.design.variables, *self.fitted.outcome.variables)
        signs = {"-": " − ", "+": " + ", "*": " × ", "==": " = ", ">=": " ≥ ", "<=": " ≤ "}
        signs |= {"!=": " ≠ ", ">": " > ", "<": " < ", "^2": "²", "^3": "³", "np.": ""}

        def readable(token: re.Match[str]) -> str:
            word = token[0]
            if word[0] in "\"'":
                return word[1:-1]
            is_column = word.strip("`") in known and not text[token.end() :].startswith("(")
            return self.variable(word.strip("`")) if is_column else signs.get(word, word)

        text = text[2:-1] if text.startswith("I(") else text
        tokens = r"\"[^\"]*\"|'[^']*'|`[^`]*`|np\.|[\d.]+e-?\d+|[\w.]+|[<>=!]=|\^[23](?![\d.])|."
        return " ".join(re.sub(tokens, readable, text).split())

    def factor(self, predictor: Predictor, field: str | None, *, bracketed: bool = False) -> str:
        """One of the things that a coefficient multiplies."""
        say, name = self.wording.say, predictor.variables[0]
        is_plain, text = _is_plain(predictor), self._predictor(predictor)
        if predictor.basis is not None:
            kind = "polynomial" if len(predictor.basis.knots) == 1 else "spline"
            if not is_plain:
                return say("names.numbered", term=text, number=field or "1")
            return say("names.basis", variable=text, kind=kind, number=field or "1")
        if field is None:
            return f"({text})" if bracketed and predictor.text.startswith("I(") else text
        if is_plain or field != "TRUE":
            text = say("names.indicator", variable=text, level=self.level(name, field))
        return f"[{text}]" if bracketed else text
