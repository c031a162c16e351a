"""The bars, grids and examples, on data for which sentences alone were clumsy or false."""

import functools
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import logitreport as lr
from logitreport.document.select import find
from logitreport.estimands.by_level import round_values
from logitreport.estimands.profiles import read_profiles
from tests.cases import BIRTHWT, ROOT, TRIAL
from tests.models import reloaded, rows
from tests.sections.helpers import cells, words

DATA = Path(__file__).with_name("data")
CANCER = {"exposure": "alcohol", "event_name": "cancer"}


def page(model, **options):
    return model.report(audience="clinician", **options)


def headline(report):
    return report.document.sections[0].blocks[0].text


def prose(report):
    return words(report).replace("! ", "")


def results_of(report):
    (text,) = report.files("a.json").values()
    return json.loads(text)["sections"]


def column(report, name, place=1):
    return [float(row[place].split()[0].lstrip("<")) for row in cells(report, name)]


def oesophagus(right):
    data = ROOT / "examples/data/oesophagus.csv"
    return lr.fit(f"cbind(cases, controls) ~ {right} + age_group", data, case_control=True)


@functools.cache
def loans():
    data = pd.read_csv(DATA / "default.csv.gz")
    return lr.fit("default ~ rcs(balance, 4) + student * income", data), data


def test_more_alcohol_goes_with_more_cancer_under_an_interaction():
    model = oesophagus("alcohol * tobacco")
    report = page(model, **CANCER)
    assert headline(report) == "Higher values of “Alcohol” go with a higher chance of cancer."
    assert "is unclear" not in prose(report)
    base = {"alcohol": "0-39", "tobacco": "0-9", "age_group": "45-54"}
    for each in results_of(report)["factors"]["by_level"][:16]:
        cell = base | {"alcohol": each["comparison"], "tobacco": each["given"].split(" = ")[1]}
        assert each["estimate"] == pytest.approx(
            model.contrast(cell, base)["estimate"]["odds_ratio"]
        )


def test_the_gradient_of_odds_shows_and_the_small_group_is_named():
    report = page(oesophagus("alcohol + tobacco"), **CANCER)
    assert cells(report, "by-alcohol") == [
        ["0-39", "1 (reference)"],
        ["40-79", "4.2 (2.6–6.9)"],
        ["80-119", "7.2 (4.2–13)"],
        ["120+", "37 (18–80)"],
    ]
    lengths = np.ravel(find(report.document, "by-alcohol").lengths)
    assert lengths / lengths[-1] == pytest.approx(np.array([1, 4.2, 7.2, 37]) / 37, abs=0.01)
    assert "In one group (Age group: 25-34), fewer than 5 had cancer" in prose(report)
    assert not re.search(r"chances|in 100", prose(report))


def test_risks_by_stage_are_shown_and_the_examples_cross_the_stages():
    data = pd.read_csv(DATA / "nwtco.csv.gz")
    report = page(
        lr.fit("rel ~ factor(histol) * factor(stage) + rcs(age, 4)", data), exposure="histol"
    )
    for histology in (1, 2):
        risks = column(report, "by-stage-and-histol", histology)
        assert risks == sorted(risks) and risks[-1] > 2 * risks[0]
    assert "depends on “Stage”" in headline(report) and "may vary" not in prose(report)
    assert len({each["stage"] for each in results_of(report)["profiles"]["values"]}) >= 3


def test_examples_span_the_risks_that_occur():
    model, data = loans()
    examples = results_of(page(model))["profiles"]
    risks = [each["probability"] for each in examples["profiles"]]
    highest = model.predict(data)["probability"].quantile(0.99)
    assert risks[0] < 0.01 and risks[-1] == pytest.approx(highest, abs=0.1)
    assert len({round(100 * each) for each in risks}) == len(risks) >= 3
    assert all(each["balance"] % 500 == 0 for each in examples["values"])


def test_a_reversal_of_the_counts_is_explained():
    model, data = loans()
    assert "For “Student”, the raw counts point the other way" in prose(
        page(model, exposure="student")
    )
    assert "raw counts" in prose(page(lr.fit("default ~ balance + student", data)))
    assert "raw counts" not in prose(
        page(lr.fit("default ~ student + income", data), exposure="student")
    )


