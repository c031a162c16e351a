"""Risks at each variable's levels or round values, and in the grid of two that interact.

A model without risks has odds ratios against one reference instead.
"""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
import pandas as pd

from logitreport.data.table import Floats, Integers, Numbers
from logitreport.estimands.cells import people_in
from logitreport.estimands.contrasts import Contrast, at_value, differences, quartile_pair
from logitreport.estimands.descriptives import GroupCounts, group_codes
from logitreport.estimands.effects import risks_at
from logitreport.estimands.predictions import predictions
from logitreport.estimands.profiles import table_of, typical
from logitreport.estimators.fit import Fit
from logitreport.sample.chunks import Chunk
from logitreport.sample.disclosure import MIN_COUNT, round_below
from logitreport.sample.groups import Group
from logitreport.sample.variables import Variable, modifiers

MOST_ROWS = 8
_MOST_COLUMNS, _MOST_VALUES, _MOST_GRIDS = 4, 5, 6
LIMITS = ["estimate", "conf_low", "conf_high"]


def _rounded(x: float, gap: float, whole: bool, low: float, high: float) -> float:
    """Gives the roundest number between the ends that is within a quarter of `gap` of x."""
    if whole and x in range(-9, 10):
        return x
    step = round_below(gap)
    for _ in range(9):
        step = max(step, float(whole))
        multiples = (float(f"{k * step:.12g}") for k in (math.floor(x / step), math.ceil(x / step)))
        near = [each for each in multiples if low <= each <= high]
        if near and (
            abs((found := min(near, key=lambda y: abs(y - x))) - x) <= gap / 4 or step == whole
        ):
            return found
        step = round_below(0.9 * step)
    return x


def _multiples(step: float, low: float, high: float) -> list[float]:
    counts = range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    return [float(f"{count * step:.12g}") for count in counts]


def round_values(variable: Variable) -> list[float]:
    """Picks a few round values between a measurement's 1st and 99th centiles."""
    if (spread := variable.spread) is None:
        return []
    first, last = variable.studied
    low, high = (min(max(each, first), last) for each in variable.centiles or (first, last))
    if not 1e-300 < high - low < math.inf:
        return []
    least, lower, upper = float(spread.whole), spread.lower_quartile, spread.upper_quartile
    unit = 10.0 ** math.floor(math.log10((high - low) / _MOST_VALUES))
    steps = (size * unit for size in (1, 2, 2.5, 3, 5, 10, 20))
    grids = {step: _multiples(step, low, high) for step in steps if not (least and step % 1)}
    fitting = next((step for step in grids if len(grids[step]) <= _MOST_VALUES), None)
    finer = [step for step in grids if _MOST_VALUES < len(grids[step]) < MOST_ROWS][-1:]
    if least in finer:
        return grids[least]
    below, above = (3 * lower + spread.median) / 4, (spread.median + upper) / 2
    for step in filter(None, [fitting, *finer]):
        is_middle = len(even := grids[step]) > 2 and even[0] <= below and above <= even[-1]
        if step == least or (is_middle and step <= 1.5 * (upper - lower)):
            return even
    # Even steps along a skewed measurement would pass over nearly everyone.
    points = np.unique(np.clip([low, *quartile_pair(variable), spread.median, high], low, high))
    gaps = np.diff(points, prepend=-np.inf, append=np.inf)
    nearest = zip(points.tolist(), np.minimum(gaps[1:], gaps[:-1]).tolist(), strict=True)
    return sorted({_rounded(x, gap, spread.whole, low, high) for x, gap in nearest})


def round_median(variable: Variable) -> float | None:
    """Gives a round value that is usual for a measurement."""
    if (spread := variable.spread) is None:
        return None
    gap = (spread.upper_quartile - spread.lower_quartile) / 2
    if not 1e-300 < gap < math.inf:
        return spread.median
    return _rounded(spread.median, gap, spread.whole, spread.minimum, spread.maximum)


