"""A proportion as the outcome, with `frequency_weights` as its denominator."""

import numpy as np
import pandas as pd
import pytest

import logitreport as lr
from tests.cases import agree, data_of, each_case, fit_case
from tests.formula.frames import refusal


def fit(shares, sizes, left="p", **options):
    return lr.fit(f"{left} ~ 1", {"p": shares, "n": sizes}, frequency_weights="n", **options)


@each_case("formulas", "proportions")
def test_the_fit_is_that_of_r(case, tmp_path):
    model, data = fit_case(case), data_of(case)
    table = model.coefficients(intervals=False)
    agree(table["estimate"], case["estimates"])
    agree(table["std_error"], case["std_errors"])
    assert (model.n, model.n_events) == (data["n"].sum(), data["cases"].sum())
    model.save(tmp_path / "model.json")
    counted = lr.fit("cbind(cases, n - cases) ~" + case["formula"].partition("~")[2], data)
    agree(lr.load(tmp_path / "model.json").performance(data[::2]), counted.performance(data[::2]))
    assert "the proportion with the event" in model.report(sections=["overview"]).to_html()


@each_case("formulas", "proportions", every=2)
def test_partitions(case, tmp_path):
    data = data_of(case).round({"p": 3})
    # The first file alone does not show that the outcome is a proportion.
    for name, part in data.groupby(data["p"] > 0):
        part.to_parquet(tmp_path / f"{name}.parquet")
    model = lr.fit(case["formula"], tmp_path, **case["options"])
    agree(model.coefficients(intervals=False)["estimate"], case["estimates"])


@pytest.mark.parametrize(
    ("shares", "sizes", "events"),
    [
        ([0.33, 0.5, 0.67], [3, 40, 3], 23),
        ([0.3, 0.7], [3, 6], 5),
        ([0.333, 0.0333], [3, 30], 2),
        ([0.25, 0.5], [400, 1000], 600),
        (np.float32([1 / 3, 0.1]), [3000, 10], 1001),
        ([0.25, None, 1], [4, 5, 2], 3),
    ],
)
def test_a_count_that_is_beyond_doubt(shares, sizes, events):
    assert fit(shares, sizes).n_events == events


def test_rounding_never_gives_a_wrong_count():
    random, fitted = np.random.default_rng(3), 0
    for _ in range(60):
        sizes = random.integers(2, random.choice([9, 90, 900]), 8)
        events = random.integers(1, sizes)
        try:
            model = fit((events / sizes).round(random.integers(1, 5)), sizes)
        except lr.LogitReportError as error:
            assert "fits several counts" in str(error)
        else:
            fitted += 1
            assert model.n_events == events.sum()
    assert fitted > 30


def test_a_row_of_nobody_is_dropped():
    assert fit([1, 0, 2], [4, 0, 3], "I(p / n)").n == 7


@pytest.mark.parametrize(
    ("shares", "sizes", "words"),
    [
        ([0.33, 0.33], [3, 300], "row 2 of the data, p is 0.33 of 300 individuals, which is round"),
        ([0.5, 0.25], [2, 3], "0.25 of 3 individuals, which fits no count"),
        ([0.5, 0.25], [2, 4.5], "whole numbers"),
        ([12.5, 25, 50], [8, 4, 2], "I(p / 100)"),
    ],
)
def test_a_count_that_is_in_doubt(shares, sizes, words):
    assert words in refusal(fit, shares, sizes)


@pytest.mark.parametrize("shares", [[0.25, 0.5], [0, 0.25, 0.5, 1], np.linspace(0, 1, 50)])
def test_without_weights_the_advice_names_them(shares):
    assert "option frequency_weights" in refusal(lr.fit, "p ~ 1", {"p": shares})


def test_new_rows_must_hold_proportions():
    new = pd.DataFrame({"p": [25, 50], "n": [4, 4]})
    assert "from 0 to 1" in refusal(fit([0.25, 0.5], [4, 4]).performance, new)
