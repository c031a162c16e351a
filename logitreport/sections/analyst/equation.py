"""The fitted equation, the coefficient table and the statistics of the fit."""

import math

import numpy as np
import pandas as pd

from logitreport.estimands.coefficients import coefficients
from logitreport.estimands.predictions import encoded
from logitreport.estimands.likelihoods import likelihoods, null_test
from logitreport.document.blocks import (
    Block,
    Equation,
    Header,
    Paragraph,
    Row,
    Section,
    Summand,
    Table,
)
from logitreport.sections.context import Context

_MOST_SUMMANDS = 60
PROFILE_DECIMALS = 3


def equation(context: Context) -> Section:
    fitted, say = context.fitted, context.say
    table = coefficients(fitted)
    blocks = [*_equation(context), _coefficients(context, table)]
    results: dict[str, object] = {"coefficients": table}
    if fitted.totals is not None:
        statistic, df, p_value = null_test(fitted)
        results["fit"] = likelihoods(fitted)._asdict() | {
            "null_statistic": statistic,
            "null_df": df,
            "null_p_value": p_value,
        }
        blocks.append(_statistics(context))
    return Section(
        "model", say("equation.title", published=fitted.totals is None), tuple(blocks), results
    )


def figures_needed(context: Context) -> int:
    """The fewest significant figures with which the profiles' sums come out as printed."""
    rows, _ = encoded(context.fitted, context.profiles.table)
    rows, beta = rows[np.isfinite(rows).all(axis=1)], context.fitted.estimates.coefficients
    exact = np.round(rows @ beta, PROFILE_DECIMALS)
    for figures in range(4, 15):
        rounded = np.vectorize(lambda x, n=figures: float(f"{x:.{n}g}"), otypes=[float])
        if (np.round(rounded(rows) @ rounded(beta), PROFILE_DECIMALS) == exact).all() and (
            len(rows) or (rounded(beta) == beta).all() or figures >= 6
        ):
            break
    return figures


def _equation(context: Context) -> list[Block]:
    fitted, names, say = context.fitted, context.names, context.say
    design, beta = fitted.design, fitted.estimates.coefficients
    if design.width > _MOST_SUMMANDS:
        return [Paragraph(say("equation.too_long", count=design.width))]
    figures = figures_needed(context)
    cells = [cell for term in design.terms for cell in term.cells()]
    summands = [
        Summand(
            size < 0,
            context.style.significant(abs(size), figures),
            tuple(names.factor(*each, bracketed=True) for each in cell),
        )
        for column, (size, cell) in enumerate(zip(beta.tolist(), cells, strict=True))
        if column not in fitted.estimates.aliased
    ]
    summands += [Summand(False, "", (names.factor(offset, None),)) for offset in design.offsets]
    bases = [
        (
            each.text,
            [names.number(knot) for knot in each.basis.knots] if len(each.basis.knots) > 1 else [],
        )
        for each in design.predictors
        if each.basis is not None
    ]
    key = say(
        "equation.key",
        indicators=any(each.levels for each in design.predictors),
        bases=bases,
        risks=fitted.has_risks,
        corrected=fitted.options.prevalence is not None,
    )
    return [Equation(tuple(summands)), Paragraph(key, role="note")]


def _coefficients(context: Context, table: pd.DataFrame) -> Table:
    fitted, say, style = context.fitted, context.say, context.style
    cells = [cell for term in fitted.design.terms for cell in term.cells()]
    kind = "chi" if fitted.inference.method == "likelihood" else "t" if fitted.estimates.df else "z"
    titles = ["estimate", *(["error", kind] if context.has_intervals else [])]
    headers = [Header(say("equation.header", column="term"), "text")]
    headers += [Header(say("equation.header", column=title)) for title in titles]
    headers += [Header(style.p_header)] * context.has_intervals
    rows = []
    for cell, (estimate, error, statistic, p_value, low, high) in zip(
        cells, table.to_numpy().tolist(), strict=True
    ):
        label = " × ".join(context.names.factor(*each) for each in cell) or say(
            "equation.intercept"
        )
        # Two figures of the standard error say how many decimals the estimate deserves.
        digits = int(np.clip(1 - math.floor(math.log10(error)), 3, 8)) if error > 0 else 3
        numbers = [style.interval(estimate, low, high, digits), style.number(error, digits)]
        numbers += [style.number(statistic), style.p_value(p_value)]
        if math.isnan(estimate):
            numbers = [say("names.not_estimable"), "", "", ""]
        elif not context.has_intervals:
            numbers = [style.significant(estimate, 10)]
        rows.append(Row((label, *numbers)))
    note = say(
        "equation.intercept_note",
        corrected=fitted.estimates.constant is not None,
        risks=fitted.has_risks,
    )
    return Table(
        "coefficients",
        say("equation.caption"),
        tuple(headers),
        tuple(rows),
        (f"{context.method_note} {note}".strip(),),
    )


def _statistics(context: Context) -> Table:
    fitted, say, style = context.fitted, context.say, context.style
    found, (statistic, df, p_value) = likelihoods(fitted), null_test(fitted)
    cells = {
        name: style.number(getattr(found, name), 1)
        for name in ("log_likelihood", "deviance", "aic", "bic")
        if math.isfinite(getattr(found, name))
    }
    if math.isfinite(statistic) and not math.isnan(p_value):
        cells["null"] = say(
            "equation.null_test", statistic=statistic, df=df, p=style.p_statement(p_value)
        )
    cells |= {
        "parameters": style.count(found.parameters),
        "iterations": style.count(found.iterations),
    }
    method = fitted.inference.method
    rows = [
        Row((say("equation.statistic", name=name, method=method), text))
        for name, text in cells.items()
    ]
    note = say(
        "equation.statistics_note",
        weighted=bool(fitted.options.sampling_weights),
        grouped=fitted.outcome.grouped or bool(fitted.options.frequency_weights),
        firth=fitted.method == "firth",
        df=fitted.estimates.df if "null" in cells else None,
    )
    headers = (
        Header(say("equation.header", column="statistic"), "text"),
        Header(say("equation.header", column="value")),
    )
    return Table(
        "fit-statistics",
        say("equation.statistics_caption"),
        headers,
        tuple(rows),
        (note,) if note else (),
    )
