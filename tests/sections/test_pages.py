"""Whole reports as files, and in a browser."""

import io
import itertools

import docx
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

import logitreport as lr
from tests.browser import opened, serious_accessibility_faults, sideways_overflow
from tests.cases import TRIAL
from tests.sections.helpers import trial

AWKWARD = ["<b>x</b> & co", "**a|b**", "{{ 7*7 }}", "$5 to $9", "治療群", "[a](b) _c_"]


@pytest.fixture(scope="module")
def awkward_report():
    random = np.random.default_rng(3)
    data = pd.DataFrame(
        {
            "y": random.random(900) < 0.4,
            "g": random.choice(AWKWARD, 900),
            "x": random.normal(size=900),
        }
    )
    labels = {"g": "<i>$group$</i>", "x": "{% x %} | $\\alpha$"}
    report = lr.fit("y ~ g + x", data).report(
        labels=labels, sections=["odds-ratios", "curves", "model"]
    )
    return report, [*AWKWARD, *labels.values()]


def test_labels_show_as_typed_in_html_and_its_figures(awkward_report):
    report, texts = awkward_report
    with opened(report.to_html()) as page:
        table = page.locator("table").first.inner_text()
        forest = page.locator("svg").first.text_content()
    for text in texts:
        assert text in table
        assert text in forest


def test_labels_show_as_typed_in_markdown_and_word(awkward_report):
    report, texts = awkward_report
    rendered = BeautifulSoup(
        MarkdownIt().enable("table").render(report.to_markdown()), "html.parser"
    )
    # The table alone, since a figure needs an installed font for each script.
    word = docx.Document(io.BytesIO(*report.files("report.docx", "table:odds-ratios").values()))
    in_word = " ".join(cell.text for row in word.tables[0].rows for cell in row.cells)
    for text in texts:
        assert text in rendered.table.get_text()
        assert text in in_word


def test_the_trials_page_is_sound_on_a_phone():
    text = trial().report(exposure="treatment", checklist="strobe").to_html()
    assert len(text.encode()) < 500_000
    with opened(text) as page:
        assert not serious_accessibility_faults(page)
        assert sideways_overflow(page, 375) == 0


def test_nothing_overlaps_or_is_cut_off_with_forty_long_labels():
    random = np.random.default_rng(4)
    levels = [f"Previous admission to a tertiary referral centre, category {n}" for n in range(40)]
    data = {"y": random.random(6000) < 0.3, "history": random.choice(levels, 6000)}
    page_text = lr.fit("y ~ history", data).report(sections=["odds-ratios"]).to_html()
    boxes = """svgs => svgs.map(svg => [svg, ...svg.querySelectorAll('text')].map(element => {
        const box = element.getBoundingClientRect();
        return [box.left, box.top, box.right, box.bottom]}))"""
    with opened(page_text) as page:
        figures = page.eval_on_selector_all("svg", boxes)
    assert len(figures) > 1
    for frame, *texts in figures:
        for a in texts:
            assert frame[0] <= a[0] and frame[1] <= a[1] and a[2] <= frame[2] and a[3] <= frame[3]
        for a, b in itertools.combinations(texts, 2):
            across, down = min(a[2], b[2]) - max(a[0], b[0]), min(a[3], b[3]) - max(a[1], b[1])
            assert across <= 0 or down < 3


def test_the_same_input_gives_the_same_bytes():
    def files():
        report = lr.fit("pancreatitis ~ treatment + age", TRIAL).report()
        return report.files("a.html") | report.files("a.md") | report.files("a.json")

    assert files() == files()


def test_plots_are_matplotlib_figures_and_leave_its_settings_alone():
    import matplotlib

    before, model = dict(matplotlib.rcParams), trial()
    curve = model.plot_curve("age", by="treatment")
    risks = model.predict(
        [model.typical() | {"age": age, "treatment": "placebo"} for age in (15, 90)]
    )
    np.testing.assert_allclose(curve.axes[0].lines[0].get_ydata()[[0, -1]], risks["probability"])
    others = [model.plot_forest(), model.plot_odds_ratio("age"), model.plot_roc()]
    others += [model.plot_calibration(TRIAL), model.plot_decision()]
    assert all(isinstance(figure, matplotlib.figure.Figure) for figure in others)
    assert dict(matplotlib.rcParams) == before
    with pytest.raises(lr.LogitReportError, match="not continuous"):
        model.plot_curve("sex")
