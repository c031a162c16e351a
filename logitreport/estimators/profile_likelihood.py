"""Intervals and tests by the model's one method, computed when first asked for and remembered."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy import special

from logitreport.estimators.coefficients import Estimates
from logitreport.data.table import Floats
from logitreport.engine.fit import Fit
from logitreport.engine.profile import Profile
from logitreport.engine.scoring import Search
from logitreport.errors import NotAvailableError


class JointTest(NamedTuple):
    statistic: float
    """On the chi-squared scale."""
    df: int
    p_value: float


def needs_rows(what: str) -> NotAvailableError:
    return NotAvailableError(
        f"{what} needs the rows that the model was fitted to, and this model has none. "
        "Fit it to the data again with logitreport.fit."
    )


def _key(combinations: Floats) -> str:
    rows = ([f"{i}:{row[i]:.13g}" for i in np.flatnonzero(row)] for row in combinations)
    return "; ".join(" ".join(row) for row in rows)


@dataclass(frozen=True, eq=False)
class Inference:
    method: str
    """"likelihood", "wald", "robust", or "none" for a model without a covariance."""
    estimates: Estimates
    fit: Fit | None = None
    known: dict[str, float] = field(default_factory=dict)
    """Likelihood results by what was asked. A saved model keeps them, and so its tables."""

    def _solve(self, asked: dict[str, tuple[str, Floats, float]]) -> None:
        missing = {key: request for key, request in asked.items() if key not in self.known}
        if not missing:
            return
        if self.fit is None:
            raise needs_rows("A new likelihood-based interval or test")
        profile, basis = Profile(self.fit), self.fit.coordinates.basis

        def search(kind: str, combinations: Floats, value: float) -> Search[float]:
            working = combinations @ basis
            if kind == "bound":
                return profile.bound(working[0], value)
            return profile.statistic(working, np.full(len(working), value))

        results = profile.solve([search(*request) for request in missing.values()])
        self.known.update(zip(missing, results, strict=True))

    def table(
        self, combinations: Floats, shifts: Floats | float = 0.0, *, check: bool = True
    ) -> dict[str, Floats]:
        """The result vocabulary for `combinations`·β + `shifts`; with `check`, if estimable."""
        estimates = self.estimates
        usable = np.asarray(np.isfinite(combinations).all(axis=1))
        combinations = np.where(usable[:, None], combinations, 0)
        if check:
            usable &= estimates.estimable(combinations)
        shifts = np.where(usable, shifts, np.nan)
        errors = np.where(usable, estimates.contrast_errors(combinations), np.nan)
        table = estimates.wald(combinations @ estimates.coefficients + shifts, errors)
        if self.method != "likelihood":
            return table
        table["statistic"] **= 2
        asked, rows = {}, []
        for row in np.flatnonzero((errors > 0) & ~estimates.corrected(combinations)):
            # Multiples of one combination, such as a slope per 1 and per 10, share their results.
            scale = combinations[row, np.flatnonzero(combinations[row])[0]]
            direction, null = combinations[[row]] / scale, -shifts[row] / scale + 0.0
            name = _key(direction)
            keys = (f"low {name}", f"high {name}", f"test {name} = {null:.13g}")
            asked[keys[0]] = ("bound", direction, -estimates.critical)
            asked[keys[1]] = ("bound", direction, estimates.critical)
            asked[keys[2]] = ("test", direction, null)
            rows.append((row, scale, keys))
        self._solve(asked)
        for row, scale, (low, high, test) in rows:
            limits = [self.known[key] * scale + shifts[row] for key in (low, high)]
            table["conf_low"][row], table["conf_high"][row] = limits[:: 1 if scale > 0 else -1]
            table["statistic"][row] = self.known[test]
        table["p_value"] = special.chdtrc(1, table["statistic"])
        return table

    def joint(self, restrictions: Sequence[Floats]) -> list[JointTest]:
        """For each matrix of independent rows, the test that they are all zero."""
        if self.method == "likelihood":
            keys = [f"test {_key(matrix)} = 0" for matrix in restrictions]
            pairs = list(zip(keys, restrictions, strict=True))
            self._solve({key: ("test", matrix, 0.0) for key, matrix in pairs if len(matrix)})
            statistics = [self.known[key] if len(matrix) else 0.0 for key, matrix in pairs]
        else:
            statistics = [self.estimates.wald_statistic(m) if len(m) else 0.0 for m in restrictions]
        return [
            self.test(statistic, len(matrix))
            for statistic, matrix in zip(statistics, restrictions, strict=True)
        ]

    def test(self, statistic: float, df: int) -> JointTest:
        return JointTest(
            statistic if df else np.nan, df, self.estimates.joint_p_value(statistic, df)
        )
