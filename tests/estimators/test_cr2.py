"""CR2 errors and their degrees of freedom, against clubSandwich and by simulation."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import logitreport as lr
from logitreport.estimators import cluster_rows, cr2
from tests.cases import TEST, VOCABULARY, agree, each_case, fit_case, tables_agree
from tests.models import reloaded


def trial(random, treated, clusters=40, size=30):
    """Whole clusters are treated, to no effect. Outcomes have a latent correlation of 0.1."""
    site, x = np.repeat(np.arange(clusters), size), random.normal(size=clusters * size)
    luck = np.sqrt(0.1) * random.normal(size=clusters)[site]
    luck += np.sqrt(0.9) * random.normal(size=len(site))
    y = special.ndtr(luck) < special.expit(x / 2 - 1)
    return pd.DataFrame({"y": y, "t": (site < treated) * 1, "x": x, "site": site})


def small(seed=0):
    data = trial(np.random.default_rng(seed), 4, 15, 20)
    return data.assign(g=np.resize(list("abcabca"), len(data)))


@each_case("cr2")
def test_errors_and_tests_are_those_of_clubsandwich(case):
    model = fit_case(case)
    agree(model.covariance(), case["covariance"])
    tables_agree(model.coefficients(), case["coefficients"], VOCABULARY)
    df = model._fit.degrees_of_freedom(np.eye(len(case["covariance"])))
    agree(df, case["coefficients"]["df"])
    theirs = pd.DataFrame(case["variable_tests"]).set_index("variable")
    tables_agree(model.variable_tests().loc[theirs.index], theirs, TEST)
    tables_agree(model.term_tests(), case["term_tests"], TEST)
    agree(model._results.null_test, np.ravel([case["null_test"][name] for name in TEST]))
    if "linearity" in case:
        tables_agree(model._results.linearity, case["linearity"], TEST)


def test_a_joint_test_of_one_row_is_the_t_test():
    larger, smaller = (lr.fit(f, small(), cluster="site") for f in ("y ~ x + t", "y ~ x"))
    p_value = larger.coefficients()["p_value"].iloc[-1]
    agree(larger.term_tests().loc["t", "p_value"], p_value)
    agree(larger.variable_tests().loc["t", "p_value"], p_value)
    agree(larger.odds_ratios().query("variable == 't'")["p_value"], [p_value])
    agree(lr.compare({"a": smaller, "b": larger}).tests()["p_value"], [p_value])


def test_a_risk_from_four_equal_clusters_has_three_degrees_of_freedom():
    model = lr.fit("y ~ t", small(), cluster="site")
    row, total = model.predict({"t": 1}).iloc[0], model.covariance().to_numpy().sum()
    agree(row["log_odds_high"] - row["log_odds"], stats.t.ppf(0.975, 3) * np.sqrt(total))
    agree(model.marginal_effects()["conf_high"].iloc[1], row["probability_high"])


@pytest.mark.parametrize("seed", range(3))
def test_the_shortcuts_never_overstate_the_degrees_of_freedom(seed, monkeypatch):
    random = np.random.default_rng(seed)
    fit = lr.fit("y ~ t + g * x", small(seed).sample(200, random_state=seed), cluster="site")._fit
    combinations = random.normal(size=(50, fit.design.width))
    exact = fit.degrees_of_freedom(combinations)
    fit.satterthwaite.answers.clear()
    monkeypatch.setattr(cr2, "_MOST_WORK", 0)
    quicker = fit.degrees_of_freedom(combinations)
    assert (fit.satterthwaite.at_least(combinations) <= quicker).all()
    assert (quicker < exact).all() and (quicker > 0.7 * exact).all()


def test_the_series_for_tiny_leverages_is_exact(monkeypatch):
    data = trial(np.random.default_rng(1), 4000, 12_000, 2)
    by_series = lr.fit("y ~ t + x", data, cluster="site").covariance()
    monkeypatch.setattr(cr2, "_SERIES_BELOW", 0)
    agree(by_series, lr.fit("y ~ t + x", data, cluster="site").covariance(), 1e-12, 0)


def test_a_clusters_pieces_add_up_to_its_score_and_information():
    random = np.random.default_rng(2)
    clusters, rows = random.geometric(0.01, 150_000) * 1.0, random.normal(size=(150_000, 4))
    pieces = zip(np.split(clusters, 5), np.split(rows, 5), strict=True)
    first, *others = (cluster_rows.ClusterRows((piece,)) for piece in pieces)
    ((names, reduced),) = sum(others, first).reduced().pieces
    assert np.unique(names, return_counts=True)[1].max() == 3
    for name in (1, 400, clusters.max()):
        ours, whole = reduced[names == name], rows[clusters == name]
        agree(ours[:, :3].T @ ours, whole[:, :3].T @ whole)


def test_a_saved_model_does_not_grow_with_the_clusters(tmp_path):
    shapes = []
    for clusters in (20, 200):
        data = trial(np.random.default_rng(3), 10, clusters, 4)
        lr.fit("y ~ t + x", data, cluster="site").save(tmp_path / "model.json")
        stored = json.loads((tmp_path / "model.json").read_bytes())["degrees_of_freedom"]
        shapes.append({name: np.size(each) for name, each in stored.items()})
    assert shapes[0] == shapes[1] == {"axes": 9, "shares": 3, "answers": 1}


def test_a_saved_model_gives_a_new_contrast_no_narrower(tmp_path):
    model = lr.fit("y ~ t + x", small(), cluster="site")
    profiles = {"t": 1, "x": 1}, {"t": 0, "x": 0}
    fitted, loaded = (
        each.contrast(*profiles).loc["odds_ratio"] for each in (model, reloaded(model, tmp_path))
    )
    agree(loaded["std_error"], fitted["std_error"])
    assert fitted["conf_high"] < loaded["conf_high"] < 1.5 * fitted["conf_high"]


@pytest.mark.parametrize("weighted", [False, True])
def test_three_treated_clusters_do_not_make_chance_significant(weighted):
    random, rejected = np.random.default_rng(4), []
    for _ in range(100):
        data = trial(random, 3, 20, 20)
        data["w"] = random.lognormal(0, 0.5, 20)[data["site"]] * random.lognormal(0, 0.5, 400)
        options = {"cluster": "site", "sampling_weights": "w" if weighted else None}
        fits = (lr.fit("y ~ t", data, inference=name, **options) for name in (None, "sandwich"))
        rejected.append([each.coefficients()["p_value"].iloc[1] < 0.05 for each in fits])
    corrected, plain = np.mean(rejected, axis=0)
    assert corrected <= 0.075 < plain


@pytest.mark.parametrize(
    ("inference", "said", "unsaid"),
    [(None, "(CR2)", "too narrow"), ("sandwich", "14 degrees of freedom", "CR2")],
)
def test_the_report_says_which_errors_it_has(inference, said, unsaid):
    model = lr.fit("y ~ t + x", small(), cluster="site", inference=inference)
    for section in ("methods", "odds-ratios"):
        text = model.report(sections=[section]).to_markdown().replace("\\", "")
        assert said in text and unsaid not in text
    assert ("too narrow" in model.findings[0].message) == bool(inference)


@pytest.mark.parametrize("terms", ["factor(site)", "factor(site) + x", "t + x + I(2 * x) + g"])
def test_single_clusters_and_aliased_columns_survive_saving(terms, tmp_path):
    data = small().query("site < 6")
    model = lr.fit(f"y ~ {terms}", data, cluster="site")
    loaded = reloaded(model, tmp_path)
    for table in ("coefficients", "term_tests", "odds_ratios"):
        pd.testing.assert_frame_equal(getattr(loaded, table)(), getattr(model, table)(), rtol=1e-12)
    agree(loaded.predict(data), model.predict(data), 1e-12)
    assert model.predict(data)["log_odds_low"].isna().all() == ("site" in terms)


def test_clusters_that_span_partitions_have_the_same_tests():
    dd = pytest.importorskip("dask.dataframe")
    data = small().sample(frac=1, random_state=0, ignore_index=True)
    parts, whole = (
        lr.fit("y ~ t * x + g", each, cluster="site") for each in (dd.from_pandas(data, 3), data)
    )
    agree(parts.coefficients(), whole.coefficients())
    agree(parts.term_tests(), whole.term_tests())
    agree(parts._results.linearity, whole._results.linearity)
