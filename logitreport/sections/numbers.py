"""One of a report's numbers, picked by name and formatted for a sentence."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import pandas as pd

from logitreport.estimands.odds_ratios import Comparison
from logitreport.estimands.performance import apparent, table
from logitreport.document.styles import MISSING
from logitreport.errors import NotAvailableError, OptionError, listed
from logitreport.formula.values import label_of
from logitreport.sections.context import Context
from logitreport.checks.verdicts import Estimate, absolutes

_SHOWN = ("full", "estimate", "interval", "low", "high", "comparison")
_PICKED_BY = ("variable", "level", "subgroup (given)")
_WITH_LIMITS = re.compile(r"(?P<estimate>.+?)(?: \((?P<interval>.+)\))?")


class Number(NamedTuple):
    keys: tuple[str, ...]
    """What picks it out: its variable or profile, level and subgroup, as far as they apply."""
    value: str | float
    """As in the report's tables, with any limits in brackets. A p-value is left unformatted."""
    comparison: Comparison | None = None


def number(context: Context, measure: str, wanted: Sequence[object], show: str) -> str:
    for name, value, known in (("number", measure, _MEASURES), ("form of a number", show, _SHOWN)):
        if not isinstance(value, str) or value not in known:
            raise OptionError(f'There is no {name} "{value}". Choose from {listed(known, 30)}.')
    found = _picked(list(_MEASURES[measure](context)), measure, wanted)
    if pd.isna(found.value) or found.value == MISSING:
        return context.say("names.not_estimable")
    forms = _forms(context, measure, found)
    if not forms.get(show):
        shown = listed(form for form in _SHOWN if forms.get(form))
        raise NotAvailableError(f'This {measure} has no "{show}" to show. Choose from {shown}.')
    return forms[show]


def _picked(found: list[Number], measure: str, wanted: Sequence[object]) -> Number:
    """A key may be left out only where there is no choice."""
    if not found:
        raise NotAvailableError(f"This report has no {measure}. {_NEEDS.get(measure, '')}".strip())
    kinds = ("profile", *_PICKED_BY[1:]) if measure == "profile_risk" else _PICKED_BY
    for place, (kind, value) in enumerate(zip(kinds, wanted, strict=True)):
        choices = list(dict.fromkeys(key for each in found for key in each.keys[place:][:1]))
        if value is None:
            if len(choices) > 1:
                raise OptionError(f"{measure} needs a {kind}. Choose from {listed(choices, 30)}.")
            continue
        text = label_of(value) if isinstance(value, float | bool) else str(value)
        if not choices:
            raise OptionError(f'This {measure} takes no {kind}. Leave out "{text}".')
        tight = [each for each in choices if _tight(each) == _tight(text)]
        if text not in choices and len(tight) != 1:
            advice = f"Choose from {listed(choices, 30)}."
            raise OptionError(f'{measure} has no {kind} "{text}". {advice}')
        key = text if text in choices else tight[0]
        found = [each for each in found if each.keys[place] == key]
    if len(found) > 1:
        raise OptionError(f"Several have the name {listed(found[0].keys)}. Rename one.")
    return found[0]


def _tight(text: str) -> str:
    return re.sub(r"\s*([=,])\s*", r"\1", text)


def _forms(context: Context, measure: str, found: Number) -> dict[str, str]:
    style = context.style
    if not isinstance(found.value, str):
        return {"full": style.p_statement(found.value), "estimate": style.p_value(found.value)}
    parts = _WITH_LIMITS.fullmatch(found.value)
    assert parts
    estimate, interval = parts["estimate"], parts["interval"] or ""
    forms = {"estimate": estimate, "interval": interval}
    if interval:
        between = " to " if " to " in interval else style.dash
        forms["low"], forms["high"] = interval.split(between)
    scale = ""
    if comparison := found.comparison:
        forms["comparison"] = scale = context.names.comparison(comparison)
        # Units and quartiles can move with the data, so they travel with the number.
        if comparison.kind != "per":
            between = context.say("numbers.between", comparison=scale)
            scale = between if comparison.kind == "values" else ""
    if measure == "risk_difference":
        estimate = context.say("numbers.points", number=estimate)
    forms["full"] = context.say("numbers.full", estimate=estimate, scale=scale, interval=interval)
    return forms


def _keys(comparison: Comparison) -> tuple[str, ...]:
    level = comparison.label if comparison.kind == "per" else comparison.high.label
    given = ", ".join(f"{name}={group.label}" for name, group in comparison.given)
    return (comparison.variable, level, given) if given else (comparison.variable, level)


