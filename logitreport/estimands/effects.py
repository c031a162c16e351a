"""Absolute effects: risks standardised over the sample, their contrasts, and average slopes."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd

from logitreport.estimators.fit import Fitted
from logitreport.sample.groups import Group
from logitreport.estimands.odds_ratios import at_value, quartile_pair
from logitreport.estimands.predictions import risk_contrasts
from logitreport.estimands.profiles import table_of
from logitreport.sample.sample import Chunk
from logitreport.sample.variables import Variable, modifiers, variables
from logitreport.data.table import Floats, Numbers
from logitreport.engine.likelihood import risk
from logitreport.formula.calculus import derivative, term_derivatives
from logitreport.formula.design import Design
from logitreport.formula.encode import encode, offset_of
from logitreport.formula.evaluate import evaluate

VOCABULARY = ("estimate", "std_error", "statistic", "p_value", "conf_low", "conf_high")
Average = Callable[[Chunk, Floats, Floats], tuple[Floats, Floats]]
"""From a chunk, its log-odds and its weights: weighted sums, and their gradients."""


def _risks(
    design: Design, beta: Floats, variable: Variable, groups: Sequence[Group], alone: Floats | None
) -> Average:
    """Everyone's risk had the variable been in each group. `alone` is its columns, if fixed."""
    terms = design.terms_using(variable.name)
    used = [column for term in terms for column in term.columns]
    own = np.zeros(len(beta))
    own[used] = beta[used]
    settings = variable.column([group.value for group in groups])

    def average(chunk: Chunk, log_odds: Floats, weights: Floats) -> tuple[Floats, Floats]:
        rest = log_odds - chunk.x.combine(own)
        totals, gradients = np.empty(len(groups)), np.empty((len(groups), len(beta)))
        step = 1 if alone is None else 8
        for start in range(0, len(groups), step):
            part = slice(start, start + step)
            if alone is None:
                table = chunk.table.with_columns(
                    {variable.name: settings.take(np.full(len(rest), start))}
                )
                x = encode(terms, table)
                new, old = offset_of(design, table), offset_of(design, chunk.table)
                shift = 0 if new is None or old is None else new - old
                chance = risk(rest + x.combine(beta[used]) + shift)[None]
            else:
                chance = risk(rest + (alone[part] @ beta[used])[:, None])
            totals[part] = chance @ weights
            chance *= 1 - chance
            chance *= weights
            gradients[part] = chunk.x.sums(chance)
            gradients[part, used] = (
                x.sums(chance) if alone is None else alone[part] * chance.sum(axis=1)[:, None]
            )
        return totals, gradients

    return average


def _slope(design: Design, beta: Floats, name: str) -> Average:
    """The mean of p(1 − p) times the derivative of the log-odds."""
    terms = [each for term in design.terms_using(name) for each in term_derivatives(term, name)]
    used = np.array([column for term in terms for column in term.columns], int)
    offsets = [derivative(offset.expression, name) for offset in design.offsets]
    fixed = not any(term.variables for term in terms)

    def average(chunk: Chunk, log_odds: Floats, weights: Floats) -> tuple[Floats, Floats]:
        x = encode(terms, chunk.table.take(slice(1)) if fixed else chunk.table)
        steepness = x.combine(beta[used])
        for offset in offsets:
            column = evaluate(offset, chunk.table)
            assert isinstance(column, Numbers)
            steepness = steepness + column.values
        chance = risk(log_odds)
        variance = chance * (1 - chance) * weights
        gradient = chunk.x.sums(variance * (1 - 2 * chance) * steepness)
        np.add.at(gradient, used, x.sums(np.full(len(x), variance.sum()) if fixed else variance))
        return np.array([(variance * steepness).sum()]), gradient[None]

    return average


