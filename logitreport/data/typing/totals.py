"""Finds rows of totals, units or notes, which must not be taken for patients."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from logitreport.data.names import locate, tidy
from logitreport.data.numerals import is_number, spell
from logitreport.data.problems import Problem, as_toml, to_skip
from logitreport.data.readers.raw import RawData, Series
from logitreport.data.table import Categories, Column, ColumnRequest, Floats, Integers, Numbers
from logitreport.data.typing.checks import ERROR_CELL
from logitreport.data.typing.context import joined
from logitreport.data.typing.text import MISSING_WORDS
from logitreport.errors import listed

LABEL_COLUMNS = 3
"""How many of the first columns are searched for a word such as "Total", needed or not."""
_LONGEST_BLOCK = 20_000
"""How many of the rows beside it a subtotal is compared with."""
_TOTAL = (
    r"(?:grand |sub-? ?|sous[- ])?totals?|(?:zwischen)?summe|gesamt|(?:sub)?tota(?:al|le)"
    "|[合小总]计"
)
_FUNCTION = "average|count|max|min|product|stddevp?|varp?|mean|median"
_SUMMARY = re.compile(
    rf"\s*(?:{_TOTAL}|grand (?:{_FUNCTION})|sum|mean|average|median|overall|all)"
    r"(?: (?:patients|rows|sites|groups))?(?: ?\(.*\))?[\s:.]*",
    re.IGNORECASE,
)
# As in "North Total", which Excel writes, or in "Total hip": only the numbers can tell.
_MENTION = re.compile(rf"\b(?:{_TOTAL})\b", re.IGNORECASE)
# Excel's Data > Subtotal also writes "North Average", "North Count" and so on.
_OF_GROUP = re.compile(rf"(.+) (?:{_FUNCTION})", re.IGNORECASE)
_HINTS = (
    *("tota", "sum", "gesamt", "计", "mean", "average", "median", "all"),
    *(" count", " max", " min", " product", " stddev", " var"),
)
_TRIED = 20
_GLANCE = 64
"""So many rows usually show that a row is no sum, and spare a pass over the others."""

Searched: TypeAlias = "Series | Categories"
Labelled = tuple[int, str, list[int]]
"""A column's place, a word in it, and the rows that it marks as summaries."""


def _left_out(source: RawData, positions: list[int], what: str, remedy: str = "") -> Problem:
    rows = source.row_numbers[positions].tolist()
    shown = [*map(str, rows[:8]), *[f"{len(rows) - 8:,} more"] * (len(rows) > 8)]
    several = len(rows) > 1
    # Each verb is written for one row and for several, as in {has|have}.
    text = re.sub(r"\{(\w+)\|(\w+)\}", lambda verb: verb[1 + several], what)
    return to_skip(f"Row{'s' * several} {joined(shown)} of {source.name} {text}.", rows, remedy)


def declared_places(source: RawData, request: ColumnRequest, factors: bool = True) -> set[int]:
    """The columns whose values are meant as they stand: factors, and any recoded to themselves."""
    own = [k for k, each in request.recode.items() if any(x in olds for x, olds in each.items())]
    named = (request.factors | request.text).intersection(request.names if factors else ())
    return set(locate([*named, *own], source.headers, source.name).values())


def labelled_totals(
    source: RawData,
    searched: Mapping[int, Searched],
    needed: Mapping[int, Series],
    request: ColumnRequest,
) -> list[Problem]:
    """Rows headed "Total" or the like in a `searched` column. The `needed` ones may hold sums."""
    meant = declared_places(source, request)
    numbers = cache(lambda place: finite(numbers_in(needed[place])))
    found = _outer_labels(source, meant)
    # A grand total shows in which column its subtotals are labelled.
    more = sorted({place for place, _, _ in found}.difference(searched))
    searched = {**searched, **dict(zip(more, source.load(more, more) if more else (), strict=True))}
    for place in (place for place in searched if place not in meant):
        found += _inner_labels(
            searched[place], place, lambda own: [numbers(at) for at in needed if at != own]
        )
    return as_problems(found, source)


