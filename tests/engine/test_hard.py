"""Seeded hard problems, judged by SciPy's optimiser and by the dual linear program.

All 2,000 take a few minutes: set HARD_PROBLEMS=2000.
"""

import os

import pytest

from tests.engine.hard import KINDS, faults, problem

COUNT = int(os.environ.get("HARD_PROBLEMS", "100"))


@pytest.mark.parametrize("kind", KINDS)
def test_hard_problems(kind):
    seeds = range(KINDS.index(kind), COUNT, len(KINDS))
    found = {seed: faults(problem(seed), limits=seed % 500 < len(KINDS)) for seed in seeds}
    assert {seed: each for seed, each in found.items() if each} == {}


@pytest.mark.parametrize("seed", [493, 779, 1123, 1470, 6258])
def test_limits_beside_an_outlier_or_among_several_maxima(seed):
    assert faults(problem(seed), limits=True) == []


@pytest.mark.parametrize("seed", [395, 477, 512, 654, 657, 739, 1022, 1404, 1884, 4027, 4363])
def test_separation_where_rounding_could_hide_it_or_stall_the_fit(seed):
    assert faults(problem(seed), limits=False) == []
