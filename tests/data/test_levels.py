import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from logitreport.data.levels import sort_levels, spelling_variants
from tests.data.reading import refusal


@pytest.mark.parametrize(
    "levels",
    [
        ["active", "Placebo", "sham"],
        ["dose 2", "Dose 10", "dose 100"],
        ["0.25 mg", "0.5 mg", "1 mg"],
        ["-2", "-1", "0", "1"],
        ["arm-1", "arm-2", "arm-10"],
        ["<18", "18-25", "26-64", "65+"],
        ["≤5", "6-10", ">10"],
        ["<65", ">=65"],
        ["<65", "≥65"],
        ["Eger", "Évian", "Exeter", "Ørsta", "Oslo", "Zug"],
        ["aa", "aA", "Aa", "AA"],
    ],
)
def test_levels_sort_as_a_person_expects(levels):
    assert sort_levels(reversed(levels)) == levels


@settings(derandomize=True)
@given(st.lists(st.text(max_size=5), unique=True))
def test_order_does_not_depend_on_arrival(levels):
    assert sort_levels(levels) == sort_levels(reversed(levels))


@pytest.mark.parametrize("twin", ["male", "Male.", "MALE?", "M"])
def test_near_duplicates_are_refused(twin):
    message = refusal({"birth sex": ["Male", "Female", twin, "Male"]}, "birth sex")
    assert f'"{twin}" in row 3, spelled otherwise than "Male"' in message
    assert "factor(`birth sex`)" in message


def test_signs_tell_levels_apart():
    assert spelling_variants(["ER+", "ER-", "ER", "?", "*"]) == []
