"""Reports on awkward models must not say more, or less, than the data do."""

import functools
import json
import warnings

import numpy as np
import pandas as pd
import pytest
from logitreport.analysis import calibration, checks, performance
from scipy import special

import logitreport as lr
from logitreport.checks.verdicts import verdicts
from logitreport.document.select import find
from logitreport.estimands.odds_ratios import comparisons, subgroup_p_value
from logitreport.estimands.ranking import Ranking, own_ranking
from logitreport.options import ComparisonOptions
from logitreport.sections.clinician.trends import variation
from tests.cases import BIRTHWT, ROOT, TRIAL
from tests.sections.helpers import cells, trial, words

pytestmark = pytest.mark.filterwarnings("ignore::logitreport.FindingWarning")
KEY = ["key-results"]


@functools.cache
def simulated(size=3000):
    random = np.random.default_rng(4)
    x, arm, sex = random.uniform(0, 10, size), *(random.choice([*s], size) for s in ("abc", "FM"))
    log_odds = {
        "bent": -2 + 0.12 * (x - 5) ** 2,
        "slight": -1 + 0.015 * (x - 5) ** 2,
        "mixed": -1 + 0.8 * (arm == "b") + 2.0 * (arm == "c") * (sex == "M"),
    }
    outcomes = {name: random.random(size) < special.expit(each) for name, each in log_odds.items()}
    return pd.DataFrame({"x": x, "twice": 2 * x, "arm": arm, "sex": sex, **outcomes})


def codes(report):
    return [finding.code for finding in report.findings]


def test_a_joint_interaction_test_is_stated_once_and_lent_to_no_comparison():
    model = lr.fit("mixed ~ arm * sex", simulated())
    text = words(model.report(exposure="arm", sections=KEY))
    assert text.count("test of interaction") == text.count("joint test of interaction") == 1
    assert "Adjusted for sex" not in text
    context = model._context({"exposure": "arm"})
    said = [variation(context, each) for each in verdicts(context, "arm")]
    assert ["depends on" in each for each in said] == [False, True]


def test_a_comparisons_own_interaction_test_is_that_of_its_coefficient():
    model = lr.fit("mixed ~ arm * sex", simulated(), inference="wald")
    own = [c for c in comparisons(model._fitted, ComparisonOptions()) if c.label == "b vs a"]
    expected = model.coefficients()["p_value"]["arm[b]:sex[M]"]
    assert subgroup_p_value(model._fitted, own) == pytest.approx(expected, rel=1e-8)


def test_few_distinct_risks_have_a_group_each():
    groups = calibration.risk_groups(own_ranking(trial("pancreatitis ~ treatment")._fitted), 10)
    assert groups["observed"].tolist() == [27, 52]


def test_a_u_shape_is_curved_and_unclear_only_between_two_values():
    report = lr.fit("bent ~ rcs(x, 4)", simulated()).report(exposure="x")
    text = words(report)
    assert "varied with x (joint test, p < 0.001). The fitted relation is curved" in text
    assert "The result for these two values is unclear" in text
    assert "by way of a low of" in text
    heading, comparison = cells(report, "odds-ratios")
    assert (heading, comparison[-1]) == (["x", "", "<0.001"], "")


def test_gross_misfit_is_a_serious_finding_of_every_report(tmp_path):
    model = lr.fit("bent ~ x", simulated())
    assert not model.findings
    with pytest.warns(lr.FindingWarning, match="wrong shape for x"):
        (finding,) = model.report(sections=KEY).findings
    assert (finding.code, finding.severity) == ("misfit", "serious")
    model.save(tmp_path / "model.json")
    for each in (model, lr.load(tmp_path / "model.json")):
        assert "do not match the study well" in words(each.report(audience="clinician"))
    curved = lr.fit("bent ~ rcs(x, 4)", simulated())
    assert codes(lr.compare({"line": model, "curve": curved}).report()) == ["misfit"]


def test_a_certain_but_slight_bend_is_no_finding():
    fitted = lr.fit("slight ~ x", simulated(100_000))._fitted
    test = checks.linearity(fitted).loc["x"]
    assert test["p_value"] < 1e-9
    # The standard deviation of the square of a uniform on (-5, 5) is 7.45.
    assert test["departure"] == pytest.approx(0.015 * 7.45, abs=0.02)
    assert not checks.misfit(fitted)


def test_the_linearity_verdict_allows_for_the_number_of_tests():
    tests = checks.linearity(trial()._fitted)
    assert tests["adjusted_p_value"].tolist() == (2 * tests["p_value"]).clip(upper=1).tolist()


def test_a_missing_interval_is_not_read_as_no_difference():
    model = lr.fit("mixed ~ arm", simulated(), cluster="arm")
    for options in ({"exposure": "arm"}, {}):
        text = words(model.report(sections=[*KEY, "model"], **options))
        for phrase in ("— to —", "p = —", "compatible with no difference", "referred to F"):
            assert phrase not in text
        assert "These data give no" in text


