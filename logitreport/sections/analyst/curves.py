"""A logistic curve for each continuous predictor."""

import math
from functools import partial

import numpy as np

from logitreport.estimands.curves import Curve, curve, default_grouping
from logitreport.data.table import Floats
from logitreport.document.blocks import Block, Figure, Paragraph, Section
from logitreport.errors import NotAvailableError
from logitreport.plots.curves import Band, Mark, risk_plot
from logitreport.sections.context import Context
from logitreport.sections.slugs import slug

MOST_CURVES = 12


def curves(context: Context) -> Section | None:
    if not context.fitted.has_risks:
        return None
    known, exposure = context.variables, context.options.exposure
    continuous = sorted(
        (n for n, each in known.items() if each.continuous), key=lambda n: n != exposure
    )
    ranged = [
        n for n in continuous if (spread := known[n].spread) and spread.minimum < spread.maximum
    ]
    if any(each.typical is None for each in known.values()):
        ranged = []
    found = [
        curve(context.fitted, name, default_grouping(context.fitted, name, exposure))
        for name in ranged[:MOST_CURVES]
    ]
    drawn = {each.variable: each for each in found if _is_estimable(each)}
    blocks: list[Block] = [_figure(context, each) for each in drawn.values()]
    note = context.say(
        "curves.left_out",
        unknown=context.names.variables(name for name in continuous if name not in ranged),
        aliased=context.names.variables(c.variable for c in found if c.variable not in drawn),
        surplus=context.names.variables(ranged[MOST_CURVES:]),
    )
    blocks += [Paragraph(note, role="note")] if note else []
    columns = ["group", "value", "probability", "probability_low", "probability_high"]
    results = {
        name: c.points[columns][c.points.groupby("group").cumcount() % 10 == 0]
        for name, c in drawn.items()
    }
    title = context.say("curves.title")
    return Section("curves", title, tuple(blocks), {"curves": results}) if blocks else None


def _is_estimable(found: Curve) -> bool:
    return bool(found.points.groupby("group")["probability"].count().max() > 1)


def curve_figure(
    context: Context, name: str, by: str | None = None, *, choose: bool = True
) -> Figure:
    """Without `by`, the grouping is chosen for the user only if `choose`."""
    if by is None and choose:
        by = default_grouping(context.fitted, name, context.options.exposure)
    found = curve(context.fitted, name, by)
    if not _is_estimable(found):
        raise NotAvailableError(
            context.say("curves.left_out", aliased=[name], unknown=[], surplus=[])
        )
    return _figure(context, found)


def _turn(context: Context, name: str, x: Floats, risks: Floats) -> dict[str, object] | None:
    """The peak or trough that goes furthest beyond both ends."""
    ends = risks[[0, -1]]
    beyond = np.nan_to_num(np.maximum(risks - ends.max(), ends.min() - risks))
    if beyond[place := int(beyond.argmax())] < 1e-9:
        return None
    value, risk = context.names.value(name, float(x[place])), context.style.risk(risks[place])
    return {"peak": risks[place] > ends.max(), "value": value, "risk": risk}


def _figure(context: Context, found: Curve) -> Figure:
    names, style, name, by = context.names, context.style, found.variable, found.by
    bands = []
    for index, group in enumerate(found.groups):
        own = found.points[found.points["group"] == index]
        columns = (
            own[c].to_numpy()
            for c in ("value", "probability", "probability_low", "probability_high")
        )
        bands.append(Band(names.group(by, group) if by else "", *columns))
    marks = _marks(context, found)
    caption = context.say(
        "curves.caption",
        variable=names.variable(name),
        by=by and names.variable(by),
        held=names.settings(found.held),
        marked=bool(marks),
        hollow=not all(mark.on_curve for mark in marks),
        observed=found.observed is not None and len(found.observed) > 0,
        histogram=found.histogram is not None,
        spanned=name in context.spanned,
    )
    ends = [
        (
            band.label,
            style.risk(band.estimate[0]),
            style.risk(band.estimate[-1]),
            _turn(context, name, band.x, band.estimate),
        )
        for band in bands
    ]
    first, last = (names.value(name, float(bands[0].x[end])) for end in (0, -1))
    alt = context.say(
        "curves.alt", variable=names.variable(name), ends=ends, first=first, last=last
    )
    draw = partial(
        risk_plot,
        style,
        bands,
        marks,
        found.histogram,
        found.observed,
        x_label=names.with_unit(name),
        y_label=context.say("curves.axis"),
        key_title=names.variable(by) if by else "",
    )
    return Figure(f"curve-{slug(context, name)}", caption, alt, draw)


def _marks(context: Context, found: Curve) -> list[Mark]:
    """Each profile at its own risk: off the curves, if it differs in what they hold fixed."""
    marks, grouped = [], [group.value for group in found.groups]
    risks = context.predictions["probability"].tolist() if len(context.profiles.table) else []
    for letter, values, risk in zip(
        context.profiles.letters, context.profiles.values, risks, strict=True
    ):
        x, group = values[found.variable], values[found.by] if found.by else None
        on_curve = group in grouped and all(
            values[name] == held for name, held in found.held.items()
        )
        # Profiles of our own choosing would only clutter the curves that they are not on.
        if (
            isinstance(x, float)
            and math.isfinite(risk)
            and (on_curve or context.profiles.chosen_by_user)
        ):
            marks.append(
                Mark(letter, x, risk, grouped.index(group) if group in grouped else None, on_curve)
            )
    return marks
