"""Faults of the outcome, which a later stage refuses. They are named early, beside others."""

import numpy as np

from logitreport.data.levels import in_formula
from logitreport.data.problems import Problem
from logitreport.data.table import Categories, Column, ColumnRequest, Numbers
from logitreport.data.typing.context import ColumnContext
from logitreport.data.typing.text import ANSWERS, answers_among
from logitreport.errors import listed


def values_in(column: Column) -> list[str] | list[float]:
    """The values that occur, in their order."""
    if isinstance(column, Categories):
        counts = np.bincount(column.codes[column.codes >= 0], minlength=len(column.levels))
        return [level for level, count in zip(column.levels, counts, strict=True) if count]
    return list(np.unique(column.values[~column.missing()]).tolist())


def names_its_event(column: Column) -> bool:
    """Whether the values are yes and no, in any of their spellings, or 0 and 1."""
    values = values_in(column)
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
    values = [str(value) for value in values_in(column)]
    answers = answers_among(values)
    if {ANSWERS[word] for word in answers.values()} != {True, False}:
        return []
    others = {level: column.levels.index(level) for level in values if level not in answers}
    fault = 'but an outcome can only be yes or no. List the rest under "missing", or "recode" it.'
    return [context.problem(context.cite_all(column.codes, others), fault, missing=tuple(others))]


def doubts(column: Column, context: ColumnContext, request: ColumnRequest) -> list[Problem]:
    if context.name != request.outcome or names_its_event(column):
        return []
    if (problems := other_answers(column, context)) or request.event_named:
        return problems
    if len(values := values_in(column)) != 2:
        return []
    test = f"{in_formula(context.name)} == {listed(values[1:])}"
    fault = f'so the event must be named, with the option "event" or as in {test} ~ ...'
    return [context.problem(f"the values {listed(values[:1])} and {listed(values[1:])}", fault)]
