"""Faults that would give a plausible wrong number, and the advice that mends them."""

import ast
import pickle
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import logitreport as lr
from tests import audit
from tests.data.reading import cells, read, refusal
from tests.data.studies import (
    SOURCES,
    WHOLE,
    error_of,
    handed_over,
    odds_ratio,
    three_steps,
    two_groups,
)

GROUPED = "cbind(dead, alive) ~ dose"


def sites(names="ABCDE"):
    rows = [(site, *row) for site in names for row in ((1, 3, 47), (2, 6, 44), (3, 10, 40))]
    return pd.DataFrame(rows, columns=["site", "dose", "dead", "alive"])


def with_rows(frame, rows):
    """Each row goes before the position that is its key."""
    extra = pd.DataFrame(rows.values(), [at - 0.5 for at in rows], frame.columns)
    return pd.concat([frame, extra]).sort_index().reset_index(drop=True)


@pytest.mark.parametrize("source", WHOLE)
def test_a_subtotal_is_refused_until_it_is_skipped(source, tmp_path):
    data = handed_over(with_rows(sites(), {3: ("Subtotal", 6, 19, 131)}), source, tmp_path)
    error = error_of(GROUPED, data)
    assert f"skip_rows=[{5 if source in ('csv', 'xlsx') else 4}]" in str(error)
    model = lr.fit(GROUPED, data, **error.options)
    assert (model.n, odds_ratio(model)) == (750, approx(1.952, abs=5e-4))


@pytest.mark.parametrize("label", ["Subtotal", "A Total", "Total for the site", None])
@pytest.mark.parametrize("places", [[0], [3], [6], [15], [3, 6, 9, 12, 15], [0, 3, 6, 9, 12]])
def test_subtotals_are_found_wherever_they_stand(label, places):
    frame = with_rows(sites(), dict.fromkeys(places, (label, 2, 19, 131)))
    rows = [place + number for number, place in enumerate(places, 1)]
    assert error_of(GROUPED, frame).options == {"skip_rows": rows}


def test_a_subtotal_is_found_in_a_sorted_sheet_and_among_identifiers():
    frame = with_rows(sites().sort_values("dose", ignore_index=True), {7: ("Subtotal", 6, 19, 131)})
    assert error_of(GROUPED, frame).options == {"skip_rows": [8]}
    frame = two_groups()
    frame.insert(0, "id", [f"P{row}" if row != 30 else "Subtotal" for row in range(60)])
    assert error_of("y ~ g", frame).options == {"skip_rows": [31]}


def test_totals_without_a_label_or_far_down():
    frame = with_rows(sites(), {7: ("", 30, 95, 655)}).drop(columns="site")
    assert error_of(GROUPED, frame).options == {"skip_rows": [8]}
    long = with_rows(sites(map(str, range(7000))), {12_000: ("Subtotal", 6, 19, 131)})
    assert error_of(GROUPED, long).options == {"skip_rows": [12_001]}


@pytest.mark.parametrize("seed", range(20))
def test_a_subtotal_gastrectomy_is_a_patient(seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"op": "Distal", "age": random.integers(20, 90, 60), "y": [0, 1] * 30})
    frame.loc[random.choice(50, 1 + seed, replace=False), "op"] = "Subtotal"
    frame.loc[random.choice(50, seed % 3), "op"] = "Total gastrectomy"
    assert len(read(frame, "y", "age")) == 60


def test_a_total_can_be_declared_real():
    frame = with_rows(sites(), {3: ("Subtotal", 6, 19, 131)})
    assert 'recode={"site": {"Subtotal": ["Subtotal"]}}' in str(error_of(GROUPED, frame))
    assert lr.fit(GROUPED, frame, recode={"site": {"Subtotal": ["Subtotal"]}}).n == 900


def coded_ages():
    return pd.concat([three_steps(40, 50, 60), pd.DataFrame({"x": 999, "y": [0, 0, 1, 0]})])


@pytest.mark.parametrize("source", SOURCES)
def test_999_is_refused_until_missing_speaks_of_it(source, tmp_path):
    data = handed_over(coded_ages(), source, tmp_path)
    error = error_of("y ~ x", data)
    assert error.options == {"missing": {"x": [999]}}
    assert "from 40 to 60" in str(error)
    model = lr.fit("y ~ x", data, **error.options)
    assert (model.n, odds_ratio(model, per=10)) == (90, approx(3))
    assert lr.fit("y ~ x", data, missing={"x": []}).n == 94


