"""Verdicts follow the test that bears on them."""

import pytest

import logitreport as lr
from logitreport.estimands.hypotheses import subgroup_p_value
from tests.samples import simulated
from tests.sections.helpers import words


def test_a_joint_interaction_test_is_stated_once_and_lent_to_no_comparison():
    model = lr.fit("mixed ~ arm * sex", simulated())
    text = words(model.report(exposure="arm", sections=["key-results"]))
    assert text.count("test of interaction") == text.count("joint test of interaction") == 1
    assert "Adjusted for sex" not in text
    assert [each.differs for each in model._asked().verdict("arm").conclusions] == [False, True]


def test_a_comparisons_own_interaction_test_is_that_of_its_coefficient():
    model = lr.fit("mixed ~ arm * sex", simulated(), inference="wald")
    own = [c for c in model._asked().contrasts if c.label == "b vs a"]
    expected = model.coefficients()["p_value"]["arm[b]:sex[M]"]
    assert subgroup_p_value(model._fit, own) == pytest.approx(expected, rel=1e-8)
