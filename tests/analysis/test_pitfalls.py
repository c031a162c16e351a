"""Small inputs on which well-known packages print confident nonsense."""

import numpy as np
import pandas as pd
import pytest
from logitreport.analysis import crude, odds_ratios
from scipy import stats

import logitreport as lr
from logitreport.options import ComparisonOptions
from tests.analysis.samples import codes, patients
from tests.cases import BIRTHWT, TRIAL, agree

INTERVAL = ["estimate", "conf_low", "conf_high"]


def two_arms(control, treated):
    """Each arm is its events and its size."""
    arms = enumerate((control, treated))
    rows = [(t, int(row < events)) for t, (events, size) in arms for row in range(size)]
    return pd.DataFrame(rows, columns=["t", "y"])


def test_true_is_the_event():
    model = lr.fit("y ~ t", two_arms((2, 10), (5, 10)).astype({"y": bool}))
    agree(model.odds_ratios()["estimate"], [4])


def test_an_outcome_coded_otherwise_than_0_and_1_is_not_guessed():
    data = two_arms((2, 10), (5, 10)).assign(y=lambda frame: frame["y"] + 1)
    with pytest.raises(lr.LogitReportError, match="event"):
        lr.fit("y ~ t", data)
    agree(lr.fit("y ~ t", data, event=2).odds_ratios()["estimate"], [4])
    data.loc[0, "y"] = 0
    with pytest.raises(lr.LogitReportError, match=r"0.*1.*2"):
        lr.fit("y ~ t", data)


def test_an_arm_without_events_is_named_and_gets_firths_estimate():
    data = two_arms((5, 10), (0, 10))
    with pytest.warns(lr.FindingWarning) as warned:
        model = lr.fit("y ~ t", data)
    assert "t = 1 (none of 10 had the event)" in str(warned[0].message)
    ratio = model.odds_ratios().iloc[0]
    agree(ratio["estimate"], 0.5 / 10.5)
    assert model.method == "firth" and ratio["p_value"] < 0.05 and ratio["conf_high"] < 1
    agree(model.predict(data)["probability"].sum(), 5)
    with pytest.raises(lr.LogitReportError, match="separated by t = 1"):
        lr.fit("y ~ t", data, method="ml")


def test_interval_and_p_value_agree():
    data = two_arms((5, 10), (9, 10))
    default, wald = (
        lr.fit("y ~ t", data, inference=name).odds_ratios().iloc[0] for name in (None, "wald")
    )
    g_test = stats.chi2_contingency([[5, 5], [9, 1]], False, "log-likelihood")
    agree(default["p_value"], g_test.pvalue)
    assert default["p_value"] < 0.05 and round(default["conf_low"], 2) == 1.06
    assert round(wald["p_value"], 3) == 0.074 and wald["conf_low"] < 1


def test_large_frequency_weights_converge():
    data = pd.DataFrame({"y": [1] + [0] * 9, "w": 100})
    model = lr.fit("y ~ 1", data, frequency_weights="w")
    agree(model.coefficients().iloc[0, :2], [np.log(1 / 9), np.sqrt(1 / 100 + 1 / 900)])


def test_sampling_weights_times_100_change_nothing():
    first, second = (
        lr.fit("y ~ t + x", patients().assign(w=lambda d, s=s: d["z"] * s), sampling_weights="w")
        for s in (1, 100)
    )
    agree(first.coefficients(), second.coefficients())
    assert (first.aic, first.log_likelihood) == (None, None)


def test_the_later_of_two_equal_columns_is_not_estimable():
    data = patients().assign(copy=lambda frame: frame["x"])
    model = lr.fit("y ~ x + copy + t", data)
    assert [each.values for each in model.findings] == [{"columns": ["copy"]}]
    assert model.coefficients().loc["copy"].isna().all()
    agree(model.coefficients().drop("copy"), lr.fit("y ~ x + t", data).coefficients())


def test_a_predictor_near_a_billion_has_the_slope_that_it_has_when_centred():
    data = patients().assign(x=lambda frame: (frame["x"] - 50) / 8)
    centred, far = (lr.fit("y ~ x + t", data.assign(x=data["x"] + shift)) for shift in (0, 1e9))
    agree(far.coefficients()[1:], centred.coefficients()[1:], 1e-7)


