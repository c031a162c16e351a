import io
import re

import docx
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import logitreport as lr
from tests.browser import PHONE, opened
from tests.projects import TRIAL


def report_of(levels):
    rows = pd.DataFrame(
        {
            "y": np.tile([0, 1], 10 * levels),
            "site": np.repeat([f"S{n:03}" for n in range(levels)], 20),
        }
    )
    return lr.fit("y ~ site", rows, inference="wald").report(sections=["odds-ratios"])


def file_of(report, name, part="figure:forest"):
    (content,) = report.files(name, part).values()
    return content


def sites_in(text):
    return set(re.findall(r">(S\d{3})<", text))


def test_the_part_is_all_of_a_long_plot():
    report = report_of(40)
    assert len(sites_in(file_of(report, "a.svg").decode())) == 40
    assert len(sites_in(report.to_html("figure:forest"))) == 40
    assert Image.open(io.BytesIO(file_of(report, "a.png"))).height > 41 * 0.2 * 300
    assert len(docx.Document(io.BytesIO(file_of(report, "a.docx"))).inline_shapes) == 2
    second = file_of(report, "a.svg", "forest-2").decode()
    assert "Site (continued)" in second and "S039" in second and "S000" not in second


def test_a_plot_too_long_for_the_report_is_still_a_part():
    report = report_of(125)
    assert "figure:forest" in report.to_text() and "<svg" not in report.to_html()
    assert len(sites_in(file_of(report, "a.svg").decode())) == 125


@pytest.mark.filterwarnings("ignore::logitreport.FindingWarning")
def test_a_phone_shows_labels_and_numbers_legibly():
    labels = {"treatment": "Rectal treatment given immediately after the endoscopic procedure"}
    report = lr.fit("pancreatitis ~ treatment * sex + age", TRIAL).report(
        labels=labels, sections=["odds-ratios"]
    )
    with opened(report.to_html("figure:forest"), PHONE) as page:
        texts = page.locator("svg:visible text")
        assert report.number("odds_ratio", "age", show="estimate") in str(texts.all_text_contents())
        boxes = texts.evaluate_all("all => all.map(e => e.getBoundingClientRect().toJSON())")
        assert all(b["left"] >= 0 and b["right"] <= PHONE and b["height"] >= 12 for b in boxes)
