"""A study as its users meet it: from Python, a spec and the command line."""

import json
import pickle
import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import false_discovery_control

import logitreport as lr
from tests.cases import ROOT, agree

pytestmark = pytest.mark.filterwarnings("ignore::logitreport.FindingWarning")

NHEFS = ROOT / "examples/data/nhefs.csv"
FORMULA = "death ~ quit + age + sex"
PLAN = {
    "exposure": "quit",
    "adjust": {"Crude": []},
    "subgroups": ["sex", "age >= 50"],
    "outcomes": ["systolic > 140"],
    "sensitivity": {"Under 65": {"subset": "age < 65"}},
    "candidates": ["income", "log(cholesterol)"],
}
KINDS = ("adjustments", "subgroups", "outcomes", "sensitivity", "candidates")
NUMBERS = ["n", "n_events", "estimate", "conf_low", "conf_high", "p_value"]
SPEC = f"""formula = "{FORMULA}"
data = "nhefs.csv"
exposure = "quit"
subgroups = ["sex", "age >= 50"]
adjust = {{ Crude = [] }}
sensitivity = {{ "Under 65" = {{ subset = "age < 65" }} }}
outputs = [{{ path = "paper.md" }}, {{ path = "paper.json" }}]
"""


@pytest.fixture(scope="module")
def cohort():
    return pd.read_csv(NHEFS)


@pytest.fixture(scope="module")
def study():
    return lr.study(FORMULA, NHEFS, **PLAN)


@pytest.fixture(scope="module")
def report(study):
    return study.report(checklist="strobe")


def same_tables(ours, theirs, columns=NUMBERS):
    for kind in KINDS:
        a, b = getattr(ours, kind)(), getattr(theirs, kind)()
        assert not a["problem"].any()
        agree(a[columns].to_numpy(float), b[columns].to_numpy(float))


def test_the_file_is_read_once(study, tmp_path):
    path = tmp_path / "cohort.csv"
    shutil.copy(NHEFS, path)
    planned = lr.study(FORMULA, path, **PLAN)
    path.unlink()
    same_tables(planned, study)


def test_partitions_give_the_same_tables(study, cohort):
    dask = pytest.importorskip("dask.dataframe")
    same_tables(lr.study(FORMULA, dask.from_pandas(cohort, npartitions=3), **PLAN), study)


def test_frequency_weights_stand_for_repeated_rows(cohort):
    counted = cohort.assign(count=1 + np.arange(len(cohort)) % 3)
    repeated = counted.loc[counted.index.repeat(counted["count"])]
    weighted = lr.study(FORMULA, counted, frequency_weights="count", **PLAN)
    same_tables(weighted, lr.study(FORMULA, repeated, **PLAN))


@pytest.mark.parametrize(
    "options", [{"method": "firth"}, {"cluster": "site"}, {"sampling_weights": "share"}]
)
def test_options_of_the_fit_reach_every_analysis(cohort, options):
    places = np.arange(len(cohort))
    data = cohort.assign(site=places % 40, share=1 + places % 5)
    planned = lr.study(FORMULA, data, **PLAN, **options)
    alone = [
        (planned.adjustments()[:1], lr.fit("death ~ quit", data, **options)),
        (planned.sensitivity(), lr.fit(FORMULA, data[data["age"] < 65], **options)),
        (planned.outcomes(), lr.fit("I(systolic > 140) ~ quit + age + sex", data, **options)),
        (planned.subgroups()[:2], lr.fit("death ~ quit * sex + age", data, **options)),
    ]
    for ours, model in alone:
        theirs = model.odds_ratios().query("variable == 'quit'")
        agree(ours[NUMBERS[2:]].to_numpy(float), theirs[NUMBERS[2:]].to_numpy(float))
    assert "Sensitivity analyses" in planned.report().to_markdown()


