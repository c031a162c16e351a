import io
import re
import subprocess
import sys
from xml.etree import ElementTree

import matplotlib
import pytest

from logitreport.plots.canvas import to_png, to_svg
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
    assert to_png(figure).startswith(b"\x89PNG")
    assert not caplog.records
    with theme_applied():
        drawn = figure.get_tightbbox()
    assert figure.bbox_inches.contains(*drawn.min)
    assert figure.bbox_inches.contains(*drawn.max)


def test_rendering_loads_matplotlib_only_to_draw():
    script = "import sys, logitreport.render.formats; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