def test_subgroups_that_differ_in_the_tenth_digit_get_their_own_limits():
    data = patients().assign(x=lambda frame: (frame["x"] - 50) / 8)
    centred, far = (lr.fit("y ~ x * t", data.assign(x=data["x"] + shift)) for shift in (0, 1e9))
    agree(far.odds_ratios()[INTERVAL], centred.odds_ratios()[INTERVAL], 1e-5)


def test_weight_in_grams_gets_a_readable_unit():
    model = lr.fit("smoke ~ bwt", BIRTHWT)
    ratio = model.odds_ratios().iloc[0]
    assert ratio["comparison"] == "per 1,000"
    agree(ratio[INTERVAL], np.exp(1000 * model.coefficients().loc["bwt", INTERVAL]))


def test_an_interaction_is_given_at_real_ages():
    model, data = lr.fit("low ~ smoke * age", BIRTHWT), pd.read_csv(BIRTHWT)
    ages, beta = data["age"].quantile([0.25, 0.5, 0.75]), model.coefficients()["estimate"]
    ratios = model.odds_ratios().query("variable == 'smoke'")
    assert list(ratios["given"]) == [f"age = {age:g}" for age in ages]
    agree(ratios["estimate"], np.exp(beta.iloc[1] + beta.iloc[3] * ages))


@pytest.mark.parametrize("term", ["poly(lwt, 2)", "ns(lwt, 3)", "bs(lwt, 4)"])
def test_a_basis_gives_one_value_against_another(term):
    model = lr.fit(f"low ~ {term}", BIRTHWT)
    odds = model.predict([{"lwt": 140}, {"lwt": 110}])["odds"]
    assert list(model.odds_ratios()["comparison"]) == ["140 vs 110"]
    agree(model.odds_ratios()["estimate"], [odds.iloc[0] / odds.iloc[1]])


def test_limits_of_a_probability_are_made_on_the_logit_scale():
    model = lr.fit("y ~ t", two_arms((1, 5), (6, 8)))
    low = 1 / (1 + 4 * np.exp(stats.norm.ppf(0.975) * np.sqrt(1 + 1 / 4)))
    agree(model.predict({"t": 0})["probability_low"], [low])
    agree(model.marginal_effects()["conf_low"][0], low)


def test_crude_and_adjusted_use_one_set_of_rows():
    data = patients()
    data.loc[:29, "x"] = np.nan
    fitted = lr.fit("y ~ t + x", data)._fitted
    flow = fitted.totals.flow
    assert (flow.rows, flow.used, flow.missing) == (600, 570, {"x": 30})
    ratios = crude.crude_ratios(fitted, odds_ratios.comparisons(fitted, ComparisonOptions()))
    agree(ratios[INTERVAL][:1], lr.fit("y ~ t", data.dropna()).odds_ratios()[INTERVAL])


@pytest.mark.parametrize("inference", ["likelihood", "wald"])
def test_a_tiny_p_value_is_not_zero(inference):
    row = lr.fit("y ~ t", two_arms((100, 500), (290, 500)), inference=inference).coefficients()
    square = row["statistic"].iloc[1] ** (2 if inference == "wald" else 1)
    assert 0 < row["p_value"].iloc[1] < 1e-30
    agree(row["p_value"].iloc[1], stats.chi2.sf(square, 1), floor=0)


def test_four_sites_give_t_with_three_degrees_of_freedom():
    model = lr.fit("pancreatitis ~ treatment", TRIAL, cluster="site")
    row = model.coefficients().iloc[1]
    agree(row["p_value"], 2 * stats.t.sf(abs(row["statistic"]), 3))
    agree(row["conf_high"], row["estimate"] + stats.t.ppf(0.975, 3) * row["std_error"])
    assert codes(model) == ["few_clusters"]


def test_a_variable_in_two_terms_is_tested_jointly():
    model = lr.fit("low ~ lwt + I(lwt^2)", BIRTHWT)
    assert round(model.variable_tests().loc["lwt", "p_value"], 3) == 0.039


def test_a_level_called_none_is_a_level(tmp_path):
    patients().replace({"g": {"a": "None"}}).to_csv(tmp_path / "data.csv", index=False)
    model = lr.fit("y ~ g", tmp_path / "data.csv", reference={"g": "None"})
    assert model.n == 600
    assert list(model.odds_ratios()["comparison"]) == ["b vs None", "c vs None"]
