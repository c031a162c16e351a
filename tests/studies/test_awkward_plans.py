"""Plans that could give a plausible wrong number, a false sentence or someone's value."""

import numpy as np
import pandas as pd
import pytest

import logitreport as lr
from tests.cases import ROOT, agree

pytestmark = pytest.mark.filterwarnings("ignore::logitreport.FindingWarning")

FORMULA = "death ~ quit + age"


@pytest.fixture(scope="module")
def cohort():
    data = pd.read_csv(ROOT / "examples/data/nhefs.csv")
    return data.assign(id=[f"MRN{each:05}" for each in data.index])


def words(study, part=None):
    return " ".join(study.report().to_text(part).split())


def ratio(formula, data, name):
    return lr.fit(formula, data).odds_ratios().set_index("variable")["estimate"][[name]]


def test_a_condition_is_one_term(cohort):
    formula = "death ~ quit + (age > 50)"
    study = lr.study(
        formula, cohort, exposure="quit", candidates=["weight >= 80"], subgroups=["sex"]
    )
    agree(study.candidates()["estimate"], ratio(f"{formula} + I(weight >= 80)", cohort, "weight"))
    agree(study.subgroups()["estimate"], ratio(f"{formula} + quit * sex", cohort, "quit"))


def test_a_dot_is_the_main_models_terms_whatever_the_outcome(cohort):
    changes = {"Other": {"formula": "weight < 60 ~ . + sex"}}
    study = lr.study(FORMULA, cohort, exposure="quit", sensitivity=changes)
    agree(study.sensitivity()["estimate"], ratio("weight < 60 ~ quit + age + sex", cohort, "quit"))


def test_no_analysis_shows_a_patients_value(cohort):
    study = lr.study(
        FORMULA,
        cohort,
        exposure="quit",
        candidates=["id"],
        subgroups=["id"],
        outcomes=["id", "weight"],
        sensitivity={"Most": {"subset": "id > 'MR'"}, "None": {"subset": "id == 'zz'"}},
    )
    assert "MRN" in study.candidates()["problem"][0]
    lightest = f"{cohort['weight'].min():g}"
    for text in (x.decode() for x in study.report().files("paper.json").values()):
        assert "MRN" not in text and lightest not in text
    assert "MRN" not in (text := words(study)) and lightest not in text
    assert "The outcome, weight, must have two values but has more." in text


def test_one_analysis_does_not_spare_the_main_model_a_check(cohort):
    coded = cohort.assign(age=cohort["age"].mask(cohort.index < 30, 999))
    with pytest.raises(lr.LogitReportError, match="999"):
        lr.study(FORMULA, coded, exposure="quit", sensitivity={"A": {"subset": "age != 999"}})


@pytest.mark.parametrize("change", [{"subset": "exercise != 'much'"}, {"event": 0}])
def test_a_conclusion_is_judged_only_on_the_same_comparisons(cohort, change):
    study = lr.study("death ~ exercise", cohort, exposure="exercise", sensitivity={"A": change})
    assert "“A” could not be set against the main result." in words(study, "sensitivity")


def test_another_form_of_the_exposure_is_named_and_judged(cohort):
    changes = {"Spline": {"formula": ". ~ . - log2(age) + rcs(age, 4)"}}
    study = lr.study("death ~ log2(age) + sex", cohort, exposure="age", sensitivity=changes)
    text = words(study)
    assert "above 1 held in the sensitivity analysis “Spline”." in text
    assert "with rcs(age, 4) in place of log2(age)" in text and "doubling, unless stated" in text
    assert " for age, 53 vs 33" in words(study, "e-value")


def test_counts_are_those_of_the_rows_own_subgroup(cohort):
    study = lr.study("death ~ weight * quit", cohort, exposure="weight", subgroups=["sex"])
    counted = cohort.groupby(["quit", "sex"])["death"].agg(["size", "sum"]).to_numpy().tolist()
    assert sorted(study.subgroups()[["n", "n_events"]].to_numpy().tolist()) == sorted(counted)


def test_a_subgroup_with_one_outcome_has_no_estimate_and_the_unknown_are_counted(cohort):
    data = cohort.assign(spared=(cohort["death"] == 0) & (cohort["weight"] > 80))
    study = lr.study(FORMULA, data, exposure="quit", subgroups=["spared", "systolic > 140", "sexx"])
    found = study.subgroups()
    assert np.isfinite(found["estimate"][0])
    assert found.loc[1, ["estimate", "risk_difference", "interaction_p_value"]].isna().all()
    text = words(study)
    assert "2 subgroup variables; the model for one other could not be fitted." in text
    assert "no test for spared" in text
    assert f"leave out {cohort['systolic'].isna().sum()} for whom" in text


