"""The functions of forcats, dplyr and patsy: R's fit, and all that is done with a model after."""

import re

import numpy as np
import pandas as pd
import pytest

import logitreport as lr
from tests.cases import agree, data_of, each_case, fit_case
from tests.formula.frames import column, design, estimates, patients, refusal


@each_case("formulas", "recodings")
def test_the_fit_is_that_of_r_and_is_replayed_for_new_rows(case, tmp_path):
    model = fit_case(case, inference="wald")
    assert model.n == case["n"]
    agree(-2 * model.log_likelihood, case["deviance"])
    table = model.coefficients(intervals=False)
    if "ordered_result" not in case["formula"]:
        agree(table["estimate"], case["estimates"])
    if "r_formula" not in case and "ordered_result" not in case["formula"]:
        levels = [re.findall(r"\)\[(.*)\]$", name) for name in table.index]
        for level, name in zip(levels, case["terms"], strict=True):
            assert name.endswith("".join(level))
    model.save(tmp_path / "model.json")
    rows = pd.read_csv(data_of(case)).iloc[np.array(case["rows"]) - 1]
    agree(lr.load(tmp_path / "model.json").predict(rows)["log_odds"], case["log_odds"])


def test_q_names_a_column_on_either_side():
    data = patients().rename(columns={"x": "a b", "y": "had it?"})
    agree(estimates('Q("had it?") ~ Q("a b")', data), estimates("y ~ x", patients()))
    assert "a b" not in "".join(design('Q("had it?") ~ . - Q("a b")', data))


def ratios(formula, data):
    table = lr.fit(formula, data, inference="wald").odds_ratios()
    return table.set_index(["variable", "comparison", "given"])["estimate"]


def test_interaction_has_the_odds_ratios_of_a_product():
    ours, product = (ratios(f"y ~ {right}", patients()) for right in ("interaction(g, b)", "g * b"))
    pd.testing.assert_series_equal(ours, product)


@pytest.mark.parametrize("empty_cell", ["", "a", "c"])
@pytest.mark.parametrize("others", ["+ x", "* x"])
def test_each_variable_of_an_interaction_has_its_own_test(empty_cell, others, tmp_path):
    data = patients(400)
    data = data[(data["g"] != empty_cell) | ~data["b"]]
    lr.fit(f"y ~ interaction(g, b) {others}", data).save(tmp_path / "model.json")
    ours = lr.load(tmp_path / "model.json").variable_tests()
    agree(ours, lr.fit(f"y ~ (g * b) {others}", data).variable_tests())


def test_cases_of_several_variables_are_compared_by_each_ones_values():
    table = ratios('y ~ case_when(b ~ "p", x > 0 ~ "q", TRUE ~ "r")', patients())
    assert table["x"].index.unique("comparison").tolist() == ["over 0 vs up to 0"]


@pytest.mark.parametrize("emptied", ["g", "x"])
def test_an_empty_cell_has_no_odds_ratio_and_no_risk(emptied):
    data = patients(400)
    data.loc[(data["g"] == "c") & data["b"], emptied] = None
    ours, product = (ratios(f"y ~ {r} + x", data) for r in ("interaction(g, b)", "g * b"))
    assert ours.isna().sum() == 2
    pd.testing.assert_series_equal(ours, product)
    model = lr.fit("y ~ interaction(g, b) + x", data)
    assert all(f.code != "aliasing" for f in model.findings)
    assert model.predict({"g": "c", "b": True, "x": 0})["probability"].isna().all()


@pytest.mark.parametrize(
    ("term", "comparisons"),
    [
        ('C(g, Treatment("b"))', ["a vs b", "c vs b"]),
        ('fct_collapse(g, rest = c("b", "c"))', ["rest vs a"]),
        ('case_when(age < 40 ~ "a", age < 60 ~ "b", TRUE ~ "c")', ["b vs a", "c vs a"]),
        ("between(age, 40, 60)", ["40 to 60 vs under 40 or over 60"]),
        ("as.logical(k - 1)", ["2 to 3 vs 1"]),
    ],
)
def test_odds_ratios_compare_the_new_groups(term, comparisons):
    model = lr.fit(f"y ~ {term}", patients())
    assert model.odds_ratios()["comparison"].tolist() == comparisons
    agree(model.odds_ratios()["estimate"], np.exp(model.coefficients()["estimate"].iloc[1:]))


def test_ntile_refuses_to_split_ties_and_its_remedy_works():
    values = [1, 2, 2, 2, 3, 4]
    message = refusal(column, "ntile(x, 3)", x=values)
    assert "rows where x is 2 would be split" in message
    assert column(message.partition("write ")[2].rstrip("."), x=values) == [1, 1, 1, 1, 2, 2]
    assert column("ntile(x, 3)", x=[5, 1, 1, 1, 3, 3, 9]) == [3, 1, 1, 1, 2, 2, 3]


def test_frequency_weights_count_in_how_common_a_level_is():
    data = patients(k=lambda frame: np.where(frame["g"] == "b", 9, 1))
    assert "fct_infreq(g)[b]" not in design("y ~ fct_infreq(g)", data, frequency_weights="k")


def test_a_published_equation_may_use_them():
    term = 'case_when(age < 40 ~ "young", age < 99 ~ "old")'
    model = lr.from_coefficients(
        f'y ~ C(g, Treatment("b")) + {term} + fct_rev(h)',
        {
            "Intercept": -1,
            'C(g, Treatment("b"))[T.a]': 0.5,
            f"{term}young": 2,
            "fct_rev(h)p": 4,
        },
        levels={"g": ["a", "b"], "h": ["p", "q"]},
    )
    agree(model.predict({"g": "a", "age": [30, 50], "h": "p"})["log_odds"], [5.5, 3.5])


@pytest.mark.parametrize(
    ("right", "words"),
    [
        ('fct_relevel(g, "B")', '"B" is not a level. Did you mean "b"?'),
        ('C(g, Treatment("z"))', '"z" is not a level'),
        ("C(g, Sum)", "Sum is not available"),
        ('C(g, levels=["a", "b"])', 'no level "c"'),
        ('fct_collapse(g, p = "a", q = "a")', "two new names"),
        ("as.logical(g)", 'I(g == "c")'),
        ("case_when(age < 40, 1)", "is not a case"),
        ("log(age ~ x)", "inside case_when()"),
        ("Q(age)", "in quotes"),
        ("interaction(g, 1)", "needs a column"),
        ("interaction(x, age, g)", "more than 2,500"),
        ("cut(age, seq(1, 9, 2, length.out = 5))", "Drop one"),
        ("trunc(" * 40 + "x" + ")" * 40, "too many steps"),
        ("case_when(" + "x > 0 ~ 1, " * 500 + "TRUE ~ 0)", "too many steps"),
        ("fct_relvel(g)", 'Did you mean "fct_relevel"?'),
        ("casewhen(b ~ 1)", 'Did you mean "case_when"?'),
    ],
    ids=lambda text: text[:30],
)
def test_errors(right, words):
    assert words in refusal(lr.fit, f"y ~ {right}", patients())


@pytest.mark.parametrize(
    "name", ["lag", "sin", "mad", "rank", "is.factor", "cummax", "expm1", "logit", "np.std", "sum"]
)
def test_another_function_is_not_taken_for_a_slip(name):
    message = refusal(lr.fit, f"y ~ {name}(x)", patients())
    assert "Did you mean" not in message and "Compute it as a column" in message
