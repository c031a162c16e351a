"""What users stored with each release still opens, whole."""

import json
import re
import shutil
from pathlib import Path

import pytest

import logitreport as lr
from logitreport.builds.changes import same
from logitreport.cli import main
from tests.stored.write import answers

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/answers.json"))
MODELS = [path for release in RELEASES for path in sorted(release.glob("out/models/*.json"))]
# These models now also record which codes were read as missing.
IMPROVED = {"models.toml": ["incomplete.json", "stepped.json"], "reports.toml": []}
each_model = pytest.mark.parametrize("path", MODELS, ids=lambda path: path.stem)


def given_then(path):
    return json.loads((path.parents[2] / "answers.json").read_text(encoding="utf-8"))[path.stem]


@each_model
def test_a_saved_model_gives_the_answers_that_it_gave(path):
    now, then = answers(lr.load(path)), given_then(path)
    assert [name for name in then if not same(then[name], now[name])] == []


@each_model
def test_a_saved_model_can_be_saved_again_and_reported(path, tmp_path):
    lr.load(path).save(tmp_path / "again.json")
    first, again = lr.load(path), lr.load(tmp_path / "again.json")
    assert same(answers(again), given_then(path))
    for audience in ("analyst", "clinician"):
        assert (
            again.report(audience=audience).to_text() == first.report(audience=audience).to_text()
        )


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
@pytest.mark.parametrize("spec", ["models.toml", "reports.toml"])
def test_specs_and_templates_give_the_stored_outputs(release, spec, tmp_path, capsys):
    copy = shutil.copytree(release, tmp_path / "release")
    code = main(["build", str(copy / spec), "--check"])
    stale = dict(re.findall(r"^\S*[/\\](\S+) (.*)", capsys.readouterr().out, re.M))
    assert stale == dict.fromkeys(IMPROVED[spec], "has changed")
    assert code == bool(stale)