def test_an_analysis_that_cannot_be_fitted_says_why_and_stops_nothing(cohort):
    data = cohort.assign(crp=cohort["weight"].astype(object).mask(cohort.index == 7, "see notes"))
    planned = lr.study(
        FORMULA,
        data,
        exposure="quit",
        subgroups=["weight", "sex", "sexx"],
        sensitivity={"No one": {"subset": "age > 200"}, "Firth": {"method": "firth"}},
        candidates=["crp", "age", "weight", "log("],
    )
    assert list(planned.subgroups()["problem"] != "") == [True, False, False, True]
    assert list(planned.sensitivity()["estimate"].notna()) == [False, True]
    found = planned.candidates().set_index("analysis")
    assert "see notes" in found["problem"]["crp"] and "already" in found["problem"]["age"]
    assert found["q_value"]["weight"] == found["joint_p_value"]["weight"]
    paper = planned.report()
    assert "not_fitted" in [each.code for each in paper.findings]
    text = paper.to_text()
    assert "“No one” was not fitted." in text and "see notes" not in text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"subgroups": ["sex"]}, "Name it in exposure"),
        ({"exposure": "quit", "adjust": {"A": ["agee"]}}, '"agee" is not in the formula'),
        ({"exposure": "quit", "quantiles": 4}, "not continuous"),
        ({"exposure": "quit", "sensitivity": {"A": {"subsett": "age < 9"}}}, "subset"),
        ({"exposure": "quit", "sensitivity": {"A": {"level": 0.9}}}, "share one level"),
        ({"exposure": "quit", "sensitivity": {"A": {}}}, "changes nothing"),
    ],
)
def test_a_plan_that_cannot_work_is_refused(cohort, options, message):
    with pytest.raises(lr.LogitReportError, match=message):
        lr.study(FORMULA, cohort, **options)


def test_the_words_follow_the_test_of_interaction_and_not_the_subgroups_own():
    def said(*events):
        cells = {"arm": ["a", "b"] * 2, "sex": ["f", "f", "m", "m"], "yes": events}
        data = pd.DataFrame(cells).assign(no=lambda x: 200 - x["yes"])
        planned = lr.study("cbind(yes, no) ~ arm", data, exposure="arm", subgroups=["sex"])
        return list(planned.subgroups()["p_value"] < 0.05), planned.report().to_text("subgroups")

    clear, text = said(60, 82, 60, 74)
    assert clear == [True, False] and "no clear evidence" in " ".join(text.split())
    clear, text = said(60, 76, 76, 60)
    assert clear == [False, False] and "the odds ratio differed" in " ".join(text.split())
    assert "no clear evidence" not in " ".join(text.split())


def test_a_conclusion_that_changes_is_named(cohort):
    changes = {"Crude": {"formula": ". ~ quit"}, "Firth": {"method": "firth"}}
    planned = lr.study(FORMULA, cohort, exposure="quit", sensitivity=changes)
    assert list(planned.sensitivity()["conf_low"] > 1) == [True, False]
    text = " ".join(planned.report().to_text("sensitivity").split())
    assert "held in 1 of 2 sensitivity analyses. It did not hold in “Crude”" in text


def test_tables_figures_and_numbers_are_parts(study, report, tmp_path):
    for kind in KINDS:
        report.save(tmp_path / "table.csv", part=f"table:{kind}")
        row = getattr(study, kind)().iloc[-1]
        assert f"{row['estimate']:.2f}" in (tmp_path / "table.csv").read_text("utf-8-sig")
    report.save(tmp_path / "forest.svg", part="figure:sensitivity-forest")
    assert "Under 65" in (tmp_path / "forest.svg").read_text("utf-8")
    female = study.subgroups().iloc[0]
    assert report.number("subgroup", "sex", "female", show="low") == f"{female['conf_low']:.2f}"
    assert report.number("subgroup_p_value", "sex") == f"p = {female['interaction_p_value']:.2f}"
    assert report.number("e_value") == f"{study.e_value()['e_value'][0]:.2f}"


