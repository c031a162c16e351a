"""Freezes every polynomial and spline basis to one form, a piecewise polynomial."""

from collections.abc import Callable
from dataclasses import dataclass
from math import comb, factorial
from typing import NamedTuple

import numpy as np
from numpy.polynomial import polynomial

from logitreport.data.table import Floats
from logitreport.rows.tally import Tally


class Power(NamedTuple):
    """Stands for size × (x − knot)^degree. If `truncated`, it is 0 below the knot."""

    size: float
    knot: float
    degree: int
    truncated: bool

    def at(self, x: Floats) -> Floats:
        values = self.size * (x - self.knot) ** self.degree
        return np.where(x >= self.knot, values, 0) if self.truncated else values


@dataclass(frozen=True, eq=False)
class Basis:
    """Piece 0 lies below the first knot. Piece i is in powers of x − knots[max(i − 1, 0)]."""

    knots: Floats
    coefficients: Floats
    """They are indexed by piece, power and column."""

    @property
    def width(self) -> int:
        return int(self.coefficients.shape[2])

    def __call__(self, x: Floats) -> Floats:
        """Evaluates the basis, with one array row for each of its columns."""
        piece = np.searchsorted(self.knots, x, side="right")
        distance = x - np.append(self.knots[0], self.knots).take(piece)
        result = np.zeros((self.width, len(x)))
        for column, by_power in zip(result, self.coefficients.T, strict=True):
            for by_piece in by_power[::-1]:
                column *= distance
                column += by_piece.take(piece)
        return result

    def truncated_powers(self) -> list[list[Power]]:
        """Writes each column as its first piece, and what each knot adds to the piece before."""
        pieces, origins = self.coefficients, np.append(self.knots[0], self.knots)
        degrees = np.arange(pieces.shape[1])
        choices = np.array([[comb(n, k) for n in degrees] for k in degrees])
        steps = np.diff(origins)[:, None, None]
        shifts = choices * steps ** np.maximum(degrees - degrees[:, None], 0)
        added = np.concatenate([pieces[:1], pieces[1:] - shifts @ pieces[:-1]])
        # Where pieces join smoothly, all that is left of their difference is rounding error.
        added[1:][np.abs(added[1:]) <= 1e-11 * (shifts @ np.abs(pieces[:-1]))] = 0
        if span := np.ptp(self.knots):
            reach = np.abs(added) * span ** degrees[:, None]
            added[reach <= 1e-11 * np.abs(pieces[:, 0]).max(axis=0)] = 0
        columns = []
        for sizes in added.transpose(2, 0, 1):
            places = np.argwhere(sizes).tolist()
            found = [Power(float(sizes[i, d]), float(origins[i]), d, i > 0) for i, d in places]
            if np.count_nonzero(sizes[0]) <= 2 and tuple(sizes[0, :2]) == (origins[0], 1):
                found = [Power(1.0, 0.0, 1, False), *(each for each in found if each.truncated)]
            columns.append(found)
        return columns


def _single_piece(origin: float, coefficients: Floats) -> Basis:
    return Basis(np.array([origin]), np.stack([coefficients, coefficients]))


def raw_polynomial(degree: int) -> Basis:
    return _single_piece(0.0, np.eye(degree + 1)[:, 1:])


def orthogonal_polynomial(
    degree: int, mean: float, total: Callable[[Callable[[Floats], Floats]], Floats]
) -> Basis:
    """Makes R's `poly` by the three-term recurrence. `total` sums a function of x over the rows."""
    previous, current = np.zeros(degree + 2), np.eye(degree + 2)[0]
    previous_norm, columns = 1.0, []
    for _ in range(degree + 1):

        def moments(x: Floats, member: Floats = current) -> Floats:
            square = polynomial.polyval(x - mean, member) ** 2
            return np.stack([square, square * (x - mean)])

        norm, first_moment = total(moments)
        columns.append(current[:-1] / np.sqrt(norm))
        following = (
            np.roll(current, 1) - first_moment / norm * current - norm / previous_norm * previous
        )
        previous, current, previous_norm = current, following, norm
    return _single_piece(mean, np.column_stack(columns[1:]))


def b_spline(
    inner: Floats, boundary: Floats, degree: int, *, intercept: bool, natural: bool
) -> Basis:
    """Makes R's `bs` or, if `natural`, `ns`."""
    from scipy.interpolate import BSpline

    all_knots = np.sort(np.concatenate([np.repeat(boundary, degree + 1), inner]))
    members = np.eye(len(all_knots) - degree - 1)[:, 0 if intercept else 1 :]
    spline = BSpline(all_knots, members, degree)
    knots = np.unique(all_knots)
    origins = np.append(knots[0], knots)
    taylor = np.stack([spline(origins, nu=k) / factorial(k) for k in range(degree + 1)], axis=1)
    if natural:
        straight_ends = np.linalg.qr(spline(boundary, nu=2).T, mode="complete").Q[:, 2:]
        taylor = taylor @ straight_ends
        taylor[[0, -1], 2:] = 0
    return Basis(knots, taylor)


def restricted_cubic(knots: Floats) -> Basis:
    """Makes rms's `rcs`: x, then truncated cubes scaled by the squared span of the knots."""
    origins = np.append(knots[0], knots)
    cubes = np.stack([comb(3, k) * (origins[:, None] - knots) ** (3 - k) for k in range(4)], axis=1)
    cubes *= np.tri(len(origins), len(knots), -1)[:, None, :]
    share = (knots[-1] - knots[:-2]) / (knots[-1] - knots[-2])
    curved = cubes[..., :-2] - share * cubes[..., [-2]] + (share - 1) * cubes[..., [-1]]
    curved[-1, 2:] = 0
    linear = np.zeros((len(origins), 4, 1))
    linear[:, 0, 0], linear[:, 1, 0] = origins, 1
    return Basis(knots, np.concatenate([linear, curved / (knots[-1] - knots[0]) ** 2], axis=2))


def restricted_cubic_knots(tally: Tally, count: int) -> Floats:
    """Finds where rms puts `count` knots. Ties can leave fewer, and under 3 make no spline."""
    values, weights = tally.values, tally.weights
    if len(values) - 2 <= count or tally.total < 6:
        return np.asarray(values[1:-1], float)
    outer = 0.1 if count == 3 else 0.05 if count <= 6 else 0.025
    # A heap of ties at an end gets a knot just inside it, and takes no further part.
    heaped = weights / tally.total >= 0.05
    low, high = (bool(heaped[end] and not heaped[1:-1].any()) for end in (0, -1))
    first, last = values[1 : 1 + low], values[len(values) - 2 : len(values) - 2 + high]
    inside = slice(2 * low, len(values) - 2 * high)
    rest, count = Tally.of(values[inside], weights[inside]), count - low - high
    if count == 1:
        return np.unique(np.concatenate([first, rest.quantiles([0.5]), last]))
    knots = rest.quantiles(np.linspace(0.5 if count == 2 else outer, 1 - outer, count))
    if len(np.unique(knots)) < min(count, 3):
        knots = rest.quantiles(np.linspace(outer, 1 - outer, 2 * count))
        if low and len(np.unique(knots)) < 3:
            upper = (
                [(first[0] + last[0]) / 2, last[0]] if high else rest.quantiles([0.5, 1 - outer])
            )
            knots = np.sort(np.append(first, upper))
    if rest.total < 100:
        knots[0] = knots[0] if low else rest.ranked(4)
        knots[count - 1] = knots[count - 1] if high else rest.ranked(rest.total - 5)
    return np.unique(np.concatenate([first, knots, last]))
