"""Words what `logitreport init DATA` prints: the columns, possible outcomes and problems."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import replace

from logitreport.data.inventory import FEW_VALUES, ColumnSummary, Inventory

WIDTH = 100
_MOST_COLUMNS = 60
_MOST_PROBLEMS = 30
_OUTCOME_WORDS = re.compile(
    r"outcome|event|death|died|dead|mortal|surviv|readmi|relaps|recur|complicat|respon|infect"
    r"|disease|status|^(?:y|case|target)$",
    re.IGNORECASE,
)


def possible_outcomes(inventory: Inventory) -> list[ColumnSummary]:
    """The likeliest first: by its name, by holding yes and no, and then by standing last."""
    found = [entry for entry in reversed(inventory.entries) if entry.can_be_outcome]
    return sorted(
        found,
        key=lambda x: (not _OUTCOME_WORDS.search(x.name), not (x.names_event or x.as_outcome)),
    )


def with_outcome_problems(inventory: Inventory) -> Inventory:
    """The likeliest outcome goes into the spec, so its faults as an outcome count too."""
    more = [x for outcome in possible_outcomes(inventory)[:1] for x in outcome.as_outcome]
    return replace(inventory, problems=[*inventory.problems, *more])


def listing(inventory: Inventory) -> str:
    entries, problems = inventory.entries, inventory.problems
    size = f"{counted(inventory.rows, 'row')} and {counted(len(entries), 'column')}"
    mendable = any(x.mendable or x.missing for x in problems)
    title = f"{inventory.source} has {size}{', shown here with the proposed fixes' * mendable}."
    outcomes = [entry.name for entry in possible_outcomes(inventory)]
    paragraphs = [
        title,
        "\n".join(column_table(inventory)),
        textwrap.fill(f"Possible outcomes: {_shortened(outcomes, 3 * WIDTH)}", WIDTH)
        if outcomes
        else "No column has just two values. An outcome can also be a test, as in score > 10 ~ age,"
        "\nor counts, as in cbind(events, non_events) ~ age.",
        f"{counted(len(problems), 'problem')}:" if problems else "No problems were found.",
    ]
    paragraphs += (
        textwrap.fill(f"{number}. {problem.message}", WIDTH, subsequent_indent="   ")
        for number, problem in enumerate(problems[:_MOST_PROBLEMS], 1)
    )
    if len(problems) > _MOST_PROBLEMS:
        paragraphs.append(f"The spec has the other {len(problems) - _MOST_PROBLEMS:,}.")
    return "\n\n".join(paragraphs)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def column_table(inventory: Inventory, most: int = _MOST_COLUMNS) -> list[str]:
    numbers: dict[str, list[str]] = {}
    for number, problem in enumerate(inventory.problems, 1):
        numbers.setdefault(problem.column, []).append(str(number))
    rows = [("Column", "Type", "Values", "Missing", "Problem" * bool(inventory.problems))]
    rows += [
        (
            x.name,
            x.kind,
            _values(x),
            _missing(x, inventory.rows),
            ", ".join(numbers.get(x.name, ())),
        )
        for x in inventory.entries[:most]
    ]
    widths = [min(max(map(len, cells)), 46) for cells in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    rest = len(inventory.entries) - most
    return lines + [f"... and {counted(rest, 'more column')}"] * (rest > 0)


def _values(entry: ColumnSummary) -> str:
    if entry.range and not 0 < len(entry.counts) <= 4:
        few = f", {len(entry.counts)} values" * bool(entry.counts)
        return f"{entry.range[0]:.6g} to {entry.range[1]:.6g}{few}"
    if len(entry.counts) > FEW_VALUES:
        return _shortened([value[:24] for value, _ in entry.counts], 32)
    return _shortened([f"{value[:24]} ({count:,})" for value, count in entry.counts], 36)


def _shortened(items: Sequence[str], width: int) -> str:
    shown = list(items[:1])
    for item in items[1:]:
        if len(", ".join([*shown, item])) > width + 8 * (len(shown) + 1 == len(items)):
            return f"{', '.join(shown)}, {len(items) - len(shown):,} more"
        shown.append(item)
    return ", ".join(shown)


def _missing(entry: ColumnSummary, rows: int) -> str:
    if not entry.missing:
        return ""
    share = entry.missing / rows
    return f"{entry.missing:,} ({'<1%' if share < 0.01 else f'{share:.0%}'})"
