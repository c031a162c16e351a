import numpy as np
import pandas as pd
import pytest

import logitreport as lr
from tests.cases import agree
from tests.formula.frames import patients, refusal

LEVELS = {"g": ["a", "b", "c"]}


def test_worked_values():
    model = lr.from_coefficients(
        "event ~ treated + I(age-50)", {"Intercept": -2, "treated": 0.7, "I(age-50)": 0.04}
    )
    result = model.predict([{"treated": 0, "age": 50}, {"treated": 1, "age": 60}])
    agree(result["log_odds"], [-2, -0.9])
    assert result["odds"].round(4).tolist() == [0.1353, 0.4066]
    assert result["probability_low"].isna().all()
    result = lr.from_coefficients("y ~ x", {"Intercept": -1, "x": 0.6}).predict({"x": 2})
    assert result[["log_odds", "odds"]].round(3).iloc[0].tolist() == [0.2, 1.221]
    model = lr.from_coefficients("y ~ 1", {"Intercept": np.log(0.3 / 0.7)})
    agree(model.predict({})[["probability", "outcome_variance"]], [[0.3, 0.21]])


@pytest.mark.parametrize(
    ("right", "levels", "options"),
    [
        ("age * g + b", LEVELS, {}),
        ("g", {"g": ["b", "a", "c"]}, {"reference": {"g": "b"}}),
        ("b + x", {"b": [True, False]}, {"reference": {"b": True}}),
        ("0 + b:age + offset(x)", {}, {}),
        ("factor(k) + log(age)", {"k": [1, 2, 3]}, {}),
        ("codes", {"codes": [10, 20, 30]}, {}),
        ('factor(g, levels = c("c", "a", "b"))', LEVELS, {}),
        ('relevel(g, "c") + I(g == "a"):x', LEVELS, {}),
        ("cut(age, c(0, 40, 60, Inf), right = F) + I(x > 0)", {}, {}),
        ("rcs(age, c(30, 45, 60, 70)) + poly(x, 2, raw = TRUE)", {}, {}),
        ("ns(age, knots = 50, Boundary.knots = c(25, 75))", {}, {}),
        ("I(age * 1e6) + x", {}, {"inference": "robust"}),
    ],
)
def test_a_fitted_model_given_back_predicts_the_same(right, levels, options):
    data = patients(codes=lambda frame: pd.Categorical(frame["k"] * 10))
    fitted = lr.fit(f"y ~ {right}", data, **options)
    table = fitted.coefficients(intervals=False)
    for given, covariance in [
        (table, fitted.covariance().iloc[::-1]),
        (table["estimate"][::-1].to_dict(), fitted.covariance().to_numpy()[::-1, ::-1].tolist()),
    ]:
        published = lr.from_coefficients(fitted.formula, given, covariance, levels=levels)
        agree(published.predict(data), fitted.predict(data), 1e-9)


@pytest.mark.parametrize(
    "names",
    [
        ["(Intercept)", "gb", "gc", "bTRUE", "I(x-1)", "gb:bTRUE", "bTRUE:gc"],
        ["Intercept", "g=b", "g=c", "b=TRUE", "I(x - 1)", "g=b * b=TRUE", "g=c * b=TRUE"],
        [
            "const",
            "g[T.b]",
            "g[T.c]",
            "b[T.True]",
            "I(x - 1)",
            "g[T.b]:b[T.True]",
            "g[T.c]:b[T.True]",
        ],
    ],
)
def test_names_from_other_programs(names):
    given = dict(zip(names[::-1], range(7, 0, -1), strict=True))
    model = lr.from_coefficients("y ~ g * b + I(x - 1)", given, levels=LEVELS)
    assert model.coefficients()["estimate"].tolist() == [1, 2, 3, 4, 5, 6, 7]