def _ratios(context: Context) -> Iterator[tuple[Comparison, "pd.Series[float]"]]:
    return zip(context.compared, (row for _, row in context.ratios.iterrows()), strict=True)


def _odds_ratios(context: Context) -> Iterator[Number]:
    for each, row in _ratios(context):
        yield Number(_keys(each), context.style.ratio_interval(*Estimate.of(row)[:3]), each)


def _p_values(context: Context) -> Iterator[Number]:
    for each, row in _ratios(context) if context.has_intervals else ():
        yield Number(_keys(each), row["p_value"])


def _joint_p_values(context: Context) -> Iterator[Number]:
    for name, p_value in context.variable_tests["p_value"].items() if context.has_intervals else ():
        yield Number((str(name),), p_value)


def _interaction_p_values(context: Context) -> Iterator[Number]:
    found = {c.variable: row["interaction_p_value"] for c, row in _ratios(context) if c.given}
    for name, p_value in found.items() if context.has_intervals else ():
        yield Number((name,), p_value)


def _absolute(measure: str, context: Context) -> Iterator[Number]:
    context.fitted.require_risks("Risks")
    style = context.style
    for name in dict.fromkeys(each.variable for each in context.compared):
        for index, (pair, high, low, difference, ratio) in enumerate(absolutes(context, name)):
            if measure == "risk":
                for group, risk in ((pair.low, low), (pair.high, high))[bool(index) :]:
                    yield Number((name, group.label), style.risk_interval(*risk[:3]))
            elif measure == "ratio":
                yield Number(_keys(pair), style.ratio_interval(*ratio[:3]), pair)
            else:
                value, lower, upper = (100 * x for x in difference[:3])
                yield Number(_keys(pair), style.interval(value, lower, upper, 1), pair)


def _profile_risks(context: Context) -> Iterator[Number]:
    context.fitted.require_risks("Risks")
    profiles = context.profiles
    # Profiles of our own choosing move with the data, so no sentence could describe them.
    if profiles.chosen_by_user:
        risks = context.predictions[["probability", "probability_low", "probability_high"]]
        for title, letter, row in zip(
            profiles.titles, profiles.letters, risks.to_numpy().tolist(), strict=True
        ):
            yield Number((title or letter,), context.style.risk_interval(*row))


def _count(name: str, context: Context) -> Iterator[Number]:
    if totals := context.fitted.totals:
        flow = totals.flow
        counts = {
            "n": totals.individuals,
            "events": totals.events,
            "rows_used": flow.used,
            "rows_dropped": flow.rows - flow.used,
        }
        yield Number((), context.style.count(counts[name]))


def _auc(context: Context, measures: pd.DataFrame) -> Number:
    value, low, high = measures[["estimate", "conf_low", "conf_high"]].T["auc"]
    return Number((), context.style.interval(value, low, high, 3))


def _apparent_auc(context: Context) -> Iterator[Number]:
    if context.fitted.totals:
        yield _auc(context, apparent(context.fitted))


def _validation_auc(context: Context) -> Iterator[Number]:
    if context.external:
        yield _auc(context, table(context.fitted, context.external.ranking, fitted_here=False))


_COUNTS = ("n", "events", "rows_used", "rows_dropped")
_MEASURES: dict[str, Callable[[Context], Iterator[Number]]] = {
    "odds_ratio": _odds_ratios,
    "p_value": _p_values,
    "risk": partial(_absolute, "risk"),
    "risk_difference": partial(_absolute, "difference"),
    "risk_ratio": partial(_absolute, "ratio"),
    "profile_risk": _profile_risks,
    **{name: partial(_count, name) for name in _COUNTS},
    "auc": _apparent_auc,
    "validation_auc": _validation_auc,
    "joint_p_value": _joint_p_values,
    "interaction_p_value": _interaction_p_values,
}
_NEEDS = {
    **dict.fromkeys(
        (*_COUNTS, "auc", "risk", "risk_difference", "risk_ratio"),
        "It needs a model fitted to data.",
    ),
    **dict.fromkeys(
        ("p_value", "joint_p_value"), "It needs a predictor, and data or a covariance."
    ),
    "odds_ratio": "It needs a predictor.",
    "profile_risk": "Name some in the option profiles.",
    "validation_auc": "Give new rows in the option validation.",
    "interaction_p_value": "It needs an interaction in the formula.",
}
