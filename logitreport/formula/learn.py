"""Learns levels, moments and quantiles from the rows, each as a sum."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from logitreport.data.levels import MAX_LEVELS, sort_levels
from logitreport.data.table import Categories, Column, Floats, Numbers, Table
from logitreport.errors import DataError, FormulaError
from logitreport.formula.evaluate import evaluate, gaps, refuse_invalid
from logitreport.formula.syntax import Call, Constant, Name, Node, Scalar
from logitreport.formula.values import as_categories
from logitreport.rows.source import Largest, Source
from logitreport.rows.tally import Tally


class Levels(NamedTuple):
    """Holds the levels that occur in a column, as a sum over blocks."""

    counts: dict[str, float]
    numbers: dict[str, Largest]
    declared: bool
    text: bool
    logical: bool

    @staticmethod
    def of(column: Column, name: str, weights: Floats | None = None) -> "Levels":
        return Levels.by_group(column, name, {"": weights})[""]

    @staticmethod
    def by_group(
        column: Column, name: str, groups: Mapping[str, Floats | None]
    ) -> dict[str, "Levels"]:
        """Counts the levels under each of several sets of weights."""
        found = as_categories(column)
        result = {}
        for group, weights in groups.items():
            counts = _level_totals(found, weights)
            used = np.flatnonzero(counts).tolist()
            refuse_many_levels(name, len(used))
            shown = range(len(counts)) if found.declared and len(counts) <= MAX_LEVELS else used
            totals: dict[str, float] = {}
            for index, count in zip(shown, counts[shown].tolist(), strict=True):
                # Numbers that agree to 15 digits share a label, and so a level.
                totals[found.levels[index]] = totals.get(found.levels[index], 0) + count
            result[group] = Levels(
                totals,
                {found.levels[i]: Largest(found.numbers[i]) for i in shown if found.numbers},
                found.declared,
                isinstance(column, Categories) and bool(used),
                isinstance(column, Numbers) and column.logical and bool(used),
            )
        return result

    def labels(self, *, unused: bool = False) -> tuple[str, ...]:
        """Lists the labels in the order declared, or else sorted."""
        labels = [label for label, count in self.counts.items() if count or unused]
        if self.declared:
            return tuple(labels)
        return tuple(
            sort_levels(labels) if self.text else sorted(labels, key=self.numbers.__getitem__)
        )

    def values(self, *, unused: bool = False) -> tuple[Scalar, ...]:
        """Lists the levels as a user would give them."""
        labels = self.labels(unused=unused)
        if self.text:
            return labels
        return tuple((bool if self.logical else float)(self.numbers[label]) for label in labels)


def _level_totals(column: Categories, weights: Floats | None) -> Any:
    bins, size = column.codes, len(column.levels)
    few = size <= min(20, len(bins) // 1000)
    if few and weights is not None and ((ones := weights == 1) | (weights == 0)).all():
        # Counting a few levels one by one is several times quicker than `bincount`.
        return np.array([np.count_nonzero(ones & (bins == code)) for code in range(size)], float)
    return np.bincount(np.add(bins, 1, dtype=np.intp), weights, size + 1)[1:]


def refuse_many_levels(name: str, count: int) -> None:
    if count > MAX_LEVELS:
        raise DataError(
            f"{name} has more than {MAX_LEVELS:,} distinct values, the limit for a factor. "
            "Merge rare levels, use it as a number, or pass it as cluster."
        )


@dataclass(frozen=True)
class Learner:
    """Sees every row, also those that other variables' gaps will drop, as R does."""

    rows: Source[Table]
    frequency: str | None = None
    known_levels: dict[str, Levels] = field(default_factory=dict)
    """Stands in for the rows of a model that has none."""
    has_rows: bool = True
    rank_errors: list[float] = field(default_factory=list)
    """Each approximate quantile that was used adds the bound on its rank, as a share."""

    def _need_rows(self, call: Call) -> None:
        if not self.has_rows:
            raise FormulaError(
                f"{call.text} is learned from data, and this model has none. Write the published "
                "values instead, as in I((age - 52) / 11) or rcs(age, c(35, 50, 70))."
            )

    def _numbers(self, node: Node, call: Call) -> Source[tuple[Floats, Floats]]:
        self._need_rows(call)
        frequency = self.frequency

        def present(table: Table) -> tuple[Floats, Floats]:
            column = evaluate(Call("+", (node,), text=call.text), table)
            assert isinstance(column, Numbers)
            if len(column) != len(table):
                raise FormulaError(f"{call.text} needs a column as its first argument.")
            weights = _weights(table, frequency)
            used = weights > 0
            if found := gaps(node, column, table):
                refuse_invalid(node.text or call.text, found[1] & used, table)
                used &= ~found[0]
            return (column.values, weights) if used.all() else (column.values[used], weights[used])

        return self.rows.map(present)

    def total(self, node: Node, call: Call, function: Callable[[Floats], Floats]) -> Floats:
        return self._numbers(node, call).sum(lambda pair: function(pair[0]) @ pair[1])

    def mean(self, node: Node, call: Call) -> float:
        count, total = self.total(node, call, lambda x: np.stack([np.ones(len(x)), x]))
        if not count:
            raise _no_values(call)
        return float(total / count)

    def spread(self, node: Node, call: Call, centre: float, lost: int = 1) -> float:
        count, squares = self.total(
            node, call, lambda x: np.stack([np.ones(len(x)), (x - centre) ** 2])
        )
        return float(np.sqrt(squares / max(count - lost, 1)))

    def tally(self, node: Node, call: Call, *, ranks: bool = True) -> Tally:
        """Without `ranks`, the caller uses only the extremes, which are always exact."""
        tally = self._numbers(node, call).sum(lambda pair: Tally.of(*pair))
        if not len(tally.values):
            raise _no_values(call)
        if ranks and tally.slack:
            self.rank_errors.append(tally.slack / tally.total)
        return tally

    def levels(self, node: Node, name: str) -> Levels:
        if isinstance(node, Name) and node.name in self.known_levels:
            return self.known_levels[node.name]
        if isinstance(node, Name) and not self.has_rows:
            raise FormulaError(
                f'{name} needs its levels. Pass levels={{"{node.name}": [...]}}, reference first.'
            )
        if isinstance(node, Constant):
            raise FormulaError(f"{name} needs a column where it has {node.text or 'a constant'}.")
        return self.rows.sum(lambda table: Levels.of(evaluate(node, table), name))

    def counts(self, node: Node, call: Call) -> dict[str, float]:
        """Counts the individuals at each level."""
        self._need_rows(call)
        frequency = self.frequency
        return self.rows.sum(
            lambda table: Levels.of(evaluate(node, table), call.text, _weights(table, frequency))
        ).counts

    def is_text(self, node: Node) -> bool:
        def text_blocks(table: Table) -> bool:
            return isinstance(evaluate(node, table.take(slice(0))), Categories)

        return bool(self.rows.sum(text_blocks))


def _weights(table: Table, frequency: str | None) -> Floats:
    weights = np.ones(len(table)) if table.repeats is None else table.repeats
    counts = table.columns[frequency] if frequency else None
    if isinstance(counts, Numbers):
        weights = weights * np.nan_to_num(counts.values, posinf=0).clip(0)
    return weights


def _no_values(call: Call) -> DataError:
    return DataError(f"{call.text} has no values to work on: all are missing. Check the column.")