def as_problems(found: Iterable[Labelled], source: RawData) -> list[Problem]:
    problems, named = [], set[int]()
    for place, word, positions in sorted(found, key=lambda each: -len(each[2])):
        if fresh := sorted(set(positions) - named):
            named.update(fresh)
            column = tidy(source.headers[place])
            label = f'"{word}"{" or the like" * (len(fresh) > 1)}' if word else "nothing"
            what = f'{{has|have}} {label} in column "{column}" and {{looks|look}} like totals'
            keep = f"{{{as_toml(column)}: {{{as_toml(word)}: [{as_toml(word)}]}}}}"
            remedy = f" or, for real data, declare the value with recode={keep}" * bool(column)
            problems.append(_left_out(source, fresh, f"{what} or other summaries", remedy))
    return sorted(problems, key=lambda problem: problem.skip_rows)


def _outer_labels(source: RawData, meant: set[int]) -> list[Labelled]:
    """Where totals usually stand, the word is enough, in whichever column."""
    found = []
    for position, cells in source.outer_rows.items():
        for place, cell in enumerate(cells):
            if not isinstance(cell, str) or _is_empty(cell) or is_number(tidy(cell)):
                continue
            if _is_summary(cell) and place not in meant and _is_label(source, position, place):
                found.append((place, tidy(cell), [position]))
            break
    return found


def _is_summary(cell: str) -> bool:
    # "ALL" is a leukaemia.
    return bool(_SUMMARY.fullmatch(cell)) and cell != "ALL"


def _is_label(source: RawData, position: int, place: int) -> bool:
    """Whether the word stands out from its column, unlike a "Total" hip among "Partial" ones."""
    *before, word = source.outer_rows[position][: place + 1]
    leading = all(map(_is_empty, before))
    if not (leading or "total" in str(word).lower()):
        return False
    counts = source.load([place], [place])[0].value_counts().to_dict()
    alone = counts.pop(word, 0) == 1
    others = [tidy(spell(value)) for value in counts if not _is_empty(value)]
    among_numbers = bool(others) and all(map(is_number, others))
    return leading + alone + among_numbers >= 2


def _is_empty(cell: Any) -> bool:
    return cell.strip() in MISSING_WORDS if isinstance(cell, str) else pd.isna(cell) is True


def may_hold_labels(cells: Any, blanks: bool = False) -> bool:
    """Whether a column or list may have a word such as "Total" or, with `blanks`, an empty cell.

    One look at all the text together clears most columns, and spares finding their values.
    """
    if isinstance(cells, pd.Series):
        stored: Any = cells.array
        if cells.dtype.kind not in "OU":
            return False
        if isinstance(stored, pd.Categorical):
            return blanks or may_hold_labels(stored.categories.tolist())
        if isinstance(stored, pd.arrays.ArrowExtensionArray) and cells.dtype.type is str:
            if blanks and (cells.hasnans or (cells == "").any()):
                return True
            # Arrow keeps the text of a column in one piece, which is the last of its buffers.
            pieces = (chunk.buffers()[-1] for chunk in stored.__arrow_array__().chunks)
            return may_hold_labels([str(piece or b"", "utf-8", "ignore") for piece in pieces])
        cells = cells.tolist()
    try:
        together = "\0".join(cells).lower()
    except TypeError:
        return blanks or may_hold_labels([cell for cell in cells if type(cell) is str])
    # A search for one letter is far quicker, and each hint has one of these.
    hinted = any(x in together for x in "am 计") and any(hint in together for hint in _HINTS)
    return hinted or (blanks and "\0\0" in f"\0{together}\0")


def distinct_cells(cells: Searched) -> tuple[Integers, list[Any]]:
    """Each cell's position among the values. Nested values, such as lists, count as empty."""
    if isinstance(cells, Categories):
        return cells.codes, list(cells.levels)
    try:
        codes, distinct = pd.factorize(cells)
    except (TypeError, NotImplementedError):
        return np.full(len(cells), -1), []
    return codes, distinct.tolist()


