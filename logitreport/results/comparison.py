"""Several models side by side: their odds ratios in the same units, their fit, and nested tests."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from logitreport.errors import OptionError, suggestion
from logitreport.estimands.contrasts import readable_unit
from logitreport.estimands.nested_tests import nested_test, same_rows
from logitreport.estimators.info import Unavailable, required, unavailable
from logitreport.options import ReportOptions
from logitreport.results.model import ModelResults
from logitreport.results.report import Results


class ComparisonResults:
    def __init__(self, models: Mapping[str, ModelResults], options: ReportOptions) -> None:
        known = {name for model in models.values() for name in model.fit.variables}
        if stray := [name for name in (*options.per, *options.at) if name not in known]:
            advice = suggestion(stray[0], sorted(known))
            raise OptionError(f'"{stray[0]}" is in none of the models. {advice}')
        self._models, units = models, dict(options.per)
        self.each: dict[str, Results] = {}
        """Each model's results. A variable has the unit that it has in the first model with it."""
        for label, model in models.items():
            own = model.fit.variables
            at = {name: values for name, values in options.at.items() if name in own}
            linear = (
                each for each in own.values() if each.kind == "affine" and each.name not in at
            )
            per = {each.name: units.setdefault(each.name, readable_unit(each)) for each in linear}
            self.each[label] = Results(model, replace(options, per=per, at=at))

    def statistics(self) -> pd.DataFrame:
        """Likelihoods of different rows cannot be compared, so they are then left out."""
        samples = [model.fit.sample for model in self._models.values()]
        comparable, rows = all(same_rows(*pair) for pair in pairwise(samples)), []
        for model in self._models.values():
            row: dict[str, object] = {"method": model.info.method}
            if (totals := model.info.totals) and (found := model.likelihoods):
                row |= {"n": totals.individuals, "n_events": totals.events}
                row |= found._asdict() if comparable else {"parameters": found.parameters}
                row["auc"] = required(model.performance).at["auc", "estimate"]
            rows.append(row)
        columns = ["method", "n", "n_events", "parameters", "log_likelihood", "aic", "bic", "auc"]
        return pd.DataFrame(rows, pd.Index(list(self._models), name="model"), columns)

    def tests(self) -> pd.DataFrame | Unavailable:
        """Tests each model against the one before it. A pair that is not nested has no numbers."""
        rows, fits = [], {label: model.fit for label, model in self._models.items()}
        for (first, a), (second, b) in pairwise(fits.items()):
            for each in (a, b):
                if (lacking := each.info.lacks("nested_test", "scoring")) is not None:
                    return lacking
            if not same_rows(a.sample, b.sample):
                return unavailable("nested_test", "different_rows", first=first, second=second)
            if (test := nested_test(a, b)) is None and (test := nested_test(b, a)) is not None:
                first, second = second, first
            if isinstance(test, Unavailable):
                return test
            rows.append((first, second, *(test or (np.nan,) * 3)))
        return pd.DataFrame(rows, columns=["smaller", "larger", "statistic", "df", "p_value"])
