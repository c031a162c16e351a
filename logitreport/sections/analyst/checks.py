"""Checks of the model, each with a plain verdict and what to do."""

import math
from collections import Counter
from functools import partial

import pandas as pd
from scipy import special

from logitreport.analysis import checks as measure
from logitreport.document.blocks import Block, Bullets, Figure, Paragraph, Section
from logitreport.plots.performance import residual_plot
from logitreport.sections.context import Context

_SIGNIFICANT = 0.05
_HIGH_INFLATION = 5
_HIGH_INFLUENCE = 0.5


def checks(context: Context) -> Section | None:
    fitted, results = context.fitted, dict[str, object]()
    if fitted.sample is None or not context.compared:
        return None
    options = fitted.options
    independent = options.independent
    items = [_linearity(context, results)]
    figures: list[Block] = []
    if (
        independent
        and not options.case_control
        and len(bins := measure.binned_residuals(fitted)) >= 4
    ):
        results["binned_residuals"] = bins
        item, figure = _residuals(context, bins)
        items.append(item)
        figures.append(figure)
    if independent:
        items.append(_hosmer_lemeshow(context, results))
    items.append(_collinearity(context, results))
    if not options.sampling_weights and fitted.sample.chunks.in_memory:
        items.append(_influence(context, results))
    if independent and not options.case_control:
        items.append(_sample_size(context, results))
    if not (found := tuple(item for item in items if item)):
        return None
    opening = Paragraph(context.say("checks.opening", independent=independent))
    return Section(
        "checks", context.say("checks.title"), (opening, Bullets(found), *figures), results
    )


def _item(context: Context, check: str, concern: bool, **values: object) -> Paragraph:
    lead = context.say("checks.verdict", check=check, concern=concern)
    return Paragraph(context.say(f"checks.{check}", concern=concern, **values), lead)


def _linearity(context: Context, results: dict[str, object]) -> Paragraph | None:
    p_values = (tests := measure.linearity(context.fitted))["p_value"].dropna()
    if p_values.empty:
        return None
    results["linearity"] = tests
    listed = [
        (context.names.variable(str(name)), context.style.p_statement(p))
        for name, p in p_values.items()
    ]
    bent = context.names.variables(tests.index[tests["adjusted_p_value"] < _SIGNIFICANT])
    return _item(
        context, "linearity", bool(bent), tests=listed, bent=bent, example=p_values.idxmin()
    )


def _residuals(context: Context, bins: pd.DataFrame) -> tuple[Paragraph, Figure]:
    outside = int((bins["residual"].abs() > bins["band"]).sum())
    concern = outside > 0 and special.bdtrc(outside - 1, len(bins), 0.05) < _SIGNIFICANT
    values = {"outside": outside, "bins": len(bins)}
    words = {axis: context.say("checks.axis", name=axis) for axis in ("predicted", "residual")}
    figure = Figure(
        "binned-residuals",
        context.say("checks.residuals_caption"),
        context.say("checks.residuals_alt", **values),
        partial(residual_plot, context.style, bins, words),
    )
    return _item(context, "residuals", bool(concern), **values), figure


def _hosmer_lemeshow(context: Context, results: dict[str, object]) -> Paragraph | None:
    if math.isnan((test := measure.hosmer_lemeshow(context.fitted)).p_value):
        return None
    results["hosmer_lemeshow"] = test._asdict()
    p_value = context.style.p_statement(test.p_value)
    return _item(
        context,
        "hosmer_lemeshow",
        test.p_value < _SIGNIFICANT,
        statistic=test.statistic,
        df=test.df,
        p=p_value,
    )


def _collinearity(context: Context, results: dict[str, object]) -> Paragraph | None:
    if aliased := len(context.fitted.estimates.aliased):
        # Inflation is measured without those columns, so it would look harmless.
        lead = context.say("checks.verdict", check="collinearity", concern=True)
        results["aliased"] = aliased
        return Paragraph(context.say("checks.aliased", count=aliased), lead)
    inflation = measure.variance_inflation(context.fitted)
    # Terms that share a variable overlap by construction, which harms nothing.
    terms = [term for term in context.fitted.design.terms if term.name in inflation.index]
    uses = Counter(name for term in terms for name in term.variables)
    judged = {
        " × ".join(context.names.variables(term.variables)): float(inflation["adjusted"][term.name])
        for term in terms
        if all(uses[name] == 1 for name in term.variables)
    }
    if not judged:
        return None
    results["variance_inflation"] = inflation
    high, largest = (
        [name for name, size in judged.items() if size > _HIGH_INFLATION],
        max(judged, key=judged.__getitem__),
    )
    return _item(
        context,
        "collinearity",
        bool(high),
        high=high,
        largest=largest,
        size=judged[largest],
        limit=_HIGH_INFLATION,
        skipped=len(judged) < len(terms),
    )


def _influence(context: Context, results: dict[str, object]) -> Paragraph:
    found = results["influence"] = measure.influence(context.fitted, 3)
    rows = list(zip(found.index.tolist(), found["cooks_distance"].tolist(), strict=True))
    source = context.fitted.source
    return _item(
        context,
        "influence",
        rows[0][1] > _HIGH_INFLUENCE,
        rows=rows,
        limit=_HIGH_INFLUENCE,
        source=None if source == "the data" else source,
    )


def _sample_size(context: Context, results: dict[str, object]) -> Paragraph | None:
    found, totals = measure.sample_size(context.fitted), context.fitted.totals
    assert totals is not None
    results["sample_size"] = found._asdict()
    needed = max(size for size in found[:3] if not math.isnan(size))
    return _item(
        context,
        "sample_size",
        needed > totals.individuals,
        needed=needed if math.isfinite(needed) else None,
        size=totals.individuals,
        exposure=bool(context.options.exposure),
    )
