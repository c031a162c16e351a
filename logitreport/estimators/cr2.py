"""Bell and McCaffrey's bias-reduced sandwich (CR2), with its degrees of freedom.

All is in coordinates where the information is the identity. There a cluster has the rows Z, the
leverages H = ZZ' and the adjustment A = (I − H)^−½, and its corrected score is Z'Ar.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from logitreport.data.table import Floats
from logitreport.estimators.cluster_rows import ClusterRows, by_size, dense
from logitreport.estimators.coefficients import Coefficients
from logitreport.estimators.degrees_of_freedom import Satterthwaite
from logitreport.estimators.sandwich import require_two, symmetric_root
from logitreport.rows.source import Source
from logitreport.sample.chunks import Chunk

_SERIES = (35 / 128, 5 / 16, 3 / 8, 1 / 2, 1)
_SERIES_BELOW = 5e-4
"""Under this leverage, those terms of (1 − h)^−½ are exact to rounding."""
_SINGULAR = 1e-9
_MOST_WORK = 5e8


class _Batch(NamedTuple):
    rows: Any
    """Those of equally large clusters, one cluster after another, in working coordinates."""
    adjustments: Floats

    def times(self, columns: Floats) -> Floats:
        product = self.rows @ columns
        return np.reshape(product, (*self.adjustments.shape[:2], -1))


@dataclass(frozen=True, eq=False)
class _Clusters:
    batches: list[_Batch]
    root: Floats
    count: int
    meat: Floats
    concentration: Floats
    """The sum of F²(I − F)⁻¹ over the clusters' informations F."""
    alone: Floats
    """The projection on the directions that a single cluster determines."""


def _adjustments(leverages: Floats) -> tuple[Floats, Floats | None]:
    """Gives (I − H)^−½ where it exists, and the eigenvectors where it does not."""
    identity = np.eye(leverages.shape[1])
    large = np.einsum("gii->g", leverages) > _SERIES_BELOW
    found, small = np.empty_like(leverages), leverages[~large]
    series = _SERIES[0] * small + _SERIES[1] * identity
    for term in _SERIES[2:]:
        series = series @ small + term * identity
    found[~large] = series
    values, vectors = np.linalg.eigh(leverages[large])
    singular = (values > 1 - _SINGULAR)[:, None]
    factors = ~singular / np.sqrt((1 - values[:, None]).clip(_SINGULAR))
    found[large] = (vectors * factors) @ vectors.swapaxes(1, 2)
    if not singular.any():
        return found, None
    lost = np.zeros_like(found)
    lost[large] = vectors * singular
    return found, lost


def _cross(stack: Floats) -> Floats:
    rows = stack.reshape(-1, stack.shape[-1])
    return np.asarray(rows.T @ rows)


def _adjusted(gathered: ClusterRows, root: Floats, step: Floats) -> _Clusters:
    ((clusters, rows),) = gathered.reduced().pieces
    meat, concentration, alone = np.zeros((3, root.shape[1], root.shape[1]))
    batches, count = [], 0
    for members in by_size(clusters, len(root)):
        own = rows[members.ravel()]
        z = np.reshape(own[:, :-1] @ root, (*members.shape, -1))
        residuals = dense(own[:, -1:]).reshape(members.shape) - z @ step
        leverages = z @ z.swapaxes(1, 2)
        adjustments, lost = _adjustments(leverages)
        adjusted = adjustments @ z
        meat += _cross(np.einsum("gi,gij->gj", residuals, adjusted))
        flat = adjusted.reshape(-1, len(step))
        concentration += flat.T @ (leverages @ adjusted).reshape(flat.shape)
        if lost is not None:
            alone += _cross(lost.swapaxes(1, 2) @ z)
        batches.append(_Batch(own[:, :-1], adjustments))
        count += len(members)
    return _Clusters(batches, root, count, meat, concentration, alone)


def _paired(left: Floats, right: Floats) -> float:
    """Sums tr(LR) + tr(L)·tr(R) over two stacks of matrices."""
    traces = np.einsum("gii->g", left) @ np.einsum("gii->g", right)
    return float(np.einsum("gij,gji->", left, right) + traces)


