"""Refuses one level in several spellings: "male" beside "Male", or "Whte" beside "White"."""

import re
from collections.abc import Mapping

from logitreport.data.levels import MAX_LEVELS, as_factor, spelling_variants
from logitreport.data.table import Categories
from logitreport.data.typing.context import ColumnContext, joined
from logitreport.errors import DataError, listed

_MOST_LEVELS = 50
"""Among more levels than this, such as names or places, real ones are often a letter apart."""
_PIECE = re.compile(r"[^\W\d_]+|.")
_ROMAN = re.compile(r"[ivx]+[a-c]?")


def one_slip(typed: str, meant: str) -> bool:
    """Whether one character was left out, added, changed, or swapped with its neighbour."""
    pairs = enumerate(zip(typed, meant, strict=False))
    same = next((place for place, (a, b) in pairs if a != b), min(len(typed), len(meant)))
    a, b = typed[same:], meant[same:]
    return a != b and (a[1:] in (b, b[1:]) or a in (b[1:], b[1::-1] + b[2:]))


def _is_near_miss(rare: str, common: str) -> bool:
    """Numbers, signs, codes and first letters tell real levels apart, so those must agree."""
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
    rows = column.counts()
    meant = {
        rare: common
        for common in sorted(rows, key=rows.__getitem__)
        for rare, count in rows.items()
        if rare not in context.recode.new_values
        # A spelling that recurs is a slip only beside a far commoner one.
        if 0 < count * (5 if count < 3 else 50) <= rows[common] and _is_near_miss(rare, common)
    }
    if meant:
        usual = [f'"{common}" ({rows[common]:,} rows)' for common in dict.fromkeys(meant.values())]
        raise _merging_error(column, meant, f"which may be mistyped for {joined(usual)}", context)


def check_spellings(column: Categories, context: ColumnContext) -> None:
    """Refuse levels that differ only in case, hyphens or punctuation, or "M" beside "Male"."""
    if not (groups := spelling_variants(column.levels[:MAX_LEVELS])):
        return
    if all(re.fullmatch(r"([a-z])\1", level.lower()) for level in groups[0]):
        advice = f'If so, write {as_factor(context.name)} in the formula; if not, "recode" them.'
        cited = context.cite_levels(column, groups[0])
        raise context.error(cited, "which may be genotypes", advice)
    counts, asked = column.counts(), context.recode.new_values
    usual = [max(each, key=lambda x: (x in asked, not x.isdecimal(), counts[x])) for each in groups]
    meant = {x: new for new, group in zip(usual, groups, strict=True) for x in group if x != new}
    fault = f"spelled otherwise than {joined([listed([new]) for new in usual[:8]])}"
    raise _merging_error(column, meant, fault, context)


def _merging_error(
    column: Categories, meant: Mapping[str, str], fault: str, context: ColumnContext
) -> DataError:
    """`meant` gives the usual spelling for each of the others."""
    recode = {new: tuple(old for old in meant if meant[old] == new) for new in meant.values()}
    advice = (
        f'Merge them with "recode" or, if they really differ, write {as_factor(context.name)} in '
        "the formula."
    )
    return context.error(context.cite_levels(column, meant), fault, advice, recode=recode)
