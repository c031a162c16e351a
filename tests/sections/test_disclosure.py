"""Plays a reader who tries to pick out one person from what a report or a saved model holds."""

import io
import json
import pickle
import re
import zipfile

import lxml.etree
import numpy as np
import pandas as pd
import pytest

import logitreport as lr
from logitreport.estimands import calibration
from logitreport.sample.disclosure import MIN_COUNT, pooled_bars, rounded_range, withheld
from tests.cases import ROOT
from tests.sections.helpers import cells, words

pytestmark = pytest.mark.filterwarnings("ignore::logitreport.FindingWarning")
PIMA = ROOT / "examples/data/pima_train.csv"
LOWEST, HIGHEST, ALONE = 13.579, 97.531, 71.717


def ward():
    """As in the lung data, one person has grade 3, and died. Three markers are easy to spot."""
    random = np.random.default_rng(3)
    grade = np.repeat([0, 1, 2, 3], [60, 90, 49, 1])
    marker = np.concatenate([[LOWEST, HIGHEST], random.uniform(30, 80, 197).round(1), [ALONE]])
    died = random.random(200) < 0.1 + 0.15 * grade + marker / 300
    died[-1] = True
    columns = {"died": died, "grade": grade, "marker": marker, "age": random.integers(39, 83, 200)}
    return pd.DataFrame(columns | {"sex": random.choice(["female", "male"], 200)})


@pytest.fixture(scope="module")
def model():
    return lr.fit("died ~ factor(grade) + marker + age + sex", ward())


def results_of(report):
    (text,) = report.files("a.json").values()
    return json.loads(text)["sections"]


def every_text(report, parts):
    files = [report.files(f"a.{suffix}") for suffix in ("html", "md", "json")]
    files += [report.files(name, part) for name, part in parts.items()]
    (word,) = report.files("a.docx").values()
    document = zipfile.ZipFile(io.BytesIO(word)).read("word/document.xml")
    texts = [content.decode() for each in files for content in each.values()]
    texts += [" ".join(lxml.etree.fromstring(document).itertext()), report.to_text()]
    # Coordinates in a drawing could be any number.
    return [re.sub(r"<(path|use|rect|text)\b[^>]*>", "", text) for text in texts]


@pytest.mark.parametrize("audience", ["analyst", "clinician"])
def test_no_format_tells_one_persons_value_or_outcome(model, audience):
    report = model.report(exposure="grade", audience=audience, calculator=True)
    parts = {"a.csv": "table:baseline", "b.csv": "table:odds-ratios", "c.svg": "curve-marker"}
    for text in every_text(report, parts if audience == "analyst" else {}):
        assert not re.search(r"(?<![\d.])(13\.58|13\.579|97\.531?|71\.72|71\.717)(?!\d)", text)
        assert not re.search(r"\b(1|all) of 1\b(?!,)|\b1/1\b", text)
    stored = pickle.dumps(report)
    for value in (LOWEST, HIGHEST, ALONE):
        assert np.array(value, "<f8").tobytes() not in stored
        assert np.array(value, ">f8").tobytes() not in stored


def test_a_saved_model_holds_no_extreme_and_no_events_of_a_small_group(model, tmp_path):
    model.save(tmp_path / "model.json")
    text = (tmp_path / "model.json").read_text("utf-8")
    assert not any(str(value) in text for value in (LOWEST, HIGHEST, ALONE))
    record = json.loads(text)
    counts = record["results"]["group_counts"]["grade"]
    assert counts["sizes"] == [60, 90, 49, 1]
    assert counts["events"][2:] == [{"number": "nan"}] * 2
    assert [cell["events"] for cell in record["findings"][0]["values"]["cells"]] == [None]
    again = cells(lr.load(tmp_path / "model.json").report(), "odds-ratios")
    assert [row[1] for row in again[3:5]] == ["n\u00a0=\u00a049", "n\u00a0=\u00a01"]


