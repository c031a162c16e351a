"""A column that repeats others but for rounding is named, and gets no odds ratio."""

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

import logitreport as lr
from tests.cases import agree
from tests.samples import patients

ROUNDINGS = {"single": lambda x: x.astype("float32").astype(float), "decimal": lambda x: x.round(1)}


def named(model):
    return [each.values["variables"] for each in model.findings if each.code == "near_duplicates"]


def with_square(rounding="single"):
    data = patients(300).assign(x=lambda frame: frame["x"] + frame["z"])
    return data.assign(square=ROUNDINGS[rounding](data["x"] ** 2))


@pytest.mark.parametrize("rounding", ROUNDINGS)
@pytest.mark.parametrize("terms", ["square + poly(x, 2)", "x + I(x^2) + square"])
@pytest.mark.parametrize("options", [{}, {"method": "firth"}, {"cluster": "clinic"}], ids=str)
def test_a_stored_square_is_named_and_has_no_effect_of_its_own(rounding, terms, options):
    data = with_square(rounding)
    model = lr.fit(f"y ~ {terms} + t", data, **options)
    assert [sorted(each) for each in named(model)] == [["square", "x"]]
    for table in (model.odds_ratios(), model.marginal_effects()):
        assert list(table["estimate"].notna()) == list(table["variable"] == "t")
    assert model.predict(data).notna().all(axis=None)
    first = data.iloc[0][["x", "square", "t"]].to_dict()
    assert model.contrast(first | {"x": first["x"] + 1}, first).isna().all(axis=None)


def test_reports_and_saved_models_give_no_infinite_ratio(tmp_path):
    model = lr.fit("y ~ square + poly(x, 2) + t", with_square())
    model.save(tmp_path / "model.json")
    saved = lr.load(tmp_path / "model.json")
    assert_frame_equal(saved.odds_ratios(), model.odds_ratios())
    for each in (model, saved):
        text = " ".join(each.report().to_text().split())
        assert "nearly duplicate" in text and "∞" not in text
        assert "∞" not in each.report(audience="clinician").to_text()


@pytest.mark.parametrize(
    "terms",
    [
        "year + I(year^2) + I(year^3)",
        "far * g",
        "0 + g + far",
        "far * year",
        "g * I(year^2) + year",
    ],
)
def test_powers_products_and_far_origins_are_not_duplicates(terms):
    data = patients(300).assign(year=2000 + np.arange(300) % 12, far=lambda d: d["z"] + 1e7)
    model = lr.fit(f"y ~ {terms}", data)
    assert not named(model)
    assert model.odds_ratios()["estimate"].notna().all()


def test_a_small_but_real_difference_is_still_fitted():
    data = patients(300).assign(start=lambda d: 1e9 + 1e6 * d["x"].round())
    data = data.assign(end=data["start"] + data["z"])
    apart, plain = (lr.fit(f"y ~ start + {each}", data) for each in ("end", "z"))
    agree(apart.predict(data), plain.predict(data), 1e-4, 1e-5)
