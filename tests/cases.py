"""Reads the committed reference values from R."""

import functools
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import logitreport as lr

ROOT = Path(__file__).parent.parent
TRIAL = ROOT / "examples/data/trial.csv"
BIRTHWT = ROOT / "tests/reference/data/birthwt.csv"


@functools.cache
def _load(name):
    return json.loads((ROOT / f"tests/reference/{name}.json").read_text(encoding="utf-8"))


def each_case(name, group="cases", every=1):
    return pytest.mark.parametrize("case", _load(name)[group][::every], ids=lambda case: case["id"])


def data_of(case, key="data"):
    return ROOT / case[key] if isinstance(case[key], str) else pd.DataFrame(case[key])


def fit_case(case, **options):
    return lr.fit(case["formula"], data_of(case), **(case["options"] | options))


def agree(ours, theirs, tolerance=1e-6, floor=1e-9):
    """Equal to a relative tolerance, and missing in the same places."""
    np.testing.assert_allclose(
        np.array(ours, float), np.array(theirs, float), rtol=tolerance, atol=floor
    )


def tables_agree(ours, theirs, columns, tolerance=1e-6):
    for column in columns:
        floor = 1e-300 if column == "p_value" else 1e-8
        np.testing.assert_allclose(
            np.array(ours[column], float),
            np.array(theirs[column], float),
            rtol=tolerance,
            atol=floor,
            err_msg=column,
        )


VOCABULARY = ("estimate", "std_error", "statistic", "p_value", "conf_low", "conf_high")
TEST = ("statistic", "df", "p_value")
INTERVAL = ["estimate", "conf_low", "conf_high"]
