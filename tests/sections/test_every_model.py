"""Any model that fits can be reported, with no number that contradicts itself."""

import re

import pytest

from logitreport.document.blocks import Figure
from tests.cases import each_case, fit_case
from tests.sections.helpers import words

NONSENSE = r"\bnan\b|\binf\b|None|−0\.0+\b|(?<![\d.])0\.000\b|1\.00 \(1\.00–1\.00\)|\(0%\)"


def check(case, every):
    """Drawing is slow, so only every so many cases, picked by their name, are drawn."""
    model = fit_case(case)
    exposure = next(iter(model.odds_ratios()["variable"]), None)
    number = sum(case["id"].encode())
    report = model.report(exposure=exposure if number % 2 else None)
    assert not re.findall(f".{{0,40}}(?:{NONSENSE})", words(report))
    if number % every == 0:
        blocks = [block for section in report.document.sections for block in section.blocks]
        assert all(block.draw().axes for block in blocks if isinstance(block, Figure))


@each_case("formulas", every=3)
def test_formulas_of_every_kind(case):
    check(case, 8)


@pytest.mark.filterwarnings("error::UserWarning:matplotlib")
@each_case("firth")
def test_separated_data(case):
    check(case, 2)


@each_case("robust")
def test_clusters_and_weights(case):
    check(case, 5)


@each_case("inference")
def test_aliased_and_tiny_models(case):
    check(case, 3)
