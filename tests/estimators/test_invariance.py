"""Ways of writing the same data, or the same model, give the same results."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import logitreport as lr
from tests.cases import INTERVAL, agree
from tests.samples import assert_same, patients, results

few = settings(
    max_examples=3, deadline=None, derandomize=True, database=None, phases=[Phase.generate]
)
seeds = st.integers(0, 10_000)
FORMULA = "y ~ g * t + x"


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"method": "firth"},
        {"inference": "robust"},
        {"cluster": "clinic"},
        {"sampling_weights": "z"},
        {"case_control": True, "prevalence": 0.2},
    ],
    ids=str,
)
@settings(few, max_examples=2)
@given(seeds)
def test_frequency_weights_equal_repeated_rows_and_grouped_outcomes(options, seed):
    data = patients(200, seed).assign(
        x=lambda d: d["x"].round(-1), z=lambda d: d["z"].round(), clinic=lambda d: d["clinic"] % 9
    )
    repeated = data.loc[data.index.repeat(data["count"])]
    keys = ["g", "t", "x", *(options[n] for n in ("cluster", "sampling_weights") if n in options)]
    grouped = repeated.groupby(keys)["y"].agg(events="sum", size="size").reset_index()
    expected = results(lr.fit(FORMULA, repeated, **options))
    assert_same(results(lr.fit(FORMULA, data, frequency_weights="count", **options)), expected)
    pooled = lr.fit("cbind(events, size - events) ~ g * t + x", grouped, **options)
    assert_same(results(pooled), expected)


@few
@given(seeds, st.sampled_from([1e-6, 100.0, 1e9]), st.sampled_from([None, "clinic"]))
def test_the_scale_of_sampling_weights_changes_nothing(seed, scale, cluster):
    data = patients(300, seed)
    first, second = (
        results(
            lr.fit(FORMULA, data.assign(w=data["z"] * s), sampling_weights="w", cluster=cluster)
        )
        for s in (1, scale)
    )
    assert_same(first, second)


@pytest.mark.parametrize("options", [{}, {"method": "firth"}, {"cluster": "clinic"}], ids=str)
@few
@given(seeds)
def test_the_reference_level_changes_no_prediction_or_test(options, seed):
    data = patients(200, seed)
    first, second = (lr.fit(FORMULA, data, reference={"g": g}, **options) for g in "ac")
    agree(first.predict(data[:9]), second.predict(data[:9]))
    agree(first.term_tests(), second.term_tests())
    forward = first.odds_ratios().query("comparison == 'c vs a'")
    backward = second.odds_ratios().query("comparison == 'a vs c'")
    agree(
        forward[["estimate", "conf_low", "conf_high"]],
        1 / backward[["estimate", "conf_high", "conf_low"]],
    )
    tests = ["p_value", "interaction_p_value"]
    agree(forward[tests], backward[tests])


@pytest.mark.parametrize("options", [{}, {"method": "firth"}, {"cluster": "clinic"}], ids=str)
@settings(few, max_examples=6)
@given(seeds, st.sampled_from([1e-9, 0.1, 1e3, 1e12]), st.sampled_from([0, -2000, 1e8]))
def test_a_change_of_units_and_origin_changes_only_the_labels(options, seed, scale, shift):
    data = patients(200, seed)
    moved = data.assign(x=(data["x"] + shift) * scale)
    first, second = (lr.fit("y ~ g + t * x", each, **options) for each in (data, moved))
    agree(first.predict(data[:9]), second.predict(moved[:9]), 1e-6, 1e-7)
    agree(first.term_tests(), second.term_tests(), 1e-6, 1e-7)
    ratios = first.odds_ratios({"x": 10}), second.odds_ratios({"x": 10 * scale})
    agree(*(each.select_dtypes(float) for each in ratios), 1e-6, 1e-7)
    effects = first.marginal_effects(), second.marginal_effects()
    units = np.where(effects[0]["measure"] == "slope", scale, 1)
    for column in ("estimate", "std_error"):
        agree(effects[0][column], effects[1][column] * units, 1e-6, 1e-7)
    agree(first.performance()["estimate"], second.performance()["estimate"], 1e-6, 1e-7)


def test_large_frequency_weights_converge():
    data = pd.DataFrame({"y": [1] + [0] * 9, "w": 100})
    model = lr.fit("y ~ 1", data, frequency_weights="w")
    agree(model.coefficients().iloc[0, :2], [np.log(1 / 9), np.sqrt(1 / 100 + 1 / 900)])


def test_sampling_weights_times_100_change_nothing():
    first, second = (
        lr.fit("y ~ t + x", patients().assign(w=lambda d, s=s: d["z"] * s), sampling_weights="w")
        for s in (1, 100)
    )
    agree(first.coefficients(), second.coefficients())
    assert (first.aic, first.log_likelihood) == (None, None)


def test_a_predictor_near_a_billion_has_the_slope_that_it_has_when_centred():
    data = patients().assign(x=lambda frame: (frame["x"] - 50) / 8)
    centred, far = (lr.fit("y ~ x + t", data.assign(x=data["x"] + shift)) for shift in (0, 1e9))
    agree(far.coefficients()[1:], centred.coefficients()[1:], 1e-7)


def test_subgroups_that_differ_in_the_tenth_digit_get_their_own_limits():
    data = patients().assign(x=lambda frame: (frame["x"] - 50) / 8)
    centred, far = (lr.fit("y ~ x * t", data.assign(x=data["x"] + shift)) for shift in (0, 1e9))
    agree(far.odds_ratios()[INTERVAL], centred.odds_ratios()[INTERVAL], 1e-5)
