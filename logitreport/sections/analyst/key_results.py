"""The answer, in a few sentences."""

import math

from logitreport.sample.groups import Group
from logitreport.estimands.odds_ratios import Comparison
from logitreport.checks.overlap import shares_rows
from logitreport.estimands.performance import apparent, table
from logitreport.document.blocks import Block, Paragraph, Section
from logitreport.sections.context import Context
from logitreport.sections.analyst.odds_ratios import ratio_text
from logitreport.checks.verdicts import Estimate, Verdict, verdicts

_MOST_VARIABLES = 3
_MOST_COMPARISONS = 2


def key_results(context: Context) -> Section | None:
    fitted, say, exposure = context.fitted, context.say, context.options.exposure
    if not context.compared or not context.has_intervals:
        return None
    blocks = _on_exposure(context, exposure) if exposure else _on_strongest(context)
    closing = [
        say(
            "key_results.causation",
            randomised=context.options.randomised,
            others=context.is_adjusted,
        )
    ]
    shown = [exposure] if exposure else list(context.variables)
    ratios, tests, effects = (
        context.ratios,
        context.variable_tests,
        context.effects if exposure else None,
    )
    results: dict[str, object] = {
        "odds_ratios": ratios[ratios["variable"].isin(shown)],
        "variable_tests": tests[tests.index.isin(shown)],
    }
    if effects is not None:
        results["effects"] = effects[effects["variable"] == exposure]
    if context.external is not None or (not exposure and fitted.totals is not None):
        ranking = context.external and context.external.ranking
        measures = table(fitted, ranking, fitted_here=False) if ranking else apparent(fitted)
        value, low, high = measures[["estimate", "conf_low", "conf_high"]].to_numpy()[0].tolist()
        results["auc"] = {"estimate": value, "conf_low": low, "conf_high": high}
        auc = context.style.interval(value, low, high)
        shared = ranking and shares_rows(fitted, ranking)
        closing.append(say("key_results.auc", auc=auc, external=bool(ranking), shared=shared))
    blocks.append(Paragraph(" ".join(closing)))
    return Section("key-results", say("key_results.title"), tuple(blocks), results)


def _others(context: Context, first: Comparison) -> list[str]:
    """What is adjusted for. The variables that make the subgroups are named apart."""
    own = {first.variable, *(name for name, _ in first.given)}
    return context.names.variables(
        v.name for v in context.variables.values() if v.name not in own and v.kind != "offset"
    )


def _needs_joint(context: Context, found: list[Verdict]) -> bool:
    """Whether no one comparison speaks for the variable."""
    return len(found) > 1 or context.variables[found[0].comparison.variable].kind == "curved"


def _p_statement(context: Context, p_value: float) -> str:
    return "" if math.isnan(p_value) else context.style.p_statement(p_value)


def _joint(context: Context, name: str, adjusted: list[str]) -> str:
    variable, p_value = context.variables[name], context.variable_tests["p_value"][name]
    return context.say(
        "key_results.joint",
        variable=context.names.variable(name),
        groups=len(variable.groups),
        curved=variable.kind == "curved",
        p=_p_statement(context, p_value),
        clear=p_value < 1 - context.fitted.options.level,
        adjusted=adjusted,
    )


def _interaction(context: Context, found: list[Verdict]) -> str:
    first = found[0].ratios[0][0]
    p_value = context.ratios["interaction_p_value"].iloc[context.compared.index(first)]
    return context.say(
        "key_results.interaction",
        variable=context.names.variable(first.variable),
        modifiers=context.names.variables(name for name, _ in first.given),
        p=_p_statement(context, p_value),
        joint=_needs_joint(context, found),
    )


def _joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def _on_exposure(context: Context, name: str) -> list[Block]:
    if not (found := verdicts(context, name)):
        return []
    adjusted, interaction = _others(context, found[0].ratios[0][0]), _interaction(context, found)
    paragraphs = []
    if _needs_joint(context, found):
        paragraphs.append(_joined(_joint(context, name, adjusted), interaction))
        is_tested = not math.isnan(context.variable_tests["p_value"][name])
        adjusted, interaction = [] if is_tested else adjusted, ""
    for verdict in found[:_MOST_COMPARISONS]:
        text = [_odds(context, verdict, adjusted), interaction]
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
        paragraphs.append(_joined(*text))
    if surplus := found[_MOST_COMPARISONS:]:
        paragraphs[-1] = _joined(
            paragraphs[-1], context.say("key_results.more", count=len(surplus))
        )
    return [Paragraph(paragraphs[0], role="answer"), *map(Paragraph, paragraphs[1:])]


def _unclear(context: Context, verdict: Verdict) -> str:
    (first, ratio), absolute = verdict.ratios[0], verdict.absolute
    judged = [*([] if first.given else [ratio]), *([absolute.difference] if absolute else [])]
    # A missing interval is not one that includes no difference.
    if not judged or any(math.isnan(each.low) for each in judged):
        return ""
    disagree = (
        absolute is not None
        and not first.given
        and ratio.against(1) != absolute.difference.against(0)
    )
    return context.say(
        "key_results.unclear",
        subgroups=bool(first.given),
        disagree=disagree,
        two_values=context.variables[first.variable].kind == "curved",
    )


def _on_strongest(context: Context) -> list[Block]:
    tests = context.variable_tests["p_value"].sort_values(kind="stable")
    tests = tests[tests.index.isin([each.variable for each in context.compared])]
    p_values = tests.dropna()
    clear = list(p_values.index[p_values < 1 - context.fitted.options.level])
    unclear = [name for name in context.variables if name in p_values.index and name not in clear]
    labels = context.names.variables
    summary = context.say(
        "key_results.summary",
        clear=labels(clear),
        unclear=labels(unclear),
        untested=labels(tests.index[tests.isna()]),
        adjusted=context.is_adjusted,
    )
    blocks: list[Block] = [Paragraph(summary, role="answer")]
    for name in (clear or list(p_values.index))[:_MOST_VARIABLES]:
        found = verdicts(context, name)
        joint = _joint(context, name, []) if _needs_joint(context, found) else ""
        # To quote the most extreme of several levels would flatter the result.
        has_levels = len(found) > 1 and context.variables[name].groups
        odds = "" if has_levels else _odds(context, found[0], [])
        text = _joined(joint, odds, _interaction(context, found))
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
        continuous=not context.variables[name].groups,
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
    if not first.given and math.isnan(ratio.low):
        return context.say(
            "key_results.no_interval", ratio=context.style.ratio(ratio.value), **values
        )
    if not first.given:
        return context.say(
            "key_results.odds",
            ratio=_ratio(context, ratio),
            direction=ratio.against(1),
            doubted=verdict.direction == "unclear",
            **values,
        )
    subgroups = [(names.given(each), ratio_text(context, found)) for each, found in estimable]
    return context.say(
        "key_results.subgroups",
        subgroups=subgroups,
        modifiers=names.variables(name for name, _ in first.given),
        incomplete=any(math.isnan(found.low) for _, found in estimable),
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
        limits="" if math.isnan(absolute.difference.low) else context.style.span(low, high),
        follow_up=context.options.follow_up,
        weighted=context.stands_for_population,
        **_sides(context, absolute.comparison),
    )
