"""Rows that are not people, and the options for files that cannot say what they hold."""

import io
import tracemalloc

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest

import logitreport as lr
from logitreport.data.read import read_verbatim
from logitreport.data.readers import textfile
from logitreport.data.table import ColumnRequest
from logitreport.errors import DataError, OptionError
from tests.data.reading import cells, contents, read, refusal
from tests.data.samples import BASE, FILES, STEPS, assert_fits, text

ANSWERS = BASE.assign(y=BASE.y.map({1: "Yes", 0: "No"})).to_numpy().tolist()
QUESTIONS = ["Were you ill?", "Your group"]
IMPORT_IDS = ['{"ImportId":"QID1"}', '{"ImportId":"QID2"}']
FORMS = ["csv", "xlsx", "parquet", "dta", "pandas", "polars", "arrow"]
PARTITIONED = ["dask", "folder"]


def stored(frame, form, folder):
    path = folder / f"a.{form}"
    ways = {
        "csv": lambda: frame.to_csv(path, index=False),
        "xlsx": lambda: frame.to_excel(path, index=False),
        "parquet": lambda: frame.to_parquet(path),
        "folder": lambda: frame.to_parquet(folder / "a.parquet") or folder,
        "dta": lambda: pyreadstat.write_dta(frame, str(path)),
        "pandas": lambda: frame,
        "polars": lambda: pl.from_pandas(frame),
        "arrow": lambda: pa.Table.from_pandas(frame),
        "dask": lambda: dd.from_pandas(frame, npartitions=3),
    }
    return path if (data := ways[form]()) is None else data


def survey(*headings):
    return pd.DataFrame([*headings, *ANSWERS], columns=["Q1", "Q2"])


@pytest.mark.parametrize("form", FORMS)
def test_qualtrics_headings_become_labels(tmp_path, form):
    data = stored(survey(QUESTIONS, IMPORT_IDS), form, tmp_path)
    assert_fits('Q1 == "Yes" ~ Q2', data, 60, 4)
    assert read(data, "Q1", "Q2").labels == dict(zip(["Q1", "Q2"], QUESTIONS, strict=True))


def test_numbers_below_qualtrics_headings_are_numbers(csv, workbook):
    content = 'x,y\nYour age?,Ill?\n"{""ImportId"":""a""}","{""ImportId"":""b""}"\n'
    content += text(STEPS, header=False)
    for data in csv(content), pd.read_csv(io.StringIO(content)):
        assert_fits("y ~ x", data, 90, 3)
    assert read_verbatim(csv(content), ColumnRequest(("x",))).index[0] == 2
    rows = [["ResponseId", "x"], ["Response ID", "Your age?"], ["R_1", 40]]
    table = read(workbook(Sheet0=rows), "x")
    assert (cells(table.columns["x"]), table.labels) == ([40], {"x": "Your age?"})


@pytest.mark.parametrize("form", FORMS + PARTITIONED)
def test_a_row_of_questions_is_refused_until_skipped(tmp_path, form):
    data, row = stored(survey(QUESTIONS), form, tmp_path), 1 + (form in ("csv", "xlsx"))
    with pytest.raises(DataError, match=rf"(?s)Row {row} of .*skip_rows=\[{row}\]"):
        lr.fit('Q1 == "Yes" ~ Q2', data)
    assert_fits('Q1 == "Yes" ~ Q2', data, 60, 4, skip_rows=[row])
    with pytest.raises(OptionError, match="row 99, but the last row of"):
        lr.fit('Q1 == "Yes" ~ Q2', data, skip_rows=[row, 99])


@pytest.mark.parametrize("form", PARTITIONED)
def test_qualtrics_headings_in_partitions_are_named(tmp_path, form):
    data = stored(survey(QUESTIONS, IMPORT_IDS), form, tmp_path)
    with pytest.raises(DataError, match=r"skip_rows=\[1, 2\]"):
        lr.fit('Q1 == "Yes" ~ Q2', data)


def test_a_whole_partition_can_be_skipped():
    frame = dd.from_pandas(pd.concat([BASE[:30], BASE], ignore_index=True), npartitions=3)
    assert_fits("y ~ g", frame, 60, 4, skip_rows=list(range(1, 31)))


def test_a_rare_first_value_is_no_question():
    assert len(read(survey(["No", "rare"]), "Q1", "Q2")) == 61
    assert len(read(survey(["Unsure", "rare"]).assign(x=1.5), "Q1", "Q2", "x")) == 61


def test_names_repeated_where_files_were_joined(csv):
    path = csv(text(survey()[:30]) + text(survey()[30:]))
    assert "skip_rows=[32]" in refusal(path, "Q1", "Q2")
    assert_fits('Q1 == "Yes" ~ Q2', path, 60, 4, skip_rows=[32])


def test_rows_above_and_below_the_data_can_be_skipped(csv, workbook):
    rows = [["y", "x"], ["Title"], ["y", "x"], [1, 2], [], [0, 3], ["A note"], ["a", "b", "c"]]
    path = csv("".join(",".join(map(str, row)) + "\n" for row in rows))
    assert "skip_rows=[1, 7, 8]" in refusal(path, "y", "x", skip_rows=(1,))
    for data in path, workbook(Data=rows):
        table = read(data, "y", "x", skip_rows=(1, 2, 5, 7, 8))
        assert (cells(table.columns["x"]), table.row_numbers.tolist()) == ([2, 3], [4, 6])
        assert "no rows" in refusal(data, "y", "x", skip_rows=(1, 4, 6, 7, 8))


