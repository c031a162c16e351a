"""What the analyst's report says."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import logitreport as lr
from logitreport.document.select import find
from tests.cases import BIRTHWT, ROOT, TRIAL
from tests.sections.helpers import cells, section_names, trial, words

PIMA = ROOT / "examples/data/pima_train.csv"
PUBLISHED = ("event ~ treated + I(age-50)", {"Intercept": -2, "treated": 0.7, "I(age-50)": 0.04})


def key_results(model, **options):
    return words(model.report(sections=["key-results"], **options))


def test_the_answer_comes_first_and_detail_last():
    assert section_names(trial().report()) == [
        *("overview", "key-results", "participants", "odds-ratios", "absolute-effects"),
        *("profiles", "curves", "performance", "checks", "model", "reading", "methods"),
    ]


def test_sections_are_picked_and_ordered_but_findings_stay():
    report = trial("pancreatitis ~ treatment + site").report(sections=["model", "odds_ratios"])
    assert section_names(report) == ["findings", "model", "odds-ratios"]
    assert words(report).count("quasi-completely separated") == 1
    with pytest.raises(lr.LogitReportError, match='Did you mean "checks"'):
        trial().report(sections=["check"])


def test_main_table_has_counts_reference_rows_and_readable_labels():
    model = trial("pancreatitis ~ treatment + I(age - 50) + C(sex)")
    report = model.report(units={"age": "years"}, sections=["odds-ratios", "model"])
    table = cells(report, "odds-ratios")
    assert table[1][:4] == ["Placebo", "52/307 (16.9)", "1 (reference)", "1 (reference)"]
    assert table[2][:3] == ["Indomethacin", "27/295 (9.2)", "0.49 (0.30–0.80)"]
    assert table[3][0] == "Age, per 10\xa0years"
    assert [row[0] for row in cells(report, "coefficients")] == [
        *("Intercept", "Treatment: indomethacin", "Age − 50", "Sex: male"),
    ]


def test_one_joint_p_value_for_a_variable_in_two_terms():
    report = lr.fit("low ~ lwt + I(lwt^2)", BIRTHWT).report(sections=["odds-ratios"])
    heading, (label, _, p_value), _ = cells(report, "odds-ratios")
    assert (heading, label, p_value) == (["Lwt", "", "0.039"], "140 vs 110", "")


def test_an_interaction_gives_subgroup_rows_at_real_values():
    labels = [
        row[0] for row in cells(trial("pancreatitis ~ treatment * age").report(), "odds-ratios")
    ]
    assert "Indomethacin vs placebo, at age 35" in labels
    assert "Interaction with age" in labels


def test_cause_and_number_needed_only_when_randomised():
    observed = key_results(trial(), exposure="treatment")
    assert "do not by themselves show cause" in observed
    assert "effect" not in observed
    assert "for every" not in observed
    randomised = key_results(trial(), exposure="treatment", randomised=True)
    assert "odds ratio 0.46, 95% CI 0.28–0.76; p = 0.002" in randomised
    assert (
        "one event fewer for every 13 people (95% CI 8–34) in the indomethacin group" in randomised
    )


def test_a_wide_interval_is_unclear_and_never_no_effect():
    text = key_results(trial(), exposure="sex", randomised=True)
    assert "The result is unclear" in text
    assert not re.search("no effect|no association|for every", text)


def test_the_result_is_unclear_if_either_interval_includes_no_difference():
    # The likelihood ratio has p = 0.044 here, and the test of the two risks 0.074.
    data = {"y": [1, 0] * 5 + [1] + [0] * 9, "treated": [0] * 10 + [1] * 10}
    text = key_results(lr.fit("y ~ treated", data), exposure="treated", randomised=True)
    assert "appeared lower" in text
    assert "one of the two intervals includes no difference" in text
    assert "for every" not in text


def test_worked_values_of_a_published_equation():
    profiles = {"Untreated": {"treated": 0, "age": 50}, "Treated": {"treated": 1, "age": 60}}
    text = words(lr.from_coefficients(*PUBLISHED).report(profiles=profiles))
    assert "−2 + 0.7×0 + 0.04×(50 − 50) = −2, so the odds are 0.1353" in text
    assert "−2 + 0.7×1 + 0.04×(60 − 50) = −0.9, so the odds are 0.4066" in text
    assert "there are no intervals" in text
    assert "the curve spans the profiles" in text
    assert "95%" not in text


def test_a_published_equation_without_profiles_or_ranges_says_why_it_has_no_curve():
    assert "There is no curve for" in words(lr.from_coefficients(*PUBLISHED).report())


def test_how_to_read_uses_the_models_own_numbers():
    model = lr.from_coefficients("y ~ x", {"Intercept": -1, "x": 0.6}, ranges={"x": [-5, 5]})
    text = words(model.report(profiles={"x": 2}, sections=["reading"]))
    assert "are 1.22, and the log-odds, their natural logarithm, are 0.20" in text
    assert "the rate is 15 percentage points per unit" in text
    assert "the scale is 1.67" in text
    assert "midpoint, lies at x = 1.667" in text
    assert "which is 0.248 for profile A" in text
    assert "midpoint" not in words(trial().report(sections=["reading"]))


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.floats(-3, 3), min_size=3, max_size=3), st.floats(1900, 2100))
def test_printed_arithmetic_adds_up(beta, year):
    coefficients = {
        "Intercept": beta[0] - 2000 * beta[1] / 50,
        "year": beta[1] / 50,
        "log(year)": beta[2],
    }
    model = lr.from_coefficients("y ~ year + log(year)", coefficients)
    report = model.report(profiles={"year": year}, sections=["profiles"])
    line = report.document.sections[0].blocks[-1].items[0].text.partition(", so")[0]
    line = re.sub(
        "×10([⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+)",
        lambda m: "e" + m[1].translate(str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")),
        line,
    )
    line = re.sub(r"log\((.*?)\)", lambda m: str(np.log(float(m[1]))), line)
    left, right = line.replace(",", "").replace("− ", "+ -").replace("−", "-").split(" = ")
    total = sum(np.prod([float(x) for x in term.split("×")]) for term in left.split(" + "))
    assert total == pytest.approx(float(right), abs=5.001e-4)


def test_observed_proportions_only_where_nothing_is_held_fixed():
    def caption(formula):
        return find(trial(formula).report(sections=["curves"]).document, "curve-age").caption

    assert "observed proportions" in caption("pancreatitis ~ treatment + age")
    held = caption("pancreatitis ~ treatment + age + sex")
    assert "Held fixed: sex\xa0=\xa0female" in held
    assert "observed proportions" not in held


def test_a_profile_outside_the_data_is_a_finding_shown_once():
    with pytest.warns(lr.FindingWarning, match="age at 120"):
        report = trial().report(profiles={"Very old": {"age": 120}})
    assert words(report).count("Outside the observed data") == 1
    assert "sex = female" in words(report)


def test_flow_and_missing_values():
    report = lr.fit("survived ~ age + sex", ROOT / "tests/reference/data/titanic.csv").report()
    assert "Of 1,309 people, 263 (20.1%) had a missing value" in words(report)
    assert "Only age had missing values." in words(report)


def test_a_case_control_report_gives_no_risks():
    data = ROOT / "examples/data/oesophagus.csv"
    model = lr.fit("cbind(cases, controls) ~ alcohol + tobacco", data, case_control=True)
    report = model.report(exposure="alcohol")
    assert not {"absolute-effects", "profiles", "curves"} & set(section_names(report))
    assert not re.search("Brier|calibration|estimated risk|Probability", words(report))


def test_an_apparent_calibration_slope_is_never_shown():
    model = lr.fit("diabetes ~ glucose + bmi", PIMA)
    assert "Calibration slope" not in words(model.report())
    slope = cells(model.report(resamples=20, sections=["performance"]), "performance")[-1]
    assert slope[:3] == ["Calibration slope", "", ""]
    assert 0.8 < float(slope[3]) < 1.2


def test_external_validation_of_a_published_equation_has_its_own_section():
    coefficients = lr.fit("diabetes ~ glucose + bmi", PIMA).coefficients()["estimate"]
    model = lr.from_coefficients("diabetes ~ glucose + bmi", coefficients)
    report = model.report(validation=ROOT / "examples/data/pima_test.csv", thresholds=[0.25])
    assert "to 332 people in pima_test.csv" in words(report)
    assert cells(report, "validation-thresholds")[0][0] == "25%"


def test_checks_flag_a_bend_and_collinearity():
    random = np.random.default_rng(1)
    x = random.normal(size=1500)
    data = pd.DataFrame(
        {"x": x, "twin": x + random.normal(0, 0.1, 1500), "z": random.normal(size=1500)}
    )
    data["y"] = random.random(1500) < 1 / (1 + np.exp(1 - data["z"] ** 2))
    text = words(lr.fit("y ~ x + twin + z", data).report(sections=["checks"]))
    assert "Linearity: look closer" in text
    assert "rcs(z, 4)" in text
    assert "It is above 5 for x and twin" in text


@pytest.mark.parametrize(
    ("options", "present", "absent"),
    [
        ({}, "95% profile likelihood intervals", "Wald"),
        ({"inference": "wald", "level": 0.9}, "90% Wald intervals", "profile"),
        ({"cluster": "site"}, "clustered by site (4 clusters)", "profile"),
        ({"method": "firth"}, "Firth’s penalised likelihood.", "separated"),
        ({"sampling_weights": "risk_score"}, "weighted by the sampling weight", "profile"),
    ],
)
def test_methods_are_true_to_the_options(options, present, absent):
    text = words(trial("pancreatitis ~ treatment + age", **options).report(sections=["methods"]))
    text = text.partition("Methods")[2]
    assert present in text
    assert absent not in text
    assert "AUC" not in text


def test_the_hash_follows_the_values_and_not_their_order():
    def hashed(data):
        report = lr.fit("pancreatitis ~ age + sex", data).report(sections=["methods"])
        return report.document.sections[0].results["data_hash"]

    data = pd.read_csv(TRIAL)
    assert hashed(data) == hashed(data[::-1]) == hashed(TRIAL)
    assert hashed(data) != hashed(data.assign(age=data["age"].to_numpy()[::-1]))


def test_the_checklist_claims_only_sections_that_are_there():
    report = trial().report(checklist="strobe", sections=["participants", "checklist"])
    covered = {row[0]: row[2] != "Not covered" for row in cells(report, "checklist")}
    assert covered["14a"]
    assert not covered["16a"]


@pytest.mark.parametrize(
    ("style", "ratio", "p_value"),
    [("jama", "0.46 (0.28-0.76)", "P = .002"), ("lancet", "0·46 (0·28–0·76)", "p=0·0022")],
)
def test_a_style_reaches_tables_sentences_and_figures(style, ratio, p_value):
    report = trial().report(exposure="treatment", style=style)
    assert cells(report, "odds-ratios")[2][3] == ratio
    assert p_value in words(report)
    assert ratio in report.to_html("forest")


def test_lancet_has_no_low_decimal_point_anywhere():
    report = trial().report(exposure="treatment", style="lancet", resamples=5, thresholds=[0.125])
    assert not re.findall(r".{20}\d\.\d", words(report).partition("Software")[0])


def test_json_holds_unrounded_numbers(tmp_path):
    trial().report().save(tmp_path / "results.json")
    sections = json.loads((tmp_path / "results.json").read_text(encoding="utf-8"))["sections"]
    saved = [row["estimate"] for row in sections["odds-ratios"]["adjusted"]]
    assert saved == trial().odds_ratios()["estimate"].tolist()


def test_a_mistyped_label_or_exposure_suggests_the_name():
    for options in ({"labels": {"agee": "Age"}}, {"exposure": "agee"}, {"per": {"agee": 5}}):
        with pytest.raises(lr.LogitReportError, match='Did you mean "age"'):
            trial().report(**options)


def test_the_size_of_a_report_does_not_grow_with_the_rows():
    def size(rows):
        random = np.random.default_rng(0)
        x = random.normal(size=rows)
        data = {"x": x, "y": random.random(rows) < 1 / (1 + np.exp(-x))}
        return len(lr.fit("y ~ x", data).report().to_html())

    assert size(100_000) < 1.1 * size(2_000) < 500_000


def test_print_and_notebook_display():
    assert re.search(r"Indomethacin +27/295 \(9.2\) +0.46 \(0.28–0.76\)", str(trial()))
    assert "0.46 (0.28–0.76)" in trial()._repr_html_()


def test_models_side_by_side():
    crude = trial("pancreatitis ~ treatment")
    report = lr.compare({"crude": crude, "adjusted": trial()}).report()
    assert cells(report, "odds-ratios")[2][1:] == ["0.49 (0.30–0.80)", "0.46 (0.28–0.76)"]
    assert "on 3 df, p = 0.009" in words(report)
    fewer = lr.fit("pancreatitis ~ treatment + age", pd.read_csv(TRIAL)[5:])
    text = words(lr.compare({"all": crude, "fewer": fewer}).report())
    assert "No test is given" in text
    assert "AIC and BIC are given only" in text and text.count("AIC") == 1


def test_every_section_with_numbers_has_results(tmp_path):
    trial().report(exposure="treatment").save(tmp_path / "results.json")
    sections = json.loads((tmp_path / "results.json").read_text(encoding="utf-8"))["sections"]
    assert all(sections.values())
    (ratio,) = sections["key-results"]["odds_ratios"]
    assert ratio["estimate"] == trial().odds_ratios()["estimate"][0]


def test_an_option_that_slipped_under_labels_is_refused():
    with pytest.raises(lr.LogitReportError, match=r'"exposure" is an option.*above \[labels\]'):
        trial().report(labels={"exposure": "treatment"})
