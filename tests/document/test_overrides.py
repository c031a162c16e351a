import pytest

from logitreport.document.templates import environment
from logitreport.errors import OutputError

EXTENDS = '{% extends "base/html/page.html" %}'


def load(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    return environment(folder)


@pytest.mark.parametrize(
    ("name", "text", "meant"),
    [
        ("markdown/pgae.md", "", "markdown/page.md"),
        ("text/clinicain.jinja", "", "text/clinician.jinja"),
        ("page.html", EXTENDS, "html/page.html"),
        ("html/page.md", "", "markdown/page.md"),
        ("text/clinician.j2", "", "text/clinician.jinja"),
        ("text/clinician.jinja", "{% macro frequncy(count) %}{% endmacro %}", "frequency"),
        ("html/page.html", EXTENDS + "{% block foter %}{% endblock %}", "footer"),
        ("html/page.html", '{% extends "html/page.html" %}', "base/html/page.html"),
    ],
)
def test_a_near_miss_is_refused_with_what_was_meant(tmp_path, name, text, meant):
    with pytest.raises(OutputError, match=f'Template {name}.*"{meant}"'):
        load(tmp_path, {name: text})


def test_a_users_own_files_macros_and_blocks_work(tmp_path):
    files = {
        "README.md": "",
        "html/figure.png": "",
        "html/tables.html": "Ours",
        "html/page.html": EXTENDS + "{% block body %}{% block footers %}"
        '{% include "html/tables.html" %}{% endblock %}{% endblock %}',
        "text/layout.jinja": "{% macro tables() %}T{% endmacro %}"
        "{% macro figure() %}{{ tables() }}{% endmacro %}{% macro spare_words() %}{% endmacro %}",
    }
    assert load(tmp_path, files).get_template("text/layout.jinja").module.figure() == "T"
