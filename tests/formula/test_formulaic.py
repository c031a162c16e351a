"""formulaic builds the matrix, with R's coding, and its own objects go in and come out."""

import itertools
import pickle
from concurrent.futures import ThreadPoolExecutor
from random import Random

import formulaic
import numpy as np
import pandas as pd
import pytest
from formulaic import Formula, ModelMatrix, ModelSpec
from formulaic.transforms.contrasts import TreatmentContrasts

import logitreport as lr
from logitreport.data.table import Categories, Numbers, Table
from logitreport.formula import encode, rank
from logitreport.formula.design import Design, Predictor
from logitreport.formula.syntax import Name
from tests.cases import agree
from tests.formula.frames import design, patients, refusal


def r_coding(products, factors, intercept):
    """Whether each predictor of each term has all its levels, by the rule in R's `model.c`."""
    coding = [
        [
            index in factors
            and len(product) > 1
            and not any({*product} - {index} <= {*earlier} for earlier in products[:position])
            for index in product
        ]
        for position, product in enumerate(products)
    ]
    cells = [(t, p) for t, each in enumerate(products) for p, i in enumerate(each) if i in factors]
    for term, part in [] if intercept else cells[:1]:
        coding[term][part] = True
    return coding


def random_design(random, rows):
    """Up to six predictors, any set of their products, and rows with a few gaps."""
    rng, predictors, columns = np.random.default_rng(random.getrandbits(32)), [], {}
    for name in "abcdef"[: random.randint(1, 6)]:
        levels = tuple(map(str, range(random.choice([0, 0, 2, 2, 3, 45 if name == "a" else 2]))))
        predictors.append(Predictor(name, Name(name), levels=levels or None))
        codes = np.where(rng.random(rows) < 0.05, -1, rng.integers(0, len(levels) or 9, rows))
        numbers = Numbers(np.where(codes < 0, np.nan, codes - 4.5))
        columns[name] = Categories(codes, levels) if levels else numbers
    indices = range(len(predictors))
    every = [each for size in indices for each in itertools.combinations(indices, size + 1)]
    products = sorted(random.sample(every, random.randint(1, min(len(every), 9))), key=len)
    made = Design(tuple(predictors), tuple(products), random.random() < 0.7)
    return made, Table(columns, np.arange(rows))


def column_of(cell, table):
    result = np.ones(len(table))
    for predictor, level in cell:
        column = table.columns[predictor.text]
        values = column.values if level is None else column.codes == int(level)
        result = result * np.where(column.missing(), np.nan, values)
    return result


@pytest.mark.parametrize(("rows", "batch", "count"), [(20, 10**6, 300), (2500, 30_000, 25)])
def test_any_terms_are_coded_as_in_r(rows, batch, count, monkeypatch):
    monkeypatch.setattr(encode, "_BATCH_BYTES", batch)
    random = Random(rows)
    for _ in range(count):
        made, table = random_design(random, rows)
        factors = {index for index, each in enumerate(made.predictors) if each.levels}
        found = [[part.all_levels for part in term.parts] for term in made.terms if term.parts]
        assert found == r_coding(made.products, factors, made.intercept)
        expected = [column_of(cell, table) for term in made.terms for cell in term.cells()]
        matrix = encode.design_matrix(made, table, pd.RangeIndex(rows))
        np.testing.assert_array_equal(matrix.to_numpy().T, expected)


@pytest.mark.parametrize("right", ["age", "g", "g:x", "many"])
def test_every_column_comes_from_formulaic(right, monkeypatch):
    data = patients(many=[f"level {row % 50}" for row in range(120)])
    expected, build = design(f"y ~ {right}", data), ModelSpec.get_model_matrix

    def doubled(*arguments):
        matrix = build(*arguments)
        return ModelMatrix(2 * matrix, matrix.model_spec)

    monkeypatch.setattr(ModelSpec, "get_model_matrix", doubled)
    agree(design(f"y ~ {right}", data), 2 * expected)


def test_formulaic_codes_the_factors_and_reduces_the_rank(monkeypatch):
    monkeypatch.setattr(encode, "_CONTRASTS", TreatmentContrasts(base=2))
    assert design("y ~ g", patients()).iloc[:, 1].tolist() == (patients()["g"] == "a").tolist()
    monkeypatch.setattr(rank, "ModelSpec", lambda f, **k: ModelSpec(f, ensure_full_rank=False, **k))
    monkeypatch.setattr(
        "logitreport.formula.design.reduced_factors", rank.reduced_factors.__wrapped__
    )
    assert list(design("y ~ g", patients())) == ["Intercept", "g[a]", "g[b]", "g[c]"]


