"""Shrinking a tally keeps to the bound that it states."""

import functools
from unittest import mock

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from logitreport.estimands.performance import auc, auc_error_bound
from logitreport.estimands.ranking import Ranking
from logitreport.rows import tally
from logitreport.rows.tally import Tally

quickly = settings(derandomize=True, max_examples=60, deadline=None)
partitions = st.lists(
    st.lists(
        st.tuples(st.floats(-4, 4) | st.sampled_from([0.0, 1.0]), st.integers(1, 9)), max_size=60
    ),
    min_size=1,
    max_size=6,
).filter(any)


def added(tallies, most=16):
    with mock.patch.multiple(tally, MOST_VALUES=most, GRID_STEP=0.25):
        return functools.reduce(
            lambda a, b: (a + b.shrunk()).shrunk(),
            tallies,
            Tally.of(np.zeros(0)) if tallies[0].shrinks_by == "rank" else tallies.pop(),
        )


def columns(pairs):
    return np.array(pairs, float).reshape(-1, 2).T


@quickly
@given(partitions)
def test_every_rank_is_within_the_slack_and_the_extremes_are_exact(parts):
    values, weights = columns([pair for part in parts for pair in part])
    everyone = np.sort(values.repeat(weights.astype(int)))
    small = added([Tally.of(*columns(part)) for part in parts])
    assert len(small.values) <= 16
    assert small.total == len(everyone)
    assert small.values[[0, -1]].tolist() == everyone[[0, -1]].tolist()
    positions = np.arange(len(everyone))
    farthest = np.minimum(positions + int(np.ceil(small.slack)), len(everyone) - 1)
    found = small.ranked(positions)
    assert ((everyone <= found) & (found <= everyone[farthest])).all()


@quickly
@given(partitions)
def test_few_values_stay_exact(parts):
    values, weights = columns([pair for part in parts for pair in part])
    small, shares = added([Tally.of(*columns(part)) for part in parts], 400), [0.1, 0.5, 0.75]
    assert small.slack == 0
    expected = np.quantile(values.repeat(weights.astype(int)), shares)
    np.testing.assert_allclose(small.quantiles(shares), expected, atol=1e-12)


@quickly
@given(partitions)
def test_a_grid_moves_values_and_the_auc_no_more_than_stated(parts):
    def on_grid(pairs):
        values, events = columns(pairs)
        return Tally(((values, np.column_stack([events, 10 - events])),), "grid")

    def ranking(found):
        return Ranking(found.values, *found.weights.T, slack=found.slack)

    exact = ranking(on_grid([pair for part in parts for pair in part]))
    binned = ranking(added([on_grid(part) for part in parts]))
    before, after = (each.log_odds.repeat(each.events.astype(int)) for each in (exact, binned))
    assert np.abs(before - after).max() <= binned.slack
    assert abs(auc(exact)[0] - auc(binned)[0]) <= auc_error_bound(binned) + 1e-12
