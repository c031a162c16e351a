import functools
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import logitreport as lr
from tests.cases import TRIAL

FIXTURE = Path(__file__).with_name("saved_version_1.json")


def rows(n=400, seed=3):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": random.uniform(20, 90, n).round(7),
            "arm": random.choice(["placebo", "low", "hög"], n),
            "smoker": random.integers(0, 2, n),
            "flag": random.random(n) < 0.5,
            "grade": pd.Categorical.from_codes(random.integers(0, 3, n), ["c", "a", "b"], True),
            "gap": np.where(random.random(n) < 0.2, np.nan, random.normal(size=n)),
            "site": random.integers(0, 8, n),
            "weight": random.integers(1, 4, n),
        }
    )
    frame["y"] = (random.random(n) < 0.1 + frame["age"] / 200).astype(int)
    return frame.assign(
        status=np.where(frame["y"], "dead", "alive"), never=frame["y"] * (frame["arm"] != "low")
    )


KINDS = {
    "plain": ("y ~ arm + age + smoker", {"reference": {"arm": "placebo"}}),
    "curved": ("y ~ ns(age, 3) * flag + grade", {"level": 0.9}),
    "stepped": ("status ~ cut(age, c(-Inf, 50, Inf)) + is.na(gap)", {"event": "dead"}),
    "offset": ("y ~ smoker + gap + offset(log(age))", {"inference": "wald"}),
    "separated": ("never ~ arm + age", {}),
    "aliased": ("y ~ age + I(2 * age) + smoker", {}),
    "grouped": ("cbind(y, weight) ~ arm", {}),
    "frequencies": ("y ~ arm", {"frequency_weights": "weight"}),
    "survey": ("y ~ arm + age", {"sampling_weights": "weight", "cluster": "site"}),
    "case-control": ("y ~ arm + age", {"case_control": True}),
    "prevalence": ("y ~ arm + age", {"case_control": True, "prevalence": 0.01}),
    "intercept": ("y ~ 1", {}),
}


@functools.cache
def model_of(kind):
    if kind in KINDS:
        return lr.fit(KINDS[kind][0], rows(), **KINDS[kind][1])
    covariance = np.diag([0.04, 0.01, 1e-4]) if kind == "published" else None
    return lr.from_coefficients(
        "y ~ smoker + I(age-50)",
        {"Intercept": -2, "smoker": 0.7, "I(age-50)": 0.04},
        covariance,
        **(
            {"levels": {"smoker": [0, 1]}, "ranges": {"age": [20, 90]}}
            if kind == "published"
            else {}
        ),
    )


def reloaded(model, folder):
    model.save(folder / "model.json")
    return lr.load(folder / "model.json")


def outcome_of(ask, model):
    try:
        return ask(model)
    except lr.LogitReportError as error:
        return str(error)


@pytest.mark.parametrize("kind", [*KINDS, "published", "bare"])
def test_a_loaded_model_gives_the_same_results(kind, tmp_path):
    model, new = model_of(kind), rows(200, seed=4)
    loaded = reloaded(model, tmp_path)
    for ask in (
        lambda m: m.predict(new),
        lambda m: m.coefficients(),
        lambda m: m.covariance(),
        lambda m: m.odds_ratios(),
        lambda m: m.marginal_effects(),
        lambda m: m.term_tests(),
        lambda m: m.variable_tests(),
        lambda m: m.performance(),
        lambda m: m.performance(new),
    ):
        expected, found = outcome_of(ask, model), outcome_of(ask, loaded)
        if isinstance(expected, str):
            assert kind in ("case-control", "published", "bare") and found == expected
        else:
            assert_frame_equal(found, expected, rtol=1e-12, atol=0, check_dtype=len(found) > 0)
    for name in ("formula", "n", "n_events", "aic", "method", "inference"):
        assert getattr(loaded, name) == getattr(model, name)
    assert [each.message for each in loaded.findings] == [each.message for each in model.findings]
    loaded.save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_bytes() == (tmp_path / "model.json").read_bytes()

    options = {"exposure": next(iter(model.typical()), None), "validation": new}
    summaries = [m.report(audience="clinician", **options).to_markdown() for m in (model, loaded)]
    assert summaries[0] == summaries[1]
    options["sections"] = ["key-results"]
    assert loaded.report(**options).to_markdown() == model.report(**options).to_markdown()
    assert loaded.report().to_markdown().startswith("# ")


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