def _between(shifts: Floats) -> float:
    """Sums `_paired` of B'C with itself over all pairs B, C of a stack, by the shorter way."""
    count, width, size = shifts.shape
    if count > width:
        moments = _cross(shifts.reshape(count, -1)).reshape(width, size, width, size)
        return float(np.vdot(moments, moments) + np.einsum("isjt,itjs->", moments, moments))
    products = _cross(shifts.swapaxes(0, 1).reshape(width, -1)).reshape(count, size, count, size)
    traces = np.einsum("gshs->gh", products)
    return float(np.vdot(traces, traces) + np.einsum("gsht,gths->", products, products))


def _hotelling(clusters: _Clusters, directions: Floats) -> float:
    """The degrees of freedom of the Wishart that varies as much as these directions' sandwich.

    For one direction they are Satterthwaite's. The directions are orthonormal columns. Where
    the pairs of clusters would take too long, each cluster's own leverage bounds their part.
    """
    width, size, count = len(directions), len(directions.T), clusters.count
    exact = count * min(count, width) * width**2 * size <= _MOST_WORK
    working, within, bound, shifts = clusters.root @ directions, 0.0, 0.0, []
    for batch in clusters.batches:
        plain = batch.times(working)
        adjusted = batch.adjustments @ plain
        # The traces are the same from either side, so the smaller products are taken.
        if size > plain.shape[1]:
            own, mixed = plain @ plain.swapaxes(1, 2), plain @ adjusted.swapaxes(1, 2)
            shares = np.einsum("gii->g", own) @ np.einsum("gij,gij->g", adjusted, adjusted)
            bound += float(np.vdot(mixed, mixed) + shares)
        else:
            own = plain.swapaxes(1, 2) @ plain
            bound += _paired(own, adjusted.swapaxes(1, 2) @ adjusted)
        within += _paired(own, own)
        if exact:
            shifts.append(batch.times(clusters.root).swapaxes(1, 2) @ adjusted)
    if exact:
        stack = np.concatenate(shifts)
        own = stack.swapaxes(1, 2) @ stack
        # A leverage very near 1 would leave nothing of the difference but rounding.
        if (itself := _paired(own, own)) < 1e9 * within:
            return size * (size + 1) / (within + _between(stack) - itself)
    return size * (size + 1) / bound


def _solved(clusters: Source[_Clusters], seen: Floats, questions: Sequence[Floats]) -> list[float]:
    # Only these numbers come back, since a cluster may be one patient.
    found = clusters.sum(lambda each: [_hotelling(each, seen @ asked) for asked in questions])
    return list(found)


def corrected(
    chunks: Source[Chunk], beta: Floats, root: Floats, step: Floats | None = None
) -> tuple[Coefficients, Satterthwaite, int]:
    """Gives the estimate with its covariance, its degrees of freedom and the number of clusters.

    `root` is that of the inverse information. From `beta`, root·`step` leads to the maximum.
    """
    step = np.zeros(root.shape[1]) if step is None else step
    gathered = chunks.pooled(partial(ClusterRows.of, coefficients=beta))
    clusters = gathered.pooled(partial(_adjusted, root=root, step=step))
    count, meat, concentration, alone = clusters.sum(
        lambda each: (each.count, each.meat, each.concentration, each.alone)
    )
    require_two(count)
    sizes, axes = np.linalg.eigh(alone)
    unseen, seen = axes[:, sizes > 0.5], axes[:, sizes <= 0.5]
    shares, axes = np.linalg.eigh(seen.T @ concentration @ seen)
    seen = seen @ axes
    coefficients = Coefficients(
        beta + root @ step,
        root @ symmetric_root(meat),
        np.zeros((len(beta), 0)),
        np.zeros(0, np.intp),
        unseen=root @ unseen if unseen.size else None,
    )
    return coefficients, Satterthwaite(root @ seen, shares, partial(_solved, clusters, seen)), count
