import io
import re
import subprocess
import sys
from xml.etree import ElementTree

import matplotlib
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager

from logitreport.errors import OutputError
from logitreport.plots import fonts
from logitreport.plots.canvas import to_png, to_svg
from logitreport.plots.measure import wrap
from logitreport.plots.themed import theme_applied
from tests.render.samples import HOSTILE, curve


def test_the_users_settings_neither_change_nor_matter():
    expected = to_svg(curve(), "a")
    with matplotlib.rc_context({"font.size": 30, "xtick.color": "red", "savefig.bbox": "tight"}):
        before = matplotlib.rcParams.copy()
        figure = curve()
        assert to_svg(figure, "a") == expected
        figure.savefig(io.BytesIO(), format="pdf")
        assert dict.items(matplotlib.rcParams) == dict.items(before)


def test_an_svg_is_safe_inside_a_page():
    svg = to_svg(curve("bell\x07"), "mine")
    ids = [each.get("id") for each in ElementTree.fromstring(svg).iter() if each.get("id")]
    assert all(each.startswith("mine-") for each in ids)
    assert set(re.findall(r'(?:href="|url\()#([\w-]+)', svg)) == set(ids)
    assert "<style" not in svg


@pytest.mark.filterwarnings("error::UserWarning")
def test_long_and_foreign_labels_fit_quietly(caplog):
    figure = curve(" ".join(HOSTILE) + " हिन्दी", HOSTILE)
    assert "हिन्दी" in to_svg(figure, "a")
    assert not caplog.records
    with theme_applied():
        drawn = figure.get_tightbbox()
    assert figure.bbox_inches.contains(*drawn.min)
    assert figure.bbox_inches.contains(*drawn.max)


def test_rendering_loads_matplotlib_only_to_draw():
    script = "import sys, logitreport.render.formats; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Leaves only matplotlib's own fonts, and installs others after it has listed them."""
    manager, files = font_manager.fontManager, []
    own = [font for font in manager.ttflist if font.fname.startswith(matplotlib.get_data_path())]
    monkeypatch.setattr(manager, "ttflist", own)
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: files)

    def forget():
        fonts._family_with.cache_clear()
        fonts._installed_families.cache_clear()
        manager._findfont_cached.cache_clear()

    def font_of(character):
        pen, builder = TTGlyphPen(None), FontBuilder(1000)
        pen.moveTo((0, 0)), pen.lineTo((400, 700)), pen.lineTo((800, 0)), pen.closePath()
        builder.setupGlyphOrder([".notdef", "own"])
        builder.setupCharacterMap({ord(character): "own"})
        builder.setupGlyf({".notdef": TTGlyphPen(None).glyph(), "own": pen.glyph()})
        builder.setupHorizontalMetrics({".notdef": (900, 0), "own": (900, 0)})
        builder.setupHorizontalHeader(ascent=800, descent=-200)
        builder.setupNameTable({"familyName": "Made Up", "styleName": "Regular"})
        builder.setupOS2(), builder.setupPost()
        files.append(str(tmp_path / "made-up.ttf"))
        builder.save(files[0])
        forget()

    forget()
    yield font_of
    forget()


def test_a_label_is_drawn_in_a_font_that_has_it_or_refused(install):
    with pytest.raises(OutputError, match=r'no installed font has "年" \(U\+5E74.*\.svg'):
        to_png(curve("年"))
    assert "年" in to_svg(curve("年"), "a")
    install("年")
    figure = curve("年")
    assert figure.axes[0].xaxis.label.get_fontfamily() == [fonts.FONT, "Made Up"]
    assert to_png(figure).startswith(b"\x89PNG")


def test_a_script_that_needs_shaping_is_never_drawn_without(install, monkeypatch):
    install("क")
    monkeypatch.setattr(fonts, "_CAN_SHAPE", True)
    with pytest.raises(OutputError, match=r"no installed font .*DEVANAGARI"):
        to_png(curve("क"))
    monkeypatch.setattr(fonts, "_CAN_SHAPE", False)
    with pytest.raises(OutputError, match=r"needs matplotlib 3\.11"):
        to_png(curve("العمر"))


def test_a_long_word_is_broken_between_whole_letters():
    assert wrap("स्थिति", 0.01).split() == ["स्थि", "ति"]
