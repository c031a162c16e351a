"""Log-odds, odds and probability for each profile, with the arithmetic."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from logitreport.data.table import Floats
from logitreport.document import blocks
from logitreport.document.blocks import Header, Paragraph, Row, Section, Table
from logitreport.document.cells import Number, Risk, Significant, joined
from logitreport.document.styles import MINUS
from logitreport.document.wording import Text
from logitreport.sections.analyst.equation import PROFILE_DECIMALS, figures_needed
from logitreport.sections.context import Context

_MOST_SUMMANDS = 30
_SCALES = ("log_odds", "odds", "probability")


def profiles(context: Context) -> Section | None:
    chosen, say, settings = context.results.profiles, context.say, context.names.settings
    if not chosen or not context.info.has("risks"):
        return None
    rows, by_user = [], chosen.chosen_by_user
    named = zip(chosen.letters, chosen.titles, chosen.values, strict=True)
    for (letter, title, own), log_odds, odds, risk in zip(
        named, *map(chosen.estimates, _SCALES), strict=True
    ):
        varying = settings({name: own[name] for name in chosen.varying})
        label = say("profiles.row", letter=letter, title=title, settings=varying, by_user=by_user)
        if not math.isfinite(log_odds.value):
            rows.append(Row((label, say("names.not_estimable"), "", "")))
            continue
        # Odds have three figures, however small they are.
        digits = int(np.clip(2 - np.floor(np.log10(odds.value + 1e-300)), 0, 6))
        cells = Number(*log_odds[:3]), Number(*odds[:3], digits=digits), Risk(*risk[:3])
        rows.append(Row((label, *cells)))
    headers = [
        Header(say("profiles.header", measure=each), main=each == "probability") for each in _SCALES
    ]
    shared = {name: value for name, value in chosen.values[0].items() if name not in chosen.varying}
    parts: list[blocks.Block] = [
        Table(
            "profiles",
            say("profiles.caption", by_user=by_user),
            (Header(say("profiles.profile"), "text"), *headers),
            tuple(rows),
            (say("profiles.note", shared=settings(shared), several=len(chosen) > 1),),
        )
    ]
    if context.results.facts["purpose"] != "effect" and (sums := arithmetic(context)):
        parts += [blocks.Heading(sums.title), *sums.blocks]
    names = [title or letter for title, letter in zip(chosen.titles, chosen.letters, strict=True)]
    results = {
        "profiles": chosen.predictions.set_axis(pd.Index(names, name="profile")),
        "values": dict(zip(names, chosen.values, strict=True)),
    }
    return Section("profiles", say("profiles.title"), tuple(parts), results)


def arithmetic(context: Context) -> Section | None:
    has_profiles = context.results.profiles and context.info.has("risks")
    if not (has_profiles and (sums := tuple(_arithmetic(context)))):
        return None
    parts = Paragraph(context.say("profiles.steps")), blocks.Bullets(sums)
    results = {"design_rows": context.results.profiles.design_rows[0]}
    return Section("arithmetic", context.say("profiles.arithmetic"), parts, results)


def _arithmetic(context: Context) -> Iterator[Paragraph]:
    chosen, figures = context.results.profiles, figures_needed(context)
    found = chosen.predictions[list(_SCALES)].to_numpy().tolist()
    for letter, row, offset, (log_odds, odds, risk) in zip(
        chosen.letters, *chosen.design_rows, found, strict=True
    ):
        is_short = np.count_nonzero(row) <= _MOST_SUMMANDS
        if math.isfinite(log_odds) and is_short and context.variables:
            text = context.say(
                "profiles.sum",
                sum=_sum(context, row, offset, figures),
                log_odds=Significant(round(log_odds, PROFILE_DECIMALS), 12),
                odds=Significant(odds, 4),
                probability=Risk(risk),
            )
            yield Paragraph(text, lead=f"{letter}.")


def _sum(context: Context, row: Floats, offset: float, figures: int) -> Text:
    design, beta = context.info.design, context.results.equation
    summands: list[tuple[float, list[Text]]] = []
    for column, x in enumerate(row.tolist()):
        if column not in beta.aliased and (x or len(row) <= 8):
            factor = Significant(x, figures)
            times: list[Text] = ["×(", factor, ")"] if x < 0 else ["×", factor]
            summands.append((beta.values[column], [] if column < design.intercept else times))
    summands += [(offset, [])] if design.offsets else []
    parts: list[Text] = []
    for size, times in summands:
        sign = f" {MINUS if size < 0 else '+'} " if parts else MINUS if size < 0 else ""
        parts += [sign, Significant(abs(size), figures), *times]
    return joined(*parts or "0", between="")
