"""A rare level that is a typing slip away from a common one, as "Whte" is from "White"."""

import re

import numpy as np

from logitreport.data.levels import as_factor
from logitreport.data.problems import ProblemsError
from logitreport.data.table import Categories
from logitreport.data.typing.context import ColumnContext, joined

_MOST_LEVELS = 50
"""Among more levels than this, such as names or places, real ones are often a letter apart."""
_PIECE = re.compile(r"[^\W\d_]+|.")
_JOINT = re.compile(r"(?<=[^\W\d_])[ _-](?=[^\W\d_])")
_ROMAN = re.compile(r"[ivx]+[a-c]?")


def one_slip(typed: str, meant: str) -> bool:
    """Whether one character was left out, added, changed, or swapped with its neighbour."""
    pairs = enumerate(zip(typed, meant, strict=False))
    same = next((place for place, (a, b) in pairs if a != b), min(len(typed), len(meant)))
    a, b = typed[same:], meant[same:]
    return a != b and (a[1:] in (b, b[1:]) or a in (b[1:], b[1::-1] + b[2:]))


def _is_near_miss(rare: str, common: str) -> bool:
    """Numbers, signs, codes and first letters tell real levels apart, so those must agree."""
    if _JOINT.sub("", rare).casefold() == _JOINT.sub("", common).casefold():
        return True
    typed, meant = _PIECE.findall(rare), _PIECE.findall(common)
    differing = [(a, b) for a, b in zip(typed, meant, strict=False) if a.casefold() != b.casefold()]
    if len(typed) != len(meant) or len(differing) != 1:
        return False
    written = differing[0][1]
    slip, word = (piece.casefold() for piece in differing[0])
    is_code = _ROMAN.fullmatch(word) or written not in (word, word.upper(), word.title())
    # In a short word, a changed letter often makes another word: Iran and Iraq.
    changed = len(slip) == len(word) and sorted(slip) != sorted(word)
    long_enough = word == "yes" or len(word) >= 4 + changed
    return long_enough and not is_code and slip[0] == word[0] and one_slip(slip, word)


def check_near_misses(column: Categories, context: ColumnContext) -> None:
    if len(column.levels) > _MOST_LEVELS:
        return
    counts = np.bincount(np.add(column.codes, 1, dtype=np.intp), minlength=len(column.levels) + 1)
    rows = dict(zip(column.levels, counts[1:].tolist(), strict=True))
    meant = {
        rare: common
        for common in sorted(rows, key=rows.__getitem__)
        for rare, count in rows.items()
        if rare not in context.recode.new_values
        # A spelling that recurs is a slip only beside a far commoner one.
        if 0 < count * (5 if count < 3 else 50) <= rows[common] and _is_near_miss(rare, common)
    }
    if not meant:
        return
    recode = {new: tuple(old for old in meant if meant[old] == new) for new in meant.values()}
    cited = context.cite_all(column.codes, {rare: column.levels.index(rare) for rare in meant})
    usual = joined([f'"{common}" ({rows[common]:,} rows)' for common in recode])
    fault = (
        f'which may be mistyped for {usual}. Merge them with "recode" or, if they really differ, '
        f"write {as_factor(context.name)} in the formula."
    )
    raise ProblemsError([context.problem(cited, fault, recode=recode)])