def test_the_checklist_knows_the_analyses(report):
    rows = {
        x.split("|")[1].strip(): x for x in report.to_markdown("checklist").split("\n") if "|" in x
    }
    assert "tests of interaction" in rows["12b"] and "E-value" in rows["12e"]
    assert "other outcomes; candidate variables; sensitivity analyses" in rows["17"]


def test_a_study_and_its_report_pickle(study, report):
    assert pickle.loads(pickle.dumps(report)).to_markdown() == report.to_markdown()
    same_tables(pickle.loads(pickle.dumps(study)), study)


def test_a_randomised_study_has_no_e_value(study, report):
    assert "E-value" in report.to_text()
    assert "E-value" not in study.report(randomised=True).to_text()


def test_names_stay_text(cohort):
    name = "<script>x</script> | *b*"
    changes = {name: {"method": "firth"}}
    paper = lr.study(FORMULA, cohort, exposure="quit", adjust={name: []}, sensitivity=changes)
    page = paper.report().to_html()
    assert "&lt;script&gt;x" in page and "<script>x" not in page


def test_a_spec_and_the_flags_make_the_same_paper_and_check_knows_it(run, folder, cohort):
    shutil.copy(NHEFS, folder)
    (folder / "paper.toml").write_text(SPEC)
    assert run("build", "paper.toml").code == 0
    flags = ["--exposure", "quit", "--subgroups", "sex,age >= 50", "--adjust", "Crude="]
    flags += ["--sensitivity", "Under 65[subset]=age < 65"]
    assert run("report", FORMULA, "nhefs.csv", *flags, "-o", "flags.json").code == 0
    spec, typed = (
        json.loads((folder / x).read_text("utf-8")) for x in ("paper.json", "flags.json")
    )
    assert spec == typed and "Under 65" in json.dumps(spec)
    assert run("build", "paper.toml", "--check").code == 0
    cohort[200:].to_csv(folder / "nhefs.csv", index=False)
    stale = run("build", "paper.toml", "--check")
    assert stale.code == 1 and "paper.md" in stale.out + stale.err


def test_check_follows_an_estimate_per_sd_when_the_sd_moves(run, folder, cohort):
    spec = SPEC.replace('exposure = "quit"', 'exposure = "age"\nper = "sd"')
    (folder / "paper.toml").write_text(spec.replace(', "age >= 50"', ""))
    cohort.to_csv(folder / "nhefs.csv", index=False)
    assert run("build", "paper.toml").code == 0
    cohort[400:].to_csv(folder / "nhefs.csv", index=False)
    stale = run("build", "paper.toml", "--check")
    moved = [line for line in (stale.out + stale.err).splitlines() if "per SD" in line]
    assert moved and not any("none" in line for line in moved)


@settings(max_examples=8, derandomize=True, deadline=None)
@given(seed=st.integers(0, 10_000), groups=st.integers(2, 6), decimals=st.integers(0, 3))
def test_groups_add_up_and_q_values_are_scipys(seed, groups, decimals):
    random = np.random.default_rng(seed)
    data = pd.DataFrame(random.normal(size=(400, 5)), columns=[*"xabcd"]).round(decimals)
    data["y"] = random.logistic(size=400) < data["x"] / 2 + data["a"] / 3
    plan = {"quantiles": groups, "subgroups": ["a > 0"], "candidates": [*"abcd"]}
    planned = lr.study("y ~ x", data, exposure="x", **plan)
    assert list(planned.subgroups()[["n", "n_events"]].sum()) == [400, data["y"].sum()]
    edges = np.unique(data["x"].quantile(np.linspace(0, 1, groups + 1)[1:-1]))
    sizes = np.bincount(np.searchsorted(edges, data["x"]))
    assert list(planned.dose_response()["n"][:-1]) == list(sizes[sizes > 0][1:])
    found = planned.candidates()
    agree(found["q_value"], false_discovery_control(found["joint_p_value"]))
