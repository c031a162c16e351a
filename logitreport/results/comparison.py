"""Several models side by side: their odds ratios, their fit, and tests of nested ones."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
import pandas as pd

from logitreport.estimators.fit import Fitted
from logitreport.estimands.nested_tests import nested_test, same_rows
from logitreport.estimands.odds_ratios import Comparison, comparisons, pairs
from logitreport.estimands.performance import apparent
from logitreport.estimands.likelihoods import likelihoods
from logitreport.sample.variables import variables
from logitreport.errors import NotAvailableError, OptionError, suggestion
from logitreport.options import ComparisonOptions

Models = Mapping[str, Fitted]


def shared_comparisons(models: Models, options: ComparisonOptions) -> dict[str, list[Comparison]]:
    """Each model's comparisons, with a variable's unit the same in all."""
    known = {name for fitted in models.values() for name in variables(fitted)}
    for name in (*options.per, *options.at):
        if name not in known:
            raise OptionError(
                f'"{name}" is in none of the models. {suggestion(name, sorted(known))}'
            )
    units, found = dict(options.per), {}
    for label, fitted in models.items():
        own = variables(fitted)
        linear = [
            name for name, each in own.items() if each.kind == "affine" and name not in options.at
        ]
        for name in linear:
            units.setdefault(name, float(pairs(own[name], options)[0].high.value or 1))
        chosen = {name: values for name, values in options.at.items() if name in own}
        found[label] = comparisons(fitted, ComparisonOptions({n: units[n] for n in linear}, chosen))
    return found


def on_same_rows(models: Models) -> bool:
    return all(same_rows(a, b) for a, b in pairwise(models.values()))


def fit_table(models: Models) -> pd.DataFrame:
    """Likelihoods of different rows cannot be compared, so they are then left out."""
    comparable, rows = on_same_rows(models), []
    for fitted in models.values():
        row: dict[str, object] = {"method": fitted.method}
        if fitted.totals is not None:
            found = likelihoods(fitted)
            row |= {"n": fitted.totals.individuals, "n_events": fitted.totals.events}
            row |= {"parameters": found.parameters, "auc": apparent(fitted).at["auc", "estimate"]}
            if comparable:
                row |= {"log_likelihood": found.log_likelihood, "aic": found.aic, "bic": found.bic}
        rows.append(row)
    columns = ["method", "n", "n_events", "parameters", "log_likelihood", "aic", "bic", "auc"]
    return pd.DataFrame(rows, pd.Index(list(models), name="model"), columns)


def nested_tests(models: Models) -> pd.DataFrame:
    """Each model against the one before it. A pair that is not nested has no numbers."""
    rows = []
    for (first, a), (second, b) in pairwise(models.items()):
        a.rows("A test between models")
        b.rows("A test between models")
        if not same_rows(a, b):
            raise NotAvailableError(
                f'"{first}" and "{second}" were fitted to different rows, outcomes or weights, so '
                "no test between them is valid. Drop the incomplete rows first, then fit both."
            )
        if (test := nested_test(a, b)) is None and (test := nested_test(b, a)) is not None:
            first, second = second, first
        rows.append((first, second, *(test or (np.nan,) * 3)))
    return pd.DataFrame(rows, columns=["smaller", "larger", "statistic", "df", "p_value"])
