"""Unadjusted odds ratios: each variable alone, with its own transforms, on the same rows."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from logitreport.estimands.descriptives import group_counts
from logitreport.estimators.fit import Fitted
from logitreport.estimators.maximum_likelihood import infer, method_of
from logitreport.estimands.odds_ratios import Comparison, ratio_table
from logitreport.estimands.profiles import table_of
from logitreport.sample.sample import Chunk, Sample
from logitreport.sample.variables import variables
from logitreport.errors import FitError
from logitreport.formula.design import Design
from logitreport.formula.encode import encode
from logitreport.rows.source import Threads


def _sample(fitted: Fitted, name: str, design: Design) -> Sample | None:
    """None where it would take many more passes over rows that are not in memory."""
    sample, groups = fitted.rows("Crude odds ratios"), variables(fitted)[name].groups
    if groups and not design.offsets and fitted.inference.method != "robust":
        # The counts by group say all that the rows do.
        table = table_of(fitted, [{name: group.value} for group in groups])
        events, others = group_counts(fitted)[name]
        chunk = Chunk(encode(design.terms, table), events, others, None, table, events, others)
        return replace(sample, chunks=Threads([chunk]), stored_rows=len(groups))
    if not sample.chunks.in_memory:
        return None
    redesigned = sample.redesigned(design)
    return replace(redesigned, chunks=redesigned.chunks.keep())


def crude_ratios(fitted: Fitted, compared: Sequence[Comparison]) -> pd.DataFrame:
    """One row for each distinct comparison, subgroups aside, that has a crude estimate."""
    tables = []
    for name in dict.fromkeys(each.variable for each in compared):
        design = fitted.design.alone(name)
        if not design.products or (sample := _sample(fitted, name, design)) is None:
            continue
        # Under method="firth" a crude model is penalised too; under "ml" it may have no estimate.
        try:
            inference = infer(sample, design, fitted.options)
        except FitError:
            continue
        own = {"variables": variables(fitted)}
        model = replace(fitted, design=design, inference=inference, sample=sample, results=own)
        pairs = dict.fromkeys(each._replace(given=()) for each in compared if each.variable == name)
        tables.append(ratio_table(model, list(pairs)).assign(method=method_of(inference)))
    if not tables:
        return pd.DataFrame(
            columns=["variable", "comparison", "estimate", "conf_low", "conf_high", "method"]
        )
    return pd.concat(tables, ignore_index=True).drop(columns=["given", "interaction_p_value"])
