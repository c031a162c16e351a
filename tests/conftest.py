"""Fixtures for tests of the commands and the site plug-ins."""

import shutil
from typing import NamedTuple

import pytest

from logitreport import model
from logitreport.cli import main
from tests.projects import TRIAL


class Ran(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def folder(tmp_path, monkeypatch):
    shutil.copy(TRIAL, tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def run(folder, capsys):
    def run(*arguments):
        code = main([*map(str, arguments)])
        return Ran(code, *capsys.readouterr())

    return run


@pytest.fixture
def fits(monkeypatch):
    """The formulas fitted so far."""
    seen, original = [], model.prepare
    monkeypatch.setattr(model, "prepare", lambda *a: seen.append(a[0]) or original(*a))
    return seen
