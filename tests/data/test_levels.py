import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from logitreport.data.levels import check_levels, sort_levels
from logitreport.errors import DataError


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


@pytest.mark.parametrize("twin", ["male", "Male.", "MALE?"])
def test_near_duplicates_are_refused(twin):
    with pytest.raises(DataError, match=r'"Male" and .*factor\(`birth sex`\)'):
        check_levels(["Male", "Female", twin], "birth sex", "trial.csv")


def test_signs_tell_levels_apart():
    assert check_levels(["ER+", "ER-", "ER", "?", "*"], "status", "trial.csv") is None