def _inner_labels(
    cells: Searched, place: int, numbers_beside: Callable[[int], list[Floats]]
) -> list[Labelled]:
    """Elsewhere, the word must stand among numbers or identifiers, or the row must hold sums."""
    if not (isinstance(cells, Categories) or may_hold_labels(cells, blanks=not place)):
        return []
    codes, values = distinct_cells(cells)
    groups: dict[str, list[int]] = {}
    hinted = values if may_hold_labels(values) else []
    for code, text in enumerate(hinted):
        if isinstance(text, str) and (_is_summary(text) or _MENTION.search(text)):
            groups.setdefault("total" if _MENTION.search(text) else text, []).append(code)
    marked = {code for group in groups.values() for code in group}
    found = [(place, word, rows) for word, rows in _group_summaries(codes, hinted)]
    summaries: Any = _rows_with(codes, marked, len(values)) if marked else False
    if marked:
        rest = [x for code, x in enumerate(values) if code not in marked and not _is_empty(x)]
        among_numbers = len(rest) > 2 and all(is_number(tidy(spell(value))) for value in rest)
        among_names = not place and len(rest) > 9 and np.bincount(codes[codes >= 0]).max() == 1
        for word, group in groups.items():
            rows = np.flatnonzero(_rows_with(codes, group, len(values)))
            if not len(rows):
                continue
            label = values[codes[rows[0]]]
            stands_out = (among_numbers and (word == "total" or not place)) or (
                among_names and word == "total" and _is_summary(label)
            )
            if stands_out or _hold_sums(numbers_beside(place), rows, summaries, least=1):
                found.append((place, tidy(label), rows.tolist()))
    if not place:
        blank = (codes < 0) | (codes == values.index("") if "" in values else False)
        if 0 < 3 * len(rows := np.flatnonzero(blank)) <= len(blank) and _hold_sums(
            numbers_beside(place), rows, blank | summaries, least=2
        ):
            found.append((place, "", rows.tolist()))
    return found


def _group_summaries(codes: Integers, values: Sequence[Any]) -> list[tuple[str, list[int]]]:
    """Rows such as "North Average", if each stands beside the rows of "North", and their word."""
    matches = {at: x for at, text in enumerate(values) if (x := _OF_GROUP.fullmatch(str(text)))}
    if not matches:
        return []
    code_of = {"Grand": -2} | {tidy(spell(value)): at for at, value in enumerate(values)}
    groups = {at: code_of[tidy(x[1])] for at, x in matches.items() if tidy(x[1]) in code_of}
    marked = _rows_with(codes, groups, len(values))
    rows, others = np.flatnonzero(marked), np.flatnonzero(~marked & (codes >= 0))
    # A real level, such as "High Average", can fill two rows in turn.
    if (codes[rows[rows > 0] - 1] == codes[rows[rows > 0]]).any():
        return []
    own = np.array([groups[code] for code in codes[rows].tolist()])
    around, at = np.pad(codes[others], 2, constant_values=-1), np.searchsorted(others, rows) + 2
    for near, far, across in ((at - 1, at - 2, at), (at, at + 1, at - 1)):
        ends_group = (around[near] == own) & (around[across] != own)
        if (ends_group | (own == -2)).all() and ((around[far] == own) | (own == -2)).any():
            return [(tidy(values[codes[rows[0]]]), rows.tolist())]
    return []


def _rows_with(codes: Integers, chosen: Iterable[int], count: int) -> Any:
    return np.isin(np.arange(count + 1), list(chosen)).take(codes)


def numbers_in(cells: Series) -> Floats:
    """The cells as numbers, with NaN for any that is none."""
    if cells.dtype.kind in "iuf":
        return cells.to_numpy(float, na_value=np.nan)
    codes, values = distinct_cells(cells)
    texts = pd.Series([*map(spell, values), ""], dtype=object)
    return pd.to_numeric(texts, errors="coerce").to_numpy(float)[codes]


@np.errstate(all="ignore")
def finite(values: Floats) -> Floats:
    """The values, with 0 for any that would spoil a sum."""
    return values if np.isfinite(values.sum()) else np.where(np.isfinite(values), values, 0)


@np.errstate(all="ignore")
def _hold_sums(columns: Sequence[Floats], rows: Integers, summaries: Any, least: int) -> bool:
    """Whether these rows add up other rows, in at least `least` columns."""
    people = (~summaries).astype(float)
    whole = towering = filled = 0
    for values in columns:
        stated, everyone = values[rows], values @ people
        # Together they count everyone once, or twice if a grand total is among them.
        if np.isclose(stated.sum(), [everyone, 2 * everyone], 1e-6).any():
            whole += stated.max() > (values * people).max()
        # Sorting a sheet parts a subtotal from its rows, but it still towers over them.
        towering += everyone > 0 and all(
            stated.min() > 1.25 * (values[:end] * people[:end]).max() for end in (_GLANCE, None)
        )
        filled += everyone != 0
    if whole >= least or (least == 1 and towering >= max(2, filled / 2)):
        return True
    tried = rows[:_TRIED].tolist() if columns else []
    return 0 < len(tried) <= 2 * sum(_adds_up(columns, row, summaries, least) for row in tried)


