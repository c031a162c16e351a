"""Calibration and accuracy at the extremes."""

import numpy as np

from logitreport.estimands import calibration, performance
from logitreport.estimands.ranking import Ranking
from tests.sections.helpers import trial


def test_few_distinct_risks_have_a_group_each():
    groups = calibration.risk_groups(
        trial("pancreatitis ~ treatment")._results.apparent.ranking, 10
    )
    assert groups["observed"].tolist() == [27, 52]


def test_hopeless_predictions_do_not_overflow():
    ranking = Ranking(np.array([-1e6, 1e6]), np.array([5.0, 1.0]), np.array([1.0, 5.0]))
    with np.errstate(all="ignore", over="raise"):
        assert performance._nagelkerke(ranking, ranking.log_odds) == -np.inf
