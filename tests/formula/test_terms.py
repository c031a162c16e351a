"""The two sides of a formula, and the columns that its terms give."""

import pytest

import logitreport as lr
from tests.cases import agree
from tests.formula.frames import design, estimates, patients, refusal


@pytest.mark.parametrize(
    ("formula", "words"),
    [("y ~ age - 50", "I(age - 50)"), ("y ~ . - typo", '"typo"'), ("y ~ y + age", "outcome")],
)
def test_terms_that_nobody_means_are_refused(formula, words):
    assert words in refusal(lr.fit, formula, patients())


def test_the_left_side_is_an_expression():
    plain = estimates("y ~ age", patients())
    agree(estimates("1 - y ~ age", patients()), -plain)
    agree(estimates("y == 1 ~ age", patients()), plain)


@pytest.mark.parametrize("values", [["no", "yes"], [False, True]])
def test_text_or_booleans_with_a_gap_are_one_outcome(values):
    data = patients()
    coded = data.assign(y=[None, *(values[y] for y in data["y"][1:])])
    agree(estimates("y ~ age", coded), estimates("y ~ age", data[1:]))


@pytest.mark.parametrize(
    ("right", "names"),
    [
        ("age %in% g", ["Intercept", "age:g[a]", "age:g[b]", "age:g[c]"]),
        ("age + (x - 1)", ["age", "x"]),
        ("b:age", ["Intercept", "b[FALSE]:age", "b[TRUE]:age"]),
    ],
)
def test_columns_are_those_of_r(right, names):
    assert list(design(f"y ~ {right}", patients())) == names


@pytest.mark.parametrize("name", ["C", "I", "log", "scale", "class", "Intercept", "age.years", "T"])
def test_any_name_is_an_ordinary_column(name):
    data = patients().rename(columns={"age": name})
    found = estimates(f"y ~ {name} + log({name})", data)
    agree(found, estimates("y ~ age + log(age)", patients()))
    assert found.index.is_unique
