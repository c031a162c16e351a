"""Finding the requested columns among a source's headers."""

import unicodedata
from collections.abc import Iterable, Sequence

from logitreport.data.table import Request
from logitreport.errors import DataError, listed, suggestion


class UnknownColumnError(DataError):
    """No column has this `name`. The source's own names are `available`."""

    def __init__(self, name: str, available: Iterable[str], source: str = "the data") -> None:
        self.name = name
        self.available = tuple(header for header in available if header)
        self.source = source
        super().__init__(f'Column "{name}" is not in {source}. {suggestion(name, self.available)}')

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        # The error must survive the trip back from a worker process.
        return type(self), (self.name, self.available, self.source)


def tidy(text: str) -> str:
    """Text without the differences that nobody can see: spacing and the encoding of accents."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).replace("\ufeff", "").replace("\u200b", "")
    return " ".join(text.split())


def fold(text: str) -> str:
    return tidy(text).casefold()


def locate(name: str, headers: Sequence[str], source: str) -> int:
    """The position of the one header that is `name`, or else differs in spacing or case only."""
    for spelling in (str, tidy, fold):
        wanted = spelling(name)
        found = [place for place, header in enumerate(headers) if spelling(header) == wanted]
        if len(found) == 1:
            return found[0]
        if found:
            raise DataError(
                f'Column "{name}" is in {source} more than once, as columns '
                f"{listed(place + 1 for place in found)}. Rename or remove all but one."
            )
    raise UnknownColumnError(name, map(tidy, headers), source)


def select_columns(headers: Sequence[str], request: Request, source: str) -> dict[str, int]:
    """The position of each column to read, under the name and in the order that it will have."""
    asked = {name: locate(name, headers, source) for name in request.names}
    skipped = {locate(name, headers, source) for name in sorted(request.skipped)}
    for name in request.missing:
        locate(name, headers, source)
    if not request.everything:
        return asked
    taken = skipped | set(asked.values())
    others = [tidy(header) for place, header in enumerate(headers) if place not in taken]
    columns = asked | {name: locate(name, headers, source) for name in others if name}
    return dict(sorted(columns.items(), key=lambda item: item[1]))
