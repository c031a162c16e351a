"""Each kind of variable gets the comparison that its label says, and aliasing takes it away."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import logitreport as lr
from tests.cases import BIRTHWT, INTERVAL, agree
from tests.samples import patients

DATA = patients().assign(
    two=lambda d: 10 + 20 * d["t"],
    gappy=lambda d: d["x"].where(d["count"] > 1),
    seldom=lambda d: np.where(d["clinic"] < 9, d["count"], 0),
)

KINDS = [
    ("g", "g", {"b vs a": ("b", "a"), "c vs a": ("c", "a")}),
    ("0 + g", "g", {"b vs a": ("b", "a"), "c vs a": ("c", "a")}),
    ("two", "two", {"30 vs 10": (30, 10)}),
    ('I(g == "a")', "g", {"a vs b or c": ("a", "c")}),
    (
        "cut(x, c(-Inf, 40, 60, Inf))",
        "x",
        {"over 40 to 60 vs up to 40": (60, 40), "over 60 vs up to 40": (61, 30)},
    ),
    (
        "I(x > 50) + I(x >= 60)",
        "x",
        {"over 50 to under 60 vs up to 50": (59, 50), "60 or more vs up to 50": (60, 50)},
    ),
    ("I(x %in% c(50, 51))", "x", {"50 or 51 vs under 50 or over 51": (51, 52)}),
    ("is.na(gappy)", "gappy", {"missing vs recorded": (None, 50)}),
    ("I((x - 50) / 7)", "x", {"per 10": (47, 37)}),
    ("scale(x) + offset(log(z))", "x", {"per SD (10.5)": (37 + DATA["x"].std(), 37)}),
    ("log(z)", "z", {"2.4 vs 1.5": (2.4, 1.5)}),
    ("z + offset(log(z))", "z", {"2.4 vs 1.5": (2.4, 1.5)}),
    ("seldom + I(seldom^2)", "seldom", {"3 vs 0": (3, 0)}),
    ("pmax(z - 2.6, 0)", "z", {"2.8 vs 2": (2.8, 2)}),
    ("cut(x, c(-Inf, 40, 60, Inf), labels = FALSE)", "x", {"per category": (61, 50)}),
    ("I(9 - cut(x, c(-Inf, 40, 60, Inf), labels = FALSE))", "x", {"per category": (61, 50)}),
    ('as.numeric(factor(g, levels = c("b", "c", "a")))', "g", {"per category": ("a", "c")}),
]


@pytest.mark.parametrize(("terms", "name", "expected"), KINDS, ids=[kind[0] for kind in KINDS])
def test_an_odds_ratio_is_the_ratio_of_the_odds_that_its_label_names(terms, name, expected):
    model = lr.fit(f"y ~ {terms}", DATA)
    ratios = model.odds_ratios()
    assert list(ratios["comparison"]) == list(expected)
    for estimate, values in zip(ratios["estimate"], expected.values(), strict=True):
        odds = model.predict([model.typical() | {name: value} for value in values])["odds"]
        agree(estimate, odds.iloc[0] / odds.iloc[1])


@pytest.mark.parametrize("terms", ["t * k * x", "k / x", "I(x * z)", "I(x / z^2)"])
def test_a_subgroups_odds_ratio_is_the_contrast_of_two_profiles(terms):
    model = lr.fit(f"y ~ {terms}", DATA)
    ratios = model.odds_ratios().query("variable == 'x'")
    assert len(ratios) == {"t * k * x": 4, "k / x": 2}.get(terms, 3)
    for _, row in ratios.iterrows():
        pairs = (each.split(" = ") for each in row["given"].split(", "))
        given = {name: value if name == "k" else float(value) for name, value in pairs}
        contrast = model.contrast(given | {"x": 55}, given | {"x": 45}).loc["odds_ratio"]
        agree(row[contrast.index], contrast)


@pytest.mark.parametrize(
    ("terms", "name", "without", "df"),
    [
        ("g * k", "k", "g + k", 2),
        ("g / k", "k", "g + k", 2),
        ("g / k", "g", "g + k", 2),
        ("0 + g:k", "g", "g + k", 2),
        ("k / x", "k", "k + x", 1),
        ("k / ns(x, 3)", "x", "k + ns(x, 3)", 3),
        ("k / ns(x, 3)", "k", "k + ns(x, 3)", 3),
        ("t * k * x", "t", "t + k * x", 3),
        ("x + t + I(x * t)", "t", "x + t", 1),
    ],
)
def test_the_interaction_p_value_tests_one_odds_ratio_for_all(terms, name, without, df):
    model, smaller = (lr.fit(f"y ~ {each}", DATA) for each in (terms, without))
    expected = stats.chi2.sf(2 * (model.log_likelihood - smaller.log_likelihood), df)
    found = model.odds_ratios().query("variable == @name")["interaction_p_value"]
    agree(found, [expected] * len(found))


@pytest.mark.parametrize("terms", ["I(x / z^2)", "I(x * z)"])
def test_a_single_term_of_two_variables_has_no_test_of_interaction(terms):
    assert lr.fit(f"y ~ {terms}", DATA).odds_ratios()["interaction_p_value"].isna().all()


@pytest.mark.parametrize(("g", "k"), [("a", "u"), ("a", "v"), ("b", "u"), ("c", "v")])
def test_only_what_needs_an_empty_cell_has_no_number(g, k):
    model = lr.fit("y ~ g * k + t", DATA[(DATA["g"] != g) | (DATA["k"] != k)])
    cells = [{"g": first, "k": second, "t": 0} for first in "abc" for second in "uv"]
    empty = [(cell["g"], cell["k"]) == (g, k) for cell in cells]
    assert list(model.predict(cells).isna().all(axis=1)) == empty
    assert model.contrast(cells[empty.index(True)], cells[4]).isna().all(axis=None)
    for _, row in model.odds_ratios().iterrows():
        levels = {*row["comparison"].split(" vs "), row["given"][-1:]}
        assert np.isnan(row["estimate"]) == np.isnan(row["conf_low"]) == ({g, k} <= levels)
    for _, row in model.marginal_effects().iterrows():
        assert np.isnan(row["estimate"]) == bool({g, k} & set(row["comparison"].split(" vs ")))
    assert list(model.term_tests()["df"]) == [2, 1, 1, 1]


def test_variables_that_move_together_have_no_effects_of_their_own():
    model = lr.fit("y ~ x + twice + t", DATA.assign(twice=2 * DATA["x"]))
    for table in (model.odds_ratios(), model.marginal_effects()):
        assert list(table["estimate"].notna()) == list(table["variable"] == "t")
    assert list(model.term_tests()["df"]) == [0, 0, 1]
    found = model.predict([{"x": 50, "twice": twice, "t": 1} for twice in (100, 101)])
    agree(found[:1], lr.fit("y ~ x + t", DATA).predict({"x": 50, "t": 1}))
    assert found.iloc[1].isna().all()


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


def test_crude_and_adjusted_use_one_set_of_rows():
    data = patients()
    data.loc[:29, "x"] = np.nan
    results = lr.fit("y ~ t + x", data)._asked()
    flow = results.info.totals.flow
    assert (flow.rows, flow.used, flow.missing) == (600, 570, {"x": 30})
    ratios = results.crude_ratios
    agree(ratios[INTERVAL][:1], lr.fit("y ~ t", data.dropna()).odds_ratios()[INTERVAL])
