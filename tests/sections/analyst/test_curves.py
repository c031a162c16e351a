"""Profiles, curves and the worked examples."""

import pytest

import logitreport as lr
from tests.samples import simulated
from tests.sections.helpers import words


def test_an_aliased_pair_has_no_curves_and_is_collinear():
    model = lr.fit("mixed ~ sex + x + twice", simulated())
    text = words(model.report(sections=["curves", "checks"]))
    assert "There is no curve for x or twice" in text
    assert "Collinearity: look closer" in text
    with pytest.raises(lr.LogitReportError, match="no curve for x"):
        model.plot_curve("x")


def test_a_published_curve_without_a_range_says_how_to_get_its_odds_ratio():
    model = lr.from_coefficients("y ~ log(nodes+1)", {"Intercept": -1, "log(nodes+1)": 0.5})
    assert 'at={"nodes": [low, high]}, or give ranges' in words(model.report())


def test_a_group_without_a_curve_is_not_described():
    data = simulated().assign(twin=lambda rows: rows["arm"])
    text = words(lr.fit("bent ~ x + arm + twin", data).report(sections=["curves"]))
    assert "it runs from" in text and "from —" not in text
