"""A model as readable, versioned JSON: its equation and its default results, and no rows."""

import hashlib
import json
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.polynomial.chebyshev import chebfit, chebpts1

from logitreport.checks.findings import Finding
from logitreport.errors import DataError
from logitreport.estimands import coefficients
from logitreport.estimands.contrasts import contrasts
from logitreport.estimands.descriptives import GroupCounts
from logitreport.estimands.likelihoods import Likelihoods
from logitreport.estimands.odds_ratios import ratio_table
from logitreport.estimands.support import Support
from logitreport.estimators.coefficients import Coefficients
from logitreport.estimators.degrees_of_freedom import Satterthwaite
from logitreport.estimators.estimates import critical_value
from logitreport.estimators.fit import Fit
from logitreport.estimators.info import ModelInfo
from logitreport.estimators.pooled import PooledFit
from logitreport.estimators.profile_likelihood import ProfileLikelihood
from logitreport.formula.storage import design_from, design_record, node_from, node_record
from logitreport.options import ContrastOptions, DesignOptions, validated
from logitreport.results.migrations import upgraded
from logitreport.results.model import ModelResults, StoredResults, available
from logitreport.sample.chunks import Totals
from logitreport.sample.complete_cases import Flow
from logitreport.sample.groups import End, Group
from logitreport.sample.imputation.cells import ImputationInfo
from logitreport.sample.outcome import Outcome
from logitreport.sample.subset import Exclusion
from logitreport.sample.variables import Spread, Variable
from logitreport.storage import plain, read_versioned, untagged
from logitreport.version import __version__

FORMAT = "logitreport-model"
FORMAT_VERSION = 2
_SAVED = [each.name for each in fields(Coefficients) if each.name != "naive_root"]
_FRAMES = {"performance": "measure", "linearity": "variable", "effects": None}
_FRAMES |= {"nonlinearity": "variable", "random_effects": "measure", "by_level": None}


def _critical_values(fit: Fit) -> dict[str, Any]:
    """The script has no t distribution, so it gets log t as a Chebyshev series in 2 / df − 1."""
    level, own = fit.info.options.level, fit.satterthwaite
    if own is None and not isinstance(fit, PooledFit):
        return {"critical": critical_value(level, fit.info.df)}
    nodes = chebpts1(31)
    series = chebfit(nodes, np.log(critical_value(level, 2 / (nodes + 1))), len(nodes) - 1)
    found = {"series": series} | ({"axes": own.axes, "shares": own.shares} if own else {})
    if isinstance(fit, PooledFit):
        complete = None if own else fit.complete_df(np.empty((0, fit.design.width)))
        pooled = {"between": fit.between, "imputations": fit.imputations, "complete_df": complete}
        return found | {"pooled": pooled}
    return found


def calculator_record(fit: Fit) -> dict[str, Any]:
    """Takes from a saved model's record what the calculator's script needs."""
    beta, design = fit.coefficients, fit.design
    if fit.dropped:
        # The calculator does not ask for what the lasso dropped.
        design = design.within([name for name in design.variables if name not in fit.dropped])
        kept = [fit.design.column_names.index(name) for name in design.column_names]
        beta = replace(beta, values=beta.values[kept], null=beta.null[kept])
    return {
        "design": design_record(design),
        "estimates": {"coefficients": beta.values, "root": beta.root, "null": beta.null}
        | {"unseen": beta.unseen, "nearly_null": beta.nearly_null, **_critical_values(fit)}
        | ({} if beta.sd is None else {"sd": beta.sd, "mixture": beta.link.mixture}),
        "variables": [
            {key: getattr(each, key) for key in ("name", "holds", "order", "numbers")}
            for each in fit.variables.values()
            if each.name not in fit.dropped
        ],
    }


def _ask_default_tables(fit: Fit) -> None:
    coefficients.coefficients(fit)
    ratio_table(fit, contrasts(fit, ContrastOptions()))
    for tests in (coefficients.variable_tests, coefficients.term_tests, coefficients.null_test):
        tests(fit)


def _degrees_of_freedom(fit: Fit) -> dict[str, Any] | None:
    """Holds the default tables' own, and the sums over clusters that bound all others."""
    if (own := fit.satterthwaite) is None:
        return None
    if own.solve:
        own = replace(own, answers={})
        _ask_default_tables(replace(fit, satterthwaite=own))
    return {"axes": own.axes, "shares": own.shares, "answers": own.answers}


def _satterthwaite(record: dict[str, Any]) -> Satterthwaite:
    axes, shares = (np.array(record[name], float) for name in ("axes", "shares"))
    return Satterthwaite(axes, shares, None, record["answers"])


def _likelihood_results(fit: Fit) -> dict[str, float]:
    """Answers the default tables afresh, so that no profile that was asked about is saved."""
    if fit.profile is None or fit.profile.maximum is None:
        return fit.profile.answers if fit.profile else {}
    fresh = replace(fit.profile, answers={})
    _ask_default_tables(replace(fit, profile=fresh))
    return fresh.answers


def _results(model: ModelResults) -> dict[str, Any]:
    found = {name: getattr(model, name) for name in StoredResults._fields}
    return {
        name: (each.reset_index() if _FRAMES[name] else each).to_dict("list")
        if name in _FRAMES
        else each
        for name, each in found.items()
        if available(each)
    }


