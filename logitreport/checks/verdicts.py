"""What may be said of a comparison. Both audiences read it from here, so they cannot disagree."""

import math
from typing import Any, Literal, NamedTuple

import pandas as pd

from logitreport.estimands.odds_ratios import Comparison, at_value, quartile_pair
from logitreport.sections.context import Context

Direction = Literal["higher", "lower", "unclear"]


class Estimate(NamedTuple):
    value: float
    low: float
    high: float
    p_value: float = math.nan

    @staticmethod
    def of(row: "pd.Series[Any]") -> "Estimate":
        return Estimate(*(float(row[c]) for c in ("estimate", "conf_low", "conf_high", "p_value")))

    def against(self, null: float) -> Direction:
        return "higher" if self.low > null else "lower" if self.high < null else "unclear"


class Absolute(NamedTuple):
    """Risks standardised over the sample. For a continuous variable, at two of its values."""

    comparison: Comparison
    high: Estimate
    low: Estimate
    difference: Estimate
    ratio: Estimate


class Verdict(NamedTuple):
    comparison: Comparison
    ratios: tuple[tuple[Comparison, Estimate], ...]
    """The odds ratio; with an interaction, one for each subgroup."""
    absolute: Absolute | None

    @property
    def direction(self) -> Direction:
        """Unclear unless the odds ratio and the difference both exclude no difference."""
        found = {ratio.against(1) for _, ratio in self.ratios}
        if self.absolute is not None:
            # Subgroups have no one odds ratio, so the overall risk ratio stands in for it.
            found = (
                {self.absolute.ratio.against(1)} if self.comparison != self.ratios[0][0] else found
            )
            found.add(self.absolute.difference.against(0))
        return found.pop() if len(found) == 1 else "unclear"

    @property
    def number_needed(self) -> tuple[int, int, int] | None:
        """People treated for one event more or fewer, with limits, rounded up as is usual."""
        if self.absolute is None or self.direction == "unclear":
            return None
        value, *limits = (math.ceil(1 / abs(x) - 1e-9) for x in self.absolute.difference[:3])
        return value, min(limits), max(limits)


def absolutes(context: Context, name: str) -> list[Absolute]:
    if context.effects is None:
        return []
    variable, table = context.variables[name], context.effects
    own = table[table["variable"] == name]
    risks, differences, ratios = (
        [Estimate.of(row) for _, row in own[own["measure"] == measure].iterrows()]
        for measure in ("risk", "risk_difference", "risk_ratio")
    )
    values = context.options.at.get(name, quartile_pair(variable))
    groups = variable.groups or [at_value(value) for value in values]
    kind: Literal["groups", "values"] = "groups" if variable.groups else "values"
    return [
        Absolute(Comparison(name, kind, group, groups[0]), risk, risks[0], difference, ratio)
        for group, risk, difference, ratio in zip(
            groups[1:], risks[1:], differences, ratios, strict=False
        )
    ]


def verdicts(context: Context, name: str) -> list[Verdict]:
    """One for each of the variable's comparisons, subgroups aside."""
    ratios: dict[Comparison, list[tuple[Comparison, Estimate]]] = {}
    for index, each in enumerate(context.compared):
        if each.variable == name:
            found = each, Estimate.of(context.ratios.iloc[index])
            ratios.setdefault(each._replace(given=()), []).append(found)
    absolute: list[Absolute | None] = [*absolutes(context, name), *[None] * len(ratios)]
    return [
        Verdict(each, tuple(found), own if own and math.isfinite(own.difference.value) else None)
        for (each, found), own in zip(ratios.items(), absolute, strict=False)
    ]
