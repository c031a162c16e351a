"""How well the model predicts: on the fitted rows, after the bootstrap, and in new data."""

import math
from functools import partial

import pandas as pd

from logitreport.analysis import calibration
from logitreport.checks.overlap import shares_rows
from logitreport.estimands.performance import apparent, auc, auc_error_bound, table
from logitreport.estimands.ranking import Ranking, own_ranking
from logitreport.estimands.bootstrap import validate
from logitreport.document.blocks import Block, Figure, Header, Paragraph, Row, Section, Table
from logitreport.options import BootstrapOptions
from logitreport.plots.performance import calibration_plot, decision_plot, roc_plot
from logitreport.sections.context import Context

_BY_CONSTRUCTION = ("calibration_slope", "calibration_intercept", "observed_expected")


def performance(context: Context) -> Section | None:
    fitted, say, options = context.fitted, context.say, context.options
    if fitted.totals is None or not context.compared:
        return None
    measures = apparent(fitted).drop(index=list(_BY_CONSTRUCTION), errors="ignore")
    results: dict[str, object] = {"apparent": measures}
    columns = {say("performance.header", column="apparent"): _cells(context, measures)}
    note = ""
    if options.resamples:
        found = results["bootstrap"] = validate(
            fitted, BootstrapOptions(options.resamples, options.seed)
        )
        shown = found.drop(index=list(_BY_CONSTRUCTION[1:]), errors="ignore")
        for column in ("optimism", "corrected"):
            cells = {
                str(name): context.style.number(value, 3) for name, value in shown[column].items()
            }
            # An apparent slope of 1 is no evidence, and the optimism would only restate it.
            cells |= {"calibration_slope": ""} if column == "optimism" and fitted.has_risks else {}
            columns[say("performance.header", column=column)] = cells
        note = say(
            "performance.bootstrap_note",
            resamples=options.resamples,
            failed=int(shown["failed"].min()),
            partly=[
                (say("performance.measure", name=name), count - shown["failed"].min())
                for name, count in shown["failed"].items()
                if count > shown["failed"].min()
            ],
            clustered=bool(fitted.options.cluster),
        )
    ranking = own_ranking(fitted) if fitted.sample else None
    opening = say(
        "performance.apparent",
        corrected=bool(options.resamples),
        external=options.validation is not None,
        in_memory=bool(fitted.sample and fitted.sample.chunks.in_memory),
    )
    blocks: list[Block] = [
        Paragraph(opening),
        _table(context, "performance", columns, ranking, note, external=False),
    ]
    # With new rows at hand, curves of the fitted ones would only distract from theirs.
    if ranking is not None and options.validation is None:
        blocks += _evidence(context, ranking, results, external=False)
    return Section("performance", say("performance.title", external=False), tuple(blocks), results)


def external_validation(context: Context) -> Section | None:
    if context.external is None:
        return None
    (ranking, totals, source), say = context.external, context.say
    measures = table(context.fitted, ranking, fitted_here=False)
    opening = say(
        "performance.external",
        source=None if source == "the data" else source,
        size=totals.individuals,
        events=totals.events,
        dropped=totals.flow.rows - totals.flow.used,
        few=min(totals.events, totals.others) < 100,
        shared=shares_rows(context.fitted, ranking),
    )
    results: dict[str, object] = {
        "n": round(totals.individuals),
        "n_events": round(totals.events),
        "measures": measures,
    }
    columns = {say("performance.header", column="external"): _cells(context, measures)}
    blocks: list[Block] = [
        Paragraph(opening),
        _table(context, "validation", columns, ranking, "", external=True),
    ]
    blocks += _evidence(context, ranking, results, external=True)
    return Section("validation", say("performance.title", external=True), tuple(blocks), results)


def _cells(context: Context, measures: pd.DataFrame) -> dict[str, str]:
    rows = zip(
        measures.index,
        measures[["estimate", "conf_low", "conf_high"]].to_numpy().tolist(),
        strict=True,
    )
    return {name: context.style.interval(value, low, high, 3) for name, (value, low, high) in rows}


