"""Opens any data as a source of tables: one in memory, or Dask's partitions."""

from typing import NamedTuple

from logitreport.data.read import read_table
from logitreport.data.table import Request, Table
from logitreport.rows.source import Source, Threads


class Opened(NamedTuple):
    tables: Source[Table]
    head: Table
    """No rows, but the columns' names, the labels and the name of the source."""


def open_tables(data: object, request: Request, scheduler: str | None = None) -> Opened:
    table = read_table(data, request)
    return Opened(Threads([table]), table.take(slice(0)))
