"""Parquet folders and Dask frames are searched for rows of totals."""

import pytest

import logitreport as lr
from tests.data.studies import GROUPED, error_of, handed_over, sites, two_groups, with_rows


@pytest.mark.parametrize("formula", [GROUPED, f"{GROUPED} + site"])
def test_partitions_are_searched_for_totals(formula, tmp_path):
    frame = with_rows(sites(), {3: ("Subtotal", 6, 19, 131), 15: ("Total", 30, 95, 655)})
    data = handed_over(frame, "dask", tmp_path)
    options = error_of(formula, data).options
    assert options == {"skip_rows": [4, 17]}
    assert lr.fit(formula, data, **options).n == 750
    message = str(error_of(formula, handed_over(frame, "folder", tmp_path)))
    assert 'Row 4 of 0.parquet has "Subtotal"' in message
    assert 'Row 6 of 2.parquet has "Total"' in message
    assert "skip_rows" not in message


def test_a_total_may_be_a_file_of_its_own(tmp_path):
    sites().to_parquet(tmp_path / "a.parquet")
    with_rows(sites()[:0], {0: ("Total", 30, 95, 655)}).to_parquet(tmp_path / "b.parquet")
    assert 'Row 1 of b.parquet has "Total"' in str(error_of(GROUPED, tmp_path))


@pytest.mark.parametrize("source", ["folder", "dask"])
def test_a_total_hip_is_a_patient_in_partitions(source, tmp_path):
    frame = two_groups().assign(hip=["Total", "Partial"] * 30)
    assert lr.fit("y ~ g", handed_over(frame, source, tmp_path)).n == 60
