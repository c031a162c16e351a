"""Rows of totals, units or notes, which must not be taken for patients."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from logitreport.data.context import joined
from logitreport.data.names import tidy
from logitreport.data.numerals import is_number, spell
from logitreport.data.problems import Problem, as_toml
from logitreport.data.source import Series, Source
from logitreport.data.table import Categories, Column, Floats, Integers
from logitreport.data.text import MISSING_WORDS
from logitreport.errors import listed

LABEL_COLUMNS = 3
"""How many of the first columns are searched for a word such as "Total", needed or not."""
SEARCHED_ROWS = 20_000
"""In longer data, inner rows are searched only if the numbers hint at a subtotal."""
_TOTAL = (
    r"(?:grand |sub-? ?|sous[- ])?totals?|(?:zwischen)?summe|gesamt|(?:sub)?tota(?:al|le)"
    "|[合小总]计"
)
_SUMMARY = re.compile(
    rf"\s*(?:{_TOTAL}|sum|mean|average|median|overall|all)"
    r"(?: (?:patients|rows|sites|groups))?(?: ?\(.*\))?[\s:.]*",
    re.IGNORECASE,
)
# As in "North Total", which Excel writes, or in "Total hip": only the numbers can tell.
_MENTION = re.compile(rf"\b(?:{_TOTAL})\b", re.IGNORECASE)
_HINTS = ("tota", "sum", "gesamt", "计", "mean", "average", "median", "all")
_TRIED = 20


def _left_out(source: Source, positions: Iterable[int], what: str, remedy: str = "") -> Problem:
    rows = [source.row_number(position) for position in positions]
    shown = [*map(str, rows[:8]), *[f"{len(rows) - 8:,} more"] * (len(rows) > 8)]
    several = len(rows) > 1
    # Each verb is written for one row and for several, as in {has|have}.
    text = re.sub(r"\{(\w+)\|(\w+)\}", lambda verb: verb[1 + several], what)
    summary = f"Row{'s' * several} {joined(shown)} of {source.name} {text}."
    advice = f'Leave {"them" if several else "it"} out with "skip_rows"{remedy}.'
    return Problem(f"{summary} {advice}", summary=summary, skip_rows=tuple(rows))


def labelled_totals(
    source: Source, searched: Mapping[int, Series], needed: Sequence[int], meant: Collection[int]
) -> list[Problem]:
    """Rows headed "Total" or the like. The values of the `meant` columns are declared levels."""
    found = _outer_labels(source, meant)
    for place, cells in searched.items():
        if place not in meant and cells.dtype.kind in "OU":
            numbers = [searched[other] for other in needed if other != place]
            found += _inner_labels(cells, place, numbers)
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


Labelled = tuple[int, str, list[int]]
"""A column's place, a word in it, and the rows that it marks as summaries."""


def _outer_labels(source: Source, meant: Collection[int]) -> list[Labelled]:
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


def _is_label(source: Source, position: int, place: int) -> bool:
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


def _inner_labels(cells: Series, place: int, others: Sequence[Series]) -> list[Labelled]:
    """Elsewhere, the word must stand among numbers or identifiers, or the row must hold sums."""
    try:
        codes, distinct = pd.factorize(cells)
    except (TypeError, NotImplementedError):
        return []
    values = distinct.tolist()
    together = "\0".join([value for value in values if type(value) is str]).lower()
    groups: dict[str, list[int]] = {}
    if any(hint in together for hint in _HINTS):
        for code, text in enumerate(values):
            if isinstance(text, str) and (_is_summary(text) or _MENTION.search(text)):
                groups.setdefault("total" if _MENTION.search(text) else text, []).append(code)
    marked = {code for group in groups.values() for code in group}
    found = []
    if marked:
        rest = [x for code, x in enumerate(values) if code not in marked and not _is_empty(x)]
        among_numbers = len(rest) > 2 and all(is_number(tidy(spell(value))) for value in rest)
        among_names = not place and len(rest) > 9 and np.bincount(codes[codes >= 0]).max() == 1
        for word, group in groups.items():
            rows = np.flatnonzero(np.isin(codes, group))
            stands_out = (among_numbers and (word == "total" or not place)) or (
                among_names and word == "total" and _is_summary(values[group[0]])
            )
            if stands_out or _hold_sums(others, rows, np.isin(codes, list(marked)), least=1):
                found.append((place, tidy(values[group[0]]), rows.tolist()))
    blank = (codes < 0) | (codes == values.index("") if "" in values else False)
    if not place and 0 < 3 * blank.sum() <= len(blank):
        rows = np.flatnonzero(blank)
        if _hold_sums(others, rows, blank | np.isin(codes, list(marked)), least=2):
            found.append((place, "", rows.tolist()))
    return found


