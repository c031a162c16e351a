"""Columns that hold a tick or nothing, of which only the ticked rows would be analysed."""

import numpy as np

from logitreport.data.problems import Problem, ProblemsError, Value
from logitreport.data.table import Categories, ColumnRequest, Numbers, Table
from logitreport.errors import listed
from logitreport.rows.source import Source
from logitreport.sample.complete_cases import Census, Recipe


def refuse_ticks(rows: Source[Table], recipe: Recipe, census: Census, head: Table) -> None:
    """Looks at the rows again only if a variable has one value left, or no row is complete."""
    seen = [(recipe.outcome.variables, census.individuals.keys())] + [
        (
            recipe.design.predictors[index].variables,
            {label for each in groups.values() for label in each.labels()},
        )
        for index, groups in census.levels.items()
    ]
    constant = [name for names, labels in seen if len(labels) < 2 for name in names]
    suspects = constant if census.stored_rows else census.flow.missing
    names = [name for name in suspects if name in head.columns and census.flow.missing.get(name)]
    if not names:
        return
    found = rows.sum(lambda table: {name: _some_values(table, name) for name in names})
    problems = [
        Problem(
            f'Column "{name}" in {head.source} is {listed(values)} or blank, and its blanks '
            f"({census.flow.missing[name]:,.0f}) were dropped as missing, which leaves nothing to "
            'compare. If a blank means no, keep those rows with "recode". Otherwise leave the '
            "column out.",
            name,
            recode={"yes": tuple(values), "no": ("", *head.missing_texts.get(name, ()))},
        )
        for name, values in found.items()
        if _is_tick([*values])
    ]
    if problems:
        raise ProblemsError(problems, ColumnRequest((), recode=recipe.options.recode))


def _is_tick(values: list[Value]) -> bool:
    return len(values) == 1 and (isinstance(values[0], str) or values[0] == 1)


def _some_values(table: Table, name: str) -> dict[Value, None]:
    """Two are enough to show that a column is no tick."""
    column = table.columns[name]
    if isinstance(column, Categories):
        used = np.unique(column.codes[column.codes >= 0])[:2]
        return dict.fromkeys(column.levels[code] for code in used)
    assert isinstance(column, Numbers)
    numbers = np.unique(column.values[~column.missing()])[:2].tolist()
    return dict.fromkeys(map(bool, numbers) if column.logical else numbers)
