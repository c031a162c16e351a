"""A headline rests on enough people, and claims only what was tested."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import logitreport as lr
from tests.cases import BIRTHWT, ROOT, TEST, TRIAL, agree, each_case, fit_case
from tests.models import reloaded
from tests.sections.helpers import cells, words

NHEFS = ROOT / "tests/reference/data/nhefs.csv"
CUT = "cut(sbp, c(0, 116, 126, 140, 300){})"


def section(report, name):
    return " ".join(report.to_text(name).split())


def test_a_label_that_is_a_statement_is_quoted():
    labels = {"smoke": "Smoked during this pregnancy"}
    text = words(lr.fit("low ~ smoke", BIRTHWT).report(exposure="smoke", labels=labels))
    assert "with “Smoked during this pregnancy” than without “Smoked" in text


def test_tied_quartiles_are_replaced_by_values_that_people_have(tmp_path):
    model = lr.fit("low ~ ptl + lwt", BIRTHWT)
    for each in (model, reloaded(model, tmp_path)):
        assert "44.0% at a value of 1 and 28.0% at 0" in words(each.report(exposure="ptl"))
        page = words(each.report(exposure="ptl", audience="clinician"))
        assert "at a value of 1." in page and "Ptl: 3" not in page


@each_case("nonlinearity")
def test_the_test_of_non_linearity_matches_r(case, tmp_path):
    model = fit_case(case)
    for each in (model, reloaded(model, tmp_path)):
        results = json.loads(each.report().files("a.json")[Path("a.json")])["sections"]
        (ours,) = results["odds-ratios"]["nonlinearity"]
        agree([ours[name] for name in TEST], [case["test"][name][0] for name in TEST])


@pytest.mark.parametrize(
    ("term", "said"),
    [
        (
            "rcs(sbp, 4)",
            "no clear departure from a straight line (test of non-linearity, p = 0.64)",
        ),
        ("log(sbp)", "depends on the values that are compared"),
    ],
)
def test_no_curve_is_claimed_without_evidence(term, said):
    model = lr.fit(f"death ~ {term} + age + sex", NHEFS)
    assert said in words(model.report(exposure="sbp"))
    for audience in ("analyst", "clinician"):
        text = words(model.report(exposure="sbp", audience=audience))
        assert "is curved" not in text and "s not a straight line" not in text


def test_highest_against_lowest_comes_first():
    report = lr.fit(f"death ~ {CUT.format('')} + age + sex", NHEFS).report(exposure="sbp")
    assert section(report, "key-results").split("(odds ratio ")[1].startswith("2.02")


def test_a_trend_is_one_row():
    model = lr.fit(f"death ~ {CUT.format(', labels = FALSE')} + age + sex", NHEFS)
    ((label, crude, adjusted, _),) = cells(model.report(exposure="sbp"), "exposure-odds-ratios")
    assert (label, crude[:4]) == ("Sbp, per category", "1.74")
    assert "sbp (category number) = 1 for over 0 to 116; 2 for" in words(model.report())
    assert adjusted[:4] == f"{np.exp(model.coefficients()['estimate'].iloc[1]):.2f}"
    assert model.report().number("odds_ratio", "sbp").startswith(f"{adjusted[:4]} per category")


@pytest.mark.parametrize("audience", ["analyst", "clinician"])
def test_a_group_of_three_is_never_the_headline(audience):
    model = lr.fit("pancreatitis ~ site", TRIAL, reference={"site": "Indiana"})
    report = model.report(exposure="site", audience=audience)
    said = [x for x in report.document.sections if x.name in ("key-results", "answer")]
    assert "Case Western" not in said[0].blocks[0].text
    assert "Michigan" in words(report)
    against_it = lr.fit("pancreatitis ~ site", TRIAL).report(exposure="site")
    assert "name one of them in the option reference" in words(against_it)


def test_labels_are_not_written_as_formulas():
    names = {
        "labels": {"qsmk": "Quit smoking"},
        "level_labels": {"qsmk": {0: "Kept on", 1: "Quit"}},
    }
    model = lr.fit("death ~ qsmk * sex + rcs(sbp, 3) + log(age)", NHEFS)
    report = model.report(exposure="qsmk", **names)
    assert "in the Quit group to those in the “Kept on” group" in words(report)
    methods = report.document.sections[[x.name for x in report.document.sections].index("methods")]
    assert "with sex 0 and" in words(report)
    assert "~" not in methods.blocks[0].text
    assert (
        "The exposure was Quit smoking, and we adjusted for sex, sbp (as a restricted cubic "
        "spline) and age (on the log scale). The model included the interaction of Quit smoking "
        "with sex."
    ) in methods.blocks[0].text


def test_the_odds_ratio_curve_shows_the_data_the_knots_and_the_tests():
    model = lr.fit("death ~ rcs(sbp, 4) + age + sex", NHEFS)
    (axes,) = model.plot_odds_ratio("sbp").axes
    sbp = pd.read_csv(NHEFS)["sbp"]
    assert axes.get_xlim() == pytest.approx(sbp.quantile([0.01, 0.99]).tolist(), abs=0.1)
    assert axes.get_title() == "Overall, p < 0.001; non-linearity, p = 0.64"
    (knots,) = (line.get_xdata() for line in axes.lines if line.get_marker() == "^")
    assert list(knots) == pytest.approx(sbp.quantile([0.05, 0.35, 0.65, 0.95]).tolist())
    assert len(axes.collections) == 2  # The band and the histogram.


def test_a_curve_has_every_subgroup():
    data = pd.read_csv(NHEFS).assign(clinic=lambda rows: np.arange(len(rows)) % 9)
    figure = lr.fit("death ~ rcs(sbp, 3) * factor(clinic)", data).plot_odds_ratio("sbp")
    assert [axes.get_title()[-1] for axes in figure.axes] == list("012345678")


def test_profile_letters_do_not_overprint():
    profiles = [{"age": age, "sex": sex} for age in range(30, 43) for sex in (0, 1)]
    figure = lr.fit("death ~ age + sex", NHEFS).plot_curve("age", "sex", profiles=profiles)
    figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in figure.axes[0].texts]
    assert len(boxes) == 26
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * 26


def test_a_subgroup_of_two_is_never_quoted(tmp_path):
    data = pd.read_csv(BIRTHWT)
    assert (data.groupby("race")["ht"].sum() < 5).tolist() == [True, True, False]
    model = lr.fit("low ~ race * ht", data)
    for each in (model, reloaded(model, tmp_path)):
        said = section(each.report(exposure="ht"), "key-results")
        assert "in the white group" in said and "black" not in said
        assert "2 other subgroups have too little data" in said
        assert "black group, the" not in words(each.report(exposure="ht", audience="clinician"))


def test_one_persons_visits_are_no_group(tmp_path):
    people = pd.read_csv(BIRTHWT).assign(id=range(189), oldest=lambda rows: rows["age"] > 40)
    visits = pd.concat([people] * 6, ignore_index=True)
    visits.loc[:300, "low"] = 1 - visits["low"]
    model = lr.fit("low ~ oldest + lwt", visits, cluster="id")
    for each in (model, reloaded(model, tmp_path)):
        report = each.report(exposure="oldest")
        assert "fewer than 5 clusters, so none is quoted" in words(report)
        assert cells(report, "exposure-odds-ratios")[2][1] == "n\xa0=\xa06"
    assert "The table is not divided by oldest" in words(model.report(exposure="oldest"))


def test_an_empty_cell_is_not_called_unclear():
    data = pd.read_csv(ROOT / "tests/reference/data/titanic.csv")
    data = data[(data["sex"] == "male") | (data["passengerClass"] != "2nd")]
    model = lr.fit("survived ~ sex * passengerClass", data)
    page = words(model.report(exposure="sex", audience="clinician"))
    assert "depends on" in page and "may vary" not in page and "Overall, the result" not in page


def test_the_quoted_risks_are_in_the_table():
    rows = cells(lr.fit("low ~ ptl + lwt", BIRTHWT).report(exposure="ptl"), "absolute-effects")
    assert [row[0] for row in rows] == ["Ptl", "0", "1", "Per unit"]
    assert (rows[2][1][:5], rows[2][2][:4]) == ("44.0%", "16.0")


def test_a_short_scale_is_compared_at_its_own_steps():
    data = pd.read_csv(BIRTHWT)[1:].assign(visit=lambda rows: np.arange(len(rows)) % 4)
    ratios = lr.fit("low ~ smoke * poly(visit, 2)", data).odds_ratios()
    assert not (ratios["comparison"] + ratios["given"]).str.contains(r"\.").any()


def test_methods_gives_no_ones_extreme_value_as_a_knot():
    text = section(lr.fit("low ~ ns(lwt, 3)", BIRTHWT).report(), "methods")
    thirds = pd.read_csv(BIRTHWT)["lwt"].quantile([1 / 3, 2 / 3])
    assert "had interior knots at {:.4g} and {:.4g}.".format(*thirds) in text
    assert "250" not in text.partition("Formula")[0]
