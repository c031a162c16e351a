"""A small frame, and ways to look at what a formula makes of it."""

import numpy as np
import pandas as pd
import pytest

import logitreport as lr
from logitreport.options import FitOptions
from logitreport.sample.prepare import prepare


def patients(rows=120, **columns):
    rng = np.random.default_rng(1)
    return pd.DataFrame(
        {
            "y": rng.integers(0, 2, rows),
            "age": rng.integers(20, 80, rows),
            "x": rng.normal(size=rows).round(2),
            "k": rng.integers(1, 4, rows),
            "g": rng.choice(["a", "b", "c"], rows),
            "b": rng.random(rows) < 0.5,
        }
    ).assign(**columns)


def design(formula, data, **options):
    """The design matrix, with the columns' names."""
    prepared = prepare(formula, data, FitOptions(**options))
    rows = prepared.chunks.sum(lambda chunk: chunk.x.to_array().tolist())
    return pd.DataFrame(rows, columns=prepared.definition.design.column_names)


def column(term, **columns):
    """The last design column of a term, on the rows that are kept."""
    rows = len(next(iter(columns.values())))
    return design(f"y ~ {term}", {"y": np.arange(rows) % 2, **columns}).iloc[:, -1].tolist()


def estimates(formula, data, **options):
    return lr.fit(formula, data, **options).coefficients(intervals=False)["estimate"]


def refusal(function, *arguments, **options):
    with pytest.raises(lr.LogitReportError) as caught:
        function(*arguments, **options)
    return str(caught.value)