def _checksum(record: dict[str, Any]) -> str:
    """It is of the content, so that reformatting the file does no harm."""
    content = json.loads(json.dumps(record), parse_int=float)
    content.pop("checksum", None)
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def to_json(model: ModelResults) -> str:
    fit, info, beta = model.fit, model.info, dict(vars(model.fit.coefficients))
    beta = {name: beta[name] for name in _SAVED}
    outcome = vars(info.outcome) | {"expressions": [*map(node_record, info.outcome.expressions)]}
    record = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "software": {"logitreport": __version__},
        "formula": info.formula,
        "options": replace(info.options, scheduler=None),
        "method": info.method,
        "inference": info.inference,
        "terms": fit.design.column_names,
        "outcome": outcome,
        "criteria": {name: node_record(each) for name, each in info.criteria.items()},
        "totals": info.totals,
        "clusters": info.clusters,
        "limits": info.limits,
        "imputation": info.imputation,
        "about": info.about,
        "history": info.history,
        "min_count": info.min_count,
        "findings": model.findings,
        "source": info.file,
        "labels": info.labels,
        "knot_rank_error": info.knot_rank_error,
        "design": design_record(fit.design),
        "estimates": {"coefficients": beta.pop("values"), **beta}
        | {"level": info.options.level, "df": info.df}
        | ({"between": fit.between} if isinstance(fit, PooledFit) else {}),
        "variables": list(fit.variables.values()),
        "likelihood_results": _likelihood_results(fit),
        "degrees_of_freedom": _degrees_of_freedom(fit),
        "results": _results(model),
    }
    record = plain(record)
    record["checksum"] = _checksum(record)
    return json.dumps(record, indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def read_model(path: Path) -> ModelResults:
    remedy = "Restore the file, or write one with model.save."
    record = read_versioned(path, FORMAT, FORMAT_VERSION, "saved logitreport model", remedy)
    try:
        if record["checksum"] == _checksum(record):
            return from_json(json.dumps(record))
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError):
        pass
    raise DataError(
        f'"{path.name}" is damaged or was edited, so its numbers cannot be trusted. {remedy}'
    )


def from_json(text: str) -> ModelResults:
    record = upgraded(json.loads(text, object_hook=untagged))
    options, outcome = validated(DesignOptions, record["options"]), record["outcome"]
    totals, estimates = record["totals"], record["estimates"]
    info = ModelInfo(
        record["formula"],
        options,
        Outcome(**outcome | {"expressions": tuple(map(node_from, outcome["expressions"]))}),
        design_from(record["design"]),
        totals=totals and Totals(**totals | {"flow": _flow(totals["flow"])}),
        df=estimates["df"],
        file=record["source"],
        **{key: record[key] for key in ("method", "inference", "clusters", "labels", "limits")},
        knot_rank_error=record["knot_rank_error"],
        imputation=record.get("imputation") and ImputationInfo(**record["imputation"]),
        about=record.get("about", {}),
        min_count=record.get("min_count"),
        history=tuple(record.get("history", ())),
        criteria={name: node_from(each) for name, each in record.get("criteria", {}).items()},
    )
    arrays: dict[str, Any] = {
        name: np.array(value, int if name == "aliased" else float)
        for name, value in estimates.items()
        if isinstance(value, list)
    }
    profile = ProfileLikelihood(options.level, None, record["likelihood_results"])
    kind = partial(PooledFit, between=estimates["between"]) if "between" in estimates else Fit
    fit = kind(
        info,
        Coefficients(
            arrays.pop("coefficients"), arrays.pop("root", None), sd=estimates.get("sd"), **arrays
        ),
        profile=profile if info.inference == "likelihood" else None,
        described={each["name"]: _variable(each) for each in record["variables"]},
        satterthwaite=record["degrees_of_freedom"] and _satterthwaite(record["degrees_of_freedom"]),
    )
    findings = tuple(Finding(**finding) for finding in record["findings"])
    return ModelResults(fit, findings, _stored(record["results"]) if totals else None)


def _flow(record: dict[str, Any]) -> Flow:
    exclusions = [Exclusion(**each) for each in record.get("exclusions") or ()]
    return Flow(**record)._replace(exclusions=exclusions or None)


def _stored(record: dict[str, Any]) -> StoredResults:
    frames: dict[str, Any] = dict.fromkeys(_FRAMES)
    for name in _FRAMES.keys() & record.keys():
        frame, index = pd.DataFrame(record[name]), _FRAMES[name]
        frames[name] = frame.set_index(index) if index else frame
    counts = {
        name: GroupCounts(*(np.array(each[key], float) for key in GroupCounts._fields))
        for name, each in record["group_counts"].items()
    }
    cells = {name: [*map(tuple, each)] for name, each in record.get("peopled_cells", {}).items()}
    frames["support"] = Support(**record["support"]) if "support" in record else None
    return StoredResults(
        Likelihoods(**record["likelihoods"]), record["fingerprint"], counts, cells, **frames
    )


def _variable(record: dict[str, Any]) -> Variable:
    def value(given: Any) -> Any:
        return float(given) if type(given) is int else given

    def piece(given: Any) -> Any:
        return tuple(end and End(**end) for end in given) if isinstance(given, list) else given

    groups = (
        Group(each["label"], value(each["value"]), tuple(map(piece, each["pieces"])))
        for each in record["groups"]
    )
    typed: dict[str, Any] = {
        "levels": tuple(map(value, record["levels"])),
        "groups": tuple(groups),
        "typical": value(record["typical"]),
        "spread": record["spread"] and Spread(**record["spread"]),
        **{key: tuple(record[key]) for key in ("order", "untied", "centiles", "inner")},
        "numbers": tuple(map(float, record["numbers"])),
    }
    return Variable(**record | typed)