def nearest_quartiles(variable: Variable, values: Sequence[Group]) -> tuple[Group, Group]:
    """Picks the two of these values that best stand for the quartiles."""
    lower, upper = quartile_pair(variable) or (0.0, 0.0)

    def miss(pair: tuple[Group, Group]) -> float:
        return abs(float(pair[0].value or 0) - lower) + abs(float(pair[1].value or 0) - upper)

    return min(combinations(values, 2), key=miss)


def _measure(fit: Fit) -> str:
    """Without rows to average over, risks are a typical person's, so there must be one."""
    if fit.info.has("risks", "rows"):
        return "risk"
    is_known = fit.info.has("risks") and None not in typical(fit).values()
    return "typical_risk" if is_known else "odds_ratio"


class _Axis(NamedTuple):
    name: str
    values: Sequence[Group]
    reference: Group


def _axes(
    fit: Fit, at: Mapping[str, Sequence[float]], counts: Mapping[str, GroupCounts]
) -> dict[str, _Axis]:
    found = {}
    for name, variable in fit.variables.items():
        if len(groups := variable.groups) > 1:
            sizes = counts[name].people if name in counts else np.full(1, np.inf)
            found[name] = _Axis(
                name, groups, groups[0 if sizes[0] >= MIN_COUNT else sizes.argmax()]
            )
        elif variable.continuous and name in at:
            found[name] = _Axis(name, [*map(at_value, sorted(at[name]))], at_value(at[name][0]))
        elif variable.continuous and len(values := [*map(at_value, round_values(variable))]) > 1:
            found[name] = _Axis(name, values, nearest_quartiles(variable, values)[0])
    return found


