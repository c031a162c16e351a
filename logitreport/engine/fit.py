"""A whole fit: a start, scoring, the check for separation, and Firth's remedy."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from logitreport.engine.conditioning import Coordinates, condition
from logitreport.engine.likelihood import Block, Likelihood, cholesky, inverse_root
from logitreport.engine.scoring import Ascent, Summit, ascend, is_higher, maximise, run
from logitreport.engine.separation import ColumnGroup, Separation, find_separation
from logitreport.errors import FitError
from logitreport.rows.matrix import Floats, Matrix
from logitreport.rows.source import Largest, Source, one_blas_thread

Method = Literal["auto", "ml", "firth"]

_PATIENCE = 14
"""Iterations after which a fit that is still moving gives cause to look for separation."""
_RUGGED_WIDTH, _RUGGED_ROWS, _RUGGED_INFORMATION = 12, 900, 3.0
"""The most of each with which Firth's likelihood is searched for more than one maximum."""
_DETOURS = 3
_CROWDED_ROWS = 30_000


class SeparatedError(FitError):
    def __init__(self, separation: Separation) -> None:
        super().__init__("The data are separated, so no maximum likelihood estimate exists.")
        self.separation = separation


@dataclass(frozen=True, eq=False)
class Maximum:
    """A converged maximum, in working coordinates."""

    likelihood: Likelihood
    coordinates: Coordinates
    summit: Summit
    separation: Separation | None = None

    @cached_property
    def beta(self) -> Floats:
        return self.summit.point.coefficients + self.summit.step

    @cached_property
    def root(self) -> Floats:
        """S with S·S' the covariance, from which a contrast's variance loses no digits."""
        information = self.summit.point.information
        factor = None if information is None else cholesky(information)
        if factor is None:
            raise _not_converged()
        return inverse_root(factor)

    @cached_property
    def covariance(self) -> Floats:
        return self.root @ self.root.T

    @cached_property
    def largest_variance(self) -> float:
        """Of any row's log-odds."""
        covariance = self.covariance
        return self.likelihood.blocks.sum(
            lambda block: Largest(block.x.quadratic(covariance).max(initial=0))
        )

    @cached_property
    def detours(self) -> Floats:
        """Moves, of about a standard error, that may lead to another maximum. Usually none.

        Firth's penalty is not concave, which shows where a few rows hold all the information.
        """
        width = len(self.beta)
        small = 1 < width <= _RUGGED_WIDTH and self.coordinates.moments.rows <= _RUGGED_ROWS
        if not (self.likelihood.penalised and small):
            return np.zeros((0, width))
        information = width / np.trace(self.covariance @ self.coordinates.metric)
        count = _DETOURS if information < _RUGGED_INFORMATION else 0
        moves = np.random.default_rng(0).normal(size=(count, width)) @ self.root.T
        return np.vstack([moves, -moves])


def _not_converged() -> FitError:
    return FitError(
        "The fit did not converge, so there is no estimate to report. Look for extreme values "
        "in the predictors or the offset, or use fewer terms."
    )


def _thinned(blocks: Source[Block], stride: int) -> Source[Block]:
    """As one block, since a pass over many small ones is mostly overhead."""
    rows = slice(0, None, stride)
    parts = blocks.pooled(lambda block: [Block.joined([block.take(rows)])])
    return parts.map(Block.joined).keep(small=True)


