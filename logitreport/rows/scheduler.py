"""Hands work to Dask, which does all the scheduling and retrying."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from logitreport.errors import LogitReportError, OptionError, import_extra
from logitreport.progress import progress_bar

_PURPOSE = "Reading data in partitions"
dask = import_extra("dask", "dask", _PURPOSE)
distributed = import_extra("distributed", "dask", _PURPOSE)
import_extra("dask.callbacks", "dask", _PURPOSE)

# A model computes its results when they are asked for, so its connection stays open.
_clients: dict[str, Any] = {}


def _connect(address: str) -> Any:
    if address not in _clients or _clients[address].status != "running":
        try:
            _clients[address] = distributed.Client(address, set_as_default=False)
        except (OSError, ValueError) as error:
            raise OptionError(
                f'scheduler: No Dask scheduler answers at "{address}" ({error}). Give the address '
                'that it printed when it started, such as "tcp://host:8786".'
            ) from error
    return _clients[address]


class Scheduler:
    """Keeps every pass to the scheduler at `address`, or else to the one that Dask has now."""

    def __init__(self, address: str | None = None) -> None:
        self._get = _connect(address).get if address else dask.base.get_scheduler()
        owner = getattr(self._get, "__self__", None)
        self._client = owner if isinstance(owner, distributed.Client) else None
        self._passes = itertools.count(1)

    def room(self) -> float:
        """Returns the bytes that one copy of the rows may take. A fit can hold two for a while."""
        if (given := dask.config.get("logitreport.hold", None)) is not None:
            try:
                return float(dask.utils.parse_bytes(given))
            except (ValueError, AttributeError) as error:
                raise OptionError(
                    f'Dask\'s setting logitreport.hold is "{given}". Give a size, such as "4GB".'
                ) from error
        local = distributed.system.MEMORY_LIMIT / 8
        if self._client is None:
            return float(local)
        with self._connected():
            workers = self._client.sync(self._client.scheduler.identity)["workers"].values()
        return float(
            sum((each["memory_limit"] or 0) / 5 or local / len(workers) for each in workers)
        )

    def compute(self, task: Any, steps: Sequence[Any] = ()) -> Any:
        """Returns the result of `task`. The progress shown is that of `steps`, which lead to it."""
        with self._pass(steps) as advance:
            if self._client is None:
                return task.compute(**self._locally(steps, advance))
            result, *futures = self._client.compute([task, *steps])
            pending = distributed.as_completed(futures, loop=self._client.loop)
            # A step's result stays on its worker for as long as we have its future.
            del futures
            for future in pending:
                if future.status != "finished":
                    break
                advance()
            return result.result()

    def hold(self, tasks: Sequence[Any], steps: Sequence[Any]) -> tuple[Any, ...]:
        """Returns the same tasks, whose results now stay where they are computed."""
        with self._pass(steps) as advance:
            if self._client is None:
                return tuple(dask.persist(*tasks, **self._locally(steps, advance)))
            return tuple(self._client.persist(list(tasks)))

    def _locally(self, steps: Sequence[Any], advance: Callable[[], object]) -> dict[str, Any]:
        keys = {step.key for step in steps}
        after_task = dask.callbacks.Callback(posttask=lambda key, *_: key in keys and advance())
        callbacks = [*dask.callbacks.Callback.active, dask.callbacks.normalize_callback(after_task)]
        return {"scheduler": self._get or "threads", "callbacks": callbacks}

    @contextmanager
    def _pass(self, steps: Sequence[Any]) -> Iterator[Callable[[], object]]:
        label = f"Pass {next(self._passes)}" if len(steps) > 1 else "Reading"
        with self._connected(), progress_bar(label, len(steps)) as advance:
            yield advance

    @contextmanager
    def _connected(self) -> Iterator[None]:
        lost = LogitReportError(
            "The connection to the Dask cluster has ended, and this result needs the rows. Keep "
            "the cluster and its client open until the report is made, and fit the model again."
        )
        if self._client is not None and self._client.status != "running":
            raise lost
        try:
            yield
        except distributed.KilledWorker as error:
            raise LogitReportError(
                "Dask's workers kept dying on one partition, most likely for lack of memory. "
                "Give them more, or use smaller partitions."
            ) from error
        except (distributed.CancelledError, distributed.comm.CommClosedError) as error:
            raise lost from error
