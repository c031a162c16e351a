"""Estimates with their intervals and tests, in the vocabulary that every result keeps to."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from logitreport.data.table import Floats

VOCABULARY = ("estimate", "std_error", "statistic", "p_value", "conf_low", "conf_high")
Direction = Literal["higher", "lower", "unclear"]
DegreesOfFreedom = Floats | int | None
"""Those of t, for all estimates or for each. None stands for the normal distribution."""


def critical_value(level: float, df: DegreesOfFreedom = None) -> Floats:
    tail = (1 + level) / 2
    return np.asarray(special.ndtri(tail) if df is None else special.stdtrit(df, tail))


@dataclass(frozen=True, eq=False)
class Estimates:
    estimate: Floats
    std_error: Floats
    statistic: Floats
    conf_low: Floats
    conf_high: Floats
    df: DegreesOfFreedom = None
    chi_squared: bool = False
    """The statistics are likelihood ratios, and not z or t."""

    @staticmethod
    def wald(estimate: Floats, error: Floats, level: float, df: DegreesOfFreedom) -> "Estimates":
        margin = critical_value(level, df) * error
        with np.errstate(divide="ignore", invalid="ignore"):
            statistic = estimate / error
            return Estimates(estimate, error, statistic, estimate - margin, estimate + margin, df)

    @property
    def p_value(self) -> Floats:
        if self.chi_squared:
            return special.chdtrc(1, self.statistic)
        tail = -np.abs(self.statistic)
        return 2 * (special.ndtr(tail) if self.df is None else special.stdtr(self.df, tail))

    def transformed(self, function: Callable[[Floats], Floats]) -> "Estimates":
        """Maps the estimates and their limits. Errors and tests stay on the scale that they had."""
        with np.errstate(over="ignore"):
            estimate, low, high = map(function, (self.estimate, self.conf_low, self.conf_high))
        return replace(self, estimate=estimate, conf_low=low, conf_high=high)

    def columns(self) -> dict[str, Floats]:
        return {name: getattr(self, name) for name in VOCABULARY}


class Estimate(NamedTuple):
    """One row of a result."""

    value: float
    low: float = math.nan
    high: float = math.nan
    p_value: float = math.nan

    def against(self, null: float) -> Direction:
        return "higher" if self.low > null else "lower" if self.high < null else "unclear"


def estimates_in(frame: pd.DataFrame) -> list[Estimate]:
    columns = [name for name in ("estimate", "conf_low", "conf_high", "p_value") if name in frame]
    return [Estimate(*row) for row in frame[columns].to_numpy(float).tolist()]


class JointTest(NamedTuple):
    statistic: float
    """On the chi-squared scale."""
    df: int
    p_value: float

    @staticmethod
    def of(statistic: float, df: int, denominator: int | None) -> "JointTest":
        """Refers a statistic to chi-squared or, with degrees of freedom for a denominator, to F."""
        if not 0 < df <= (np.inf if denominator is None else denominator):
            return JointTest(np.nan, df, np.nan)
        if denominator is None:
            return JointTest(statistic, df, float(special.chdtrc(df, statistic)))
        return JointTest(statistic, df, float(special.fdtrc(df, denominator, statistic / df)))
