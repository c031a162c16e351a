import csv as csv_module
import gzip
import io
import subprocess
import sys
import unicodedata

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from logitreport.data.read import read_verbatim
from logitreport.data.table import ColumnRequest
from logitreport.errors import DataError
from tests.data.reading import cells, contents, read, refusal

CLEAN = "y,âge,site,ok\n1,61.5,Zürich,TRUE\n0,NA,None,false\n1,48,Bern,\n"
EXPECTED = {
    "y": ([1, 0, 1], False),
    "âge": ([61.5, None, 48], False),
    "site": (["Zürich", "None", "Bern"], ("Bern", "None", "Zürich")),
    "ok": ([True, False, None], True),
}
RESAVED = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": CLEAN.replace("61.5", '"61,5"'),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n  \n"),
    "title": "Trial, by site\nExported today,,,\n\n" + CLEAN,
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "header case": CLEAN.replace("y,âge,site", "Y, ÂGE ,Site"),
    "spaces": CLEAN.replace(",", " , "),
    "decomposed": unicodedata.normalize("NFD", CLEAN),
    "spare separators": CLEAN.replace("\n", ",\n"),
    "spare separator in header": CLEAN.replace("ok", "ok,"),
    "spare separator in rows": CLEAN.replace("\n", ",\n").replace("ok,", "ok"),
    **{f"missing {word}": CLEAN.replace("NA", word) for word in ["", ".", "N/A", "NaN"]},
}
FIXTURES_ARE_REUSABLE = settings(
    derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture]
)


@pytest.mark.parametrize("text", RESAVED.values(), ids=RESAVED)
def test_resaving_changes_nothing(csv, text):
    assert contents(read(csv(text), *EXPECTED)) == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings_agree(csv, encoding):
    assert contents(read(csv(CLEAN, encoding), *EXPECTED)) == EXPECTED
    assert cells(read(csv("g\né\n", encoding), "g").columns["g"]) == ["é"]


def test_gzip(tmp_path):
    (path := tmp_path / "trial.CSV.gz").write_bytes(gzip.compress(CLEAN.encode()))
    assert contents(read(str(path), *EXPECTED)) == EXPECTED


def test_no_pyarrow_is_needed(csv):
    script = (
        "import sys; sys.modules['pyarrow'] = None\n"
        "from logitreport.data.read import ColumnRequest, read_table\n"
        "print(read_table(sys.argv[1], ColumnRequest(('y', 'site'))).columns['site'].codes)"
    )
    assert subprocess.check_output([sys.executable, "-c", script, csv(CLEAN)]).strip() == b"[2 1 0]"


@pytest.mark.parametrize(("separator", "mark"), [(",", "."), (";", ",")])
def test_floats_round_trip_exactly(csv, separator, mark):
    random = np.random.default_rng(0)
    values = (random.normal(size=5000) * 10.0 ** random.integers(-30, 30, 5000)).tolist()
    text = f"y{separator}x\n" + "".join(f"1{separator}{value!r}\n" for value in values)
    assert cells(read(csv(text.replace(".", mark)), "x").columns["x"]) == values


def test_rows_are_numbered_by_line(csv):
    path = csv('Title\n\nnote,y\n"\nsecond line",1\n\n5\'10",0\nno y,\n')
    table = read(path, "y")
    assert table.row_numbers.tolist() == [4, 7, 8]
    assert cells(table.columns["y"]) == [1, 0, None]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('y,x\n1,"1,234.5"\n0,"2,000"\n', [1234.5, 2000]),
        ("y;x\n1;1.234,5\n0;2.000\n", [1234.5, 2000]),
        ("y;x\n1;1 234,5\n0;−2\n", [1234.5, -2]),
        ("y;x\n1,5;1,234\n0;2\n", [1.234, 2]),
        ("y;x\n1.5;1.234\n0;2\n", [1.234, 2]),
        ("y;x\n" + "0;2\n" * 300 + "1;0,5\n", [2] * 300 + [0.5]),
        ("y,x\n1,inf\n0,-Inf\n", [np.inf, -np.inf]),
    ],
)
def test_numbers_whose_marks_are_clear(csv, text, expected):
    assert cells(read(csv(text), "x").columns["x"]) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('y,x\n1,987\n0,"1,234"\n', '"1,234" in row 3, where the comma could'),
        ('y,x\n"1,2",987\n0,"1,234"\n', '"1,234" in row 3, where the comma could'),
        ("y;x\n1;987\n0;1,234\n", '"1,234" in row 3, where the comma could'),
        ("y;x\n1,5;987\n0;1.234\n", '"1.234" in row 3, where the point could'),
        ("y;x\n1;1.5\n0;2,5\n", '"2,5" in row 3, but "1.5" in row 2'),
        ("y,x,z\n1,2,3\n0,2,5,\n1,2,3\n", "Line 3 of trial.csv has 4 values where 3"),
        ("y,x,z\n1,2,3\n0,2\n", "Line 3 of trial.csv has 2 values where 3"),
        ("y,x\n1,2,5\n0,3,5\n", "Line 2 of trial.csv has 3 values where 2"),
        ('y,x\n1,a\n0,"b\n1,c\n', "Line 3 of trial.csv opens a quotation mark"),
        ('y,x\n1,"a\n0,b\n1,"c\n', "Line 2 of trial.csv opens a quotation mark"),
        ("y,x,x\n1,2,3\n", '"x" is in trial.csv more than once, as columns 2, 3'),
        ("", "trial.csv is empty"),
        ("y,x\n", "trial.csv has no rows"),
        ("y,x\n\0\0", "trial.csv is not plain text"),
    ],
)
def test_unclear_files_are_refused(csv, text, message):
    assert message in refusal(csv(text), "x")


def test_verbatim_keeps_spelling_and_rows(csv):
    path = csv('id,x,note,note\n007,1.50,NA," a"\n,,,\n008,,TRUE, b\n')
    frame = read_verbatim(path, ColumnRequest(("x",)))
    assert frame.columns.tolist() == ["id", "x", "note", "note"]
    assert frame.to_numpy().tolist() == [["007", "1.50", "NA", " a"], ["008", "", "TRUE", "b"]]
    assert cells(read(path, "x").columns["x"]) == [1.5, None]


@FIXTURES_ARE_REUSABLE
@given(st.lists(st.text('ab,;"\n\t é', max_size=6), min_size=1), st.sampled_from(",;\t"))
def test_free_text_never_shifts_a_row(csv, notes, separator):
    out = io.StringIO()
    rows = [("note", "x"), *((note, number + 100) for number, note in enumerate(notes))]
    csv_module.writer(out, delimiter=separator).writerows(rows)
    path = csv(out.getvalue())
    assert cells(read(path, "x").columns["x"]) == [number for _, number in rows[1:]]
    written = read_verbatim(path, ColumnRequest(("x",)))["note"]
    assert [note.strip() for note in written] == [note.strip() for note in notes]


@FIXTURES_ARE_REUSABLE
@given(st.text('12a.,;"\n\r\t ', max_size=30))
def test_any_text_gives_a_whole_table_or_an_error(csv, body):
    try:
        table = read(csv(f"y,x\n{body}"), "y", "x")
    except DataError as error:
        assert "trial.csv" in str(error)
        assert "cannot be read" not in str(error)
    else:
        assert {len(column) for column in table.columns.values()} == {len(table)}
