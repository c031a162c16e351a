"""Seeded hard problems, and a judge of their fits that shares no code with the engine.

A problem is drawn in tame columns `z`, on a binary grid. The package is given them rescaled,
shifted and mixed by powers of two, which rounds nothing, so the judge can work in `z`.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import optimize, special

import logitreport as lr

KINDS = (
    "tiny",
    "rare",
    "scales",
    "outlier",
    "collinear",
    "offset",
    "weights",
    "quasi",
    "complete",
    "strong",
)
CRITICAL = special.chdtri(1, 0.05)


class Problem(NamedTuple):
    kind: str
    z: np.ndarray
    mix: np.ndarray
    """The package's design is z·mix."""
    y: np.ndarray
    weights: np.ndarray
    offset: np.ndarray

    def fit(self, **options):
        names = [f"x{index}" for index in range(1, len(self.mix))]
        data = pd.DataFrame((self.z @ self.mix)[:, 1:], columns=names)
        data = data.assign(y=self.y, w=self.weights, o=self.offset)
        terms = " + ".join(names + ["offset(o)"] * int(self.offset.any()))
        return lr.fit(f"y ~ {terms}", data, frequency_weights="w", **options)


def problem(seed):
    random, kind = np.random.default_rng(seed), KINDS[seed % len(KINDS)]
    while True:
        drawn = _draw(random, kind)
        if 0 < drawn.y.sum() < len(drawn.y) and np.linalg.matrix_rank(drawn.z) == len(drawn.mix):
            return drawn


def _draw(random, kind):
    width = random.integers(3 if kind == "collinear" else 2, 6)
    low, high = {"tiny": (width + 1, 13), "rare": (100, 600)}.get(kind, (12, 90))
    size = random.integers(low, high)
    z = np.round(random.normal(size=(size, width)) * 256) / 256
    binary = random.random(width) < 0.3
    z[:, binary] = z[:, binary] > random.uniform(0, 1)
    z[:, 0] = 1
    beta = random.normal(size=width) * (random.uniform(3, 12) if kind == "strong" else 1)
    beta[0] -= 6 * (kind == "rare")
    log_odds, mix = z @ beta, np.eye(width)
    weights, offset = np.ones(size), np.zeros(size)
    if kind == "offset":
        offset = random.choice([0, 30, -200]) + random.choice([1, 5, 20]) * random.normal(size=size)
        log_odds = log_odds + (offset - offset.mean()) * random.integers(2)
    y = (random.random(size) < special.expit(log_odds)) * 1
    if kind == "complete":
        y = (log_odds > np.median(log_odds)) * 1
    elif kind == "quasi":
        z[:, -1] = np.round(z[:, -1])
        y = np.where(z[:, -1] == 0, y, z[:, -1] > 0)
    elif kind == "outlier":
        z[random.integers(size), -1] = random.choice([-1, 1]) * 2.0 ** random.integers(6, 24)
    elif kind == "weights":
        weights = np.round(10 ** random.uniform(0, random.choice([3, 6, 9]), size))
    elif kind == "collinear":
        mix[1, 2], mix[2, 2] = 1, 2.0 ** -random.integers(5, 28)
    if kind == "scales" or (kind in ("quasi", "complete", "strong") and random.random() < 0.3):
        mix[0, 1:] = random.integers(2, size=width - 1) * 2.0 ** random.integers(0, 31, width - 1)
        mix[:, 1:] *= 2.0 ** random.integers(-40, 40, width - 1)
    return Problem(kind, z, mix, y, weights, offset)


def separated_rows(z, y):
    """By the dual program: a row is not separated if some zero sum of signed rows includes it."""
    signed = (z * (2 * y - 1)[:, None] / np.sqrt(np.abs(z).max(axis=1, keepdims=True))).T
    size = len(y)
    result = optimize.linprog(
        np.repeat([-1, 0], size),
        A_eq=np.hstack([signed, signed]),
        b_eq=np.zeros(len(signed)),
        bounds=[(0, 1)] * size + [(0, None)] * size,
    )
    return result.x[:size] < 0.5


def objective(case, beta, firth):
    """The log-likelihood, its gradient, and the information."""
    log_odds, sign = case.z @ beta + case.offset, 2 * case.y - 1
    value = case.weights @ special.log_expit(sign * log_odds)
    residuals = case.weights * sign * special.expit(-sign * log_odds)
    variance = case.weights * special.expit(log_odds) * special.expit(-log_odds)
    q, r = np.linalg.qr(case.z * np.sqrt(variance)[:, None])
    if firth:
        value += np.log(np.abs(r.diagonal()) + 1e-300).sum()
        residuals = residuals + (q**2).sum(axis=1) * (0.5 - special.expit(log_odds))
    return value, residuals @ case.z, r.T @ r


