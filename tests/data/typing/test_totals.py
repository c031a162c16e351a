"""Rows of totals and units are refused, and patients are not."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import logitreport as lr
from tests.data.reading import read, refusal
from tests.data.studies import (
    GROUPED,
    WHOLE,
    error_of,
    handed_over,
    odds_ratio,
    sites,
    two_groups,
    with_rows,
)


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


def test_an_error_cell_in_the_first_row_is_no_unit(csv):
    message = refusal(csv("x\n#DIV/0!\n1\n2\n3\n"), "x")
    assert "spreadsheet's error" in message
    assert "skip_rows" not in message


@pytest.mark.parametrize("source", WHOLE)
@pytest.mark.parametrize("row", [("Site A", 6, 19, 131), ("A", 6, 19, 131), ("Any", 0, 19, 131)])
@pytest.mark.parametrize("place", [0, 3])
def test_a_subtotal_needs_no_known_word(source, row, place, tmp_path):
    data = handed_over(with_rows(sites(), {place: row}), source, tmp_path)
    model = lr.fit(GROUPED, data, **error_of(GROUPED, data).options)
    assert (model.n, odds_ratio(model)) == (750, approx(1.952, abs=5e-4))
    assert lr.fit(GROUPED, data, recode={"site": {row[0]: [row[0]]}}).n == 900


@pytest.mark.parametrize("order", ["age", "sex"])
def test_persons_beside_men_and_women_are_refused(order):
    men = pd.DataFrame({"age": [40, 50, 60], "sex": "Male", "dead": [4, 5, 9], "alive": 50})
    women = men.assign(sex="Female", dead=[2, 6, 7], alive=55)
    persons = men.assign(sex="Persons", dead=[6, 11, 16], alive=105)
    wide = pd.concat([men, women, persons]).sort_values(order, kind="stable")
    long = wide.melt(["age", "sex"], var_name="y", value_name="n")
    for formula, data, options in (
        ("cbind(dead, alive) ~ age", wide, {}),
        ("y ~ age", long, {"frequency_weights": "n", "event": "dead"}),
    ):
        assert (
            lr.fit(formula, data, **options, **error_of(formula, data, **options).options).n == 348
        )


def test_counts_that_add_up_by_chance_or_design_pass():
    random = np.random.default_rng(0)
    for size in [5, 20, 60] * 40:
        counts = random.poisson(random.uniform(0, size, (2, 30)))
        frame = sites("ABCDEFGHIJ").assign(dead=counts[0], alive=counts[1])
        assert len(read(frame, "dead", "alive", counts=("dead", "alive"))) == 30
    assert len(read(sites().assign(n=[200, 200, 400] * 5), "n", counts=("n",))) == 15


@pytest.mark.parametrize("word", ["Average", "Count", "Max", "Min", "StdDev", "Varp"])
@pytest.mark.parametrize("places", [(30, 60, 60.2), (0.2, 30, 0)])
def test_the_summaries_that_excel_writes_are_refused(word, places):
    labels = (f"{group} {word}" for group in ("a", "b", "Grand"))
    frame = with_rows(two_groups(), {at: (1, x) for at, x in zip(places, labels, strict=True)})
    model = lr.fit("y ~ g", frame, **error_of("y ~ g", frame).options)
    assert (model.n, odds_ratio(model)) == (60, approx(4))


def test_a_high_average_is_a_level():
    levels = ["High", "High", "High Average", "High Average", "Low", "Low Average"] * 10
    assert len(read({"iq": levels}, "iq")) == 60
