"""One column's place in the request and the source."""

from collections.abc import Mapping
from dataclasses import dataclass

from logitreport.data.names import locate, tidy
from logitreport.data.numerals import parse_number, spell
from logitreport.data.source import Source
from logitreport.data.table import Request
from logitreport.errors import DataError


@dataclass(frozen=True)
class Context:
    """What the user said about a column, and how to point at one of its cells."""

    name: str
    source: Source
    factor: bool
    text: bool
    predictor: bool
    missing: tuple[str | float, ...]
    kept: frozenset[str] = frozenset()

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

    def error(self, position: int, value: object, fault: str) -> DataError:
        shown = spell(value)
        shown = shown if len(shown) <= 60 else f"{shown[:60]}…"
        return DataError(
            f'Column "{self.name}" in {self.source.name} has "{shown}" in row '
            f"{self.source.row_number(position)}, {fault}"
        )


def contexts_for(places: Mapping[str, int], source: Source, request: Request) -> dict[str, Context]:
    missing = {
        place: tuple(request.missing[name])
        for name, place in locate(request.missing, source.headers, source.name).items()
    }
    named = set(request.names)
    return {
        name: Context(
            name,
            source,
            factor=name in request.factors,
            text=name in request.text,
            predictor=name in request.predictors or name not in named,
            missing=missing.get(place, ()),
            kept=request.kept.get(name, frozenset()),
        )
        for name, place in places.items()
    }
