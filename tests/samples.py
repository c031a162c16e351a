"""Seeded data with every kind of variable, and all of a model's results for comparing two fits."""

import functools

import numpy as np
import pandas as pd
from scipy import special

from logitreport.checks import diagnostics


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
    fit, known, asked = model._fit, model._results, model._asked()
    found = {
        "size": [model.n, model.n_events],
        "coefficients": model.coefficients(),
        "covariance": model.covariance(),
        "odds ratios": model.odds_ratios(),
        "crude": asked.crude_ratios,
        "effects": model.marginal_effects(),
        "term tests": model.term_tests(),
        "null test": known.null_test,
        "likelihoods": known.likelihoods[:-1],
        "typical": model.predict(model.typical()),
        "performance": model.performance(),
        "thresholds": model.thresholds([0.3, 0.5]),
        "linearity": known.linearity,
        "hosmer lemeshow": diagnostics.hosmer_lemeshow(known.apparent.ranking),
        "residuals": diagnostics.binned_residuals(known.apparent.ranking),
        "inflation": diagnostics.variance_inflation(fit),
        "sample size": diagnostics.sample_size(fit, known.likelihoods),
        "largest influence": diagnostics.influence(fit, 1).to_numpy(),
    }
    if influence:
        found["influence"] = diagnostics.influence(fit).reset_index()
    for each in asked.baseline.variables:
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


@functools.cache
def simulated(size=3000):
    random = np.random.default_rng(4)
    x, arm, sex = random.uniform(0, 10, size), *(random.choice([*s], size) for s in ("abc", "FM"))
    log_odds = {
        "bent": -2 + 0.12 * (x - 5) ** 2,
        "slight": -1 + 0.015 * (x - 5) ** 2,
        "mixed": -1 + 0.8 * (arm == "b") + 2.0 * (arm == "c") * (sex == "M"),
    }
    outcomes = {name: random.random(size) < special.expit(each) for name, each in log_odds.items()}
    return pd.DataFrame({"x": x, "twice": 2 * x, "arm": arm, "sex": sex, **outcomes})


def two_arms(control, treated):
    """Each arm is its events and its size."""
    arms = enumerate((control, treated))
    rows = [(t, int(row < events)) for t, (events, size) in arms for row in range(size)]
    return pd.DataFrame(rows, columns=["t", "y"])