def _table(
    fitted: Fitted, settings: Mapping[str, Sequence[Group]], sloped: Sequence[str]
) -> pd.DataFrame:
    sample, design, estimates = (
        fitted.rows("A new absolute effect"),
        fitted.design,
        fitted.estimates,
    )
    beta, totals, known = estimates.coefficients, sample.totals, variables(fitted)
    averages: dict[tuple[str, str], Average] = {}
    for name, groups in settings.items():
        alone = None
        if not modifiers(design, name) and not any(name in o.variables for o in design.offsets):
            table = table_of(fitted, [{name: group.value} for group in groups])
            alone = encode(design.terms_using(name), table).to_array()
        averages[name, "risk"] = _risks(design, beta, known[name], groups, alone)
    averages |= {(name, "slope"): _slope(design, beta, name) for name in sloped}

    def sums(chunk: Chunk) -> dict[tuple[str, str], tuple[Floats, Floats]]:
        log_odds = chunk.log_odds(beta) - totals.oversampling
        weights = np.add(*totals.population(chunk)) / totals.individuals
        with np.errstate(all="ignore"):
            return {key: average(chunk, log_odds, weights) for key, average in averages.items()}

    found = sample.chunks.sum(sums)
    rows: list[tuple[object, ...]] = []

    def add_rows(name: str, measure: str, labels: Sequence[str], table: dict[str, Floats]) -> None:
        numbers = np.column_stack([table[column] for column in VOCABULARY])
        numbers[~np.isfinite(numbers[:, 0])] = np.nan
        rows.extend(
            (name, label, measure, *row)
            for label, row in zip(labels, numbers.tolist(), strict=True)
        )

    with np.errstate(all="ignore"):
        for name in known:
            if groups := settings.get(name, ()):
                risks, gradients = found[name, "risk"]
                add_rows(
                    name,
                    "risk",
                    [group.label for group in groups],
                    _risk_limits(fitted, risks, gradients),
                )
                labels = [f"{group.label} vs {groups[0].label}" for group in groups[1:]]
                for measure, table_ in risk_contrasts(fitted, risks, gradients).items():
                    add_rows(name, measure, labels, table_)
            if name in sloped:
                slope, gradients = found[name, "slope"]
                # A variable that acts only in jumps has no slope, which is not a slope of zero.
                usable = estimates.estimable(gradients) & gradients.any()
                slope = np.where(usable, slope, np.nan)
                add_rows(
                    name, "slope", ["per 1"], estimates.wald(slope, estimates.errors(gradients))
                )
    return pd.DataFrame(rows, columns=["variable", "comparison", "measure", *VOCABULARY])


def _risk_limits(fitted: Fitted, risks: Floats, gradients: Floats) -> dict[str, Floats]:
    """On the logit scale, so that they stay between 0 and 1. No test makes sense for a risk."""
    estimates = fitted.estimates
    risks, errors = (
        np.where(estimates.estimable(gradients), risks, np.nan),
        estimates.errors(gradients),
    )
    logit = estimates.wald(np.log(risks / (1 - risks)), errors / (risks * (1 - risks)))
    limits = {name: risk(logit[name]) for name in ("conf_low", "conf_high")}
    nothing = np.full(len(risks), np.nan)
    return {
        "estimate": risks,
        "std_error": errors,
        "statistic": nothing,
        "p_value": nothing,
        **limits,
    }


def _defaults(fitted: Fitted) -> pd.DataFrame:
    known = [each for each in variables(fitted).values() if each.kind != "offset"]
    settings = {each.name: each.groups or [*map(at_value, quartile_pair(each))] for each in known}
    return _table(fitted, settings, [each.name for each in known if each.continuous])


def effects(fitted: Fitted, at: Mapping[str, Sequence[float]]) -> pd.DataFrame:
    """A continuous variable has its slope, and risks at its quartiles or at the values in `at`."""
    fitted.require_risks("Absolute effects")
    table = fitted.remembered("effects", _defaults)
    if not at:
        return table
    chosen = _table(fitted, {name: [*map(at_value, values)] for name, values in at.items()}, ())
    table = pd.concat([chosen, table[~table["variable"].isin(at) | (table["measure"] == "slope")]])
    order = {name: position for position, name in enumerate(variables(fitted))}
    return table.sort_values(
        "variable", key=lambda names: names.map(order), kind="stable", ignore_index=True
    )


def marginal_effects(fitted: Fitted, at: Mapping[str, Sequence[float]]) -> pd.DataFrame:
    """As `effects`, without the risks at quartiles that nobody asked for."""
    table = effects(fitted, at)
    unasked = [
        name for name, each in variables(fitted).items() if each.continuous and name not in at
    ]
    return table[~table["variable"].isin(unasked) | (table["measure"] == "slope")].reset_index(
        drop=True
    )
