"""What the JSON formats share: turning values into strict JSON, and reading a versioned file."""

import json
import math
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from logitreport.errors import DataError


def tagged(number: float) -> object:
    """Writes NaN or an infinity, which JSON lacks, so that nothing else can be taken for it."""
    return {"number": str(number)}


def untagged(record: dict[str, Any]) -> Any:
    is_number = len(record) == 1 and record.get("number") in ("nan", "inf", "-inf")
    return float(record["number"]) if is_number else record


def plain(value: Any, not_finite: Callable[[float], object] = tagged) -> Any:
    """Converts arrays, frames and records into lists and dicts. A frame gives one dict a row."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else not_finite(value)
    if isinstance(value, pd.DataFrame):
        named = [name for name in value.index.names if name not in (None, *value.columns)]
        value = (value.reset_index(named) if named else value).to_dict("records")
    elif is_dataclass(value):
        value = {each.name: getattr(value, each.name) for each in fields(value)}
    elif hasattr(value, "_asdict"):
        value = value._asdict()
    elif isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist(), not_finite)
    if isinstance(value, Mapping | pd.Series):
        return {str(key): plain(each, not_finite) for key, each in value.items()}
    return [plain(each, not_finite) for each in value]


def read_versioned(path: Path, kind: str, newest: int, description: str, remedy: str) -> Any:
    """Reads a file of the format `kind`, and refuses one of a version later than `newest`."""
    try:
        record = json.loads(path.read_bytes())
    except OSError as error:
        raise DataError(f'Cannot read "{path}": {error.strerror}. Check the path.') from None
    except (ValueError, RecursionError):
        raise DataError(f'"{path.name}" is damaged or is not JSON. {remedy}') from None
    match record:
        case {"format": str(name), "format_version": int(version)} if name == kind:
            if version <= newest:
                return record
            raise DataError(
                f'"{path.name}" has format version {version}, and this logitreport reads up to '
                f"version {newest}. Upgrade logitreport."
            )
    raise DataError(f'"{path.name}" is not a {description}. {remedy}')
