"""Several models in one table, with their fit and the tests between them."""

import math
from collections.abc import Mapping
from dataclasses import replace

from logitreport.document.blocks import Block, Document, Header, Paragraph, Row, Section, Table
from logitreport.document.cells import Count, Number, PValue, joined
from logitreport.document.wording import Text
from logitreport.results import ComparisonResults, Unavailable
from logitreport.sections.analyst.methods import software
from logitreport.sections.analyst.overview import callout
from logitreport.sections.analyst.ratio_lines import contrast_label, ratio_cell
from logitreport.sections.context import Context

_DIGITS = {"log_likelihood": 1, "aic": 1, "bic": 1, "auc": 3}


def comparison_document(results: ComparisonResults, contexts: Mapping[str, Context]) -> Document:
    first = next(iter(contexts.values()))
    found = [
        (label, callout(c, each)) for label, c in contexts.items() for each in c.results.findings
    ]
    callouts = tuple(replace(each, title=joined(f"{label}:", each.title)) for label, each in found)
    codes = {label: [each.code for each in c.results.findings] for label, c in contexts.items()}
    sections = [Section("findings", "", callouts, {"codes": codes})] if callouts else []
    sections += [_odds_ratios(first, contexts), _fit(first, results)]
    title = first.options.title or first.say("side_by_side.title")
    return Document(title, "", tuple(sections), software=software())


def _odds_ratios(first: Context, contexts: Mapping[str, Context]) -> Section:
    """Merges the rows of the models' own tables, by variable and by what they compare."""
    say, body = first.say, []
    cells: dict[tuple[str, str], dict[str, dict[str, Text]]] = {}
    for label, context in contexts.items():
        for name, ratios in context.results.ratios.items():
            rows = cells.setdefault((name, context.names.variable(name)), {})
            for contrast, estimate, *_ in ratios:
                row = rows.setdefault(context.text(contrast_label(context, contrast)), {})
                row[label] = ratio_cell(context, estimate)
    for (_, variable), rows in cells.items():
        body += [Row((variable, *[""] * len(contexts)), "group")] if len(rows) > 1 else []
        for text, row in rows.items():
            numbers = [row.get(label, "") for label in contexts]
            alone = say("odds_ratios.row", variable=variable, comparison=text)
            body.append(
                Row((text, *numbers), "member") if len(rows) > 1 else Row((alone, *numbers))
            )
    headers = (first.first_header, *map(Header, contexts))
    notes = tuple(
        c.say("side_by_side.model", name=label, formula=c.info.formula, method=c.method_note)
        for label, c in contexts.items()
    )
    table = Table("odds-ratios", say("side_by_side.caption"), headers, tuple(body), notes)
    frames = {label: context.results.odds_ratios for label, context in contexts.items()}
    return Section("odds-ratios", say("odds_ratios.title"), (table,), frames)


def _fit(first: Context, results: ComparisonResults) -> Section:
    say, found, tests, rows = first.say, results.statistics(), results.tests(), []
    for name, column in found.drop(columns="method").dropna(axis=1, how="all").items():
        cells = (Number(x, digits=_DIGITS[name]) if name in _DIGITS else Count(x) for x in column)
        rows.append(Row((say("side_by_side.statistic", name=name), *cells)))
    headers = Header(say("equation.header", column="statistic"), "text"), *map(Header, found.index)
    caption, title = say("equation.statistics_caption"), say("side_by_side.fit")
    blocks: list[Block] = [Table("fit-statistics", caption, headers, tuple(rows))]
    if isinstance(tests, Unavailable):
        blocks.append(Paragraph(say("side_by_side.refused", reason=tests)))
        return Section("fit", title, tuple(blocks), {"statistics": found})
    for test in tests.to_dict("records"):
        p_value = PValue(test["p_value"], stated=True) if math.isfinite(test["p_value"]) else None
        method = results.each[test["larger"]].info.inference
        blocks.append(Paragraph(say("side_by_side.test", test=test, p=p_value, method=method)))
    return Section("fit", title, tuple(blocks), {"statistics": found, "tests": tests})