@pytest.mark.parametrize(
    ("exposure", "options", "said"),
    [
        ("smoke", {"level_labels": {"smoke": {0: "women", 1: "men"}}}, "when “Smoke” is “men”"),
        ("smoke", {"labels": {"smoke": "male"}}, "for “Male:\xa0yes” and"),
        ("ptl", {"labels": {"ptl": "previous preterm labours"}}, "at a value of 1"),
        ("lwt", {"units": {"lwt": "lb"}}, "at 100\xa0lb and"),
        ("race", {}, "for “white”"),
    ],
)
def test_any_label_reads_as_a_label_in_three_sentences(exposure, options, said):
    model = lr.fit("low ~ race * smoke + ptl + lwt + age", BIRTHWT)
    report = page(model, exposure=exposure, **options)
    assert said in headline(report) and len(re.findall(r"\.(?: |$)", headline(report))) <= 3
    assert not re.search(r"in the \w+ group|with(out)? male|\d\.\d\d", prose(report))


@pytest.mark.parametrize(
    "options", [{}, {"sampling_weights": "weight"}, {"case_control": True, "prevalence": 0.02}]
)
def test_every_bar_is_the_mean_of_everyones_prediction(options):
    data = rows()
    model = lr.fit("y ~ ns(age, 2) * arm + smoker * flag + offset(log(age) / 9)", data, **options)
    weights = data["weight"] if "sampling_weights" in options else np.ones(len(data))
    if "prevalence" in options:
        weights = np.where(data["y"], 0.02 / data["y"].mean(), 0.98 / (1 - data["y"].mean()))
    table, known = model._results.by_level.query("not too_few"), model._fit.variables
    assert set(table["other"]) == {"", "arm", "flag"}
    for each in table.itertuples():
        places = {each.variable: each.value, each.other: each.other_value}
        values = {
            n: known[n].groups[int(x)].value if known[n].groups else x
            for n, x in places.items()
            if n
        }
        expected = np.average(model.predict(data.assign(**values))["probability"], weights=weights)
        assert each.estimate == pytest.approx(expected, rel=1e-9)
        assert each.conf_low < expected < each.conf_high


def test_a_cell_where_no_one_was_has_no_risk():
    random = np.random.default_rng(0)
    age = random.uniform(30, 80, 3000)
    after = age + random.normal(0, 3, 3000) > 50
    data = pd.DataFrame({"age": age, "after": after})
    data["y"] = np.where(after, 0.1, -0.1) * (age - 50) + random.logistic(size=3000) > 1
    grid = cells(page(lr.fit("y ~ age * after", data)), "by-age-and-after")
    assert (grid[0][2], grid[-1][1]) == ("too few", "too few")
    assert "too few" not in (grid[0][1], grid[-1][2])


def test_a_group_of_three_has_no_bar(tmp_path):
    model = lr.fit("pancreatitis ~ site + risk_score", TRIAL, reference={"site": "Indiana"})
    for each in (model, reloaded(model, tmp_path)):
        assert cells(page(each, exposure="site"), "by-site")[-1] == ["Case Western", "too few"]


def test_a_small_group_is_not_said_to_have_few_events_for_its_size():
    counts = pd.DataFrame({"ward": ["a", "b", "c"], "ill": [50, 40, 5], "well": [50, 60, 4]})
    text = prose(page(lr.fit("cbind(ill, well) ~ ward", counts), event_name="sepsis"))
    assert "In one group (Ward: c), fewer than 5 did not have sepsis." in text


def test_the_headline_does_not_rest_on_a_tiny_group():
    counts = pd.DataFrame({"job": [*"abcd"], "ill": [20, 40, 60, 6], "well": [80, 60, 40, 0]})
    report = page(lr.fit("cbind(ill, well) ~ job", counts), exposure="job")
    assert re.findall(r"Job:\s(.)", headline(report)) == ["a", "c"]
    assert cells(report, "by-job")[-1][0] == "d"


def test_a_trials_arms_keep_one_order():
    counts = pd.DataFrame({"arm": [*"abc"], "ill": [40, 60, 20], "well": [60, 40, 80]})
    model = lr.fit("cbind(ill, well) ~ arm", counts, reference={"arm": "b"})
    report = page(model, exposure="arm", randomised=True)
    assert re.findall(r"Arm:\s(.)", headline(report)) == [*"bac"]
    assert re.findall(r"of 100 for “Arm:\s(.)", prose(report)) == [*"bac"]
    assert [row[0] for row in cells(report, "by-arm")] == [*"bac"]
    assert "only links" not in prose(report)


@pytest.mark.parametrize("exposure", ["race", "smoke", "lwt", "ftv"])
@pytest.mark.parametrize("language", ["en-GB", "es", "de"])
def test_a_long_label_stands_once_in_the_headline_and_in_the_examples(exposure, language):
    label = "What was recorded at the first visit"
    model = lr.fit("low ~ race + smoke + lwt + cut(ftv, c(-1, 0, 1, 9)) + ht", BIRTHWT)
    report = page(model, exposure=exposure, labels={exposure: label}, language=language)
    assert headline(report).count(label) == 1
    assert report.to_markdown("profiles").count(label) == 1


