"""A continuous exposure in groups of equal size, as a trend, per SD and as a curve."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from logitreport.errors import LogitReportError
from logitreport.estimands.coefficients import nonlinearity_tests, variable_tests
from logitreport.estimators.fit import Fit
from logitreport.options import ContrastOptions, validated
from logitreport.rows.tally import Tally
from logitreport.studies.analysis import Analysis, RefusedError, attempted, rows_of
from logitreport.studies.formulas import formula_of, quoted, terms_of
from logitreport.studies.plan import Plan


class DoseResponse(NamedTuple):
    groups: Analysis
    medians: tuple[float, ...]
    per_sd: Analysis
    curve: Fit | None
    """The spline model, with its rows. Too few distinct values give none."""


def dose_response(plan: Plan) -> DoseResponse:
    """The groups are cut at the quantiles of the main model's rows. Those that tie are merged."""
    main, name, x = plan.main, plan.exposure, quoted(plan.exposure)
    tally = main.rows().distributions[name].tally
    assert tally is not None and plan.options.quantiles
    edges = tally.quantiles(np.linspace(0, 1, plan.options.quantiles + 1)[1:-1])
    edges = np.unique(edges[edges < tally.values[-1]])
    # Two quantiles between the same two values would make an empty group.
    edges = edges[np.unique(np.searchsorted(tally.values, edges, "right"), return_index=True)[1]]
    places = np.searchsorted(edges, tally.values)
    parts = (
        Tally.of(tally.values[places == k], tally.weights[places == k]) for k in np.unique(places)
    )
    medians = tuple(float(each.quantiles(0.5)) for each in parts)

    def fitted(term: str) -> Fit:
        return plan.fitted(formula_of(main, [*terms_of(main, without=name), term]))

    try:
        curve = fitted(f"rcs({x}, 4)")
    except LogitReportError:
        curve = None

    def in_groups() -> Analysis:
        if not len(edges):
            raise RefusedError(f'Nearly everyone has one value of "{name}", so it makes no groups.')
        fit = fitted(f"cut({x}, c(-Inf, {', '.join(map(repr, edges.tolist()))}, Inf))")
        cases = (
            f"{x} <= {edge!r} ~ {m!r}" for edge, m in zip(edges.tolist(), medians, strict=False)
        )
        trend = variable_tests(
            fitted(f"case_when({', '.join(cases)}, {x} > {float(edges[-1])!r} ~ {medians[-1]!r})")
        )
        tests = {"trend_p_value": float(trend["p_value"][name])}
        return Analysis(name, fit, rows_of(fit, [name], ContrastOptions()), tests=tests)

    def linear() -> Analysis:
        fit = fitted(x)
        return Analysis(
            name, fit, rows_of(fit, [name], validated(ContrastOptions, {"per": {name: "sd"}}))
        )

    groups = attempted(name, in_groups, plan.words)
    bend = nonlinearity_tests(curve)["p_value"].get(name, np.nan) if curve else np.nan
    groups = replace(groups, tests={**groups.tests, "nonlinearity_p_value": float(bend)})
    return DoseResponse(groups, medians, attempted(name, linear, plan.words), curve)