def test_subtraction_in_a_table_leaves_no_small_group(model):
    data, report = ward(), model.report(exposure="grade")
    table = pd.DataFrame(results_of(report)["participants"]["baseline"])
    sizes = table.groupby("column", sort=False)["n"].first().to_dict()
    assert sizes == {"all": 200, "0": 60, "1": 90, "2 or 3": 50}
    pooled = table.query("column == '2 or 3' and variable == 'marker'")["median"].item()
    assert pooled == pytest.approx(data.query("grade >= 2")["marker"].median())
    by_outcome = cells(model.report(), "baseline")
    assert [row[1:4] for row in by_outcome[3:5]] == [
        ["49 (24.5%)", "—", "—"],
        ["1 (0.5%)", "—", "—"],
    ]
    assert "hat was" not in words(model.report(exposure="grade", audience="clinician"))
    assert "By “Sex”, that was" in words(model.report(exposure="sex", audience="clinician"))


def test_the_steps_of_a_transformed_number_do_not_name_its_extremes(tmp_path):
    x = np.random.default_rng(0).lognormal(size=300)
    model = lr.fit("y ~ I(log(x) > 0)", pd.DataFrame({"x": x, "y": np.arange(300) % 3 == 0}))
    model.save(tmp_path / "m.json")
    told = (tmp_path / "m.json").read_text("utf-8") + words(
        model.report(audience="clinician", exposure="x")
    )
    assert f"up to {x[x < 1].max():.6g}" in told
    assert f"{x.min():.6g}" not in told and f"{x.max():.6g}" not in told


def test_a_handful_of_events_is_not_described():
    report = lr.fit("died ~ marker", ward().assign(died=np.arange(200) % 70 == 9)).report()
    assert {row["column"] for row in results_of(report)["participants"]["baseline"]} == {"all"}
    assert "not divided by died" in words(report)


def test_the_path_of_the_roc_curve_steps_by_groups():
    data = pd.read_csv(PIMA)
    fitted = lr.fit(f"{data.columns[-1]} ~ .", data)
    (svg,) = fitted.report().files("a.svg", "figure:roc").values()
    path = max(re.findall(r' d="([^"]*)"', svg.decode()), key=lambda each: each.count("L"))
    x, y = np.array(re.findall(r"-?[\d.]+", path), float).reshape(-1, 2).T
    people = abs(np.diff(x)) / np.ptp(x) * 132 + abs(np.diff(y)) / np.ptp(y) * 68
    assert len(people) > 15
    assert people.sum() == pytest.approx(200)
    assert people.round(1).min() >= MIN_COUNT


@pytest.mark.parametrize("size", [9, 14, 40, 200, 3000])
@pytest.mark.parametrize("weights", [None, "weight"])
def test_no_two_outputs_along_the_risk_differ_by_a_few_people(size, weights):
    random = np.random.default_rng(size)
    x = random.normal(size=size)
    data = pd.DataFrame({"x": x, "y": x + random.logistic(size=size) > 0})
    data["weight"] = random.uniform(1, 50, size) if weights else 1.0
    fitted = lr.fit("y ~ x", data, sampling_weights=weights)
    rows = fitted._results.apparent
    data = data.assign(risk=fitted.predict(data)["probability"]).sort_values("risk")[::-1]
    share = np.append(0, data["weight"].cumsum()) / data["weight"].sum()
    rate, roc = np.average(data["y"], weights=data["weight"]), rows.roc_curve()
    flagged = [rate * roc["sensitivity"] + (1 - rate) * roc["false_positive_rate"]]
    for table in (rows.thresholds(None).reset_index(), rows.decision_curve()[0]):
        above = (data["risk"].to_numpy() >= table[["threshold"]].to_numpy()).sum(axis=1)
        assert table["positive"].to_numpy() == pytest.approx(share[above])
        flagged.append(table["positive"])
    for count in (10, 14, 40):
        groups = calibration.risk_groups(rows.ranking, count)["n"]
        flagged.append(groups[::-1].cumsum() / groups.sum())
    places = np.unique(np.searchsorted(share, np.concatenate(flagged) - 1e-9))
    assert np.diff(places).min() >= MIN_COUNT
    assert len(places) >= min(size / 10, 200)
    assert not np.isclose(rows.calibration()[0][["risk"]], data["risk"].iloc[[0, -1]]).any()
    assert "<svg" in fitted.report().to_html("performance")


