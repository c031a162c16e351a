"""Writes the text of a spec to start from, for a fitted model or for a file alone."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from logitreport.commands.listing import WIDTH, column_table, possible_outcomes
from logitreport.data.inventory import FEW_VALUES, ColumnSummary, Inventory
from logitreport.data.levels import in_formula
from logitreport.data.problems import (
    Problem,
    as_toml,
    mended,
    mending_options,
    spec_changes,
    toml_lines,
)
from logitreport.data.table import ColumnRequest
from logitreport.estimands.profiles import typical
from logitreport.estimators.fit import Fit

_STARTER = """\
# Build with: logitreport build {name}
# Paths are relative to this file. To use a setting, remove the "# " before it.

{settings}

# Keys go above the first [heading], or they become part of that table.
{suggestions}
# style = "default"  # or "jama", "nejm", "lancet"
{tables}
[[outputs]]
path = {html}

# Unrounded results, from which "logitreport build --check" says what has changed.
[[outputs]]
path = {results}

# [[outputs]]
# path = {summary}
# audience = "clinician"

# For "logitreport predict".
# [[outputs]]
# path = {model}
# save_model = true
"""
_OUTPUTS = {"html": ".html", "results": ".json", "summary": "-summary.md", "model": "-model.json"}
_MOST_PREDICTORS = 5


def for_model(path: Path, settings: Mapping[str, object], fit: Fit) -> str:
    known = {name: each for name, each in fit.variables.items() if each.kind != "offset"}
    factors = {n: v.groups[0].label for n, v in known.items() if v.kind == "categorical"}
    usual = {k: v for k, v in typical(fit).items() if k in known and v is not None}
    tables: dict[str, Mapping[str, object]] = {
        "labels": {name: name.replace("_", " ") for name in known},
        "units": {name: "units" for name, each in known.items() if each.continuous},
        "profiles": {"Typical": usual} if usual else {},
    }
    suggested = {"reference": factors, "exposure": next(iter(known), None)}
    return _text(path, toml_lines(settings), _unset(suggested, settings), tables)


def for_file(
    path: Path, settings: Mapping[str, Any], inventory: Inventory, request: ColumnRequest
) -> str:
    """The formula is a first guess. The fixes are for all columns, so that any can join it."""
    outcome = next(iter(possible_outcomes(inventory)), None)
    predictors = _predictors(inventory, outcome)
    fixes = [problem for problem in inventory.problems if problem.mendable]
    options = {**settings, **mending_options(fixes, request)}
    missing, recode = options.pop("missing", {}), options.pop("recode", {})
    skipped = {"skip_rows": options.pop("skip_rows")} if "skip_rows" in options else {}

    lines = [*_formula(outcome, predictors, "event" in options), *toml_lines(options), ""]
    lines += _commented(column_table(inventory, most=500))
    if skipped:
        lines += ["", *_explained(x for x in fixes if x.skip_rows), *toml_lines(skipped)]
    for name in {**missing, **recode}:
        own = {"missing": missing, "recode": recode}
        lines += ["", *_explained(x for x in fixes if x.column == name)]
        lines += toml_lines({key: {name: each[name]} for key, each in own.items() if name in each})
    fixed = mended(request, fixes)
    others = [problem for problem in inventory.problems if not problem.mendable]
    for name in dict.fromkeys(problem.column for problem in others):
        found = [problem for problem in others if problem.column == name]
        changes = spec_changes(mending_options(found, fixed), fixed)
        lines += ["", *_explained(found), *_commented(changes)]

    suggested = {
        "reference": {x.name: x.counts[0][0] for x in predictors if x.kind == "categories"},
        "exposure": predictors[0].name if predictors else None,
    }
    tables: dict[str, Mapping[str, object]] = {
        "labels": {x.name: x.label or x.name.replace("_", " ") for x in predictors},
        "units": {x.name: "units" for x in predictors if x.kind == "number"},
    }
    return _text(path, lines, _unset(suggested, settings), tables)


def _predictors(inventory: Inventory, outcome: ColumnSummary | None) -> list[ColumnSummary]:
    """The first few columns that would cost few rows and few parameters."""
    usable = [
        entry
        for entry in inventory.entries
        if entry is not outcome
        and entry.missing is not None
        and 5 * entry.missing < inventory.rows
        and len(entry.counts) != 1
        and len(entry.counts) <= FEW_VALUES
        and "`" not in entry.name
    ]
    return usable[:_MOST_PREDICTORS]


def _formula(
    outcome: ColumnSummary | None, predictors: Sequence[ColumnSummary], has_event: bool
) -> list[str]:
    right = " + ".join(in_formula(entry.name) for entry in predictors) or "1"
    if outcome is None:
        return ["# Write the outcome before the ~.", f"# formula = {as_toml(f'outcome ~ {right}')}"]
    lines = [
        "# This is a first guess. Choose the outcome and the predictors from the columns below.",
        f"formula = {as_toml(f'{in_formula(outcome.name)} ~ {right}')}",
    ]
    if not (outcome.names_event or outcome.as_outcome or has_event):
        lines += ["# Say which value is the event:"]
        lines += [f"# event = {as_toml(value)}" for value, _ in outcome.counts]
    return lines


def _explained(problems: Iterable[Problem]) -> list[str]:
    texts = ((x.summary if x.mendable else "") or x.message for x in problems)
    return _commented(line for text in texts for line in textwrap.wrap(text, WIDTH - 2))


def _commented(lines: Iterable[str]) -> list[str]:
    """TOML allows no control characters in a comment."""
    return [f"# {''.join(c if c.isprintable() else ' ' for c in line)}" for line in lines]


def _unset(suggested: Mapping[str, object], settings: Mapping[str, object]) -> dict[str, object]:
    given = {"title": "Logistic regression", **suggested}
    return {key: value for key, value in given.items() if value and key not in settings}


def _text(
    path: Path,
    settings: Sequence[str],
    suggested: Mapping[str, object],
    tables: Mapping[str, Mapping[str, object]],
) -> str:
    below: list[str] = []
    for heading, table in tables.items():
        below += ["", *_commented([f"[{heading}]", *toml_lines(table)])] * bool(table)
    return _STARTER.format(
        name=as_toml(path.name)[1:-1],
        settings="\n".join(settings),
        suggestions="\n".join(_commented(toml_lines(suggested))),
        tables="".join(f"{line}\n" for line in below),
        **{key: as_toml(f"out/{path.stem}{ending}") for key, ending in _OUTPUTS.items()},
    )
