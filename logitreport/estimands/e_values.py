"""VanderWeele and Ding's E-value: how strong a confounder must be to explain a ratio away."""

import math

from logitreport.estimators.estimates import Estimate


def e_value(ratio: float) -> float:
    strength = ratio if ratio >= 1 else 1 / ratio if ratio > 0 else math.inf + ratio
    return strength + math.sqrt(strength * (strength - 1))


def e_values(ratio: Estimate) -> tuple[float, float]:
    """Gives that of a risk ratio, and that of its limit nearer to 1, or 1 if it holds 1."""
    nearer = max(ratio.low, 1) if ratio.value >= 1 else min(ratio.high, 1)
    return e_value(ratio.value), e_value(nearer)