def test_values_compared_outside_the_data_are_a_finding():
    at = {"age": [40, 150]}
    for method in (trial().odds_ratios, trial().marginal_effects):
        with pytest.warns(lr.FindingWarning, match="age = 150"):
            method(at=at)
    for audience in ("analyst", "clinician"):
        assert codes(trial().report(at=at, audience=audience)) == ["extrapolation"]
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        trial().odds_ratios(at={"age": [40, 60]})


@pytest.mark.parametrize(
    ("terms", "options", "present", "absent"),
    [
        ("treatment", {"cluster": "site"}, "602 observations", "individuals with"),
        ("treatment", {"sampling_weights": "age"}, "standardised to the population", "over the sa"),
        ("treatment", {"case_control": True, "prevalence": 0.1}, "conservative", "Events/N"),
        ("treatment", {"method": "firth"}, "far too narrow", "knots held"),
        ("treatment + offset(age / 100)", {}, "It has an offset", "Adjusted odds"),
        ("treatment", {}, "can be read as an effect", "other variables’"),
        ("treatment + rcs(age, 3)", {}, "knots held fixed", "It has an offset"),
    ],
)
def test_wording_is_true_to_the_model(terms, options, present, absent):
    model = trial(f"pancreatitis ~ {terms}", **options)
    text = words(model.report(exposure="treatment", randomised=True, resamples=10))
    assert present in text
    assert absent not in text


def test_a_resample_does_not_fail_because_one_measure_does(monkeypatch):
    monkeypatch.setattr(performance, "regression", lambda *_: None)
    report = lr.fit("low ~ lwt", BIRTHWT).report(resamples=10, sections=["performance"])
    assert "none of which failed" in words(report)
    assert "Calibration slope had no estimate in 10 of them" in words(report)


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


def test_external_validation_covers_performance_in_the_checklist():
    report = trial().report(
        validation=TRIAL, checklist="tripod", sections=["validation", "checklist"]
    )
    assert {row[0]: row[2] for row in cells(report, "checklist")}["23"] != "Not covered"


def test_cases_and_controls_units_of_levels_and_the_level_counted():
    data = pd.read_csv(ROOT / "examples/data/oesophagus.csv")
    model = lr.fit("cbind(cases, controls) ~ alcohol", data, case_control=True)
    cases, controls = data[data["alcohol"] == "40-79"][["cases", "controls"]].sum()
    rows = [row[:2] for row in cells(model.report(units={"alcohol": "g/day"}), "odds-ratios")]
    assert ["40-79\xa0g/day", f"{cases}/{controls}"] in rows
    report = lr.fit("low ~ smoke", BIRTHWT).report(sections=["participants"])
    assert cells(report, "baseline")[0][0] == "smoke: 1"


def test_findings_use_the_reports_labels():
    data = simulated().query("arm != 'c' or sex != 'M'")
    report = lr.fit("mixed ~ arm * sex", data).report(labels={"arm": "Group"}, sections=KEY)
    assert "Not estimable: Group: c × sex: M." in words(report)
    report = trial("pancreatitis ~ treatment + site").report(labels={"site": "Centre"}, sections=[])
    assert "separated by Centre = " in words(report).replace("! ", "")


def test_every_section_with_numbers_has_results(tmp_path):
    trial().report(exposure="treatment").save(tmp_path / "results.json")
    sections = json.loads((tmp_path / "results.json").read_text(encoding="utf-8"))["sections"]
    assert all(sections.values())
    (ratio,) = sections["key-results"]["odds_ratios"]
    assert ratio["estimate"] == trial().odds_ratios()["estimate"][0]


def test_an_option_that_slipped_under_labels_is_refused():
    with pytest.raises(lr.LogitReportError, match=r'"exposure" is an option.*above \[labels\]'):
        trial().report(labels={"exposure": "treatment"})


def test_many_levels_get_one_joint_sentence_and_two_comparisons():
    text = words(lr.fit("pancreatitis ~ site", TRIAL).report(exposure="site", sections=KEY))
    assert (text.count("joint test"), text.count("(odds ratio")) == (1, 2)


def test_small_things_read_well():
    report = trial().report(style="nejm", profiles={"age": 50})
    assert cells(report, "absolute-effects")[1][2] == "0.0 (reference)"
    assert cells(report, "profiles")[0][0] == "A. As chosen"
    assert "below −" not in words(report)
    assert [row[0] for row in cells(report, "thresholds")] == ["5%", "10%", "20%"]
    score = cells(report, "baseline")[-1]
    assert all(cell.count(".") == 3 for cell in score[1:-1])
    bent = lr.fit("bent ~ rcs(x, 4)", simulated()).report(sections=["performance"])
    assert "first beats" in find(bent.document, "decision").alt


def test_hopeless_predictions_do_not_overflow():
    ranking = Ranking(np.array([-1e6, 1e6]), np.array([5.0, 1.0]), np.array([1.0, 5.0]))
    with np.errstate(all="ignore", over="raise"):
        assert performance._nagelkerke(ranking, ranking.log_odds) == -np.inf


def test_key_results_do_not_call_fitted_rows_new():
    data = pd.read_csv(ROOT / "examples/data/pima_train.csv")
    report = lr.fit("diabetes ~ glucose + bmi + age", data).report(validation=data[1:])
    assert "no fair test" in words(report)
    assert "In new data, the model" not in words(report)
