import functools

import logitreport as lr
from logitreport.document.select import find
from logitreport.render.terminal import to_text
from tests.cases import TRIAL


@functools.cache
def trial(formula="pancreatitis ~ treatment + age + sex + risk_score", **options):
    return lr.fit(formula, TRIAL, reference={"treatment": "placebo"}, **options)


def words(report):
    """The report's text on one line, figure captions included."""
    figures = [
        f"{block.caption} {block.alt}"
        for section in report.document.sections
        for block in section.blocks
        if hasattr(block, "alt")
    ]
    return " ".join(" ".join([to_text(report.document), *figures]).split())


def cells(report, name):
    return [list(row.cells) for row in find(report.document, name, "table").rows]


def section_names(report):
    return [section.name for section in report.document.sections]
