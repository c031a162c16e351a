"""Seeded data with every kind of variable, and all of a model's results for comparing two fits."""

import numpy as np
import pandas as pd
from logitreport.analysis import checks, crude, descriptives, odds_ratios, statistics
from scipy import special

from logitreport.options import ComparisonOptions


def patients(size=600, seed=1):
    random = np.random.default_rng(seed)
    data = pd.DataFrame(
        {
            "g": random.choice(list("abc"), size),
            "k": random.choice(list("uv"), size),
            "t": random.integers(2, size=size),
            "x": random.normal(50, 10, size).round(),
            "z": random.uniform(1, 3, size).round(1),
            "ward": [f"w{index:02}" for index in random.integers(45, size=size)],
            "clinic": random.integers(60, size=size),
            "count": random.integers(1, 5, size),
        }
    )
    chance = special.expit((data["x"] - 50) / 15 + data["t"] / 2 - 0.5)
    return data.assign(y=(random.random(size) < chance) * 1)


def codes(model):
    return [finding.code for finding in model.findings]


def results(model, *, influence=False):
    fitted = model._fitted
    compared = odds_ratios.comparisons(fitted, ComparisonOptions())
    found = {
        "size": [model.n, model.n_events],
        "coefficients": model.coefficients(),
        "covariance": model.covariance(),
        "odds ratios": model.odds_ratios(),
        "crude": crude.crude_ratios(fitted, compared),
        "effects": model.marginal_effects(),
        "term tests": model.term_tests(),
        "null test": statistics.null_test(fitted),
        "likelihoods": statistics.likelihoods(fitted)[:-1],
        "typical": model.predict(model.typical()),
        "performance": model.performance(),
        "thresholds": model.thresholds([0.3, 0.5]),
        "linearity": checks.linearity(fitted),
        "hosmer lemeshow": checks.hosmer_lemeshow(fitted),
        "residuals": checks.binned_residuals(fitted),
        "inflation": checks.variance_inflation(fitted),
        "sample size": checks.sample_size(fitted),
        "largest influence": checks.influence(fitted, 1).to_numpy(),
    }
    if influence:
        found["influence"] = checks.influence(fitted).reset_index()
    for each in descriptives.baseline(fitted).variables:
        numbers = np.ravel(each.spreads if each.counts is None else each.counts)
        found[f"baseline {each.variable}"] = [*numbers, each.standardised_difference]
    return found | {"findings": pd.DataFrame([each.message for each in model.findings])}


def assert_same(first, second, tolerance=1e-6):
    assert first.keys() == second.keys()
    for name, ours in first.items():
        if isinstance(ours, pd.DataFrame):
            pd.testing.assert_frame_equal(
                ours, second[name], rtol=tolerance, atol=tolerance / 10, obj=name
            )
        else:
            np.testing.assert_allclose(ours, second[name], tolerance, tolerance / 10, err_msg=name)
