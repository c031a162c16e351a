"""Gathers what the options say of one column, and words the problems that are found in it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from logitreport.data.names import locate, tidy
from logitreport.data.numerals import spell
from logitreport.data.problems import Problem, ProblemsError, mended
from logitreport.data.readers.raw import RawData
from logitreport.data.table import Categories, ColumnRequest, Integers
from logitreport.data.typing.recoding import Recoding, number_in, recoding_of
from logitreport.errors import DataError

_MOST_ROWS = 3
_MOST_VALUES = 8
_NO_RECODING = Recoding()


@dataclass(frozen=True)
class ColumnContext:
    """What the user said about a column, and how to point at its cells."""

    name: str
    source: RawData
    request: ColumnRequest
    factor: bool
    text: bool
    predictor: bool
    missing: Sequence[str | float]
    recode: Recoding
    may_hold_codes: bool
    """A number such as 999 is suspect if it stands apart. Only a whole column can show that."""

    @property
    def checked(self) -> bool:
        """Nobody has said that the column is categorical, so odd values may be slips."""
        return not (self.factor or self.text)

    def missing_texts(self) -> set[str]:
        return {tidy(spell(code)) for code in self.missing}

    def missing_numbers(self) -> list[float]:
        mark = self.source.decimal or ","
        numbers = (
            number_in(tidy(code), mark) if isinstance(code, str) else float(code)
            for code in self.missing
        )
        return [number for number in numbers if number is not None]

    def mended(self, problems: Iterable[Problem]) -> "ColumnContext":
        """As if the user had followed the advice."""
        missing, recode = {self.name: self.missing}, {self.name: self.recode.given}
        new = mended(ColumnRequest((), missing=missing, recode=recode), problems)
        recoding = recoding_of(self.name, new.recode[self.name], decimal=self.source.decimal)
        return replace(self, missing=new.missing[self.name], recode=recoding)

    def cite(self, value: object, positions: Integers | Sequence[int]) -> str:
        """A value with its rows, as in '"<5" in rows 4, 9, 13 and 20 more'."""
        shown = spell(value)
        shown = shown if len(shown) <= 60 else f"{shown[:60]}…"
        # For partitions, only the first row with each value is known.
        rows = list(dict.fromkeys(map(self.source.row_name, positions[: _MOST_ROWS + 1])))
        if len(rows) > _MOST_ROWS and len(positions) > len(rows):
            rows[-1] = f"{len(positions) - _MOST_ROWS:,} more"
        return f'"{shown}" in row{"s" * (len(rows) > 1)} {joined(rows)}'

    def cite_cell(self, value: object, rows: Any) -> str:
        """A value with the first of the rows that are true."""
        return self.cite(value, [int(np.argmax(rows))])

    def cite_all(self, cells: Any, values: Mapping[Any, Any]) -> str:
        """Several values, each with the rows where `cells` holds its entry in `values`."""
        shown = list(values)[:_MOST_VALUES]
        cited = [self.cite(value, np.flatnonzero(cells == values[value])) for value in shown]
        if rest := len(values) - len(shown):
            cited.append(f"and {rest:,} more such value{'s' * (rest > 1)}")
        return "; ".join(cited)

    def cite_levels(self, column: Categories, levels: Iterable[str]) -> str:
        codes = {level: code for code, level in enumerate(column.levels)}
        return self.cite_all(column.codes, {level: codes[level] for level in levels})

    def cite_first(self, column: Categories, level: str) -> str:
        return self.cite_cell(level, column.codes == column.levels.index(level))

    def problem(self, found: str, fault: str, advice: str = "", **remedies: Any) -> Problem:
        """It reads: Column "x" in the file has `found`, `fault`. `advice`."""
        summary = f"{found}, {fault}."
        whole = f'Column "{self.name}" in {self.source.name} has {summary}'
        return Problem(whole, advice, self.name, summary=summary, **remedies)

    def error(self, found: str, fault: str, advice: str = "", **remedies: Any) -> DataError:
        return ProblemsError([self.problem(found, fault, advice, **remedies)], self.request)


def joined(items: Sequence[str]) -> str:
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else "".join(items)


def contexts_for(
    places: Mapping[str, int], source: RawData, request: ColumnRequest
) -> dict[str, ColumnContext]:
    missing = {
        place: tuple(request.missing[name])
        for name, place in locate(request.missing, source.headers, source.name).items()
    }
    recode = {
        place: recoding_of(name, request.recode[name], missing.get(place, ()), source.decimal)
        for name, place in locate(request.recode, source.headers, source.name).items()
    }
    named = set(request.names)
    return {
        name: ColumnContext(
            name,
            source,
            request,
            factor=name in request.factors,
            text=name in request.text,
            predictor=name in request.predictors or name not in named,
            missing=missing.get(place, ()),
            recode=recode.get(place) or _NO_RECODING,
            may_hold_codes=not (
                request.scored or name in request.decoded or missing.get(place) == ()
            ),
        )
        for name, place in places.items()
    }