def test_a_total_above_a_skipped_row_is_still_found():
    data = {"id": [1, 2, 3, "Total", "note"], "x": [1, 2, 4, 5, None]}
    assert "Row 4" in refusal(data, "x", skip_rows=(5,))


def test_a_line_inside_a_row_cannot_be_skipped(csv):
    with pytest.raises(OptionError, match="goes on with a quoted value"):
        read(csv('x,note\n1,"a\nb"\n2,c\n'), "x", skip_rows=(3,))


def test_options_that_a_format_cannot_use(tmp_path):
    cases = [("xlsx", "encoding"), ("dta", "decimal"), ("parquet", "encoding")]
    cases += [(form, name) for form in ("pandas", *PARTITIONED) for name in ("encoding", "decimal")]
    for form, name in cases:
        with pytest.raises(OptionError, match=f'"{name}" does not apply'):
            value = {"encoding": "gbk", "decimal": ","}[name]
            lr.fit("y ~ g", stored(BASE, form, tmp_path), **{name: value})
    (folder := tmp_path / "parts").mkdir()
    for name in "ab":
        BASE.to_parquet(folder / f"{name}.parquet")
    with pytest.raises(OptionError, match="in which file"):
        lr.fit("y ~ g", folder, skip_rows=[1])


def test_decimal_settles_three_places(csv, workbook):
    frame = STEPS.assign(x=[f"1,0{x + 1}0" for x in STEPS.x])
    for path in csv(text(frame, sep=";")), workbook(Data=[["x", "y"], *frame.to_numpy().tolist()]):
        assert 'decimal=","' in refusal(path, "x")
        assert_fits("y ~ x", path, 90, 3, per=0.01, decimal=",")
        assert_fits("y ~ x", path, 90, 3, per=10, decimal=".")
    mixed = workbook(Data=[["x"], [1.234], ["2"], ["1.234"]])
    assert cells(read(mixed, "x", decimal=",").columns["x"]) == [1.234, 2, 1234]


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ('"y" "g"', '"{}" {} "{}"'),
        ('"y"\t"g"', '"{}"\t{}\t"{}"'),
        ('"y","g"', '"{}",{},"{}"'),
        ("y g", "{} {} {}"),
        ("y\tg", "{}\t{}\t{}"),
        ("  id   y  g ", "{:4}   {}  {} "),
    ],
)
def test_tables_that_r_writes(csv, header, row):
    rows = (row.format(at, *values) for at, values in enumerate(BASE.to_numpy(), 1))
    path = csv("\n".join([header, *rows]), name="a.txt")
    assert_fits("y ~ g", path, 60, 4)
    assert list(read(path, everything=True, factors=["id"]).columns)[-2:] == ["y", "g"]


def test_quotation_marks_in_write_table():
    table = read(FILES / "write_table.txt", everything=True)
    assert cells(table.columns["note"]) == ['a "quoted", spaced note'] * 3


def test_a_header_that_lost_a_name_is_not_shifted(csv):
    assert "3 values where 2" in refusal(csv("id\ty\n1\t0\t5\n2\t1\t6\n"), "y")
    assert "3 values where 2" in refusal(csv("x\ty\n7\t0\t5\n3\t1\t6\n"), "y")


def test_spaces_in_one_column_separate_nothing(csv):
    table = read(csv("blood group\nA pos\nO neg\n"), "blood group")
    assert cells(table.columns["blood group"]) == ["A pos", "O neg"]


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("title", ["", "Audit of 2020\n\n", "Audit, by site\n", "Who§What§\n"])
def test_the_header_is_found_without_names(csv, separator, title):
    content = f"{title}id§age, years§sex\n".replace("age, years", '"age, years"')
    content += "".join(f'{n}§"4{n},5"§{"fm"[n % 2]}\n' for n in range(4))
    table = read(csv(content.replace("§", separator)), everything=True)
    assert list(table.columns) == ["id", "age, years", "sex"]


def test_the_sheet_is_found_without_names(workbook):
    rows = [["Audit", None, "2020"], ["y", "g", "x"], *BASE.assign(x=1).to_numpy().tolist()]
    table = read(workbook(Notes=[["About"], ["This file"]], Data=rows), everything=True)
    assert list(table.columns) == ["y", "g", "x"]
    assert "Several sheets" in refusal(workbook(A=rows, B=rows), everything=True)


@pytest.mark.parametrize("size", [1, 7, 40])
def test_blocks_change_nothing(csv, monkeypatch, size):
    rows = ['1,"a\n\nb ""c""",007,,TRUE', "", "2.5,é,7,,", ",,,,", "3,5'1\",x,Zü,FALSE"] * 3
    path = csv("Title\r\n" + "\r\n".join(["x,note,code,rare,ok", *rows]))
    names = ["x", "note", "code", "rare", "ok"]

    def seen():
        table = read(path, *names, factors=["code"])
        return contents(table), table.row_numbers.tolist(), refusal(path, "code")

    whole = seen()
    monkeypatch.setattr(textfile, "BLOCK_BYTES", size)
    assert seen() == whole
    assert "Line 3 of trial.csv opens" in refusal(csv('y,x\n1,a\n0,"b\n' + "1,c\n" * 30), "x")


def test_unused_columns_cost_no_memory(csv, monkeypatch):
    monkeypatch.setattr(textfile, "BLOCK_BYTES", 100_000)
    row = ",".join(["1.25"] * 400) + "\n"
    peaks = []
    for rows in 500, 5000:
        path = csv(",".join(f"x{at}" for at in range(400)) + "\n" + row * rows)
        tracemalloc.start()
        assert np.all(read(path, "x7").columns["x7"].values == [1.25] * rows)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < path.stat().st_size / 10
