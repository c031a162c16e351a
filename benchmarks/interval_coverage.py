"""How often the default 95% intervals hold the truth. Prints the table in docs/methods.md.

Usage: python benchmarks/interval_coverage.py [REPLICATES]
"""

import sys
import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

import logitreport as lr

SLOPE = 0.5
NODES, NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(60)


class Scenario(NamedTuple):
    """The log-odds are intercept + effect·treated + SLOPE·x, with x standard normal."""

    name: str
    size: int
    intercept: float
    effect: float
    clusters: int = 0
    treated: int = 0
    """The number of treated clusters, if not half of them."""


SCENARIOS = (
    Scenario("500 patients", 500, -1, 0.7),
    Scenario("40 patients", 40, -1, 0.7),
    Scenario("30 patients, strong effect", 30, -2, 2.5),
    Scenario("400 patients, rare events", 400, -3.5, -1),
    Scenario("100 clusters of 10", 1000, -1, 0.7, 100),
    Scenario("30 clusters of 20", 600, -1, 0.7, 30),
    Scenario("8 clusters of 50", 400, -1, 0.7, 8),
    *(
        Scenario(f"40 clusters of 30, {n} treated, no effect", 1200, -1, 0, 40, n)
        for n in (2, 3, 5)
    ),
)


def draw(scenario: Scenario, random: np.random.Generator) -> pd.DataFrame:
    """Whole clusters are treated. A normal copula ties their outcomes and keeps each one's risk."""
    unit = np.arange(scenario.size) % (scenario.clusters or scenario.size)
    treated = (unit < scenario.treated) * 1 if scenario.treated else unit % 2
    x = random.normal(size=scenario.size)
    shared = random.normal(size=unit.max() + 1)[unit]
    luck = special.ndtr(np.sqrt(0.1) * shared + np.sqrt(0.9) * random.normal(size=scenario.size))
    event = luck < special.expit(scenario.intercept + scenario.effect * treated + SLOPE * x)
    return pd.DataFrame({"event": event, "treated": treated, "x": x, "unit": unit})


def trial(scenario: Scenario, random: np.random.Generator) -> dict[str, bool]:
    data = draw(scenario, random)
    try:
        model = lr.fit("event ~ treated + x", data, cluster="unit" if scenario.clusters else None)
    except lr.LogitReportError:
        return {"Refused": True}
    ratios = model.odds_ratios(per={"x": 1})
    predicted = model.predict({"treated": 1, "x": 0}).iloc[0]
    difference = model.marginal_effects().query("measure == 'risk_difference'").iloc[0]
    untreated = scenario.intercept + SLOPE * NODES
    gain = special.expit(untreated + scenario.effect) - special.expit(untreated)

    def holds(row: pd.Series, truth: float, name: str = "conf") -> bool:
        return bool(row[f"{name}_low"] <= truth <= row[f"{name}_high"])

    return {
        "Refused": False,
        "Firth used": model.method == "firth",
        "Odds ratio, treatment": holds(ratios.iloc[0], np.exp(scenario.effect)),
        "Odds ratio, x": holds(ratios.iloc[1], np.exp(SLOPE)),
        "Predicted risk": holds(predicted, scenario.intercept + scenario.effect, "log_odds"),
        "Risk difference": holds(difference, np.average(gain, weights=NODE_WEIGHTS)),
    }


def main(replicates: int = 1000) -> None:
    warnings.simplefilter("ignore", lr.FindingWarning)
    for index, scenario in enumerate(SCENARIOS):
        random = np.random.default_rng(index)
        shares = pd.DataFrame(
            [trial(scenario, random) for _ in range(replicates)], dtype=float
        ).mean()
        if not index:
            print("| Sample |", " | ".join(shares.index), "|")
            print("|---" + "|--:" * len(shares) + "|")
        print(f"| {scenario.name} |", " | ".join(f"{x:.1%}" for x in shares), "|", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