def _grids(fit: Fit, axes: Mapping[str, _Axis]) -> list[tuple[_Axis, _Axis]]:
    """Lays out each pair that interacts as rows and columns, if it is small enough to read."""

    def as_columns(axis: _Axis) -> _Axis:
        if fit.variables[axis.name].groups or len(axis.values) <= 3:
            return axis
        size, start = len(axis.values), axis.values.index(axis.reference)
        kept = sorted({0, start or size // 2, size - 1})
        return axis._replace(values=[axis.values[each] for each in kept])

    found = []
    for first, second in combinations(axes.values(), 2):
        if second.name in modifiers(fit.design, first.name):
            layouts = (first, as_columns(second)), (second, as_columns(first))
            rows, columns = min(layouts, key=lambda pair: len(pair[1].values))
            if len(rows.values) <= MOST_ROWS and len(columns.values) <= _MOST_COLUMNS:
                found.append((rows, columns))
    return found[:_MOST_GRIDS]


def _people(fit: Fit, axes: tuple[_Axis, _Axis]) -> Floats:
    """Counts those in each cell.

    Along a measurement, they are within a quarter of the way to the next value, or on both sides.
    """
    design, known = fit.design, [fit.variables[each.name] for each in axes]
    shape = [len(each.values) for each in axes]
    if not fit.info.has("rows"):
        return np.full(math.prod(shape), np.inf)
    if all(each.groups for each in known):
        found = people_in(fit, [each.name for each in axes])
        return np.array([found.get(cell, 0) for cell in product(*map(range, shape))])

    def codes(chunk: Chunk, variable: Variable, axis: _Axis) -> Integers:
        column = chunk.table.columns[axis.name]
        if variable.groups or not isinstance(column, Numbers):
            return group_codes(design, variable, chunk.table)
        values = np.array([each.value for each in axis.values], float)
        edges = (values[:-1, None] + np.diff(values)[:, None] * [0.25, 0.75]).ravel()
        return np.where(column.missing(), -1, np.searchsorted(edges, column.values))

    # A measurement has a stretch around each value, and one between each two.
    steps = [1 if each.groups else 2 for each in known]
    shape = [step * (size - 1) + 1 for step, size in zip(steps, shape, strict=True)]

    def of_chunk(chunk: Chunk) -> Floats:
        places = np.array([codes(chunk, *each) for each in zip(known, axes, strict=True)])
        cells = np.ravel_multi_index(tuple(places), shape, mode="clip")
        sizes = chunk.individuals * (places >= 0).all(axis=0)
        return np.asarray(np.bincount(cells, sizes, math.prod(shape)), float)

    counts = fit.rows().chunks.sum(of_chunk).reshape(shape)
    flanking = [
        np.minimum(counts.cumsum(axis), np.flip(np.flip(counts, axis).cumsum(axis), axis))
        for axis in np.flatnonzero(np.equal(steps, 2)).tolist()
    ]
    return np.asarray(np.max(flanking, axis=0)[:: steps[0], :: steps[1]].ravel(), float)


def _risks(fit: Fit, axes: Sequence[_Axis], given: Mapping[str, Group]) -> list[Floats]:
    """Gives each axis's risks and limits, with a row for each of its values."""
    fixed = {name: group.value for name, group in given.items()}
    if fit.info.has("rows"):
        table = risks_at(fit, {each.name: each.values for each in axes}, fixed)
        return [table[table["variable"] == each.name][LIMITS].to_numpy(float) for each in axes]
    people = ([fixed | {each.name: x.value} for x in each.values] for each in axes)
    columns = ["probability", "probability_low", "probability_high"]
    return [predictions(fit, table_of(fit, each))[columns].to_numpy(float) for each in people]


def _ratios(fit: Fit, rows: _Axis, columns: _Axis | None = None) -> Floats:
    """Gives odds ratios and limits against the reference, which in a grid is one cell."""

    def against(axis: _Axis, value: Group, *given: tuple[str, Group]) -> Contrast:
        return Contrast(axis.name, "groups", value, axis.reference, given)

    if columns is None:
        variable = fit.variables[rows.name]
        gaps, shifts = differences(fit, [against(rows, each) for each in rows.values])
        # Where the analyst's table has the same ratios, the limits are the same too.
        is_tabled = variable.groups[:1] == (rows.reference,) and fit.info.has("rows")
    else:
        cells = list(product(rows.values, columns.values))
        down = differences(fit, [against(rows, x, (columns.name, y)) for x, y in cells])
        across = [against(columns, y, (rows.name, rows.reference)) for _, y in cells]
        gaps, shifts = map(np.add, down, differences(fit, across))
        is_tabled = False
    found = fit.linear(gaps, shifts, wald=not is_tabled).transformed(np.exp)
    return np.column_stack([found.estimate, found.conf_low, found.conf_high])


def by_level(
    fit: Fit, at: Mapping[str, Sequence[float]], counts: Mapping[str, GroupCounts]
) -> pd.DataFrame:
    """Has a row for each `variable` and `value`, and in a grid each `other` and `other_value`.

    A group's `value` is its position. What rests on too few people has `too_few`, and no numbers.
    """
    axes, has_risks, records = _axes(fit, at, counts), _measure(fit) != "odds_ratio", []

    def place(axis: _Axis, value: Group) -> float:
        groups = fit.variables[axis.name].groups
        return float(groups.index(value) if groups else value.value or 0)

    def add(own: Sequence[_Axis], numbers: Floats, people: Floats) -> None:
        cells = product(*(each.values for each in own))
        for cell, row, size in zip(cells, numbers.tolist(), people.tolist(), strict=True):
            names = [
                x for pair in zip(own, cell, strict=True) for x in (pair[0].name, place(*pair))
            ]
            is_reference = not has_risks and cell == tuple(each.reference for each in own)
            shown = [math.nan] * 3 if size < MIN_COUNT else row
            records.append((*[*names, "", 0.0][:4], size < MIN_COUNT, is_reference, *shown))

    single = list(axes.values())
    found = _risks(fit, single, {}) if has_risks and single else [_ratios(fit, x) for x in single]
    for axis, numbers in zip(single, found, strict=True):
        own = counts.get(axis.name)
        add([axis], numbers, own.people if own else np.full(len(numbers), np.inf))
    for rows, columns in _grids(fit, axes):
        if has_risks:
            parts = [_risks(fit, [rows], {columns.name: each})[0] for each in columns.values]
            numbers = np.stack(parts, axis=1).reshape(-1, 3)
        else:
            numbers = _ratios(fit, rows, columns)
        add([rows, columns], numbers, _people(fit, (rows, columns)))
    names = ["variable", "value", "other", "other_value", "too_few", "reference", *LIMITS]
    return pd.DataFrame(records, columns=names).assign(measure=_measure(fit))
