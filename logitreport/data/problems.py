"""Says what is wrong with the data, with options that mend it and can be pasted."""

import json
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from logitreport.data.levels import in_formula, sort_levels
from logitreport.data.names import fold
from logitreport.data.numerals import spell
from logitreport.data.table import ColumnRequest
from logitreport.errors import DataError

Value = str | float
_MOST_PROBLEMS = 20
_LONGEST_ADVICE = 600


@dataclass(frozen=True)
class Problem:
    """One fault, and the additions to the options that would mend it."""

    fault: str
    advice: str = ""
    """The remedy, if it needs an option or a change of formula, which new rows cannot have."""
    column: str = ""
    correction: str = ""
    """A change to the file that can take the place of `skip_rows`, `sheet` or the like."""
    summary: str = ""
    """The message without the column and the advice, for a comment beside the fix."""
    missing: tuple[Value, ...] = ()
    recode: Mapping[str, tuple[Value, ...]] = field(default_factory=dict)
    skip_rows: tuple[int, ...] = ()
    unusable: str = ""
    """What the column holds, such as "dates", if it can only be left out of the formula."""
    absent: bool = False
    """The data have no such column."""
    needs_consent: bool = False
    """Only the user can know if the fix is right, so a starter spec has it as a comment."""

    @property
    def message(self) -> str:
        return f"{self.fault} {self.advice}".rstrip()

    @property
    def mendable(self) -> bool:
        return bool(self.missing or self.recode or self.skip_rows) and not self.needs_consent


def to_skip(fault: str, rows: Sequence[int], otherwise: str = "") -> Problem:
    """Rows that hold no data. `otherwise` ends the advice, and says what to do if they are real."""
    them = "such rows" if len(rows) > 1 else "it"
    advice = f'Leave {them} out with "skip_rows"{otherwise}.'
    correction = f"Remove {them} from the data."
    return Problem(fault, advice, correction=correction, summary=fault, skip_rows=tuple(rows))


class ProblemsError(DataError):
    """All the `problems` that were seen. The keywords in `options` mend those that can be."""

    def __init__(self, problems: Sequence[Problem], request: ColumnRequest | None = None) -> None:
        self.problems, self._request = tuple(problems), request or ColumnRequest(())
        self.options = mending_options(problems, self._request)
        super().__init__(_message(self.problems, self.options, self._request))

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        # The error must survive the trip back from a worker process.
        return type(self), (self.problems, self._request)


def refuse(problems: Sequence[Problem], request: ColumnRequest) -> None:
    if problems:
        raise ProblemsError(problems, request)


def problems_in(error: DataError, column: str = "") -> tuple[Problem, ...]:
    if isinstance(error, ProblemsError):
        return error.problems
    return (Problem(str(error), column=column),)


def mended(request: ColumnRequest, problems: Iterable[Problem]) -> ColumnRequest:
    """The request with the options that the problems ask for."""
    missing, recode, rows = dict(request.missing), dict(request.recode), set(request.skip_rows)
    added: dict[str, dict[str, tuple[Value, ...]]] = {}
    for problem in problems:
        rows.update(problem.skip_rows)
        if problem.missing:
            name = _spelling_in(missing, problem.column)
            missing[name] = (*missing.get(name, ()), *problem.missing)
        if problem.recode:
            added[problem.column] = _combined(added.get(problem.column, {}), problem.recode)
    for column, recoding in added.items():
        # The order of new values can become that of the levels, which a repair should not change.
        ordered = {new: recoding[new] for new in sort_levels(recoding)}
        name = _spelling_in(recode, column)
        recode[name] = _combined(recode.get(name, {}), ordered)
    return replace(request, missing=missing, recode=recode, skip_rows=tuple(sorted(rows)))


def _combined(
    first: Mapping[str, Sequence[Value]], then: Mapping[str, tuple[Value, ...]]
) -> dict[str, tuple[Value, ...]]:
    """One recoding with the effect of two in turn, in which no new value changes again."""
    earlier, later = (
        {spell(old): new for new, olds in each.items() for old in olds} for each in (first, then)
    )
    both: dict[str, tuple[Value, ...]] = {}
    for name, olds in (*first.items(), *then.items()):
        new = name and earlier.get(name, name)
        while later.get(new, new) != new:
            new = later[new]
        both[new] = tuple(dict.fromkeys((*both.get(new, ()), *olds)))
    return both


def _spelling_in(option: Mapping[str, object], column: str) -> str:
    if column in option:
        return column
    return next((name for name in option if fold(name) == fold(column)), column)


def mending_options(problems: Sequence[Problem], request: ColumnRequest) -> dict[str, Any]:
    """Each option that has to change, whole, so that it can replace the one that was given."""
    given, new = _as_options(request), _as_options(mended(request, problems))
    return {key: value for key, value in new.items() if value != given[key]}


def _as_options(request: ColumnRequest) -> dict[str, Any]:
    return {
        "skip_rows": spans(request.skip_rows),
        "missing": {name: _plain(codes) for name, codes in request.missing.items()},
        "recode": {
            name: {value: _plain(olds) for value, olds in recoding.items()}
            for name, recoding in request.recode.items()
        },
    }