def _adds_up(columns: Sequence[Floats], row: int, summaries: Any, least: int) -> bool:
    """Whether the row is the sum of those just above it or just below it."""
    stated = np.array([values[row] for values in columns])
    for side in (slice(row - 1, None, -1) if row else slice(0), slice(row + 1, None)):
        for size in (_GLANCE, _LONGEST_BLOCK):
            block = np.column_stack([values[side][:size] for values in columns])
            block[summaries[side][:size]] = 0
            # More rows cannot help once every column has gone past its stated sum.
            if not ((stated > 5) & ((block.sum(axis=0) <= stated) | (block < 0).any(axis=0))).any():
                break
        equal = np.isclose(block.cumsum(axis=0), stated, 1e-6) & ((block > 0).cumsum(axis=0) > 1)
        # Small counts agree by chance, and so does one column, unless the block has a clear end.
        matches = equal.sum(axis=1) * (equal & (stated > 5)).any(axis=1)
        ends = np.append(summaries[side][1 : len(block) + 1], True)[: len(block)]
        if (matches >= np.where(ends, least, 2)).any():
            return True
    return False


def unlabelled_total(columns: Mapping[str, Column], source: RawData) -> list[Problem]:
    """A row in which each number is the sum of the rest of its column."""
    numbers = {k: column.values for k, column in columns.items() if isinstance(column, Numbers)}
    if len(numbers) < 2 or not len(first := next(iter(numbers.values()))):
        return []
    for row in dict.fromkeys((len(first) - 1, int(first.argmax()))):
        texts = (
            column.levels[column.codes[row]]
            for column in columns.values()
            if isinstance(column, Categories) and column.codes[row] >= 0
        )
        if len(sums := _summed(numbers, row)) > 1 and all(map(_SUMMARY.fullmatch, texts)):
            what = f"holds the sums of the columns {listed(sums)}, so it looks like a row of totals"
            return [_left_out(source, [row], what)]
    return []


@np.errstate(all="ignore")
def _summed(numbers: Mapping[str, Floats], row: int) -> list[str]:
    sums = []
    for name, values in numbers.items():
        stated, head = values[row], values[:_GLANCE]
        if np.isnan(stated):
            continue
        # A glance settles it for an outcome of 0 and 1, without a pass over the column.
        if np.isinf(stated) or (np.count_nonzero(head > abs(stated) / 2) > 2 and head.min() >= 0):
            return []
        addends = finite(values)
        if not abs(addends.sum() - 2 * stated) <= 1e-6 * abs(stated):
            return []
        if np.count_nonzero(addends) > 3:
            sums.append(name)
    return sums


def units_and_notes(source: RawData, columns: Iterable[Series]) -> list[Problem]:
    """A row of units below the header, and notes below the data. Sought only if a column fails."""
    problems = []
    worded = []
    for cells in columns:
        first, *rest = (
            tidy(spell(x)) if not _is_empty(x) else "" for x in cells.iloc[:200].tolist()
        )
        # A spreadsheet's error is named as such, and gives no unit.
        first = "" if ERROR_CELL.fullmatch(first) else first
        filled = list(filter(None, rest))
        measured = 2 * sum(map(is_number, filled)) > len(filled)
        if first and (first in filled or is_number(first) or first[0] in "<>≤≥0123456789"):
            break
        worded += [first] * bool(first and measured)
    else:
        if worded:
            what = f"has {listed(worded, 4)} above columns of numbers, so it seems to give units"
            problems.append(_left_out(source, [0], what))
    notes = {}
    for position in range(len(source.row_numbers) - 1, 0, -1):
        row = source.outer_rows.get(position, ())
        cell, *others = [x for x in row if not _is_empty(x)] or [None]
        if others or len(row) < 3 or not isinstance(cell, str) or len(cell.split()) < 3:
            break
        notes[position] = tidy(cell)[:40]
    if notes:
        what = f"{{holds|hold}} only a note, {listed([notes[min(notes)]])}"
        problems.append(_left_out(source, sorted(notes), what))
    return problems