@pytest.mark.parametrize(
    "right", ["ifelse(x == 999, NA, x)", "ifelse(x > 200, NA, x)", "I(x %in% c(99, 999)) + x"]
)
def test_a_formula_may_deal_with_the_code(right):
    model = lr.fit(f"y ~ {right}", coded_ages())
    assert odds_ratio(model, per=10) == approx(3)
    assert model.performance(coded_ages()).loc["auc", "estimate"] > 0.7
    assert error_of("y ~ I(x > 45)", coded_ages()).options == {"missing": {"x": [999]}}


def test_no_codes_on_the_command_line_and_in_a_saved_model(run):
    coded_ages().to_csv("a.csv", index=False)
    assert "--missing x=." in run("report", "y ~ x", "a.csv").err
    assert run("report", "y ~ x", "a.csv", "--missing", "x=", "--save-model", "m.json").code == 0
    assert (
        lr.load("m.json").performance("a.csv").equals(lr.load("m.json").performance(coded_ages()))
    )


def test_a_code_among_new_rows_spoils_no_validation():
    model = lr.fit("y ~ x", three_steps(40, 50, 60))
    with pytest.raises(lr.LogitReportError, match=r'(?s)"999" in rows 91.*fit the model again'):
        model.performance(coded_ages())


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        ([*range(18, 46), 99], [99]),
        ([*range(40, 120), -9, -99], [-99, -9]),
        ([*range(18), 97, 98, 99], [97, 98, 99]),
        ([*range(18, 46), 77, 999], [999]),
        ([0, 1, 9], [9]),
        ([*range(18, 90), -1], [-1]),
        ([20.5, 30.1, 99.9], [99.9]),
    ],
)
def test_customary_codes(values, codes):
    frame = pd.DataFrame({"x": values * 2, "y": [0, 1] * len(values)})
    assert error_of("y ~ x", frame).options == {"missing": {"x": codes}}


@pytest.mark.parametrize(
    "values",
    [
        [*range(30, 80), 99],
        [78, 80, 82, 99],
        [92, 95, 99],
        [-1, 0, 1, 2, 50],
        [-9, -3, 0, 4],
        [0, 1, 2, 9],
        [0, 99],
        [3, 40, 700, 999],
    ],
)
def test_real_amounts_pass(values):
    assert cells(read({"x": values}, "x").columns["x"]) == values


def test_listing_one_code_does_not_excuse_another():
    data = {"x": [20, 30, 99, 999]}
    assert 'recode={"x": {"99": [99]}}' in refusal(data, "x", missing={"x": (999,)})
    table = read(data, "x", missing={"x": (999,)}, recode={"x": {"99": (99,)}})
    assert cells(table.columns["x"]) == [20, 30, 99, None]


def imputed(name, numbers):
    return pd.concat(two_groups().assign(**{name: number}) for number in numbers)


@pytest.mark.parametrize("source", SOURCES)
def test_stacked_imputations_are_refused(source, tmp_path):
    error = error_of("y ~ g", handed_over(imputed(".imp", range(1, 6)), source, tmp_path))
    assert 'Pooling imputations ("imputation") is not available' in str(error)
    (tmp_path / "one").mkdir()
    assert lr.fit("y ~ g", handed_over(imputed(".imp", [1]), source, tmp_path / "one")).n == 60


@pytest.mark.parametrize("name", [".imp", "_mi_m", "Imputation_", "_Imputation_"])
def test_the_original_rows_of_a_stack_can_be_kept(name, tmp_path):
    data = handed_over(imputed(name, range(4)), "csv", tmp_path)
    options = error_of("y ~ g", data).options
    assert options == {"skip_rows": ["62-241"]}
    model = lr.fit("y ~ g", data, **options)
    assert (model.n, odds_ratio(model)) == (60, approx(4))
    assert len(model.predict(data)) == 240


def advice(error, heading):
    lines = str(error).partition(f"{heading}:\n")[2].splitlines()
    return [
        line.strip()
        for line in lines[: next((i for i, x in enumerate(lines) if x[0] != " "), None)]
    ]


