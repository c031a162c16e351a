import io
import math
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import docx
import lxml.html
import pytest
from markdown_it import MarkdownIt

from logitreport.document.blocks import Section
from logitreport.document.select import only
from logitreport.document.wording import wording_for
from logitreport.errors import DataError, OutputError
from logitreport.render.formats import format_of
from logitreport.render.html import to_html
from logitreport.render.json import read_results
from logitreport.render.markdown import render_markdown
from logitreport.render.page import Rendering
from logitreport.render.spreadsheet import guard_cell
from logitreport.saving import save
from tests.browser import opened, serious_accessibility_faults, sideways_overflow
from tests.render.samples import HOSTILE, article, crowded, holding

PLACES = 25
PRINTED_WIDTH = 657  # A4 less its margins, in pixels.


def job(document, templates=None, **extras):
    return Rendering(document, wording_for(templates), extras)


def render_files(document, path):
    return format_of(Path(path))(job(document), Path(path))


def write_files(files, protected=()):
    return save([files], protected)


def shown(html):
    return " ".join(lxml.html.fromstring(html).text_content().split())


@pytest.mark.parametrize("text", [*HOSTILE, "1. one", "# two #", "- three", "> 4"])
@pytest.mark.parametrize("reader", ["github", "pandoc"])
def test_markdown_shows_text_as_typed(text, reader):
    source = render_markdown(job(holding(text)), figure_prefix="a b/").text
    if reader == "github":
        html = MarkdownIt().enable(["table", "strikethrough"]).render(source)
    elif shutil.which("pandoc"):
        command = ["pandoc", "--from=markdown-smart"]
        html = subprocess.check_output(command, input=source, encoding="utf-8")
    else:
        pytest.skip("Pandoc is not on PATH")
    assert shown(html).count(text) == PLACES


@pytest.mark.parametrize("text", HOSTILE)
def test_html_and_word_show_text_as_typed(text):
    document = holding(text)
    page = lxml.html.fromstring(to_html(job(document)))
    assert page.xpath("//script/text()") == lxml.html.fromstring(to_html(job(holding("a")))).xpath(
        "//script/text()"
    )
    assert page.xpath("//h1/text() | //tbody//td/text()") == [text] * 4
    assert text in page.xpath("//svg//text/text()")
    # Whether a figure's labels can be drawn depends on the fonts that are installed.
    (only_section,) = document.sections
    document = replace(document, sections=(replace(only_section, blocks=only_section.blocks[:-1]),))
    (content,) = render_files(document, "a.docx").values()
    word = docx.Document(io.BytesIO(content))
    assert word.tables[0].cell(3, 1).text == word.paragraphs[0].text == text


def test_the_page_in_a_browser():
    document = article()
    with opened(
        to_html(job(replace(document, sections=document.sections + crowded().sections)))
    ) as page:
        assert serious_accessibility_faults(page) == []
        assert sideways_overflow(page) == 0
        page.emulate_media(media="print")
        assert sideways_overflow(page, PRINTED_WIDTH) == 0
        page.set_content("<p id=host>Host</p>")
        look = "(({font, margin, color}) => [font, margin, color])(getComputedStyle(host))"
        before = page.evaluate(look)
        page.set_content("<p id=host>Host</p>" + to_html(job(document), "fragment"))
        assert page.evaluate(look) == before


@pytest.mark.parametrize("suffix", ["html", "md", "docx", "json", "svg", "png", "csv"])
def test_a_second_run_rewrites_nothing(tmp_path, suffix):
    path = tmp_path / "new" / f"report.{suffix}"
    document = only(article(), "coefficients") if suffix == "csv" else article()
    assert path in write_files(render_files(document, path))
    assert write_files(render_files(document, path)) == []


def test_a_failed_write_spoils_nothing(tmp_path):
    kept = tmp_path / "kept.md"
    kept.write_bytes(b"old")
    with pytest.raises(OutputError, match="Cannot write"):
        write_files({tmp_path / "first.md": b"new", kept / "below.svg": b""})
    with pytest.raises(OutputError, match="is an input"):
        write_files({kept: b"new"}, protected=[kept])
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"old"]


def test_results_are_read_back_unrounded(tmp_path):
    path, document = tmp_path / "a.json", article()
    odd = Section("odd", "", (), {"values": [math.nan, -math.inf]})
    write_files(render_files(replace(document, sections=(*document.sections, odd)), path))
    sections = read_results(path)["sections"]
    assert sections["model"]["coefficients"] == [{"term": "age", "estimate": 0.1 + 0.2}]
    assert sections["odd"]["values"] == [None, "-Infinity"]
    text = path.read_text()
    for changed, message in ((text[:50], "damaged"), (text.replace('n": 1', 'n": 2'), "Upgrade")):
        path.write_text(changed)
        with pytest.raises(DataError, match=message):
            read_results(path)


def test_formulas_stay_text_in_csv():
    assert list(map(guard_cell, ["=A1", " @x", "-1+2", "-1.5", "a"])) == [
        "'=A1",
        "' @x",
        "'-1+2",
        "-1.5",
        "a",
    ]


def test_a_users_page_places_parts_by_name(tmp_path):
    page = tmp_path / "html/page.html"
    page.parent.mkdir()
    source = '{% extends "base/html/page.html" %}\n'
    source += '{% block body %}{{ n }}{{ table("coefficients") }}{% endblock %}'
    page.write_text(source)
    assert "<b>Table 1. Coefficients" in shown(to_html(job(article(), tmp_path, n="<b>"))).replace(
        "> ", ">"
    )
    page.write_text(source.replace("coefficients", "coeficients"))
    with pytest.raises(OutputError, match=r'line 2: .*Did you mean "coefficients"'):
        to_html(job(article(), tmp_path, n=1))
