"""Formulas that give a wrong answer in silence when Python evaluates them."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import logitreport as lr
from tests.cases import agree
from tests.formula.frames import column, design, estimates, patients, refusal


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


@pytest.mark.parametrize(
    ("formula", "words"),
    [("y ~ age - 50", "I(age - 50)"), ("y ~ . - typo", '"typo"'), ("y ~ y + age", "outcome")],
)
def test_terms_that_nobody_means_are_refused(formula, words):
    assert words in refusal(lr.fit, formula, patients())


def test_the_left_side_is_an_expression():
    plain = estimates("y ~ age", patients())
    agree(estimates("1 - y ~ age", patients()), -plain)
    agree(estimates("y == 1 ~ age", patients()), plain)


@pytest.mark.parametrize("values", [["no", "yes"], [False, True]])
def test_text_or_booleans_with_a_gap_are_one_outcome(values):
    data = patients()
    coded = data.assign(y=[None, *(values[y] for y in data["y"][1:])])
    agree(estimates("y ~ age", coded), estimates("y ~ age", data[1:]))


@pytest.mark.parametrize(
    ("right", "names"),
    [
        ("age %in% g", ["Intercept", "age:g[a]", "age:g[b]", "age:g[c]"]),
        ("age + (x - 1)", ["age", "x"]),
        ("b:age", ["Intercept", "b[FALSE]:age", "b[TRUE]:age"]),
    ],
)
def test_columns_are_those_of_r(right, names):
    assert list(design(f"y ~ {right}", patients())) == names


def test_unused_and_emptied_levels_are_removed():
    data = patients()
    data["g"] = pd.Categorical(data["g"], ["unused", "a", "b", "c"])
    data.loc[data["g"] == "a", "x"] = np.nan
    assert list(design("y ~ g + x", data)) == ["Intercept", "g[c]", "x"]


def test_a_factor_with_one_level_is_refused():
    assert 'g is "a" in every row' in refusal(lr.fit, "y ~ g + x", patients(g="a"))


@pytest.mark.parametrize(
    "dtype",
    ["string", pd.ArrowDtype(pa.string()), pd.ArrowDtype(pa.dictionary(pa.int8(), pa.string()))],
)
def test_strings_of_digits_are_categories(dtype):
    data = patients().sort_values("k")
    data["k"] = pd.array(data["k"].astype(str).tolist(), dtype)
    assert list(design("y ~ k", data)) == ["Intercept", "k[2]", "k[3]"]


def test_numbers_in_an_object_column_are_numbers():
    assert column("x", x=pd.Series([Decimal("1.5"), 2, 3.25], dtype=object)) == [1.5, 2, 3.25]


def test_rows_go_by_position():
    data = patients().set_axis([7] * 120)
    data.iloc[3, data.columns.get_loc("x")] = np.nan
    assert lr.fit("y ~ x", data).n == 119


@pytest.mark.parametrize("name", ["C", "I", "log", "scale", "class", "Intercept", "age.years", "T"])
def test_any_name_is_an_ordinary_column(name):
    data = patients().rename(columns={"age": name})
    found = estimates(f"y ~ {name} + log({name})", data)
    agree(found, estimates("y ~ age + log(age)", patients()))
    assert found.index.is_unique


def test_levels_may_start_with_underscores():
    data = patients(g=lambda frame: "__" + frame["g"])
    assert list(design("y ~ g", data)) == ["Intercept", "g[__b]", "g[__c]"]


def test_an_unseen_level_lists_the_levels():
    model = lr.fit("y ~ g + factor(k)", patients())
    assert '"a", "b", "c"' in refusal(model.predict, {"g": "d", "k": 1})
    assert "1, 2, 3" in refusal(model.predict, {"g": "a", "k": "1"})
    assert "1, 2, 3" in refusal(model.predict, {"g": "a", "k": 4})


def test_an_incomplete_profile_keeps_its_row():
    model = lr.fit("y ~ g + x", patients())
    rows = [{"g": "a", "x": None}, {"g": "b", "x": 0}, {"g": None, "x": 0}]
    assert model.predict(rows)["probability"].isna().tolist() == [True, False, True]


def test_a_mean_is_that_of_the_fitted_data():
    model = lr.fit("y ~ I(age - mean(age))", patients())
    intercept, slope = model.coefficients(intervals=False)["estimate"]
    expected = intercept + slope * (30 - patients()["age"].mean())
    agree(model.predict({"age": 30})["log_odds"], [expected])


@pytest.mark.parametrize("code", ["open({!r}, 'w')", "I(open({!r}, 'w'))", "{{open({!r}, 'w')}}"])
def test_a_formula_never_runs(code, tmp_path):
    refusal(lr.fit, "y ~ " + code.format(str(tmp_path / "made")), patients())
    assert not list(tmp_path.iterdir())
