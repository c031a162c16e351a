"""Expressions have R's meaning, where Python's would be wrong in silence."""

import numpy as np
import pytest

import logitreport as lr
from tests.cases import agree
from tests.formula.frames import column, patients, refusal


def test_a_caret_is_a_power():
    assert column("I(age^2)", age=[40, 3]) == column("I(age**2)", age=[40, 3]) == [1600, 9]


def test_logic_has_the_precedence_and_arithmetic_of_r():
    assert column("I(age > 50 & t)", age=[60, 60, 40, 40], t=[1, 0, 1, 0]) == [1, 0, 0, 0]
    assert column("I((age > 45) + (x > 1))", age=[40, 50, 50], x=[0, 0, 2]) == [0, 1, 2]
    assert column("I(-x^2)", x=[2, 3]) == [-4, -9]


def test_a_comparison_with_a_missing_value_is_missing():
    assert column("I(x > 1)", x=[0, 2, None, 3]) == [0, 1, 1]
    data = {"g": ["a", "b", None, "a", "b", "b"]}
    model = lr.fit('I(g == "a") ~ 1', data)
    assert (model.n, model.n_events) == (5, 2)


def test_logic_is_missing_only_where_the_gap_matters():
    a, b = [None, None, True, False, True], [False, True, True, True, None]
    assert column("I(a & b)", a=[*a, True], b=[*b, True]) == [0, 1, 0, 1]


def test_scaling_ignores_a_missing_value():
    assert column("center(x)", x=[1, 3, None, 5]) == [-2, 0, 2]
    assert column("scale(x)", x=[1, 3, None, 5]) == [-1, 0, 1]


@pytest.mark.parametrize("value", [0, -1])
def test_an_undefined_logarithm_names_the_term_and_the_rows(value):
    message = refusal(column, "log(x)", x=[1, value, 3, value])
    assert message.startswith("log(x) is infinite or undefined in the data, rows 2, 4.")


def test_small_integers_do_not_wrap():
    assert column("I(age^2)", age=np.array([100, 40], "int8")) == [10_000, 1600]
    assert column("I(age - 50)", age=np.array([40, 60], "uint8")) == [-10, 10]


def test_a_mean_is_that_of_the_fitted_data():
    model = lr.fit("y ~ I(age - mean(age))", patients())
    intercept, slope = model.coefficients(intervals=False)["estimate"]
    expected = intercept + slope * (30 - patients()["age"].mean())
    agree(model.predict({"age": 30})["log_odds"], [expected])


@pytest.mark.parametrize("code", ["open({!r}, 'w')", "I(open({!r}, 'w'))", "{{open({!r}, 'w')}}"])
def test_a_formula_never_runs(code, tmp_path):
    refusal(lr.fit, "y ~ " + code.format(str(tmp_path / "made")), patients())
    assert not list(tmp_path.iterdir())
