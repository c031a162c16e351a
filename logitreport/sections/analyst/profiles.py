"""Log-odds, odds and probability for each profile, with the arithmetic."""

import math

import numpy as np
import pandas as pd

from logitreport.estimands.predictions import encoded
from logitreport.data.table import Floats
from logitreport.document.blocks import (
    Block,
    Bullets,
    Header,
    Heading,
    Paragraph,
    Row,
    Section,
    Table,
)
from logitreport.document.styles import MINUS
from logitreport.sections.context import Context
from logitreport.sections.analyst.equation import PROFILE_DECIMALS, figures_needed

_MOST_SUMMANDS = 30


def profiles(context: Context) -> Section | None:
    chosen, say, style = context.profiles, context.say, context.style
    if not len(chosen.table) or not context.fitted.has_risks:
        return None
    values, predicted = chosen.values, context.predictions
    varying = [name for name in context.variables if len({each[name] for each in values}) > 1]
    shared = {name: value for name, value in values[0].items() if name not in varying}
    rows = []
    for letter, title, own, (_, row) in zip(
        chosen.letters, chosen.titles, values, predicted.iterrows(), strict=True
    ):
        settings = context.names.settings({name: own[name] for name in varying})
        log_odds, odds, chance = (
            [row[n], row[f"{n}_low"], row[f"{n}_high"]] for n in ("log_odds", "odds", "probability")
        )
        cells = [say("names.not_estimable"), "", ""]
        if math.isfinite(log_odds[0]):
            cells = [
                style.interval(log_odds[0], *log_odds[1:]),
                _odds(context, odds),
                style.risk_interval(*chance),
            ]
        rows.append(
            Row(
                (
                    say(
                        "profiles.row",
                        letter=letter,
                        title=title,
                        settings=settings,
                        by_user=chosen.chosen_by_user,
                    ),
                    *cells,
                )
            )
        )
    headers = [
        Header(say("profiles.header", measure=each)) for each in ("log_odds", "odds", "probability")
    ]
    note = say("profiles.note", shared=context.names.settings(shared), several=len(values) > 1)
    caption = say(
        "profiles.caption", by_user=chosen.chosen_by_user, follow_up=context.options.follow_up
    )
    blocks: list[Block] = [
        Table(
            "profiles",
            caption,
            (Header(say("profiles.profile"), "text"), *headers),
            tuple(rows),
            (note,) if note else (),
        )
    ]
    if sums := _arithmetic(context):
        blocks += [
            Heading(say("profiles.arithmetic")),
            Paragraph(say("profiles.steps")),
            Bullets(sums),
        ]
    index = pd.Index(
        [title or letter for title, letter in zip(chosen.titles, chosen.letters, strict=True)],
        name="profile",
    )
    results = {
        "profiles": predicted.set_axis(index),
        "values": dict(zip(index, values, strict=True)),
    }
    return Section("profiles", say("profiles.title"), tuple(blocks), results)


def _odds(context: Context, odds: list[float]) -> str:
    """Three figures, however small."""
    digits = int(np.clip(2 - np.floor(np.log10(odds[0] + 1e-300)), 0, 6)) if odds[0] < np.inf else 0
    return context.style.interval(odds[0], odds[1], odds[2], digits)


def _arithmetic(context: Context) -> tuple[Paragraph, ...]:
    rows, offsets = encoded(context.fitted, context.profiles.table)
    style, lines = context.style, []
    for letter, row, offset, (_, found) in zip(
        context.profiles.letters, rows, offsets, context.predictions.iterrows(), strict=True
    ):
        if (
            math.isfinite(found["log_odds"])
            and np.count_nonzero(row) <= _MOST_SUMMANDS
            and context.variables
        ):
            text = context.say(
                "profiles.sum",
                sum=_sum(context, row, offset),
                log_odds=style.significant(round(found["log_odds"], PROFILE_DECIMALS), 12),
                odds=style.significant(found["odds"], 4),
                probability=style.risk(found["probability"]),
            )
            lines.append(Paragraph(text, lead=f"{letter}."))
    return tuple(lines)


def _sum(context: Context, row: Floats, offset: float) -> str:
    fitted, figures = context.fitted, figures_needed(context)
    beta, shown = fitted.estimates.coefficients, context.style.significant
    used = [
        c
        for c in range(len(row))
        if c not in fitted.estimates.aliased and (row[c] or len(row) <= 8)
    ]
    summands = []
    for column in used:
        factor = (
            f"({shown(row[column], figures)})" if row[column] < 0 else shown(row[column], figures)
        )
        is_intercept = column == 0 and fitted.design.intercept
        summands.append((beta[column], "" if is_intercept else f"×{factor}"))
    summands += [(offset, "")] if fitted.design.offsets else []
    text = " ".join(
        f"{MINUS if size < 0 else '+'} {shown(abs(size), figures)}{times}"
        for size, times in summands
    )
    return (MINUS + text[2:] if text.startswith(MINUS) else text[2:]) or "0"
