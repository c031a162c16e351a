"""Predicted risk along one variable, with the data's distribution beside it."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from logitreport.estimands.descriptives import group_codes
from logitreport.estimators.fit import Fitted
from logitreport.sample.groups import Group
from logitreport.estimands.odds_ratios import strata
from logitreport.estimands.predictions import predictions
from logitreport.estimands.profiles import table_of
from logitreport.sample.sample import Chunk
from logitreport.sample.variables import Variable, modifiers, tallies, variable_named, variables
from logitreport.data.table import Floats, Numbers
from logitreport.errors import NotAvailableError, OptionError, listed
from logitreport.formula.syntax import Scalar

MOST_GROUPS = 6
_POINTS = 81
_BARS = 30


class Curve(NamedTuple):
    variable: str
    by: str | None
    groups: tuple[Group, ...]
    """One curve for each; a single one with an empty label if there is no `by`."""
    held: Mapping[str, Scalar]
    points: pd.DataFrame
    """`group` (a position in `groups`), `value`, and the columns of a prediction."""
    histogram: pd.DataFrame | None
    """`low`, `high` and `share`."""
    observed: pd.DataFrame | None
    """`group`, `value`, `share` and `n` in bins. Only where nothing is held fixed."""


def default_grouping(fitted: Fitted, name: str, exposure: str | None = None) -> str | None:
    """The exposure, else a variable that it interacts with, else the first small factor."""
    known, interacting = variables(fitted), modifiers(fitted.design, name)
    small = [
        other for other, v in known.items() if other != name and 2 <= len(v.groups) <= MOST_GROUPS
    ]
    wanted = [*(e for e in [exposure] if e in small), *(o for o in interacting if o in small)]
    continuous = [other for other in interacting if known[other].continuous and known[other].spread]
    return next(iter([*wanted, *continuous, *small]), None)


def grid_of(variable: Variable) -> Floats:
    if variable.spread is None or variable.spread.minimum == variable.spread.maximum:
        raise NotAvailableError(
            f'The range of "{variable.name}" is not known. Give it in ranges, as in '
            f'ranges={{"{variable.name}": [low, high]}}.'
        )
    return np.linspace(variable.spread.minimum, variable.spread.maximum, _POINTS)


def curve(fitted: Fitted, name: str, by: str | None = None) -> Curve:
    known, variable = variables(fitted), variable_named(fitted, name, "variable")
    if not variable.continuous:
        raise OptionError(f'"{name}" is not continuous, so it has no curve. Use plot_forest.')
    groups = tuple(strata(variable_named(fitted, by, "by"))) if by else (Group("", None),)
    if by == name or not 0 < len(groups) <= MOST_GROUPS:
        raise OptionError(
            f"by must be another variable, with at most {MOST_GROUPS} levels or a range."
        )
    held = {other: each.typical for other, each in known.items() if other not in (name, by)}
    if unknown := [other for other, value in held.items() if value is None]:
        raise NotAvailableError(
            f"No value is known to hold {listed(unknown)} at. Give ranges or levels."
        )
    grid = grid_of(variable)
    profiles = [{name: x, **({by: group.value} if by else {})} for group in groups for x in grid]
    points = predictions(fitted, table_of(fitted, profiles))
    points.insert(0, "value", np.tile(grid, len(groups)))
    points.insert(0, "group", np.repeat(np.arange(len(groups)), len(grid)))
    if fitted.sample is None:
        return Curve(name, by, groups, held, points, None, None)
    # Other variables differ between bins, so observed shares would miss a curve that fixes them.
    comparable = not held and (by is None or bool(known[by].groups))
    observed = _observed(fitted, variable, known[by] if by else None) if comparable else None
    return Curve(name, by, groups, held, points, histograms(fitted)[name], observed)


def _edges(variable: Variable) -> Floats:
    assert variable.spread is not None
    low, high = variable.spread.minimum, variable.spread.maximum
    if not variable.spread.whole:
        return np.linspace(low, high, _BARS + 1)
    # Bars of whole numbers must each span the same count of them, or they look like a comb.
    width = np.ceil((high - low + 1) / _BARS)
    return np.asarray(low - 0.5 + width * np.arange(np.ceil((high - low + 1) / width) + 1))


def histograms(fitted: Fitted) -> dict[str, pd.DataFrame]:
    return fitted.remembered("histograms", _histograms)


def _histograms(fitted: Fitted) -> dict[str, pd.DataFrame]:
    sample = fitted.rows("The distribution of the data")
    edges = {name: _edges(v) for name, v in variables(fitted).items() if v.continuous and v.spread}
    totals = sample.totals

    def of_chunk(chunk: Chunk) -> dict[str, Floats]:
        weights, counts = np.add(*totals.population(chunk)) / totals.individuals, {}
        for name, ends in edges.items():
            column, bars = chunk.table.columns[name], len(ends) - 1
            assert isinstance(column, Numbers)
            place = (column.values - ends[0]) * (bars / max(ends[-1] - ends[0], 1e-300))
            bins = np.nan_to_num(place.clip(0, bars - 1), nan=bars).astype(np.intp)
            counts[name] = np.bincount(bins, weights, bars + 1)[:bars].astype(float)
        return counts

    return {
        name: pd.DataFrame({"low": edges[name][:-1], "high": edges[name][1:], "share": shares})
        for name, shares in sample.chunks.sum(of_chunk).items()
    }


def _observed(fitted: Fitted, variable: Variable, by: Variable | None) -> pd.DataFrame:
    sample, group_count = fitted.rows("Observed proportions"), len(by.groups) if by else 1
    totals = sample.totals
    count = int(np.clip(min(totals.events, totals.others) / group_count // 8, 2, 10))
    edges = np.unique(tallies(fitted)[variable.name].quantiles(np.linspace(0, 1, count + 1)[1:-1]))
    design, size = fitted.design, len(edges) + 1

    def of_chunk(chunk: Chunk) -> Floats:
        column = chunk.table.columns[variable.name]
        assert isinstance(column, Numbers)
        present = ~column.missing()
        bins = np.searchsorted(edges, column.values) + (
            size * group_codes(design, by, chunk.table) if by else 0
        )
        events, others = totals.population(chunk)
        sums = (chunk.individuals, events + others, events, (events + others) * column.values)
        return np.array(
            [np.bincount(bins[present], each[present], size * group_count) for each in sums], float
        )

    individuals, weight, events, values = sample.chunks.sum(of_chunk)
    # A bin of very few would show noise, and those individuals' outcomes.
    shown = np.flatnonzero(individuals >= 5)
    return pd.DataFrame(
        {
            "group": shown // size,
            "value": values[shown] / weight[shown],
            "share": events[shown] / weight[shown],
            "n": individuals[shown],
        }
    )
