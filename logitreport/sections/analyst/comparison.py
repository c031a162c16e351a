"""Several models in one table, with their fit and the tests between them."""

import math

import pandas as pd

from logitreport.analysis import side_by_side as analysis
from logitreport.estimands.odds_ratios import ratio_table
from logitreport.document.blocks import (
    Block,
    Callout,
    Document,
    Header,
    Paragraph,
    Row,
    Section,
    Table,
)
from logitreport.document.wording import Wording
from logitreport.errors import NotAvailableError
from logitreport.options import ReportOptions
from logitreport.sections.context import Context, make_context
from logitreport.sections.analyst.methods import software
from logitreport.sections.analyst.odds_ratios import ratio_text
from logitreport.checks.verdicts import Estimate


def comparison_document(
    models: analysis.Models, options: ReportOptions, wording: Wording
) -> Document:
    contexts = {label: make_context(fitted, options, wording) for label, fitted in models.items()}
    say = next(iter(contexts.values())).say
    callouts = [
        Callout(
            f"{label}: {say('overview.finding', code=finding.code)}",
            context.names.message(finding),
            finding.severity,
        )
        for label, context in contexts.items()
        for finding in context.findings
    ]
    codes = {label: [each.code for each in c.findings] for label, c in contexts.items()}
    sections = [Section("findings", "", tuple(callouts), {"codes": codes})] if callouts else []
    sections += [_odds_ratios(contexts, options), _fit(contexts)]
    return Document(
        options.title or say("side_by_side.title"), "", tuple(sections), software=software()
    )


def _odds_ratios(contexts: dict[str, Context], options: ReportOptions) -> Section:
    models = {label: context.fitted for label, context in contexts.items()}
    say = next(iter(contexts.values())).say
    cells: dict[str, dict[str, dict[str, str]]] = {}
    frames = {}
    for label, compared in analysis.shared_comparisons(models, options).items():
        context, names = contexts[label], contexts[label].names
        frames[label] = ratio_table(context.fitted, compared)
        for each, (_, row) in zip(compared, frames[label].iterrows(), strict=True):
            text = names.comparison(each)
            text = (
                say("odds_ratios.subgroup", comparison=text, given=names.given(each))
                if each.given
                else text
            )
            rows = cells.setdefault(names.variable(each.variable), {})
            rows.setdefault(text, {})[label] = ratio_text(context, Estimate.of(row))
    body = []
    for variable, rows in cells.items():
        body += [Row((variable, *[""] * len(models)), "group")] * (len(rows) > 1)
        for text, by_model in rows.items():
            name = (
                text
                if len(rows) > 1
                else say("odds_ratios.row", variable=variable, comparison=text)
            )
            body.append(
                Row(
                    (name, *(by_model.get(label, "") for label in models)),
                    "member" if len(rows) > 1 else "body",
                )
            )
    headers = (Header(say("participants.variable"), "text"), *map(Header, models))
    notes = [
        say(
            "side_by_side.model",
            name=label,
            formula=c.fitted.formula,
            event=c.names.event,
            level=c.level,
            method=c.method_note,
        )
        for label, c in contexts.items()
    ]
    table = Table("odds-ratios", say("side_by_side.caption"), headers, tuple(body), tuple(notes))
    return Section("odds-ratios", say("odds_ratios.title"), (table,), frames)


def _fit(contexts: dict[str, Context]) -> Section:
    models = {label: context.fitted for label, context in contexts.items()}
    first = next(iter(contexts.values()))
    say, style, found = first.say, first.style, analysis.fit_table(models)
    digits = {
        "n": 0,
        "n_events": 0,
        "parameters": 0,
        "log_likelihood": 1,
        "aic": 1,
        "bic": 1,
        "auc": 3,
    }
    rows = [
        Row(
            (
                say("side_by_side.statistic", name=name),
                *(style.number(x, places) for x in found[name]),
            )
        )
        for name, places in digits.items()
        if found[name].notna().any()
    ]
    headers = (Header(say("equation.header", column="statistic"), "text"), *map(Header, models))
    blocks: list[Block] = [
        Table("fit-statistics", say("equation.statistics_caption"), headers, tuple(rows))
    ]
    results: dict[str, pd.DataFrame] = {"statistics": found}
    try:
        results["tests"] = analysis.nested_tests(models)
    except NotAvailableError as refusal:
        blocks.append(Paragraph(say("side_by_side.refused", reason=str(refusal))))
    for test in results.get("tests", pd.DataFrame()).to_dict("records"):
        p_value = style.p_statement(test["p_value"]) if math.isfinite(test["p_value"]) else None
        method = models[test["larger"]].inference.method
        blocks.append(Paragraph(say("side_by_side.test", test=test, p=p_value, method=method)))
    return Section("fit", say("side_by_side.fit"), tuple(blocks), results)
