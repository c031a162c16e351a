"""A document's unrounded numbers as a results file, and the way back."""

import json
from pathlib import Path
from typing import Any

from logitreport.document.blocks import Document
from logitreport.errors import DataError
from logitreport.storage import plain, read_versioned

FORMAT = "logitreport-results"
FORMAT_VERSION = 1
_NOT_FINITE = {"nan": None, "inf": "Infinity", "-inf": "-Infinity"}


def to_json(document: Document) -> str:
    results = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "title": document.title,
        "software": document.software,
        "sections": {section.name: section.results for section in document.sections},
    }
    record = plain(results, lambda number: _NOT_FINITE[str(number)])
    return json.dumps(record, indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def read_results(path: Path) -> Any:
    remedy = "Write it again by saving the report as .json."
    results = read_versioned(path, FORMAT, FORMAT_VERSION, "logitreport results file", remedy)
    match results:
        case {"title": str(), "software": dict(), "sections": dict(sections)} if all(
            isinstance(section, dict) for section in sections.values()
        ):
            return results
    raise DataError(f'"{path}" is damaged: it lacks its title, software or sections. {remedy}')
