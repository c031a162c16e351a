"""Decides by linear programming whether the maximum likelihood estimate exists.

It does not exist if some direction d gives no event x·d < 0 and no non-event x·d > 0, and is not
zero for all. The program holds only a working set of rows. Each answer is checked against all
rows, and those that contradict it most join the set. The set stays where the rows are.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from logitreport.engine.likelihood import Block
from logitreport.errors import FitError
from logitreport.rows.matrix import Floats, Matrix
from logitreport.rows.source import Source

_TOLERANCE = 1e-9
_FIRST_CELLS = 40_000
_NARROW_DIRECTIONS = 2


class ColumnGroup(NamedTuple):
    """Holds the columns of one term."""

    columns: NDArray[np.intp]
    degree: int


class Separation(NamedTuple):
    complete: bool
    individuals: float
    """This is the weight of the rows whose outcome is predicted with certainty."""
    groups: tuple[int, ...]
    """These groups of columns are needed to predict them."""


class _Check(NamedTuple):
    contradictions: int
    separated: float
    remaining: float
    objective: Floats
    """This is the signed sum of the rows that no direction found so far has separated."""


def _signed_rows(block: Block, rows: NDArray[np.intp]) -> list[Floats]:
    x = block.x.take(rows).to_array()
    return [x[block.events[rows] > 0], -x[block.others[rows] > 0]]


def _absolute(x: Matrix) -> Matrix:
    return Matrix(np.abs(x.dense), None if x.sparse is None else abs(x.sparse), x.places)


def _solve(
    working: list[Floats],
    scale: Floats,
    objective: Floats,
    allowed: NDArray[np.bool_],
    *,
    narrow: bool,
) -> Floats:
    """Finds the direction that does most for `objective`.

    A `narrow` one, from the L1 ball, uses few columns and so leaves bystanders out. The other,
    from a box, finds any number of levels with one outcome at once.
    """
    from scipy.optimize import linprog

    rows = np.vstack(working) / scale
    rows = (rows * 1e3 / (np.abs(rows).sum(axis=1, keepdims=True) + 1e-300))[:, allowed]
    costs = objective[allowed] / (np.abs(objective[allowed]).max() + 1e-300)
    result = linprog(
        np.concatenate([-costs, costs]),
        A_ub=np.vstack([np.hstack([-rows, rows]), np.full(2 * len(costs), float(narrow))]),
        b_ub=np.append(np.zeros(len(rows)), 1.0),
        bounds=(0, 1),
        method="highs-ds",
    )
    if result.x is None:
        raise FitError("Separation could not be decided. Rescale or remove extreme values.")
    direction = np.zeros(len(allowed))
    direction[allowed] = np.subtract(*np.split(result.x, 2))
    return direction


def _typical_sizes(rows: list[Floats], spreads: Floats) -> Floats:
    sizes = [
        np.median(column[column > 1e-9 * spread]) if (column > 1e-9 * spread).any() else 1.0
        for column, spread in zip(np.abs(np.vstack(rows)).T, spreads, strict=True)
    ]
    return np.array(sizes)


@dataclass
class _Program:
    blocks: Source[Block]
    scale: Floats
    """A column's typical size is a median, so that one wild value cannot hide the others."""
    rows: Source[list[Floats]]
    """The working set of rows is held as one block."""

    def check(self, directions: Floats) -> _Check:
        """Tries the last of `directions` on all rows, and adds to the working set."""
        scale = self.scale

        def check_block(block: Block) -> tuple[list[Floats], _Check]:
            sizes = _absolute(block.x).combine(1 / scale) + 1e-300
            margins = block.x.combine(directions / scale) / sizes
            wrong = np.maximum(-margins[-1] * (block.events > 0), margins[-1] * (block.others > 0))
            worst = np.flatnonzero(wrong > _TOLERANCE)
            if len(worst) > 2 * len(scale):
                # Equal rows would fill the quota with one constraint.
                distinct = worst[np.unique(wrong[worst], return_index=True)[1]]
                worst = distinct[-2 * len(scale) :]
            certain = (np.abs(margins) > 100 * _TOLERANCE).any(axis=0)
            signs = (block.events > 0) * 1.0 - (block.others > 0)
            totals = block.events + block.others
            objective = block.x.sums(signs * ~certain / np.maximum(sizes, 1e-9)) / scale
            found = _Check(len(worst), float(totals @ certain), float(totals @ ~certain), objective)
            return _signed_rows(block, worst) if len(worst) else [], found

        before: Source[Any] = self.rows.map(lambda rows: (rows, None))
        found = self.blocks.pooled(check_block, onto=before)
        self.rows = found.map(lambda pair: pair[0])
        verdict: _Check = found.sum(lambda pair: pair[1])
        return verdict

    def separate(self, allowed: NDArray[np.bool_]) -> tuple[_Check, Floats]:
        """Finds all rows that the allowed columns can separate, and the directions that do it."""
        directions = np.zeros((1, len(allowed)))
        best, tried = self.check(directions), directions[0]
        while best.remaining and allowed.any():
            narrow = len(directions) <= _NARROW_DIRECTIONS
            aim = partial(_solve, scale=self.scale, objective=best.objective, allowed=allowed)
            direction = self.rows.sum(partial(aim, narrow=narrow))
            if best.objective @ direction <= _TOLERANCE or np.array_equal(direction, tried):
                break
            tried = direction
            checked = self.check(np.vstack([directions, direction]))
            if not checked.contradictions and checked.separated > best.separated:
                best, directions = checked, np.vstack([directions, direction])
        return best, directions


def find_separation(
    blocks: Source[Block], row_count: float, groups: Sequence[ColumnGroup], metric: Floats
) -> Separation | None:
    """`groups` are all the terms but the intercept."""
    width = len(metric)
    stride = int(max(row_count * width // _FIRST_CELLS, 1))
    rows = blocks.pooled(lambda block: _signed_rows(block, np.arange(0, len(block.x), stride)))
    scale = rows.sum(partial(_typical_sizes, spreads=np.sqrt(metric.diagonal())))
    program = _Program(blocks, scale, rows)
    allowed = np.ones(width, bool)
    found, directions = program.separate(allowed)
    if not found.separated:
        return None

    # Set aside each group that the same rows can be separated without: interactions first, so
    # that the simplest cause is named, and then the least used.
    def usage(index: int) -> float:
        return float(np.abs(directions[:, groups[index].columns]).sum())

    needed = []
    for index in sorted(range(len(groups)), key=lambda i: (-groups[i].degree, usage(i))):
        without = allowed.copy()
        without[groups[index].columns] = False
        if usage(index) >= _TOLERANCE:
            again, instead = program.separate(without)
            if again.separated < found.separated * (1 - 1e-12):
                needed.append(index)
                continue
            directions = instead
        allowed = without
    return Separation(not found.remaining, found.separated, tuple(sorted(needed)))
