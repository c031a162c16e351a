"""Formats that store types: Parquet, Stata, SPSS, SAS and R. files/make.R wrote R's."""

import sys

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest

import logitreport as lr
from logitreport.data.read import read_verbatim
from logitreport.data.readers.precision import widen
from logitreport.data.table import ColumnRequest
from logitreport.errors import LogitReportError
from tests.data.reading import cells, contents, read, refusal
from tests.data.samples import BASE, FILES, STEPS, assert_fits


def in_every_format(frame, folder):
    frame.to_stata(folder / "a.dta", write_index=False)
    pyreadstat.write_sav(frame, str(folder / "a.sav"))
    pyreadstat.write_xport(frame, str(folder / "a.xpt"))
    (parts := folder / "parts").mkdir()
    frame.to_parquet(parts / "a.parquet")
    files = [*folder.glob("a.*"), parts, parts / "a.parquet"]
    frames = [frame, frame.astype({"x": "Float32"}), pl.from_pandas(frame)]
    return [*files, *frames, dd.from_pandas(frame, npartitions=2)]


def test_a_missing_code_in_single_precision(tmp_path):
    unknown = pd.DataFrame({"y": [0, 0, 1, 0], "x": 99.9})
    frame = pd.concat([STEPS.assign(x=STEPS.x + 20.5), unknown], ignore_index=True)
    for data in in_every_format(frame.astype({"x": "f4"}), tmp_path):
        assert_fits("y ~ x", data, 90, 3, missing={"x": [99.9]})


def test_a_level_in_single_precision(tmp_path):
    frame = BASE.assign(x=np.where(BASE.g == "a", 0.1, 0.2).astype("f4"))
    for data in [*in_every_format(frame, tmp_path), frame.astype({"x": "category"})]:
        assert_fits("y ~ factor(x)", data, 60, 1 / 4, reference={"x": "0.2"})
        assert_fits("y ~ I(x == 0.2)", data, 60, 4)
    assert read_verbatim(tmp_path / "a.dta", ColumnRequest(("x",)))["x"][0] == "0.1"
    assert cells(read(FILES / "single.rds", "x").columns["x"]) == [0.2, 99.9]


def test_widening_gives_what_was_typed_and_loses_nothing():
    random = np.random.default_rng(0)
    digits, powers = random.integers(-999_999, 999_999, 30_000), random.integers(-12, 1, 30_000)
    typed = np.array([float(f"{d}e{p}") for d, p in zip(digits, powers, strict=True)])
    assert np.array_equal(widen(typed.astype("f4")), typed)
    odd = np.r_[random.normal(size=9999), 0, np.nan, np.inf, 1e-44, 3e38, 2**24 + 2].astype("f4")
    assert np.array_equal(widen(odd).astype("f4"), odd, equal_nan=True)


def test_a_polars_categorical_is_sorted_wherever_it_is_stored(tmp_path):
    backwards = pl.from_pandas(BASE[::-1])
    for dtype, ratio in (pl.Categorical, 4), (pl.Enum(["b", "a"]), 1 / 4):
        frame = backwards.with_columns(pl.col("g").cast(dtype))
        frame.write_parquet(tmp_path / "a.parquet")
        for data in frame, frame.to_arrow(), tmp_path / "a.parquet", tmp_path:
            assert_fits("y ~ g", data, 60, ratio)


