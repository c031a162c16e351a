"""Problems are named together, with advice that mends them."""

import ast
import pickle
import re
import shlex
from pathlib import Path

import pandas as pd
import pytest
from pytest import approx

import logitreport as lr
from tests import audit
from tests.data.studies import (
    SOURCES,
    WHOLE,
    coded_ages,
    error_of,
    handed_over,
    odds_ratio,
    three_steps,
    two_groups,
)


def advice(error, heading):
    lines = re.split(f"{heading}[^\n]*:\n|$", str(error))[1].splitlines()
    return [
        line.strip()
        for line in lines[: next((i for i, x in enumerate(lines) if x[0] != " "), None)]
    ]


def test_advice_for_a_dot_can_be_pasted():
    frame = two_groups().assign(**{"Patient ID": range(60), "2nd visit": "2020-03-01"})
    (ending,) = advice(error_of("y ~ .", frame), "End the formula")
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


def test_advice_for_a_spec_holds_only_what_changes():
    frame = two_groups().assign(x=[999, 20, 30, "?", 22, 25] * 10)
    error = error_of("y ~ x + g", frame, missing={"x": ["?"], "g": ["c"]})
    assert advice(error, "In a spec") == ['missing.x = ["?", 999]', '# Remove: missing.x = ["?"]']


def test_advice_never_recodes_a_value_twice():
    frame = two_groups(None, "yes")
    error = error_of("y ~ g", frame, recode={"g": {"x": ["yes"]}})
    assert odds_ratio(lr.fit("y ~ g", frame, **error.options)) == approx(4)
    frame = pd.DataFrame({"x": ["<5", *range(5, 24)], "y": [0, 1] * 10})
    error = error_of("y ~ x", frame, recode={"x": {4: [5]}})
    assert error.options == {"recode": {"x": {"4": [5, "<5"]}}}


def test_no_event_is_guessed():
    frame = coded_ages().assign(y=lambda d: d["y"].map({1: "Died", 0: "Survived"}))
    assert "==" not in str(error_of("y ~ x", frame))


@pytest.mark.parametrize(
    ("values", "cited"),
    [(["1", "2", "3a", "3b", "4"], '"3a"'), (["Yes", "No"] * 4 + ["1", "2"], '"1"')],
)
def test_real_categories_are_never_listed_as_missing(values, cited):
    error = error_of("y ~ g", two_groups().assign(g=values * (60 // len(values))))
    assert not error.options
    assert f"has {cited}" in str(error)
    assert "factor(g)" in str(error)


@pytest.mark.parametrize(
    ("first", "second", "comparison"),
    [("No", None, "yes vs No"), ("EU", "NA", "NA vs EU"), ("Alive", None, "not Alive vs Alive")],
)
def test_a_word_beside_blanks_keeps_its_meaning(first, second, comparison):
    frame = two_groups(first, second)
    ratios = lr.fit("y ~ g", frame, **error_of("y ~ g", frame).options).odds_ratios()
    assert ratios.set_index("comparison").loc[comparison, "estimate"] == approx(4)


@pytest.mark.parametrize(
    ("first", "second", "other"),
    [(None, "x", "✓"), ("Care", "Day case", "Daycase"), ("Care", "Day case", "Day-case")],
)
def test_one_value_written_in_two_ways_is_merged(first, second, other):
    frame = two_groups(first, second)
    frame.loc[45:, "g"] = other
    model = lr.fit("y ~ g", frame, **error_of("y ~ g", frame).options)
    assert (model.n, odds_ratio(model)) == (60, approx(4))


def test_a_cross_and_a_tick_without_blanks_are_two_answers():
    assert odds_ratio(lr.fit("y ~ g", two_groups("x", "✓"))) == approx(4)


@pytest.mark.parametrize(("word", "rows"), [("-", 9), ("n/k", 1), ("Unknown", 1)])
def test_a_placeholder_is_no_third_answer(word, rows):
    frame = pd.concat([two_groups("N", "Y"), pd.DataFrame({"y": [1] * rows, "g": word})])
    assert error_of("y ~ g", frame).options == {"missing": {"g": [word]}}


def test_a_common_unknown_is_a_level():
    frame = pd.concat([two_groups("n", "y"), pd.DataFrame({"y": [0, 1] * 5, "g": "nk"})])
    assert lr.fit("y ~ g", frame).n == 70


@pytest.mark.parametrize("place", [0, 80])
def test_a_typo_does_not_hide_a_code(place):
    frame = coded_ages().reset_index(drop=True)
    frame.loc[:89, "x"] += frame.index[:90] % 7
    frame.loc[place, "x"] = 670
    assert error_of("y ~ x", frame).options == {"missing": {"x": [999]}}


def test_skipping_the_header_is_named(csv):
    assert "holds the column names" in str(error_of("y ~ x", csv("y,x\n1,2\n0,3\n"), skip_rows=[1]))


def test_advice_on_decimals_suits_the_command_line(csv):
    assert '--decimal ","' in str(error_of("y ~ x", csv("y;x\n1;1,234\n0;2,345\n")))
