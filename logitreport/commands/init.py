"""`logitreport init`. The model is fitted first, so that the starter is known to build."""

import json
import os
import re
from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path

from logitreport.commands.console import Exit, tell, tell_findings
from logitreport.commands.flags import FIT_FLAGS, options_from
from logitreport.errors import OptionError, OutputError
from logitreport.model import fit
from logitreport.sample.variables import Variable
from logitreport.saving import path_of, save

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


def run(given: Namespace) -> Exit:
    path, data = Path(given.output), path_of(given.data)
    if path.suffix.lower() != ".toml":
        raise OutputError(f'A spec is saved as .toml, not as "{path}".')
    if os.path.lexists(path):
        raise OutputError(f'"{path}" exists already. Remove it, or name another file with -o.')
    if "~" in given.data[1:] and "~" not in given.formula:
        raise OptionError("The data file comes first, then the formula. Swap them.")
    options = options_from(given, FIT_FLAGS)
    model = fit(given.formula, data, **options)
    tell_findings(("", finding) for finding in model.findings)
    settings = {"formula": given.formula, "data": _seen_from(path.parent, data), **options}
    text = _starter(path, settings, model._fit.variables)
    save([{path: text.encode()}], [data])
    tell(f'Wrote {path}. Next, run "logitreport build {path}".')
    return Exit.DONE


def _seen_from(folder: Path, data: Path) -> str:
    home, target = folder.resolve(), data.parent.resolve() / data.name
    return Path(os.path.relpath(target, home) if home.drive == target.drive else target).as_posix()


def _starter(path: Path, settings: Mapping[str, object], known: Mapping[str, Variable]) -> str:
    known = {name: each for name, each in known.items() if each.kind != "offset"}
    factors = {n: v.groups[0].label for n, v in known.items() if v.kind == "categorical"}
    suggested = {
        "title": "Logistic regression",
        "reference": factors,
        "exposure": next(iter(known), None),
    }
    typical = {name: each.typical for name, each in known.items() if each.typical is not None}
    tables: dict[str, Mapping[str, object]] = {
        "labels": {name: name.replace("_", " ") for name in known},
        "units": {name: "units" for name, each in known.items() if each.continuous},
        "profiles": {"Typical": typical} if typical else {},
    }
    return _STARTER.format(
        name=_toml(path.name)[1:-1],
        settings=_lines(settings),
        suggestions=_lines({k: v for k, v in suggested.items() if v and k not in settings}, "# "),
        tables="".join(f"\n# [{k}]\n{_lines(v, '# ')}\n" for k, v in tables.items() if v),
        **{key: _toml(f"out/{path.stem}{ending}") for key, ending in _OUTPUTS.items()},
    )


def _lines(table: Mapping[str, object], prefix: str = "", between: str = "\n") -> str:
    return between.join(
        f"{prefix}{key if re.fullmatch('[A-Za-z0-9_-]+', key) else _toml(key)} = {_toml(value)}"
        for key, value in table.items()
    )


def _toml(value: object) -> str:
    """JSON's text, numbers and lists are TOML's too."""
    if isinstance(value, dict):
        return f"{{ {_lines(value, between=', ')} }}"
    return json.dumps(value, ensure_ascii=False)
