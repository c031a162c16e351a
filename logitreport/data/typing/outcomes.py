"""Finds faults of the outcome early, so that they can be named beside other problems."""

from typing import Any

import numpy as np

from logitreport.data.problems import Problem
from logitreport.data.table import Categories, Column, Numbers
from logitreport.data.typing.context import ColumnContext
from logitreport.data.typing.text import ANSWERS, answers_among, has_both_answers
from logitreport.errors import listed


def value_counts(column: Column) -> dict[Any, int]:
    """The number of rows with each value that occurs, in the order of the values."""
    if isinstance(column, Categories):
        return {level: count for level, count in column.counts().items() if count}
    values, counts = np.unique(column.values[~column.missing()], return_counts=True)
    shown = map(bool, values) if column.logical else values.tolist()
    return dict(zip(shown, counts.tolist(), strict=True))


def names_its_event(column: Column) -> bool:
    """Whether the values are yes and no, in any of their spellings, or 0 and 1."""
    values = list(value_counts(column))
    meanings = {"0": False, "1": True} | dict(ANSWERS)
    if isinstance(column, Numbers):
        return values == [0, 1]
    return {meanings.get(str(value).casefold()) for value in values} == {True, False} or (
        len(values) == 2 and {*(column.numbers or ())} == {0, 1}
    )


def other_answers(column: Column, context: ColumnContext) -> list[Problem]:
    """Beside yes and no, an outcome has no place for a third value."""
    if not isinstance(column, Categories) or names_its_event(column):
        return []
    values = list(value_counts(column))
    if not has_both_answers(values):
        return []
    answers = answers_among(values)
    others = tuple(level for level in values if level not in answers)
    cited, advice = (
        context.cite_levels(column, others),
        'List the rest under "missing", or "recode" it.',
    )
    return [context.problem(cited, "but an outcome can only be yes or no", advice, missing=others)]


def outcome_problems(column: Column, context: ColumnContext) -> list[Problem]:
    if context.name != context.request.outcome or names_its_event(column):
        return []
    if (problems := other_answers(column, context)) or context.request.event_named:
        return problems
    if len(values := list(value_counts(column))) != 2:
        return []
    fault = 'so the event must be named, with the option "event" (--event on the command line)'
    return [context.problem(f"the values {listed(values[:1])} and {listed(values[1:])}", fault)]
