"""A made-up registry, and ways to store it in parts."""

import json

import numpy as np
import pandas as pd
import pytest


def patients(rows=1200, seed=1):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": random.normal(60, 12, rows),
            "bmi": random.normal(27, 4, rows),
            "arm": random.choice(["drug", "placebo"], rows),
            "site": random.choice(["north", "south", "west"], rows),
            "smoker": random.random(rows) < 0.3,
            "clinic": [f"clinic {each}" for each in random.integers(40, size=rows)],
        }
    )
    log_odds = 0.05 * (frame["age"] - 60) - 0.6 * (frame["arm"] == "drug") + 0.5 * frame["smoker"]
    return frame.assign(died=(random.logistic(size=rows) < log_odds - 0.5).astype(int))


def cut(frame, count):
    return [frame.iloc[rows] for rows in np.array_split(np.arange(len(frame)), count)]


def stored(folder, parts, **options):
    folder.mkdir(exist_ok=True)
    for index, part in enumerate(parts):
        part.to_parquet(folder / f"part-{index}.parquet", **options)
    return folder


def results(model, folder, **options):
    model.report(**options).save(folder / "results.json")
    return json.loads((folder / "results.json").read_text(encoding="utf-8"))["sections"]


def leaves(value, path=""):
    if not isinstance(value, dict | list):
        return {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {k: v for key, each in items for k, v in leaves(each, f"{path}/{key}").items()}


def _nearly(value):
    return pytest.approx(value, rel=1e-8, abs=1e-11) if isinstance(value, float) else value


def differences(ours, theirs):
    """The paths at which two reports' results differ by more than 1e-8."""
    ours, theirs = leaves(ours), leaves(theirs)
    return {
        path: (ours.get(path), theirs.get(path))
        for path in ours | theirs
        if ours.get(path) != _nearly(theirs.get(path))
    }


def same_fit(ours, theirs):
    assert (ours.n, ours.method, ours.findings) == (theirs.n, theirs.method, theirs.findings)
    pd.testing.assert_frame_equal(ours.coefficients(), theirs.coefficients(), rtol=1e-8, atol=1e-11)