def test_each_arm_is_set_against_the_reference_in_a_table():
    counts = pd.DataFrame(
        {"arm": ["Obs", "Lev", "5FU"], "ill": [80, 76, 40], "well": [120, 124, 160]}
    )
    model = lr.fit("cbind(ill, well) ~ arm", counts, reference={"arm": "Obs"})
    report = page(model, exposure="arm", randomised=True)
    assert "40 in 100 for the “Obs” group" in headline(report)
    assert cells(report, "differences") == [
        ["5FU", "20 fewer (11 to 29 fewer)", "one fewer in every 5 (4 to 10)"],
        ["Lev", "2 fewer (12 fewer to 8 more)", "unclear"],
    ]


def test_no_arm_is_singled_out_where_the_joint_test_is_unclear():
    counts = pd.DataFrame(
        {"arm": ["Obs", "Lev", "5FU"], "ill": [80, 70, 60], "well": [120, 130, 140]}
    )
    model = lr.fit("cbind(ill, well) ~ arm", counts, reference={"arm": "Obs"})
    report = page(model, exposure="arm", randomised=True, calculator=True)
    assert headline(report).startswith("It is unclear")
    _, gap, verdict = cells(report, "differences")[0]
    assert "more" not in gap and verdict.startswith("unclear") and "cause" not in prose(report)
    (section,) = (x for x in report.document.sections if x.name == "calculator")
    assert [each.is_unclear for each in section.blocks[0].arms] == [False, True, True]


def test_the_headline_of_a_clear_link_quotes_no_unclear_odds():
    counts = pd.DataFrame({"kind": [*"abc"], "ill": [5, 20, 60], "well": [5, 60, 20]})
    model = lr.fit("cbind(ill, well) ~ kind", counts, case_control=True)
    assert headline(page(model, exposure="kind")).endswith("varies with “Kind”.")


def test_a_grid_has_numbers_between_people_and_examples_keep_to_them():
    age = np.tile(np.repeat([5, 15, 25, 35, 45, 55], 12), 2)
    data = pd.DataFrame({"age": age, "male": np.repeat([0, 1], 72)}).query("male or age < 40")
    noise = np.random.default_rng(0).logistic(size=len(data))
    data["y"] = (2 * data["male"] - 1) * (data["age"] - 20) / 8 + noise > 0
    report = page(lr.fit("y ~ age * male", data), sections=["factors", "profiles"])
    grid = cells(report, "by-age-and-male")
    assert [row[0] for row in grid if "too few" in row] == ["40", "50"]
    assert all(x["male"] or x["age"] < 40 for x in results_of(report)["profiles"]["values"])


@pytest.mark.parametrize("exposure", ["ht", "smoke", "lwt"])
def test_the_examples_differ_in_the_exposure(exposure):
    report = page(lr.fit("low ~ ht + ui + age + lwt + race + smoke", BIRTHWT), exposure=exposure)
    assert len({each[exposure] for each in results_of(report)["profiles"]["values"]}) > 1


def test_examples_have_a_column_for_each_detail_unless_there_are_many():
    model = lr.fit("low ~ age + lwt + race + smoke + ht + ui", BIRTHWT)
    first = {"age": 20, "lwt": 110, "race": "white", "smoke": 0, "ht": 0, "ui": 0}
    other = {"age": 30, "lwt": 150, "race": "black", "smoke": 1, "ht": 1, "ui": 1}
    few = page(model, profiles={"Ann": first, "Bea": first | {"age": 30, "smoke": 1}})
    assert [row[:3] for row in cells(few, "profiles")] == [
        ["Ann", "20", "no"],
        ["Bea", "30", "yes"],
    ]
    many = cells(page(model, profiles={"Ann": first, "Bea": other}), "profiles")
    assert many[1][1] == "Age: 30; Lwt: 150; Race: black; Smoke: yes; Ht: yes; Ui: yes"


def banded(bands):
    ill = [20 + 7 * (5 * k % 9) for k in range(len(bands))]
    return lr.fit("cbind(ill, well) ~ band", pd.DataFrame({"band": bands, "ill": ill, "well": 90}))


