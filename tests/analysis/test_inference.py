"""Wald, likelihood, Firth and robust inference against R."""

import numpy as np
import pandas as pd
from logitreport.analysis import statistics
from scipy import special

from tests.cases import TEST, VOCABULARY, agree, each_case, fit_case, tables_agree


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
    fitted = fit_case(case)._fitted
    ours, theirs = statistics.likelihoods(fitted), case["fit"]
    for name in ("log_likelihood", "deviance", "aic", "bic"):
        agree(getattr(ours, name), theirs[name])
    agree(statistics.null_test(fitted), [theirs["null_test"][name] for name in TEST], floor=1e-300)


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
        statistics.null_test(model._fitted),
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
    model = fit_case(case)
    tables_agree(model.coefficients(), case["coefficients"], VOCABULARY)
    agree(model.covariance(), case["covariance"])
    theirs = pd.DataFrame(case["variable_tests"]).set_index("variable")
    ours = model.variable_tests().loc[theirs.index]
    tables_agree(ours, theirs, ("statistic", "df"))
    agree(ours["p_value"], theirs["f_p_value" if case["df"] else "p_value"], floor=1e-300)
    tables_agree(model.term_tests(), case["term_tests"], ("statistic", "df"))
