"""A progress bar for long work, shown on a terminal and nowhere else."""

import sys
from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")


def progress(items: Iterable[T], label: str, total: int | None = None) -> Iterable[T]:
    if not (sys.stderr and sys.stderr.isatty()):
        return items
    from tqdm import tqdm

    return tqdm(items, label, total, leave=False, delay=1.0)
