import json
import os
import re
import shutil
import subprocess
import sys

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import logitreport as lr
from logitreport.spec import FIT, KINDS, PUBLISHED, REPORT
from tests.projects import FORMULA, HEAD, TRIAL, outputs, read, snapshot, write

SEVERAL = """
data = "../trial.csv"
reference = { treatment = "placebo", sex = "male" }
per = { age = 5 }
exposure = "sex"
labels = { treatment = "Arm", age = "Age" }
profiles = { Older = { treatment = "placebo", age = 60 } }

[models.crude]
formula = "pancreatitis ~ treatment"
[models.adjusted]
formula = "pancreatitis ~ treatment + age + sex"
labels = { age = "Years" }
[models.both]
compare = ["crude", "adjusted"]
[models.old]
saved = "../old.json"
[models.published]
formula = "event ~ treated + I(age-50)"
coefficients = { Intercept = -2, treated = 0.7, "I(age-50)" = 0.04 }
profiles = { "Treated, 60" = { treated = 1, age = 60 } }

[[outputs]]
path = "crude.json"
model = "crude"
[[outputs]]
path = "adjusted.json"
model = "adjusted"
[[outputs]]
path = "table.csv"
model = "adjusted"
part = "table:odds-ratios"
style = "lancet"
[[outputs]]
path = "forest.svg"
model = "old"
part = "figure:forest"
[[outputs]]
path = "model.json"
model = "adjusted"
save_model = true
[[outputs]]
path = "both.md"
model = "both"
[[outputs]]
path = "published.json"
model = "published"
"""


def test_a_spec_holds_what_python_can_express(run, fits):
    lr.fit(FORMULA, TRIAL).save("old.json")
    write("study/a.toml", "\ufeff" + SEVERAL)
    done = run("build", "study/a.toml")
    assert done.code == 0, done.err
    assert fits[1:] == ["pancreatitis ~ treatment", "pancreatitis ~ treatment + age + sex"]
    adjusted = lr.fit(fits[-1], TRIAL, reference={"treatment": "placebo", "sex": "male"})
    profiles = {"Older": {"treatment": "placebo", "age": 60}}
    adjusted.report(per={"age": 5}, exposure="sex", profiles=profiles).save("python.json")
    assert read("study/adjusted.json") == read("python.json")
    assert lr.load("study/model.json").predict(TRIAL).equals(adjusted.predict(TRIAL))
    assert all(each in read("study/table.csv") for each in ("Arm", "Years, per 5", "0·48"))
    assert "0.49 (0.30–0.80)" in read("study/both.md")
    profile = json.loads(read("study/published.json"))["sections"]["profiles"]["profiles"][0]
    assert profile["log_odds"] == pytest.approx(-0.9)


OUT = outputs("a.json")
TWO = '[models.a]\n[models.b]\nformula = "pancreatitis ~ sex"\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            HEAD + 'exposur = "x"\n' + OUT,
            'a.toml: "exposur" is not a key here. Did you mean "exposure"?',
        ),
        (
            HEAD + OUT + 'audiense = "x"',
            'a.toml, output 1: "audiense" is not a key here. Did you mean "audience"?',
        ),
        (
            HEAD + "[models.a]\nmetod = 1\n",
            '[models.a]: "metod" is not a key here. Did you mean "method"?',
        ),
        (HEAD + OUT + "level = 0.9", "It belongs to a model"),
        (HEAD + "level = 95\n" + OUT, "a.toml: level must be"),
        (HEAD + 'weights = "w"\n' + OUT, "frequency_weights"),
        (HEAD + '[outputs]\npath = "a.md"', "double brackets"),
        (HEAD + 'outputs = ["a.md"]', "output 1: This must be a table"),
        (HEAD + "title = unquoted\n", "line 4"),
        (HEAD.replace("trial", "data\\trial") + OUT, "not a backslash"),
        (HEAD, "nothing to build"),
        ('data = "trial.csv"\n' + OUT, 'needs "formula"'),
        (HEAD + 'saved = "m.json"\n' + OUT, 'does not go with "saved"'),
        (HEAD + TWO + OUT, 'Set model to one of "a", "b"'),
        (HEAD + TWO + '[models.c]\ncompare = ["a", "d"]\n', 'no model "d"'),
        (HEAD + "per = { agee = 5 }\n" + TWO + OUT + 'model = "b"', '"agee" is not in the model'),
        (HEAD + OUT + 'save_model = true\ntitle = "x"', "no effect on a saved model"),
        (HEAD + OUT + 'part = "tabel:x"', 'Did you mean "table"?'),
        (HEAD + OUT + OUT, "Two outputs"),
        (HEAD + outputs("trial.csv"), "is an input"),
        ('saved = "a.json"\n' + OUT, "is an input"),
        (HEAD.replace("+ age", "+ agee") + OUT, 'Did you mean "age"?'),
    ],
)
def test_errors_name_the_file_and_the_key(run, folder, text, message):
    write("a.toml", text)
    done = run("build", "a.toml")
    assert done.code == 2
    assert done.err.startswith("Error: a.toml")
    assert message in done.err
    assert sorted(snapshot(folder)) == ["a.toml", "trial.csv"]


