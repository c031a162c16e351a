"""Criteria choose the rows before anything is learned from them, and exclusions are counted."""

import json
import tomllib

import numpy as np
import pandas as pd
import pytest

import logitreport as lr
from logitreport.errors import DataError, FormulaError, OptionError
from logitreport.options import FitOptions, validated
from logitreport.plots.flow import Box, flow_diagram
from logitreport.sample.prepare import prepare
from tests.cases import agree, each_case, fit_case


def _people(size=400):
    random = np.random.default_rng(2)
    data = pd.DataFrame({"age": random.integers(20, 80, size), "x": random.normal(size=size)})
    data["y"] = (random.random(size) < 1 / (1 + np.exp(-data["x"]))).astype(int)
    data["site"] = np.repeat(["A", "B", "C", "D"], size // 4)
    data["arm"] = random.choice(["drug", "placebo"], size)
    data["egfr"] = np.where(np.arange(size) % 20, random.integers(10, 90, size), np.nan)
    data["x"] = data["x"].where(np.arange(size) % 25 != 3)
    data["w"], data["ward"] = random.integers(1, 4, size), random.integers(30, size=size)
    return data.assign(adult=data["age"] >= 40)


DATA = _people()
SUBSET = {"Not site A": 'site != "A"', "Aged 40 or over": "age >= 40", "Kidneys": "egfr > 20"}
KEPT = DATA.query("site != 'A' and age >= 40 and egfr > 20")
_ADULTS = DATA.query("site != 'A' and age >= 40")
EXCLUSIONS = [
    ("Not site A", 100, 0),
    ("Aged 40 or over", 300 - len(_ADULTS), 0),
    ("Kidneys", (_ADULTS["egfr"] <= 20).sum(), _ADULTS["egfr"].isna().sum()),
]


@pytest.fixture(scope="module")
def model():
    return lr.fit("y ~ arm + x + site", DATA, subset=SUBSET)


def _same(one, other):
    pd.testing.assert_frame_equal(one.coefficients(), other.coefficients(), rtol=1e-7)


def _saved(report, path, **how):
    report.save(path, **how)
    return path.read_text(encoding="utf-8")


@each_case("subset")
def test_agrees_with_glm_on_the_subsetted_frame(case):
    model = fit_case(case, subset=case["criteria"])
    assert model.n == case["n"]
    for column in ("estimate", "std_error"):
        agree(model.coefficients()[column], case[column])
    options = validated(FitOptions, {"subset": case["criteria"]})
    counts = zip(case["criteria"], case["not_met"], case["not_known"], strict=True)
    assert prepare(case["formula"], case["data"], options).totals.flow.exclusions == [*counts]


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ rcs(age, 3) + factor(site) + x", {}),
        ("y ~ scale(age) + site", {"frequency_weights": "w"}),
        ("y ~ x", {"cluster": "ward"}),
        ("y ~ x", {"sampling_weights": "w"}),
        ("cbind(y, w) ~ x + site", {}),
        ("y ~ . - egfr - adult", {}),
    ],
)
@pytest.mark.parametrize("declared", [False, True])
def test_is_the_fit_of_the_rows_kept(formula, options, declared):
    data = DATA.astype({"site": "category"}) if declared else DATA
    _same(lr.fit(formula, data, subset=SUBSET, **options), lr.fit(formula, KEPT, **options))


def test_the_outcome_is_judged_in_the_rows_kept():
    data = DATA.assign(y=DATA["y"].map({0: "no", 1: "yes"}).where(DATA["site"] != "A", "lost"))
    _same(lr.fit("y ~ x", data, subset='y != "lost"'), lr.fit("y ~ x", DATA[100:]))


@pytest.mark.parametrize("criterion", ["adult", "adult == T", "!(age < 40)", ["age>39", "age>1"]])
def test_ways_to_write_a_criterion(criterion):
    assert lr.fit("y ~ age", DATA, subset=criterion).n == DATA["adult"].sum()


def test_partitions_of_which_one_is_emptied(tmp_path):
    frames = pytest.importorskip("dask.dataframe")
    parts = frames.from_pandas(DATA, npartitions=4)
    parts.to_parquet(tmp_path / "rows")
    formula, options = (
        "y ~ rcs(age, 3) + factor(site) + x",
        validated(FitOptions, {"subset": SUBSET}),
    )
    for data in (parts, tmp_path / "rows"):
        _same(lr.fit(formula, data, subset=SUBSET), lr.fit(formula, KEPT))
    assert prepare(formula, parts, options).totals.flow.exclusions == EXCLUSIONS


@pytest.mark.parametrize(
    ("subset", "error", "words"),
    [
        ("age", FormulaError, "not true or false.*age == 1"),
        ("site", FormulaError, 'not true or false.*site == "D"'),
        ('site != "E"', FormulaError, 'subset: .*never "E"'),
        ('site %in% c("A", "E")', FormulaError, 'never "E"'),
        ("age > 200", DataError, "age > 200 leaves nobody, of the 400"),
        (['site == "A"', 'site == "B"'], DataError, "leaves nobody, of the 100"),
        ("agee > 40", DataError, 'Did you mean "age"'),
        ("age = 40", FormulaError, '(?s)character 5.*write "=="'),
        ("age > 40 and adult", FormulaError, 'Write "&"'),
        ("TRUE", FormulaError, "named columns"),
        (DATA["adult"], OptionError, "must be a criterion"),
        ("", OptionError, "must be a criterion"),
    ],
)
def test_a_wrong_criterion_is_refused(subset, error, words):
    with pytest.raises(error, match=words):
        lr.fit("y ~ x", DATA, subset=subset)


