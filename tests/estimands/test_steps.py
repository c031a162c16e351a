"""Odds ratios per SD, per IQR and per doubling, and pinning them for other models."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import logitreport as lr
from logitreport.estimands.contrasts import contrasts, pinned
from logitreport.options import ContrastOptions

ROOT = Path(__file__).parents[2]
CASES = json.loads((ROOT / "tests/reference/steps.json").read_text())["cases"]
NUMBERS = ["estimate", "conf_low", "conf_high", "p_value"]
COHORT = pd.read_csv(ROOT / "examples/data/nhefs.csv")
YOUNG = COHORT[COHORT["age"] < 50]


def fit(terms, data=COHORT):
    return lr.fit(f"death ~ {terms}", data)


def labels(model, **options):
    return model.odds_ratios(**options)["comparison"].tolist()


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_a_step_agrees_with_r(case):
    model = lr.fit(case["formula"], ROOT / case["data"])
    per = {case["variable"]: case["per"]} if case["per"] else {}
    row = model.odds_ratios(per=per).iloc[0]
    np.testing.assert_allclose(row[NUMBERS].astype(float), [case[x] for x in NUMBERS], rtol=1e-6)
    assert contrasts(model._fit, ContrastOptions(per=per))[0].unit == pytest.approx(case["size"])


def test_one_word_is_for_all_that_can_take_it():
    model = fit("age + log(weight) + rcs(cigarettes, 3) + sex", COHORT)
    usual = labels(model)
    assert labels(model, per="sd") == ["per SD (12.2)", *usual[1:]]
    assert labels(model, per="IQR") == ["per IQR (20)", *usual[1:]]
    assert labels(model, per="doubling") == [usual[0], "per doubling", *usual[2:]]
    assert labels(model, per="sd", at={"age": [40, 60]})[0] == "60 vs 40"


@pytest.mark.parametrize(
    ("terms", "label"),
    [
        ("scale(age)", "per SD (12.2)"),
        ("standardize(age)", "per SD (12.2)"),
        ("scale(age, scale = FALSE)", "per 10"),
        ("scale(age, center = FALSE)", "per 10"),
        ("scale(age, 40, 5)", "per 10"),
        ("scale(log(age))", "per SD of log (×1.33)"),
        ("log(age, 2)", "per doubling"),
        ("log2(age) * sex", "per doubling"),
        ("log(age)", "53 vs 33"),
        ("log2(age + 1)", "53 vs 33"),
        ("log2(age) + age", "53 vs 33"),
        ("poly(log2(age), 2)", "53 vs 33"),
        ("scale(age) + I(scale(age)^2)", "53 vs 33"),
    ],
)
def test_the_formula_sets_the_default(terms, label):
    assert labels(fit(terms))[0] == label


@pytest.mark.parametrize(
    ("terms", "per", "message"),
    [
        ("age", "doubling", r"Write log2\(age\)"),
        ("log(age + 1)", "doubling", "logarithm alone"),
        ("log(age) + offset(age / 100)", "doubling", "logarithm alone"),
        ("log(age)", "sd", '"doubling"'),
        ("rcs(age, 3)", "iqr", "is a curve"),
        ("I(age > 50)", "sd", "not continuous"),
        ("age", "sds", '"sd", "iqr" or "doubling"'),
    ],
)
def test_a_step_that_does_not_hold_is_refused(terms, per, message):
    with pytest.raises(lr.LogitReportError, match=message):
        fit(terms).odds_ratios(per={"age": per})


def test_a_spread_that_is_unknown_or_zero_is_refused():
    tied = COHORT.assign(age=(COHORT["age"] - 60).clip(0))
    with pytest.raises(lr.LogitReportError, match="IQR of 0"):
        fit("age", tied).odds_ratios(per={"age": "iqr"})
    equation = lr.from_coefficients("y ~ x", {"Intercept": 0, "x": 1}, ranges={"x": [0, 9]})
    with pytest.raises(lr.LogitReportError, match="no known IQR"):
        equation.odds_ratios(per={"x": "iqr"})


def test_pinned_options_make_other_models_compare_the_same():
    terms = "age * quit + rcs(weight, 3) + scale(log(systolic)) + cigarettes"
    full, other = fit(terms), fit(terms, YOUNG)
    options = ContrastOptions(per="sd", at={"cigarettes": (10, 20)})
    same = pinned(full._fit, options)
    wanted = contrasts(full._fit, options)
    assert contrasts(other._fit, options) != wanted
    assert contrasts(other._fit, same) == contrasts(full._fit, same) == wanted
    assert pinned(other._fit, same) == same
    quartiles = next(each.label for each in wanted if each.variable == "weight")
    reshaped = fit("rcs(age, 3) + weight", YOUNG)
    assert labels(reshaped, per=same.per, at=same.at) == ["53 vs 33", quartiles]
    text = reshaped.report(per=same.per, exposure="age").to_markdown()
    assert "53 vs 33" in text


def test_compared_models_share_their_steps_and_quartiles():
    models = {
        "curve": fit("rcs(age, 3) + log(weight)"),
        "all": fit("age + log(weight)"),
        "young": fit("age + log(weight)", YOUNG),
    }
    found = lr.compare(models).odds_ratios(per={"age": "sd"})["comparison"].tolist()
    assert found[::2] == ["53 vs 33", "per SD (12.2)", "per SD (12.2)"]
    assert len(set(found[1::2])) == 1
    with pytest.raises(lr.LogitReportError, match="logarithm alone"):
        lr.compare(models).odds_ratios(per={"age": "doubling"})


def test_a_logarithm_is_compared_per_doubling_if_an_earlier_models_is():
    models = {terms: fit(terms) for terms in ("log2(age)", "log(age)", "rcs(age, 3)")}
    found = lr.compare(models).odds_ratios()["comparison"].tolist()
    assert found == ["per doubling", "per doubling", "53 vs 33"]


def test_saved_models_of_different_rows_can_be_compared(tmp_path):
    models = {"all": fit("rcs(age, 3)"), "young": fit("rcs(age, 3)", YOUNG)}
    models["young"].save(tmp_path / "young.json")
    found = lr.compare(models | {"young": lr.load(tmp_path / "young.json")}).odds_ratios()
    assert found["comparison"].tolist() == [labels(each)[0] for each in models.values()]
    assert found["conf_low"].notna().all()


def test_reports_and_saved_models_word_the_step(tmp_path):
    model = fit("scale(age) + log2(systolic) + sex")
    model.save(tmp_path / "model.json")
    saved = lr.load(tmp_path / "model.json")
    pd.testing.assert_frame_equal(saved.odds_ratios(), model.odds_ratios())
    for each in (model, saved):
        report = each.report(units={"age": "years"}, exposure="systolic")
        assert "per doubling" in report.number("odds_ratio", "systolic")
        assert "per SD (12.2\u00a0years)" in report.number("odds_ratio", "age")
        assert "odds ratio per doubling," in report.to_markdown()
