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


def test_tied_quartiles_are_replaced_by_values_that_people_have(tmp_path):
    model = lr.fit("low ~ ptl + lwt", BIRTHWT)
    for each in (model, reloaded(model, tmp_path)):
        assert "44.0% at a value of 1 and 28.0% at 0" in words(each.report(exposure="ptl"))
        page = words(each.report(exposure="ptl", audience="clinician"))
        assert "ptl 1" in page and "ptl 3" not in page and "ptl: 3" not in page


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
    assert "so none is quoted" in words(against_it)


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
