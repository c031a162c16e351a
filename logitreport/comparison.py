"""The public face of several models side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from logitreport.analysis import side_by_side
from logitreport.estimands.odds_ratios import ratio_table
from logitreport.errors import OptionError
from logitreport.model import Model
from logitreport.options import ComparisonOptions, ReportOptions, validated
from logitreport.render.terminal import to_text
from logitreport.report import Report, template_folder, wording_for
from logitreport.rows.source import one_blas_thread
from logitreport.sections.context import Context, make_context
from logitreport.sections.analyst.comparison import comparison_document

COMPARISON_OPTIONS = (
    "title",
    "labels",
    "level_labels",
    "units",
    "event_name",
    "per",
    "at",
    "style",
    "templates",
)


class Comparison:
    """Models side by side. Make one with `compare`."""

    def __init__(self, models: Mapping[str, Model]) -> None:
        self._models = {name: model._fitted for name, model in models.items()}

    def odds_ratios(
        self,
        per: Mapping[str, float] | None = None,
        at: Mapping[str, Sequence[float]] | None = None,
    ) -> pd.DataFrame:
        """Each model's odds ratios in the same units, with a first column `model`."""
        options = validated(ComparisonOptions, {"per": per, "at": at})
        compared = side_by_side.shared_comparisons(self._models, options)
        tables = {name: ratio_table(self._models[name], each) for name, each in compared.items()}
        return pd.concat(tables, names=["model"]).reset_index("model").reset_index(drop=True)

    def statistics(self) -> pd.DataFrame:
        """Size, AUC and, for models of the same rows, log-likelihood, AIC and BIC."""
        return side_by_side.fit_table(self._models)

    def tests(self) -> pd.DataFrame:
        """Each model against the one before it, by the larger one's method of inference.

        A pair that is not nested has no numbers. Models of different rows are an error.
        """
        return side_by_side.nested_tests(self._models)

    def report(self, **options: Any) -> Report:
        """Takes the options of `Model.report` that name, scale and style things."""
        checked = validated(ReportOptions, options)
        if extra := [
            name
            for name, value in options.items()
            if name not in COMPARISON_OPTIONS and value is not None
        ]:
            raise OptionError(f'A comparison of models has no option "{extra[0]}". Leave it out.')
        with one_blas_thread():
            document = comparison_document(self._models, checked, wording_for(checked))
        contexts = self._contexts(checked)
        findings = tuple(finding for each in contexts.values() for finding in each.findings)
        inputs = tuple(path for fitted in self._models.values() for path in fitted.inputs)
        return Report(document, template_folder(checked), findings, inputs, contexts)

    def _contexts(self, options: ReportOptions) -> dict[str, Context]:
        """For single numbers, in the units that the table shares between the models."""
        contexts, wording = {}, wording_for(options)
        for name, compared in side_by_side.shared_comparisons(self._models, options).items():
            fitted = self._models[name]
            per = {c.variable: float(c.high.value or 1) for c in compared if c.kind == "per"}
            at = {k: values for k, values in options.at.items() if k in fitted.design.variables}
            contexts[name] = make_context(fitted, replace(options, per=per, at=at), wording)
        return contexts

    def __repr__(self) -> str:
        return to_text(self.report().document)

    def _repr_html_(self) -> str:
        return self.report()._repr_html_()


def compare(models: Mapping[str, Model]) -> Comparison:
    """Set models side by side, as in `compare({"crude": a, "adjusted": b})`."""
    if (
        not isinstance(models, Mapping)
        or len(models) < 2
        or not all(isinstance(m, Model) for m in models.values())
    ):
        raise OptionError('compare takes two or more named models: {"crude": a, "adjusted": b}.')
    return Comparison({str(name): model for name, model in models.items()})