def test_the_starter_builds_as_it_is_and_with_every_setting_on(run, folder):
    pd.read_csv(TRIAL).rename(columns={"age": 'âge "y"'}).to_csv("my data.csv", index=False)
    words = ("init", "my data.csv", 'pancreatitis ~ treatment + `âge "y"`', "-o", "study/a.toml")
    assert run(*words).code == 0
    assert run("build", "study/a.toml").code == 0
    assert sorted(snapshot("study/out")) == ["a.html", "a.json"]
    write("study/a.toml", re.sub(r"(?m)^# (?=\[|.* = )", "", read("study/a.toml")))
    done = run("build", "study/a.toml")
    assert done.code == 0, done.err
    assert lr.load("study/out/a-model.json").n == 602
    assert "exists already" in run(*words).err


@pytest.mark.skipif(not shutil.which("taskset"), reason="needs taskset")
def test_bytes_depend_on_no_folder_zone_locale_hash_seed_or_cores(folder):
    rows = pd.read_csv(TRIAL).sample(40_000, replace=True, random_state=1)
    rows["age"] += pd.RangeIndex(len(rows)) / len(rows)
    spec = HEAD + outputs("r.html", "r.md", "r.json", "r.docx", "m.json") + "save_model = true\n"
    spec += outputs("all.json") + 'sections = ["participants", "performance", "checks", "model"]'
    one_core = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    ways = [
        (one_core, "one", "a.toml", {"TZ": "Asia/Tokyo", "LC_ALL": "C", "PYTHONUTF8": "0"}),
        ([], ".", str(folder / "twö" / "a.toml"), {"TZ": "America/Lima", "LC_ALL": "C.UTF-8"}),
    ]
    for name in ("one", "twö"):
        write(f"{name}/a.toml", 'sections = ["overview", "odds-ratios", "methods"]\n' + spec)
        rows.to_csv(f"{name}/trial.csv", index=False)
    builds = [
        subprocess.Popen(
            [*prefix, sys.executable, "-m", "logitreport", "build", path],
            cwd=home,
            env=os.environ | settings | {"PYTHONHASHSEED": str(seed)},
        )
        for seed, (prefix, home, path, settings) in enumerate(ways, 1)
    ]
    assert [each.wait() for each in builds] == [0, 0]
    first, second = snapshot("one"), snapshot("twö")
    assert "r_files/forest.svg" in first
    assert [name for name in first | second if first.get(name) != second.get(name)] == []


VALUES = st.sampled_from(
    ["1", "-1.5", "nan", "true", '""', '"age"', '"~x"', "2020-01-01", "[]", "[[1]]", "{}",
     '["a", "a"]', "[{}]", "{ age = 1 }", "{ age = [] }", "{ a = { age = 2020-01-01 } }"]
)  # fmt: skip
KEYS = st.sampled_from(sorted({*FIT, *PUBLISHED, *REPORT, *KINDS, "part", "model"} - {"scheduler"}))


@settings(max_examples=60, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.integers(0, 2), KEYS, VALUES)
def test_no_value_of_any_key_gives_a_traceback(run, place, key, value):
    tables = [HEAD + 'sections = ["overview"]\n', "[models.a]\n", OUT]
    tables[place] += f"{key} = {value}\n"
    write("a.toml", "".join(tables))
    done = run("build", "a.toml", "--check")
    assert done.code in (1, 2), done.err
