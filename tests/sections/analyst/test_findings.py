"""Findings as a report shows them."""

import warnings

import pytest

import logitreport as lr
from tests.samples import codes, simulated
from tests.sections.helpers import trial, words


def test_values_compared_outside_the_data_are_a_finding():
    at = {"age": [40, 150]}
    for method in (trial().odds_ratios, trial().marginal_effects):
        with pytest.warns(lr.FindingWarning, match="age at 150"):
            method(at=at)
    for audience in ("analyst", "clinician"):
        assert codes(trial().report(at=at, audience=audience)) == ["extrapolation"]
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        trial().odds_ratios(at={"age": [40, 60]})


def test_findings_use_the_reports_labels():
    data = simulated().query("arm != 'c' or sex != 'M'")
    report = lr.fit("mixed ~ arm * sex", data).report(
        labels={"arm": "Group"}, sections=["key-results"]
    )
    assert "Not estimable: Group: c × sex: M." in words(report)
    report = trial("pancreatitis ~ treatment + site").report(labels={"site": "Centre"}, sections=[])
    assert "separated by level “Case Western” of Centre" in words(report).replace("! ", "")
