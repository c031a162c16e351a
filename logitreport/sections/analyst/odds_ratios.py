"""The main table of crude and adjusted odds ratios, and their plots."""

import math
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Literal, NamedTuple

from logitreport.document.blocks import Block, Figure, Header, Paragraph, Row, Section, Table
from logitreport.document.cells import PValue, Ratio, joined
from logitreport.document.wording import Text
from logitreport.plots.curves import Band, ratio_plot
from logitreport.plots.forest import ForestRow, forest_plot, pages
from logitreport.results import Contrast, Estimate, available, estimates_in
from logitreport.sections.context import Context

_MOST_FOREST_ROWS = 120
_MOST_CURVES = 6
Crude = Mapping[tuple[str, str], Text]
"""The cells of the crude odds ratios, by variable and contrast."""


class Line(NamedTuple):
    """A row of the table, and of the forest plot if it has an estimate or heads some."""

    label: Text
    role: Literal["body", "group", "member"] = "member"
    counts: Text = ""
    crude: Text = ""
    adjusted: Text = ""
    p_value: Text = ""
    estimate: Estimate | None = None


def odds_ratios(context: Context, *, brief: bool = False) -> Section | None:
    """`brief` leaves out the crude ratios and the figures."""
    results, say, known = context.results, context.say, context.variables
    title, notes = say("odds_ratios.title"), list[Block]()
    if lacking := [n for n, each in known.items() if each.continuous and n not in results.ratios]:
        labels = context.names.variables(lacking)
        note = say("odds_ratios.no_values", variables=labels, example=lacking[0])
        notes.append(Paragraph(note, role="note"))
    if not results.ratios:
        return Section("odds-ratios", title, tuple(notes)) if notes else None
    frames, crude, marked = {"adjusted": results.odds_ratios}, {}, False
    frames["variable_tests"] = results.model.variable_tests
    if results.facts["adjusted"] and not brief and available(table := results.crude_ratios):
        frames["crude"], other = table, table["method"] != context.info.method
        keys = zip(table["variable"], table["comparison"], strict=True)
        for key, estimate, is_other in zip(keys, estimates_in(table), other, strict=True):
            cell = ratio_cell(context, estimate)
            crude[key] = joined(cell, "†", between="") if is_other else cell
        marked = bool(other.any())
    lines = _lines(context, crude)
    blocks = [_table(context, lines, marked), *notes]
    if brief:
        return Section("odds-ratios", title, tuple(blocks))
    if len(lines) <= _MOST_FOREST_ROWS:
        blocks += forest_figures(context, lines)
    else:
        blocks.append(Paragraph(say("odds_ratios.no_forest", most=_MOST_FOREST_ROWS), role="note"))
    for name in results.odds_ratios.dropna(subset="estimate")["variable"].unique():
        if known[name].kind == "curved" and known[name].spread:
            blocks.append(ratio_figure(context, name))
    return Section("odds-ratios", title, tuple(blocks), frames)


def ratio_cell(context: Context, ratio: Estimate) -> Text:
    if math.isnan(ratio.value):
        return context.say("names.not_estimable")
    return context.say("odds_ratios.fixed") if ratio[:3] == (1, 1, 1) else Ratio(*ratio[:3])


def contrast_label(context: Context, contrast: Contrast) -> Text:
    """Names a contrast without its variable: per 10 years, at sex = female."""
    text, given = context.names.comparison(contrast), context.names.subgroup(contrast.given)
    return context.say("odds_ratios.subgroup", comparison=text, given=given) if given else text


def _lines(context: Context, crude: Crude) -> list[Line]:
    return [line for name in context.results.ratios for line in _of_variable(context, name, crude)]


