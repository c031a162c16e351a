"""Holds data that were read once, so that many fits can take their columns from them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from logitreport.data.table import Column, ColumnRequest, Table
from logitreport.rows.source import Source

_READING = ("sheet", "missing", "recode", "encoding", "decimal", "skip_rows", "counts", "fractions")


@dataclass(frozen=True, eq=False)
class KeptData:
    origin: object
    """The file or frame, for a fit that must read it in another way."""
    request: ColumnRequest
    tables: Source[Table]
    head: Table

    def serves(self, request: ColumnRequest) -> bool:
        is_alike = all(getattr(request, name) == getattr(self.request, name) for name in _READING)
        has_all = self.request.everything or not request.everything
        return is_alike and has_all and all(name in self.head.columns for name in request.names)

    def columns_for(self, request: ColumnRequest) -> tuple[Source[Table], Table]:
        names = [x for x in self.head.columns if x not in request.skipped]
        names = names if request.everything else list(request.names)

        def narrowed(table: Table) -> Table:
            texts = {name: each for name, each in table.missing_texts.items() if name in names}
            return replace(table, columns={x: table.columns[x] for x in names}, missing_texts=texts)

        return self.tables.map(narrowed), narrowed(self.head)

    def with_column(self, name: str, compute: Callable[[Table], Column]) -> "KeptData":
        def widened(table: Table) -> Table:
            return table.with_columns({name: compute(table)})

        return replace(self, tables=self.tables.map(widened), head=widened(self.head))
