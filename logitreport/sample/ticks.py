"""Finds columns of ticks and blanks once the complete rows are counted, at no cost to most fits."""

from itertools import islice

from logitreport.data.problems import refuse
from logitreport.data.table import ColumnRequest, Table
from logitreport.data.typing.outcomes import value_counts
from logitreport.data.typing.ticks import is_tick, tick_problem
from logitreport.rows.source import Source
from logitreport.sample.complete_cases import CaseCounts, Definition


def refuse_ticks(
    rows: Source[Table], definition: Definition, counted: CaseCounts, head: Table
) -> None:
    """Looks at the rows again only if a variable has one value left, or no row is complete."""
    seen = [(definition.outcome.variables, counted.individuals.keys())] + [
        (
            definition.design.predictors[index].variables,
            {label for each in groups.values() for label in each.labels()},
        )
        for index, groups in counted.levels.items()
    ]
    constant = [name for names, labels in seen if len(labels) < 2 for name in names]
    suspects = constant if counted.stored_rows else counted.flow.missing
    names = [name for name in suspects if name in head.columns and counted.flow.missing.get(name)]
    if not names:
        return
    # Two values are enough to show that a column is no tick.
    found = rows.sum(
        lambda table: {x: dict(islice(value_counts(table.columns[x]).items(), 2)) for x in names}
    )
    blanks, texts = counted.flow.missing, head.missing_texts
    problems = [
        tick_problem(name, head.source, min(values), blanks[name], texts.get(name, ()))
        for name, values in found.items()
        if is_tick(values)
    ]
    refuse(problems, ColumnRequest((), recode=definition.options.recode))