def _start(
    blocks: Source[Block], rows: float, width: int, *, refine: bool
) -> tuple[Coordinates, Floats]:
    """Fits a thinned copy first. If it is of full rank and not separated, so are all the rows."""
    stride = int(min(max(31, rows // 250_000), rows // (150 * width))) | 1
    if stride >= 7 and rows >= 30_000:
        thinned = _thinned(blocks, stride)
        try:
            coordinates = condition(thinned)
        except FitError:
            coordinates = None
        if coordinates is not None and len(coordinates.kept) == width:
            likelihood = Likelihood(coordinates.working(thinned))
            ascent = Ascent(coordinates.metric, most_iterations=10)
            summit = maximise(likelihood, coordinates.flat_start(), ascent, tolerance=1e-3)
            if not summit.converged:
                return coordinates, coordinates.flat_start()
            start = summit.point.coefficients + summit.step
            if refine:
                everyone = Likelihood(coordinates.working(blocks))
                start = _first_step(everyone, likelihood, start, ascent, stride)
            return coordinates, start
    coordinates = condition(blocks)
    return coordinates, coordinates.flat_start()


def _first_step(
    everyone: Likelihood, thinned: Likelihood, start: Floats, ascent: Ascent, stride: int
) -> Floats:
    """A scoring step on all rows that allows for the bend which the thinned ones show along it.

    That gains a digit or two, which saves a pass.
    """
    (point,) = everyone.at(start[None], informed=1)
    assert point.information is not None
    if not np.isfinite(point.value) or point.reach > 30:
        return start
    solve, sound = ascent.solver(point.information)
    if not (sound and ascent.size(step := solve(point.score)) < 0.5):
        return start
    here, there = thinned.at(np.stack([start, start + step]), informed=1)
    assert here.information is not None
    bend = solve(stride * (there.score - here.score + here.information @ step))
    return start + step + bend if ascent.size(bend) < ascent.size(step) / 4 else start


def _gives_cause(summit: Summit, coordinates: Coordinates) -> bool:
    """Whether the fit is still moving, or has all but no information in some direction."""
    information, moments = summit.point.information, coordinates.moments
    floor = 1e-10 * (moments.events + moments.others) * coordinates.metric
    return not summit.converged or information is None or cholesky(information - floor) is None


def fit_blocks(
    blocks: Source[Block],
    rows: float,
    width: int,
    method: Method = "auto",
    groups: Sequence[ColumnGroup] = (),
    near: Floats | None = None,
) -> Maximum:
    """`groups` are each term's columns, to say which ones separate. `near` is a good guess."""
    with one_blas_thread():
        coordinates, start = _start(blocks, rows, width, refine=near is None)
        if near is not None and len(coordinates.kept) == width:
            start = np.asarray(np.linalg.solve(coordinates.basis, near), float)
        working = coordinates.working(blocks).keep()
        ascent, separation = Ascent(coordinates.metric), None
        if method != "firth":
            likelihood = Likelihood(working)
            summit = maximise(likelihood, start, replace(ascent, most_iterations=_PATIENCE))
            if _gives_cause(summit, coordinates):
                among_kept = [
                    ColumnGroup(np.flatnonzero(np.isin(coordinates.kept, columns)), degree)
                    for columns, degree in groups
                ]
                separation = find_separation(working, rows, among_kept, ascent.metric)
            if separation is None:
                return _finished(likelihood, coordinates, summit, ascent)
            if method == "ml":
                raise SeparatedError(separation)
            start = coordinates.flat_start()
        likelihood = Likelihood(working, penalised=True)
        if rows > _CROWDED_ROWS:
            # Among many separated rows, those that hold the information lie almost in one plane.
            # Their columns then overlap, and rounding in the penalty would stall the climb.
            rough = maximise(likelihood, start, replace(ascent, refresh_every=8), tolerance=1e-3)
            (point,) = likelihood.at(rough.point.coefficients[None], informed=1)
            assert point.information is not None
            coordinates, change = coordinates.suited_to(point.information)
            start = np.asarray(np.linalg.solve(change, point.coefficients), float)
            likelihood = Likelihood(coordinates.working(blocks).keep(), penalised=True)
        return replace(_penalised(likelihood, coordinates, start), separation=separation)


def _penalised(likelihood: Likelihood, coordinates: Coordinates, start: Floats) -> Maximum:
    ascent = Ascent(coordinates.metric, refresh_every=8)
    fit = _finished(likelihood, coordinates, maximise(likelihood, start, ascent), ascent)
    if len(fit.detours):
        moves = [length * fit.detours for length in (2, 6, 18)]
        starts = fit.beta + np.vstack([*moves, np.outer([-1, 1, 2, 5], fit.beta)])
        brief = replace(ascent, most_iterations=60)
        for summit in run(likelihood, [ascend(each, brief) for each in starts], len(start)):
            if is_higher(summit, fit.summit):
                fit = _finished(likelihood, coordinates, summit, ascent)
    return fit


def _finished(
    likelihood: Likelihood, coordinates: Coordinates, summit: Summit, ascent: Ascent
) -> Maximum:
    if not summit.converged:
        more = maximise(likelihood, summit.point.coefficients, replace(ascent, refresh_every=1))
        summit = more._replace(iterations=summit.iterations + more.iterations)
    if not summit.converged:
        raise _not_converged()
    if summit.point.information is None:
        (point,) = likelihood.at((summit.point.coefficients + summit.step)[None], informed=1)
        summit = summit._replace(point=point, step=0 * summit.step)
    return Maximum(likelihood, coordinates, summit)


def fit_shift(blocks: Source[Block], rows: float, coefficients: Floats | None = None) -> Maximum:
    """The best intercept, on top of the offset and of `coefficients` held fixed."""

    def constant_only(block: Block) -> Block:
        offset = block.offset if coefficients is None else block.log_odds(coefficients)
        return Block(Matrix(np.ones((1, len(block.x)))), block.events, block.others, offset)

    near = None if coefficients is None else np.zeros(1)
    return fit_blocks(blocks.map(constant_only).keep(small=True), rows, 1, "ml", near=near)
