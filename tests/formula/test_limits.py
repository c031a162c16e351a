import tracemalloc

import numpy as np
import pandas as pd
import pytest

import logitreport as lr
from logitreport.options import FitOptions
from logitreport.sample.prepare import prepare
from tests.formula.frames import patients, refusal


def wide(columns):
    values = np.random.default_rng(0).normal(size=(20, columns))
    return pd.DataFrame(values).add_prefix("v").assign(y=np.arange(20) % 2)


def many_levels(levels, rows=6000):
    steps = np.arange(rows)
    return pd.DataFrame({"y": steps // levels % 2, "a": steps % levels, "b": steps // 2 % levels})


@pytest.mark.parametrize(
    ("right", "data", "words"),
    [
        ("x + " * 13_000 + "x", patients(), "limit is 50,000"),
        ("(" * 3000 + "x" + ")" * 3000, patients(), "more than 60 deep"),
        ("I(" + "-" * 3000 + "x)", patients(), "more than 60 deep"),
        ("x:" * 3000 + "x", patients(), "more than 60 deep"),
        (".^40", wide(40), "3,000 terms"),
        ("*".join(f"v{i}" for i in range(40)), wide(40), "3,000 terms"),
        ("factor(a)", many_levels(2501), "2,500 distinct values"),
        ("factor(a):factor(b)", many_levels(2000), "3,000 columns"),
        ("poly(x, 1e9)", patients(), "from 1 to 12"),
        ("ns(x, 1e9)", patients(), "from 1 to 100"),
        ("cut(x, 1e9)", patients(), "from 2 to 2,500"),
        ("I(x %in% 1:1e9)", patients(), "2,500 values"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_limit_is_refused_before_much_is_allocated(right, data, words):
    lr.fit("y ~ x", patients())
    tracemalloc.start()
    try:
        message = refusal(lr.fit, f"y ~ {right}", data)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert words in message
    assert peak < 20e6


def test_two_thousand_columns_are_allowed():
    names = [f"v{i}" for i in range(2000)]
    model = lr.from_coefficients("y ~ 0 + " + " + ".join(names), dict.fromkeys(names, 0.001))
    assert model.predict(dict.fromkeys(names, 1))["log_odds"].item() == pytest.approx(2)
    prepared = prepare("y ~ factor(a)", many_levels(2000), FitOptions())
    assert prepared.definition.design.width == 2000


def test_clusters_may_outnumber_the_levels_of_a_factor():
    data = many_levels(3000).assign(x=np.random.default_rng(0).normal(size=6000))
    named = data.assign(a=[f"patient {a}" + " " * (i % 2) for i, a in enumerate(data["a"])])
    by_number, by_name = (lr.fit("y ~ x", each, cluster="a").covariance() for each in (data, named))
    np.testing.assert_allclose(by_name, by_number, rtol=1e-9)
