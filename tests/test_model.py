"""What every result of a model has in common."""

import pandas as pd
import pytest

import logitreport as lr
from tests.cases import TRIAL, VOCABULARY

PATIENT = {"treatment": "placebo", "age": 60}
RESULTS = {
    "coefficients": ((), set()),
    "odds_ratios": ((), {"variable", "comparison", "given", "interaction_p_value"}),
    "contrast": ((PATIENT, PATIENT | {"age": 40}), set()),
    "marginal_effects": ((), {"variable", "comparison", "measure"}),
    "term_tests": ((), {"df"}),
    "variable_tests": ((), {"df"}),
    "performance": ((), set()),
}


@pytest.mark.parametrize("name", RESULTS)
def test_a_result_keeps_to_the_vocabulary_and_is_the_callers_own(name):
    model, (arguments, own_columns) = lr.fit("pancreatitis ~ treatment * age", TRIAL), RESULTS[name]
    table = getattr(model, name)(*arguments)
    shared = [column for column in table.columns if column not in own_columns]
    assert shared == [column for column in VOCABULARY if column in shared]
    assert (table[shared].dtypes == "float64").all()
    untouched = table.copy()
    table.loc[:, shared] = 0.0
    assert getattr(model, name)(*arguments).equals(untouched)


def test_editing_the_frame_after_the_fit_changes_no_later_result():
    data = pd.read_csv(TRIAL).astype({"age": float, "site": "category"})
    data = data.assign(exposure=data["risk_score"] / 10, weight=data["age"] / 50)
    formula = "pancreatitis ~ site + age + log(risk_score) + offset(exposure)"
    options = {"reference": {"site": "Indiana"}, "sampling_weights": "weight"}
    data = data[data["site"] != "Case Western"].copy()
    untouched, model = lr.fit(formula, data.copy(), **options), lr.fit(formula, data, **options)
    data.loc[:300, ["age", "risk_score", "exposure", "weight"]] = 1.0
    data.loc[:300, "site"] = "Kentucky"
    assert model.report().files("a.json") == untouched.report().files("a.json")
