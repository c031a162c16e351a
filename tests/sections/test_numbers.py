import shutil
import subprocess

import pytest
from bs4 import BeautifulSoup

import logitreport as lr
from tests.projects import AWKWARD, FORMULA, TRIAL, write


def fitted(formula, **options):
    return lr.fit(formula, TRIAL, reference={"treatment": "placebo"}, **options)


@pytest.fixture(scope="module")
def crude():
    model = fitted("pancreatitis ~ treatment", inference="wald")
    return model.report(profiles={"On placebo": {"treatment": "placebo"}})


# Worked from the two-by-two table, 27/295 against 52/307.
@pytest.mark.parametrize(
    ("words", "show", "expected"),
    [
        (["n"], "full", "602"),
        (["events"], "full", "79"),
        (["odds_ratio", "treatment"], "full", "0.49 (95% CI 0.30–0.81)"),
        (["odds_ratio"], "estimate", "0.49"),
        (["odds_ratio", "treatment", "indomethacin"], "high", "0.81"),
        (["odds_ratio"], "comparison", "indomethacin vs placebo"),
        (["p_value", "treatment"], "full", "p = 0.005"),
        (["risk", "treatment", "placebo"], "estimate", "16.9%"),
        (["risk_difference"], "full", "−7.8 percentage points (95% CI −13.3 to −2.4)"),
        (["risk_difference"], "low", "−13.3"),
        (["risk_ratio"], "full", "0.54 (95% CI 0.35–0.83)"),
        (["profile_risk", "On placebo"], "full", "16.9% (95% CI 13.1%–21.6%)"),
        (["auc"], "estimate", "0.585"),
    ],
)
def test_worked_values(crude, words, show, expected):
    assert crude.number(*words, show=show) == expected


@pytest.mark.parametrize(
    ("words", "options", "message"),
    [
        (["odds"], {}, 'Choose from "odds_ratio"'),
        (["odds_ratio", "age"], {}, 'no variable "age". Choose from "treatment"'),
        (["risk", "treatment"], {}, 'needs a level. Choose from "placebo", "indomethacin"'),
        (["odds_ratio", "treatment", "placebo"], {}, 'no level "placebo"'),
        (["n", "treatment"], {}, "takes no variable"),
        (["n"], {"show": "low"}, 'no "low"'),
        (["n"], {"model": "a"}, "one model"),
        (["validation_auc"], {}, "option validation"),
    ],
)
def test_errors_list_the_choices(crude, words, options, message):
    with pytest.raises(lr.LogitReportError, match=message):
        crude.number(*words, **options)


def test_subgroups_must_be_named_and_match_the_table():
    model = fitted("pancreatitis ~ treatment * sex + age")
    report = model.report(style="lancet", units={"age": "years"})
    with pytest.raises(lr.LogitReportError, match='"sex=female", "sex=male"'):
        report.number("odds_ratio", "treatment")
    ratio = model.odds_ratios().query("given == 'sex = male'")["estimate"].item()
    found = report.number("odds_ratio", "treatment", given="sex = male", show="estimate")
    assert found == f"{ratio:.2f}".replace(".", "·")
    assert "per 10\xa0years (95% CI" in report.number("odds_ratio", "age")
    assert "for 54 vs 35\xa0years" in report.number("risk_ratio", "age")
    for measure in ("interaction_p_value", "joint_p_value"):
        assert report.number(measure, "treatment", show="estimate") in report.to_text()


def test_withheld_risks_stay_withheld():
    with pytest.raises(lr.LogitReportError, match="case-control"):
        fitted(FORMULA, case_control=True).report().number("risk_difference", "treatment")


def test_a_published_equation_has_no_interval():
    report = lr.from_coefficients("y ~ x", {"Intercept": -1, "x": 0.6}).report(profiles={"x": 2})
    assert report.number("profile_risk") == "55.0%"


def test_a_comparison_names_the_model():
    models = {"crude": fitted("pancreatitis ~ treatment"), "adjusted": fitted(FORMULA)}
    report = lr.compare(models).report(per={"age": 5})
    assert report.number("odds_ratio", "age", model="adjusted", show="comparison") == "per 5 units"
    with pytest.raises(lr.LogitReportError, match='"crude", "adjusted"'):
        report.number("n")


def test_page_templates_place_numbers(tmp_path):
    write(tmp_path / "markdown/page.md", 'In {{ number("n") }}.')
    write(tmp_path / "html/page.html", '<p>\n{{ number("odds_ratio", "agee") }}')
    report = fitted(FORMULA).report(templates=tmp_path, sections=["overview"])
    assert report.to_markdown() == "In 602.\n"
    with pytest.raises(lr.LogitReportError, match=r'page\.html, line 2: .*"agee"'):
        report.to_html()


@pytest.mark.skipif(not shutil.which("pandoc"), reason="Pandoc is not on PATH")
def test_a_whole_report_passes_through_pandoc():
    report = fitted(FORMULA).report(labels={"age": AWKWARD})
    command = ["pandoc", "--from=markdown-smart", "--wrap=none", "--fail-if-warnings"]
    html = subprocess.check_output(command, input=report.to_markdown().encode())
    page = BeautifulSoup(html.decode(), "html.parser")
    tables = [b for s in report.document.sections for b in s.blocks if hasattr(b, "rows")]
    expected = [cell for table in tables for row in table.rows for cell in row.cells]
    assert [cell.text.split() for cell in page("td")] == [cell.split() for cell in expected]
    assert not page("script")
