"""A model as readable, versioned JSON: its equation and its default results, and no rows."""

import hashlib
import json
import math
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from logitreport.analysis import coefficients, odds_ratios, statistics
from logitreport.sample.complete_cases import Flow
from logitreport.checks.diagnostics import linearity
from logitreport.estimands.descriptives import group_counts
from logitreport.estimands.effects import effects
from logitreport.estimators.coefficients import Estimates
from logitreport.estimators.fit import Fitted
from logitreport.estimators.maximum_likelihood import paths_among
from logitreport.sample.groups import Group
from logitreport.estimators.profile_likelihood import Inference
from logitreport.sample.outcome import Outcome
from logitreport.estimands.performance import apparent
from logitreport.sample.sample import Totals
from logitreport.sample.variables import Spread, Variable, variables
from logitreport.errors import DataError
from logitreport.checks.findings import Finding
from logitreport.formula.storage import design_from, design_record, node_from, node_record
from logitreport.options import ComparisonOptions, FitOptions, validated
from logitreport.version import __version__

FORMAT = "logitreport-model"
FORMAT_VERSION = 1
_FRAMES = {"linearity": "variable", "effects": None, "performance": "measure"}


def plain(value: Any) -> Any:
    """Strict JSON has no NaN or infinity, so those are written as {"number": "nan"}."""
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if hasattr(value, "_asdict"):
        return plain(value._asdict())
    if isinstance(value, dict):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    return (
        {"number": str(value)} if isinstance(value, float) and not math.isfinite(value) else value
    )


def _restored(record: dict[str, Any]) -> Any:
    is_number = len(record) == 1 and record.get("number") in ("nan", "inf", "-inf")
    return float(record["number"]) if is_number else record


def equation_record(fitted: Fitted) -> dict[str, Any]:
    """All that a prediction needs."""
    return {
        "design": design_record(fitted.design),
        "estimates": asdict(fitted.estimates),
        "variables": [asdict(variable) for variable in variables(fitted).values()],
    }


def _default_results(fitted: Fitted) -> tuple[dict[str, float], dict[str, Any]]:
    """Computed afresh, so that no profile which was asked about earlier ends up in the file."""
    if fitted.sample is not None:
        fitted = replace(fitted, inference=replace(fitted.inference, known={}))
    if fitted.totals is None:
        return {}, {}
    coefficients.coefficients(fitted)
    odds_ratios.ratio_table(fitted, odds_ratios.comparisons(fitted, ComparisonOptions()))
    coefficients.variable_tests(fitted)
    coefficients.term_tests(fitted)
    statistics.null_test(fitted)
    results = {
        "likelihoods": statistics.likelihoods(fitted),
        "fingerprint": statistics.fingerprint(fitted),
        "group_counts": group_counts(fitted),
        "performance": apparent(fitted).reset_index().to_dict("list"),
    }
    if fitted.sample is not None or "linearity" in fitted.results:
        results["linearity"] = linearity(fitted).reset_index().to_dict("list")
    if fitted.has_risks:
        results["effects"] = effects(fitted, {}).to_dict("list")
    return fitted.inference.known, results


def _checksum(text: str) -> str:
    """Of the content, so that reformatting the file does no harm."""
    content = json.loads(text, parse_int=float)
    content.pop("checksum", None)
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def to_json(fitted: Fitted) -> str:
    known, results = _default_results(fitted)
    outcome = fitted.outcome
    record = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "software": {"logitreport": __version__},
        "formula": fitted.formula,
        "options": asdict(replace(fitted.options, scheduler=None)),
        "method": fitted.method,
        "inference": fitted.inference.method,
        "terms": fitted.design.column_names,
        "outcome": vars(outcome) | {"expressions": [*map(node_record, outcome.expressions)]},
        "totals": fitted.totals,
        "findings": [asdict(finding) for finding in fitted.findings],
        "source": fitted.source,
        "labels": dict(fitted.labels),
        "knot_rank_error": fitted.knot_rank_error,
        **equation_record(fitted),
        "likelihood_results": known,
        "results": results,
    }
    record = plain(record)
    record["checksum"] = _checksum(json.dumps(record))
    return json.dumps(record, indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def read_model(path: Path) -> Fitted:
    damaged = DataError(
        f'"{path.name}" is damaged or was edited, so its numbers cannot be trusted. '
        "Restore the file, or save the model again."
    )
    try:
        text = path.read_text(encoding="utf-8-sig")
        record = json.loads(text, object_hook=_restored)
    except OSError as error:
        raise DataError(f'Cannot read "{path}": {error.strerror}. Check the path.') from None
    except (ValueError, RecursionError):
        raise damaged from None
    if not isinstance(record, dict) or record.get("format") != FORMAT:
        raise DataError(
            f'"{path.name}" is not a saved logitreport model. Write one with model.save.'
        )
    version = record.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise DataError(
            f'"{path.name}" has format version {version}, and this logitreport reads up to version '
            f"{FORMAT_VERSION}. Upgrade logitreport."
        )
    if record.get("checksum") != _checksum(text):
        raise damaged
    try:
        return replace(_fitted(record), inputs=paths_among(path))
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError):
        raise damaged from None


def _variable(record: dict[str, Any]) -> Variable:
    def value(given: Any) -> Any:
        return float(given) if type(given) is int else given

    typed: dict[str, Any] = {
        "levels": tuple(map(value, record["levels"])),
        "groups": tuple(Group(g["label"], value(g["value"])) for g in record["groups"]),
        "typical": value(record["typical"]),
        "spread": record["spread"] and Spread(**record["spread"]),
        "order": tuple(record["order"]),
        "numbers": tuple(map(float, record["numbers"])),
    }
    return Variable(**record | typed)


def _fitted(record: dict[str, Any]) -> Fitted:
    arrays: dict[str, Any] = {
        name: np.array(value, int if name == "aliased" else float)
        if isinstance(value, list)
        else value
        for name, value in record["estimates"].items()
    }
    inference = Inference(
        record["inference"], Estimates(**arrays), None, record["likelihood_results"]
    )
    results = record["results"] | {
        "variables": {v["name"]: _variable(v) for v in record["variables"]}
    }
    totals, outcome = record["totals"], record["outcome"]
    if totals is not None:
        totals = Totals(**totals | {"flow": Flow(**totals["flow"])})
        results["likelihoods"] = statistics.Likelihoods(**results["likelihoods"])
        results["group_counts"] = {
            k: np.array(v, float) for k, v in results["group_counts"].items()
        }
    for name, index in _FRAMES.items():
        if name in results:
            frame = pd.DataFrame(results[name])
            results[name] = frame.set_index(index) if index else frame
    return Fitted(
        record["formula"],
        validated(FitOptions, record["options"]),
        Outcome(**outcome | {"expressions": tuple(map(node_from, outcome["expressions"]))}),
        design_from(record["design"]),
        inference,
        record["method"],
        totals,
        findings=tuple(Finding(**finding) for finding in record["findings"]),
        source=record["source"],
        labels=record["labels"],
        knot_rank_error=record["knot_rank_error"],
        results=results,
    )
