"""Who is in the sample: counts by group, and the baseline table."""

from collections.abc import Mapping
from functools import reduce
from operator import add
from typing import NamedTuple

import numpy as np

from logitreport.data.table import Floats, Integers, Numbers, Table
from logitreport.estimators.fit import Fit
from logitreport.formula.design import Design
from logitreport.rows.tally import Moments, Tally
from logitreport.sample.chunks import Chunk
from logitreport.sample.disclosure import too_few, withheld
from logitreport.sample.groups import Group, features_of, membership
from logitreport.sample.variables import Spread, Variable, spread_of


def group_codes(design: Design, variable: Variable, table: Table) -> Integers:
    """Finds each row's position among the variable's groups."""
    examples = variable.column([group.value for group in variable.groups])
    features = features_of(design, variable.name)
    return membership(features, variable.name, table.columns[variable.name], examples)


def group_counts(fit: Fit) -> dict[str, Floats]:
    """Counts events and non-events, as two array rows, by the groups of each variable."""
    design, discrete = fit.design, [v for v in fit.variables.values() if v.groups]

    def of_chunk(chunk: Chunk) -> dict[str, Floats]:
        outcomes = (chunk.event_counts, chunk.other_counts)
        return {each.name: _counts(design, each, chunk.table, outcomes) for each in discrete}

    return fit.rows().chunks.sum(of_chunk)


class GroupCounts(NamedTuple):
    """What a reader may be told of a variable's groups. Events that are withheld are NaN."""

    events: Floats
    sizes: Floats
    people: Floats
    """The sizes or, for a group of few clusters that may be people, the number of those."""

    @staticmethod
    def of(events: Floats, others: Floats, people: Floats | None = None) -> "GroupCounts":
        people = events + others if people is None else people
        return GroupCounts(np.where(withheld(people), np.nan, events), events + others, people)


def _counts(
    design: Design, variable: Variable, table: Table, weights: "tuple[Floats, ...] | list[Floats]"
) -> Floats:
    codes = group_codes(design, variable, table)
    return np.array([np.bincount(codes, each, len(variable.groups)) for each in weights], float)


class Described(NamedTuple):
    """One variable in everyone, and then in each column."""

    variable: str
    counts: Floats | None
    """By column and group, for a categorical or stepped variable. NaN is withheld."""
    spreads: tuple[Spread | None, ...]
    standardised_difference: float
    """Between two columns, or the largest between any two."""


class Baseline(NamedTuple):
    by: str | None
    """The exposure, or None for the outcome: non-events and then events."""
    columns: tuple[tuple[Group, ...], ...]
    """The exposure's groups in each column, which has several if one is too small by itself."""
    sizes: Floats
    """Everyone, and then each column. There may be no columns, if people are too few."""
    variables: tuple[Described, ...]


def baseline(fit: Fit, exposure: str | None, counted: Mapping[str, GroupCounts]) -> Baseline:
    """Describes the individuals who were studied, without any sampling weights."""
    design, known = fit.design, fit.variables
    by = known[exposure] if exposure and 2 <= len(known[exposure].groups) <= 4 else None
    described = [each for each in known.values() if each is not by and (each.groups or each.spread)]

    def of_chunk(
        chunk: Chunk,
    ) -> tuple[Floats, dict[str, Floats], dict[tuple[str, int], tuple[Tally, Moments]]]:
        weights = [chunk.other_counts, chunk.event_counts]
        if by is not None:
            codes = group_codes(design, by, chunk.table)
            weights = [chunk.individuals * (codes == index) for index in range(len(by.groups))]
        members = [np.flatnonzero(each) for each in weights]
        counts, numbers = {}, {}
        for each in described:
            column = chunk.table.columns[each.name]
            if each.groups:
                counts[each.name] = _counts(design, each, chunk.table, weights)
            elif isinstance(column, Numbers):
                for index, rows in enumerate(members):
                    pair = column.values.take(rows), weights[index].take(rows)
                    numbers[each.name, index] = Tally.of(*pair), Moments.of(*pair)
        return np.sum(weights, axis=1), counts, numbers

    sizes, counts, numbers = fit.rows().chunks.sum(of_chunk)
    pools = _pools(counted[by.name].people if by else sizes)
    pairs = [(first, second) for second in range(len(pools)) for first in range(second)]
    rows = []
    for each in described if not too_few(sizes.sum()) else ():
        if each.groups:
            everyone = counts[each.name].sum(axis=0)
            table = np.array([everyone, *(counts[each.name][pool].sum(axis=0) for pool in pools)])
            gaps = [_categorical_difference(table[1 + a], table[1 + b]) for a, b in pairs]
            table[1:, hidden := withheld(counted[each.name].people)] = np.nan
            gap = np.nan if hidden.all() else max(gaps, default=np.nan)
            rows.append(Described(each.name, table, (), gap))
            continue
        parts = [[numbers[each.name, index] for index in pool] for pool in pools]
        tallies = [reduce(add, (tally for tally, _ in pool)) for pool in parts]
        moments = [reduce(add, (own for _, own in pool)) for pool in parts]
        # A value may be missing for most of a column, if the formula gives that a meaning.
        hidden = withheld([own.weight for own in moments])
        spreads = [
            spread_of(tally, own) if own.weight and not is_hidden else None
            for tally, own, is_hidden in zip(tallies, moments, hidden, strict=True)
        ]
        gaps = [_continuous_difference(moments[a], moments[b]) for a, b in pairs]
        gap = np.nan if hidden.any() else max(gaps, default=np.nan)
        rows.append(Described(each.name, None, (each.spread, *spreads), gap))
    columns = tuple(tuple(by.groups[index] for index in pool) for pool in pools) if by else ()
    totals = np.array([sizes.sum(), *(sizes[pool].sum() for pool in pools)])
    return Baseline(by.name if by else None, columns, totals, tuple(rows))


def _pools(sizes: Floats) -> list[list[int]]:
    """Joins a column of too few to its smaller neighbour. A single column is no comparison."""
    pools = [[index] for index in range(len(sizes))]
    while len(pools) > 1:
        totals = [sizes[pool].sum() for pool in pools]
        if (small := next((i for i, size in enumerate(totals) if too_few(size)), None)) is None:
            return pools
        beside = (i for i in (small - 1, small + 1) if 0 <= i < len(pools))
        first = min(small, min(beside, key=totals.__getitem__))
        pools[first : first + 2] = [pools[first] + pools[first + 1]]
    return []


def _continuous_difference(first: Moments, second: Moments) -> float:
    pooled = np.sqrt((first.sd**2 + second.sd**2) / 2)
    return float(abs(second.mean - first.mean) / pooled) if pooled > 0 else np.nan


def _categorical_difference(first: Floats, second: Floats) -> float:
    """Yang and Dalton's: the Mahalanobis distance between two sets of proportions."""
    p, q = first / first.sum(), second / second.sum()
    occurs = p + q > 0
    gap, pooled = (p - q)[occurs], (p + q)[occurs] / 2
    # The covariance is diagonal less a term in the gap itself, so no matrix need be inverted.
    plain = float((gap**2 / pooled).sum())
    return float(np.sqrt(plain / (1 - plain / 4))) if plain < 4 - 1e-9 else np.nan