def test_advice_for_a_dot_can_be_pasted():
    frame = two_groups().assign(**{"Patient ID": range(60), "2nd visit": "2020-03-01"})
    (ending,) = advice(error_of("y ~ .", frame), "with")
    assert ending == "- `Patient ID` - `2nd visit`"
    assert odds_ratio(lr.fit(f"y ~ . {ending}", frame)) == approx(4)


@pytest.mark.parametrize("source", SOURCES)
def test_problems_are_named_together(source, tmp_path):
    frame = coded_ages().assign(sex=["male", *["Female", "Male", "Male"] * 31])
    data = handed_over(frame, source, tmp_path)
    error = error_of("y ~ x + sex", data)
    assert error.options == {"missing": {"x": [999]}, "recode": {"sex": {"Male": ["male"]}}}
    assert str(pickle.loads(pickle.dumps(error))) == str(error)
    message = str(error_of("y ~ xx + sexx", data))
    assert all(f'Did you mean "{name}"?' in message for name in ("x", "sex"))


def test_advice_keeps_the_options_that_were_given():
    frame = two_groups("a", "b").assign(x=[999, 20, 30, "?", "lost", 25] * 10)
    error = error_of("y ~ x + g", frame, missing={"X": ["?"], "g": ["c"]})
    assert error.options == {"missing": {"X": ["?", "lost", 999], "g": ["c"]}}


def test_genotypes_are_never_merged_by_the_advice():
    error = error_of("y ~ g", two_groups("AA", "Aa"))
    assert "factor(g)" in str(error)
    assert not error.options


def test_many_faults_are_capped():
    frame = pd.DataFrame({"x": [f"{kg} kg" for kg in range(50, 110)] * 2, "y": [0, 1, 1] * 40})
    error = error_of("y ~ x", frame)
    assert "and 52 more such values" in str(error)
    assert len(str(error)) < 1000
    expected = lr.fit("y ~ x", frame.assign(x=[*range(50, 110)] * 2))
    assert odds_ratio(lr.fit("y ~ x", frame, **error.options)) == approx(odds_ratio(expected))


@pytest.mark.parametrize("way", ["In Python", "In a spec", "On the command line", "init"])
def test_one_run_leads_from_a_messy_audit_to_the_right_fit(way, run):
    audit.write_messy("audit.xlsx")
    lines = advice(error_of(audit.FORMULA, "audit.xlsx"), way)
    if way == "In Python":
        call = ast.parse(f"fit({lines[0]})", mode="eval").body
        options = {each.arg: ast.literal_eval(each.value) for each in call.keywords}
        lr.fit(audit.FORMULA, "audit.xlsx", **options).save("m.json")
    elif way == "On the command line":
        flags = shlex.split(lines[0])
        assert (
            run("report", audit.FORMULA, "audit.xlsx", *flags, "--save-model", "m.json").code == 0
        )
    else:
        spec = "\n".join([f'formula = "{audit.FORMULA}"', 'data = "audit.xlsx"', *lines])
        if way == "init":
            assert run("init", "audit.xlsx", "-o", "a.toml").code == 0
            spec = (
                Path("a.toml")
                .read_text("utf-8")
                .replace('Smoker"\ndata', 'Smoker + Ethnicity"\ndata')
            )
        Path("a.toml").write_text(
            f'{spec}\n[[outputs]]\npath = "m.json"\nsave_model = true', "utf-8"
        )
        assert run("build", "a.toml").code == 0
    found, expected = lr.load("m.json"), lr.fit(audit.FORMULA, audit.clean())
    assert found.n == expected.n == 113
    pd.testing.assert_frame_equal(found.coefficients(), expected.coefficients())


@pytest.mark.parametrize("source", ["csv", "parquet", "pandas", "polars"])
@pytest.mark.parametrize("label", ["Subtotal", None])
def test_a_subtotal_is_found_in_a_large_file_though_other_rows_are_larger(source, label, tmp_path):
    frame = sites(f"S{number}" for number in range(7000))
    frame.loc[5, ["dose", "dead", "alive"]] = 9, 500, 900
    data = handed_over(with_rows(frame, {12_000: (label, 6, 19, 131)}), source, tmp_path)
    assert error_of(GROUPED, data).options == {"skip_rows": [12_001 + (source == "csv")]}


