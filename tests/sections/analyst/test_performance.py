"""The sections on performance and checks."""

import logitreport as lr
from logitreport.estimands import performance
from tests.cases import BIRTHWT
from tests.sections.helpers import words


def test_a_resample_does_not_fail_because_one_measure_does(monkeypatch):
    monkeypatch.setattr(performance, "regression", lambda *_: None)
    report = lr.fit("low ~ lwt", BIRTHWT).report(resamples=10, sections=["performance"])
    assert "none of which failed" in words(report)
    assert "Calibration slope had no estimate in 10 of them" in words(report)
