import pytest

import logitreport as lr
from tests.formula.frames import refusal


def data(common, rare, times=1):
    levels = [common] * 60 + ["something else"] * 20 + [rare] * times
    return {"y": [row % 2 for row in range(len(levels))], "g": levels}


@pytest.mark.parametrize(
    ("common", "rare"),
    [
        ("White", "Whte"),
        ("White", "whtie"),
        ("Male", "Mael"),
        ("female", "femalle"),
        ("Yes", "Yse"),
        ("primary care", "primery care"),
        ("non-smoker", "nonsmoker"),
        ("Zürich", "Zurich"),
    ],
)
def test_a_slip_is_named_with_its_row_and_a_recode(common, rare):
    message = refusal(lr.fit, "y ~ g", data(common, rare))
    assert f'"{rare}" in row 81' in message
    assert f'recode={{"g": {{"{common}": ["{rare}"]}}}}' in message
    assert lr.fit("y ~ factor(g)", data(common, rare)).n == 81


@pytest.mark.parametrize(
    ("common", "rare", "times"),
    [
        ("stage II", "stage III", 1),
        ("stage VIII", "stage VII", 1),
        ("ER+", "ER-", 1),
        ("ER-", "ER", 1),
        ("dose 10", "dose 20", 1),
        ("female", "male", 1),
        ("hypertension", "hypotension", 1),
        ("typical", "atypical", 1),
        ("hepatitis B", "hepatitis C", 1),
        ("FuseA", "FuseP", 1),
        ("Iran", "Iraq", 1),
        ("Ireland", "Iceland", 3),
    ],
)
def test_real_levels_are_spared(common, rare, times):
    assert len(lr.fit("y ~ g", data(common, rare, times)).coefficients(intervals=False)) == 3
