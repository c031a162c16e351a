"""What every result of a model has in common."""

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
