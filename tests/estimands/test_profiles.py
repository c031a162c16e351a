import contextlib
import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats

import logitreport as lr
from tests.cases import agree
from tests.formula.frames import patients, refusal
from tests.samples import two_arms

PROFILE = {"age": 60, "g": "b", "b": True}


@pytest.fixture(scope="module")
def model():
    return lr.fit("y ~ age + g + b", patients(), missing={"age": [999], "g": ["unknown"]})


def log_odds(model, profiles):
    return model.predict(profiles)["log_odds"]


@pytest.mark.parametrize(
    "given",
    [
        PROFILE,
        [PROFILE],
        {"A patient": PROFILE},
        pd.Series(PROFILE),
        pd.DataFrame([PROFILE], index=["z"]),
        pl.DataFrame([PROFILE]),
        PROFILE | {"age": [60]},
        PROFILE | {"age": Decimal(60), "g": " b ", "b": 1},
        PROFILE | {"age": np.int8(60), "g": np.str_("b"), "b": "TRUE", "ward": 3},
        pd.DataFrame([PROFILE | {"b": "true"}]),
    ],
)
def test_forms_of_one_profile(model, given):
    agree(log_odds(model, given), [model.coefficients()["estimate"] @ [1, 60, 1, 0, 1]])


@pytest.mark.parametrize("gap", [{"age": 999}, {"g": "unknown"}, {"b": pd.NA}, {"g": np.nan}])
def test_missing_values_and_codes_give_no_number(model, gap):
    for given in (PROFILE | gap, pd.DataFrame([PROFILE | gap])):
        assert log_odds(model, given).isna().all()


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"agee": 60, "ward": 1, "g": "a", "b": True}, 'has "agee", which is not in the model'),
        ({"ward": 1, "g": "a", "b": True}, 'no value for "age"'),
        (PROFILE | {"age": "60"}, 'age must be a number in this model, not "60"'),
        (PROFILE | {"g": 1}, 'one of "a", "b", "c"'),
        (PROFILE | {"b": 2}, "one of False, True"),
        (PROFILE | {"age": 10**400}, "infinite"),
        ([60], "must be a dict"),
    ],
)
def test_wrong_profiles(model, given, words):
    assert words in refusal(model.predict, given)


ODD = [
    1j,
    b"a",
    object(),
    datetime.date(2020, 1, 1),
    np.timedelta64(1, "D"),
    np.inf,
    "",
    {},
    [],
    {1},
]
ODD += [[[1]], [1, "a"], np.ones((2, 2)), np.array(1), iter([1]), {"a": 1}, [{}], Decimal("NaN")]


@pytest.mark.parametrize("value", ODD, ids=lambda value: type(value).__name__)
def test_odd_values_give_rows_or_our_error(model, value):
    for given in (value, *(PROFILE | {name: value} for name in PROFILE)):
        for form in (given, [given]):
            with contextlib.suppress(lr.LogitReportError):
                assert "probability" in model.predict(form)


@pytest.mark.parametrize(
    ("values", "term"),
    [
        (["01", "02", "10"], "factor(c)"),
        (["01", "02", "10"], 'I(c == "02")'),
        (["01", "02", "X9"], "factor(c)"),
        (["TRUE", "FALSE", "True"], "c"),
        (["TRUE", "FALSE", "unsure"], "c"),
        (["yes", "No", "YES"], "c"),
        (["cafe\u0301", "caf\u00e9", "tea"], "c"),
    ],
)
def test_a_row_of_a_file_is_read_alike_alone_and_among_others(values, term, tmp_path):
    data = patients(c=lambda frame: np.array(values)[frame["k"] - 1])
    data.to_csv(tmp_path / "all.csv", index=False)
    model = lr.fit(f"y ~ {term}", tmp_path / "all.csv")
    together = model.predict(tmp_path / "all.csv")
    agree(together["probability"].sum(), data["y"].sum())
    for row in data.drop_duplicates("c").index:
        data.loc[[row]].to_csv(tmp_path / "one.csv", index=False)
        agree(log_odds(model, tmp_path / "one.csv"), [together["log_odds"][row]])
        if values[-1] != "10":
            agree(log_odds(model, {"c": data["c"][row]}), [together["log_odds"][row]])


def test_a_profile_that_is_the_sum_of_the_others_is_no_row_of_totals():
    profiles = pd.DataFrame({"age": [10, 20, 30, 60], "x": [1, 2, 3, 6]})
    assert log_odds(lr.fit("y ~ age + x", patients()), profiles).notna().all()


def test_text_fitted_from_a_frame_is_text_in_a_file(tmp_path):
    data = patients(c=lambda frame: "0" + frame["k"].astype(str))
    data.to_csv(tmp_path / "new.csv", index=False)
    model = lr.fit("y ~ c", data)
    agree(log_odds(model, tmp_path / "new.csv"), log_odds(model, data))


def test_a_categorical_of_numbers_answers_to_number_and_label():
    model = lr.fit("y ~ k", patients().astype({"k": "category"}))
    expected = model.coefficients()["estimate"] @ [1, 1, 0]
    agree(log_odds(model, [{"k": 2}, {"k": "2"}]), [expected] * 2)
    agree(log_odds(model, {"k": [2.0]}), [expected])


def test_limits_of_a_probability_are_made_on_the_logit_scale():
    model = lr.fit("y ~ t", two_arms((1, 5), (6, 8)))
    low = 1 / (1 + 4 * np.exp(stats.norm.ppf(0.975) * np.sqrt(1 + 1 / 4)))
    agree(model.predict({"t": 0})["probability_low"], [low])
    agree(model.marginal_effects()["conf_low"][0], low)
