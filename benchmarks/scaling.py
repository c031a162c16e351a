"""Times each kind of work at 100,000 rows and at ten times that, and prints a Markdown table.

python benchmarks/scaling.py
"""

import tempfile
import time
import tracemalloc
import warnings
from pathlib import Path

import numpy as np
from data import formula_of, simulate

import logitreport as lr

SIZES = (100_000, 1_000_000)
SECTIONS = ("participants", "odds-ratios", "absolute-effects", "curves", "performance", "checks")


def jobs(rows, folder):
    data = simulate(rows, 5, (3, 10), seed=3)
    formula = formula_of(data)
    data.to_csv(folder / "data.csv", index=False)
    data.to_parquet(folder / "data.parquet")
    collinear = data.assign(x6=data["x1"] - 2 * data["x2"])
    quasi = data.assign(y=np.where(data["f2"] == "level004", 0.0, data["y"]))
    complete = data.assign(y=data["x1"] + data["x2"] > np.median(data["x1"] + data["x2"]))
    yield "Fit, from a frame", lambda: lr.fit(formula, data)
    yield "Fit, from CSV", lambda: lr.fit(formula, folder / "data.csv")
    yield "Fit, from Parquet", lambda: lr.fit(formula, folder / "data.parquet")
    yield "Fit, collinear", lambda: lr.fit(f"{formula} + x6", collinear)
    yield "Fit, one level separated", lambda: lr.fit(formula, quasi)
    yield "Fit, completely separated", lambda: lr.fit(formula, complete)
    yield "Fit and predict", lambda: lr.fit(formula, data).predict(data)
    for name in SECTIONS:
        yield f"Fit and `{name}`", lambda name=name: lr.fit(formula, data).report(sections=[name])


def measure(job):
    """Tracing slows the work, so memory is measured in a run of its own, which also warms up."""
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    start = time.perf_counter()
    job()
    return time.perf_counter() - start, peak / 1e6


def main():
    warnings.simplefilter("ignore", lr.FindingWarning)
    with tempfile.TemporaryDirectory() as folder:
        for _, job in jobs(2_000, Path(folder)):
            job()
        small, large = ({name: measure(job) for name, job in jobs(n, Path(folder))} for n in SIZES)
    print("| Work | Time at 1M rows | Times that at 100,000 | Memory at 1M rows | Times that |")
    print("|---|--:|--:|--:|--:|")
    for name, (seconds, peak) in large.items():
        slower, larger = seconds / small[name][0], peak / small[name][1]
        print(f"| {name} | {seconds:.2f} s | {slower:.1f} | {peak:,.0f} MB | {larger:.1f} |")


if __name__ == "__main__":
    main()