def test_the_report_counts_by_reason(model, tmp_path):
    report = model.report(exposure="arm", checklist="strobe")
    page, (_, low, unknown) = _saved(report, tmp_path / "a.html"), EXCLUSIONS[-1]
    assert f"{low} did not meet “Kidneys”, and for {unknown} this was not known." in page
    assert "“Aged 40 or over” (age &gt;= 40)" in page
    assert "excluded by reason and analysed; a flow diagram" in page
    used = KEPT.dropna()
    assert f"Arm: drug ({(used['arm'] == 'drug').sum()} people)" in page
    assert f"Left out for missing values: {len(KEPT) - len(used)} (" in page
    text = json.dumps(json.loads(_saved(report, tmp_path / "a.json")))
    assert '{"name": "Not site A", "not_met": 100.0, "not_known": 0.0}' in text
    assert f'"rows_excluded": {400 - len(KEPT)}' in text


def test_without_a_subset_the_diagram_is_only_a_part(tmp_path):
    report = lr.fit("y ~ x", DATA).report(sections=["participants"])
    assert "Flow diagram" not in _saved(report, tmp_path / "a.html")
    assert "missing values: 16" in _saved(report, tmp_path / "a.svg", part="figure:flow")


@pytest.mark.parametrize("narrow", [False, True])
def test_long_names_stay_inside_the_diagram(narrow):
    long = "Estimated glomerular filtration rate of at least 30 " * 3
    boxes = [Box("Assessed", ["9"]), Box("Excluded", [long, "x" * 90], True), Box(long)]
    figure = flow_diagram(boxes, [Box("Hydrochlorothiazide", ["1"])] * 4, narrow)
    figure.draw_without_rendering()
    frames = [patch.get_window_extent() for patch in figure.axes[0].patches]
    for text in figure.axes[0].texts:
        corners = text.get_window_extent().corners()
        assert any(all(frame.contains(*each) for each in corners) for frame in frames)


def test_a_saved_model_keeps_its_criteria_as_they_were_learned(tmp_path):
    lr.fit("y ~ x", DATA, subset={"Older": "age > median(age)"}).save(tmp_path / "model.json")
    model, new = lr.load(tmp_path / "model.json"), DATA[DATA["age"] > 45]
    older = new[new["age"] > DATA["age"].median()]
    pd.testing.assert_frame_equal(model.performance(new), model.performance(older[["y", "x"]]))
    excluded = (DATA["age"] <= DATA["age"].median()).sum()
    assert f"{excluded} did not meet “Older”" in _saved(model.report(), tmp_path / "a.html")


def test_predict_scores_every_row(model):
    assert len(model.predict(DATA[100:].drop(columns=["age", "egfr"]))) == 300


def test_validation_applies_the_criteria_that_it_can(model, tmp_path):
    report = model.report(validation=DATA.drop(columns=["age", "egfr"]), sections=["validation"])
    page = _saved(report, tmp_path / "a.html")
    assert "had to meet “Not site A”, which ruled out 100 other people" in page
    assert "lack the columns for “Aged 40 or over” and “Kidneys”" in page
    pd.testing.assert_frame_equal(model.performance(DATA), model.performance(KEPT))
    with pytest.raises(FormulaError, match="Spell it as in the fitted data"):
        model.performance(DATA.replace({"site": {"A": "a"}}))
    with pytest.raises(DataError, match="held to the model's criteria"):
        model.performance(DATA[:100])


def test_flags_and_a_spec(run, folder):
    DATA.to_csv("people.csv", index=False)
    flags = ["--subset", "Women's age: age >= 40", "--subset", "ward %in% 1: 20"]
    assert run("report", "y ~ x", "people.csv", *flags, "-o", "flags.json").code == 0
    (folder / "spec.toml").write_text(
        'formula = "y ~ x"\ndata = "people.csv"\n'
        'subset = [{ "Women\'s age" = "age >= 40" }, "ward %in% 1: 20"]\n'
        '[[outputs]]\npath = "spec.json"\n'
    )
    assert run("build", "spec.toml").code == 0
    assert run("init", "people.csv", "y ~ x", *flags, "-o", "starter.toml").code == 0
    starter = tomllib.loads((folder / "starter.toml").read_text(encoding="utf-8"))
    assert list(starter["subset"].values()) == ["age >= 40", "ward %in% 1: 20"]
    for name in ("flags.json", "spec.json"):
        text = json.dumps(json.loads((folder / name).read_text(encoding="utf-8")))
        assert f'"name": "Women\'s age", "not_met": {(~DATA["adult"]).sum()}' in text
        assert '"name": "ward %in% 1: 20"' in text
