"""Sorts the levels of a factor, and finds those that are one value in several spellings."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

MAX_LEVELS = 2_500

# A hyphen is a minus sign only at the start of a word: not in "18-25" or "arm-2".
_NUMBER = re.compile(r"((?:(?<!\S)-)?[0-9]+(?:\.[0-9]+)?)")
# "<18" goes just before 18, and ">64" just after 64.
_BOUND = re.compile(r"([<≤>≥])=? ?(?=-?[0-9])")
# Not + or -, which tell "ER+" from "ER-".
_TRAILING = ".,;:!?* "
# "Day case", "Day-case" and "Daycase" are one.
_JOINT = re.compile(r"(?<=[^\W\d_])[ _-](?=[^\W\d_])")
# Other words for no sort before their opposites as they are.
_SORTED_AS = {"unchecked": "no", "checked": "yes"}
_RESERVED = ("TRUE", "True", "FALSE", "False", "NA", "Inf")
_SEXES = {"m": "male", "f": "female"}
_NO_YES = [(no, yes) for no in ("n", "no") for yes in ("y", "yes")]
# East Asian keyboards type "ｍａｌｅ" as readily as "male".
_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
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


def spelling_variants(levels: Sequence[str]) -> list[list[str]]:
    """Groups of levels that are one value, spelled in several ways."""
    keys = [level.translate(_FULL_WIDTH).casefold().rstrip(_TRAILING) or level for level in levels]
    keys = [_JOINT.sub("", key) for key in keys]
    present = set(keys)
    short = {key: word for key, word in _SEXES.items() if word in present}
    if {key for key in keys if key.isdecimal()} <= {"0", "1"}:
        for no, yes in _NO_YES:
            short |= {"0": no, "1": yes} if {no, yes} <= present else {}
    groups: dict[str, list[str]] = {}
    for key, level in zip(keys, levels, strict=True):
        groups.setdefault(short.get(key, key), []).append(level)
    return [group for group in groups.values() if len(group) > 1]


def in_formula(column: str) -> str:
    """A column's name as a formula spells it."""
    plain = re.fullmatch(r"[^\W\d][\w.]*", column) and column not in _RESERVED
    return column if plain else f"`{column}`"


def as_factor(column: str) -> str:
    """How a formula declares this column categorical."""
    return f"factor({in_formula(column)})"
