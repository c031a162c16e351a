"""The query and the workbook give what `predict` gives, and no risk where it gives none."""

import functools
import sqlite3
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

import logitreport as lr
from logitreport.exports.translation import OPERATIONS
from logitreport.formula import operations
from logitreport.formula.functions import FUNCTIONS, OPERATORS
from logitreport.formula.splines import SPLINES
from logitreport.formula.syntax import Call, parse, walk
from tests.exports.engines import (
    filled,
    in_duckdb,
    in_sqlite,
    plain,
    predicted,
    recalculated,
    shown,
)
from tests.models import EVERY_KIND, model_of, reloaded, rows
from tests.render.test_calculator import FORMULAS, fitted, patients

NASTY = ["O'Brien'); DROP TABLE patients; --", "=1+1", "a*", "A?", "<r>&</r>", 'x"y', "01", "né"]
NAME = 'the "ward"; --'


def spoilt(frame, every=3):
    """Takes a value from every third row, in each column in turn."""
    frame = plain(frame.reset_index(drop=True))
    for row in range(0, len(frame), every):
        frame.iloc[row, row // every % frame.shape[1]] = None
    return frame.infer_objects()


def of_functions(name):
    model = fitted(name)
    own = patients()[list(model.typical())][:200]
    # Values beyond the knots and breaks, and those where a logarithm or a level is undefined.
    for row, (column, value) in enumerate([("x", 0), ("x", -1), ("x", 14), ("z", 3), ("k", 7)]):
        if column in own:
            own.loc[3 * row + 1, column] = value
    return model, spoilt(own)


def edges():
    """Rounding error decides these steps, and infinity is capped, compared or passed over."""
    random = np.random.default_rng(2)
    data = pd.DataFrame({name: random.integers(0, 40, 600) / 10 for name in "ab"})
    data = data.assign(c=random.choice([1, 8, 50, 1000], 600), y=random.random(600) < 0.4)
    formula = (
        "y ~ I(a - b >= 0.3) + floor(a * 10 - b * 10) + I(a %% 0.3) + I(a %/% (b + 0.1))"
        " + round(a / 4, 2) + pmax(log(a), -3) + coalesce(pmin(a / b, 5), 0) + floor(log10(c))"
        " + ceiling(log2(c)) + ifelse(b > 0, 2 * log(b), 0) + I(a^b) + is.na(sqrt(a - 1))"
        " + cut(log(b), c(-Inf, 0, Inf), include.lowest = TRUE) + ifelse(c > 10, 'many', c)"
    )
    pairs = [(1.2, 0.9), (0.4, 0.1), (0.9, 0.2), (0, 0), (2.1, 0), (0, 1), (0.3, 0.2), (3.3, 3)]
    new = pd.DataFrame(pairs, columns=["a", "b"]).assign(c=[1000, 8, 50, 1] * 2)
    return lr.fit(formula, data, inference="wald"), pd.concat([new, data[["a", "b", "c"]][:300]])


def cleaned():
    random = np.random.default_rng(3)
    data = pd.DataFrame(
        {
            "crp": random.choice(["<5", "7", "12.5", "80", "999", "lost"], 400),
            "smoker": random.choice(["Y", "y", "N", None], 400),
            "sex": random.choice([1, 2, 9], 400),
            "m": random.choice([0.5, 1.5, 4, -9], 400),
            "ward": random.choice(["a", "b", "NA"], 400),
            "y": random.random(400) < 0.4,
        }
    )
    recode = {"crp": {2.5: ["<5"]}, "smoker": {"yes": ["Y", "y"], "no": ["N", ""]}}
    recode["sex"] = {"male": [1], "female": [2]}
    missing = {"crp": [999, "lost"], "sex": [9], "m": [-9]}
    formula = "y ~ log(crp) + smoker + sex + coalesce(m, 0) + is.na(ward)"
    model = lr.fit(
        formula, data, recode=recode, missing=missing, case_control=True, prevalence=0.02
    )
    new = data[:60].drop(columns="y")
    new.loc[[1, 3], ["crp", "sex", "smoker", "ward"]] = [
        ["7", 1, "sometimes", "a"],
        ["7", 1, "no", "c"],
    ]
    return model, new


def nasty():
    random = np.random.default_rng(4)
    data = pd.DataFrame({NAME: random.choice(NASTY, 400), "y": random.random(400) < 0.4})
    new = pd.DataFrame({NAME: [*NASTY, "ab", "a?", "A*", "1", " a* ", None]})
    return lr.fit(f"y ~ factor(`{NAME}`)", data), new


def aliased():
    data = rows().assign(twice=lambda d: 2 * d["age"])
    data = data[(data["arm"] != "low") | data["flag"]]
    new = rows()[["arm", "flag", "age"]][:30].assign(twice=lambda d: 2 * d["age"] + d.index % 2)
    return lr.fit("y ~ arm * flag + age + twice", data), new


def skewed():
    random = np.random.default_rng(5)
    data = pd.DataFrame({"x": np.exp(random.normal(0, 3, 900)), "y": random.random(900) < 0.4})
    return lr.fit("y ~ ns(x, 5)", data, inference="wald"), data[["x"]].nlargest(900, "x")[::60]


CASES = {name: functools.partial(of_functions, name) for name in FORMULAS}
CASES |= {each.__name__: each for each in (edges, cleaned, nasty, aliased, skewed)}


@functools.cache
def case(name):
    model, new = CASES[name]()
    new = new[list(model.typical())]
    return model, new, predicted(model, new)


def same(ours, theirs):
    np.testing.assert_allclose(np.array(ours, float), theirs, rtol=1e-9, atol=1e-15)


def query(model, folder, **options):
    model.export(folder / "model.sql", **options)
    return (folder / "model.sql").read_text(encoding="utf-8")


def calls(*nodes):
    return {each.function for node in nodes for each in walk(node) if isinstance(each, Call)}


def test_the_cases_use_every_function_and_each_operation_has_a_translation():
    typed = calls(*(parse(f"y ~ {formula}")[1] for formula in FORMULAS.values()))
    assert {*FUNCTIONS, *SPLINES, *OPERATORS, "offset"} <= typed
    designs = [fitted(name)._fit.design for name in FORMULAS]
    frozen = calls(*(each.expression for design in designs for each in design.predictors))
    assert frozen == set(OPERATIONS) >= {*operations.ARITHMETIC, *operations.COMPARISONS}


@pytest.mark.parametrize("engine", [in_sqlite, in_duckdb])
@pytest.mark.parametrize("name", CASES)
def test_the_query_matches_predict(name, engine, tmp_path):
    model, new, expected = case(name)
    assert np.isfinite(expected).any()
    same(engine(query(model, tmp_path), new), expected)


@pytest.mark.parametrize("kind", [x for x in EVERY_KIND if x not in ("case-control", "matched")])
def test_every_kind_of_model_exports_and_a_saved_one_alike(kind, tmp_path):
    model, new = model_of(kind), rows()[:30]
    text = query(model, tmp_path)
    same(in_sqlite(text, new), predicted(model, new))
    assert query(reloaded(model, tmp_path), tmp_path) == text


def test_the_rows_keep_their_order(tmp_path):
    model, new = model_of("plain"), rows(6000)
    same(in_duckdb(query(model, tmp_path), new), predicted(model, new))


def test_what_is_not_a_number_gives_no_risk(tmp_path):
    model = model_of("plain")
    ages = [
        "60",
        " 6e1 ",
        "+60.0",
        "",
        "68 yrs",
        "1-2",
        "E11",
        "1.2.3",
        "1..2",
        "--5",
        "1e",
        "inf",
        ".",
    ]
    new = pd.DataFrame({"age": ages, "arm": "low", "smoker": 1})
    new.loc[len(new)] = ["60", "low", 9]
    risk = model.predict({"age": 60, "arm": "low", "smoker": 1})["probability"][0]
    for engine in (in_sqlite, in_duckdb):
        same(engine(query(model, tmp_path), new), [risk] * 3 + [np.nan] * (len(new) - 3))
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        in_sqlite(query(model, tmp_path), new[["age", "smoker"]])


def test_a_label_stays_in_its_comment(tmp_path):
    model, new, expected = case("nasty")
    words = "x\nDROP TABLE patients;\r*/ SELECT 1;\u2028"
    same(in_sqlite(query(model, tmp_path, title=words, labels={NAME: words}), new), expected)


def test_a_variable_without_coefficients_is_not_asked_for(tmp_path):
    model = lr.from_coefficients("y ~ a + b", {"Intercept": -1, "a": 0.5, "b": 0})
    same(in_sqlite(query(model, tmp_path), pd.DataFrame({"a": [2]})), [0.5])


def test_a_factor_may_have_thousands_of_levels(tmp_path):
    levels = [f"s{i}" for i in range(2400)]
    beta = {"Intercept": -1} | {f"site[{x}]": i / 2400 for i, x in enumerate(levels) if i}
    model = lr.from_coefficients("y ~ site", beta, levels={"site": levels})
    new = pd.DataFrame({"site": levels[::300]})
    same(in_sqlite(query(model, tmp_path), new), predicted(model, new))


PEOPLE = 14
LABELS = {"smoker": {0: "never", 1: "ever"}}
TYPED = [
    ("low", 60, "ever"),
    ("low", 60, 1),
    ("low", 200, "ever"),
    ("low", "60 yrs", "ever"),
    ("Low", 60, "ever"),
    ("low", None, "ever"),
]


@pytest.fixture(scope="module")
def workbooks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workbooks")
    paths = {name: folder / f"{name}.xlsx" for name in (*CASES, "typed", "untouched")}
    for name in CASES:
        model, new, _ = case(name)
        model.export(paths[name])
        # A numeral that is typed into a cell becomes a number.
        typed = plain(new[:PEOPLE]).replace({"crp": {"7": 7, "12.5": 12.5, "80": 80, "999": 999}})
        filled(paths[name], typed.to_numpy().tolist())
    for name in ("typed", "untouched"):
        model_of("plain").export(paths[name], level_labels=LABELS)
    filled(paths["typed"], TYPED)
    return dict(zip(paths, recalculated([*paths.values()], folder), strict=True))


@pytest.mark.parametrize("name", CASES)
def test_the_workbook_matches_predict(name, workbooks):
    expected = case(name)[2][:PEOPLE]
    assert np.isfinite(expected).sum() >= 4
    same(shown(workbooks[name])["risk"][1:], expected)


def test_the_workbook_checks_its_inputs(workbooks):
    found, model = shown(workbooks["typed"])[1:].reset_index(), model_of("plain")
    risks = model.predict({"arm": "low", "age": [60, 60, 200], "smoker": 1})["probability"]
    same(found["risk"], [*risks, np.nan, np.nan, np.nan])
    assert not found["message"][:2].any() and found["hints"][0][1] == "20.8 to 88"
    assert "outside the range" in found["message"][2] and "outside" in found["hints"][2][1]
    assert "plain number" in found["hints"][3][1] and "choices" in found["hints"][4][0]
    assert "Check the entries" in found["message"][3] and "fill in" in found["message"][5]
    empty = shown(workbooks["untouched"])
    assert np.isnan(empty["risk"][0]) and "fill in" in empty["message"][0]


def test_no_text_of_the_users_is_in_a_formula(tmp_path):
    path, title = tmp_path / "a.xlsx", '=HYPERLINK("a")'
    case("nasty")[0].export(path, title=title, labels={NAME: "@SUM(1)"})
    book = openpyxl.load_workbook(path)
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row if cell.value]
    assert {*NASTY, title, "@SUM(1)"} <= {cell.value for cell in cells if cell.data_type == "s"}
    formulas = "".join(cell.value for cell in cells if cell.data_type == "f")
    assert '"' not in formulas.replace('""', "")
    assert [each.type for each in book["Calculator"].data_validations.dataValidation] == ["list"]
    assert book["Calculator"]["B4"].number_format == "@"