@pytest.mark.parametrize(
    ("writer", "shown", "stored", "date"),
    [
        ("dta", "%tm", 721, "2020-02-01"),
        ("dta", "%tq", 241, "2020-04-01"),
        ("dta", "%th", 121, "2020-07-01"),
        ("dta", "%tw", 3121, "2020-01-08"),
        ("dta", "%tdDD/NN/CCYY", 21915, "2020-01-01"),
        ("dta", "%-tcCCYY", 21915 * 86_400_000, "2020-01-01"),
        ("xport", "MONYY7.", 21915, "2020-01-01"),
        ("xport", "YYQ6.", 21915, "2020-01-01"),
        ("xport", "DTDATE9.", 21915 * 86_400, "2020-01-01"),
        ("sav", "MOYR8", 13_797_216_000, "2020-01-01"),
        ("sav", "QYR8", 13_797_216_000, "2020-01-01"),
    ],
)
def test_dates_in_any_display_format_are_refused(tmp_path, writer, shown, stored, date):
    path = tmp_path / f"a.{writer.replace('xport', 'xpt')}"
    frame = pd.DataFrame({"x": [None, stored], "y": [0, 1]})
    getattr(pyreadstat, f"write_{writer}")(frame, str(path), variable_format={"x": shown})
    message = refusal(path, "x")
    assert f'has "{date}' in message and "row 2, which is a date" in message
    assert len(read(path, "y")) == 2


def test_a_stata_year_is_a_number(tmp_path):
    frame = pd.DataFrame({"x": [2020.0]})
    pyreadstat.write_dta(frame, str(tmp_path / "a.dta"), variable_format={"x": "%ty"})
    assert cells(read(tmp_path / "a.dta", "x").columns["x"]) == [2020]


def test_a_sas_data_set():
    path = FILES / "trial.sas7bdat"
    assert_fits("y ~ arm", path, 60, 1 / 4)
    table = read(path, "arm", "dose")
    assert table.labels == {"arm": "Treatment arm"}
    assert cells(table.columns["dose"]) == [None, *range(1, 60)]
    assert '"2020-01-01" in row 1, which is a date' in refusal(path, "month")


@pytest.mark.parametrize("name", ["trial.rds", "old.rda", "workspace.RData"])
def test_r_files_keep_factor_order_and_labels(name):
    options = {"sheet": "trial"} if name == "workspace.RData" else {}
    assert_fits("y ~ arm", FILES / name, 60, 4, **options)
    table = read(FILES / name, "arm", **options)
    assert table.columns["arm"].levels == ("placebo", "unused", "active")
    assert table.labels == {"arm": "Treatment arm"}


def test_r_types():
    expected = {
        "flag": ([True, None, False], True),
        "count": ([1, None, 3], False),
        "serial": ([1, 2, 3], False),
        "dose": ([0.2, None, None], False),
        "city": (["Zürich", None, "Genève"], ("Genève", "Zürich")),
        "stage": (["late", None, "early"], ("late", "early")),
        "gaps": (["a", "NA", "a"], ("a", "NA")),
        "spelled": (["0.25", None, "1234567"], ("0.25", "1234567")),
        "sex": (["female", "male", None], ("male", "female")),
        "side": (["right", "left", None], ("left", "right")),
        "age": ([40, None, None], False),
        "big": ([5, None, -7], False),
        "stay": ([2, None, 5], False),
        "scaled": ([-1, 0, 1], False),
    }
    table = read(path := FILES / "types.rds", *expected)
    assert contents(table) == expected
    assert table.labels == {"dose": "Dose, µg", "sex": "Sex"}
    for name in "day", "moment":
        assert '"2020-03-01' in refusal(path, name) and "is a date" in refusal(path, name)
    for name in "nested", "pairs":
        assert "neither a number nor text" in refusal(path, name)


def test_choosing_among_r_objects():
    path = FILES / "workspace.RData"
    assert cells(read(path, "visit").columns["visit"]) == [3, 2, 1]
    assert '"trial", "waves$first". Name one with the option "sheet"' in refusal(path, "y")
    assert len(read(path, "y", sheet="waves$first", skip_rows=(2,))) == 3
    assert 'Did you mean "trial"?' in refusal(path, "y", sheet="trail")
    assert "holds no data frame" in refusal(FILES / "vector.rds", "y")


def test_r_files_that_cannot_be_read(csv, monkeypatch):
    assert "cannot be read" in refusal(csv("x\n1\n", name="a.rds"), "x")
    monkeypatch.setitem(sys.modules, "rdata.parser", None)
    with pytest.raises(LogitReportError, match=r"\[r-files\]"):
        lr.fit("y ~ arm", FILES / "trial.rds")
