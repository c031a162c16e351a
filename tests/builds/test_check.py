import json
import re
import shutil

import pandas as pd
import pytest

from logitreport.builds.changes import same
from tests.projects import HEAD, TRIAL, outputs, read, snapshot, write

SPEC = (
    HEAD
    + 'sections = ["overview", "odds-ratios", "methods"]\n'
    + outputs("out/r.html", "out/r.md", "out/r.json")
)


@pytest.fixture
def check(run, folder):
    write("a.toml", SPEC)
    assert run("build", "a.toml").code == 0

    def check():
        before = snapshot(folder)
        done = run("build", "a.toml", "--check")
        assert snapshot(folder) == before
        return done

    return check


def test_unchanged_outputs_pass_and_are_not_rewritten(check, run, folder):
    assert check() == (0, "Up to date.\n", "")
    before = {path: path.stat().st_mtime_ns for path in folder.rglob("*")}
    assert "Wrote" not in run("build", "a.toml").err
    assert {path: path.stat().st_mtime_ns for path in folder.rglob("*")} == before


def test_changes_are_told_in_statistical_terms(check):
    rows = pd.read_csv(TRIAL).head(500)
    rows.assign(treatment=["placebo", "indomethacin"] * 250).to_csv("trial.csv", index=False)
    done = check()
    assert done.code == 1
    assert "Rows used: 602 → 500" in done.out
    assert re.search(r"Odds ratio \(treatment, indomethacin vs placebo\).*now crosses 1", done.out)
    write("a.toml", 'method = "firth"\n' + SPEC.replace('"placebo"', '"indomethacin"'))
    told = check().out
    assert "Method: ml → firth" in told
    assert "Reference level of treatment: placebo → indomethacin" in told


def test_other_software_is_not_stale_but_edits_are(run, folder, monkeypatch):
    spec = "calculator = true\n" + SPEC + outputs("out/r.docx", "m.json") + "save_model = true\n"
    write("a.toml", spec)
    with monkeypatch.context() as earlier:
        earlier.setattr("platform.python_version", lambda: "3.10.1")
        earlier.setattr("logitreport.results.saved.__version__", "0.0.1")
        earlier.setattr("logitreport.plots.canvas._ROOT_STYLE", "stroke-linecap: round")
        run("build", "a.toml")
    assert "3.10.1" in read("out/r.html")
    assert run("build", "a.toml", "--check").out == "Up to date.\n"
    write("out/r.html", read("out/r.html").replace("0.48", "0.38", 1))
    (folder / "out/r.md").unlink()
    assert run("build", "a.toml", "--check").out.splitlines()[:-1] == [
        "out/r.html differs from what the spec gives",
        "out/r.md is missing",
    ]
    write("a.toml", 'labels = { age = "Years" }\n' + spec)
    told = run("build", "a.toml", "--check").out
    assert "r.docx differs" in told and "forest.svg differs" in told and ".json" not in told


@pytest.mark.parametrize(("factor", "code"), [(1 + 1e-10, 0), (1 + 1e-6, 1)])
def test_numbers_are_compared_to_1e_8(check, factor, code):
    results = json.loads(read("out/r.json"))
    results["sections"]["odds-ratios"]["adjusted"][0]["estimate"] *= factor
    write("out/r.json", json.dumps(results))
    assert check().code == code


def test_counts_are_compared_exactly():
    assert not same(10**9, 10**9 + 1)


def test_a_damaged_results_file_is_stale(check):
    write("out/r.json", "<<<<<<< HEAD")
    assert "out/r.json is damaged" in check().out


def test_only_our_own_unused_figures_are_removed(check, run):
    shutil.copy("out/r_files/forest.svg", "out/r_files/mine.svg")
    write("out/r.md", read("out/r.md") + "![mine](r_files/mine.svg)\n")
    write("a.toml", SPEC.replace('"odds-ratios", ', ""))
    assert "forest.svg is no longer used" in check().out
    run("build", "a.toml")
    assert list(snapshot("out/r_files")) == ["mine.svg"]


def test_strict_stops_a_build(run, folder):
    write("a.toml", SPEC.replace("+ age", "+ site"))
    done = run("build", "a.toml", "--strict")
    assert (done.code, done.err.count("[separation]")) == (3, 1)
    assert not (folder / "out").exists()


@pytest.mark.parametrize(
    ("option", "lines"),
    [
        (
            'audience = "clinician"\nexposure = "treatment"',
            ["Risk (treatment, placebo): 0.1", "Risk difference ("],
        ),
        ("save_model = true", ["Odds ratio (treatment"]),
    ],
)
def test_summaries_and_saved_models_say_what_changed(run, folder, option, lines):
    write("a.toml", f'{HEAD}[[outputs]]\npath = "r.json"\n{option}\n')
    assert run("build", "a.toml").code == 0
    pd.read_csv(TRIAL).head(500).to_csv("trial.csv", index=False)
    done = run("build", "a.toml", "--check")
    for line in ("Rows used: 602 → 500", *lines):
        assert line in done.out