def highest(case, start, firth, free=None):
    """SciPy's BFGS from `start`, moving only along the columns of `free`."""
    free = np.eye(len(start)) if free is None else free
    best = objective(case, start, firth)[0]
    for _ in range(6):
        sizes, axes = np.linalg.eigh(free.T @ objective(case, start, firth)[2] @ free)
        axes = free @ axes / np.sqrt(np.abs(sizes) + 1e-3)

        def loss(moves, start=start, axes=axes):
            value, gradient, _ = objective(case, start + axes @ moves, firth)
            return -value, -gradient @ axes

        found = optimize.minimize(loss, np.zeros(len(sizes)), jac=True, options={"gtol": 1e-7})
        start, gain, best = start + axes @ found.x, -found.fun - best, -found.fun
        if gain < 1e-9:
            break
    return best, start


def faults(case, *, limits, thorough=False, **options):
    """What is wrong with the fit and, with `limits`, with its slopes' intervals and tests.

    With `thorough`, the judge looks far harder for other maxima of Firth's likelihood.
    """
    model = case.fit(**options)
    firth, found = model.method == "firth", []
    if not options:
        certain = separated_rows(case.z, case.y)
        kinds = [each.values["kind"] for each in model.findings if each.code == "separation"]
        expected = ["completely" if certain.all() else "quasi-completely"] * int(certain.any())
        if kinds != expected or firth != certain.any():
            return [f"separation: {kinds} for {expected}"]
    fit = model._fit.scoring.maximum
    # Before any correction of the intercept.
    beta = (case.mix.astype(np.longdouble) @ fit.coordinates.basis @ fit.beta).astype(float)
    flat = np.linalg.lstsq(case.z, -case.offset)[0]
    ours, (top, solution) = objective(case, beta, firth)[0], highest(case, beta, firth)
    slack = 1e-7 + 1e-14 * abs(top)
    if firth:
        top = max(top, *(highest(case, start, firth)[0] for start in (flat, 3 * beta)))
        top = max(top, rival(case)) if thorough else top
    if not top - ours < slack:
        return [f"maximum: {top - ours:.3g} short"]
    if not limits:
        return []
    table, unmix = model.coefficients(), np.linalg.inv(case.mix)
    covariance = np.linalg.pinv(objective(case, solution, firth)[2], rcond=1e-20)
    for index in range(1, len(beta)):
        row, held = table.iloc[index], unmix[index]
        free = np.linalg.svd(held[None])[2][1:].T
        for name, value, stated in (
            ("low", row["conf_low"], CRITICAL),
            ("high", row["conf_high"], CRITICAL),
            ("test", 0.0, row["statistic"]),
        ):
            if not np.isfinite([value, stated]).all():
                found.append(f"missing: {name} of x{index}")
                continue
            paths = ((solution, covariance @ held), (solution, held), (flat, held))
            starts = [at + path * (value - held @ at) / (held @ path) for at, path in paths]
            statistic = 2 * (top - max(highest(case, each, firth, free)[0] for each in starts))
            if firth and thorough:
                statistic = min(statistic, 2 * (top - rival(case, held, value)))
            # Firth's likelihood can have several maxima, of which the judge too may miss the best.
            error = stated - statistic if firth else abs(stated - statistic)
            if not error < 1e-5 * max(stated, 1) + 10 * slack:
                found.append(f"profile: {name} of x{index} is {statistic:.7g}, not {stated:.7g}")
    return found


def rival(case, held=None, value=0.0, tries=5000):
    """The best of Firth's likelihood, by BFGS from fits that give some rows a risk near a half."""
    random, (size, width) = np.random.default_rng(1), case.z.shape
    base, free = np.zeros(width), np.eye(width)
    if held is not None:
        base, free = held * value / (held @ held), np.linalg.svd(held[None])[2][1:].T
    x, offset, sign = case.z @ free, case.offset + case.z @ base, 2 * case.y - 1
    rows = random.integers(size, size=(tries, x.shape[1]))
    rows = rows[np.abs(np.linalg.det(x[rows])) > 1e-6]
    wanted = sign[rows] * np.log1p(2 * case.weights[rows]) - offset[rows]
    starts = base + np.linalg.solve(x[rows], wanted[..., None])[..., 0] @ free.T
    log_odds = starts @ case.z.T + case.offset
    values = special.log_expit(sign * log_odds) @ case.weights
    best = np.argsort(-values)[:500]
    roots = np.sqrt(case.weights * special.expit(log_odds[best]) * special.expit(-log_odds[best]))
    sizes = np.linalg.qr(roots[..., None] * case.z, "r").diagonal(axis1=1, axis2=2)
    values = values[best] + np.log(np.abs(sizes) + 1e-300).sum(axis=1)
    chosen = best[np.unique(-values.round(6), return_index=True)[1][:5]]
    return max(highest(case, start, True, free)[0] for start in starts[chosen])
