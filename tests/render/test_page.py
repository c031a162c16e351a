"""The HTML page taken apart, on a phone and on paper."""

import csv
import io
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import lxml.html
import pytest
from PIL import Image

from logitreport.document.blocks import Crowd, Document, Header, IconArrays, Row, Section, Table
from logitreport.render.html import to_html
from logitreport.render.spreadsheet import guarded_cells
from tests.browser import PHONE, opened, serious_accessibility_faults, sideways_overflow
from tests.render.samples import HOSTILE, article, curve, odds_table
from tests.render.test_formats import job, render_files

LABELS = (*HOSTILE, '"=1+1"', "it's </script>")
TABLE = Table(
    "ratios",
    "Odds ratios",
    (
        Header("Variable", "text"),
        Header("Events/N", group="Before"),
        Header("Crude OR", group="Before"),
        Header("Adjusted OR", main=True),
        Header("p-value"),
    ),
    (
        Row(("Site", "", "", "", "0.002"), "group"),
        *(Row((x, "3/12", "9.99 (1.00–99.9)", "0.49 (0.30–0.81)", ""), "member") for x in LABELS),
    ),
)


def of(*blocks):
    return Document("Title", "", (Section("only", "", blocks),))


def saved(page, button, within="body"):
    with page.expect_download() as download:
        page.locator(within).get_by_role("button", name=button).press("Enter")
    return download.value.suggested_filename, Path(download.value.path()).read_bytes()


def pasted(page):
    """The clipboard's cells as text and as HTML, as another program would get them."""
    page.evaluate("""() => {
        const box = document.body.appendChild(document.createElement("textarea"));
        box.onpaste = ({clipboardData: data}) =>
            window.got = [data.getData("text/plain"), data.getData("text/html")];
        box.focus();
    }""")
    page.keyboard.press("ControlOrMeta+V")
    text, html = page.evaluate("got")
    rows = lxml.html.fromstring(html).iter("tr")
    lines = csv.reader(io.StringIO(text.strip("\n")), delimiter="\t")
    return list(lines), [[cell.text_content() for cell in row] for row in rows]


@pytest.mark.parametrize("template", ["page", "fragment"])
def test_a_table_is_copied_and_saved_with_its_columns(template):
    cells = guarded_cells(TABLE)
    assert cells[1] == ["Site", "", "", "", "0.002"] and cells[8][0] == "'=SUM(A1)"
    with opened(to_html(job(of(TABLE)), template)) as page:
        (expected,) = render_files(of(TABLE), "a.csv").values()
        assert saved(page, "Save CSV") == ("ratios.csv", expected)
        page.get_by_role("button", name="Copy table").press("Enter")
        assert page.get_by_role("status").inner_text() == "Copied"
        assert pasted(page) == (cells, cells)


def test_a_selection_pastes_with_its_columns():
    with opened(to_html(job(of(TABLE)))) as page:
        page.evaluate("getSelection().selectAllChildren(document.querySelector('table'))")
        page.keyboard.press("ControlOrMeta+C")
        assert pasted(page)[0] == guarded_cells(TABLE)
        # With its caption, the browser copies it unaided.
        page.evaluate("getSelection().selectAllChildren(document.querySelector('figure'))")
        page.keyboard.press("ControlOrMeta+C")
        lines, _ = pasted(page)
        assert ["Site", "", "", "", "0.002"] in lines
        assert [cell.strip() for cell in lines[1]] == ["", "Before", "", "", ""]
        assert "Copy table" not in str(lines)


def test_figures_are_saved_as_svg_and_as_png_for_print():
    icons = IconArrays("icons", "", "", curve, (Crowd(HOSTILE[0], "9 in 100", 9, 100),))
    with opened(to_html(job(of(*article().sections[2].blocks, icons)))) as page:
        for name, label in (("curve-age", "Age, years"), ("icons", HOSTILE[0])):
            file, content = saved(page, "Save SVG", f"#figure-{name}")
            svg = ElementTree.fromstring(content)
            assert file == f"{name}.svg" and label in svg.itertext()
            file, content = saved(page, "Save PNG", f"#figure-{name}")
            Image.open(io.BytesIO(content)).verify()
            png = Image.open(io.BytesIO(content))
            assert png.info["dpi"] == pytest.approx((300, 300), abs=0.01)
            assert png.width == round(float(svg.get("width")[:-2]) / 72 * 300)
            darkest, lightest = png.convert("L").getextrema()
            assert file == f"{name}.png" and darkest < 60 and lightest == 255


def test_controls_take_the_users_words_come_once_and_do_not_print(tmp_path):
    (tmp_path / "text").mkdir()
    (tmp_path / "text/layout.jinja").write_text("{% macro copy() %}</script>Kopie{% endmacro %}")
    html = to_html(job(of(TABLE)), "fragment") + to_html(job(of(TABLE), tmp_path), "fragment")
    assert not lxml.html.fromstring(html).xpath("//button")
    with opened(html) as page:
        words = ["Copy table", "Save CSV", "</script>Kopie", "Save CSV"]
        assert page.get_by_role("button").all_inner_texts() == words
        page.emulate_media(media="print")
        assert page.get_by_role("button").count() == 0


@pytest.mark.parametrize("results", [(3,), (2, 3)])
def test_a_phone_shows_every_cell_and_the_result_first(results):
    headers = tuple(replace(h, main=i in results) for i, h in enumerate(TABLE.headers))
    with opened(to_html(job(of(replace(TABLE, headers=headers)))), PHONE) as page:
        assert sideways_overflow(page) == 0
        assert page.evaluate(
            "[...document.querySelectorAll('div')].every(e => e.scrollWidth <= e.clientWidth)"
        )
        cells = page.locator(".lr-member").first.locator("> :not(:empty)")
        label, counts, _, adjusted = (cell.bounding_box() for cell in cells.all())
        assert label["y"] <= adjusted["y"] < counts["y"]
        headings = cells.evaluate_all("all => all.map(e => getComputedStyle(e, ':before').content)")
        assert "Events/N" in headings[1] and "Crude OR" in headings[2]
        assert "Adjusted OR" in (headings[3] if results[1:] else page.inner_text("thead"))
        assert serious_accessibility_faults(page) == []


@pytest.mark.parametrize("suffix", ["html", "docx"])
def test_each_printed_page_of_a_table_names_its_variable(tmp_path, suffix):
    if not (shutil.which("pdftotext") and (suffix == "html" or shutil.which("soffice"))):
        pytest.skip("Poppler or LibreOffice is not on PATH")
    variables = {f"Group {n}": [f"Level {i}" for i in range(9 if n else 75)] for n in range(6)}
    (content,) = render_files(of(odds_table("long", variables)), f"a.{suffix}").values()
    if suffix == "html":
        with opened(content.decode()) as page:
            assert "continued" not in page.inner_text("table")
            page.pdf(path=tmp_path / "a.pdf", format="A4")
    else:
        (tmp_path / "a.docx").write_bytes(content)
        profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
        command = ["soffice", profile, "--headless", "--convert-to", "pdf", "a.docx"]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    text = subprocess.check_output(["pdftotext", "-layout", tmp_path / "a.pdf", "-"], text=True)
    sheets = [sheet for sheet in text.split("\f") if "Level" in sheet]
    assert len(sheets) > 2 and "Group 0 (continued)" in sheets[1]
    assert all(sheet.index("Group") < sheet.index("Level") for sheet in sheets)
