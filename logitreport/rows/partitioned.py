"""Sums over blocks that lie in partitions, with one Dask task for each partition and pass."""

import functools
import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any, TypeVar

from logitreport.rows.scheduler import Scheduler, dask
from logitreport.rows.source import Source, add, one_blas_thread
from logitreport.rows.tally import shrunk

T = TypeVar("T")
U = TypeVar("U")
Step = Callable[[Iterable[Any]], Iterable[Any]]

_FAN_IN = 8
_RUN = 32
_SMALL_BYTES = 2**28
_ONE_TASK_BYTES = 2**26


class _Held:
    """Holds blocks on a worker. Dask sees their size but no values, which it might log."""

    def __init__(self, blocks: Iterable[Any]) -> None:
        self._blocks = list(blocks)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._blocks)

    def __reduce__(self) -> tuple[Any, ...]:
        # Arrays that Dask moves itself may arrive unaligned, and NumPy then sums them another way.
        return _unpacked, (pickle.dumps(self._blocks, 5),)

    def __sizeof__(self) -> int:
        return _size(self._blocks)


def _unpacked(packed: bytes) -> _Held:
    return _Held(pickle.loads(packed))


def _size(blocks: Iterable[Any]) -> int:
    sizes: list[int] = []
    for block in blocks:
        # Arrays are handed to the callback, not copied.
        rest = pickle.dumps(block, 5, buffer_callback=lambda b: sizes.append(b.raw().nbytes))
        sizes.append(len(rest))
    return sum(sizes)


def _total(values: Iterable[Any]) -> Any:
    """Adds values up in runs, since a tally holds on to its blocks until it is shrunk."""
    pending = iter(values)
    runs = iter(lambda: list(islice(pending, _RUN)), [])
    totals = (shrunk(functools.reduce(add, run)) for run in runs)
    return shrunk(functools.reduce(add, totals, None))


class _Job:
    """Describes what a pass does to each partition. Blocks go through it one at a time."""

    def __init__(self, steps: Sequence[Step], finish: Callable[[Iterable[Any]], Any]) -> None:
        self._steps, self._finish = steps, finish

    def run(self, *partitions: Iterable[Any]) -> Any:
        blocks: Iterable[Any] = chain(*partitions)
        for step in self._steps:
            blocks = step(blocks)
        with one_blas_thread():
            return self._finish(blocks)


def _tasks(job: _Job, groups: Iterable[Sequence[Any]]) -> list[Any]:
    # As a task of its own, the job travels to each worker once.
    shared = dask.delayed(job, traverse=False, pure=False)
    return [dask.delayed(_Job.run, pure=False)(shared, *group) for group in groups]


def _tree(sums: list[Any], finish: Callable[[Iterable[Any]], Any]) -> Any:
    """The order of adding depends on the partitions alone, not on which finishes first."""
    while len(sums) > _FAN_IN:
        starts = range(0, len(sums), _FAN_IN)
        sums = [dask.delayed(_total, pure=False)(sums[at : at + _FAN_IN]) for at in starts]
    return dask.delayed(finish, pure=False)(sums)


def _held_total(values: Iterable[Any]) -> _Held:
    return _Held([_total(values)])


@dataclass(frozen=True, eq=False)
class Partitioned(Source[T]):
    scheduler: Scheduler
    partitions: Sequence[Any]
    """Each is a list of blocks, or a Dask task that gives them."""
    rows: Sequence[int]
    """These tell how large the partitions are beside one another."""
    steps: tuple[Step, ...] = ()
    too_large: bool = False
    """The blocks that these derive from found no room."""
    in_memory = False

    def _each(self, finish: Callable[[Iterable[Any]], Any]) -> list[Any]:
        return _tasks(_Job(self.steps, finish), zip(self.partitions))

    def sum(self, function: Callable[[T], U]) -> U:
        sums = self.map(function)._each(_total)
        task, steps = (sums[0], []) if len(sums) == 1 else (_tree(sums, _total), sums)
        total: U = self.scheduler.compute(task, steps)
        return total

    def pooled(
        self, function: Callable[[T], U], onto: Source[Any] | None = None
    ) -> "Partitioned[U]":
        sums = self.map(function)._each(_total)
        if onto is not None:
            assert isinstance(onto, Partitioned)
            sums = onto._each(_total) + sums
        held = self.scheduler.hold([_tree(sums, _held_total)], sums)
        return Partitioned(self.scheduler, held, [1])

    def map(self, function: Callable[[T], U]) -> "Partitioned[U]":
        return self._then(functools.partial(map, function))

    def split(self, function: Callable[[T], Iterable[U]]) -> "Partitioned[U]":
        return self.map(function)._then(chain.from_iterable)

    def _then(self, step: Step) -> "Partitioned[Any]":
        return replace(self, steps=(*self.steps, step))

    def keep(self, *, small: bool = False) -> "Partitioned[T]":
        if not self.steps or (self.too_large and not small):
            return self
        room = max(self.scheduler.room(), _SMALL_BYTES * small)
        if not room or (size := self._expected_size()) > room:
            return replace(self, too_large=True)
        each = self._each(_Held)
        if small and size <= _ONE_TASK_BYTES:
            together = _tasks(_Job((), _Held), [each])
            return Partitioned(self.scheduler, self.scheduler.hold(together, each), [1])
        return Partitioned(self.scheduler, self.scheduler.hold(each, each), self.rows)

    def _expected_size(self) -> float:
        """Estimates the size from the two largest partitions, since one may have lost all rows."""
        tried = sorted(range(len(self.rows)), key=self.rows.__getitem__)[-2:]
        tasks = _tasks(_Job(self.steps, _size), [[self.partitions[at]] for at in tried])
        sizes = self.scheduler.compute(dask.delayed(tasks))
        per_row = max(size / self.rows[at] for size, at in zip(sizes, tried, strict=True))
        return float(per_row * sum(self.rows))
