"""Describes a column that holds a tick or nothing, whose blanks would be dropped as missing."""

from collections.abc import Collection, Sequence

from logitreport.data.levels import as_factor
from logitreport.data.problems import Problem, ProblemsError, Value
from logitreport.data.table import Categories
from logitreport.data.typing.context import ColumnContext
from logitreport.errors import listed

_CHECK_MARKS = frozenset("✓✔√☑✅")
_TICKS = {*_CHECK_MARKS, *"xy1*+", "yes", "true", "checked"}
_OPPOSITES = {"no": "yes", "n": "yes", "false": "true", "unchecked": "checked"}


def is_tick(values: Collection[Value]) -> bool:
    return len(values) == 1 and all(isinstance(value, str) or value == 1 for value in values)


def check_mixed_ticks(column: Categories, context: ColumnContext) -> None:
    """With blanks beside them, "x" and "✓" may be two hands' ticks, or else no and yes."""
    levels = column.levels
    if len(levels) < 2 or _CHECK_MARKS.isdisjoint(levels) or not column.missing().any():
        return
    if _TICKS.issuperset(map(str.casefold, levels)):
        problem = Problem(
            f'Column "{context.name}" in {context.source.name} has blanks beside the marks '
            f"{listed(levels)}, which would be compared with each other.",
            'If all are ticks and a blank means no, say so with "recode". If they differ in '
            f"meaning, write {as_factor(context.name)} in the formula.",
            context.name,
            recode={"yes": levels, "no": ("",)},
            needs_consent=True,
        )
        raise ProblemsError([problem], context.request)


def tick_problem(
    column: str, source: str, value: Value, blanks: float, missing_texts: Sequence[str]
) -> Problem:
    """Only a tick is renamed "yes". Any other word keeps its name, and so its meaning."""
    word, empty = str(value).casefold(), ("", *missing_texts)
    other, recode = "blank", dict[str, tuple[Value, ...]]()
    if value == 1 or word in _TICKS:
        condition, recode = "a blank means no", {"yes": (value,), "no": empty}
    elif missing_texts and word not in _OPPOSITES:
        other = listed(missing_texts)
        condition, recode = f"{other} is a real value", {text: (text,) for text in missing_texts}
    else:
        opposite = _OPPOSITES.get(word, f"not {value}")
        condition, recode = f'a blank means "{opposite}"', {opposite: empty}
    return Problem(
        f'Column "{column}" in {source} is {listed([value])} or {other}, and its '
        f"{'blanks' if other == 'blank' else 'other rows'} ({blanks:,.0f}) were dropped as "
        "missing, which leaves nothing to compare.",
        f'If {condition}, keep those rows with "recode". Otherwise leave the column out.',
        column,
        recode=recode,
        needs_consent=True,
    )
