"""The fitted equation, the coefficient table and the statistics of the fit."""

import math

import numpy as np

from logitreport.document import blocks
from logitreport.document.blocks import Header, Paragraph, Row, Section, Summand, Table
from logitreport.document.cells import Count, Number, PValue, Significant, joined
from logitreport.document.wording import Text
from logitreport.results import required
from logitreport.sections.context import Context

_MOST_SUMMANDS = 60
PROFILE_DECIMALS = 3


def equation(context: Context) -> Section:
    model, parts = context.results.model, [*_equation(context), _coefficients(context)]
    results: dict[str, object] = {"coefficients": model.coefficients}
    if (found := model.likelihoods) and (test := model.null_test):
        results["fit"] = found._asdict() | {f"null_{k}": v for k, v in test._asdict().items()}
        parts.append(_statistics(context))
    return Section("model", context.say("equation.title"), tuple(parts), results)


def figures_needed(context: Context) -> int:
    """The fewest significant figures with which the profiles' sums come out as printed."""
    rows, _ = context.results.profiles.design_rows
    rows, beta = rows[np.isfinite(rows).all(axis=1)], context.results.equation.values
    exact = np.round(rows @ beta, PROFILE_DECIMALS)
    for figures in range(4, 15):
        rounded = np.vectorize(lambda x, n=figures: float(f"{x:.{n}g}"), otypes=[float])
        if (np.round(rounded(rows) @ rounded(beta), PROFILE_DECIMALS) == exact).all() and (
            len(rows) or (rounded(beta) == beta).all() or figures >= 6
        ):
            break
    return figures


def _equation(context: Context) -> list[blocks.Block]:
    design, names, say = context.info.design, context.names, context.say
    beta = context.results.equation
    if design.width > _MOST_SUMMANDS:
        return [Paragraph(say("equation.too_long", count=design.width))]
    figures = figures_needed(context)
    cells = [cell for term in design.terms for cell in term.cells()]
    summands = [
        Summand(
            size < 0,
            Significant(abs(size), figures),
            tuple(names.terms.factor(*each, bracketed=True) for each in cell),
        )
        for column, (size, cell) in enumerate(zip(beta.values.tolist(), cells, strict=True))
        if column not in beta.aliased
    ]
    summands += [
        Summand(False, "", (names.terms.factor(offset, None),)) for offset in design.offsets
    ]
    knots = [(each.text, each.basis.knots) for each in design.predictors if each.basis]
    bases = [(text, [*map(names.number, own)] if len(own) > 1 else []) for text, own in knots]
    key = say(
        "equation.key",
        indicators=any(each.levels for each in design.predictors),
        bases=bases,
        corrected=bool(context.info.options.prevalence),
    )
    return [blocks.Equation(tuple(summands)), Paragraph(key, role="note")]


def _coefficients(context: Context) -> Table:
    info, say, tested = context.info, context.say, context.info.has("intervals")
    kind = "chi" if info.inference == "likelihood" else "t" if info.clusters else "z"
    headers = [Header(say("equation.header", column="term"), "text")]
    titles = ("estimate", "error", kind) if tested else ("estimate",)
    headers += [Header(say("equation.header", column=title)) for title in titles]
    headers += [Header(say("styles.p_header", name=context.options.style))] if tested else []
    cells, rows = [cell for term in info.design.terms for cell in term.cells()], []
    table = context.results.model.coefficients.to_numpy().tolist()
    for cell, (estimate, error, statistic, p_value, low, high) in zip(cells, table, strict=True):
        label = " × ".join(context.names.terms.factor(*each) for each in cell)
        # Two figures of the standard error say how many decimals the estimate deserves.
        digits = int(np.clip(1 - math.floor(math.log10(error)), 3, 8)) if error > 0 else 3
        numbers: list[Text] = [Number(estimate, low, high, digits=digits)]
        numbers += [Number(error, digits=digits), Number(statistic), PValue(p_value)]
        if math.isnan(estimate):
            numbers = [say("names.not_estimable"), "", "", ""]
        elif not tested:
            numbers = [Significant(estimate, 10)]
        rows.append(Row((label or say("equation.intercept"), *numbers)))
    note = say("equation.intercept_note", corrected=context.results.equation.constant is not None)
    notes = (joined(context.method_note, note),)
    return Table("coefficients", say("equation.caption"), tuple(headers), tuple(rows), notes)


def _statistics(context: Context) -> Table:
    info, say, model = context.info, context.say, context.results.model
    found = required(model.likelihoods)._asdict()
    statistic, df, p_value = required(model.null_test)
    counts = {name: found.pop(name) for name in ("parameters", "iterations")}
    cells: dict[str, Text] = {k: Number(x, digits=1) for k, x in found.items() if math.isfinite(x)}
    if math.isfinite(statistic) and not math.isnan(p_value):
        stated = PValue(p_value, stated=True)
        cells["null"] = say("equation.null_test", statistic=statistic, df=df, p=stated)
    cells |= {name: Count(count) for name, count in counts.items() if count is not None}
    rows = (
        Row((say("equation.statistic", name=k, method=info.inference), cells[k])) for k in cells
    )
    grouped = info.outcome.grouped or bool(info.options.frequency_weights)
    note = say("equation.statistics_note", grouped=grouped, tested="null" in cells)
    first, second = (say("equation.header", column=each) for each in ("statistic", "value"))
    caption, headers = say("equation.statistics_caption"), (Header(first, "text"), Header(second))
    return Table("fit-statistics", caption, headers, tuple(rows), (note,))
