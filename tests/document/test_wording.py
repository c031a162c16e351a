import pytest

from logitreport.document.styles import STYLES
from logitreport.document.wording import Wording
from logitreport.errors import OutputError


def wording(folder, source):
    (folder / "text").mkdir()
    (folder / "text/layout.jinja").write_text(source)
    return Wording(folder, STYLES["lancet"])


def test_a_users_file_inherits_the_macros_it_lacks(tmp_path):
    say = wording(
        tmp_path, "{% macro table(a) %}{{ a | listing }}\n {{ style.ratio(2) }}{% endmacro %}"
    ).say
    assert say("layout.table", a=["<a>", "{{ 1 }}", "c"], number=1) == "<a>, {{ 1 }} and c 2·00"
    assert say("layout.figure", number=2) == "Figure 2."


@pytest.mark.parametrize(
    "fault", ["{{ typo }}", "{% if %}", "{{ style.__class__ }}", "{{ 1 / 0 }}"]
)
def test_a_fault_names_template_and_line(tmp_path, fault):
    with pytest.raises(OutputError, match=r"layout\.jinja, line 2"):
        wording(tmp_path, "{% macro table() %}\n" + fault + "{% endmacro %}").say("layout.table")