def _plain(values: Iterable[Value]) -> list[Value]:
    return [int(x) if isinstance(x, float) and x.is_integer() else x for x in values]


def spans(rows: Sequence[int]) -> list[int | str]:
    """Ascending row numbers, with runs of four or more written as "40-45"."""
    starts = [at for at, row in enumerate(rows) if not at or row != rows[at - 1] + 1]
    items: list[int | str] = []
    for start, end in zip(starts, [*starts[1:], len(rows)], strict=False):
        items += [f"{rows[start]}-{rows[end - 1]}"] if end - start > 3 else rows[start:end]
    return items


def as_toml(value: object) -> str:
    """JSON's text and numbers are TOML's too."""
    return json.dumps(value, ensure_ascii=False)


def toml_lines(table: Mapping[str, object]) -> list[str]:
    """Nested tables take dotted keys, to which more lines can be added later."""
    lines = []
    for key, value in table.items():
        name = key if re.fullmatch("[A-Za-z0-9_-]+", key) else as_toml(key)
        if isinstance(value, Mapping):
            lines += [f"{name}.{line}" for line in toml_lines(value)]
        else:
            lines.append(f"{name} = {as_toml(value)}")
    return lines


def spec_changes(options: Mapping[str, Any], request: ColumnRequest) -> list[str]:
    """The lines that a spec lacks, and comments that name the lines which they replace."""
    before = _as_options(request)
    old = dict.fromkeys(toml_lines({key: before[key] for key in options if before[key]}))
    new = dict.fromkeys(toml_lines(options))
    added = [line for line in new if line not in old]
    return added + [f"# Remove: {line}" for line in old if line not in new]


def in_shell(word: str) -> str:
    """Double quotes work on Windows too, but elsewhere they do not guard every character."""
    quoted = shlex.quote(word)
    return quoted if quoted == word or re.search(r'["$`\\!]', word) else f'"{word}"'


def _as_flags(options: Mapping[str, Any]) -> list[str]:
    def cells(values: Iterable[Value]) -> str:
        texts = (spell(value).replace('"', '""') for value in values)
        return ",".join(f'"{text}"' if re.search('[,"=]', text) else text for text in texts)

    flags = [("skip-rows", cells(options["skip_rows"]))] if "skip_rows" in options else []
    flags += [("missing", f"{k}={cells(v)}") for k, v in options.get("missing", {}).items()]
    flags += [
        ("recode", f"{name}[{new}]={cells(olds)}")
        for name, recoding in options.get("recode", {}).items()
        for new, olds in recoding.items()
    ]
    return [f"--{flag} {in_shell(value)}" for flag, value in flags]


def _message(
    problems: Sequence[Problem], options: Mapping[str, Any], request: ColumnRequest
) -> str:
    paragraphs = [_worded(problem, request) for problem in problems[:_MOST_PROBLEMS]]
    if len(problems) > 1:
        numbered = (f"{number}. {text}" for number, text in enumerate(paragraphs, 1))
        cut = f" Here are the first {_MOST_PROBLEMS}." * (len(problems) > _MOST_PROBLEMS)
        paragraphs = [f"The data have {len(problems):,} problems.{cut}", *numbered]
    unusable = [in_formula(problem.column) for problem in problems if problem.unusable]
    if unusable and request.everything:
        shell = " (in a shell, put it in single quotes)" * ("`" in "".join(unusable))
        paragraphs.append(f"End the formula{shell} with:\n  - {' - '.join(unusable)}")
    if request.new_rows and options.keys() & {"missing", "recode"}:
        paragraphs.append(
            'New rows are read with the "missing" and "recode" of the fit. To leave the data as '
            "they are, fit the model again with those values listed there."
        )
    elif options and not request.new_rows:
        paragraphs.append(_advice(options, request))
    return "\n\n".join(paragraphs)


def _worded(problem: Problem, request: ColumnRequest) -> str:
    """The fault, with a remedy that is open to whoever made this request."""
    if not (request.new_rows and problem.advice) or (request.file_options and problem.correction):
        return problem.message
    return f"{problem.fault} {problem.correction or 'Correct the data.'}"


def _advice(options: Mapping[str, Any], request: ColumnRequest) -> str:
    python = ", ".join(f"{key}={as_python(value)}" for key, value in options.items())
    spec = spec_changes(options, request)
    ways = {"In a spec, above the first [heading]": spec}
    if len(python) <= _LONGEST_ADVICE:
        flags = " ".join(_as_flags(options))
        ways = {"In Python": [python], **ways, "On the command line": [flags]}
    elif sum(map(len, spec)) > _LONGEST_ADVICE:
        return (
            'The options that do this are long. "logitreport init DATA" writes them into a spec, '
            'and in Python this error holds them as "options".'
        )
    blocks = ("\n  ".join([f"{way}:", *lines]) for way, lines in ways.items())
    return "\n".join(["If that is right for your data, use these options.", *blocks])


def as_python(value: object) -> str:
    if isinstance(value, Mapping):
        return f"{{{', '.join(f'{as_toml(k)}: {as_python(v)}' for k, v in value.items())}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(as_python, value))}]"
    return repr(value) if isinstance(value, bool) else as_toml(value)
