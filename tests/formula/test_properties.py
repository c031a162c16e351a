import contextlib
from random import Random

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import logitreport as lr
from tests.cases import agree
from tests.formula.frames import patients
from tests.formula.generated import any_formula, awkward_frame, mangled

FORMULAS = [
    "y ~ age + g * b",
    "y ~ ns(age, 3) + factor(k)",
    "y ~ scale(age) + poly(k, 2) + b",
    "y ~ rcs(age, 4) + I(k > median(k)):g",
]
DTYPES = {
    "y": ["int8", "float32", "bool", "boolean", "Int64", "category", "uint8[pyarrow]", object],
    "age": ["int8", "uint8", "float32", "Int16", "Float64", "int32[pyarrow]", object],
    "k": ["uint64", "float16", "UInt8", "double[pyarrow]", object],
    "g": [object, "string", "category", pd.ArrowDtype(pa.large_string())],
    "b": ["boolean", "bool[pyarrow]", object],
}


def same_fit(first, second):
    ours, theirs = (model.coefficients(intervals=False) for model in (first, second))
    assert list(ours.index) == list(theirs.index)
    assert (first.n, first.n_events) == (second.n, second.n_events)
    agree(ours, theirs, 1e-8)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    st.sampled_from(FORMULAS),
    st.integers(0, 1000),
    st.permutations(list(DTYPES)),
    st.fixed_dictionaries({name: st.sampled_from(kinds) for name, kinds in DTYPES.items()}),
)
def test_order_and_dtype_do_not_change_a_fit(formula, seed, columns, dtypes):
    data = patients()
    other = data.sample(frac=1, random_state=seed)[columns].astype(dtypes)
    before = other.copy()
    same_fit(lr.fit(formula, data), lr.fit(formula, other))
    pd.testing.assert_frame_equal(other, before)


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.Table.from_pandas])
def test_the_kind_of_frame_does_not_change_a_fit(convert):
    same_fit(lr.fit(FORMULAS[0], patients()), lr.fit(FORMULAS[0], convert(patients())))


@pytest.mark.parametrize("formula", FORMULAS)
def test_collapsing_identical_rows_does_not_change_a_fit(formula):
    data = patients(40_000).drop(columns="x")
    data["age"] = data["age"].where(np.arange(len(data)) % 50 > 0)
    counted = data.groupby(list(data), dropna=False).size().reset_index(name="count")
    expected = lr.fit(formula, counted, frequency_weights="count")
    for rows in (data, data.sort_values(["g", "y", "age"]).astype({"g": "category"})):
        same_fit(lr.fit(formula, rows), expected)


def test_blocks_that_each_hold_one_value_make_the_same_fit():
    data = patients(70_000, x=np.random.default_rng(2).normal(size=70_000))
    formula = "y ~ x + g + b + k + ns(age, 2)"
    expected = lr.fit(formula, data)
    for key in ("y", "g", "b", "k"):
        same_fit(lr.fit(formula, data.sort_values(key)), expected)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.sampled_from(["", "y ~ ", "y ~ I("]),
    st.text() | st.text("xg~+-*:^()1.,`\"'|!= ", max_size=9),
)
def test_any_text_gives_a_model_or_our_error(start, text):
    with contextlib.suppress(lr.LogitReportError):
        assert lr.fit(start + text, patients(40)).n > 0


def test_generated_formulas_give_a_model_or_our_error():
    random, data, models = Random(3), awkward_frame(), 0
    for _ in range(500):
        formula = any_formula(random)
        with contextlib.suppress(lr.LogitReportError):
            model = lr.fit(mangled(random, formula) if random.random() < 0.2 else formula, data)
            assert len(model.predict(data)) == len(data)
            models += 1
    assert models > 50
