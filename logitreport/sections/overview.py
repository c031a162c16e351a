"""The top of a report: what was modelled, on how many, and what the reader must be told."""

from logitreport.document.blocks import Block, Callout, Facts, Paragraph, Section
from logitreport.sections.context import Context


def overview(context: Context) -> Section:
    fitted, say, style = context.fitted, context.say, context.style
    totals, outcome = fitted.totals, fitted.outcome
    predictors = [name for name, each in context.variables.items() if each.kind != "offset"]
    sentence = say(
        "overview.modelled",
        predictors=context.names.variables(predictors),
        offsets=[context.names.factor(each, None) for each in fitted.design.offsets],
        outcome=outcome.text,
        value=outcome.event,
        other=outcome.other,
        grouped=outcome.grouped,
        trials=outcome.trials,
        follow_up=context.options.follow_up,
        population=context.options.population,
    )
    notes = say(
        "overview.notes",
        published=fitted.method == "published",
        saved=totals is not None and fitted.sample is None,
        intervals=context.has_intervals,
        case_control=fitted.options.case_control,
        prevalence=fitted.options.prevalence,
        weighted=bool(fitted.options.sampling_weights),
        firth_by_choice=fitted.options.method == "firth",
        partitioned=fitted.sample is not None and not fitted.sample.chunks.in_memory,
    )
    blocks: list[Block] = [Paragraph(f"{sentence} {notes}".strip())]
    results: dict[str, object] = {
        "formula": fitted.formula,
        "event": outcome.event,
        "method": fitted.method,
        "inference": fitted.inference.method,
        "level": fitted.options.level,
        "references": {n: v.groups[0].label for n, v in context.variables.items() if v.groups},
    }
    if totals is not None:
        flow = totals.flow
        facts = [
            ("rows_used", style.count(flow.used)),
            ("rows_dropped", style.count(flow.rows - flow.used)),
            *(
                [("individuals", style.count(totals.individuals))]
                * (totals.individuals != flow.used)
            ),
            ("events", style.count_percent(totals.events, totals.individuals)),
        ]
        if fitted.estimates.df is not None:
            facts.append(("clusters", style.count(fitted.estimates.df + 1)))
        blocks.insert(0, Facts(tuple((say("overview.fact", name=k), value) for k, value in facts)))
        results |= {"rows_used": round(flow.used), "rows_dropped": round(flow.rows - flow.used)}
        results |= {"n": round(totals.individuals), "n_events": round(totals.events)}
    return Section("overview", "", tuple(blocks), results)


def findings(context: Context) -> Section | None:
    callouts = [
        Callout(
            context.say("overview.finding", code=each.code),
            context.names.message(each),
            each.severity,
        )
        for each in sorted(context.findings, key=lambda each: each.severity != "serious")
    ]
    listed = [
        {"code": f.code, "severity": f.severity, "message": f.message} for f in context.findings
    ]
    return Section("findings", "", tuple(callouts), {"findings": listed}) if callouts else None
