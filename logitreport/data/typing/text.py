"""Text becomes numbers or categories. The work is done once for each distinct value."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from string import ascii_lowercase

import numpy as np

from logitreport.data.levels import MAX_LEVELS, sort_levels
from logitreport.data.names import tidy_all
from logitreport.data.numerals import decimal_marks, is_number, parse_number
from logitreport.data.table import Categories, Column, Integers, Numbers
from logitreport.data.typing import checks
from logitreport.data.typing.context import ColumnContext
from logitreport.data.typing.near_misses import check_near_misses, check_spellings
from logitreport.data.typing.recoding import number_in
from logitreport.data.typing.ticks import check_mixed_ticks

MISSING_WORDS = frozenset({"", ".", "NA", "na", "N/A", "n/a", "#N/A", "NaN", "nan"}).union(
    f".{letter}"
    for letter in ascii_lowercase  # Stata's lettered missing values
)
EXACT_INTEGERS = 2**53
"""From here on, float64 cannot tell neighbouring whole numbers apart."""
# Each kind of answer has its words for yes and for no. A word's initial stands for it.
_ANSWER_PAIRS = (
    (("yes", "y"), ("no", "n")),
    (("true", "t"), ("false", "f")),
    (("checked",), ("unchecked",)),
)
ANSWERS: Mapping[str, bool] = {
    word: word in yes for yes, no in _ANSWER_PAIRS for word in (*yes, *no)
}
"""What each word, casefolded, means. A letter can mean other things too: see `answers_among`."""


def from_text(
    codes: Integers, values: Sequence[str], context: ColumnContext, untyped: bool
) -> Column:
    """The column whose rows are `values[codes]`. With `untyped`, numerals are numbers."""
    texts = tidy_all(values)
    kept = context.request.kept.get(context.name, ())
    absent = MISSING_WORDS.difference(kept, context.recode.new_values) | context.missing_texts()
    if coded := context.missing_numbers():
        mark = context.source.decimal or "."
        absent |= {text for text in texts if parse_number(text, mark) in coded}
    gaps = not absent.isdisjoint(texts)
    percent = untyped and context.checked and "%" in "".join(texts)
    if len(texts) > MAX_LEVELS and texts is values and not (gaps or percent):
        column = Categories(codes, tuple(values))
    else:
        names = [None if text in absent else text for text in texts]
        names = _without_percent(codes, names, context) if percent else names
        names = _merge_answers(codes, names, context) if len(names) <= MAX_LEVELS else names
        column = with_levels(codes, names, list(dict.fromkeys(filter(None, names))))
    levels = column.levels
    if not levels:
        return Numbers(np.full(len(codes), np.nan))
    if untyped and not context.text:
        if all(level.lower() in ("true", "false") for level in levels):
            return _look_up(column, [level.lower() == "true" for level in levels], logical=True)
        digits = "".join(levels)
        plain = digits.isascii() and digits.isdecimal()
        if plain or all(map(is_number, levels)):
            numbers = list(map(float, levels)) if plain else _parse(column, context)
            if not (context.factor and any(EXACT_INTEGERS <= abs(x) < np.inf for x in numbers)):
                return _look_up(column, numbers)
    checks.check_error_cells(column, context)
    if context.checked:
        checks.check_dates(column, context)
        checks.check_identifier_text(column, context)
        checks.check_text(column, context, had_missing_words=gaps)
        check_spellings(column, context)
        check_near_misses(column, context)
        check_mixed_ticks(column, context)
        if context.predictor and len(levels) <= MAX_LEVELS and has_both_answers(levels):
            checks.check_placeholders(column, context)
    # More values than a factor may have can only name clusters, whose order does not matter.
    if len(levels) > MAX_LEVELS:
        return column
    return with_levels(column.codes, levels, sort_levels(levels))


def with_levels(codes: Integers, names: Sequence[str | None], levels: Sequence[str]) -> Categories:
    """The rows `names[codes]` as positions in `levels`. Other names become missing."""
    if list(names) != list(levels):
        position: dict[str | None, int] = {level: code for code, level in enumerate(levels)}
        moves = [*(position.get(name, -1) for name in names), -1]
        codes = np.array(moves, np.min_scalar_type(-len(moves))).take(codes)
    return Categories(codes, tuple(levels))


def answers_among(levels: Iterable[str]) -> dict[str, str]:
    """The levels that mean yes or no, each with its word in full: {"Y": "yes", "N": "no"}.

    A letter counts only beside its opposite and at most one unrelated letter, such as U for
    unknown. That spares F and M, the stages T, N and M, and amino acids.
    """
    folded = {level: level.casefold() for level in levels}
    words = set(folded.values())
    letters = {word for word in words if len(word) == 1 and word.isalpha()}
    full: dict[str, str] = {}
    for yes, no in _ANSWER_PAIRS:
        paired = words & {*yes} and words & {*no} and len(letters - {*yes, *no}) < 2
        full |= {word: side[0] for side in (yes, no) for word in (side if paired else side[:1])}
    return {level: full[word] for level, word in folded.items() if word in full}


def has_both_answers(levels: Iterable[str]) -> bool:
    return len({ANSWERS[word] for word in answers_among(levels).values()}) == 2


def _merge_answers(
    codes: Integers, names: list[str | None], context: ColumnContext
) -> list[str | None]:
    """Spell "yes", "Yes" and "Y" in whichever way is commonest."""
    answers = answers_among(filter(None, names))
    if not context.checked:
        answers = {name: word for name, word in answers.items() if len(name) > 1}
    if len(answers) == len(set(answers.values())):
        return names
    counts: Counter[str | None] = Counter()
    for name, count in zip(names, np.bincount(codes[codes >= 0]), strict=False):
        counts[name] += count
    asked = context.recode.new_values
    usual = {answers[x]: x for x in sorted(answers, key=lambda x: (x in asked, counts[x], x))}
    return [usual[answers[name]] if name in answers else name for name in names]


def _without_percent(
    codes: Integers, names: list[str | None], context: ColumnContext
) -> list[str | None]:
    """Where most values are numbers, "30%" is 30, as it is in a workbook."""
    bare = {name: name.removesuffix("%").rstrip() for name in names if name}
    numbers = {name: text for name, text in bare.items() if is_number(text)}
    if 2 * len(numbers) <= len(bare) or all(name == text for name, text in numbers.items()):
        return names
    for name, text in numbers.items():
        if name == text and 0 < abs(number_in(text, ",") or 0) <= 1:
            cited = context.cite_cell(name, codes == names.index(name))
            raise context.error(cited, "a plain number among percentages. Write them all alike")
    return [name and numbers.get(name, name) for name in names]


def _look_up(column: Categories, numbers: Sequence[float], logical: bool = False) -> Numbers:
    return Numbers(np.array([*numbers, np.nan]).take(column.codes), logical)


def _parse(column: Categories, context: ColumnContext) -> list[float]:
    """The levels as numbers. A mark is read as grouping thousands only if the column proves it."""
    levels = column.levels
    marks = decimal_marks(levels)
    if len(marks) > 1:
        point, comma = (next(x for x in levels if decimal_marks([x]) == {mark}) for mark in ".,")
        fault = f"but {context.cite_first(column, point)}. Use one decimal mark throughout"
        raise context.error(context.cite_first(column, comma), fault)
    if not (marks or context.source.decimal_given):
        for level in levels:
            for sign, noun, other in ((",", "comma", "."), (".", "point", ",")):
                if sign in level and sign != context.source.decimal:
                    raise context.error(
                        context.cite_first(column, level),
                        f"where the {noun} could mark either decimals or thousands",
                        f'Give decimal="{sign}" if it marks decimals, or else decimal="{other}" '
                        f'(on the command line, --decimal "{sign}" or --decimal "{other}").',
                        correction="Save it with commas between values, points for decimals and "
                        "no marks for thousands.",
                    )
    mark = marks.pop() if marks else context.source.decimal or "."
    return [number for level in levels if (number := parse_number(level, mark)) is not None]
