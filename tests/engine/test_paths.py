"""The ways of storing and visiting rows must not change any result."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy import special

import logitreport as lr
from logitreport.data import blocks
from logitreport.engine.likelihood import Block, Likelihood
from logitreport.engine.scoring import Control, maximise, search_from
from logitreport.formula import encode
from logitreport.rows import source
from logitreport.rows.matrix import Matrix
from logitreport.rows.source import Threads
from tests.cases import agree
from tests.samples import assert_same, patients, results


def awkward(size=500):
    data = patients(size)
    few = data["ward"].str[1:].astype(int) % 6
    return data.assign(
        ward="w" + few.astype(str),
        region=np.where(few < 3, "north", "south"),
        stamp=data["x"] + 1e9,
        certain=data["y"].where(few != 4, 0),
        cell=data["k"].where(few != 2, "u"),
    )


MODELS = [
    ("y ~ ward + x + t", {}),
    ("y ~ 0 + ward + x", {}),
    ("y ~ 0 + ward", {}),
    ("y ~ ward * x + t", {}),
    ("y ~ ward * cell + z", {}),
    ("y ~ ward + region + x", {}),
    ("y ~ region + ward + stamp", {}),
    ("y ~ ward * stamp", {}),
    ("y ~ ward / poly(x, 2) + offset(log(z))", {}),
    ("certain ~ ward + x + t", {}),
    ("y ~ ward * t", {"method": "firth"}),
    ("y ~ ward * t + x", {"cluster": "clinic"}),
    ("y ~ ward + x", {"sampling_weights": "z"}),
]
each_model = pytest.mark.parametrize(("formula", "options"), MODELS, ids=[m[0] for m in MODELS])


def first_matrix(model):
    return model._fit.sample.chunks.sum(lambda chunk: [chunk.x])[0]


@each_model
def test_sparse_blocks_and_many_blocks_equal_one_dense_block(formula, options, monkeypatch):
    # Sorted, so that a block lacks some levels.
    data = awkward().sort_values("ward", ignore_index=True)
    dense = results(lr.fit(formula, data, **options), influence=True)
    monkeypatch.setattr(encode, "SPARSE_FROM", 4)
    monkeypatch.setattr(blocks, "BLOCK_ROWS", 150)
    model = lr.fit(formula, data, **options)
    assert first_matrix(model).sparse is not None and len(first_matrix(model)) < 150
    assert_same(results(model, influence=True), dense, 1e-5 if "stamp" in formula else 1e-6)


def test_a_factor_of_many_levels_is_sparse_and_equals_dense(monkeypatch):
    data = patients(1500)
    model = lr.fit("y ~ ward + x", data)
    assert first_matrix(model).sparse is not None
    sparse = results(model)
    monkeypatch.setattr(encode, "SPARSE_FROM", 10_000)
    assert_same(sparse, results(lr.fit("y ~ ward + x", data)))


@pytest.mark.parametrize("options", [{}, {"method": "firth"}, {"cluster": "clinic"}])
@pytest.mark.parametrize("sparse_from", [3, 40])
def test_a_block_may_lose_all_its_rows(options, sparse_from, monkeypatch):
    data = awkward(400)
    data.loc[:99, "stamp"] = np.nan
    data["certain"] = data["y"] if "cluster" in options else data["certain"]
    whole = results(lr.fit("certain ~ ward + t + stamp", data, **options))
    monkeypatch.setattr(blocks, "BLOCK_ROWS", 100)
    monkeypatch.setattr(encode, "SPARSE_FROM", sparse_from)
    model = lr.fit("certain ~ ward + t + stamp", data, **options)
    assert len(first_matrix(model)) == 0
    assert_same(results(model), whole, 1e-5)
    assert model.validate(4)["corrected"].notna().all()


@pytest.mark.parametrize("options", [{}, {"cluster": "clinic"}, {"sampling_weights": "count"}])
def test_collapsed_rows_equal_the_rows_themselves(options, monkeypatch):
    data = patients(300).sample(17_000, replace=True, random_state=1)
    collapsed = lr.fit("y ~ g * t + x", data, **options)
    assert collapsed._fit.sample.stored_rows <= 300
    monkeypatch.setattr(blocks, "_TRIAL_ROWS", 10**9)
    plain = lr.fit("y ~ g * t + x", data, **options)
    assert plain._fit.sample.stored_rows == 17_000
    assert_same(results(collapsed), results(plain))


def test_one_core_and_two_give_the_same_bits(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_ROWS", 100)
    found = []
    for cores in (1, 2):
        with ThreadPoolExecutor(cores, "logitreport") as pool:
            monkeypatch.setattr(source, "_pool", lambda process, pool=pool: pool)
            model = lr.fit("y ~ g * t + x", patients())
            found.append(results(model) | {"validation": model.validate(6)})
    assert_same(*found, tolerance=0)


def large(size=40_000):
    random = np.random.default_rng(2)
    x = random.normal(size=size)
    return pd.DataFrame({"x": x, "y": (random.random(size) < special.expit(x - 1)) * 1, "rare": 0})


def score_of(model, data, columns):
    residuals = data["y"] - model.predict(data)["probability"]
    return residuals @ data.assign(one=1)[["one", *columns]]


@pytest.mark.parametrize(
    ("rows", "outcomes", "method"),
    [
        pytest.param([1, 2, 3], [0, 1, 1], "ml", id="the subsample misses the level"),
        pytest.param([0, 1, 2], [1, 0, 0], "ml", id="only the subsample is separated"),
        pytest.param([0, 1, 2], [1, 1, 1], "firth", id="both are separated"),
        pytest.param([1, 2, 3], [1, 1, 1], "firth", id="separated where the subsample is not"),
    ],
)
def test_the_thinned_start_never_decides_the_fit(rows, outcomes, method):
    data = large()
    data.loc[rows, ["rare", "y"]] = np.column_stack([np.ones(3, int), outcomes])
    model = lr.fit("y ~ x + rare", data)
    assert model.method == method
    if method == "ml":
        agree(score_of(model, data, ["x", "rare"]), np.zeros(3), floor=1e-6)
    else:
        assert model.findings[0].values["variables"] == ["rare"]


def test_a_wild_value_outside_the_subsample():
    data = large()
    data.loc[1, ["x", "y"]] = [1e7, 0]
    agree(score_of(lr.fit("y ~ x", data), data, ["x"]) / [1, 1e7], np.zeros(2), floor=1e-6)


def test_columns_that_differ_only_where_the_subsample_looks():
    data = large()
    data["twin"] = data["x"] + np.isin(data.index, [0, 31, 62, 93]) * 0.1
    data.loc[[0, 31, 62, 93], "y"] = [0, 1, 0, 1]
    model = lr.fit("y ~ x + twin", data)
    agree(score_of(model, data, ["x", "twin"]), np.zeros(3), floor=1e-6)


def test_raw_powers_of_a_year_equal_orthogonal_ones():
    data = patients().assign(year=lambda frame: 2005 + frame["x"] // 4)
    raw = lr.fit("y ~ year + I(year^2) + I(year^3) + t", data)
    orthogonal = lr.fit("y ~ poly(year, 3) + t", data)
    assert raw.findings == ()
    agree(raw.log_likelihood, orthogonal.log_likelihood, 1e-10)
    for method in ("odds_ratios", "marginal_effects", "variable_tests"):
        assert_same({method: getattr(raw, method)()}, {method: getattr(orthogonal, method)()}, 1e-5)
    agree(raw.predict(data[:20]), orthogonal.predict(data[:20]), 1e-5, 1e-6)


def test_firth_without_an_intercept():
    data = pd.DataFrame({"g": ["a", "b"], "events": [0, 5], "others": [10, 5], "x": [1.0, 0.0]})
    # One coefficient for one row: the penalty adds a half to each count, and nothing is corrected.
    alone = lr.fit("cbind(events, others) ~ 0 + x", data)
    assert alone.method == "firth"
    agree(alone.coefficients()["estimate"], [np.log(0.5 / 10.5)])
    cells, usual = (lr.fit(f"cbind(events, others) ~ {terms}", data) for terms in ("0 + g", "g"))
    agree(cells.predict(data), usual.predict(data))
    assert_same({"ratios": cells.odds_ratios()}, {"ratios": usual.odds_ratios()})
    agree(cells.term_tests()["df"], [2])


def test_firth_converges_where_many_separated_rows_crowd_the_boundary():
    random = np.random.default_rng(5)
    a, gap = random.normal(size=(2, 40_000))
    gap *= np.where(np.abs(gap) < 0.01, 0.02, 1)
    data = pd.DataFrame({"a": a, "b": gap - a, "y": gap > 0})
    # Firth's estimate is the same in any coding, and this one has no cancellation.
    coded = lr.fit("y ~ a + I(a + b)", data).coefficients(intervals=False)
    model = lr.fit("y ~ a + b", data)
    assert model.method == "firth"
    agree(model.coefficients(intervals=False).loc["b"], coded.loc["I(a + b)"])


def test_sparing_an_information_finds_the_same_maximum():
    rng, spared = np.random.default_rng(4), 0
    for _ in range(20):
        x = np.vstack([np.ones(500), rng.normal(size=(3, 500))])
        events = (rng.random(500) < 1 / (1 + np.exp(-rng.normal(size=4) @ x))).astype(float)
        likelihood = Likelihood(Threads([Block(Matrix(x), events, 1 - events, None)]))
        control = Control(x @ x.T / 500)
        plain = maximise(likelihood, np.zeros(4), control)
        search = search_from(np.zeros(4), Control(control.metric, spares_information=True))
        candidate = next(search)
        with pytest.raises(StopIteration) as finished:
            while True:
                spared += not candidate.informed
                points = likelihood.at(candidate.coefficients[None], int(candidate.informed))
                candidate = search.send(points[0])
        found = finished.value.value
        assert found.converged
        ends = (each.point.coefficients + each.step for each in (found, plain))
        np.testing.assert_allclose(*ends, rtol=0, atol=1e-12)
        np.testing.assert_allclose(found.point.information, plain.point.information, atol=1e-6)
    assert spared > 2
