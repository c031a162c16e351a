"""The answer, in a few sentences."""

import math

from logitreport.analysis.groups import Group
from logitreport.analysis.odds_ratios import Comparison
from logitreport.analysis.performance import apparent, table
from logitreport.document.blocks import Block, Paragraph, Section
from logitreport.sections.context import Context
from logitreport.sections.odds_ratios import ratio_text
from logitreport.sections.verdicts import Estimate, Verdict, verdicts

_MOST_SENTENCES = 3


def key_results(context: Context) -> Section | None:
    fitted, say, exposure = context.fitted, context.say, context.options.exposure
    if not context.compared or not context.has_intervals:
        return None
    blocks = _on_exposure(context, exposure) if exposure else _on_strongest(context)
    closing = [say("key_results.causation", randomised=context.options.randomised)]
    if context.external is not None or (not exposure and fitted.totals is not None):
        ranking = context.external and context.external.ranking
        measures = table(fitted, ranking, fitted_here=False) if ranking else apparent(fitted)
        value, low, high = measures[["estimate", "conf_low", "conf_high"]].to_numpy()[0].tolist()
        auc = context.style.interval(value, low, high)
        closing.append(say("key_results.auc", auc=auc, external=bool(ranking)))
    blocks.append(Paragraph(" ".join(closing)))
    return Section("key-results", say("key_results.title"), tuple(blocks))


def _others(context: Context, name: str) -> list[str]:
    return context.names.variables(
        v.name for v in context.variables.values() if v.name != name and v.kind != "offset"
    )


def _on_exposure(context: Context, name: str) -> list[Block]:
    found = verdicts(context, name)
    blocks: list[Block] = []
    for index, verdict in enumerate(found[:_MOST_SENTENCES]):
        text = [_odds(context, verdict, _others(context, name) if index == 0 else [])]
        text.append(_risks(context, verdict))
        if verdict.direction == "unclear" and math.isfinite(verdict.ratios[0][1].value):
            text.append(_unclear(context, verdict))
        elif (
            context.options.randomised
            and verdict.comparison.kind == "groups"
            and (needed := verdict.number_needed)
        ):
            text.append(
                context.say(
                    "key_results.number_needed",
                    counts=needed,
                    direction=verdict.direction,
                    **_sides(context, verdict.comparison),
                )
            )
        blocks.append(
            Paragraph(" ".join(filter(None, text)), role="answer" if index == 0 else "body")
        )
    if len(found) > 1:
        p_value = context.style.p_statement(context.variable_tests["p_value"][name])
        more = max(len(found) - _MOST_SENTENCES, 0)
        label = context.names.variable(name)
        blocks.append(
            Paragraph(context.say("key_results.overall", variable=label, p=p_value, more=more))
        )
    return blocks


def _unclear(context: Context, verdict: Verdict) -> str:
    (first, ratio), absolute = verdict.ratios[0], verdict.absolute
    if first.given and absolute is None:
        return ""
    disagree = (
        absolute is not None
        and not first.given
        and ratio.against(1) != absolute.difference.against(0)
    )
    return context.say("key_results.unclear", subgroups=bool(first.given), disagree=disagree)


def _on_strongest(context: Context) -> list[Block]:
    p_values = context.variable_tests["p_value"].dropna().sort_values(kind="stable")
    p_values = p_values[p_values.index.isin([each.variable for each in context.compared])]
    clear = list(p_values.index[p_values < 1 - context.fitted.options.level])
    unclear = [name for name in context.variables if name in p_values.index and name not in clear]
    labels = context.names.variables
    summary = context.say(
        "key_results.summary",
        clear=labels(clear),
        unclear=labels(unclear),
        adjusted=len(context.variables) > 1,
    )
    blocks: list[Block] = [Paragraph(summary, role="answer")]
    for name in (clear or list(p_values.index))[:_MOST_SENTENCES]:
        found = verdicts(context, name)
        text = _odds(context, found[0], [])
        if len(found) > 1 and context.variables[name].groups:
            # To quote the most extreme of several levels would flatter the result.
            p_value = context.style.p_statement(p_values[name])
            text = context.say(
                "key_results.levels", count=len(found) + 1, p=p_value, clear=name in clear
            )
        blocks.append(
            Paragraph(
                text, lead=context.say("key_results.lead", variable=context.names.variable(name))
            )
        )
    return blocks


def _side(context: Context, name: str, group: Group) -> str:
    names, text = context.names, context.names.group(name, group)
    named = context.variables[name].holds == "text" and text[:1].isalpha()
    return context.say(
        "key_results.side",
        variable=names.variable(name),
        value=text,
        present=names.presence(name, group),
        named=named,
    )


def _sides(context: Context, comparison: Comparison) -> dict[str, str]:
    name = comparison.variable
    return {
        "high": _side(context, name, comparison.high),
        "low": _side(context, name, comparison.low),
    }


def _ratio(context: Context, ratio: Estimate) -> str:
    value, low, high = context.style.ratio_parts(*ratio[:3])
    p_value = context.style.p_statement(ratio.p_value)
    return context.say(
        "key_results.ratio", value=value, limits=context.style.span(low, high), p=p_value
    )


def _odds(context: Context, verdict: Verdict, adjusted: list[str]) -> str:
    comparison, names = verdict.comparison, context.names
    values: dict[str, object] = {
        "variable": names.variable(comparison.variable),
        "per": names.comparison(comparison) if comparison.kind == "per" else "",
        "adjusted": adjusted,
        **_sides(context, comparison),
    }
    (first, ratio), estimable = (
        verdict.ratios[0],
        [pair for pair in verdict.ratios if math.isfinite(pair[1].value)],
    )
    if not estimable or (not first.given and ratio[:3] == (1, 1, 1)):
        return context.say("key_results.not_estimable", **values)
    if not first.given:
        return context.say(
            "key_results.odds",
            ratio=_ratio(context, ratio),
            direction=ratio.against(1),
            doubted=verdict.direction == "unclear",
            **values,
        )
    subgroups = [(names.given(each), ratio_text(context, found)) for each, found in estimable]
    p_value = context.ratios["interaction_p_value"].iloc[context.compared.index(first)]
    return context.say(
        "key_results.subgroups",
        subgroups=subgroups,
        modifiers=names.variables(name for name, _ in first.given),
        p=context.style.p_statement(p_value) if math.isfinite(p_value) else "",
        **values,
    )


def _risks(context: Context, verdict: Verdict) -> str:
    if (absolute := verdict.absolute) is None:
        return ""
    value, low, high = (context.style.number(100 * x, 1) for x in absolute.difference[:3])
    return context.say(
        "key_results.risks",
        high_risk=context.style.risk(absolute.high.value),
        low_risk=context.style.risk(absolute.low.value),
        difference=value,
        limits=context.style.span(low, high),
        follow_up=context.options.follow_up,
        weighted=bool(context.fitted.options.sampling_weights or context.fitted.options.prevalence),
        **_sides(context, absolute.comparison),
    )
