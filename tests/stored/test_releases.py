"""What users stored with each release still opens, whole."""

import json
import re
import shutil
from functools import partial
from pathlib import Path

import pytest

import logitreport as lr
from logitreport.builds.changes import _estimates, same
from logitreport.cli import main
from logitreport.render.json import read_results
from tests.stored.write import answers

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/answers.json"))
MODELS = [path for release in RELEASES for path in sorted(release.glob("out/models/*.json"))]
each_model = pytest.mark.parametrize("path", MODELS, ids=lambda path: path.stem)


def skeleton(text):
    return re.sub(r"[0-9·]+", "0", text.casefold()).split("\n\n")


def unworded(given):
    """A finding may be reworded, but keeps its numbers, bar the events of under 5 people."""

    def numbers(message):
        return sorted(re.findall(r"\d+", re.sub(r"\(\d+ of ([1-4]) had", r"(\1", message)))

    return given | {"findings": [[*kind, numbers(text)] for *kind, text in given["findings"]]}


def given_then(path):
    given = json.loads((path.parents[2] / "answers.json").read_text(encoding="utf-8"))[path.stem]
    saved = json.loads(path.read_bytes())
    # The errors that format 1 had with clusters now go by another name.
    is_plain = saved["format_version"] == 1 and saved["options"]["cluster"]
    return unworded(given | {"inference": "sandwich"} if is_plain else given)


def given_now(model):
    """In 0.1.0, the odds ratio of scale(age) was per 10 unless another step was asked for."""
    if "scale(age)" in model.formula:
        model.odds_ratios = partial(model.odds_ratios, per={"age": 10})
    return unworded(answers(model))


@each_model
def test_a_saved_model_gives_the_answers_that_it_gave(path):
    now, then = given_now(lr.load(path)), given_then(path)
    assert [name for name in then if not same(then[name], now[name])] == []


@each_model
def test_a_saved_model_can_be_saved_again_and_reported(path, tmp_path):
    lr.load(path).save(tmp_path / "again.json")
    first, again = lr.load(path), lr.load(tmp_path / "again.json")
    assert same(given_now(again), given_then(path))
    for audience in ("analyst", "clinician"):
        assert (
            again.report(audience=audience).to_text() == first.report(audience=audience).to_text()
        )


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
@pytest.mark.parametrize("spec", ["models.toml", "reports.toml"])
def test_a_spec_still_builds_and_its_results_files_are_read(release, spec, tmp_path, capsys):
    copy = shutil.copytree(release, tmp_path / "release")
    assert main(["build", str(copy / spec), "--check"]) in (0, 1)
    assert not re.search("is damaged|is missing", capsys.readouterr().out)
    assert main(["build", str(copy / spec)]) == 0
    for path in release.glob("out/*.json"):
        then, now = (read_results(each / "out" / path.name)["sections"] for each in (release, copy))
        old, new = dict(_estimates(then)), dict(_estimates(now))
        # A results file may gain estimates, and the method of some limits has changed.
        assert old.keys() <= new.keys()
        expected = {key: each[0] for key, each in old.items()}
        assert {key: new[key][0] for key in old} == pytest.approx(expected, rel=1e-9, nan_ok=True)


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_templates_give_what_they_gave(release, tmp_path):
    copy = shutil.copytree(release, tmp_path / "release")
    assert main(["build", str(copy / "reports.toml")]) == 0
    for name, own in {"custom.md": 5, "custom.html": None, "odds-ratios.csv": None}.items():
        then, now = ((each / "out" / name).read_text(encoding="utf-8") for each in (release, copy))
        # The title is ours, not the stored template's, and has been reworded.
        then = then.replace("Arm and the chance of illness", "The chance of illness, by “Arm”")
        # The later lines of the Markdown are a table with notes in our own words.
        assert skeleton(now)[:own] == skeleton(then)[:own]