@pytest.mark.parametrize("dtype", [object, "str", "string", "category"])
def test_a_subtotal_is_found_among_many_identifiers(dtype):
    frame = pd.concat([two_groups()] * 400, ignore_index=True)
    names = [f"P{row}" if row != 9000 else "Subtotal" for row in frame.index]
    frame.insert(0, "id", pd.Series(names, dtype=dtype))
    assert error_of("y ~ g", frame).options == {"skip_rows": [9001]}


@pytest.mark.parametrize("formula", [GROUPED, f"{GROUPED} + site"])
def test_partitions_are_searched_for_totals(formula, tmp_path):
    frame = with_rows(sites(), {3: ("Subtotal", 6, 19, 131), 15: ("Total", 30, 95, 655)})
    data = handed_over(frame, "dask", tmp_path)
    options = error_of(formula, data).options
    assert options == {"skip_rows": [4, 17]}
    assert lr.fit(formula, data, **options).n == 750
    message = str(error_of(formula, handed_over(frame, "folder", tmp_path)))
    assert 'Row 4 of 0.parquet has "Subtotal"' in message
    assert 'Row 6 of 2.parquet has "Total"' in message
    assert "skip_rows" not in message


def test_a_total_may_be_a_file_of_its_own(tmp_path):
    sites().to_parquet(tmp_path / "a.parquet")
    with_rows(sites()[:0], {0: ("Total", 30, 95, 655)}).to_parquet(tmp_path / "b.parquet")
    assert 'Row 1 of b.parquet has "Total"' in str(error_of(GROUPED, tmp_path))


@pytest.mark.parametrize("source", ["folder", "dask"])
def test_a_total_hip_is_a_patient_in_partitions(source, tmp_path):
    frame = two_groups().assign(hip=["Total", "Partial"] * 30)
    assert lr.fit("y ~ g", handed_over(frame, source, tmp_path)).n == 60


def test_an_error_cell_in_the_first_row_is_no_unit(csv):
    message = refusal(csv("x\n#DIV/0!\n1\n2\n3\n"), "x")
    assert "spreadsheet's error" in message
    assert "skip_rows" not in message


@pytest.mark.parametrize("source", WHOLE)
def test_ticks_are_named_with_the_other_problems(source, tmp_path):
    data = handed_over(coded_ages().assign(tick=["x", None] * 47), source, tmp_path)
    options = error_of("y ~ x + tick", data).options
    assert options == {"missing": {"x": [999]}, "recode": {"tick": {"no": [""], "yes": ["x"]}}}
    assert lr.fit("y ~ x + tick", data, **options).n == 90
    assert error_of("y ~ x + is.na(tick)", data).options == {"missing": {"x": [999]}}


@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        ("y,x\n1,40\n0,50\n1,60\n0,999\n", "fit the model again"),
        ("y,x\n1,40\n0,50\n1,60\n0,lost\n", "fit the model again"),
        ("y,x\n1,2020-01-01\n0,2020-01-02\n", "Correct the data."),
        ("id,y,x\n1,1,40\n2,0,50\n3,1,60\nTotal,2,150\n", "Remove it from the data."),
        ("y,x\n1,40\n0,50\n1,60\nA note\n", "delete it."),
        ('y;x\n1;"1,234"\n0;"2,345"\n', "points for decimals"),
    ],
)
def test_advice_for_new_rows_names_only_what_works_there(csv, text, remedy):
    model = lr.fit("y ~ x", three_steps(40, 50, 60))
    with pytest.raises(lr.LogitReportError, match=remedy) as caught:
        model.performance(csv(text))
    assert not re.search(r'skip_rows|decimal=|missing=|factor\(|under "missing"', str(caught.value))


def test_only_the_predict_command_is_offered_a_sheet(workbook, run):
    rows = [["x"], [40], [50]]
    path, model = workbook(a=rows, b=rows), lr.fit("y ~ x", three_steps(40, 50, 60))
    with pytest.raises(lr.LogitReportError, match="in a file of its own"):
        model.predict(path)
    model.save("m.json")
    assert 'the option "sheet"' in run("predict", "m.json", str(path)).err
    assert run("predict", "m.json", str(path), "--sheet", "b").code == 0
