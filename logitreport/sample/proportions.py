"""Recognises and checks an outcome that is the share of a row's people who had the event."""

from dataclasses import replace

import numpy as np

from logitreport.data.table import Floats, Numbers, Table
from logitreport.errors import DataError, OptionError
from logitreport.formula.evaluate import evaluate
from logitreport.formula.values import Mask
from logitreport.options import FitOptions
from logitreport.rows.source import Largest, Source
from logitreport.sample.outcome import Outcome, too_many_values, whole_counts

_SLACK = 1e-7
"""The error that single precision leaves in a proportion."""
_MOST_DECIMALS = 7


def with_trials(outcome: Outcome, rows: Source[Table], options: FitOptions) -> Outcome:
    """With frequency weights, an outcome that takes values between 0 and 1 is a proportion."""
    weights = options.frequency_weights
    if not weights or outcome.grouped:
        return outcome

    def some_values(table: Table) -> dict[float, None]:
        column = evaluate(outcome.expressions[0], table)
        if not isinstance(column, Numbers):
            return {}
        values = column.values[np.isfinite(column.values) & (column.values != 0)]
        distinct = np.unique(values[values != 1])
        return dict.fromkeys([*distinct[:6].tolist(), *distinct[-1:].tolist()])

    values = sorted(rows.sum(some_values))
    if not values or values[0] < 0 or values[-1] > 100:
        return outcome
    if values[-1] > 1:
        if len(values) > 6 or (len(values) > 2 and any(value % 1 for value in values)):
            raise DataError(
                f"{too_many_values(outcome.text, values)} If it is a percentage of "
                f'"{weights}", write I({outcome.text} / 100) ~ ...'
            )
        return outcome
    if options.event is None:
        return replace(outcome, trials=weights)
    if len(values) > 2:
        raise OptionError(f"{outcome.text} is the proportion who had the event. Drop event.")
    return outcome


def check_proportions(outcome: Outcome, rows: Source[Table]) -> None:
    """Each complete row's proportion, though it be rounded, must fit one count of events."""

    def precision(table: Table) -> tuple[Largest, int]:
        shares, sizes = _shares(outcome, table)
        decimals = Largest(_decimals(shares).max(initial=0))
        return decimals, int(np.count_nonzero(~_is_exact(shares, sizes)))

    decimals, rounded = rows.sum(precision)

    def check(table: Table) -> None:
        shares, sizes = _shares(outcome, table)
        fitting = _counts_that_fit(shares, sizes, float(decimals))
        # A column that was rounded to significant figures has fewer decimals in some rows.
        own = _counts_that_fit(shares, sizes, np.maximum(_decimals(shares), min(decimals, 2)))
        fitting = np.where(fitting == 0, own, fitting)
        doubtful = (fitting != 1) & ((decimals < _MOST_DECIMALS) | ~_is_exact(shares, sizes))
        if doubtful.any():
            row = int(doubtful.argmax())
            raise DataError(
                f"In row {table.row_numbers[row]} of {table.source}, {outcome.text} is "
                f"{shares[row]:.7g} of {sizes[row]:,.0f} individuals, which "
                f"{'is rounded and fits several counts' if fitting[row] else 'fits no count'} of "
                f'events. Check that "{outcome.trials}" is the denominator, and give the '
                "proportion unrounded, or the counts as cbind(events, non_events)."
            )

    if rounded:
        rows.sum(check)


def _shares(outcome: Outcome, table: Table) -> tuple[Floats, Floats]:
    sizes = whole_counts(table.columns[outcome.trials], outcome.trials, table)
    return outcome.shares(table), sizes


def _is_exact(shares: Floats, sizes: Floats) -> Mask:
    return np.asarray(np.abs(shares - np.round(shares * sizes) / sizes) <= _SLACK)


def _decimals(shares: Floats) -> Floats:
    decimals = np.full(len(shares), float(_MOST_DECIMALS))
    for places in reversed(range(_MOST_DECIMALS)):
        decimals[np.abs(shares - shares.round(places)) <= _SLACK * shares] = places
    return decimals


def _counts_that_fit(shares: Floats, sizes: Floats, decimals: Floats | float) -> Floats:
    margin = 0.5 * 10.0**-decimals + _SLACK
    low, high = (np.clip(shares + side * margin, 0, 1) * sizes for side in (-1, 1))
    return np.asarray(np.floor(high) - np.ceil(low) + 1)