def numbers_in(cells: Series) -> Floats:
    """The cells as numbers, with NaN for any that is none."""
    plain = cells if cells.dtype.kind in "iuf" else cells.astype(object).map(spell)
    return pd.to_numeric(plain, errors="coerce").to_numpy(float, na_value=np.nan)


@np.errstate(all="ignore")
def _hold_sums(columns: Sequence[Series], rows: Integers, summaries: Any, least: int) -> bool:
    """Whether these rows add up other rows, in at least `least` columns."""
    if not columns:
        return False
    table = np.nan_to_num(np.column_stack([*map(numbers_in, columns)]), posinf=0, neginf=0)
    people = np.where(summaries[:, None], 0, table)
    # Together they count everyone once, or twice if a grand total is among them.
    everyone, stated = people.sum(axis=0), table[rows].sum(axis=0)
    whole = np.isclose(stated, everyone, 1e-6) | np.isclose(stated, 2 * everyone, 1e-6)
    if np.count_nonzero(whole & (table[rows].max(axis=0) > people.max(axis=0))) >= least:
        return True
    # Sorting a sheet parts a subtotal from its rows, but it still towers over them.
    towering = (table[rows].min(axis=0) > 1.25 * people.max(axis=0)) & (everyone > 0)
    if least == 1 and towering.sum() >= max(2, np.count_nonzero(everyone) / 2):
        return True
    tried = rows[:_TRIED].tolist()
    summing = sum(_adds_up(table[row], people, row, summaries, least) for row in tried)
    return bool(2 * summing >= len(tried))


def _adds_up(stated: Floats, people: Floats, row: int, summaries: Any, least: int) -> bool:
    """Whether the row is the sum of those just above it or just below it."""
    for side in (slice(row - 1, None, -1) if row else slice(0), slice(row + 1, None)):
        block = people[side][:SEARCHED_ROWS]
        equal = np.isclose(block.cumsum(axis=0), stated, 1e-6) & ((block > 0).cumsum(axis=0) > 1)
        # Small counts agree by chance, and so does one column, unless the block has a clear end.
        matches = equal.sum(axis=1) * (equal & (stated > 5)).any(axis=1)
        ends = np.append(summaries[side][1:], True)[: len(block)]
        if (matches >= np.where(ends, least, 2)).any():
            return True
    return False


@np.errstate(all="ignore")
def hints_at_subtotals(columns: Sequence[Series]) -> bool:
    """Whether the largest value of a column adds up the rows beside it, as another column does."""
    numbers = [np.asarray(cells) for cells in columns if cells.dtype.kind in "iuf"]
    numbers = [values for values in numbers if values.dtype.kind in "iuf"]
    for values in numbers:
        # argmax would copy a read-only column, and stop at its first gap.
        row = int((values == np.fmax.reduce(values)).argmax())
        for step in (-1, 1):
            sums = np.nancumsum(values[row::step][1:SEARCHED_ROWS], dtype=float)
            sizes = np.flatnonzero(np.abs(sums - values[row]) <= 1e-6 * values[row]) + 1
            if len(sizes) and values[row] > 5:
                blocks = (each[row::step][: sizes[0] + 1] for each in numbers)
                if sum(x[0] > 1 and np.isclose(np.nansum(x[1:]), x[0], 1e-6) for x in blocks) > 1:
                    return True
    return False


def unlabelled_total(columns: Mapping[str, Column], source: Source) -> list[Problem]:
    """A row in which each number is the sum of the rest of its column."""
    numbers = {
        k: column.values for k, column in columns.items() if not isinstance(column, Categories)
    }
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


def _summed(numbers: Mapping[str, Floats], row: int) -> list[str]:
    sums = []
    for name, values in numbers.items():
        stated, head = values[row], values[:64]
        if np.isnan(stated):
            continue
        # A glance settles it for an outcome of 0 and 1, without a pass over the column.
        if np.isinf(stated) or (np.count_nonzero(head > abs(stated) / 2) > 2 and head.min() >= 0):
            return []
        finite = values[np.isfinite(values)]
        with np.errstate(all="ignore"):
            if not abs(finite.sum() - 2 * stated) <= 1e-6 * abs(stated):
                return []
        if np.count_nonzero(finite) > 3:
            sums.append(name)
    return sums


def units_and_notes(source: Source, columns: Sequence[Series]) -> list[Problem]:
    """A row of units below the header, and notes below the data. Asked once a column has failed."""
    problems = []
    worded = []
    for cells in columns:
        first, *rest = (
            tidy(spell(x)) if not _is_empty(x) else "" for x in cells.iloc[:200].tolist()
        )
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
