"""The public face of a report."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import cast, get_args

from logitreport.document.blocks import Document
from logitreport.document.numbers import STYLES
from logitreport.document.select import Kind, only
from logitreport.document.templates import environment
from logitreport.document.text import Wording
from logitreport.errors import OptionError, OutputError, suggestion
from logitreport.findings import Finding
from logitreport.options import ReportOptions
from logitreport.render.files import render_files, write_files
from logitreport.render.html import to_html, to_html_fragment
from logitreport.render.markdown import to_markdown
from logitreport.render.terminal import to_text


def template_folder(options: ReportOptions) -> Path | None:
    return None if options.templates is None else Path(options.templates).absolute()


def wording_for(options: ReportOptions) -> Wording:
    return Wording(environment(template_folder(options)), STYLES[options.style])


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
        extras: Mapping[str, Callable[..., str]] | None = None,
    ) -> None:
        self.document = document
        """The report's sections and blocks, before any format."""
        self.findings = findings
        """The model's findings, and any about the profiles."""
        self._templates = templates
        self._inputs = inputs
        self._extras = extras

    def _chosen(self, part: str | None) -> Document:
        return self.document if part is None else excerpt(self.document, part)

    def files(self, path: str | os.PathLike[str], part: str | None = None) -> dict[Path, bytes]:
        """What `save` would write, by path."""
        if not isinstance(path, str | os.PathLike):
            raise OutputError('A report is saved to a path, such as "report.html".')
        return render_files(
            self._chosen(part), Path(path).expanduser(), self._templates, self._extras
        )

    def save(self, path: str | os.PathLike[str], part: str | None = None) -> None:
        """Write the report in the format of the suffix: .html, .md, .docx or .json.

        Markdown's figures go in a folder beside it. A part that holds one figure can also be .svg
        or .png, and one that holds one table .csv. A failure leaves earlier files whole.
        """
        write_files(self.files(path, part), self._inputs)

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
