"""A made-up registry in Parquet files: an outcome, 10 measurements, 8 flags and one factor."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

FILE_ROWS = 500_000
MEASUREMENTS = [f"x{index}" for index in range(10)]
FLAGS = [f"flag{index}" for index in range(8)]
REGIONS = ["east", "north", "south"]
FORMULA = "event ~ " + " + ".join([*MEASUREMENTS, *FLAGS, "region"])


def _write(path: Path, seed: int) -> None:
    random = np.random.default_rng(seed)
    shared = random.normal(size=FILE_ROWS)
    columns = {name: random.normal(size=FILE_ROWS) + shared / 2 for name in MEASUREMENTS}
    columns |= {name: (random.random(FILE_ROWS) < 0.3).astype(np.int8) for name in FLAGS}
    region = random.integers(len(REGIONS), size=FILE_ROWS)
    slopes = np.linspace(-0.4, 0.5, len(columns))
    log_odds = -3 + 0.2 * region + sum(map(np.multiply, slopes, columns.values()))
    event = (random.logistic(size=FILE_ROWS) < log_odds).astype(np.int8)
    table = pa.table({"event": event, **columns, "region": pa.array(REGIONS).take(region)})
    pq.write_table(
        table, path, row_group_size=FILE_ROWS // 4, use_dictionary=["event", *FLAGS, "region"]
    )


def generate(root: Path, sizes: list[int]) -> dict[int, Path]:
    """A folder for each number of rows. The smaller ones link to the first files of the largest."""
    folders = {rows: root / f"{rows}_rows" for rows in sorted(sizes, reverse=True)}
    for folder in folders.values():
        folder.mkdir()
    largest = folders[max(sizes)]
    files = [largest / f"part-{index:04}.parquet" for index in range(max(sizes) // FILE_ROWS)]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(_write, files, range(len(files))))
    for rows, folder in list(folders.items())[1:]:
        for file in files[: rows // FILE_ROWS]:
            (folder / file.name).hardlink_to(file)
    return folders
