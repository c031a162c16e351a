"""Small studies with known odds ratios, and each way of handing them over."""

import math

import pandas as pd
import pytest

import logitreport as lr

SOURCES = ["csv", "xlsx", "parquet", "pandas", "polars", "folder", "dask"]
WHOLE = SOURCES[:5]


def two_groups(a="a", b="b"):
    """60 people. The odds ratio of b against a is 4."""
    rows = [(1, a)] * 10 + [(0, a)] * 20 + [(1, b)] * 20 + [(0, b)] * 10
    return pd.DataFrame(rows, columns=["y", "g"])


def three_steps(*steps):
    """90 people. The odds ratio is 3 for each step of x."""
    x = [steps[0]] * 28 + [steps[1]] * 30 + [steps[2]] * 32
    return pd.DataFrame({"x": x, "y": [1] * 7 + [0] * 21 + [1, 0] * 15 + [1] * 24 + [0] * 8})


def handed_over(frame, source, folder):
    frame = frame.reset_index(drop=True)
    if source == "pandas":
        return frame
    if source == "polars":
        return pytest.importorskip("polars").from_pandas(frame)
    if source == "dask":
        return pytest.importorskip("dask.dataframe").from_pandas(frame, npartitions=3)
    path = folder / f"study.{source}"
    if source == "folder":
        path.mkdir()
        for part in range(3):
            rows = frame[len(frame) * part // 3 : len(frame) * (part + 1) // 3]
            rows.to_parquet(path / f"{part}.parquet", index=False)
    else:
        getattr(frame, "to_excel" if source == "xlsx" else f"to_{source}")(path, index=False)
    return path


def odds_ratio(model, per=1):
    """That of the model's last coefficient."""
    return math.exp(per * model.coefficients()["estimate"].iloc[-1])


def error_of(formula, data, **options):
    with pytest.raises(lr.LogitReportError) as caught:
        lr.fit(formula, data, **options)
    return caught.value


GROUPED = "cbind(dead, alive) ~ dose"


def sites(names="ABCDE"):
    rows = [(site, *row) for site in names for row in ((1, 3, 47), (2, 6, 44), (3, 10, 40))]
    return pd.DataFrame(rows, columns=["site", "dose", "dead", "alive"])


def with_rows(frame, rows):
    """Each row goes before the position that is its key."""
    extra = pd.DataFrame(rows.values(), [at - 0.5 for at in rows], frame.columns)
    return pd.concat([frame, extra]).sort_index().reset_index(drop=True)


def coded_ages():
    return pd.concat([three_steps(40, 50, 60), pd.DataFrame({"x": 999, "y": [0, 0, 1, 0]})])
