"""Things that a reader must be told: a stable code and its values, worded for each audience."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Severity = Literal["warning", "serious"]

_MESSAGES = {
    "separation": (
        "The outcome is {kind} separated by {cause}, so ordinary maximum likelihood has no finite "
        "estimate. Firth's penalised likelihood was used instead, with the intercept re-estimated. "
        "The size of the affected odds ratios is very uncertain."
    ),
    "aliasing": (
        "Not estimable: {columns}. Each is empty or repeats what earlier terms already say. "
        "Remove the redundant term or merge levels."
    ),
    "few_events": (
        "There are {count:,.0f} {rarer} for {parameters:,} parameters ({ratio:.1f} each), so "
        "estimates may be unstable and too extreme. Use fewer terms or more data."
    ),
    "sparse_levels": (
        "Fewer than {minimum} events or non-events were seen in {levels}. Estimates that involve "
        "them are unstable; consider merging levels."
    ),
    "many_dropped": (
        "{dropped:,.0f} of {total:,.0f} rows ({share:.0%}) were dropped for missing values, most "
        "often in {variable}. Results may be biased unless those rows resemble the rest."
    ),
    "few_clusters": (
        "There are only {clusters:,} clusters. Cluster-robust intervals, though based on the t "
        "distribution, can be too narrow with fewer than {minimum}."
    ),
    "single_cluster": (
        "Some estimates of {terms} rest on a single cluster, so their cluster-robust errors cannot "
        "be measured, and they have no interval or test. Merge levels, or remove the term."
    ),
    "misfit": (
        "The model has the wrong shape for {variables}: the data bend far from it, so its risks "
        "and odds ratios can mislead. Fit a curve, such as rcs({example}, 4)."
    ),
    "extrapolation": (
        "Outside the observed data: {values}. The model has not been tested there, so treat "
        "those results with caution."
    ),
}


class FindingWarning(UserWarning):
    """The Python warning for a finding."""


@dataclass(frozen=True)
class Finding:
    code: str
    severity: Severity
    """A serious finding puts the main results in doubt, and fails `--strict`."""
    values: Mapping[str, Any] = field(default_factory=dict)

    @property
    def message(self) -> str:
        values = {
            key: _series(value) if isinstance(value, list | tuple) else value
            for key, value in self.values.items()
        }
        return _MESSAGES[self.code].format_map(values)


def _series(items: list[str] | tuple[str, ...], most: int = 8) -> str:
    more = f"; and {len(items) - most:,} more" if len(items) > most else ""
    return "; ".join(items[:most]) + more