@pytest.mark.parametrize(
    ("ends", "whole", "expected"),
    [
        ((39, 82), True, (35, 85)),
        ((19, 90), True, (15, 90)),
        ((3, 93), True, (2, 100)),
        ((0.37, 28.1), False, (0.2, 30)),
        ((-24, 68), True, (-30, 70)),
        ((-8.3, -0.3), False, (-9, -0.2)),
        ((0, 3), True, (0, 3)),
    ],
)
def test_a_range_is_rounded_outward_and_keeps_its_sign(ends, whole, expected):
    values = np.array(ends, float)
    assert rounded_range(values, np.ones(2), whole, lambda _: True) == expected
    assert rounded_range(values, np.full(2, 5.0), whole, lambda _: True) == ends


def test_a_rounded_range_holds_every_value():
    random = np.random.default_rng(0)
    for _ in range(500):
        scale, shift = 10.0 ** random.integers(-8, 9, 2)
        values = np.sort(scale * random.normal(size=2) + shift * random.normal())
        low, high = rounded_range(values, np.ones(2), False, lambda _: True)
        assert 0 <= values[0] - low <= np.ptp(values) / 8 + 1e-15 * abs(values).max()
        assert 0 <= high - values[1] <= np.ptp(values) / 8 + 1e-15 * abs(values).max()


def test_a_range_stays_where_the_formula_is_defined():
    report = lr.fit("died ~ log(marker - 12) + sqrt(99 - marker)", ward()).report()
    curve = pd.DataFrame(results_of(report)["curves"]["curves"]["marker"])
    assert curve["value"].iloc[[0, -1]].tolist() == [13, 98]
    assert curve["probability"].notna().all()


def test_a_histogram_has_no_bar_of_a_few(model):
    sizes = np.array([1, 0, 0, 30, 2, 2, 2, 9, 0, 1.0])
    assert pooled_bars(sizes, sizes).tolist() == [0, 0, 0, 31, 2, 2, 2, 10, 0, 0]
    people = 200 * model._results.histograms["marker"]["share"]
    assert people.sum() == pytest.approx(200)
    runs = people.groupby(people.diff().abs().gt(1e-9).cumsum()).sum().round(6)
    assert runs[runs > 0].min() >= MIN_COUNT


def test_the_next_smallest_group_is_withheld_only_if_it_must_be():
    assert withheld([60, 9, 1, 0]).tolist() == [False, True, True, False]
    assert withheld([60, 9, 3, 2]).tolist() == [False, False, True, True]
    assert not withheld([60, 5]).any()


def test_a_row_is_named_only_if_it_needs_a_look():
    report = lr.fit("died ~ age", ward()).report()
    assert "(row " not in words(report)
    assert results_of(report)["checks"]["influence"] == []


def test_the_centiles_of_a_small_sample_do_not_tell_its_extremes():
    data = ward()[:40]
    centiles = lr.fit("died ~ marker", data)._results.fit.variables["marker"].centiles
    assert centiles == pytest.approx(np.sort(data["marker"])[[4, -5]])


def test_a_factor_of_numbers_keeps_its_levels():
    data = pd.DataFrame({"dose": [0, 100] * 30 + [250, 250], "y": [0, 0, 1, 1] * 15 + [0, 1]})
    assert "250" in words(lr.fit("y ~ factor(dose)", data).report())
