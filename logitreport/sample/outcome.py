"""Which value of the outcome is the event. It is never guessed."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from logitreport.data.table import Column, Floats, Numbers, Table
from logitreport.errors import DataError, FormulaError, OptionError, listed
from logitreport.formula.evaluate import as_categories, by_level, evaluate, label_of
from logitreport.formula.freeze import freeze
from logitreport.formula.learn import Learner, Levels
from logitreport.formula.syntax import Call, Node, Scalar, names_in
from logitreport.formula.values import read_label, typed_label, vector

_MEANINGS = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}
_ASK = "Say which is the event with the option event (--event on the command line)."


@dataclass(frozen=True)
class Outcome:
    text: str
    expressions: tuple[Node, ...]
    """One, or two for `cbind(events, non_events)`."""
    event: str = ""
    other: str = ""
    """With `event`, the two values as labels. Both are empty for counts or if never declared."""

    @property
    def grouped(self) -> bool:
        return len(self.expressions) == 2

    @property
    def variables(self) -> tuple[str, ...]:
        return names_in(*self.expressions)

    def is_event(self, label: str) -> bool:
        """Yes and no, true and false, 1 and 0 are one coding, in any case. Counts go by 1 and 0."""
        event, other = (self.event, self.other) if self.event else ("1", "0")
        if label in (event, other):
            return label == event
        meanings = [_MEANINGS.get(word.casefold()) for word in (label, event, other)]
        if None in meanings:
            raise DataError(
                f'The outcome, {self.text}, has the value "{label}", but this model knows it as '
                f'"{event}" (the event) or "{other}". Code it in the same way.'
            )
        return meanings[0] == meanings[1]

    def counts(self, table: Table) -> tuple[Floats, Floats]:
        """Each complete row's events and non-events, before any weights."""
        columns = [evaluate(expression, table) for expression in self.expressions]
        if self.grouped:
            events, others = (whole_counts(column, self.text, table) for column in columns)
            return events, others
        found = as_categories(columns[0])
        used = np.bincount(found.codes, minlength=len(found.levels))
        coded = [
            float(n and self.is_event(level)) for n, level in zip(used, found.levels, strict=True)
        ]
        events = by_level(found, coded, np.nan)
        return events, 1 - events


def freeze_outcome(left: Node, learner: Learner) -> Outcome:
    parts: tuple[Node, ...] = (left,)
    if isinstance(left, Call) and left.function == "cbind":
        parts = (*left.arguments, *(value for _, value in left.keywords))
        if len(parts) != 2:
            raise FormulaError(f"{left.text} must have two counts: cbind(events, non_events).")
    frozen = tuple(freeze(part, learner) for part in parts)
    if not all(names_in(part) for part in frozen):
        raise FormulaError(f"The outcome, {left.text}, must come from columns. Name them.")
    return Outcome(left.text, frozen)


def whole_counts(column: Column, name: str, table: Table) -> Floats:
    if not len(table):
        return np.zeros(0)
    if not isinstance(column, Numbers):
        raise DataError(
            f"{name} must hold counts, but holds categories ({listed(column.levels, 3)}). "
            "Convert it to numbers."
        )
    rounded = np.round(column.values)
    wrong = (
        (np.abs(column.values - rounded) > 1e-8 * (1 + rounded)) | (rounded < 0) | (rounded > 1e15)
    )
    if wrong.any():
        raise DataError(
            f"{name} must hold whole numbers from 0 up, but row {table.row_numbers[wrong][0]} of "
            f"{table.source} gives {column.values[wrong][0]:g}. Give counts of individuals; for "
            "weights that are not counts, use sampling_weights."
        )
    return rounded


def too_many_values(text: str, values: Iterable[Scalar]) -> DataError:
    found = list(values)
    # Not `listed`, whose count of the rest would be that of one block of rows.
    shown = listed(found[:6]) + ", …" * (len(found) > 6)
    middle = found[len(found) // 2]
    measured = isinstance(middle, float) and len(found) > 6
    test = f"> {middle:.3g}" if measured else f"== {listed(found[-1:])}"
    return DataError(
        f"The outcome, {text}, must have two values but has more: {shown}. Say what the event is, "
        f"as in {text} {test} ~ ..., or give counts as cbind(events, non_events)."
    )


def with_event(outcome: Outcome, levels: Levels | None, event: Scalar) -> Outcome:
    """`levels` are those of the rows that are used, and None for counts."""
    if levels is None:
        if event is not None:
            raise OptionError(f"With {outcome.text}, the first count is the events. Drop event.")
        return outcome
    labels = list(levels.labels())
    meanings = [_MEANINGS.get(label.casefold()) for label in labels]
    if None not in meanings and all(label.isalpha() for label in labels):
        labels = list(dict(zip(meanings, labels, strict=True)).values())
    values = labels if levels.text else levels.values()
    if len(labels) > 2:
        raise too_many_values(outcome.text, values)
    if len(labels) < 2:
        raise DataError(
            f"The outcome, {outcome.text}, is {listed(values)} in every row that is used. "
            "A model needs both events and non-events."
        )
    # A labelled value has two spellings: its label and its number.
    spellings = [[label, label_of(levels.numbers.get(label, label))] for label in labels]
    chosen = _default_event(spellings) if event is None else _named_event(spellings, event)
    if len(chosen) != 1:
        problem = "is" if event is None else f"is never {listed([event])}. It is"
        raise DataError(
            f"The outcome, {outcome.text}, {problem} {listed(values[:1])} or {listed(values[1:])}. "
            f"{_ASK}"
        )
    (index,) = chosen
    if event is None and _written_first(outcome, labels) == labels[index]:
        raise DataError(
            f'The outcome, {outcome.text}, has "{labels[index]}" as its first level, so R would '
            f'take "{labels[1 - index]}" for the event. {_ASK}'
        )
    return replace(outcome, event=labels[index], other=labels[1 - index])


def _written_first(outcome: Outcome, labels: list[str]) -> Scalar:
    """The first of the labels, if the formula itself puts them in an order."""
    (node,) = outcome.expressions
    if not (isinstance(node, Call) and node.function in ("recode", "cut")):
        return None
    return next((name for name in vector(node.arguments[2]) if name in labels), None)


def _default_event(spellings: list[list[str]]) -> set[int]:
    """Where label and number disagree, as in 0 = "yes", both are returned."""
    readings = [
        [_MEANINGS.get(word.casefold()) for word in pair] for pair in zip(*spellings, strict=True)
    ]
    return {reading.index(True) for reading in readings if set(reading) == {True, False}}


def _named_event(spellings: list[list[str]], event: Scalar) -> set[int]:
    wanted = typed_label(event)
    # A file's "01" is read as 1, and a frame's as text.
    for spelling in (str, str.casefold, read_label):
        if found := {
            i for i, names in enumerate(spellings) if spelling(wanted) in map(spelling, names)
        }:
            return found
    meaning, usual = _MEANINGS.get(wanted.casefold()), _default_event(spellings)
    return set() if meaning is None else {index if meaning else 1 - index for index in usual}
