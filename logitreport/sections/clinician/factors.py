"""What goes with higher or lower risk, as bars by level and grids of two variables."""

import re

from logitreport.document.blocks import Bars, Block, Header, Paragraph, Row, Section
from logitreport.document.cells import Capitalised, Count, joined
from logitreport.document.wording import Text
from logitreport.results import Cell, Group, Panel
from logitreport.sections.clinician import answer, words
from logitreport.sections.clinician.frequencies import Scale
from logitreport.sections.context import Context


def _panels(scale: Scale) -> list[Panel]:
    """Puts the exposure first, and then what makes most difference."""
    found, exposure = scale.factors, scale.context.options.exposure
    panels, crossed = list(found.grids), {name for each in found.grids for name in each.names}
    for name in scale.context.results.predictors:
        if name not in crossed and (panel := found.single(name)):
            trend = found.trend(name)
            is_wanted = not answer.pair(scale) if name == exposure else trend != "unclear"
            panels += [panel] if is_wanted and trend != "unknown" else []
    return sorted(panels, key=lambda each: (exposure not in each.names, -found.strength(each)))


def factors(scale: Scale) -> Section | None:
    context, found, say = scale.context, scale.factors, scale.say
    panels, exposure = _panels(scale), context.options.exposure
    shown = list(dict.fromkeys(name for each in panels for name in each.names))
    trends = {x: found.trend(x) for x in context.results.predictors if x not in (*shown, exposure)}
    # A finding says that the chance does change with these, in a way that the model misses.
    for name in (
        x for f in context.results.findings if f.code == "misfit" for x in f.values["variables"]
    ):
        trends.pop(name, None)
    if not (panels or trends):
        return None
    # Odds ratios have a reference each, so they do not compare across panels.
    shared = found.are_risks and _longest(panels)
    blocks: list[Block] = [_bars(scale, each, shared or _longest([each])) for each in panels]
    rest = []
    for trend in dict.fromkeys(sorted(trends.values())):
        variables = words.labels(context, (name for name in trends if trends[name] == trend))
        rest.append(say("trend", variables=variables, trend=trend, again=True))
    single = [each.names[0] for each in panels if not each.columns]
    rest.append(answer.reversal(scale, [name for name in single if name != exposure]))
    blocks.append(Paragraph(joined(*rest)))
    if panels:
        blocks.insert(0, Paragraph(_key(scale, panels), role="note"))
    results = {
        "unclear": [name for name in trends if not found.is_clear(name)],
        "by_level": [record for each in panels for record in _records(scale, each)],
    }
    return Section("factors", say("factors_title"), tuple(blocks), results)


def _longest(panels: list[Panel]) -> float:
    cells = (cell for panel in panels for row in panel.rows.values() for cell in row)
    return max((cell.estimate.value for cell in cells if cell.known), default=0) or 1


def _key(scale: Scale, panels: list[Panel]) -> Text:
    """Says how to read the bars."""
    context, found, options = scale.context, scale.factors, scale.context.options
    held = {}
    if not found.are_risks:
        others = (
            x for p in panels for n in p.names for x in found.modifiers(n) if x not in p.names
        )
        held = {name: context.variables[name].typical for name in others}
    elif not found.are_averages and len(context.variables) > 1:
        held = context.results.typical or {}
    shown = {name for each in panels for name in each.names}
    causes = shown & {options.exposure or ""} if options.randomised else set()
    return joined(
        scale.say("risks_key" if found.are_risks else "odds_key"),
        scale.say("held", settings=words.settings(context, held)) if held else "",
        scale.say("links", apart=words.labels(context, causes)) if shown - causes else "",
    )


def _level(context: Context, name: str, group: Group) -> str:
    """Any unit is in the heading."""
    if context.variables[name].groups:
        text, unit = words.group(context, name, group), context.options.units.get(name)
        # After a 1, the unit may have lost its plural.
        return re.sub(f"\xa0{re.escape(unit.removesuffix('s'))}s?", "", text) if unit else text
    return context.names.number(float(group.value or 0), name)


def _heading(context: Context, name: str) -> Text:
    return Capitalised(context.names.with_unit(name))


def _bars(scale: Scale, panel: Panel, longest: float) -> Bars:
    context, are_risks = scale.context, scale.factors.are_risks
    name, across = panel.names[0], panel.names[-1]

    def text(cell: Cell) -> Text:
        if not cell.known:
            return scale.say("too_few" if cell.too_few else "not_known")
        if cell.reference:
            return scale.say("reference")
        return scale.cell(cell.estimate) if are_risks else scale.ratio_cell(cell.estimate)

    headers = [
        Header(_level(context, across, each), group=_heading(context, across))
        for each in panel.columns
    ] or [Header(scale.say("curve_axis" if are_risks else "odds_axis"))]
    counts = {"shown": Count(len(panel.rows)), "total": Count(len(panel.rows) + panel.omitted)}
    notes = [
        scale.say("omitted", by_size=panel.by_size, **counts) if panel.omitted else "",
        answer.rarity(scale, name, panel.rows),
        answer.rarity(scale, across, panel.columns),
    ]
    return Bars(
        "by-" + "-and-".join(map(context.names.slug, panel.names)),
        scale.say("by", variables=words.labels(context, panel.names), odds=not are_risks),
        (Header(_heading(context, name), "text"), *headers),
        tuple(Row((_level(context, name, x), *map(text, own))) for x, own in panel.rows.items()),
        tuple(filter(None, notes)),
        tuple(
            tuple(round(cell.estimate.value / longest, 3) if cell.known else 0 for cell in own)
            for own in panel.rows.values()
        ),
    )


def _records(scale: Scale, panel: Panel) -> list[dict[str, object]]:
    """Gives a panel's numbers, unrounded, for a results file."""
    columns = [f"{panel.names[-1]} = {each.label}" for each in panel.columns] or [""]
    return [
        {"measure": "risk" if scale.factors.are_risks else "odds_ratio", "variable": panel.names[0]}
        | {"comparison": group.label, "given": given}
        | dict(zip(("estimate", "conf_low", "conf_high"), cell.estimate, strict=False))
        for group, cells in panel.rows.items()
        for given, cell in zip(columns, cells, strict=True)
    ]
