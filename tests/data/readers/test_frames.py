import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from logitreport.data.names import UnknownColumnError
from tests.data.reading import cells, contents, read, refusal


@settings(derandomize=True, deadline=None, max_examples=25)
@given(
    rows=st.lists(
        st.tuples(
            st.none() | st.integers(0, 100),
            st.none() | st.booleans(),
            st.sampled_from([None, "", "NA", "None", "b", " b", "A", "dose 10", "dose 2"]),
        ),
        max_size=12,
    ),
    order=st.permutations("xbg"),
    number=st.sampled_from(["float32", "Int8", "UInt64", "Float64", "int16[pyarrow]", object]),
    boolean=st.sampled_from(["boolean", "bool[pyarrow]", object]),
    text=st.sampled_from(["string[python]", "string[pyarrow]", pd.ArrowDtype(pa.string()), object]),
)
def test_dtype_container_and_column_order_change_nothing(
    tmp_path_factory, rows, order, number, boolean, text
):
    plain = dict(zip("xbg", map(list, zip((7, True, "b"), *rows, strict=True)), strict=True))
    expected = contents(read(plain, *"xbg"))
    assert expected["x"] == (plain["x"], False)
    assert expected["b"] == (plain["b"], True)
    shuffled = {name: plain[name] for name in order}
    frame = pd.DataFrame(shuffled, dtype=object).astype({"x": number, "b": boolean, "g": text})
    folder = tmp_path_factory.mktemp("formats")
    frame.to_parquet(folder / "a.parquet")
    for data in frame, pl.DataFrame(shuffled), pa.table(shuffled), folder / "a.parquet":
        assert contents(read(data, *"xbg")) == expected
    frame.to_csv(folder / "a.csv")
    assert contents(read(folder / "a.csv", *"xbg")) == expected


def test_the_frame_is_neither_copied_nor_changed():
    frame = pd.DataFrame({"x": [1.0, 2.0], "z": [9.0, 3.0], 5: [" a", "b"]}, index=[0, 0])
    before = frame.copy()
    table = read(frame, "x", "z", "5", missing={"z": (9,)})
    assert np.shares_memory(table.columns["x"].values, frame["x"].to_numpy())
    assert [cells(column) for column in table.columns.values()] == [[1, 2], [None, 3], ["a", "b"]]
    assert table.row_numbers.tolist() == [1, 2]
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (pd.Series([1, 2.5, None], dtype=object), [1, 2.5, None]),
        ([Decimal("1.5"), None], [1.5, None]),
        (
            pd.Series(pa.array([Decimal("1.5"), None]), dtype=pd.ArrowDtype(pa.decimal128(3, 1))),
            [1.5, None],
        ),
        ([1.234, "2.5", "NA"], [1.234, 2.5, None]),
        (pd.Series(["1", "2", None], dtype="string"), ["1", "2", None]),
        ([True, None, "NA"], [True, None, None]),
        (pd.arrays.SparseArray([1.0, np.nan]), [1, None]),
        (["Yes", "no", "yes", "NO", "Yes", "no"], ["Yes", "no", "Yes", "no", "Yes", "no"]),
    ],
)
def test_types(values, expected):
    assert cells(read({"x": values}, "x").columns["x"]) == expected


@pytest.mark.parametrize("dtype", [object, "string", "category", "Int64", "datetime64[ns]"])
def test_an_entirely_missing_column_is_numbers(dtype):
    assert np.isnan(read({"x": pd.Series([None] * 2, dtype=dtype)}, "x").columns["x"].values).all()


def test_categoricals_keep_their_order():
    values, levels = ["low", None, "Low"], ("low", "unused", "Low")
    frame = pd.DataFrame({"g": pd.Categorical(values, levels)})
    arrow = pa.Table.from_pandas(frame)
    enum = pl.DataFrame({"g": pl.Series(values, dtype=pl.Enum(levels))})
    for data in frame, arrow, arrow.to_pandas(types_mapper=pd.ArrowDtype), enum:
        column = read(data, "g").columns["g"]
        assert (cells(column), column.levels, column.declared) == (values, levels, True)


def test_a_polars_categorical_has_no_order_to_keep():
    frame = pl.DataFrame({"g": pl.Series(["b", None, "a"], dtype=pl.Categorical)})
    assert contents(read(frame, "g")) == {"g": (["b", None, "a"], ("a", "b"))}


def test_a_categorical_of_numbers_remembers_them():
    data = {"g": pd.Categorical([2.0, 0.5, 99.0], [2.0, 99.0, 0.5])}
    column = read(data, "g", missing={"g": (99,)}).columns["g"]
    assert (cells(column), column.numbers) == (["2", "0.5", None], (2, 0.5))


def test_long_identifiers_stay_distinct(csv):
    sites = [10**17 + 1, 10**17 + 2, None]
    path = csv(f"y,site\n1,{sites[0]}\n0,{sites[1]}\n1,\n")
    nullable = {"site": pd.array(sites, "Int64")}
    for data in {"site": sites}, nullable, pl.DataFrame({"site": sites}), pa.table(nullable), path:
        column = read(data, "site", factors=["site"]).columns["site"]
        assert cells(column) == [str(sites[0]), str(sites[1]), None]


def test_missing_codes(csv):
    codes = {"X": (999, "refused", "-9.9"), "g": (9, "?")}
    table = read(csv("x,g\n1,a\n999.0,9\nrefused,?\n-9.9,b\n"), "x", "g", missing=codes)
    assert contents(table) == {
        "x": ([1, None, None, None], False),
        "g": (["a", None, None, "b"], ("a", "b")),
    }
    narrow = {"x": np.array([1, 99.9], np.float32)}
    assert cells(read(narrow, "x", missing={"x": (99.9,)}).columns["x"]) == [1, None]
    assert 'Column "bmi" is not in' in refusal(narrow, "x", missing={"bmi": (999,)})


def test_an_exact_name_wins():
    data = {"Age": [1], "age": [2]}
    assert cells(read(data, "age").columns["age"]) == [2]
    assert "more than once" in refusal(data, "AGE")


def test_an_unknown_column_suggests_the_nearest(csv):
    with pytest.raises(UnknownColumnError) as caught:
        read(csv("A title\ny;age\n1;2\n"), "agee")
    error = pickle.loads(pickle.dumps(caught.value))
    assert str(error) == 'Column "agee" is not in trial.csv. Did you mean "age"?'
    assert (error.name, error.available) == ("agee", ("y", "age"))


def test_everything_follows_the_source(csv):
    path = csv('"", b ,Y,seen,a,\n1,2,0,2020-01-01,3,\n')
    assert list(read(path, "y", everything=True, skipped=["seen"]).columns) == ["b", "y", "a"]
    assert '"typo" is not in' in refusal(path, "y", everything=True, skipped=["typo"])
    assert "Column 2 of trial.csv has values but no name" in refusal(
        csv("y,,a\n1,2,3\n"), "y", everything=True
    )


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (np.zeros(3), "cannot be a ndarray"),
        (pl.LazyFrame({"x": [1]}), "collect()"),
        ({"x": [1.234, "2,5"]}, "Use one decimal mark"),
        ({"x": 1}, "one value a row"),
        ({"x": [1], "z": [1, 2]}, '"x" has 1, "z" has 2'),
        ({"x": [1, [2]]}, '"[2]" in row 2, which is neither'),
        (pa.table({"x": [[1], [2]]}), "in row 1, which is neither"),
        ({"x": np.array([1j])}, "in row 1, which is neither"),
    ],
)
def test_what_is_not_a_table_is_refused(data, message):
    assert message in refusal(data, "x")
