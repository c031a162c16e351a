import re
import tomllib
from pathlib import Path

import pandas as pd

import logitreport as lr
from tests import audit
from tests.data.studies import two_groups


def rows_of(listing):
    return {row[0]: row[1:] for row in (re.split(r"  +", line) for line in listing.splitlines())}


def test_the_columns_are_listed_with_their_problems(run):
    audit.write_messy("audit.xlsx")
    done = run("init", "audit.xlsx")
    rows = rows_of(done.out)
    assert "120 rows and 10 columns" in done.out
    assert (rows["Patient ID"], rows["Admitted"]) == (["identifier"], ["dates"])
    assert rows["Age"] == ["number", "30 to 90", "3 (2%)", "4, 5"]
    assert rows["Sex"] == ["categories", "Female (59), Male (61)", "6"]
    assert rows["Smoker"] == ["yes/no", "N (57), Y (63)"]
    assert "Possible outcomes: Readmitted, Smoker, Sex" in done.out
    assert '5. Column "Age" in audit.xlsx has "999" in rows 13 and 76' in done.out
    assert "or blank, and its blanks" in " ".join(done.out.split())
    assert '.no = [""]' in Path("analysis.toml").read_text("utf-8")


def test_a_clean_file_gives_a_spec_that_builds_and_is_never_replaced(run):
    assert "No problems were found." in run("init", "trial.csv").out
    assert tomllib.loads(Path("analysis.toml").read_text("utf-8"))["formula"].startswith(
        "pancreatitis ~"
    )
    assert run("build", "analysis.toml").code == 0
    again = run("init", "trial.csv")
    assert again.code == 2
    assert "treatment" in again.out
    assert "exists already" in again.err


def test_the_event_is_never_guessed(run):
    pd.DataFrame({"age": range(40), "status": ["Alive", "Dead"] * 20}).to_csv("a.csv", index=False)
    assert run("init", "a.csv").code == 0
    assert "event" in run("build", "analysis.toml").err
    spec = Path("analysis.toml")
    spec.write_text(spec.read_text("utf-8").replace('# event = "Dead"', 'event = "Dead"'), "utf-8")
    assert run("build", "analysis.toml").code == 0


def test_odd_files_are_listed_too(run):
    Path("a.csv").write_text('a,a,,empty,"x""\x07",n\n1,2,3,,u,1\n1,2,3,,v,2\n1,2,3,,w,?\n')
    done = run("init", "a.csv", "--missing", "n=?")
    assert "more than once" in done.out
    assert rows_of(done.out)["empty"] == ["empty", "3 (100%)"]
    assert tomllib.loads(Path("analysis.toml").read_text("utf-8"))["missing"] == {"n": ["?"]}


def test_a_wide_file_is_listed_briefly(run):
    pd.DataFrame({f"v{n}": [1.5, 2, n] for n in range(80)}).to_parquet("a.parquet")
    assert "... and 20 more columns" in run("init", "a.parquet").out


def test_the_options_for_reading_are_keys_and_flags(run):
    rows = "".join(
        f"{y};{g};1,0{n}0\n" for n in range(9) for y, g in ["1男", "0女", "0男"][n % 2 :]
    )
    Path("a.csv").write_bytes(f"y;g;x\nnot;a;patient\n{rows}1;女;1,020\n".encode("gbk"))
    flags = ["--encoding", "gbk", "--decimal", ",", "--skip-rows", "2"]
    assert run("init", "a.csv", "y ~ g + x", *flags, "--recode", "g[m]=男").code == 0
    with Path("analysis.toml").open("a", encoding="utf-8") as spec:
        spec.write('[[outputs]]\npath = "m.json"\nsave_model = true\n')
    assert run("build", "analysis.toml").code == 0
    done = run("predict", "m.json", "a.csv", *flags)
    assert done.code == 0, done.err
    assert done.out.count("男") == 14
    assert "[extrapolation]" not in done.err


def test_advice_can_be_added_to_the_spec_that_init_wrote(run):
    audit.write_messy("audit.xlsx")
    run("init", "audit.xlsx")
    spec = Path("analysis.toml")
    (tick,) = {*re.findall(r"# recode\.(.+)\.no = ", spec.read_text("utf-8"))}
    text = spec.read_text("utf-8").replace(" ~ ", f" ~ `{tick.strip(chr(34))}` + ", 1)
    spec.write_text(text, "utf-8")
    lines = re.findall(r"^  (recode\..*)", run("build", "analysis.toml").err, re.MULTILINE)
    assert len(lines) == 2
    spec.write_text("\n".join([*lines, text]), "utf-8")
    assert run("build", "analysis.toml").code == 0


def test_a_fix_that_costs_many_rows_is_listed_but_switched_off(run):
    frame = two_groups().assign(y=lambda d: d["y"].map({0: "No", 1: "Yes"}))
    unknown = pd.DataFrame({"y": ["Unknown"] * 9 + ["-"] * 7, "g": "a"})
    pd.concat([frame, unknown]).to_csv("u.csv", index=False)
    assert "2 problems" in run("init", "u.csv").out
    text = Path("analysis.toml").read_text("utf-8")
    assert "missing" not in tomllib.loads(text)
    missing = tomllib.loads(text.replace("# missing.", "missing."))["missing"]
    assert lr.fit("y ~ g", "u.csv", missing=missing).n == 60


def test_a_serial_number_is_no_predictor(run):
    two_groups().assign(Nr=range(1, 61)).to_csv("n.csv", index=False)
    assert rows_of(run("init", "n.csv").out)["Nr"] == ["serial number"]
    assert tomllib.loads(Path("analysis.toml").read_text("utf-8"))["formula"] == "y ~ g"


def test_the_table_that_was_picked_is_named(run):
    with pd.ExcelWriter("two.xlsx") as book:
        pd.DataFrame({"note": ["Draft"]}).to_excel(book, sheet_name="Notes", index=False)
        two_groups().to_excel(book, sheet_name="Trial", index=False)
    assert 'two.xlsx (sheet "Trial") has 60 rows' in run("init", "two.xlsx").out
