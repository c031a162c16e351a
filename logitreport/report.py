"""The public face of a report."""

import os
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import cast, get_args

from jinja2 import Environment

from logitreport.document.blocks import Document
from logitreport.document.styles import STYLES
from logitreport.document.select import Kind, only
from logitreport.document.templates import environment
from logitreport.document.wording import Wording
from logitreport.errors import OptionError, OutputError, suggestion
from logitreport.checks.findings import Finding
from logitreport.options import ReportOptions
from logitreport.render.formats import render_files
from logitreport.render.html import to_html, to_html_fragment
from logitreport.render.markdown import to_markdown
from logitreport.render.terminal import to_text
from logitreport.saving import path_of, save
from logitreport.sections.context import Context
from logitreport.sections.numbers import number


def template_folder(options: ReportOptions) -> Path | None:
    return None if options.templates is None else Path(options.templates).absolute()


def wording_for(options: ReportOptions) -> Wording:
    return _wording(environment(template_folder(options)), options.style)


@lru_cache(maxsize=8)
def _wording(templates: Environment, style: str) -> Wording:
    """Compiling the sentences takes longer than a small report's statistics."""
    return Wording(templates, STYLES[style])


def excerpt(document: Document, part: str) -> Document:
    kind, colon, name = (word.strip() for word in str(part).rpartition(":"))
    if colon and kind not in get_args(Kind):
        raise OptionError(f'A part cannot be a "{kind}". {suggestion(kind, get_args(Kind))}')
    return only(document, name, cast(Kind, kind) if colon else None)


class Report:
    """A finished report.

    `part` names one section, table or figure to take alone: "odds-ratios", or with its kind,
    "table:odds-ratios" or "figure:forest". Without a kind, a section comes first.
    """

    def __init__(
        self,
        document: Document,
        templates: Path | None = None,
        findings: tuple[Finding, ...] = (),
        inputs: tuple[str, ...] = (),
        numbers: Mapping[str, Context] | None = None,
    ) -> None:
        self.document = document
        """The report's sections and blocks, before any format."""
        self.findings = findings
        """The model's findings, with any of misfit or extrapolation."""
        self._templates = templates
        self._inputs = inputs
        self._numbers = numbers or {}
        self._extras = {"number": self.number}

    def _chosen(self, part: str | None) -> Document:
        return self.document if part is None else excerpt(self.document, part)

    def number(
        self,
        measure: str,
        of: str | None = None,
        level: str | float | None = None,
        *,
        given: str | None = None,
        show: str = "full",
        model: str | None = None,
    ) -> str:
        """One number for a sentence, in the report's style: "0.49 (95% CI 0.30–0.81)".

        Args:
            measure: "n", "events", "rows_used", "rows_dropped", "auc" or "validation_auc"; of a
                variable, "odds_ratio", "p_value", "joint_p_value", "interaction_p_value", "risk"
                (standardised), "risk_difference" or "risk_ratio"; of a profile, "profile_risk".
            of: The variable, or the profile's name or letter.
            level: The variable's level or value, where it has several.
            given: The subgroup under an interaction, as "sex=female".
            show: "full", "estimate", "interval", "low", "high" or "comparison".
            model: In a comparison of models, the model's name.
        """
        if (model or "") not in self._numbers:
            if "" in self._numbers:
                raise OptionError("This report is of one model. Leave model out.")
            advice = suggestion(str(model or ""), self._numbers)
            raise OptionError(f"Name one of the compared models in model. {advice}")
        return number(self._numbers[model or ""], measure, (of, level, given), show)

    def files(self, path: str | os.PathLike[str], part: str | None = None) -> dict[Path, bytes]:
        """What `save` would write, by path."""
        if not isinstance(path, str | os.PathLike):
            raise OutputError('A report is saved to a path, such as "report.html".')
        return render_files(self._chosen(part), path_of(path), self._templates, self._extras)

    def save(self, path: str | os.PathLike[str], part: str | None = None) -> None:
        """Write the report in the format of the suffix: .html, .md, .docx or .json.

        Markdown's figures go in a folder beside it. A part that holds one figure can also be .svg
        or .png, and one that holds one table .csv. A failure leaves earlier files whole.
        """
        inputs = [Path(each) for each in (*self._inputs, self._templates) if each]
        save([self.files(path, part)], inputs)

    def to_html(self, part: str | None = None) -> str:
        """One self-contained page."""
        return to_html(self._chosen(part), self._templates, self._extras)

    def to_markdown(self, part: str | None = None) -> str:
        """GitHub-flavoured text. Having no files, it describes each figure in words."""
        return to_markdown(self._chosen(part), self._templates, self._extras)

    def to_text(self, part: str | None = None) -> str:
        """Plain text for a terminal, without the figures."""
        return to_text(self._chosen(part))

    def _repr_html_(self) -> str:
        return to_html_fragment(self.document, self._templates, self._extras)

    def __repr__(self) -> str:
        return f"<Report: {self.document.title}>"
