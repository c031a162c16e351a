"""The findings of a fit. A sound analysis has none."""

import numpy as np

from logitreport.estimators.profile_likelihood import Inference
from logitreport.sample.prepare import Prepared
from logitreport.sample.sample import Chunk, Sample
from logitreport.data.table import Floats, Numbers
from logitreport.engine.separation import Separation
from logitreport.checks.findings import Finding
from logitreport.formula.design import Design, Term
from logitreport.formula.evaluate import as_categories, evaluate, two_values
from logitreport.rows.source import add

EVENTS_PER_PARAMETER = 10
SERIOUS_EVENTS_PER_PARAMETER = 5
SPARSE_BELOW = 5
DROPPED_SHARE = 0.1
SERIOUS_DROPPED_SHARE = 0.3
FEW_CLUSTERS = 30
SERIOUSLY_FEW_CLUSTERS = 10


def diagnose(prepared: Prepared, inference: Inference) -> tuple[Finding, ...]:
    design, totals, estimates = prepared.recipe.design, prepared.sample.totals, inference.estimates
    findings = []
    separation = inference.fit.separation if inference.fit else None
    if separation:
        terms = _separating_terms(separation, design)
        values = {
            "kind": "completely" if separation.complete else "quasi-completely",
            "cause": separation_cause(separation, prepared.sample, design),
            "variables": [n for n in design.variables if any(n in t.variables for t in terms)],
        }
        findings.append(Finding("separation", "serious", values))
    if len(estimates.aliased):
        columns = [design.column_names[index] for index in estimates.aliased]
        findings.append(Finding("aliasing", "warning", {"columns": columns}))
    parameters = design.width - len(estimates.aliased) - design.intercept
    rarer = min(totals.events, totals.others)
    if rarer < EVENTS_PER_PARAMETER * parameters:
        serious = rarer < SERIOUS_EVENTS_PER_PARAMETER * parameters
        counts = {
            "count": rarer,
            "rarer": "events" if rarer == totals.events else "non-events",
            "parameters": parameters,
            "ratio": np.floor(10 * rarer / parameters) / 10,
        }
        findings.append(Finding("few_events", "serious" if serious else "warning", counts))
    sparse = [
        f"{name} = {level} ({events:,.0f} of {events + others:,.0f} had the event)"
        for name, levels in prepared.level_counts.items()
        for level, (events, others) in levels.items()
        # A level with none is told once, as separation.
        if min(events, others) < SPARSE_BELOW and (min(events, others) or not separation)
    ]
    if sparse:
        findings.append(
            Finding("sparse_levels", "warning", {"levels": sparse, "minimum": SPARSE_BELOW})
        )
    flow = totals.flow
    if (share := flow.incomplete / flow.rows) > DROPPED_SHARE:
        dropped = {
            "dropped": flow.incomplete,
            "total": flow.rows,
            "share": share,
            "variable": max(flow.missing, key=flow.missing.__getitem__),
        }
        serious = share > SERIOUS_DROPPED_SHARE
        findings.append(Finding("many_dropped", "serious" if serious else "warning", dropped))
    if estimates.df is not None and (clusters := estimates.df + 1) < FEW_CLUSTERS:
        serious = clusters < SERIOUSLY_FEW_CLUSTERS
        few = {"clusters": clusters, "minimum": FEW_CLUSTERS}
        findings.append(Finding("few_clusters", "serious" if serious else "warning", few))
    if estimates.unseen is not None:
        unmeasured = np.flatnonzero(np.isnan(estimates.errors(np.eye(design.width))))
        if names := [term.name for term in design.terms if np.isin(unmeasured, term.columns).any()]:
            findings.append(Finding("single_cluster", "warning", {"terms": names}))
    return tuple(findings)


def _separating_terms(separation: Separation, design: Design) -> list[Term]:
    terms = [term for term in design.terms if term.parts]
    return [terms[index] for index in separation.groups] or terms


def separation_cause(separation: Separation, sample: Sample, design: Design) -> list[str]:
    """The levels or cells that have only one outcome, or else the terms."""
    terms = _separating_terms(separation, design)
    cells = sample.chunks.sum(lambda chunk: tuple(_cells(term, chunk) for term in terms))
    causes: list[str] = []
    explained, others_needed = [], []
    for term, found in zip(terms, cells, strict=True):
        certain = [
            f"{name} ({'none' if others else 'all'} of {events + others:,.0f} had the event)"
            for name, (events, others) in sorted(found.items())
            if not (events and others)
        ]
        if (
            certain
            and "" not in found
            and len(found) <= 4 * max(len(term.columns), 1) * len(term.parts)
        ):
            causes += certain
            explained.append(term)
        else:
            others_needed.append(term)
    # A cell of an interaction is reached through its main effects, which are not causes for that.
    together = [
        term.name
        for term in others_needed
        if not any(term.predictors < other.predictors for other in (*explained, *others_needed))
    ]
    return [*causes, " together with ".join(together)] if together else causes


def _cells(term: Term, chunk: Chunk) -> dict[str, Floats]:
    """Events and non-events in each cell of a term. The empty name says that it has no cells."""
    columns = [evaluate(part.predictor.expression, chunk.table) for part in term.parts]
    if not len(chunk.table):
        return {}
    if any(isinstance(column, Numbers) and not two_values(column) for column in columns):
        return {"": np.ones(2)}
    factors = [as_categories(column) for column in columns]
    key = np.zeros(len(chunk.table), np.int64)
    for factor in factors:
        key = key * len(factor.levels) + factor.codes
    _, first, members = np.unique(key, return_index=True, return_inverse=True)
    counts = [np.bincount(members, each) for each in (chunk.event_counts, chunk.other_counts)]
    cells: dict[str, Floats] = {}
    for row, cell_counts in zip(first, np.column_stack(counts), strict=True):
        name = " and ".join(
            f"{part.predictor.text} = {factor.levels[factor.codes[row]]}"
            for part, factor in zip(term.parts, factors, strict=True)
        )
        cells[name] = add(cells.get(name), cell_counts)
    return cells
