"""The public face of a model."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from logitreport.analysis import (
    calibration,
    coefficients,
    effects,
    odds_ratios,
    performance,
    predictions,
    saved,
    statistics,
    validation,
)
from logitreport.analysis.fitted import Fitted
from logitreport.analysis.fitting import fit_model, paths_among
from logitreport.analysis.profiles import as_given, extrapolation, read_profiles, typical
from logitreport.analysis.published import published_model
from logitreport.analysis.ranking import Ranking, own_ranking
from logitreport.document import blocks
from logitreport.errors import DataError, NotAvailableError, OutputError
from logitreport.findings import Finding, FindingWarning
from logitreport.options import (
    BootstrapOptions,
    ComparisonOptions,
    FitOptions,
    PublishedOptions,
    ReportOptions,
    ThresholdOptions,
    validated,
)
from logitreport.render.files import write_files
from logitreport.render.terminal import to_text
from logitreport.report import Report, template_folder, wording_for
from logitreport.rows.source import one_blas_thread
from logitreport.saving import path_of
from logitreport.sections.catalogue import build_document, summary_document
from logitreport.sections.context import Context, make_context
from logitreport.sections.curves import curve_figure
from logitreport.sections.odds_ratios import forest_figures, ratio_figure
from logitreport.sections.performance import calibration_figure, decision_figure, roc_figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def warn_of(findings: Iterable[Finding]) -> None:
    for finding in findings:
        warnings.warn(finding.message, FindingWarning, stacklevel=3)


def model_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike) or Path(path).suffix.lower() != ".json":
        raise OutputError(
            f'A model is saved as .json, not as "{path}". Reports take other formats.'
        )
    return path_of(path)


class Model:
    """A logistic regression. Make one with `fit`, `from_coefficients` or `load`.

    Results are pandas frames with one vocabulary: `estimate`, `std_error`, `statistic`,
    `p_value`, `conf_low` and `conf_high`, whichever apply. For a ratio, `std_error` and
    `statistic` are those of its logarithm. What cannot be estimated is NaN.
    """

    def __init__(self, fitted: Fitted) -> None:
        self._fitted = fitted

    @property
    def formula(self) -> str:
        """The formula as it was typed."""
        return self._fitted.formula

    @property
    def n(self) -> int | None:
        """The individuals used: rows, unless counts or frequency weights say more."""
        totals = self._fitted.totals
        return None if totals is None else round(totals.individuals)

    @property
    def n_events(self) -> int | None:
        """The individuals who had the event. Like `n`, None for a published equation."""
        totals = self._fitted.totals
        return None if totals is None else round(totals.events)

    @property
    def log_likelihood(self) -> float | None:
        """Of the individuals, without any penalty. None with sampling weights or no data."""
        return self._statistic("log_likelihood")

    @property
    def aic(self) -> float | None:
        """Akaike's criterion. None where there is no log-likelihood."""
        return self._statistic("aic")

    def _statistic(self, name: str) -> float | None:
        if self._fitted.totals is None or self._fitted.options.sampling_weights:
            return None
        return float(getattr(statistics.likelihoods(self._fitted), name))

    @property
    def method(self) -> str:
        """The method that was used: "ml", "firth" or "published"."""
        return self._fitted.method

    @property
    def inference(self) -> str:
        """Behind intervals and p-values: "likelihood", "wald", "robust" or "none"."""
        return self._fitted.inference.method

    @property
    def findings(self) -> tuple[Finding, ...]:
        """What a reader must be told, each with `code`, `severity` and `message`."""
        return self._fitted.findings

    def coefficients(self, *, intervals: bool = True) -> pd.DataFrame:
        """Coefficients on the log-odds scale, indexed by term in R's order.

        `statistic` is the likelihood-ratio chi-squared, or z or t under Wald or robust inference.
        `intervals=False` gives only `estimate` and `std_error`, and needs no pass over the rows.
        """
        return coefficients.coefficients(self._fitted, intervals=intervals)

    def covariance(self) -> pd.DataFrame:
        """The covariance of the coefficients that predictions use."""
        return coefficients.covariance(self._fitted)

    def odds_ratios(
        self,
        per: Mapping[str, float] | None = None,
        at: Mapping[str, Sequence[float]] | None = None,
    ) -> pd.DataFrame:
        """Odds ratios by `variable`, `comparison` and `given`, with an `interaction_p_value`.

        A factor's levels are set against its reference, a linear variable is given per a readable
        unit or the one in `per`, and a curved one compares its quartiles. `at={"age": [40, 60]}`
        sets each later value against the first, and picks the values for subgroups too.
        """
        options = validated(ComparisonOptions, {"per": per, "at": at})
        compared = odds_ratios.comparisons(self._fitted, options)
        warn_of(odds_ratios.beyond_the_data(self._fitted, options.at))
        return odds_ratios.ratio_table(self._fitted, compared)

    def typical(self) -> dict[str, Any]:
        """The profile with each variable at its median or mode, to base other profiles on."""
        return as_given(self._fitted, typical(self._fitted))

    def predict(self, profiles: object) -> pd.DataFrame:
        """`log_odds`, `odds` and `probability` with `_low` and `_high`, and `outcome_variance`.

        Takes a frame, a path, one dict, a list of dicts or a dict of named dicts, in the data's
        own variables. Every profile keeps its row; an incomplete one has no numbers.
        """
        table, index = read_profiles(self._fitted, profiles)
        predictions.refuse_undefined(self._fitted, table)
        result = predictions.predictions(self._fitted, table).set_axis(index)
        warn_of(extrapolation(self._fitted, table))
        return result

    def contrast(self, a: object, b: object) -> pd.DataFrame:
        """Profile `a` against `b`: `odds_ratio`, `risk_difference` and `risk_ratio`."""
        tables = [read_profiles(self._fitted, each).table for each in (a, b)]
        for table in tables:
            if len(table) != 1:
                raise DataError('A contrast takes one profile on each side, such as {"age": 60}.')
            predictions.refuse_undefined(self._fitted, table)
            warn_of(extrapolation(self._fitted, table))
        return predictions.contrast(self._fitted, *tables)

    def marginal_effects(self, at: Mapping[str, Sequence[float]] | None = None) -> pd.DataFrame:
        """Absolute effects averaged over the sample, by `variable`, `comparison` and `measure`.

        A factor has its standardised `risk` at each level, and `risk_difference` and `risk_ratio`
        against the reference. A continuous variable has its `slope` per 1 and, if it is in `at`,
        risks and contrasts at those values.
        """
        options = validated(ComparisonOptions, {"at": at})
        odds_ratios.check_choices(self._fitted, options)
        warn_of(odds_ratios.beyond_the_data(self._fitted, options.at))
        return effects.marginal_effects(self._fitted, options.at)

    def term_tests(self) -> pd.DataFrame:
        """Type II tests as in `car::Anova`, indexed by term: a chi-squared `statistic` and `df`."""
        return coefficients.term_tests(self._fitted)

    def variable_tests(self) -> pd.DataFrame:
        """For each variable, the joint test of every term that uses it."""
        return coefficients.variable_tests(self._fitted)

    def performance(self, data: object = None) -> pd.DataFrame:
        """AUC, Brier score, R² and calibration, indexed by measure.

        Without `data` these are apparent figures, which flatter the model; with new rows, as a
        frame or a path, they are an external validation.
        """
        if data is None:
            return performance.apparent(self._fitted).copy()
        return performance.table(self._fitted, self._ranking(data), fitted_here=False)

    def thresholds(self, thresholds: Sequence[float], data: object = None) -> pd.DataFrame:
        """Sensitivity, specificity, predictive values and net benefit at these risks."""
        self._fitted.require_risks("Risk thresholds")
        options = validated(ThresholdOptions, {"thresholds": thresholds})
        return calibration.at_thresholds(self._ranking(data), options.thresholds)

    def _ranking(self, data: object) -> Ranking:
        if data is None:
            return own_ranking(self._fitted)
        return performance.external(self._fitted, data).ranking

    def validate(self, resamples: int = 200, seed: int = 1) -> pd.DataFrame:
        """Performance corrected by the bootstrap: `apparent`, `optimism` and `corrected`.

        Clusters are resampled whole. `resamples` and `failed` count what each figure rests on.
        """
        options = validated(BootstrapOptions, {"resamples": resamples, "seed": seed})
        return validation.validate(self._fitted, options)

    def files(self, path: str | os.PathLike[str]) -> dict[Path, bytes]:
        """What `save` would write, by path."""
        with one_blas_thread():
            return {model_path(path): saved.to_json(self._fitted).encode()}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON, with its default tables and no rows. Read it with `load`."""
        write_files(self.files(path), self._fitted.inputs)

    def report(self, **options: Any) -> Report:
        """A report to save or display.

        Options:
            audience: "analyst", or "clinician" for a one-page summary.
            title: In place of the one made from the outcome.
            profiles: As for `predict`. A variable left out is shown at its typical value.
            exposure, randomised: The variable of interest, and whether it was assigned at random.
            follow_up, population, event_name: Words for the period ("30 days"), those studied
                ("adults having ERCP") and the event ("death").
            labels, level_labels, units: Words for variables, their levels and their units.
            per, at: As for `odds_ratios`.
            thresholds: Risks at which to classify.
            resamples, seed: Correct performance for optimism by the bootstrap.
            validation: New rows, as a frame or a path, for an external validation.
            checklist: "strobe" or "tripod", for an appendix.
            calculator: Whether the HTML has a risk calculator; by default only for clinicians.
            style: "default", "jama", "nejm" or "lancet".
            sections: The sections to have, in order.
            templates: A folder of templates that override ours.
        """
        context = self._context(options)
        warn_of(context.report_findings)
        return self._report(context)

    def _context(self, options: Mapping[str, Any]) -> Context:
        checked = validated(ReportOptions, options)
        return make_context(self._fitted, checked, wording_for(checked))

    def _report(self, context: Context) -> Report:
        options = context.options
        inputs = self._fitted.inputs + paths_among(options.validation, options.profiles)
        folder = template_folder(options)
        # Sums shared among threads differ in their last digits, which JSON would show.
        with one_blas_thread():
            document = build_document(context)
        return Report(document, folder, context.findings, inputs, {"": context})

    def plot_curve(self, variable: str, by: str | None = None, **options: Any) -> "Figure":
        """Predicted risk along a continuous variable. Every plot takes the options of `report`."""
        context = self._context({"profiles": [], **options})
        return _drawn(curve_figure(context, variable, by, choose=False))

    def plot_forest(self, **options: Any) -> "Figure":
        """The odds ratios on a log axis."""
        context = self._context(options)
        if not context.compared:
            raise NotAvailableError("The model has no odds ratio to plot. Add a predictor.")
        return _drawn(forest_figures(context, paged=False)[0])

    def plot_odds_ratio(self, variable: str, **options: Any) -> "Figure":
        """The odds ratio along a continuous variable, against its median or the first of `at`."""
        return _drawn(ratio_figure(self._context(options), variable))

    def plot_roc(self, data: object = None, **options: Any) -> "Figure":
        """The ROC curve, of the fitted rows or of new ones."""
        return _drawn(roc_figure(self._context(options), self._ranking(data), data is not None))

    def plot_calibration(self, data: object = None, **options: Any) -> "Figure":
        """Observed against predicted risk, of the fitted rows or of new ones."""
        return _drawn(
            calibration_figure(self._context(options), self._ranking(data), data is not None)
        )

    def plot_decision(self, data: object = None, **options: Any) -> "Figure":
        """Net benefit by risk threshold, of the fitted rows or of new ones."""
        return _drawn(
            decision_figure(self._context(options), self._ranking(data), data is not None)
        )

    def _summary(self) -> Report:
        context = self._context({})
        return Report(summary_document(context))

    def __str__(self) -> str:
        return to_text(self._summary().document)

    def __repr__(self) -> str:
        return f"<Model: {self.formula}>"

    def _repr_html_(self) -> str:
        return self._summary()._repr_html_()


def _drawn(block: blocks.Figure) -> "Figure":
    figure: Figure = block.draw()
    return figure


def fit(formula: str, data: object, **options: Any) -> Model:
    """Fit a logistic regression. `data` is a path, or a pandas, Polars, Arrow or Dask frame.

    Options:
        event: The value of the outcome that counts as the event.
        reference: Reference levels, as `{"arm": "placebo"}`.
        level: The confidence level, 0.95.
        method: "auto" (maximum likelihood, or Firth's where that has no estimate), "ml", "firth".
        inference: "likelihood", "wald" or "robust".
        cluster, frequency_weights, sampling_weights: Column names.
        case_control, prevalence: The sample's event rate is not the population's; the
            population's, if known.
        sheet: The sheet of a workbook.
        missing: More codes for missing values, as `{"bmi": [999]}`.
        scheduler: The address of a Dask scheduler.

    Findings are also raised as `FindingWarning`.
    """
    fitted = fit_model(formula, data, validated(FitOptions, options))
    warn_of(fitted.findings)
    return Model(fitted)


def from_coefficients(
    formula: str, coefficients: Mapping[str, float], covariance: object = None, **options: Any
) -> Model:
    """A model from a published equation. Terms may have our names or R's.

    Without a `covariance` (a labelled frame, or a matrix in the order of `coefficients`) there
    are no intervals.

    Options:
        levels: Each factor's levels, reference first, as `{"race": ["white", "black"]}`.
        ranges: The span of each continuous variable, as `{"age": [20, 90]}`.
        event: The value of the outcome that counts as the event.
        level: The confidence level, 0.95.
    """
    checked = validated(PublishedOptions, options)
    return Model(published_model(formula, coefficients, covariance, checked))


def load(path: str | os.PathLike[str]) -> Model:
    """Read a model that `Model.save` wrote. It predicts, reports and validates, but has no rows."""
    if not isinstance(path, str | os.PathLike):
        raise DataError('load takes the path of a saved model, such as "model.json".')
    return Model(saved.read_model(path_of(path)))
