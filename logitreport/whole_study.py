"""The public face of a study."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from logitreport.checks.diagnosis import diagnose
from logitreport.errors import OptionError
from logitreport.formula.from_formulaic import Formula
from logitreport.model import Model, warn_of
from logitreport.options import ReportOptions, StudyOptions, validated
from logitreport.options.keywords import fit_with, method_with
from logitreport.report import Report
from logitreport.results.model import ModelResults
from logitreport.results.report import Results
from logitreport.results.study import StudyResults, e_value_frame
from logitreport.rows.source import one_blas_thread
from logitreport.saving import paths_among
from logitreport.studies.plan import Plan, plan_for

Per = Mapping[str, Any] | str | None
At = Mapping[str, Sequence[float]] | None


class Study:
    """A model and the analyses around it. Make one with `study`.

    Each frame has `analysis`, `level`, `comparison`, `n`, `n_events` and an odds ratio in the usual
    vocabulary. An analysis that cannot be fitted has one row, with the reason in `problem`.
    `per` and `at` are as in `Model.odds_ratios`.
    """

    def __init__(self, plan: Plan, model: Model) -> None:
        self.model = model
        """The main model."""
        self._results = StudyResults(plan, ReportOptions())

    def _asked(self, given: Mapping[str, Any]) -> Results:
        exposure = self._results.options.exposure
        if given.get("exposure") not in (None, exposure):
            raise OptionError("exposure is set by the study. Give it to study, not to its report.")
        options = validated(ReportOptions, {**given, "exposure": exposure})
        return replace(self._results, asked=options).of_main(self.model._results)

    def _frame(self, kind: str, per: Per = None, at: At = None) -> pd.DataFrame:
        with one_blas_thread():
            study = self._asked({"per": per, "at": at}).study
            assert study is not None
            return study.frame(kind)

    def adjustments(self, per: Per = None, at: At = None) -> pd.DataFrame:
        """The exposure in each model of `adjust` and then in the full one, all on the same rows."""
        return self._frame("adjustments", per, at)

    def subgroups(self, per: Per = None, at: At = None) -> pd.DataFrame:
        """The exposure in each `level`, with risk differences and the `interaction_p_value`."""
        return self._frame("subgroups", per, at)

    def dose_response(self) -> pd.DataFrame:
        """Each quantile group against the lowest, with `trend_p_value`, and then a row per SD."""
        return self._frame("dose_response")

    def outcomes(self, per: Per = None, at: At = None) -> pd.DataFrame:
        """The exposure for each further outcome, with risk ratios and differences."""
        return self._frame("outcomes", per, at)

    def sensitivity(self, per: Per = None, at: At = None) -> pd.DataFrame:
        """The exposure under each change of formula, subset or options."""
        return self._frame("sensitivity", per, at)

    def candidates(self, per: Per = None, at: At = None) -> pd.DataFrame:
        """Each candidate's own odds ratios, with its `joint_p_value` and `q_value`."""
        return self._frame("candidates", per, at)

    def e_value(self, at: At = None) -> pd.DataFrame:
        """The `e_value` of each standardised risk ratio, and that of its limit nearer to 1."""
        if not self._results.options.exposure:
            raise OptionError("An E-value is about one variable's effect. Name it in exposure.")
        return e_value_frame(self._results.e_values(self._asked({"at": at})))

    @method_with(ReportOptions)
    def report(self, **options: Any) -> Report:
        """Makes a report in the order of a paper."""
        return self.model._report(self._asked(options))

    def __repr__(self) -> str:
        return f"<Study: {self.model.formula}>"


@fit_with(StudyOptions)
def study(formula: str | Formula, data: object, **options: Any) -> Study:
    """Fit a model and plan the analyses around it. The data are read once, now."""
    with one_blas_thread():
        plan = plan_for(formula, data, validated(StudyOptions, options))
        findings = diagnose(plan.main)
    warn_of(findings)
    return Study(plan, Model(ModelResults(plan.main, findings), paths_among(data)))