def test_a_label_that_is_another_levels_code_is_not_offered(tmp_path):
    model_of("plain").export(tmp_path / "a.xlsx", level_labels={"smoker": {0: "1", 1: "zero"}})
    with zipfile.ZipFile(tmp_path / "a.xlsx") as archive:
        assert b"zero" not in archive.read("xl/sharedStrings.xml")


def test_refusals(tmp_path):
    with pytest.raises(lr.LogitReportError, match="Give prevalence"):
        model_of("case-control").export(tmp_path / "a.sql")
    with pytest.raises(lr.LogitReportError, match=r"\.sql or \.xlsx"):
        model_of("plain").export(tmp_path / "a.csv")
    beta = {"Intercept": 0, "cut(x, 1:90, labels = FALSE)": 0.1}
    with pytest.raises(lr.LogitReportError, match="too many intervals"):
        lr.from_coefficients("y ~ cut(x, 1:90, labels = FALSE)", beta).export(tmp_path / "a.xlsx")
    assert not list(tmp_path.iterdir())


def test_serious_findings_travel_with_the_export(tmp_path):
    assert "-- Serious finding:" in query(model_of("separated"), tmp_path)


def test_the_command_line_and_a_spec_write_the_same_bytes(run, folder):
    formula = "pancreatitis ~ treatment + age"
    flags = "-o", "a.sql", "--export", "a.xlsx", "--units", "age=years"
    assert run("report", formula, "trial.csv", *flags).code == 0
    (folder / "s.toml").write_text(
        f'formula = "{formula}"\ndata = "trial.csv"\nunits = {{ age = "years" }}\n'
        '[[outputs]]\npath = "b.sql"\n[[outputs]]\npath = "b.xlsx"\nexport = true\n'
    )
    assert run("build", "s.toml").code == run("build", "s.toml", "--check").code == 0
    for suffix in (".sql", ".xlsx"):
        assert (folder / f"a{suffix}").read_bytes() == (folder / f"b{suffix}").read_bytes()
    assert "age (years)" in (folder / "a.sql").read_text()
    assert run("report", formula, "trial.csv", "-o", "tables.xlsx").code == 0
    assert (folder / "tables.xlsx").read_bytes() != (folder / "a.xlsx").read_bytes()
