"""One column's place in the request and the source."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from logitreport.data.names import locate, tidy
from logitreport.data.numerals import parse_number, spell
from logitreport.data.problems import Problem, ProblemsError, mended
from logitreport.data.readers.raw import RawData
from logitreport.data.table import ColumnRequest, Integers
from logitreport.data.typing.recoding import Recoding, recoding_of
from logitreport.errors import DataError

_MOST_ROWS = 3
_MOST_VALUES = 8


@dataclass(frozen=True)
class ColumnContext:
    """What the user said about a column, and how to point at its cells."""

    name: str
    source: RawData
    factor: bool
    text: bool
    predictor: bool
    missing: Sequence[str | float]
    kept: frozenset[str] = frozenset()
    recode: Recoding = field(default_factory=Recoding)
    may_hold_codes: bool = False
    """A number such as 999 is suspect if it stands apart. Only a whole column can show that."""

    @property
    def checked(self) -> bool:
        """Nobody has said that the column is categorical, so odd values may be slips."""
        return not (self.factor or self.text)

    def missing_texts(self) -> set[str]:
        return {tidy(spell(code)) for code in self.missing}

    def missing_numbers(self) -> list[float]:
        numbers = (
            parse_number(tidy(code), "." if "." in code else self.source.decimal or ",")
            if isinstance(code, str)
            else float(code)
            for code in self.missing
        )
        return [number for number in numbers if number is not None]

    def mended(self, problems: Iterable[Problem]) -> "ColumnContext":
        """As if the user had followed the advice."""
        given = ColumnRequest(
            (), missing={self.name: self.missing}, recode={self.name: self.recode.given}
        )
        new = mended(given, problems)
        recoding = recoding_of(self.name, new.recode[self.name], decimal=self.source.decimal)
        return replace(self, missing=new.missing[self.name], recode=recoding)

    def cite(self, value: object, positions: Integers | Sequence[int]) -> str:
        """A value with its rows, as in '"<5" in rows 4, 9, 13 and 20 more'."""
        shown = spell(value)
        shown = shown if len(shown) <= 60 else f"{shown[:60]}…"
        first = (f"{self.source.row_number(at)}" for at in positions[: _MOST_ROWS + 1])
        # For partitions, only the first row with each value is known.
        rows = list(dict.fromkeys(first))
        if len(rows) > _MOST_ROWS and len(positions) > len(rows):
            rows[-1] = f"{len(positions) - _MOST_ROWS:,} more"
        return f'"{shown}" in row{"s" * (len(rows) > 1)} {joined(rows)}'

    def cite_all(self, cells: Any, values: Mapping[Any, Any]) -> str:
        """Several values, each with the rows where `cells` holds its entry in `values`."""
        shown = list(values)[:_MOST_VALUES]
        cited = [self.cite(value, np.flatnonzero(cells == values[value])) for value in shown]
        if rest := len(values) - len(shown):
            cited.append(f"and {rest:,} more such value{'s' * (rest > 1)}")
        return "; ".join(cited)

    def problem(self, found: str, fault: str, **remedies: Any) -> Problem:
        message = f'Column "{self.name}" in {self.source.name} has {found}, {fault}'
        return Problem(message, self.name, f"{found}, {fault.partition('. ')[0]}.", **remedies)

    def error(self, position: int, value: object, fault: str, **remedies: Any) -> DataError:
        return ProblemsError([self.problem(self.cite(value, [position]), fault, **remedies)])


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
            factor=name in request.factors,
            text=name in request.text,
            predictor=name in request.predictors or name not in named,
            missing=missing.get(place, ()),
            kept=request.kept.get(name, frozenset()),
            recode=recode.get(place) or Recoding(),
            may_hold_codes=not (
                request.scored or name in request.decoded or missing.get(place) == ()
            ),
        )
        for name, place in places.items()
    }
