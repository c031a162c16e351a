"""Who was studied, who the numbers are not for, and what puts them in doubt."""

import math

from logitreport.estimands.descriptives import group_counts
from logitreport.checks.overlap import shares_rows
from logitreport.estimands.performance import External, apparent, table
from logitreport.document.blocks import Callout, Paragraph, Section
from logitreport.sections.clinician import words
from logitreport.sections.clinician.frequencies import Scale
from logitreport.sections.context import Context
from logitreport.checks.verdicts import Estimate

_MOST_GROUPS = 4
_ENOUGH_TO_TEST = 100
"""Events, and non-events, below which a validation says little."""


def findings(scale: Scale) -> Section | None:
    context = scale.context
    found = sorted(context.findings, key=lambda each: each.severity != "serious")
    callouts = [
        Callout(
            scale.say("finding_title", code=each.code),
            scale.say(
                "finding",
                code=each.code,
                details=each.values,
                variables=context.names.variables(each.values.get("variables", ())),
            ),
            each.severity,
        )
        for each in found
    ]
    listed = [
        {"code": each.code, "severity": each.severity, "message": each.message} for each in found
    ]
    blocks = tuple(dict.fromkeys(callouts))
    return Section("findings", "", blocks, {"findings": listed}) if found else None


def sample_facts(context: Context) -> dict[str, object]:
    """For a results file, so that a check can say what has changed."""
    fitted = context.fitted
    facts: dict[str, object] = {
        "formula": fitted.formula,
        "event": fitted.outcome.event,
        "method": fitted.method,
    }
    if totals := fitted.totals:
        flow = totals.flow
        facts |= {"rows_used": round(flow.used), "rows_dropped": round(flow.rows - flow.used)}
        facts |= {"n": round(totals.individuals), "n_events": round(totals.events)}
    return facts


def study(scale: Scale) -> Section:
    context = scale.context
    fitted, exposure, count = context.fitted, context.options.exposure, context.style.count
    if (totals := fitted.totals) is None:
        text = scale.say("published", population=context.options.population)
        return Section("study", scale.say("study_title"), (Paragraph(text),))
    groups = context.variables[exposure].groups if exposure else ()
    observed = []
    # In a case-control sample, the share of cases in a group would be misread as its risk.
    if exposure and 0 < len(groups) <= _MOST_GROUPS and not fitted.options.case_control:
        observed = [
            (count(round(events)), count(round(events + others)), words.side(context, exposure, g))
            for g, (events, others) in zip(groups, group_counts(fitted)[exposure].T, strict=True)
        ]
    flow = totals.flow
    text = scale.say(
        "study",
        people=count(round(totals.individuals)),
        events=count(round(totals.events)),
        others=count(round(totals.others)),
        clusters=fitted.estimates.df and count(fitted.estimates.df + 1),
        population=context.options.population,
        observed=words.in_order(observed),
        dropped=flow.incomplete and count(round(flow.incomplete)),
        case_control=fitted.options.case_control,
        prevalence=totals.prevalence and scale.risk(totals.prevalence, about=True),
        weighted=bool(fitted.options.sampling_weights),
        firth=fitted.method == "firth",
        intervals=context.has_intervals and fitted.has_risks,
    )
    return Section("study", scale.say("study_title"), (Paragraph(text),), sample_facts(context))


def known_range(context: Context, name: str) -> tuple[float, float] | None:
    """The range of a measurement in the data. The span of some profiles does not count as one."""
    variable = context.variables[name]
    if variable.spread is None or variable.kind == "categorical" or name in context.spanned:
        return None
    return variable.spread.minimum, variable.spread.maximum


def limits(scale: Scale) -> Section:
    context, names = scale.context, scale.context.names
    ranges, unknown = [], []
    for name, variable in context.variables.items():
        if ends := known_range(context, name):
            ranges.append((names.variable(name), names.number(ends[0]), names.value(name, ends[1])))
        elif not variable.levels:
            unknown.append(names.variable(name))
    text = scale.say(
        "limits_of_use", ranges=ranges, unknown=unknown, population=context.options.population
    )
    return Section(
        "limits", scale.say("limits_title"), (Paragraph(text), Paragraph(testing(scale)))
    )


def testing(scale: Scale) -> str:
    """Whether the model has been tried on new patients and, if so, how it did."""
    context = scale.context
    fitted, external = context.fitted, context.external
    if external is None:
        return scale.say("untested")
    measures = table(fitted, external.ranking, fitted_here=False).assign(p_value=math.nan)
    auc = Estimate.of(measures.iloc[0])
    if _is_same_sample(context, external, auc.value):
        return scale.say("untested")
    if shares_rows(fitted, external.ranking):
        return scale.say("overlapping")
    totals, values = external.totals, {}
    if fitted.has_risks:
        rate = totals.prevalence or totals.weighted_rate
        level, slope = (
            Estimate.of(measures.loc[[f"calibration_{name}"]].iloc[0])
            for name in ("intercept", "slope")
        )
        values = {
            "found": scale.risk(rate),
            "expected": scale.risk(rate / measures["estimate"]["observed_expected"]),
            "actual": level.against(0),
            "spread": slope.against(1),
        }
    return scale.say(
        "tested",
        people=context.style.count(round(totals.individuals)),
        calibration=values,
        ranks=auc.value > 0.5 and not auc.low <= 0.5,
        few=min(totals.events, totals.others) < _ENOUGH_TO_TEST,
    )


def _is_same_sample(context: Context, external: External, auc: float) -> bool:
    """The rows that were fitted, given again, are no test."""
    own, new = context.fitted.totals, external.totals
    if own is None or (own.events, own.others) != (new.events, new.others):
        return False
    return math.isclose(auc, apparent(context.fitted)["estimate"]["auc"], abs_tol=1e-9)
