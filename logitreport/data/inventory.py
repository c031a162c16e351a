"""Summarises each column of a file, for someone who has yet to write a formula."""

import os
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from logitreport.data.names import tidy
from logitreport.data.numerals import spell
from logitreport.data.partitions import parquet
from logitreport.data.problems import Problem
from logitreport.data.readers.files import open_file
from logitreport.data.readers.precision import widened
from logitreport.data.readers.raw import Series
from logitreport.data.table import Categories, Column, ColumnRequest
from logitreport.data.typing.checks import FEW_ROWS
from logitreport.data.typing.examine import examine
from logitreport.data.typing.outcomes import names_its_event, other_answers, value_counts
from logitreport.data.typing.recoding import recoding_of

FEW_VALUES = 10


@dataclass(frozen=True)
class ColumnSummary:
    """A column as it is once its problems are mended."""

    name: str
    kind: str
    label: str = ""
    missing: int | None = None
    """None for a column that a model cannot use."""
    counts: tuple[tuple[str, int], ...] = ()
    """The rows with each value, unless the values are many numbers."""
    range: tuple[float, float] | None = None
    names_event: bool = False
    as_outcome: tuple[Problem, ...] = ()
    """What would have to be mended if it were the outcome."""

    @property
    def can_be_outcome(self) -> bool:
        return len(self.counts) == 2 or bool(self.as_outcome)


@dataclass(frozen=True)
class Inventory:
    """A file's columns and problems. `rows` leaves out those that the problems would skip."""

    source: str
    rows: int
    entries: list[ColumnSummary]
    problems: list[Problem]


def take_inventory(path: Path, request: ColumnRequest) -> Inventory:
    """A folder of Parquet files is judged by its first file."""
    if os.path.isdir(path):  # noqa: PTH112 - Path's can raise
        path = parquet.list_files(path)[0].path
    source = open_file(path, request)
    names = [tidy(header) for header in source.headers]
    uses = Counter(names)
    places = {name: place for place, name in enumerate(names) if name and uses[name] == 1}
    columns, problems, cells, contexts, rest = examine(source, places, request, thorough=True)
    kinds = {problem.column: problem.unusable for problem in problems if problem.unusable}
    entries = []
    for name in filter(None, uses):
        if name in columns:
            entry = _entry(name, columns[name])
            if 2 < len(entry.counts) <= FEW_VALUES:
                others = other_answers(columns[name], contexts[name])
                entry = replace(entry, as_outcome=tuple(_weighed(x, cells) for x in others))
            entries.append(replace(entry, label=tidy(source.labels.get(places[name], ""))))
        else:
            entries.append(ColumnSummary(name, kinds.get(name, "unclear")))
        if uses[name] > 1:
            message = f'Column "{name}" is in {source.name} more than once. Rename all but one.'
            problems.append(Problem(message, column=name))
    faults = [_weighed(problem, cells) for problem in problems if not problem.unusable]
    return Inventory(source.name, len(rest.row_numbers), entries, faults)


def _weighed(problem: Problem, cells: Mapping[str, Series]) -> Problem:
    """A fix that costs more than a few rows is for the user to switch on."""
    if not problem.missing:
        return problem
    column, codes = widened(cells[problem.column]), recoding_of("", {"": problem.missing})
    lost = sum(n for value, n in column.value_counts().items() if codes.new(value) is not None)
    return replace(problem, needs_consent=lost > max(FEW_ROWS, len(column) / 100))


def _entry(name: str, column: Column) -> ColumnSummary:
    absent = column.missing()
    entry = ColumnSummary(name, "empty", missing=int(absent.sum()))
    if absent.all():
        return entry
    if isinstance(column, Categories):
        entry = replace(entry, kind="categories", counts=tuple(value_counts(column).items()))
    else:
        values = column.values[~absent]
        if len(values) > FEW_VALUES and np.mean(np.diff(values) == 1) > 0.95:
            return ColumnSummary(name, "serial number")
        entry = replace(entry, kind="number", range=(float(values.min()), float(values.max())))
        if len(set(values[:100].tolist())) <= FEW_VALUES and len(pd.unique(values)) <= FEW_VALUES:
            counts = value_counts(column)
            texts = (str(x).upper() if column.logical else spell(x) for x in counts)
            entry = replace(entry, counts=tuple(zip(texts, counts.values(), strict=True)))
    if len(entry.counts) == 2 and names_its_event(column):
        return replace(entry, kind="yes/no", names_event=True)
    return entry
