"""Methods and the checklists describe what was done."""

import pytest

import logitreport as lr
from tests.cases import TRIAL
from tests.sections.helpers import trial, words


@pytest.mark.parametrize(
    ("terms", "options", "present", "absent"),
    [
        ("treatment", {"cluster": "site"}, "602 records", "people with"),
        ("treatment", {"sampling_weights": "age"}, "standardised to the population", "over the sa"),
        ("treatment", {"case_control": True, "prevalence": 0.1}, "conservative", "Events/N"),
        ("treatment", {"method": "firth"}, "joint confidence ellipse", "knots held"),
        ("treatment + offset(age / 100)", {}, "It has an offset", "Adjusted odds"),
        ("treatment", {}, "can be read as an effect", "other variables’"),
        ("treatment + rcs(age, 3)", {}, "knots held fixed", "It has an offset"),
    ],
)
def test_wording_is_true_to_the_model(terms, options, present, absent):
    model = trial(f"pancreatitis ~ {terms}", **options)
    text = words(model.report(exposure="treatment", randomised=True, resamples=10))
    assert present in text
    assert absent not in text


def test_methods_say_that_rows_were_skipped_and_values_recoded():
    model = lr.fit("pancreatitis ~ sex", TRIAL, skip_rows=[2, 3], recode={"sex": {"m": ["male"]}})
    text = words(model.report(sections=["methods"]))
    assert "2 rows of the data were set aside" in text and "Values of sex were recoded" in text
    assert "recoded" not in words(trial().report(sections=["methods"]))
