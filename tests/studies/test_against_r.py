"""Every table of a study agrees with R."""

import functools

import numpy as np
import pandas as pd
import pytest

import logitreport as lr
from logitreport.estimands.e_values import e_values
from logitreport.estimators.estimates import Estimate
from tests.cases import _load, agree, data_of

CASES = {case["id"]: case for case in _load("study")["cases"]}
KINDS = ("adjustments", "subgroups", "dose_response", "outcomes", "sensitivity", "candidates")
TABLES = [(name, kind) for name, case in CASES.items() for kind in KINDS if kind in case]
NUMBERS = [
    *("n", "n_events", "estimate", "conf_low", "conf_high", "p_value", "interaction_p_value"),
    *("trend_p_value", "nonlinearity_p_value", "joint_p_value", "q_value", "risk_ratio"),
    *("risk_difference", "n_exposed", "n_events_exposed", "n_reference", "n_events_reference"),
]


@functools.cache
def study_of(name):
    case = CASES[name]
    options = {key: value for key, value in case["options"].items() if key != "per"}
    return lr.study(case["formula"], data_of(case), **options)


@pytest.mark.parametrize(("name", "kind"), TABLES)
def test_each_table_agrees_with_r(name, kind):
    per = {} if kind == "dose_response" else {"per": CASES[name]["options"].get("per")}
    ours = getattr(study_of(name), kind)(**per)
    theirs = pd.DataFrame(CASES[name][kind]).rename(
        columns=lambda x: x.replace("unexposed", "reference")
    )
    assert len(ours) == len(theirs) and not ours["problem"].any()
    if kind != "dose_response":
        last = -1 if kind == "adjustments" else None
        assert list(ours["analysis"][:last]) == list(theirs["analysis"][:last])
    for column in (x for x in NUMBERS if x in theirs):
        # R's table has no blanks for what does not apply to a row, or would describe a few people.
        known = (
            ours[column].notna() if column.startswith(("n_e", "trend", "nonl")) else ours.index >= 0
        )
        if theirs[column].notna().any():
            assert known.any(), column
            agree(ours[column][known], theirs[column][known])


@pytest.mark.parametrize("name", [x for x in CASES if "risk_ratio" in CASES[x].get("main", ())])
def test_the_e_value_is_that_of_the_standardised_risk_ratio(name):
    ratio = np.array(CASES[name]["main"]["risk_ratio"])
    ours = study_of(name).e_value()
    agree(ours["estimate"], ratio)
    strength = np.maximum(ratio, 1 / ratio)
    # A confounder of this strength, with both exposure and outcome, has just this bias factor.
    agree(ours["e_value"] ** 2 / (2 * ours["e_value"] - 1), strength)


@pytest.mark.parametrize(
    "case", [x for x in _load("study")["e_values"] if "common" not in x["measure"]]
)
def test_e_values_of_given_ratios(case):
    ratio = Estimate(case["estimate"], case["conf_low"], case["conf_high"])
    agree(e_values(ratio), [case["e_value"], case["e_value_limit"]])
