import pandas as pd
import pytest

import logitreport as lr
from tests.cases import VOCABULARY, agree, each_case, fit_case
from tests.samples import patients


def rows_of(table):
    return pd.DataFrame(table).to_dict("records") if table else []


def name(value):
    return str(value).removesuffix(".0")


@each_case("effects")
def test_standardised_risks_contrasts_and_slopes(case):
    model = fit_case(case, **({"inference": "sandwich"} if "cluster" in case["options"] else {}))
    ours = model.marginal_effects().set_index(["variable", "measure", "comparison"])
    checked = 0
    for row in rows_of(case.get("risks")):
        found = ours.loc[row["variable"], "risk", name(row["level"])]
        expected = [row[c] for c in ("estimate", "std_error", "logit_conf_low", "logit_conf_high")]
        agree(found[["estimate", "std_error", "conf_low", "conf_high"]], expected)
    for measure in ("risk_difference", "risk_ratio", "slope"):
        for row in rows_of(case.get(f"{measure}s")):
            label = (
                "per 1"
                if measure == "slope"
                else f"{name(row['level'])} vs {name(row['reference'])}"
            )
            # The limits and tests of contrasts are not the delta method's: see test_risk_contrasts.
            columns = list(VOCABULARY if measure == "slope" else VOCABULARY[:2])
            found = ours.loc[row["variable"], measure, label]
            agree(found[columns], [row[c] for c in columns], 1e-5)
            checked += 1
    assert checked


@pytest.mark.parametrize(
    "terms",
    [
        *("log(z)", "log(z, 3)", "log2(z)", "log10(z)", "log1p(z)", "exp(-z)", "sqrt(z)"),
        *("abs(z - 2.05)", "I(1 / z)", "I(z^2.5)", "I(2^z)", "I(z^z)", "I(x / z^2)", "scale(z)"),
        *("pmin(z, 2.05)", "pmax(z, x / 25 + 0.001)", "I(z %% 0.77)", "ifelse(t == 1, z^2, -z)"),
        *("z + I(z > 2.05)", "z + floor(z + 0.05) + round(z + 0.03)", "z + offset(log(z))"),
        *("poly(z, 3)", "ns(log(z), 3)", "bs(z, 5)", "rcs(z, 4)", "g * ns(z, 2)", "z:log(z):k"),
    ],
)
def test_a_slope_is_the_derivative_of_the_average_risk(terms):
    data = patients(300)
    model = lr.fit(f"y ~ {terms}", data)
    up, down = (model.predict(data.assign(z=data["z"] + h))["probability"] for h in (1e-6, -1e-6))
    slope = model.marginal_effects().query("variable == 'z'")["estimate"]
    agree(slope, [(up - down).mean() / 2e-6], floor=1e-8)


def test_a_variable_that_acts_in_jumps_has_no_slope():
    assert lr.fit("y ~ floor(x / 10)", patients()).marginal_effects()["estimate"].isna().all()


def test_a_case_control_sample_gives_no_risks():
    model = lr.fit("y ~ t + x", patients(), case_control=True)
    for ask in (model.marginal_effects, lambda: model.predict(model.typical())):
        with pytest.raises(lr.LogitReportError, match="prevalence"):
            ask()
    with pytest.raises(lr.LogitReportError, match="prevalence"):
        model.thresholds([0.2])
    assert list(model.contrast({"t": 1, "x": 50}, {"t": 0, "x": 50}).index) == ["odds_ratio"]
    assert list(model.performance().index) == list(model.validate(3).index) == ["auc"]
