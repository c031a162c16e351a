"""Wald, likelihood, Firth and robust inference against R."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import logitreport as lr
from tests.cases import BIRTHWT, TEST, TRIAL, VOCABULARY, agree, each_case, fit_case, tables_agree
from tests.samples import codes, two_arms


def estimable(table):
    return table.dropna(subset="estimate")


def at_90(table):
    return {"conf_low": table["conf_low_90"], "conf_high": table["conf_high_90"]}


@each_case("inference")
def test_wald_is_the_summary_of_glm(case):
    model = fit_case(case, inference="wald")
    tables_agree(estimable(model.coefficients()), case["wald"], VOCABULARY)
    if "term_tests_wald" in case:
        tables_agree(model.term_tests(), case["term_tests_wald"], TEST)


@each_case("inference")
def test_profile_limits_and_likelihood_ratio_tests(case):
    model = fit_case(case)
    tables_agree(estimable(model.coefficients()), case["likelihood"], VOCABULARY)
    narrower = estimable(fit_case(case, level=0.9).coefficients())
    tables_agree(narrower, at_90(case["likelihood"]), ("conf_low", "conf_high"))
    tables_agree(model.term_tests(), case["term_tests_likelihood"], TEST)
    theirs = pd.DataFrame(case["variable_tests"]).set_index("variable")
    tables_agree(model.variable_tests().loc[theirs.index], theirs, TEST)


@each_case("inference")
def test_contrasts_of_profiles(case):
    model = fit_case(case)
    for index, pair in enumerate(case.get("profiles", ())):
        ours = model.contrast(pair["a"], pair["b"]).loc["odds_ratio"]
        for column in VOCABULARY:
            is_ratio = column in ("estimate", "conf_low", "conf_high")
            agree(
                np.log(ours[column]) if is_ratio else ours[column], case["contrasts"][column][index]
            )
    assert model.n == case["fit"]["n"]


@each_case("inference")
def test_fit_statistics_describe_individuals(case):
    known = fit_case(case)._results
    ours, theirs = known.likelihoods, case["fit"]
    for name in ("log_likelihood", "deviance", "aic", "bic"):
        agree(getattr(ours, name), theirs[name])
    agree(known.null_test, [theirs["null_test"][name] for name in TEST], floor=1e-300)


@each_case("firth")
def test_firth_with_the_intercept_corrected(case):
    model = fit_case(case, method="firth")
    ours, theirs = model.coefficients(), pd.DataFrame(case["coefficients"])
    tables_agree(ours[1:], theirs[1:], VOCABULARY)
    narrower = fit_case(case, method="firth", level=0.9).coefficients()
    tables_agree(narrower[1:], at_90(theirs[1:]), ("conf_low", "conf_high"))
    agree(ours.iloc[0, :2], [case["flic_intercept"][name] for name in ("estimate", "std_error")])
    # logistftest drops one term at a time, which is type II only for a term in no interaction.
    tests = slice(-1 if "*" in case["formula"] else 0, None)
    tables_agree(model.term_tests()[tests], pd.DataFrame(case["term_tests"])[tests], TEST)
    agree(
        model._results.null_test,
        [case["null_test"][name] for name in TEST],
        floor=1e-300,
    )
    predicted = model.predict(case["new_rows"])
    agree(predicted["probability"], case["predictions"]["probability"])
    errors = (predicted["log_odds_high"] - predicted["log_odds"]) / special.ndtri(0.975)
    agree(errors, case["predictions"]["std_error_flic"])


@each_case("firth")
def test_firth_is_chosen_exactly_when_the_data_are_separated(case):
    model = fit_case(case, method="auto")
    found = [finding for finding in model.findings if finding.code == "separation"]
    if case["separation"] in (None, "none"):
        assert (model.method, found) == ("ml", [])
    else:
        assert model.method == "firth"
        assert found[0].values["kind"].startswith(case["separation"])


@each_case("robust")
def test_sandwich_and_survey_errors(case):
    model = fit_case(case, inference="sandwich")
    tables_agree(model.coefficients(), case["coefficients"], VOCABULARY)
    agree(model.covariance(), case["covariance"])
    theirs = pd.DataFrame(case["variable_tests"]).set_index("variable")
    ours = model.variable_tests().loc[theirs.index]
    tables_agree(ours, theirs, ("statistic", "df"))
    agree(ours["p_value"], theirs["f_p_value" if case["df"] else "p_value"], floor=1e-300)
    tables_agree(model.term_tests(), case["term_tests"], ("statistic", "df"))


def test_interval_and_p_value_agree():
    data = two_arms((5, 10), (9, 10))
    default, wald = (
        lr.fit("y ~ t", data, inference=name).odds_ratios().iloc[0] for name in (None, "wald")
    )
    g_test = stats.chi2_contingency([[5, 5], [9, 1]], False, "log-likelihood")
    agree(default["p_value"], g_test.pvalue)
    assert default["p_value"] < 0.05 and round(default["conf_low"], 2) == 1.06
    assert round(wald["p_value"], 3) == 0.074 and wald["conf_low"] < 1


@pytest.mark.parametrize("inference", ["likelihood", "wald"])
def test_a_tiny_p_value_is_not_zero(inference):
    row = lr.fit("y ~ t", two_arms((100, 500), (290, 500)), inference=inference).coefficients()
    square = row["statistic"].iloc[1] ** (2 if inference == "wald" else 1)
    assert 0 < row["p_value"].iloc[1] < 1e-30
    agree(row["p_value"].iloc[1], stats.chi2.sf(square, 1), floor=0)


def test_four_sites_give_t_with_three_degrees_of_freedom():
    model = lr.fit("pancreatitis ~ treatment", TRIAL, cluster="site", inference="sandwich")
    row = model.coefficients().iloc[1]
    agree(row["p_value"], 2 * stats.t.sf(abs(row["statistic"]), 3))
    agree(row["conf_high"], row["estimate"] + stats.t.ppf(0.975, 3) * row["std_error"])
    assert codes(model) == ["few_clusters"]


def test_a_variable_in_two_terms_is_tested_jointly():
    model = lr.fit("low ~ lwt + I(lwt^2)", BIRTHWT)
    assert round(model.variable_tests().loc["lwt", "p_value"], 3) == 0.039
