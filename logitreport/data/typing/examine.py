"""Types the requested columns and gathers every problem, so that one run names them all."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from logitreport.data.names import UnknownColumnError, locate
from logitreport.data.problems import Problem, ProblemsError, problems_in
from logitreport.data.readers.raw import RawData, Series
from logitreport.data.table import Column, ColumnRequest
from logitreport.data.typing import totals
from logitreport.data.typing.columns import to_column
from logitreport.data.typing.context import ColumnContext, contexts_for
from logitreport.data.typing.imputations import stacked_imputations
from logitreport.data.typing.misread import heading_rows
from logitreport.data.typing.outcomes import doubts
from logitreport.errors import DataError

T = TypeVar("T")
_ROUNDS = 5
# In a formula these are constants, unless a column has the name.
_CONSTANTS = ("T", "F", "pi")


class Examined(NamedTuple):
    columns: dict[str, Column]
    """As they are once the problems are mended. Those that cannot be mended are absent."""
    problems: list[Problem]
    cells: list[Series]
    """The columns as they were stored."""


def without_unknown(
    headers: Sequence[str], request: ColumnRequest, source: str
) -> tuple[ColumnRequest, list[Problem]]:
    """The request less the columns that are not there, and a problem for each of those."""
    names = dict.fromkeys(
        (*request.names, *sorted(request.skipped), *request.missing, *request.recode)
    )
    unknown: dict[str, Problem] = {}
    while True:
        try:
            locate((name for name in names if name not in unknown), headers, source)
            break
        except UnknownColumnError as error:
            if error.name in _CONSTANTS:
                raise
            unknown[error.name] = Problem(str(error), error.name)
    if not unknown:
        return request, []
    known = replace(
        request,
        names=tuple(name for name in request.names if name not in unknown),
        skipped=request.skipped.difference(unknown),
        missing={name: each for name, each in request.missing.items() if name not in unknown},
        recode={name: each for name, each in request.recode.items() if name not in unknown},
    )
    return known, list(unknown.values())


def settled(
    convert: Callable[[ColumnContext], T], context: ColumnContext
) -> tuple[T | None, list[Problem]]:
    """One problem can hide the next, as "unknown" hides 999, so each is mended in turn."""
    problems: list[Problem] = []
    for _ in range(_ROUNDS):
        try:
            return convert(context.mended(problems) if problems else context), problems
        except DataError as error:
            found = problems_in(error, context.name)
        fresh = [problem for problem in found if problem not in problems]
        problems += fresh
        if not (fresh and all(problem.missing or problem.recode for problem in fresh)):
            break
    return None, problems


def examine(
    source: RawData, places: Mapping[str, int], request: ColumnRequest, *, thorough: bool = False
) -> Examined:
    """Doubts that would not stop a fit are added if something else does, or with `thorough`."""
    contexts = contexts_for(places, source, request)
    recoded = set(locate(request.recode, source.headers, source.name).values())
    declared = {places[name] for name in request.factors | request.text if name in places}
    needed = list(places.values())
    kept_words = {places[name] for name in request.kept if name in places}
    verbatim = (declared | recoded | kept_words).intersection(needed)
    loaded, searched = _load(source, needed, verbatim, labels=not request.scored)
    cells = [loaded[place] for place in needed]

    def typed(row_problems: list[Problem]) -> Examined:
        skipped = [row for problem in row_problems for row in problem.skip_rows]
        kept = np.flatnonzero(~np.isin(source.row_numbers, skipped)) if skipped else slice(None)
        rest = replace(source, row_numbers=source.row_numbers[kept]) if skipped else source
        columns, problems = {}, list(row_problems)
        for (name, place), series in zip(places.items(), cells, strict=True):
            context = replace(contexts[name], source=rest) if skipped else contexts[name]
            labels = source.value_labels.get(place, {})
            convert = partial(
                to_column, series.iloc[kept] if skipped else series, value_labels=labels
            )
            column, found = settled(convert, context)
            problems += found
            if column is not None:
                columns[name] = column
        if not (request.scored or row_problems) and (
            sums := totals.unlabelled_total(columns, rest) or heading_rows(columns, rest)
        ):
            return typed(sums)
        if (problems or thorough) and not request.new_rows:
            for name, column in columns.items():
                problems += doubts(column, replace(contexts[name], source=rest), request)
        return Examined(columns, problems, cells)

    if request.scored:
        return typed([])
    meant = declared | {p for p in recoded if _declares_total(source, request, p)}
    examined = typed(
        stacked_imputations(source) + totals.labelled_totals(source, searched, needed, meant)
    )
    if (examined.problems or thorough) and (more := totals.units_and_notes(source, cells)):
        return typed([problem for problem in examined.problems if problem.skip_rows] + more)
    return examined


def _declares_total(source: RawData, request: ColumnRequest, place: int) -> bool:
    """A value that `recode` turns into itself is meant as it stands."""
    return any(
        new in olds
        for name, at in locate(request.recode, source.headers, source.name).items()
        if at == place
        for new, olds in request.recode[name].items()
    )


def _load(
    source: RawData, needed: list[int], verbatim: Collection[int], labels: bool
) -> tuple[dict[int, Series], dict[int, Series]]:
    """The needed columns and, with `labels`, those to search for rows headed "Total"."""

    def load(places: list[int]) -> dict[int, Series]:
        return dict(zip(places, source.load(places, verbatim), strict=True)) if places else {}

    first = range(min(totals.LABEL_COLUMNS, len(source.headers)) if labels else 0)
    extra = [place for place in first if place not in needed]
    # A fault in a column that the model does not use must not stop it.
    if len(source.row_numbers) <= totals.SEARCHED_ROWS:
        try:
            loaded = load(needed + extra)
        except DataError:
            loaded = load(needed)
        return loaded, loaded
    loaded = load(needed)
    if not (labels and totals.hints_at_subtotals(list(loaded.values()))):
        return loaded, {}
    with suppress(DataError):
        loaded |= load(extra)
    return loaded, loaded


def refuse(problems: Sequence[Problem], request: ColumnRequest) -> None:
    if problems:
        raise ProblemsError(problems, request)
