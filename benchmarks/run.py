"""Runs logitreport and its peers in turn on the same data, and prints a Markdown table.

    python benchmarks/run.py [ROW ...] [--rounds 3] [--seed 1]

A peer that is not installed is skipped and named. An answer that differs from ours stops the run.
"""

import argparse
import compileall
import functools
import importlib.metadata
import importlib.util
import json
import os
import platform
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
from data import DATA, formula_of

HERE = Path(__file__).parent
TRIAL = HERE.parent / "examples/data/trial.csv"
FITTERS = ("statsmodels", "glum", "pyfixest", "glm")
R_PACKAGES = {"glm": "stats", "confint": "MASS", "glm_loop": "MASS"} | {
    name: name for name in ("logistf", "rms", "marginaleffects", "finalfit")
}
SLOW = 15
"""Seconds a call, above which a peer is timed in one round only."""


class Row(NamedTuple):
    title: str
    work: str
    data: str
    peers: tuple[str, ...]
    target: float
    tolerance: float = 1e-4
    """Loose enough for the peers' own convergence tests, interpolation and random resamples."""


ROWS = {
    "numbers": Row("Fit: 1M rows, 20 numbers", "fit", "numbers", FITTERS, 3),
    "factors": Row("Fit: 1M rows, 5 numbers, 6 factors (50 columns)", "fit", "factors", FITTERS, 3),
    "patterns": Row("Fit: 1.4M rows, few patterns", "fit", "patterns", FITTERS, 10),
    "levels": Row("Fit: 200,000 rows, a 500-level factor", "fit", "levels", FITTERS, 2),
    "small": Row("Fit: 200 rows", "fit", "small", FITTERS, 2),
    "limits": Row(
        "Likelihood intervals: 20,000 rows, 21 columns", "limits", "medium", ("confint",), 100
    ),
    "firth": Row(
        "Firth with intervals, same data", "firth", "medium", ("firthmodels", "logistf"), 3
    ),
    "bootstrap": Row(
        "200 bootstrap resamples, same data", "bootstrap", "medium", ("rms",), 10, 2e-3
    ),
    "effects": Row(
        "Marginal effects, same data", "effects", "medium", ("marginaleffects",), 20, 1e-3
    ),
    "subgroups": Row("Five subgroups, same data", "subgroups", "medium", ("glm_loop",), 2),
    "candidates": Row("1,000 candidates, 2,000 rows", "candidates", "markers", ("glm_loop",), 2),
    "trial": Row("The trial's report, cold command line", "trial", "", ("finalfit",), 2),
    "report": Row(
        "Full report from 1M-row Parquet, against a bare fit",
        "report",
        "factors",
        ("statsmodels",),
        0.5,
    ),
}


@functools.cache
def version_of(name):
    """None if it is not installed."""
    if name not in R_PACKAGES:
        return importlib.metadata.version(name) if importlib.util.find_spec(name) else None
    if not shutil.which("Rscript"):
        return None
    code = f"cat(format(packageVersion('{R_PACKAGES[name]}')))"
    return subprocess.run(["Rscript", "-e", code], capture_output=True, text=True).stdout or None


def output_of(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stderr}")
    return done.stdout


def whole_command(*command):
    start = time.perf_counter()
    output_of(*command)
    return {"times": [time.perf_counter() - start]}


