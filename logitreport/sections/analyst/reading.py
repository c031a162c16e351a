"""How to read a logistic model, in this one's own numbers."""

import math
from functools import partial

from logitreport.estimands.predictions import predictions
from logitreport.estimands.profiles import table_of
from logitreport.document.blocks import Block, Bullets, Figure, Heading, Paragraph, Section
from logitreport.plots.scales import scales_plot
from logitreport.sections.context import Context

_ASSUMPTIONS = ("binary", "bernoulli", "linear", "independent")


def reading(context: Context) -> Section:
    say = context.say
    blocks: list[Block] = [
        Paragraph(say("reading.odds_ratio"), say("reading.lead", topic="odds_ratio"))
    ]
    results: dict[str, object] = {}
    if context.fitted.has_risks and len(context.profiles.table):
        found = context.predictions.dropna(subset="log_odds")
        if len(found):
            # Near the middle of the curve, the three scales differ most visibly.
            row = int(found.index[int(found["log_odds"].abs().argmin())])
            blocks = _example(context, row, blocks)
            results["example"] = found.loc[row, ["log_odds", "odds", "probability"]]
            results["coefficients"] = context.fitted.estimates.coefficients
    clustered = bool(context.fitted.options.cluster)
    assumptions = [
        Paragraph(
            say("reading.assumption", name=name, clustered=clustered),
            say("reading.lead", topic=name),
        )
        for name in _ASSUMPTIONS
    ]
    blocks += [Heading(say("reading.assumptions")), Bullets(tuple(assumptions))]
    return Section("reading", say("reading.title"), tuple(blocks), results)


def _example(context: Context, row: int, odds_ratio: list[Block]) -> list[Block]:
    say, style, found = context.say, context.style, context.predictions.iloc[row]
    log_odds, chance = float(found["log_odds"]), float(found["probability"])
    values = {
        "profile": context.profiles.letters[row],
        "probability": style.risk(chance),
        "odds": style.significant(found["odds"]),
        "log_odds": style.number(log_odds),
        "variance": style.significant(found["outcome_variance"]),
    }
    words = {
        name: say("reading.axis", name=name) for name in ("x", "log_odds", "odds", "probability")
    }
    figure = Figure(
        "scales",
        say("reading.caption", **values),
        say("reading.alt"),
        partial(scales_plot, style, log_odds, words),
    )

    def paragraph(topic: str, **more: object) -> Paragraph:
        return Paragraph(
            say(f"reading.{topic}", **values, **more), say("reading.lead", topic=topic)
        )

    slope = _slope(context, row, log_odds, chance)
    return [
        paragraph("scales"),
        figure,
        *odds_ratio,
        paragraph("straight_line", slope=slope),
        paragraph("slope", slope=slope),
        paragraph("variance"),
    ]


def _slope(context: Context, row: int, log_odds: float, chance: float) -> dict[str, str] | None:
    """The numbers for the linear variable with the clearest slope, at this profile."""
    profile, names = context.profiles.values[row], context.names
    say, style = context.say, context.style
    for position in context.ratios["p_value"].sort_values(kind="stable").index:
        each = context.compared[position]
        name, x = each.variable, profile[each.variable]
        if each.kind != "per" or not isinstance(x, float):
            continue
        unit = float(each.high.value or 1)
        moved = predictions(context.fitted, table_of(context.fitted, [profile | {name: x + unit}]))
        beta = (float(moved["log_odds"].iloc[0]) - log_odds) / unit
        if not abs(beta) > 0 or not 1e-12 < chance < 1 - 1e-12 or not math.isfinite(beta):
            continue
        spread, midpoint = context.variables[name].spread, x - log_odds / beta
        inside = spread is not None and spread.minimum <= midpoint <= spread.maximum
        steepness = beta * chance * (1 - chance)
        zero = x - chance / steepness
        # Far outside the data the value may be absurd, such as a negative age.
        reach = 0.1 * (spread.maximum - spread.minimum) if spread else 0
        near = spread is not None and spread.minimum - reach <= zero <= spread.maximum + reach
        near = near and spread is not None and (zero >= 0 or spread.minimum < 0)
        return {
            "variable": names.variable(name),
            "per": names.comparison(each),
            "beta": style.significant(beta),
            "points": style.significant(100 * steepness * unit, 2),
            "steepest": style.significant(25 * beta * unit, 2),
            "scale": names.amount(name, style.significant(1 / abs(beta))),
            "midpoint": names.value(name, midpoint) if inside else "",
            "side": say("reading.side", rising=beta > 0),
            "zero": names.value(name, zero) if near else "",
        }
    return None