@pytest.mark.parametrize(
    "bands",
    [
        ["Under 2,600", "2,600 to 5,200", "5,200 to 10,400", "Above 10,400", "Unknown"],
        ["(50,100]", "(100,200]", "(200,1000]"],
        ["none", "1-5", "6-10", "11+"],
        ["Stage I", "Stage II", "Stage IIIa", "Stage IV"],
        ["<$500", "$500-$999", "$1,000+"],
    ],
)
def test_ranges_keep_their_order_in_the_bars_and_the_calculator(bands):
    report = page(banded(bands), exposure="band")
    assert [row[0] for row in cells(report, "by-band")] == bands
    (section,) = (x for x in report.document.sections if x.name == "calculator")
    assert [value for _, value in section.blocks[0].fields[0].choices] == bands


@pytest.mark.parametrize("is_declared", [True, False])
def test_ranges_in_different_units_are_no_scale(is_declared):
    bands = ["<24 months", "2-15 years", "16+ years"]
    column = pd.Categorical(bands, bands) if is_declared else bands
    counts = pd.DataFrame({"band": column, "ill": [20, 80, 50], "well": [80, 20, 50]})
    report = page(lr.fit("cbind(ill, well) ~ band", counts), exposure="band")
    assert "varies with" in headline(report)
    assert column_of(report) == (bands if is_declared else [bands[k] for k in (0, 2, 1)])


def column_of(report):
    return [row[0] for row in cells(report, "by-band")]


def test_a_short_scale_has_every_step_and_a_large_value_no_decimals():
    data = pd.DataFrame({"score": np.arange(300) % 6, "cost": np.arange(300) % 4 * 123456.789})
    report = page(lr.fit("y ~ score + cost", data.assign(y=data.index % 7 < 2)), exposure="score")
    assert [row[0] for row in cells(report, "by-score")] == [*"012345"]
    assert "Cost: 0 to 370,370)" in prose(report)


def test_a_step_that_holds_only_the_least_value_is_named_by_it():
    report = page(lr.fit("low ~ cut(ftv, c(-Inf, 0, 1, Inf))", BIRTHWT), exposure="ftv")
    assert cells(report, "by-ftv")[0][0] == "0"


def test_a_number_whose_top_values_are_merged_by_name_has_bars_for_its_levels():
    model = lr.fit("low ~ ifelse(ftv > 1, '2+', ftv) + lwt", BIRTHWT)
    assert [row[0] for row in cells(page(model, exposure="ftv"), "by-ftv")] == ["0", "1", "2+"]
    same = lr.fit("low ~ cut(ftv, c(-1, 0, 1, 9)) + lwt", BIRTHWT)
    np.testing.assert_allclose(model.odds_ratios()["estimate"], same.odds_ratios()["estimate"])
    assert "2+" in model.report().to_markdown("odds-ratios")


def test_a_unit_in_the_heading_is_in_no_row():
    model = lr.fit("low ~ factor(ftv)", pd.read_csv(BIRTHWT).query("ftv < 3"))
    report = page(model, exposure="ftv", units={"ftv": "days"})
    assert [row[0] for row in cells(report, "by-ftv")] == ["0", "1", "2"]


def test_a_small_studys_range_leaves_no_one_out():
    data = pd.read_csv(BIRTHWT)[::6]
    low, high = lr.fit("low ~ lwt", data)._fit.variables["lwt"].studied
    assert low <= data["lwt"].min() and data["lwt"].max() <= high


def test_values_that_the_user_chose_are_marked_if_hardly_anyone_had_them():
    model = lr.fit("low ~ lwt + smoke", BIRTHWT)
    people = {"Ann": {"lwt": 120}, "Bea": {"lwt": 245}}
    report = page(model, exposure="lwt", at={"lwt": [120, 180, 245]}, profiles=people)
    assert re.findall(r"value of (\d+)", headline(report)) == ["120", "180", "245"]
    assert prose(report).count("Few or none of those studied were at 245 for “Lwt”") == 2
    names = [row[0] for row in cells(report, "profiles")]
    assert names == ["Ann", "Bea (unlike most of those studied)"]
    ours = results_of(page(model, exposure="lwt", at={"lwt": [120, 180, 400]}))["profiles"]
    assert {each["lwt"] for each in ours["values"]} == {120, 180}


def test_a_measurements_headline_reaches_the_overall_rate():
    model, data = loans()
    low, high = re.findall(r"(\d+) in 1,000", headline(page(model, exposure="balance")))
    assert int(low) < 1000 * (data["default"] == "Yes").mean() < int(high)


