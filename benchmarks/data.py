"""Seeded data sets for the benchmarks. Factors are categoricals, which every peer takes best."""

import numpy as np
import pandas as pd


def simulate(rows, numbers, factors=(), seed=1):
    """Correlated predictors on unlike scales, and an event in about one row in four."""
    random = np.random.default_rng(seed)
    shared = random.normal(size=rows)
    columns, log_odds = {}, np.full(rows, -1.3)
    for index in range(numbers):
        standard = 0.4 * shared + random.normal(size=rows)
        log_odds += standard * random.normal(0, 0.9 / np.sqrt(numbers))
        columns[f"x{index + 1}"] = random.uniform(-20, 80) + standard * random.uniform(0.5, 15)
    for index, count in enumerate(factors):
        shares = random.uniform(0.4, 1.6, count)
        codes = random.choice(count, rows, p=shares / shares.sum())
        log_odds += random.normal(0, 0.3, count)[codes]
        levels = [f"level{level:03}" for level in range(count)]
        columns[f"f{index + 1}"] = pd.Categorical.from_codes(codes, levels)
    events = random.random(rows) < 1 / (1 + np.exp(-log_odds))
    return pd.DataFrame({"y": events.astype(float), **columns})


def few_patterns(rows, seed=1):
    """Like a personnel register: four factors and a rank from 1 to 9."""
    data = simulate(rows, 1, (3, 4, 2, 7), seed)
    return data.assign(x1=pd.qcut(data["x1"], 9, labels=False) + 1.0)


DATA = {
    "numbers": lambda seed: simulate(1_000_000, 20, seed=seed),
    "factors": lambda seed: simulate(1_000_000, 5, (3, 4, 6, 10, 12, 15), seed),
    "patterns": lambda seed: few_patterns(1_400_000, seed),
    "levels": lambda seed: simulate(200_000, 5, (500,), seed),
    "small": lambda seed: simulate(200, 4, (2, 3), seed),
    "markers": lambda seed: simulate(2_000, 1_002, seed=seed),
    "medium": lambda seed: simulate(20_000, 20, seed=seed),
}


def formula_of(data):
    return "y ~ " + " + ".join(data.columns[1:])
