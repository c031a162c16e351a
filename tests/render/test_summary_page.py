"""The trial's summary on paper, in each format."""

import io
import re
import shutil
import subprocess

import docx
import lxml.html
import pytest
from docx.shared import Inches

import logitreport as lr
from tests.browser import opened, serious_accessibility_faults
from tests.cases import TRIAL


@pytest.fixture(scope="module")
def summary():
    model = lr.fit(
        "pancreatitis ~ treatment + age + sex + risk_score",
        TRIAL,
        reference={"treatment": "placebo"},
    )
    return model.report(
        audience="clinician",
        exposure="treatment",
        randomised=True,
        units={"age": "years"},
        population="adults at high risk after ERCP",
    )


def pages(pdf):
    return len(re.findall(rb"/Type\s*/Page\b", pdf))


def test_chromium_prints_one_page(summary):
    with opened(summary.to_html()) as page:
        assert not serious_accessibility_faults(page)
        assert [pages(page.pdf(format=paper)) for paper in ("A4", "Letter")] == [1, 1]
        page.emulate_media(media="print")
        assert not page.locator("#calculator").is_visible()


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not on PATH")
def test_the_word_file_prints_one_page(summary, tmp_path):
    summary.save(tmp_path / "a4.docx")
    letter = docx.Document(tmp_path / "a4.docx")
    letter.sections[0].page_width, letter.sections[0].page_height = Inches(8.5), Inches(11)
    letter.save(tmp_path / "letter.docx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "pdf", "a4.docx", "letter.docx"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    assert [pages((tmp_path / f"{name}.pdf").read_bytes()) for name in ("a4", "letter")] == [1, 1]


def test_icon_arrays_mark_the_stated_people(summary):
    arrays = lxml.html.fromstring(summary.to_html("icons")).xpath("//svg")
    # Each person is a head and a body.
    people = [[path.get("d").count("M") / 2 for path in array] for array in arrays]
    assert people == [[91, 9], [83, 17]]


def test_other_formats_leave_the_calculator_out(summary, tmp_path):
    (word,) = summary.files(tmp_path / "summary.docx").values()
    paragraphs = [each.text for each in docx.Document(io.BytesIO(word)).paragraphs]
    for text in (summary.to_markdown(), " ".join(paragraphs)):
        assert "17 in 100 with placebo" in text and "untested in new patients" in text
        assert "calculator" not in text and "Work out the" not in text
    assert "needs the HTML page" in summary.to_markdown("calculator")
    names = {path.name for path in summary.files(tmp_path / "summary.md")}
    assert names == {"summary.md", "icon-arrays.svg", "risk-curve.svg"}