def _of_variable(context: Context, name: str, crude: Crude) -> Iterator[Line]:
    names, say, results = context.names, context.say, context.results
    variable, ratios = context.variables[name], results.ratios[name]
    tested = context.info.has("intervals")
    p_value = PValue(results.model.variable_tests["p_value"][name]) if tested else ""
    given = ratios[0].contrast.given
    overall = {each.contrast.overall: None if given else each.estimate for each in ratios}

    def line(label: Text, each: Contrast, counts: Text = "") -> Line:
        cell = "" if (ratio := overall[each]) is None else ratio_cell(context, ratio)
        return Line(label, "member", counts, crude.get((name, each.label), ""), cell, "", ratio)

    # A curve's joint test says nothing of any one contrast, so it has a heading to itself.
    if variable.kind == "affine" and len(ratios) == 1 and not given:
        (only,) = overall
        text = say(
            "odds_ratios.row", variable=names.variable(name), comparison=names.comparison(only)
        )
        yield line(text, only)._replace(role="body", p_value=p_value)
        return
    yield Line(names.variable(name), "group", p_value=p_value)
    if groups := variable.groups:
        counts: list[Text] = [""] * len(groups)
        if counted := results.model.group_counts:
            counts = [say("odds_ratios.counts", events=e, size=e + o) for e, o in counted[name].T]
        reference = say("styles.reference", name=context.options.style)
        has_crude = any((name, each.label) in crude for each in overall)
        first = Line(
            names.group(name, groups[0]), "member", counts[0], reference if has_crude else ""
        )
        yield first if given else first._replace(adjusted=reference, estimate=Estimate(1, 1, 1))
        for each, count in zip(overall, counts[1:], strict=True):
            yield line(names.group(name, each.high), each, count)
    else:
        plain = (line(names.comparison(each), each) for each in overall)
        yield from (each for each in plain if each.crude or each.adjusted)
    for contrast, estimate, *_ in ratios if given else ():
        cell = ratio_cell(context, estimate)
        yield Line(contrast_label(context, contrast), adjusted=cell, estimate=estimate)
    if math.isfinite(interaction := ratios[0].interaction_p_value):
        label = say("odds_ratios.interaction", modifiers=names.variables(dict(given)))
        yield Line(label, p_value=PValue(interaction))


def _heading(context: Context) -> Text:
    kind = "adjusted" if context.results.facts["adjusted"] else ""
    return context.say("odds_ratios.header", kind=kind)


def _table(context: Context, lines: list[Line], has_other_method: bool) -> Table:
    say, at = context.say, context.options.at
    headers = {
        "label": context.first_header,
        "counts": Header(say("odds_ratios.counts_header")),
        "crude": Header(say("odds_ratios.header", kind="crude")),
        "adjusted": Header(_heading(context)),
        "p_value": Header(say("styles.p_header", name=context.options.style)),
    }
    shown = [field for field in headers if any(getattr(line, field) for line in lines)]
    curved = any(c.kind == "values" and c.variable not in at for c in context.results.contrasts)
    note = say("odds_ratios.note", crude="crude" in shown, tests="p_value" in shown, curved=curved)
    other = say("odds_ratios.other_method", firth=not context.results.facts["firth"])
    return Table(
        "odds-ratios",
        say("odds_ratios.caption"),
        tuple(headers[field] for field in shown),
        tuple(Row(tuple(getattr(line, field) for field in shown), line.role) for line in lines),
        (joined(note, context.method_note), other if has_other_method else ""),
    )


def forest_figures(context: Context, lines: list[Line] | None = None) -> list[Figure]:
    """The table's `lines` are broken into pages. Without them, there is one figure of all."""
    say, text = context.say, context.text
    rows = [
        ForestRow(
            text(line.label), line.role, text(line.adjusted), line.estimate and line.estimate[:3]
        )
        for line in lines or _lines(context, {})
        if line.role == "group" or line.estimate is not None
    ]
    words = {"heading": text(_heading(context)), "axis": context.words("odds_ratios.axis")}
    return [
        Figure(
            "forest" + (f"-{number + 1}" if number else ""),
            say("odds_ratios.forest_caption", continued=number > 0),
            say("odds_ratios.forest_alt"),
            partial(forest_plot, context.wording.style, rows, part, **words),
        )
        for number, part in enumerate(pages(rows) if lines else [slice(None)])
    ]


def ratio_figure(context: Context, name: str) -> Figure:
    names, bands = context.names, []
    for given in context.results.subgroups(name)[:_MOST_CURVES] or [()]:
        reference, columns = context.results.ratio_curve(name, given)
        bands.append(Band(", ".join(names.subgroup(given)), *columns))
    values = {"variable": names.variable(name), "reference": names.value(name, reference)}
    axes = names.with_unit(name), context.words("odds_ratios.axis")
    drawn = ratio_plot, bands, reference, *axes
    return context.figure(f"odds-ratio-{names.slug(name)}", "odds_ratios.curve_", *drawn, **values)