def test_the_design_matrix_keeps_the_callers_rows(tmp_path):
    model = lr.fit("y ~ g * x + ns(age, 2)", patients())
    model.save(tmp_path / "model.json")
    new = patients()[:4].assign(g=["a", None, "b", "c"]).set_axis([7, 7, 3, 9])
    for each in (model, lr.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))):
        matrix, beta = each.design_matrix(new), each.coefficients(intervals=False)["estimate"]
        assert isinstance(matrix, ModelMatrix)
        assert list(matrix) == list(matrix.model_spec.column_names) == list(beta.index)
        assert list(matrix.index) == [7, 7, 3, 9]
        assert list(matrix.columns[matrix.isna().any()]) == ["g[b]", "g[c]", "g[b]:x", "g[c]:x"]
        agree(matrix.to_numpy() @ beta.to_numpy(), each.predict(new)["log_odds"].to_numpy())
    assert matrix.model_spec.get_slice("g:x") == slice(6, 8)
    assert pickle.loads(pickle.dumps(matrix)).model_spec.column_names == tuple(beta.index)
    assert model.design_matrix(new[:0]).shape == (0, 8)
    assert "no level" in refusal(model.design_matrix, new.assign(g="d"))
    with pytest.raises(formulaic.errors.FormulaicError, match="design_matrix"):
        formulaic.model_matrix(matrix.model_spec, new)


def test_a_published_model_takes_a_formula_and_gives_its_matrix():
    model = lr.from_coefficients(Formula("y ~ {age ** 2} - 1"), {"I(age ** 2)": 0.001})
    assert model.formula == "y ~ 0 + I(age ** 2)"
    assert model.design_matrix({"Ann": {"age": 3}}).to_dict() == {"I(age ** 2)": {"Ann": 9}}


def test_threads_get_the_same_matrix():
    model, data = lr.fit("y ~ g * x + b", patients()), patients(3000)
    parts = [data[:rows] for rows in (5, 3000) * 10]
    with ThreadPoolExecutor(4) as pool:
        for part, matrix in zip(parts, pool.map(model.design_matrix, parts), strict=True):
            assert np.array_equal(matrix, model.design_matrix(part))


@pytest.mark.parametrize(
    "text",
    [
        "y ~ 1",
        "y ~ g * x",
        "y ~ 0 + g + x",
        "y ~ x - 1",
        "y ~ x + k - k + (age + x + g) ** 2",
        "y ~ `dose (mg)` + np.log(`dose (mg)`) + NA + Q('T')",
        "y ~ {x ** 2} + I(-age ** 2 / 1000) + {age // 10 * k} + {(age - 50) % 7}",
        "y ~ I((age > 50) & ~(g == 'a') | (x < -1)):x",
        "y ~ C(k, contr.treatment(2)) + scale(age) + center(x) + C(g, Treatment('b'))",
        "y ~ bs(age, df=4) + poly(x, degree=2) + np.where(k > 1, 1, 0)",
        "{age > 50} ~ x",
    ],
)
def test_a_formula_means_what_it_does_in_formulaic(text):
    data = patients(300, **{"dose (mg)": np.arange(300) % 11 + 1.0, "NA": np.arange(300) % 7})
    data["T"] = np.arange(300) % 3
    outcome, theirs = (np.asarray(side, float) for side in formulaic.model_matrix(text, data))
    model = lr.fit(Formula(text), data)
    assert model.n_events == outcome.sum()
    agree(model.design_matrix(data).to_numpy(), theirs)
    assert lr.fit(model.formula, data).log_likelihood == model.log_likelihood


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("x + age", "an outcome and one part"),
        ("y ~ x | age", "an outcome and one part"),
        ({"lhs": "y", "rhs": "x", "weights": "k"}, "an outcome and one part"),
        ("y + b ~ x", "one outcome"),
        ("y ~ 2:x", "carried over"),
        ("y ~ I(k ^ 2)", "carried over"),
        ("y ~ I(k & age)", "carried over"),
        ("y ~ I((k > 1) + (x > 0))", "carried over"),
        ("y ~ {0 < x < 1}", "carried over"),
        ("y ~ {x.shift(1)}", "carried over"),
        ("y ~ {[print(v) for v in x]}", "carried over"),
        ("y ~ print(x)", "not a function"),
        ("y ~ cr(x, df=3)", "ns() or rcs()"),
        ("y ~ C(g, contr.sum)", "carried over"),
    ],
)
def test_what_cannot_be_carried_over_is_refused_and_not_run(formula, words, capsys):
    assert words in refusal(lr.fit, Formula(formula), patients())
    assert not capsys.readouterr().out
