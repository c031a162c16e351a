"""Models and reports can go to other processes, and be made in several threads."""

import pickle
import struct
from concurrent.futures import ThreadPoolExecutor

import matplotlib
import pytest
from pandas.testing import assert_frame_equal

import logitreport as lr
from tests.models import KINDS, model_of, rows


@pytest.mark.parametrize("audience", ["analyst", "clinician"])
def test_a_pickled_report_is_the_same_report(audience):
    report = model_of("plain").report(audience=audience, exposure="smoker", validation=rows(seed=9))
    again = pickle.loads(pickle.dumps(report))
    assert again.to_html() == report.to_html()
    assert again.findings == report.findings
    for measure in (("odds_ratio", "age"), ("risk_difference", "smoker"), ("validation_auc",)):
        assert again.number(*measure) == report.number(*measure)


def test_a_pickled_report_holds_no_rows():
    data = rows(5000)
    model = lr.fit("y ~ age + arm", data)
    packed = pickle.dumps(model.report(validation=rows(5000, seed=1), calculator=True))

    def ages_in(content):
        return sum(struct.pack("<d", age) in content for age in data["age"][:200])

    assert ages_in(pickle.dumps(model)) == 200
    assert ages_in(packed) <= 2


def test_a_pickled_report_keeps_its_refusals():
    report = pickle.loads(pickle.dumps(model_of("case-control").report()))
    with pytest.raises(lr.LogitReportError, match="case-control sample"):
        report.number("risk", "arm", "low")


def test_a_comparison_and_its_report_pickle():
    both = lr.compare({"one": model_of("intercept"), "many": model_of("plain")})
    assert_frame_equal(pickle.loads(pickle.dumps(both)).tests(), both.tests())
    assert pickle.loads(pickle.dumps(both.report())).to_text() == both.report().to_text()


def test_a_model_of_partitions_pickles_as_it_is_saved(tmp_path):
    rows().to_parquet(tmp_path / "part.parquet")
    model = lr.fit("y ~ arm + age", tmp_path)
    again = pickle.loads(pickle.dumps(model))
    assert_frame_equal(again.odds_ratios(), model.odds_ratios())
    with pytest.raises(lr.LogitReportError, match="needs the rows"):
        again.thresholds([0.3])


def test_reports_made_in_four_threads_equal_serial_ones():
    def page(job):
        (formula, options), audience = KINDS[job[0]], job[1]
        sections = ["odds-ratios", "curves"] if audience == "analyst" else None
        model = lr.fit(formula, rows(), **options)
        return model.report(audience=audience, sections=sections).to_html()

    kinds = ("plain", "curved", "separated", "survey", "firth", "clustered")
    jobs = [(kind, audience) for kind in kinds for audience in ("analyst", "clinician")]
    with matplotlib.rc_context({"font.size": 30, "lines.linewidth": 9}):
        before = matplotlib.rcParams.copy()
        with ThreadPoolExecutor(4) as pool:
            threaded = list(pool.map(page, jobs))
        assert [
            key for key in before if key != "backend" and before[key] != matplotlib.rcParams[key]
        ] == []
    assert threaded == list(map(page, jobs))
