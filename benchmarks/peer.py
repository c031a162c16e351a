"""dask-glm on the same files, by two routes from Parquet to the array that it needs."""

from pathlib import Path

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
from dask_glm import algorithms
from registry import FLAGS, MEASUREMENTS, REGIONS


def by_frame(folder: Path) -> da.Array:
    """The usual route. The design's columns are in our order, and the outcome is last."""
    frame = dd.read_parquet(folder, split_row_groups=True)
    frame = frame.astype({"region": pd.CategoricalDtype(REGIONS)}).assign(one=1.0)
    frame = dd.get_dummies(frame, columns=["region"], drop_first=True)
    regions = [f"region_{name}" for name in REGIONS[1:]]
    frame = frame[["one", *MEASUREMENTS, *FLAGS, *regions, "event"]].astype(float)
    return frame.to_dask_array(lengths=[rows for _, _, rows in _row_groups(folder)])


def by_hand(folder: Path) -> da.Array:
    """A reader written for these files alone, which knows their levels and checks nothing."""
    width = len(MEASUREMENTS) + len(FLAGS) + len(REGIONS) + 1
    return da.concatenate(
        [
            da.from_delayed(dask.delayed(_encoded)(path, group), (rows, width), float)
            for path, group, rows in _row_groups(folder)
        ]
    )


def _row_groups(folder: Path) -> list[tuple[Path, int, int]]:
    footers = {path: pq.read_metadata(path) for path in sorted(folder.iterdir())}
    return [
        (path, group, footer.row_group(group).num_rows)
        for path, footer in footers.items()
        for group in range(footer.num_row_groups)
    ]


def _encoded(path: Path, group: int) -> np.ndarray:
    with pq.ParquetFile(path, read_dictionary=["region"]) as file:
        table = file.read_row_group(group, use_threads=False)
    region = table["region"].combine_chunks()
    codes = np.array([REGIONS.index(name) for name in region.dictionary.to_pylist()])
    codes = codes[region.indices.to_numpy()]
    numbers = [table[name].to_numpy() for name in (*MEASUREMENTS, *FLAGS)]
    flags = [codes == code for code in range(1, len(REGIONS))]
    return np.array([np.ones(len(table)), *numbers, *flags, table["event"].to_numpy()]).T


def fit(rows: da.Array, solver: str, tolerance: float) -> np.ndarray:
    # Scaling the columns would cost it a pass, and these need none.
    solve = getattr(algorithms, solver)
    return np.asarray(solve(rows[:, :-1], rows[:, -1], normalize=False, tol=tolerance))
