"""Tests between models, and the pairs for which there is none."""

import numpy as np
import pytest

import logitreport as lr
from tests.cases import TEST, agree, data_of, each_case
from tests.samples import patients

DATA = patients().assign(twice=lambda frame: 2 * frame["x"])


def pair(first, second, data=DATA, **options):
    return {text: lr.fit(text, data, **options) for text in (first, second)}


def compared(models):
    return lr.compare(models).tests().iloc[0]


@each_case("inference", "nested")
def test_nested_models_as_anova_in_either_order(case):
    for order in ((case["smaller"], case["formula"]), (case["formula"], case["smaller"])):
        found = compared(pair(*order, data_of(case)))
        agree(found[list(TEST)], [case[name] for name in TEST], floor=1e-300)
        assert found["smaller"] == case["smaller"]


@pytest.mark.parametrize(
    ("smaller", "larger", "df"),
    [
        ("x + I(x^2)", "poly(x, 3)", 1),
        ("poly(x, 2)", "x + I(x^2) + I(x^3) + t", 2),
        ('I(g == "a")', "0 + g", 1),
        ("x + twice", "x + twice + g", 2),
        ("x", "twice + x + t", 1),
        ("1", "g * k", 5),
        ("I(x + 1e9)", "I(x + 1e9) * t", 2),
    ],
)
def test_nesting_is_judged_by_the_columns_not_their_names(smaller, larger, df):
    a, b = (lr.fit(f"y ~ {terms}", DATA) for terms in (smaller, larger))
    found = compared({"a": a, "b": b})
    agree(found[["statistic", "df"]], [2 * (b.log_likelihood - a.log_likelihood), df])


@pytest.mark.parametrize("options", [{"method": "firth"}, {"cluster": "clinic"}], ids=str)
def test_the_larger_models_method_is_used(options):
    expected = lr.fit("y ~ x + g", DATA, **options).term_tests().loc["g"]
    agree(compared(pair("y ~ x", "y ~ x + g", **options))[list(TEST)], expected)


@pytest.mark.parametrize("formulas", [("y ~ x", "y ~ g"), ("y ~ log(x)", "y ~ poly(x, 2)")])
def test_models_that_are_not_nested_have_no_test(formulas):
    assert compared(pair(*formulas))[list(TEST)].isna().all()


@pytest.mark.parametrize("formulas", [("y ~ t", "y ~ t + x"), ("y ~ z", "y ~ x")])
def test_different_rows_are_refused_even_where_the_counts_agree(formulas):
    data = DATA.copy()
    first, second = np.flatnonzero(data["y"])[:2]
    data.loc[first, "x"] = data.loc[second, "z"] = np.nan
    models = pair(*formulas, data)
    assert lr.compare(models).statistics()["aic"].isna().all()
    with pytest.raises(lr.LogitReportError, match="different rows"):
        compared(models)
