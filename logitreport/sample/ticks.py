"""Finds columns of ticks and blanks once the complete rows are counted, at no cost to most fits."""

from itertools import islice

from logitreport.data.problems import refuse
from logitreport.data.table import ColumnRequest, Table
from logitreport.data.typing.outcomes import value_counts
from logitreport.data.typing.ticks import is_tick, tick_problem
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
    # Two values are enough to show that a column is no tick.
    found = rows.sum(
        lambda table: {x: dict(islice(value_counts(table.columns[x]).items(), 2)) for x in names}
    )
    blanks, texts = census.flow.missing, head.missing_texts
    problems = [
        tick_problem(name, head.source, min(values), blanks[name], texts.get(name, ()))
        for name, values in found.items()
        if is_tick(values)
    ]
    refuse(problems, ColumnRequest((), recode=recipe.options.recode))
