"""The order of a factor's levels, and levels that look like slips for one another."""

import re
import unicodedata
from collections.abc import Callable, Iterable

from logitreport.errors import DataError

MAX_LEVELS = 2_500

# A hyphen is a minus sign only at the start of a word: not in "18-25" or "arm-2".
_NUMBER = re.compile(r"((?:(?<!\S)-)?[0-9]+(?:\.[0-9]+)?)")
# "<18" goes just before 18, and ">64" just after 64.
_BOUND = re.compile(r"([<≤>≥])=? ?(?=-?[0-9])")
# Not + or -, which tell "ER+" from "ER-".
_TRAILING = ".,;:!?* "
# Other words for no sort before their opposites as they are.
_SORTED_AS = {"unchecked": "no", "checked": "yes"}
_STROKED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "−": "-"})


def sort_levels(levels: Iterable[str]) -> list[str]:
    """Levels as a person would list them, whatever the locale: "dose 2" before "Dose 10"."""
    return sorted(levels, key=_sort_key)


def _sort_key(level: str) -> tuple[list[str | float], str, str, str]:
    accented = plain = unicodedata.normalize("NFKD", level).casefold()
    plain = _SORTED_AS.get(plain, plain)
    if not plain.isascii():
        plain = "".join(c for c in plain if not unicodedata.combining(c)).translate(_STROKED)
    bound = _BOUND.match(plain)
    side = 0 if not bound else -1 if bound[1] in "<≤" else 1
    plain = plain[bound.end() :] if bound else plain
    # Text and numbers alternate, so that like is always compared with like.
    parts = [float(part) if i % 2 else part for i, part in enumerate(_NUMBER.split(plain))]
    if len(parts) > 1:
        parts.insert(2, side)
    return parts, accented, level.swapcase(), level


def check_levels(
    levels: Iterable[str], column: str, source: str, row_of: Callable[[str], int] | None = None
) -> None:
    """Refuse levels that differ only in case or trailing punctuation."""
    seen: dict[str, str] = {}
    for level in levels:
        twin = seen.setdefault(level.casefold().rstrip(_TRAILING) or level, level)
        if twin != level:
            both = " and ".join(
                f'"{value}" (row {row_of(value)})' if row_of else f'"{value}"'
                for value in (twin, level)
            )
            raise DataError(
                f'Column "{column}" in {source} has both {both}, which differ only in case or '
                f"punctuation. Spell them alike or, if they really differ, write "
                f"{as_factor(column)} in the formula."
            )


def as_factor(column: str) -> str:
    """How a formula declares this column categorical."""
    return f"factor({column})" if column.replace(".", "_").isidentifier() else f"factor(`{column}`)"
