"""A report has what its purpose needs, and can still be asked for anything."""

import pickle

import pytest

import logitreport as lr
from logitreport.document.wording import capitalised
from tests.cases import TRIAL
from tests.sections.helpers import cells, section_names, trial, words


def test_an_effect_report_is_about_the_exposure():
    report = trial().report(exposure="treatment")
    assert section_names(report) == [
        *("overview", "key-results", "participants", "exposure", "absolute-effects", "profiles"),
        *("curves", "checks", "methods", "odds-ratios", "model", "arithmetic", "reading"),
    ]
    titles = [each.title.startswith("Appendix: ") for each in report.document.sections]
    assert titles == [False] * 9 + [True] * 4
    for table in ("exposure-odds-ratios", "absolute-effects"):
        assert [row[0] for row in cells(report, table)] == ["Treatment", "Placebo", "Indomethacin"]
    assert not [x for x in ("ROC", "AUC", "hreshold", "Riley", "Hosmer") if x in words(report)]


def test_an_exposure_alone_needs_no_second_table():
    names = section_names(trial("pancreatitis ~ treatment").report(exposure="treatment"))
    assert "exposure" not in names
    assert names.index("odds-ratios") < names.index("methods")


@pytest.mark.parametrize(
    "options", [{"resamples": 10}, {"validation": TRIAL}, {"checklist": "tripod"}], ids=str
)
def test_a_prediction_report_leads_with_performance(options):
    names = section_names(trial().report(**options))
    assert names.index("performance") < names.index("participants") < names.index("odds-ratios")
    assert {"model", "profiles", "curves"} <= set(names)
    assert "absolute-effects" not in names


def test_what_an_option_asks_for_is_shown_whatever_the_purpose():
    report = trial().report(exposure="treatment", thresholds=[0.1])
    assert cells(report, "thresholds")[0][0] == "10%"


@pytest.mark.parametrize("part", ["figure:roc", "performance", "table:odds-ratios", "curve-age"])
def test_a_part_can_be_anything_in_the_full_report(part):
    effect, full = (trial().report(exposure="treatment", purpose=x) for x in ("effect", "full"))
    assert effect.to_markdown(part) == full.to_markdown(part)
    fresh = trial().report(exposure="treatment")
    assert pickle.loads(pickle.dumps(fresh)).to_markdown(part) == full.to_markdown(part)


def test_a_template_can_ask_for_anything(tmp_path):
    (tmp_path / "markdown").mkdir()
    (tmp_path / "markdown/page.md").write_text('{{ table("thresholds") }}')
    assert "Sensitivity" in trial().report(exposure="treatment", templates=tmp_path).to_markdown()


def test_an_effect_needs_an_exposure():
    with pytest.raises(lr.LogitReportError, match="Name it in exposure"):
        trial().report(purpose="effect")


@pytest.mark.parametrize("part", ["table:odds-ratios", "figure:forest", "key-results", "findings"])
def test_a_part_alone_carries_the_serious_findings(part):
    report = trial("pancreatitis ~ treatment + site").report(exposure="site")
    for text in (report.to_markdown(part), report.to_html(part), report.to_text(part)):
        assert " ".join(text.split()).count("quasi-completely separated") == 1


@pytest.mark.parametrize("text", ["eGFR", "p53", "β-blocker", "log(x)", "mg/dL", "x", "40-79", ""])
def test_only_a_plain_word_gets_a_capital(text):
    assert capitalised(text) == text
    assert capitalised(f"état {text}") == f"État {text}"