@pytest.mark.parametrize("prefix", ["", "rcs(age, c(30, 50, 70))"])
def test_a_spline_as_rms_prints_it(prefix):
    given = {"Intercept": -3, f"{prefix}age": 0.05, f"{prefix}age'": -0.02}
    model = lr.from_coefficients("y ~ rcs(age, c(30, 50, 70))", given)
    curved = (30**3 - 2 * 10**3) / 40**2
    agree(model.predict({"age": 60})["log_odds"], [-3 + 0.05 * 60 - 0.02 * curved])


def test_a_range_marks_extrapolation():
    model = lr.from_coefficients("y ~ age", {"Intercept": 0, "age": 0.1}, ranges={"age": [20, 80]})
    assert model.typical() == {"age": 50}
    with pytest.warns(lr.FindingWarning, match="90"):
        model.predict({"age": 90})


@pytest.mark.parametrize(
    ("coding", "event"),
    [([0, 1], None), ([0, 1], True), (["no", "yes"], None), (["ok", "died"], "died")],
)
def test_external_validation(coding, event):
    data = patients()
    given = {"Intercept": -1, "age": 0.02, "gb": 0.3, "gc": -0.2}
    model = lr.from_coefficients("y ~ age + g", given, levels=LEVELS, event=event)
    result = model.performance(data.assign(y=np.array(coding)[data["y"]]))["estimate"]
    linear = -1 + 0.02 * data["age"] + data["g"].map({"a": 0, "b": 0.3, "c": -0.2})
    agree(result["brier"], ((1 / (1 + np.exp(-linear)) - data["y"]) ** 2).mean())
    refit = lr.fit("y ~ linear", data.assign(linear=linear)).coefficients(intervals=False)
    agree(result["calibration_slope"], refit["estimate"]["linear"])


@pytest.mark.parametrize(
    ("right", "given", "options", "words"),
    [
        ("0 + x", {"xx": 1}, {}, 'No term matches the coefficient "xx"'),
        ("x", {"x": 1}, {}, 'No coefficient is given for "Intercept"'),
        ("0 + x", pd.Series([1, 2], ["x", "x"]), {}, "twice"),
        ("0 + x", [1], {}, "must map"),
        ("0 + g + ga", {"ga": 1, "gb": 1, "gc": 1}, {"levels": LEVELS}, "No coefficient"),
        ("g", {"Intercept": 0, "g[b]": 1}, {}, "List its levels"),
        ('I(g == "a")', {"Intercept": 0}, {}, "List its levels"),
        ('I(g == "A")', {"Intercept": 0}, {"levels": LEVELS}, 'never "A"'),
        ("factor(k)", {"Intercept": 0}, {}, "needs its levels"),
        ("rcs(age, 4)", {"Intercept": 0}, {}, "learned from data"),
        (".", {"Intercept": 0}, {}, "Name the predictors"),
        ("0 + x", {"x": 1}, {"ranges": {"x": [2, 2]}}, "a lower and then a higher"),
        ("0 + x", {"x": 1}, {"levels": {"z": [1, 2]}}, "not in the formula"),
    ],
)
def test_wrong_equations(right, given, options, words):
    assert words in refusal(lr.from_coefficients, f"y ~ {right}", given, **options)


@pytest.mark.parametrize("value", ["0.7", None, True, np.nan, np.inf, 1j, 10**400, [1]])
def test_a_coefficient_must_be_a_number(value):
    assert '"x" must be a number' in refusal(lr.from_coefficients, "y ~ 0 + x", {"x": value})


@pytest.mark.parametrize(
    "covariance",
    [
        [0.1, 0.2],
        [[1, 0], [0]],
        [[1, 0], [0.5, 1]],
        [[1, 2], [2, 1]],
        [[1, 0], [0, -1]],
        [[1, 0], [0, np.nan]],
        np.eye(2) * 1j,
        {"Intercept": 0.1, "x": 0.2},
        "matrix",
    ],
)
def test_wrong_covariances(covariance):
    message = refusal(lr.from_coefficients, "y ~ x", {"Intercept": 0, "x": 1}, covariance)
    assert message.startswith("covariance")
