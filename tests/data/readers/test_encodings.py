import pandas as pd
import pyreadstat
import pytest

from logitreport.data.read import read_verbatim
from logitreport.data.table import ColumnRequest
from logitreport.errors import OptionError
from tests.data.reading import cells, read, refusal
from tests.data.samples import assert_fits, named, text

CITIES = named("Bern", "Zürich")
FOREIGN = [
    *(("gbk", *pair) for pair in ("男女", "是否", "有无", ("北京", "上海"), ("A组", "对照组"))),
    *(("cp1251", *pair) for pair in ("МЖ", "мж", ("да", "нет"), ("группа 1", "группа 2"))),
    *(("shift_jis", *pair) for pair in ("男女", "有無", ("あり", "なし"), ("東京", "大阪"))),
    ("cp949", "남", "여"),
    ("big5", "男", "女"),
    ("cp1250", "kobieta", "mężczyzna"),
    ("cp1250", "Łódź", "Kraków"),
    ("cp1253", "ναι", "όχι"),
    ("cp1255", "כן", "לא"),
    ("cp1256", "نعم", "لا"),
]
WESTERN = [
    *("Zürich", "São João", "créée", "Œuvre", "Århus", "Å", "Ísafjörður", "Jyväskylä", "Straße"),
    *("1 à 2", "l’été", "«oui»", "¿Qué?", "Sí", "10–20", "–", "µg/L", "kg/m²", "37 °C", "£10k"),
    *("€€", "½ dose", "Tylenol®", "nº 1", "±2", "“yes”", "3×", "Île-de-France", "É"),
]


def test_one_file_in_two_encodings(tmp_path):
    content = text(CITIES[:45]).encode() + text(CITIES[45:], header=False).encode("cp1252")
    (path := tmp_path / "a.csv").write_bytes(content)
    assert_fits("y ~ g", path, 60, 4)


@pytest.mark.parametrize("encoding", [None, "utf-8"])
def test_a_bad_byte_in_an_unused_column_changes_no_label(tmp_path, encoding):
    (path := tmp_path / "a.csv").write_bytes("âge,note\nZürich,".encode() + b"\x81\xff\n")
    assert cells(read(path, "âge", encoding=encoding).columns["âge"]) == ["Zürich"]
    assert "looks garbled" in refusal(path, "note", encoding=encoding)


@pytest.mark.parametrize(("encoding", "a", "b"), FOREIGN)
def test_other_encodings_are_refused_until_named(csv, encoding, a, b):
    path = csv(text(named(a, b)), encoding)
    for factors in [], ["g"]:
        assert "encoding=" in refusal(path, "y", "g", factors=factors)
    assert len(read(path, "y")) == 60
    assert_fits("y ~ g", path, 60, 4, encoding=encoding, reference={"g": a})


@pytest.mark.parametrize("word", WESTERN)
def test_western_text_needs_no_option(csv, word):
    assert cells(read(csv(f"y;g\n1;{word}\n", "cp1252"), "g").columns["g"]) == [word]


def test_naming_the_encoding_lets_odd_text_through(csv):
    path = csv("g\nöö\n", "cp1252")
    assert "encoding=" in refusal(path, "g")
    assert cells(read(path, "g", encoding="windows-1252").columns["g"]) == ["öö"]
    assert cells(read(csv("g\nöö\n"), "g").columns["g"]) == ["öö"]


def test_a_wrong_or_unknown_encoding(csv):
    assert "garbled" in refusal(csv(text(CITIES), "cp1252"), "g", encoding="utf-8")
    assert "garbled" in refusal(csv(text(CITIES)), "g", encoding="cp1252")
    for encoding in "utf-9", "hex", "idna":
        with pytest.raises(OptionError, match="not a known encoding"):
            read(csv("x\n1\n"), "x", encoding=encoding)


def test_garbled_column_names(csv):
    path = csv("y,性别\n1,2\n", "gbk")
    assert "encoding=" in refusal(path, "性别")
    assert "encoding=" in refusal(path, "y", everything=True)
    assert cells(read(path, "性别", encoding="gbk").columns["性别"]) == [2]


def test_a_separator_inside_a_character(csv):
    # The second byte of ポ is that of |.
    path = csv("y|g\n1|ポ\n", "shift_jis")
    assert cells(read(path, "g", encoding="shift_jis").columns["g"]) == ["ポ"]
    assert cells(read(csv("g\né\n", "utf-16-le"), "g", encoding="utf-16-le").columns["g"]) == ["é"]


def test_text_garbled_long_ago_is_refused_only_if_it_splits_a_level():
    for broken in "ZÃ¼rich", "Z\ufffdrich":
        assert cells(read({"g": [broken, "Bern"]}, "g").columns["g"]) == [broken, "Bern"]
        advice = f'recode={{"g": {{"Zürich": ["{broken}"]}}}}'
        assert advice in refusal({"g": [broken, "Zürich"]}, "g")


def test_verbatim_cells_are_decoded(csv):
    frame = read_verbatim(csv("x,prénom\n1,Zoé\n", "cp1252"), ColumnRequest(("x",)))
    assert frame["prénom"].tolist() == ["Zoé"]


def rewritten(path, old, new):
    assert len(old) == len(new)
    path.write_bytes(path.read_bytes().replace(old, new))


@pytest.mark.parametrize("unit", ["µ".encode("cp1252") + b"g", "µ".encode()])
def test_a_transport_file_with_a_micro_sign(tmp_path, unit):
    path = tmp_path / "a.xpt"
    pyreadstat.write_xport(CITIES.assign(c=1.5), str(path), column_labels={"c": "Dose, @@"})
    rewritten(path, b"@@", unit)
    assert_fits("y ~ g", path, 60, 4)
    table = read(path, "g", "c")
    assert table.columns["g"].levels == ("Bern", "Zürich")
    assert table.labels["c"].startswith("Dose, µ")


@pytest.mark.parametrize("suffix", ["xpt", "dta", "sav"])
def test_chinese_text_in_statistical_files(tmp_path, suffix):
    write = getattr(pyreadstat, f"write_{suffix.replace('xpt', 'xport')}")
    write(pd.DataFrame({"g": ["@@", "~~"]}), str(path := tmp_path / f"a.{suffix}"))
    rewritten(path, b"@@", "男".encode("gbk"))
    rewritten(path, b"~~", "女".encode("gbk"))
    assert "encoding=" in refusal(path, "g")
    assert cells(read(path, "g", encoding="gbk").columns["g"]) == ["男", "女"]


def test_garbled_labels_in_an_old_stata_file(tmp_path):
    frame = pd.DataFrame({"g": pd.Categorical(["@@", "b"]), "x": [1, 2]})
    frame.to_stata(path := tmp_path / "a.dta", variable_labels={"x": "@@"})
    rewritten(path, b"@@", "男".encode("gbk"))
    assert "encoding=" in refusal(path, "g")
    assert read(path, "x").labels == {}
    table = read(path, "g", "x", encoding="gbk")
    assert (cells(table.columns["g"]), table.labels) == (["男", "b"], {"x": "男"})


def test_full_width_letters_do_not_split_a_level():
    advice = 'recode={"g": {"male": ["ｍａｌｅ"]}}'
    assert advice in refusal({"g": ["male", "ｍａｌｅ", "male", "female"]}, "g")
