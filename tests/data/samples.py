"""Small data sets whose odds ratios are known exactly."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import logitreport as lr

FILES = Path(__file__).parent / "files"
# 60 people. The odds ratio of b against a is 4.
BASE = pd.DataFrame(
    [(1, "a")] * 10 + [(0, "a")] * 20 + [(1, "b")] * 20 + [(0, "b")] * 10, columns=["y", "g"]
)
# 90 people. The odds ratio is 3 for each step of x.
STEPS = pd.DataFrame(
    {
        "x": [0] * 28 + [1] * 30 + [2] * 32,
        "y": [1] * 7 + [0] * 21 + [1, 0] * 15 + [1] * 24 + [0] * 8,
    }
)


def named(a, b):
    return BASE.assign(g=BASE.g.map({"a": a, "b": b}))


def text(frame, **options):
    return frame.to_csv(index=False, lineterminator="\n", **options)


def assert_fits(formula, data, rows, ratio, per=1, **options):
    """The last coefficient gives this odds ratio, from so many rows."""
    model = lr.fit(formula, data, **options)
    assert model.n == rows
    assert model.coefficients()["estimate"].iloc[-1] * per == pytest.approx(np.log(ratio))
    return model
