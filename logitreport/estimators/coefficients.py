"""Coefficients with their covariance, and Wald inference. Nothing here needs rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import special

from logitreport.data.table import Floats


@dataclass(frozen=True, eq=False)
class Estimates:
    coefficients: Floats
    """Zero where aliased."""
    root: Floats | None
    """S with S·S' the covariance, from which a combination's variance loses no digits."""
    null: Floats
    """One column for each aliased coefficient: a change that moves no fitted row's log-odds."""
    aliased: NDArray[np.intp]
    level: float = 0.95
    df: int | None = None
    """The degrees of freedom of t, with clusters."""
    constant: Floats | None = None
    """After Firth's fit, the direction in which the intercept was then re-estimated."""
    contrast_root: Floats | None = None
    """With `constant`: Firth's own covariance, which holds for what that did not move."""
    unseen: Floats | None = None
    """Like `root`, for what rests on a single cluster, which robust errors cannot measure."""

    @cached_property
    def critical(self) -> float:
        tail = (1 + self.level) / 2
        return float(special.ndtri(tail) if self.df is None else special.stdtrit(self.df, tail))

    def estimable(self, combinations: Floats) -> NDArray[np.bool_]:
        leak, size = combinations @ self.null, np.abs(combinations) @ np.abs(self.null)
        return np.asarray((np.abs(leak) <= 1e-7 * size).all(axis=1))

    def corrected(self, combinations: Floats) -> NDArray[np.bool_]:
        """Which combinations the re-estimated intercept moved."""
        if self.constant is None:
            return np.zeros(len(combinations), bool)
        moved, size = combinations @ self.constant, np.abs(combinations) @ np.abs(self.constant)
        return np.asarray(np.abs(moved) > 1e-7 * size)

    def errors(self, combinations: Floats) -> Floats:
        if self.root is None:
            return np.full(len(combinations), np.nan)
        errors: Floats = np.linalg.norm(combinations @ self.root, axis=1)
        if self.unseen is not None:
            errors[np.linalg.norm(combinations @ self.unseen, axis=1) > errors / 2] = np.nan
        return errors

    def contrast_errors(self, combinations: Floats) -> Floats:
        errors = self.errors(combinations)
        if self.contrast_root is None:
            return errors
        firth = np.linalg.norm(combinations @ self.contrast_root, axis=1)
        return np.where(self.corrected(combinations), errors, firth)

    def wald(self, estimate: Floats, error: Floats) -> dict[str, Floats]:
        with np.errstate(divide="ignore", invalid="ignore"):
            statistic = estimate / error
        tail = -np.abs(statistic)
        return {
            "estimate": estimate,
            "std_error": error,
            "statistic": statistic,
            "p_value": 2
            * (special.ndtr(tail) if self.df is None else special.stdtr(self.df, tail)),
            "conf_low": estimate - self.critical * error,
            "conf_high": estimate + self.critical * error,
        }

    def wald_statistic(self, combinations: Floats) -> float:
        """NaN if the covariance is too poor in rank, as with fewer clusters than restrictions."""
        root = self.root if self.contrast_root is None else self.contrast_root
        if root is None or np.isnan(self.errors(combinations)).any():
            return np.nan
        spread = combinations @ root
        sizes = np.linalg.norm(spread, axis=1) + 1e-300
        whitened, _, rank, _ = np.linalg.lstsq(
            spread / sizes[:, None], combinations @ self.coefficients / sizes, rcond=1e-12
        )
        too_many = self.df is not None and len(combinations) > self.df
        return np.nan if rank < len(combinations) or too_many else float(whitened @ whitened)

    def joint_p_value(self, statistic: float, df: int) -> float:
        """From chi-squared or, with clusters, from F."""
        if not df:
            return np.nan
        if self.df is None:
            return float(special.chdtrc(df, statistic))
        return float(special.fdtrc(df, self.df, statistic / df))

    def restriction(self, columns: list[int]) -> Floats:
        """The estimable combinations that are zero in the model without these columns."""
        picked = np.zeros((len(columns), len(self.coefficients)))
        picked[np.arange(len(columns)), columns] = 1
        leaks = self.null[columns]
        touched = leaks.any(axis=1)
        if not touched.any():
            return picked
        leaks = leaks[touched][:, leaks.any(axis=0)]
        scale = 1 / np.abs(leaks).max(axis=1)
        return np.vstack(
            [picked[~touched], complement(leaks * scale[:, None]) * scale @ picked[touched]]
        )


def complement(columns: Floats) -> Floats:
    """Orthonormal rows that span all that is orthogonal to these columns."""
    left, sizes, _ = np.linalg.svd(columns / (np.linalg.norm(columns, axis=0) + 1e-300))
    return np.asarray(left[:, np.count_nonzero(sizes > 1e-7) :].T)
