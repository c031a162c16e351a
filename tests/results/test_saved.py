import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import logitreport as lr
from tests.cases import TRIAL
from tests.models import model_of, reloaded, rows

FIXTURE = Path(__file__).with_name("saved_version_1.json")


def test_the_file_holds_no_rows(tmp_path):
    sizes = []
    for n in (300, 30_000):
        data = rows(n)
        model = lr.fit("y ~ ns(age, 3) + arm", data, cluster="site")
        model.contrast({"age": 61.2345678, "arm": "low"}, model.typical())
        model.save(tmp_path / "model.json")
        text = (tmp_path / "model.json").read_text(encoding="utf-8")
        sizes.append(text.count("\n"))
        # The ends of the range are somebody's values, and a quantile may be.
        assert sum(repr(age) in text for age in data["age"][:300].tolist()) <= 7
        assert "61.2345678" not in text and str(tmp_path) not in text
    assert sizes[1] <= sizes[0]


@pytest.mark.parametrize(
    "ask",
    [
        lambda m: m.validate(),
        lambda m: m.thresholds([0.2]),
        lambda m: m.marginal_effects(at={"age": [30, 40]}),
        lambda m: m.contrast(m.typical(), {"arm": "low", "age": 33, "smoker": 1}),
        lambda m: m.plot_roc(),
        lambda m: m.report(resamples=50),
    ],
)
def test_what_needs_the_rows_says_so(ask, tmp_path):
    with pytest.raises(lr.LogitReportError, match="needs the rows"):
        ask(reloaded(model_of("plain"), tmp_path))


def test_a_file_of_version_1_still_opens():
    model = lr.load(FIXTURE)
    fresh = lr.fit(model.formula, TRIAL, reference={"treatment": "placebo"})
    assert_frame_equal(model.odds_ratios(), fresh.odds_ratios(), rtol=1e-6)
    assert_frame_equal(model.predict(fresh.typical()), fresh.predict(fresh.typical()), rtol=1e-6)
    assert "indomethacin" in model.report(exposure="treatment").to_markdown()
    assert "17 in 100" in model.report(audience="clinician", exposure="treatment").to_markdown()


def test_reformatting_does_no_harm(tmp_path):
    text = json.dumps(json.loads(FIXTURE.read_bytes()), indent=4).replace("\n", "\r\n")
    (tmp_path / "model.json").write_bytes(text.encode("utf-8-sig"))
    assert_frame_equal(
        lr.load(tmp_path / "model.json").odds_ratios(), lr.load(FIXTURE).odds_ratios()
    )


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[:900], "damaged"),
        (lambda text: "", "damaged"),
        (lambda text: "[" * 100_000, "damaged"),
        (lambda text: text.replace('"placebo"', '"control"'), "edited"),
        (lambda text: text.replace('"format_version": 1', '"format_version": 99'), "Upgrade"),
        (lambda text: "[1]", "not a saved logitreport model"),
        (lambda text: '{"format": "logitreport-results"}', "not a saved logitreport model"),
    ],
)
def test_a_spoilt_file_is_refused(spoil, message, tmp_path):
    (tmp_path / "model.json").write_text(spoil(FIXTURE.read_text("utf-8")), "utf-8")
    with pytest.raises(lr.LogitReportError, match=message):
        lr.load(tmp_path / "model.json")


@settings(derandomize=True, max_examples=60, deadline=None)
@given(place=st.integers(0, FIXTURE.stat().st_size - 1), byte=st.integers(0, 255))
def test_no_changed_byte_changes_a_result_unnoticed(tmp_path_factory, place, byte):
    content, path = bytearray(FIXTURE.read_bytes()), tmp_path_factory.getbasetemp() / "byte.json"
    content[place] = byte
    path.write_bytes(content)
    try:
        lr.load(path)
    except lr.LogitReportError:
        return
    assert json.loads(content) == json.loads(FIXTURE.read_bytes())


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(lr.LogitReportError, match=r"absent\.json"):
        lr.load(tmp_path / "absent.json")
