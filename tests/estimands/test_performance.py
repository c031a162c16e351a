"""Performance, validation, checks and descriptive tables against R."""

import numpy as np
import pandas as pd

from logitreport.checks import diagnostics
from logitreport.estimands import calibration
from logitreport.estimands.baseline import baseline
from logitreport.options import ReportOptions
from tests.cases import TEST, agree, data_of, each_case, fit_case, tables_agree

INTERVAL = ["estimate", "std_error", "conf_low", "conf_high"]
AT_THRESHOLD = ("sensitivity", "specificity", "ppv", "npv", "net_benefit", "net_benefit_all")


def interval(reference):
    return [reference[name] for name in INTERVAL]


def check_common(model, case, data=None):
    ours = model.performance(data)
    agree(ours.loc["auc", INTERVAL], interval(case["auc"]))
    agree(ours.loc["brier", "estimate"], case["brier"])
    thresholds = model.thresholds(case["thresholds"]["threshold"], data)
    tables_agree(thresholds, case["thresholds"], AT_THRESHOLD)
    return ours


@each_case("performance")
def test_apparent_performance(case):
    ours = check_common(fit_case(case), case)["estimate"]
    agree(ours[["tjur_r2", "nagelkerke_r2"]], [case["tjur_r2"], case["nagelkerke_r2"]])


@each_case("performance", "external")
def test_external_validation(case):
    model, data = fit_case(case), data_of(case, "new_data")
    ours = check_common(model, case, data)
    agree(ours.loc["calibration_slope", INTERVAL], interval(case["calibration_slope"]))
    agree(ours.loc["calibration_intercept", INTERVAL], interval(case["calibration_in_the_large"]))
    agree(ours.loc["observed_expected", "estimate"], case["observed_expected"])
    agree(ours.loc["nagelkerke_r2", "estimate"], case["val_prob"]["R2"])
    ranking, theirs = model._results.evaluation(data).ranking, case["calibration_curve"]
    curve = calibration.calibration_curve(ranking, 0.95, np.array(theirs["risk"]))
    tables_agree(curve, theirs, ("estimate", "conf_low", "conf_high"))


@each_case("performance")
def test_checks(case):
    known = fit_case(case)._results
    fitted, ranking = known.fit, known.apparent.ranking
    agree(diagnostics.hosmer_lemeshow(ranking), [case["hosmer_lemeshow"][name] for name in TEST])
    linearity = known.linearity
    for theirs in case.get("linearity", ()):
        agree(linearity.loc[theirs["variable"], list(TEST)], [theirs[name] for name in TEST])
    if "vif" in case:
        tables_agree(diagnostics.variance_inflation(fitted), case["vif"], ("gvif", "df"))
    if "influence" in case:
        ours = diagnostics.influence(fitted, 10)
        agree(ours["cooks_distance"], case["influence"]["cooks_distance"])
        # Ours is the line of the file, which has a header above the data.
        assert ours.index[0] == case["influence"]["row"][0] + 1
    riley = case["riley"]["adjusted"]
    agree(
        diagnostics.sample_size(fitted, known.likelihoods),
        [*riley["criteria"], riley["cox_snell_r2"]],
    )


@each_case("performance", "bootstrap")
def test_optimism_is_that_of_rms_within_simulation_error(case):
    ours = fit_case(case).validate(resamples=400, seed=1)
    theirs = pd.DataFrame(case["validate"]).set_index("measure")["optimism"]
    assert (ours["failed"] == 0).all()
    # About four standard errors of the mean of 400 resamples.
    assert abs(ours.loc["auc", "optimism"] - theirs["dxy"] / 2) < 0.006
    assert abs(ours.loc["nagelkerke_r2", "optimism"] - theirs["nagelkerke_r2"]) < 0.013
    assert abs(ours.loc["calibration_slope", "optimism"] - theirs["calibration_slope"]) < 0.035
    assert abs(ours.loc["brier", "optimism"] - theirs["brier"]) < 0.003


@each_case("performance", "tables")
def test_crude_and_adjusted_odds_ratios_as_finalfit(case):
    model = fit_case(case, inference="wald")
    continuous = model.odds_ratios().query("comparison.str.startswith('per')")["variable"]
    results = model._asked(per=dict.fromkeys(continuous, 1.0))
    for kind, ours in (("crude", results.crude_ratios), ("adjusted", results.odds_ratios)):
        for column in ("conf_low", "conf_high", "p_value"):
            agree(ours[column], case[kind][f"wald_{column}"])
        agree(ours["estimate"], case[kind]["estimate"])


@each_case("performance", "tables")
def test_baseline_table(case):
    model = fit_case(case)
    fitted = model._fit
    for theirs in case["baseline"]:
        by = theirs["by"] if theirs["by"] in fitted.design.variables else None
        ours = baseline(fitted, ReportOptions(exposure=by), model._results.group_counts, {})
        agree(ours.sizes[1:], theirs["n"])
        described = {each.variable: each for each in ours.variables}
        for variable in theirs["variables"]:
            if variable["variable"] not in fitted.design.variables:
                continue
            found = described[variable["variable"]]
            agree(found.standardised_difference, abs(variable["standardised_difference"]))
            if "counts" in variable:
                assert sorted(found.counts[1:].ravel()) == sorted(np.ravel(variable["counts"]))
            elif found.counts is None:
                agree([spread[1:4] for spread in found.spreads[1:]], variable["quartiles"])
                for name in ("mean", "sd"):
                    agree([getattr(spread, name) for spread in found.spreads[1:]], variable[name])


@each_case("performance", "case_control")
def test_prevalence_corrects_the_intercept_and_every_average(case):
    model = fit_case(case)
    tables_agree(model.coefficients(), case["coefficients"], ("estimate", "std_error"))
    check_common(model, case)
    risks = (
        model.marginal_effects().query("measure == 'risk'").set_index(["variable", "comparison"])
    )
    theirs = case["risks"]
    agree(
        risks.loc[list(zip(theirs["variable"], theirs["level"], strict=True)), "estimate"],
        theirs["estimate"],
    )
