"""Opens Stata, SPSS and SAS files."""

import re
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from logitreport.data.readers.decoding import Decoder
from logitreport.data.readers.headings import without_headings
from logitreport.data.readers.precision import narrow
from logitreport.data.readers.raw import RawData, Series
from logitreport.data.table import ColumnRequest
from logitreport.errors import import_extra

_SAS_TIMES = (
    (
        r"DATETIME|DATEAMPM|MDYAMPM|DT(?:DATE|MONYY|WKDATX|YEAR|YYQC)"
        r"|NLDATM[A-Z]*|(?:[BE]|IS)8601(?:D[NTXZ]|LX)|EURDFDT",
        "s",
    ),
    (r"TIME|TIMEAMPM|TOD|HHMM|HOUR|MMSS|NLTIM[A-Z]+|(?:[BE]|IS)8601(?:T[MXZ]|LZ)", "clock"),
    (
        r"DATE|DAY|DOWNAME|(?:DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|JULDAY|JULIAN|MONNAME"
        r"|MONTH|MONYY|QTRR?|WEEKDAT[EX]|WEEKDAY|WEEK[UVW]|WORDDAT[EX]|YEAR|YYMON|YYWEEK[UVW]"
        r"|NLDATE[A-Z]*|(?:[BE]|IS)8601DA|EURDF[A-Z]+|MINGUO|NENGO",
        "D",
    ),
)
_STATA_TIMES = {"t[cC]": "ms", "(?:t?d|tb)": "D", "tw": "week", "tm": "M", "tq": "3M", "th": "6M"}
# The display formats of dates and times, with the unit that each counts: pyreadstat knows only
# some. Stata's %ty and SPSS's MONTH and WKDAY hold the numbers that they show.
_TIMES = {
    "read_dta": ("1960-01-01", [(rf"%-?{code}.*", unit) for code, unit in _STATA_TIMES.items()]),
    "read_sav": (
        "1582-10-14",
        [(r"[AEJS]?DATE|DATETIME|YMDHMS|MOYR|QYR|WKYR", "s"), (r"[DM]?TIME", "clock")],
    ),
    **dict.fromkeys(["read_sas7bdat", "read_xport"], ("1960-01-01", list(_SAS_TIMES))),
}


def open_statistical(function: str, path: Path, request: ColumnRequest) -> RawData:
    library = import_extra("pyreadstat", "stats-files", "Reading a Stata, SPSS or SAS file")
    read = partial(getattr(library, function), str(path), disable_datetime_conversion=True)
    if request.verbatim and function == "read_sav":
        read = partial(read, user_missing=True)
    # Transport files, and those of Stata before version 14, do not name their encoding.
    undecoded = bool(request.encoding) or function in ("read_xport", "read_dta")
    read = partial(read, encoding="ISO-8859-1") if undecoded else read
    decoder = Decoder(request.encoding)

    def text(value: Any) -> Any:
        return decoder.text(value) if undecoded and isinstance(value, str) else value

    about = read(metadataonly=True)[1]
    names = about.column_names

    def column(cells: Series, name: str) -> Series:
        if cells.dtype.kind not in "iuf":
            return decoder.column(cells) if undecoded else cells
        origin, formats = _TIMES[function]
        shown = about.original_variable_types.get(name) or ""
        for pattern, unit in formats:
            if re.fullmatch(rf"(?:{pattern})[0-9.]*", shown, re.IGNORECASE):
                return as_times(cells.to_numpy(float), origin, unit)
        if about.readstat_variable_types[name] == "float":
            return cells.astype(np.float32)
        return pd.Series(narrow(cells.to_numpy())) if cells.dtype == np.float64 else cells

    def load(places: Sequence[int], _: Collection[int]) -> list[Series]:
        frame = read(usecols=[names[place] for place in places])[0]
        return [column(frame[names[place]], names[place]) for place in places]

    # Portable formats do not record their length.
    rows = about.number_rows or len(read(usecols=names[:1])[0])
    source = RawData(
        path.name,
        list(map(text, names)),
        load,
        np.arange(1, rows + 1),
        labels={place: text(label) for place, label in enumerate(about.column_labels) if label},
        value_labels={
            place: {text(code): text(label) for code, label in labels.items()}
            for place, name in enumerate(names)
            if (labels := about.variable_value_labels.get(name))
        },
        garbled=decoder.garbled,
    )
    textual = set(about.readstat_variable_types.values()) == {"string"}
    return without_headings(source) if textual else source


def as_times(counts: Any, origin: str, unit: str) -> Series:
    """Dates or times, from the number of NumPy's `unit` since `origin`, or "clock" seconds."""
    absent = ~np.isfinite(counts)
    whole = np.floor(np.where(absent, 0, counts).clip(-1e15, 1e15)).astype(np.int64)
    times: Any
    if unit == "clock":
        times = whole.astype("timedelta64[s]")
    elif unit == "week":
        # Stata's years have 52 weeks each.
        years = np.datetime64(origin, "Y") + whole // 52
        times = years.astype("datetime64[D]") + whole % 52 * 7
    else:
        start = np.datetime64(origin).astype("datetime64[M]" if "M" in unit else "datetime64[D]")
        times = start + whole.astype(f"timedelta64[{unit}]")
        days = times.astype("datetime64[D]")
        times = days if (days == times).all() else times
    return pd.Series(np.where(absent, None, times.astype(object)), dtype=object)
