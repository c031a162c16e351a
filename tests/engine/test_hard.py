"""Seeded hard problems, judged by SciPy's optimiser and by the dual linear program.

All 2,000 take a few minutes: set HARD_PROBLEMS=2000.
"""

import os

import numpy as np
import pytest

from tests.engine.hard import KINDS, faults, highest, problem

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


@pytest.mark.parametrize("seed", [2066, 2120, 2280, 2357, 2369, 2410, 5415])
def test_firths_limits_lie_on_the_highest_maximum(seed):
    assert faults(problem(seed), limits=True, thorough=True) == []


def test_a_maximum_far_from_the_first_is_found():
    """Large offsets hide this one at log-odds in the hundreds. The nearer one has −11.61."""
    case = problem(5415)
    top, _ = highest(case, np.array([650.0, -344, 183, -286, 76]), True)
    assert top > -8
    assert case.fit()._fit.scoring.maximum.solution.point.value == pytest.approx(top, abs=1e-7)


def test_what_rounding_hides_has_no_number_and_the_rest_is_right():
    """With weights of 10⁹, the information is singular where some slopes are held at zero."""
    found = faults(problem(5516), limits=True, thorough=True)
    assert [each for each in found if not each.startswith("missing: test")] == []
