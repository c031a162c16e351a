"""Fits and reports a registry too large to hold, and compares the fit with dask-glm's.

    python benchmarks/large.py [--rows 50000000] [--scratch FOLDER]

Needs the dask extra, dask-glm, Linux and about 85 bytes of disk a row. Prints Markdown tables.
"""

import argparse
import multiprocessing
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import dask
import numpy as np
import psutil
import registry

ACCURACY = 1e-8
TOLERANCES = (1e-2, 1e-3, 1e-4, 1e-6, 1e-8)


def alone(function: Callable[..., dict[str, Any]], *arguments: Any) -> dict[str, Any]:
    """Runs in a new process, so that the peak of memory is its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_with_peak, function, *arguments).result()


def _with_peak(function: Callable[..., dict[str, Any]], *arguments: Any) -> dict[str, Any]:
    found = function(*arguments)
    status = Path("/proc/self/status").read_text()
    return found | {"gigabytes": int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e9}


def _watch_passes(measure: Callable[[], float], least_steps: int = 2) -> list[float]:
    """A list that gains, for each pass over all partitions, how much `measure` grew."""
    from logitreport.rows.scheduler import Scheduler

    growths: list[float] = []

    def watched(method: Callable[..., Any]) -> Callable[..., Any]:
        def call(scheduler: Scheduler, tasks: Any, steps: Any = ()) -> Any:
            before, result = measure(), method(scheduler, tasks, steps)
            if len(steps) >= least_steps:
                growths.append(measure() - before)
            return result

        return call

    Scheduler.compute, Scheduler.hold = watched(Scheduler.compute), watched(Scheduler.hold)
    return growths


def ours(folder: Path, report: bool, hold: bool = False) -> dict[str, Any]:
    import pyarrow.parquet  # noqa: F401 - imports are outside the time, for the peer too

    from logitreport import fit

    dask.config.set({"logitreport.hold": "1TB" if hold else 0})
    passes = _watch_passes(time.perf_counter, len(list(folder.iterdir())))
    start = time.perf_counter()
    model = fit(registry.FORMULA, folder)
    found = {"seconds": time.perf_counter() - start, "passes": len(passes)}
    if report:
        start = time.perf_counter()
        model.report().save(folder.parent / "report.html")
        found["report"] = f"{time.perf_counter() - start:.1f} ({len(passes) - found['passes']})"
    return found | {"estimate": model.coefficients(intervals=False)["estimate"].to_numpy()}


def theirs(folder: Path, route: str, solver: str, tolerance: float, hold: bool) -> dict[str, Any]:
    import peer
    from threadpoolctl import threadpool_limits

    # Dask's threads fill the cores, and a threaded BLAS would only slow it.
    threadpool_limits(1)
    start = time.perf_counter()
    rows = getattr(peer, route)(folder)
    estimate = peer.fit(rows.persist() if hold else rows, solver, tolerance)
    return {"seconds": time.perf_counter() - start, "estimate": estimate}


def best_settings(folder: Path, exact: np.ndarray) -> dict[str, Any]:
    """Each solver's loosest tolerance that is accurate enough, and of those the quickest."""
    accurate = []
    for solver, tolerances in (("newton", TOLERANCES), ("lbfgs", (1e-10,))):
        for tolerance in tolerances:
            run = theirs(folder, "by_hand", solver, tolerance, True)
            if np.abs(run["estimate"] - exact).max() <= ACCURACY:
                accurate.append((run["seconds"], solver, tolerance))
                break
    return {"settings": min(accurate)[1:]}


def traffic(folder: Path) -> dict[str, Any]:
    """All bytes on the loopback interface, with Dask's own messages and TCP's headers."""
    from distributed import LocalCluster

    from logitreport import fit

    dask.config.set({"logitreport.hold": 0})
    passes = _watch_passes(lambda: psutil.net_io_counters(pernic=True)["lo"].bytes_sent)
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        model = fit(registry.FORMULA, folder, scheduler=cluster.scheduler_address)
        scoring, fitting = passes[-1], len(passes)
        model.report()
    later = passes[fitting:]
    return {"scoring": scoring, "median": statistics.median(later), "largest": max(later)}


def table(*header: str) -> Callable[..., None]:
    def row(*cells: object) -> None:
        print("|", " | ".join(map(str, cells)), "|", flush=True)

    print()
    row(*header)
    row(*["---"] * len(header))
    return row


def compare(folders: dict[int, Path], runs: dict[int, dict[str, Any]]) -> None:
    smallest, *_, largest = sorted(folders)
    solver, tolerance = alone(best_settings, folders[smallest], runs[smallest]["estimate"])[
        "settings"
    ]
    print(f"\ndask-glm: {solver}, tol={tolerance:g}, normalize=False.")
    row = table(
        "Rows",
        "Rows are",
        "dask-glm reads",
        "Its fit, s",
        "Ours, s",
        "Ratio",
        "Its peak, GB",
        "Largest difference",
    )
    for rows, hold in ((largest, False), (smallest, True)):
        own = alone(ours, folders[rows], False, hold) if hold else runs[rows]
        for route, label in (("by_frame", "a Dask frame"), ("by_hand", "a bespoke array")):
            run = alone(theirs, folders[rows], route, solver, tolerance, hold)
            row(
                f"{rows:,}",
                "held" if hold else "re-read",
                label,
                f"{run['seconds']:.1f}",
                f"{own['seconds']:.1f}",
                f"{run['seconds'] / own['seconds']:.2f}",
                f"{run['gigabytes']:.2f}",
                f"{np.abs(run['estimate'] - own['estimate']).max():.0e}",
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=50_000_000)
    parser.add_argument("--scratch", help="where the files are written; they are removed after")
    given = parser.parse_args()
    files = [
        max(round(given.rows * share / registry.FILE_ROWS), 2) for share in (0.05, 0.2, 0.5, 1)
    ]
    sizes = sorted({count * registry.FILE_ROWS for count in files})
    if len(sizes) < 2:
        parser.error("--rows must be at least 1500000")
    print(f"{os.cpu_count()} cores, {psutil.virtual_memory().total / 1e9:.0f} GB of memory.")
    with tempfile.TemporaryDirectory(dir=given.scratch) as scratch:
        folders, runs = registry.generate(Path(scratch), sizes), {}
        row = table(
            "Rows", "Fit, s (passes)", "Fit, s a million rows", "Report, s (passes)", "Peak, GB"
        )
        for rows in sizes:
            run = runs[rows] = alone(ours, folders[rows], rows in (sizes[0], sizes[-1]))
            row(
                f"{rows:,}",
                f"{run['seconds']:.1f} ({run['passes']})",
                f"{run['seconds'] / rows * 1e6:.2f}",
                run.get("report", "not run"),
                f"{run['gigabytes']:.2f}",
            )
        compare(folders, runs)
        row, count = table("Pass on two workers", "kB a partition"), sizes[0] // registry.FILE_ROWS
        sent = alone(traffic, folders[sizes[0]])
        row("A scoring step", f"{sent['scoring'] / count / 1e3:,.0f}")
        row("The report's median", f"{sent['median'] / count / 1e3:,.0f}")
        row("The report's largest", f"{sent['largest'] / count / 1e3:,.0f}")


if __name__ == "__main__":
    main()
