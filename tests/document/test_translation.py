"""Every word that a reader sees comes from a macro, so overriding them all leaves no English."""

import io
import re

import docx
import lxml.html
import numpy as np
import pandas as pd
import pytest
from jinja2 import Environment, defaults

import logitreport as lr
from tests.cases import ROOT
from tests.models import rows

GREEK = str.maketrans("abcdefghijklmnopqrstuvwxyz", "αβψδεφγηιξκλμνοπϙρστθωςχυζ")
WORD = re.compile("[A-Za-z]+")
# Mathematics, and the names of software and of the formula's functions, are the same everywhere.
UNTRANSLATED = {"log", "p", "logitreport", "Python", "formulaic", "numpy", "pandas", "scipy"}
UNTRANSLATED |= {"matplotlib", "rcs", "cut", "c", "is", "na", "I", "offset", "poly", "cbind"}
# The letters of profiles, and a logical column's own values.
UNTRANSLATED |= {*"ABCD", "TRUE", "FALSE"}


def translated(source):
    """Each macro, with the words that it writes itself in Greek letters. Others' words pass."""

    def wrapped(macro):
        tokens = Environment().lex(macro[2])
        own = " ".join(value for _, kind, value in tokens if kind in ("data", "string"))
        own = sorted(set(WORD.findall(own.replace("\\u00a0", " "))))
        return f"{macro[1]}{{% filter greek({own}) %}}{macro[2]}{{% endfilter %}}{macro[3]}"

    return re.sub(r"(\{% macro .*?%\})(.*?)(\{%-? endmacro %\})", wrapped, source, flags=re.S)


def greek(text, own):
    def letters(word):
        # A macro may write a word in two parts, as it does a plural.
        whole = word[0] in own or word[0].lower() in own or word[0][:-1] in own
        return word[0].lower().translate(GREEK) if whole else word[0]

    return WORD.sub(letters, text)


@pytest.fixture
def templates(tmp_path, monkeypatch):
    monkeypatch.setitem(defaults.DEFAULT_FILTERS, "greek", greek)
    (tmp_path / "text").mkdir()
    for path in (ROOT / "templates/text").glob("*.jinja"):
        (tmp_path / "text" / path.name).write_text(translated(path.read_text("utf-8")), "utf-8")
    return tmp_path


def data():
    own = rows()
    bent = np.random.default_rng(1).random(len(own)) < ((own["age"] - 55) / 35) ** 2
    columns = {
        "ы": own["y"],
        "н": own["never"],
        "ю": bent,
        "ж": own["arm"].map({"placebo": "а", "low": "б", "hög": "в"}),
        "д": own["age"],
        "к": own["smoker"],
        "ф": own["flag"],
        "г": own["gap"],
        "с": own["site"],
        "в": own["weight"],
    }
    return pd.DataFrame(columns)


MODELS = {
    "trial": ("ы ~ к + д + ж + ф", {}, {"exposure": "к", "randomised": True, "resamples": 5}),
    "steps": ("ы ~ cut(д, c(0, 40, 60, 100)) + is.na(г) + I(в == 2)", {}, {"style": "jama"}),
    "curves": ("ы ~ rcs(д, 4) * ж + poly(г, 2)", {}, {"exposure": "д", "at": {"д": [30, 200]}}),
    "separated": ("н ~ ж * к + д + I(2 * д)", {}, {"checklist": "strobe", "style": "lancet"}),
    "misfit": ("ю ~ д + offset(в / 9)", {}, {"checklist": "tripod", "validation": data()[:150]}),
    "clustered": ("ы ~ I(с == 1) + д", {"cluster": "с", "sampling_weights": "в"}, {}),
    "case-control": ("cbind(ы, в) ~ ж * ф", {"case_control": True}, {"exposure": "ж"}),
}


def english_in(report):
    page = lxml.html.fromstring(report.to_html())
    shown = page.xpath("//text()[not(ancestor::style or ancestor::script)] | //@aria-label")
    (word,) = report.files("a.docx").values()
    shown += docx.Document(io.BytesIO(word)).element.xpath("//w:t/text()")
    markdown = re.sub(r"&\w+;|```text|\(#.*?\)", "", report.to_markdown())
    for block in (block for each in report.document.sections for block in each.blocks):
        shown += [re.sub(r"\{\w+\}", "", x) for x in getattr(block, "messages", {}).values()]
    text = re.sub(
        r"\b[0-9a-f]{16}\b|\b\d\d[a-g]\b", "", " ".join([*shown, markdown, report.to_text()])
    )
    return set(WORD.findall(text)) - UNTRANSLATED


@pytest.mark.parametrize("audience", ["analyst", "clinician"])
@pytest.mark.parametrize("name", MODELS)
def test_no_english_is_left_in_a_report(name, audience, templates):
    formula, fitting, options = MODELS[name]
    model = lr.fit(formula, data(), **fitting)
    assert english_in(model.report(audience=audience, templates=templates, **options)) == set()


def test_no_english_is_left_for_models_without_rows(templates):
    lr.fit(MODELS["steps"][0] + " + ж * к", data()[:60]).save(templates / "saved.json")
    saved, whole = lr.load(templates / "saved.json"), lr.fit("ы ~ д", data())
    published = lr.from_coefficients("ы ~ д", {"Intercept": -1, "д": 0.02}, ranges={"д": [1, 90]})
    for model in (saved, published):
        for audience in ("analyst", "clinician"):
            assert english_in(model.report(audience=audience, templates=templates)) == set()
    for other in (saved, lr.fit("ы ~ д + г", data()), lr.fit("ы ~ д + к", data())):
        assert english_in(lr.compare({"а": whole, "б": other}).report(templates=templates)) == set()


def test_english_would_be_noticed():
    assert {"reference", "value"} <= english_in(
        lr.fit("ы ~ ж", data()).report(sections=["odds-ratios"])
    )