def test_a_columns_name_need_not_be_an_expression(cohort):
    data = cohort.rename(columns={"sex": "sex & co", "race": "race, self-reported"})
    names = ["sex & co", "race, self-reported"]
    study = lr.study(FORMULA, data, exposure="quit", subgroups=names, candidates=names)
    assert not study.subgroups()["problem"].any() and not study.candidates()["problem"].any()


def test_a_further_outcome_in_words_needs_a_condition(cohort):
    study = lr.study(FORMULA, cohort, exposure="quit", outcomes=["race"])
    assert 'as in race == "VALUE"' in study.outcomes()["problem"][0]


def test_a_factor_that_a_subset_leaves_one_level_is_dropped_and_named(cohort):
    changes = {"Men": {"subset": "sex == 'male'"}, "Quitters": {"subset": "quit == 'yes'"}}
    study = lr.study("death ~ quit + age * sex", cohort, exposure="quit", sensitivity=changes)
    found = study.sensitivity()
    agree(found["estimate"][:1], ratio(FORMULA, cohort[cohort["sex"] == "male"], "quit"))
    assert "in every row" in found["problem"][1]
    assert "Men: restricted to sex = male; without sex or" in words(study, "sensitivity")


def test_a_number_that_a_subset_leaves_constant_is_dropped_too(cohort):
    data = cohort.assign(male=(cohort["sex"] == "male").astype(int))
    changes = {"Men": {"subset": "male == 1"}}
    study = lr.study("death ~ quit * male + age", data, exposure="quit", sensitivity=changes)
    agree(study.sensitivity()["estimate"], ratio(FORMULA, data[data["male"] == 1], "quit"))


def test_a_subset_that_leaves_out_a_few_does_not_tell_their_outcomes(cohort):
    changes = {"Nearly all": {"subset": "weight < 155"}, "Under 65": {"subset": "age < 65"}}
    assert 0 < (cohort["weight"] >= 155).sum() < 5
    found = lr.study(FORMULA, cohort, exposure="quit", sensitivity=changes).sensitivity()
    assert list(found["n_events"].isna()) == [True, False] and found["estimate"].notna().all()


def test_a_case_control_sample_gives_no_other_outcome(cohort):
    with pytest.raises(lr.LogitReportError, match="chosen by the main outcome"):
        lr.study(FORMULA, cohort, exposure="quit", case_control=True, outcomes=["diabetes"])


def test_the_univariable_table_takes_references_and_is_the_whole_report(cohort):
    study = lr.study("death ~ 1", cohort, candidates=["race", "age"], reference={"race": "white"})
    assert study.candidates()["comparison"][0] == "black or other vs white"
    sections = [each.name for each in study.report().document.sections]
    assert sections == ["methods", "participants", "candidates"]


def test_a_subgroup_that_only_incomplete_rows_have_is_no_division(cohort):
    data = cohort.assign(unmeasured=cohort["systolic"].isna().astype(int))
    study = lr.study("death ~ quit + systolic", data, exposure="quit", subgroups=["unmeasured"])
    assert "same subgroup" in study.subgroups()["problem"][0]


def test_gaps_in_the_model_are_told_apart_from_those_of_described_columns(cohort):
    model = lr.fit("death ~ quit + systolic", cohort, describe=["cholesterol"])
    text = " ".join(model.report().to_text("participants").split())
    assert "In the model, only systolic had missing values." in text


def test_an_exposure_that_interacts_keeps_the_names_of_its_arms(cohort):
    study = lr.study("death ~ quit * sex", cohort, exposure="quit", adjust={"Crude": []})
    table = study.report().to_markdown("table:adjustments")
    assert "Quit: yes" in table and "Compared group" not in table


def test_a_number_needed_has_no_range_of_one_value():
    trial = pd.DataFrame({"arm": ["a", "b"], "yes": [200, 1000], "no": [1800, 1000]})
    model = lr.fit("cbind(yes, no) ~ arm", trial)
    for audience, empty in (("analyst", "CI 3–3"), ("clinician", "3 to 3")):
        report = model.report(exposure="arm", randomised=True, audience=audience)
        text = " ".join(report.to_text().split())
        assert "for every 3 people" in text.lower() and empty not in text
