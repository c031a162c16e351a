"""Who was studied, who the numbers are not for, and what puts them in doubt."""

import math
from collections.abc import Sequence

from logitreport.document.blocks import Callout, Paragraph, Section
from logitreport.document.cells import Capitalised, Count, joined
from logitreport.document.wording import Text
from logitreport.results import Evaluation, Finding, required
from logitreport.sections.analyst import overview
from logitreport.sections.clinician import words
from logitreport.sections.clinician.frequencies import Scale
from logitreport.sections.context import Context

_MOST_GROUPS, _MOST_NAMED = 4, 6


def findings(scale: Scale) -> Section | None:
    def callout(context: Context, each: Finding) -> Callout:
        variables = words.labels(context, each.values.get("variables", ()))
        cells = each.values.get("cells", ())
        are_few = {None if x["events"] is None else 2 * x["events"] < x["size"] for x in cells}
        text = scale.say(
            "finding",
            code=each.code,
            details=each.values,
            variables=variables,
            groups=cells and _groups(context, [cell["settings"] for cell in cells]),
            share="few" if are_few == {True} else "most" if are_few == {False} else "",
        )
        if name := each.values.get("data_set"):
            text = joined(scale.say("test_name", name=name), text)
        elif "earlier" in each.values:
            text = joined(text, scale.say("earlier"))
        return Callout(scale.say("finding_title", code=each.code), text, each.severity)

    return overview.findings(scale.context, callout)


def _groups(context: Context, cells: Sequence[Sequence[Sequence[str]]]) -> Text:
    """Names the groups that a finding is about, as the page's bars do, and each variable once."""
    owners = {each.text: each.variables[0] for each in context.info.design.predictors}

    def named(predictor: str, level: str) -> str:
        name, label = owners[predictor], context.names.terms.by_name[predictor]
        own = [each for each in context.results.variables[name].groups if each.label == level]
        is_plain = own and label == context.names.as_labelled(name)
        return words.group(context, name, own[0]) if is_plain else context.names.level(name, level)

    found: dict[tuple[str, ...], list[list[str]]] = {}
    for cell in cells[:_MOST_NAMED]:
        found.setdefault(tuple(x for x, _ in cell), []).append([named(*each) for each in cell])
    labels = context.names.terms.by_name
    kinds = [([Capitalised(labels[x]) for x in names], levels) for names, levels in found.items()]
    about = {"count": Count(len(cells)), "some": len(cells) > _MOST_NAMED}
    return words.tell(context, "groups", kinds=kinds, **about)


def sample_facts(context: Context) -> dict[str, object]:
    """These go in a results file, so that a check can say what has changed."""
    info = context.info
    facts = {"formula": info.formula, "event": info.outcome.event, "method": info.method}
    return {**facts, **(info.totals.counts if info.totals else {})}


def study(scale: Scale) -> Section:
    context, info, exposure = scale.context, scale.context.info, scale.context.options.exposure
    if (totals := info.totals) is None:
        return Section("study", scale.say("study_title"), (Paragraph(scale.say("published")),))
    groups, observed = context.variables[exposure].groups if exposure else (), []
    # In a case-control sample, the share of cases in a group would be misread as its risk.
    if exposure and 0 < len(groups) <= _MOST_GROUPS and info.has("event_rate"):
        counts = required(context.results.model.group_counts)[exposure]
        # The sentence accounts for everyone, so it cannot leave out a group that is too small, or
        # those whose group was imputed.
        if math.isclose(sum(counts.events), totals.events) and math.isclose(
            sum(counts.sizes), totals.individuals
        ):
            own = dict(zip(groups, zip(*counts[:2], strict=True), strict=True))
            observed = [
                (*map(Count, own[group]), words.side(context, exposure, group))
                for group in (scale.factors.listed(exposure) if groups[2:] else groups)
            ]
    text = scale.say(
        "study",
        people=Count(totals.individuals),
        events=Count(totals.events),
        others=Count(totals.others),
        clusters=info.clusters and Count(info.clusters),
        sets=(sets := info.about.get("sets")) and Count(sets),
        observed=words.in_order(observed),
        by=words.labels(context, [x for x in [exposure] if x and words.needs_naming(context, x)]),
        imputed=info.has("imputations"),
        criteria=[*info.options.subset],
        dropped=totals.flow.incomplete and Count(totals.flow.incomplete),
        prevalence=totals.prevalence and scale.risk(totals.prevalence, about=True),
        intervals=info.has("intervals"),
        history=scale.say("made") if info.history else "",
    )
    return Section("study", scale.say("study_title"), (Paragraph(text),), sample_facts(context))


def limits(scale: Scale) -> Section:
    context, ranges, unknown = scale.context, [], []
    for name, variable in context.variables.items():
        if context.results.known_range(name):
            ranges.append((words.label(context, name), *words.range_studied(context, name)))
        elif not variable.levels:
            unknown += words.labels(context, [name])
    text = joined(scale.say("limits_of_use", ranges=ranges, unknown=unknown), testing(scale))
    return Section("limits", scale.say("limits_title"), (Paragraph(text),))


def testing(scale: Scale) -> Text:
    """Says whether the model has been tried on new patients and, if so, how it did."""
    if not (sets := scale.context.results.fair_validations):
        return scale.say("untested")
    return joined(
        *(
            joined(name and scale.say("test_name", name=name), _test(scale, rows))
            for name, rows in sets.items()
        )
    )


def _test(scale: Scale, rows: Evaluation) -> Text:
    calibration = {}
    if rows.info.has("risks"):
        rate, found = rows.totals.population_rate, rows.estimates
        calibration = {
            "found": scale.risk(rate),
            "expected": scale.risk(rate / found["observed_expected"].value),
            "actual": found["calibration_intercept"].against(0),
            "spread": found["calibration_slope"].against(1),
        }
    about = {"ranks": rows.discriminates, "few": rows.is_small}
    return scale.say(
        "tested", people=Count(rows.totals.individuals), calibration=calibration, **about
    )
