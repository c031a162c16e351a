"""A bend that the model leaves out is found, and a slight one is no alarm."""

import pytest

import logitreport as lr
from logitreport.checks.linearity import misfit
from tests.samples import codes, simulated
from tests.sections.helpers import trial, words


def test_gross_misfit_is_a_serious_finding_of_every_report(tmp_path):
    model = lr.fit("bent ~ x", simulated())
    assert not model.findings
    with pytest.warns(lr.FindingWarning, match="wrong shape for x"):
        (finding,) = model.report(sections=["key-results"]).findings
    assert (finding.code, finding.severity) == ("misfit", "serious")
    model.save(tmp_path / "model.json")
    for each in (model, lr.load(tmp_path / "model.json")):
        assert "do not match the study well" in words(each.report(audience="clinician"))
    curved = lr.fit("bent ~ rcs(x, 4)", simulated())
    assert codes(lr.compare({"line": model, "curve": curved}).report()) == ["misfit"]


def test_a_certain_but_slight_bend_is_no_finding():
    tests = lr.fit("slight ~ x", simulated(100_000))._results.linearity
    test = tests.loc["x"]
    assert test["p_value"] < 1e-9
    # The standard deviation of the square of a uniform on (-5, 5) is 7.45.
    assert test["departure"] == pytest.approx(0.015 * 7.45, abs=0.02)
    assert not misfit(tests)


def test_the_linearity_verdict_allows_for_the_number_of_tests():
    tests = trial()._results.linearity
    assert tests["adjusted_p_value"].tolist() == (2 * tests["p_value"]).clip(upper=1).tolist()