class Bench:
    def __init__(self, folder, seed):
        self.folder = Path(folder)
        self.frame = functools.lru_cache(1)(lambda name: DATA[name](seed))

    def file(self, name, suffix):
        path = self.folder / f"{name}.{suffix}"
        if not path.exists():
            data = self.frame(name)
            getattr(data, f"to_{suffix}")(path, **({"index": False} if suffix == "csv" else {}))
        return path

    def once(self, row, name):
        page = self.folder / "report.html"
        page.unlink(missing_ok=True)
        report = (sys.executable, "-m", "logitreport", "report", "-o", page)
        if name == "ours" and row.work == "trial":
            formula = "pancreatitis ~ treatment + age + sex + risk_score"
            options = ("--reference", "treatment=placebo", "--exposure", "treatment")
            return whole_command(*report, formula, TRIAL, *options)
        if name == "ours" and row.work == "report":
            formula = formula_of(self.frame(row.data))
            return whole_command(*report, formula, self.file(row.data, "parquet"))
        if name == "finalfit":
            source = shutil.copy(HERE / "finalfit.Rmd", self.folder)
            code = f"rmarkdown::render('{source}', params = list(data = '{TRIAL}'), quiet = TRUE)"
            return whole_command("Rscript", "-e", code)
        in_r = name in R_PACKAGES
        program = (
            ("Rscript", HERE / "contenders.R") if in_r else (sys.executable, HERE / "contenders.py")
        )
        data = self.file(row.data, "csv" if in_r else "pickle")
        return json.loads(output_of(*program, name, row.work, data, 1.0).splitlines()[-1])

    def measure(self, row, rounds):
        """Each contender's median over all its calls, and its peak memory."""
        runs = {name: [] for name in ("ours", *filter(version_of, row.peers))}
        for _ in range(rounds):
            for name, own in runs.items():
                if not own or name == "ours" or own[0]["times"][0] < SLOW:
                    own.append(self.once(row, name))
        for name, (first, *_) in runs.items():
            ours = runs["ours"][0].get("answer")
            if ours and not np.allclose(first["answer"], ours, rtol=row.tolerance, atol=0):
                sys.exit(f"{row.title}: {name} gives {first['answer']}, and we give {ours}.")
        return {
            name: (
                statistics.median(t for run in own for t in run["times"]),
                own[0].get("megabytes"),
            )
            for name, own in runs.items()
        }


def seconds(value):
    return f"{1000 * value:.3g} ms" if value < 1 else f"{value:.3g} s"


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("rows", nargs="*", help=f"any of {', '.join(ROWS)}; all by default")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--without", nargs="*", default=[], help="peers to leave out")
    options = parser.parse_args()
    rows = [ROWS[name] for name in options.rows or ROWS]
    rows = [row._replace(peers=[p for p in row.peers if p not in options.without]) for row in rows]
    print("| Work | logitreport | Peers | Ratio to the fastest | Target |\n|---|---|---|---|---|")
    memory = []
    # As pip does when it installs a package; a checkout may have no bytecode yet.
    compileall.compile_dir(Path(importlib.util.find_spec("logitreport").origin).parent, quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(folder, options.seed)
        for row in rows:
            found = bench.measure(row, options.rounds)
            if row.data in ("numbers", "factors") and row.work == "fit":
                peaks = ", ".join(
                    f"{name} {peak:,.0f} MB" for name, (_, peak) in found.items() if peak
                )
                memory.append(f"Peak memory beyond the input. {row.title}: {peaks}")
            ours, _ = found.pop("ours")
            peers = sorted((median, name) for name, (median, _) in found.items())
            listed = ", ".join(f"{name} {seconds(median)}" for median, name in peers)
            ratio = f"{peers[0][0] / ours:.3g}×" if peers else ""
            print(
                f"| {row.title} | {seconds(ours)} | {listed} | {ratio} | {row.target}× |",
                flush=True,
            )
    helps = [
        whole_command(sys.executable, "-m", "logitreport", "--help")["times"][0] for _ in range(9)
    ]
    peers = dict.fromkeys(name for row in rows for name in row.peers)
    print("", *memory, f"logitreport --help: {seconds(statistics.median(helps))}", sep="\n")
    print(f"Python {platform.python_version()}, {os.cpu_count()} cores.")
    for name in ("numpy", "scipy", "pandas", "formulaic", *peers):
        print(name, version_of(name) or "is not installed, and was skipped")


if __name__ == "__main__":
    main()
