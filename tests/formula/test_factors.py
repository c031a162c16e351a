"""Which columns are factors, and which levels they have."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import logitreport as lr
from tests.formula.frames import column, design, patients, refusal


def test_unused_and_emptied_levels_are_removed():
    data = patients()
    data["g"] = pd.Categorical(data["g"], ["unused", "a", "b", "c"])
    data.loc[data["g"] == "a", "x"] = np.nan
    assert list(design("y ~ g + x", data)) == ["Intercept", "g[c]", "x"]


def test_a_factor_with_one_level_is_refused():
    assert 'g is "a" in every row' in refusal(lr.fit, "y ~ g + x", patients(g="a"))


@pytest.mark.parametrize(
    "dtype",
    ["string", pd.ArrowDtype(pa.string()), pd.ArrowDtype(pa.dictionary(pa.int8(), pa.string()))],
)
def test_strings_of_digits_are_categories(dtype):
    data = patients().sort_values("k")
    data["k"] = pd.array(data["k"].astype(str).tolist(), dtype)
    assert list(design("y ~ k", data)) == ["Intercept", "k[2]", "k[3]"]


def test_numbers_in_an_object_column_are_numbers():
    assert column("x", x=pd.Series([Decimal("1.5"), 2, 3.25], dtype=object)) == [1.5, 2, 3.25]


def test_rows_go_by_position():
    data = patients().set_axis([7] * 120)
    data.iloc[3, data.columns.get_loc("x")] = np.nan
    assert lr.fit("y ~ x", data).n == 119


def test_levels_may_start_with_underscores():
    data = patients(g=lambda frame: "__" + frame["g"])
    assert list(design("y ~ g", data)) == ["Intercept", "g[__b]", "g[__c]"]


def test_an_unseen_level_lists_the_levels():
    model = lr.fit("y ~ g + factor(k)", patients())
    assert '"a", "b", "c"' in refusal(model.predict, {"g": "d", "k": 1})
    assert "1, 2, 3" in refusal(model.predict, {"g": "a", "k": "1"})
    assert "1, 2, 3" in refusal(model.predict, {"g": "a", "k": 4})


def test_an_incomplete_profile_keeps_its_row():
    model = lr.fit("y ~ g + x", patients())
    rows = [{"g": "a", "x": None}, {"g": "b", "x": 0}, {"g": None, "x": 0}]
    assert model.predict(rows)["probability"].isna().tolist() == [True, False, True]