def test_a_level_for_the_unrecorded_is_no_example_and_does_not_stand_alone_in_the_headline():
    smoking = ["never", "former", "current", "unknown"]
    counts = pd.DataFrame({"smoking": smoking * 2, "old": np.repeat([0, 1], 4), "well": 100})
    counts["ill"] = [20, 22, 30, 90, 50, 55, 70, 200]
    report = page(lr.fit("cbind(ill, well) ~ smoking + old", counts), exposure="smoking")
    assert re.findall("for “(.*?)”", headline(report)) == ["never", "current", "unknown"]
    assert "unknown" not in report.to_markdown("profiles")


def test_a_long_list_says_what_it_leaves_out():
    ranges = page(banded([f"{k}-{k + 4}" for k in range(0, 75, 5)]), exposure="band")
    assert [row[0].split("-")[0] for row in cells(ranges, "by-band")] == [
        *map(str, range(0, 80, 10))
    ]
    assert "Showing 8 of 15 groups." in prose(ranges)
    names = page(banded([*"abcdefghijkl"]), exposure="band")
    assert "Showing 8 of 12 groups: the lowest and the highest." in prose(names)
    assert len(cells(page(banded([*"abcdefghij"]), exposure="band"), "by-band")) == 10


def test_a_finding_names_each_variable_once():
    counts = pd.DataFrame({"job": ["cook", "nurse", "pilot"], "ill": [2, 3, 60], "well": 70})
    text = prose(page(lr.fit("cbind(ill, well) ~ job", counts), event_name="sepsis"))
    assert "In each of 2 groups (Job: cook, nurse), fewer than 5 had sepsis." in text


def test_the_commonest_score_of_a_short_scale_has_a_bar():
    score = np.repeat([1, 2, 3, 6, 10], [120, 10, 10, 20, 40])
    model = lr.fit("y ~ score", pd.DataFrame({"score": score, "y": np.arange(200) % 3 == 0}))
    assert round_values(model._fit.variables["score"]) == [1, 6, 10]


def test_counts_by_group_are_given_only_if_they_add_up():
    data = pd.read_csv(BIRTHWT)
    gaps = data.assign(smoke=data["smoke"].mask(data.index % 10 == 0))
    for given, is_split in ((data, True), (gaps, False)):
        model = lr.fit("low ~ smoke + age", given, **{} if is_split else {"impute": 5})
        assert ("That was" in prose(page(model, exposure="smoke"))) == is_split


def test_a_u_shape_is_not_called_a_trend():
    random = np.random.default_rng(2)
    x = random.uniform(15, 45, 4000)
    model = lr.fit(
        "y ~ ns(x, 3)",
        pd.DataFrame({"x": x, "y": (x - 28) ** 2 / 60 + random.logistic(size=4000) > 2}),
    )
    report = page(model, exposure="x")
    risks = column(report, "by-x")
    assert "varies with" in headline(report) and min(risks) < min(risks[0], risks[-1])
    quoted = [*map(float, re.findall(r"(\d+) in 100", headline(report)))]
    assert quoted == [risks[0], min(risks), risks[-1]]


@pytest.mark.parametrize("seed", range(12))
def test_values_are_round_and_lie_among_the_people(seed):
    random = np.random.default_rng(seed)
    x = random.normal(5, 1, 300) if seed % 2 else random.lognormal(0, 1.3, 300)
    x = (x * 10.0 ** random.integers(-4, 6)) * (1 if seed % 3 else -1)
    model = lr.fit("y ~ x", pd.DataFrame({"x": x, "y": random.random(300) < 0.4}))
    values = round_values(model._fit.variables["x"])
    assert 3 <= len(values) <= 7 and all(float(f"{each:.2g}") == each for each in values)
    low, high = model._fit.variables["x"].studied
    assert min((x < low).sum(), (x > high).sum()) >= 4 and low <= values[0] < values[-1] <= high
    assert max((x < low).sum(), (x > high).sum()) <= 6 and not {low, high} & {*x}
    assert np.quantile(x, 0.009) <= values[0] < np.median(x) < values[-1] <= np.quantile(x, 0.991)


def test_few_of_those_studied_count_as_unusual_and_a_lone_person_leaves_no_trace():
    data = pd.read_csv(ROOT / "examples/data/nhefs.csv")
    data.loc[0, "exercise"] = "alone"
    model = lr.fit("death ~ age + years_smoked + weight + sex + exercise", data)
    support, table = model._results.support, read_profiles(model._fit, data).table
    assert 0 < support.is_unusual(table).sum() <= 6
    levels = [level for _, own in support.levels for level in own]
    commonest = data["exercise"].mode().item()
    assert (
        support.weights[1 + levels.index("alone")] == support.weights[1 + levels.index(commonest)]
    )
