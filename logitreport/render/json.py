"""A document's unrounded numbers as JSON, and the way back."""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from logitreport.document.blocks import Document
from logitreport.errors import DataError

FORMAT = "logitreport-results"
FORMAT_VERSION = 1


def to_json(document: Document) -> str:
    """Strict JSON: a missing number is null, and infinities are "Infinity" and "-Infinity"."""
    results = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "title": document.title,
        "software": document.software,
        "sections": {section.name: section.results for section in document.sections},
    }
    return json.dumps(_plain(results), indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def _plain(value: Any) -> Any:
    match value:
        case pd.DataFrame():
            named = [name for name in value.index.names if name not in (None, *value.columns)]
            return _plain((value.reset_index(named) if named else value).to_dict("records"))
        case Mapping() | pd.Series():
            return {str(key): _plain(each) for key, each in value.items()}
        case np.ndarray() | np.number() | np.bool_():
            return _plain(value.tolist())
        case list() | tuple() | pd.Index():
            return [_plain(each) for each in value]
        case float() if math.isinf(value):
            return "Infinity" if value > 0 else "-Infinity"
        case _ if pd.isna(value):
            return None
        case str() | int() | float():
            return value
        case _:
            return str(value)


def read_results(path: Path | str) -> dict[str, Any]:
    """The contents of a results file, checked to be in a format that this version knows."""
    remedy = "Write it again by saving the report as .json."
    try:
        results = json.loads(Path(path).read_bytes())
    except OSError as error:
        raise DataError(f'Cannot read "{path}": {error.strerror}.') from error
    except (ValueError, RecursionError) as error:
        raise DataError(f'"{path}" is damaged or is not JSON ({error}). {remedy}') from error
    match results:
        case {"format": str(name), "format_version": int(version)} if name == FORMAT:
            if version > FORMAT_VERSION:
                raise DataError(
                    f'"{path}" has format version {version}, and this logitreport reads up to '
                    f"version {FORMAT_VERSION}. Upgrade logitreport."
                )
        case _:
            raise DataError(f'"{path}" is not a logitreport results file. {remedy}')
    match results:
        case {"title": str(), "software": dict(), "sections": dict(sections)} if all(
            isinstance(section, dict) for section in sections.values()
        ):
            return dict(results)
    raise DataError(f'"{path}" is damaged: it lacks its title, software or sections. {remedy}')