def _table(
    context: Context,
    name: str,
    columns: dict[str, dict[str, str]],
    ranking: Ranking | None,
    note: str,
    *,
    external: bool,
) -> Table:
    say = context.say
    measures = dict.fromkeys(measure for cells in columns.values() for measure in cells)
    rows = [
        Row(
            (
                say("performance.measure", name=each),
                *(cells.get(each, "") for cells in columns.values()),
                say("performance.meaning", name=each),
            )
        )
        for each in measures
    ]
    headers = [Header(say("performance.header", column="measure"), "text"), *map(Header, columns)]
    headers.append(Header(say("performance.header", column="meaning"), "text"))
    options = context.fitted.options
    general = say(
        "performance.note",
        independent=options.independent,
        external=external and context.fitted.has_risks,
        offset=bool(context.fitted.design.offsets) and context.fitted.has_risks,
        slack=ranking.slack if ranking else 0,
        auc_bound=auc_error_bound(ranking) if ranking else 0,
    )
    return Table(
        name,
        say("performance.caption", external=external),
        tuple(headers),
        tuple(rows),
        (f"{general} {note}".strip(),),
    )


def _evidence(
    context: Context, ranking: Ranking, results: dict[str, object], *, external: bool
) -> list[Block]:
    blocks: list[Block] = [roc_figure(context, ranking, external)]
    if context.fitted.has_risks:
        cuts = context.options.thresholds or calibration.default_thresholds(ranking)
        found = results["thresholds"] = calibration.at_thresholds(ranking, cuts)
        blocks += [
            calibration_figure(context, ranking, external),
            decision_figure(context, ranking, external),
        ]
        blocks += [_thresholds(context, found, external)] if len(found) else []
    return blocks


def _named(name: str, external: bool) -> str:
    return f"validation-{name}" if external else name


def _thresholds(context: Context, found: pd.DataFrame, external: bool) -> Table:
    say, style = context.say, context.style
    columns = ("positive", "sensitivity", "specificity", "ppv", "npv")
    headers = [Header(say("performance.header", column=each)) for each in ("threshold", *columns)]
    rows = [
        Row((f"{style.significant(100 * cut, 6)}%", *map(style.percent, values)))
        for cut, values in zip(found.index, found[list(columns)].to_numpy().tolist(), strict=True)
    ]
    note = say("performance.thresholds_note", chosen=bool(context.options.thresholds))
    return Table(
        _named("thresholds", external),
        say("performance.thresholds_caption", external=external),
        tuple(headers),
        tuple(rows),
        (note,),
    )


def roc_figure(context: Context, ranking: Ranking, external: bool) -> Figure:
    values = {"auc": context.style.number(auc(ranking)[0], 3), "external": external}
    words = {
        axis: context.say("performance.axis", name=axis)
        for axis in ("sensitivity", "false_positives")
    }
    return Figure(
        _named("roc", external),
        context.say("performance.roc_caption", **values),
        context.say("performance.roc_alt", **values),
        partial(roc_plot, context.style, calibration.roc_curve(ranking), words),
    )


def calibration_figure(context: Context, ranking: Ranking, external: bool) -> Figure:
    context.fitted.require_risks("Calibration")
    smooth = calibration.calibration_curve(ranking, context.fitted.options.level)
    groups = calibration.risk_groups(ranking, 10)
    shares = pd.DataFrame(
        {"risk": groups["expected"] / groups["n"], "share": groups["observed"] / groups["n"]}
    )
    ends = [
        (context.style.risk(risk), context.style.percent(share))
        for risk, share in shares.to_numpy()[[0, -1]]
    ]
    words = {axis: context.say("performance.axis", name=axis) for axis in ("predicted", "observed")}
    band = len(smooth) > 0 and math.isfinite(smooth["conf_low"].iloc[0])
    return Figure(
        _named("calibration", external),
        context.say(
            "performance.calibration_caption", external=external, smooth=len(smooth) > 0, band=band
        ),
        context.say("performance.calibration_alt", ends=ends),
        partial(calibration_plot, context.style, smooth, shares, words),
    )


def decision_figure(context: Context, ranking: Ranking, external: bool) -> Figure:
    context.fitted.require_risks("A decision curve")
    found = calibration.decision_curve(ranking)
    better = found["net_benefit"] > found["net_benefit_all"].clip(lower=0) + 1e-9
    span = (
        [context.style.risk(x) for x in found["threshold"][better].agg(["min", "max"])]
        if better.any()
        else []
    )
    keys = ("threshold", "net_benefit", "model", "all", "none")
    return Figure(
        _named("decision", external),
        context.say("performance.decision_caption", external=external),
        context.say(
            "performance.decision_alt", span=span, from_start=better.iloc[0], to_end=better.iloc[-1]
        ),
        partial(
            decision_plot,
            context.style,
            found,
            {key: context.say("performance.axis", name=key) for key in keys},
        ),
    )
