"""Limits of risk differences and ratios: they are possible, cover, and agree with their tests."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import logitreport as lr
from logitreport.estimands.risk_contrasts import risk_measures
from logitreport.estimators.estimates import Estimates
from tests.cases import TRIAL, agree, data_of, each_case, fit_case, tables_agree

NULLS = {"risk_difference": 0, "risk_ratio": 1}


def by_measure(model, variable):
    table = model.marginal_effects()
    return dict(list(table[table["variable"] == variable].groupby("measure")))


def two_groups(events, sizes):
    counts = {"g": ["a", "b"], "yes": events, "no": np.subtract(sizes, events)}
    return lr.fit("cbind(yes, no) ~ g", pd.DataFrame(counts))


@each_case("risk_contrasts")
def test_limits_and_tests_are_those_of_r(case):
    model, name, values = fit_case(case), case["variable"], case["values"]
    assert model.method == case["method"]
    table = model.marginal_effects(at={name: values} if name == "lwt" else None)
    table = table[table["variable"] == name]
    row = pd.read_csv(data_of(case)).iloc[0][list(model.typical())].to_dict()
    pairs = [model.contrast(row | {name: each}, row | {name: values[0]}) for each in values[1:]]
    for start, measure in enumerate(NULLS):
        ours = {
            "standardised": table[table["measure"] == measure],
            "first_row": pd.concat(pairs).loc[[measure]],
        }
        for kind, found in ours.items():
            expected = pd.DataFrame(case[kind])[start::2]
            tables_agree(found, expected, expected.columns)


def test_a_site_without_events_cannot_lower_the_risk_by_more_than_there_is():
    model = lr.fit("pancreatitis ~ site + treatment + age", TRIAL, reference={"site": "Michigan"})
    found = by_measure(model, "site")
    assert (found["risk_difference"]["conf_low"] > -found["risk"]["conf_high"].iloc[0]).all()
    text = " ".join(model.report(exposure="site").to_text().split())
    assert "too narrow" not in text and "joint confidence ellipse" in text


@pytest.mark.parametrize("sizes", [(8, 8), (14, 4)])
def test_every_small_table_has_possible_limits_that_cover(sizes):
    risks = np.array(list(itertools.product([0.1, 0.3, 0.5, 0.8], repeat=2))).T
    truths = {"risk_difference": risks[1] - risks[0], "risk_ratio": risks[1] / risks[0]}
    covered, total = dict.fromkeys(NULLS, 0), 0
    for events in itertools.product(*(range(size + 1) for size in sizes)):
        if sum(events) in (0, sum(sizes)):
            continue
        found = by_measure(two_groups(events, sizes), "g")
        low, high = found["risk"][["conf_low", "conf_high"]].to_numpy().T
        possible = {
            "risk_difference": (low[1] - high[0], high[1] - low[0]),
            "risk_ratio": (low[1] / high[0], high[1] / low[0]),
        }
        chance = stats.binom.pmf(np.c_[list(events)], np.c_[list(sizes)], risks).prod(axis=0)
        total += chance
        for measure, null in NULLS.items():
            row, (least, most) = found[measure].iloc[0], possible[measure]
            assert least < row["conf_low"] < row["estimate"] < row["conf_high"] < most
            assert (row["p_value"] > 0.05) == (row["conf_low"] < null < row["conf_high"])
            truth = truths[measure]
            covered[measure] += chance * ((row["conf_low"] < truth) & (truth < row["conf_high"]))
    assert min((each / total).min() for each in covered.values()) > 0.93


def test_large_samples_have_the_delta_methods_limits():
    found = by_measure(two_groups([2e7, 3e7], [1e8, 1e8]), "g")
    for measure, scale in (("risk_difference", float), ("risk_ratio", np.log)):
        row = found[measure].iloc[0]
        margins = [scale(row[end]) - scale(row["estimate"]) for end in ("conf_low", "conf_high")]
        agree(np.divide(margins, row["std_error"]), stats.norm.ppf([0.025, 0.975]), 1e-3)


def test_a_profile_does_not_differ_from_itself():
    model = lr.fit("pancreatitis ~ site + age", TRIAL)
    same = model.contrast(model.typical(), model.typical())
    agree(same.loc[list(NULLS), ["conf_low", "conf_high"]], [[0, 0], [1, 1]])


def test_limits_stay_possible_when_degrees_of_freedom_differ():
    def wald(values, errors, df):
        return Estimates.wald(np.array(values), np.array(errors), 0.95, np.array(df))

    gap = wald([-0.2], [np.hypot(0.2, 0.6)], [1.2])
    logits = wald([-1.0, -1.2], [0.2, 0.6], [37, 1])
    found = dict.fromkeys(["logit_difference", *NULLS], gap) | {"risk": logits, "logit": logits}
    measures = risk_measures(found, 0.95)
    assert measures["risk_difference"].conf_low == -measures["risk"].conf_high[0]
    agree(measures["risk_difference"].p_value, gap.p_value)
