"""Describes a column that holds a tick or nothing, whose blanks would be dropped as missing."""

from collections.abc import Collection, Sequence

from logitreport.data.problems import Problem, Value
from logitreport.errors import listed


def is_tick(values: Collection[Value]) -> bool:
    return len(values) == 1 and all(isinstance(value, str) or value == 1 for value in values)


def tick_problem(
    column: str, source: str, tick: Value, blanks: float, missing_texts: Sequence[str]
) -> Problem:
    return Problem(
        f'Column "{column}" in {source} is {listed([tick])} or blank, and its blanks '
        f"({blanks:,.0f}) were dropped as missing, which leaves nothing to compare.",
        'If a blank means no, keep those rows with "recode". Otherwise leave the column out.',
        column,
        recode={"yes": (tick,), "no": ("", *missing_texts)},
        needs_consent=True,
    )
