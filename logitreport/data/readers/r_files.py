"""Opens R's .rds and .RData files.

rdata parses them. Its converter would drop the labels, and convert every object in the file.
"""

import warnings
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from logitreport.data.readers.choice import choose_table, named_table
from logitreport.data.readers.decoding import BYTES, Decoder
from logitreport.data.readers.headings import without_headings
from logitreport.data.readers.precision import narrow
from logitreport.data.readers.raw import RawData, Series
from logitreport.data.readers.statistical import as_times
from logitreport.data.table import ColumnRequest
from logitreport.errors import DataError, import_extra

_LATIN1, _UTF8 = 1 << 2, 1 << 3
_TIMES = {"Date": "D", "POSIXct": "s", "hms": "clock", "ITime": "clock"}
# A fitted model in a workspace holds types that would stop rdata: packages, the base namespace and
# unbound values. Each is saved in the same way as a type that it knows.
_STAND_INS = {248: "NAMESPACE", 250: "BASEENV", 252: "MISSINGARG"}
_NUMBERS = ("LGL", "INT", "REAL")


def open_r(path: Path, request: ColumnRequest) -> RawData:
    parser = import_extra("rdata.parser", "r-files", "Reading an R file")
    for code, stand_in in _STAND_INS.items():
        parser.RObjectType._value2member_map_.setdefault(code, parser.RObjectType[stand_in])
    compact = {
        **parser.DEFAULT_ALTREP_MAP,
        b"deferred_string": partial(_spelled, parser),
        b"compact_intseq": partial(_counted, parser),
    }
    with warnings.catch_warnings():
        # It goes by the content, and warns of a suffix that does not match.
        warnings.simplefilter("ignore")
        parsed = parser.parse_data(path.read_bytes(), altrep_constructor_dict=compact)
    objects = _Objects(Decoder(request.encoding))
    frames = dict(objects.frames(parsed.object, path.stem))
    if not frames:
        raise DataError(
            f"{path.name} holds no data frame. In R, save one with saveRDS(as.data.frame(x), file)."
        )
    names = list(frames)
    if request.sheet is not None:
        names = [named_table(names, request.sheet, path.name, "data frame")]
    tables = {name: objects.source(frames[name], path.name) for name in names}
    return choose_table(tables, request, path.name, "data frame")


def _spelled(parser: Any, state: Any) -> tuple[Any, list[Any]]:
    """R saves as.character(x) as the numbers, which rdata spells with other digits and no NA."""
    numbers = state.value[0]
    info = replace(numbers.info, object=False, attributes=False, gp=0)
    letters = replace(info, type=parser.RObjectType.CHAR)
    texts = (None if np.isnan(x) else f"{x:.15g}".encode() for x in _floats(numbers).tolist())
    strings = [parser.RObject(letters, text, None, None, None) for text in texts]
    return replace(info, type=parser.RObjectType.STR), strings


def _counted(parser: Any, state: Any) -> tuple[Any, Any]:
    """R saves 9:1 as its length, start and step, and rdata cuts a falling one short."""
    length, start, step = map(int, state.value)
    info = replace(state.info, type=parser.RObjectType.INT, object=False, attributes=False)
    return info, start + step * np.arange(length)


def _floats(vector: Any) -> Any:
    # Arithmetic on the bits of R's NA would raise a warning, unlike that on a plain NaN.
    values = np.ma.filled(vector.value.astype(float), np.nan)
    return np.where(np.isnan(values), np.nan, values)


def _pairs(node: Any) -> Iterator[tuple[str, Any]]:
    """The entries of a pair list, which is how R keeps attributes and a workspace."""
    while node is not None and node.info.type.name == "LIST":
        symbol = node.tag and (node.tag.referenced_object or node.tag)
        yield (symbol.value.value.decode(errors="replace") if symbol else ""), node.value[0]
        node = node.value[1]


def _attribute(node: Any, name: str) -> Any:
    return dict(_pairs(node.attributes)).get(name)


@dataclass(frozen=True)
class _Objects:
    decoder: Decoder

    def values(self, vector: Any) -> list[Any]:
        kind = vector and vector.info.type.name
        if kind != "STR":
            return _floats(vector).tolist() if kind in _NUMBERS else []
        return [None if each.value is None else self._text(each) for each in vector.value]

    def _text(self, string: Any) -> str:
        if string.info.gp & (_UTF8 | _LATIN1):
            # To R, "latin1" means Windows-1252.
            return str(string.value, "utf-8" if string.info.gp & _UTF8 else "cp1252", "replace")
        return self.decoder.text(str(string.value, BYTES))

    def attribute(self, node: Any, name: str) -> list[Any]:
        return self.values(_attribute(node, name))

    def frames(self, node: Any, name: str) -> Iterator[tuple[str, Any]]:
        """The object itself, or those in a workspace or in a plain list."""
        kind, classes = node.info.type.name, self.attribute(node, "class")
        if kind == "LIST":
            for key, each in _pairs(node):
                yield from self.frames(each, key)
        elif kind == "VEC" and "data.frame" in classes:
            yield name, node
        elif kind == "VEC" and not classes:
            keys = self.attribute(node, "names") or [""] * len(node.value)
            for at, (key, each) in enumerate(zip(keys, node.value, strict=True), 1):
                yield from self.frames(each, f"{name}${key}" if key else f"{name}[[{at}]]")

    def source(self, frame: Any, file: str) -> RawData:
        vectors, names = frame.value, self.attribute(frame, "row.names")
        # Automatic row names are saved as NA and their number.
        automatic = len(names) == 2 and isinstance(names[0], float) and np.isnan(names[0])
        rows = abs(int(names[1])) if automatic else len(names)
        # The package foreign keeps all the labels with the frame.
        shared = self.attribute(frame, "var.labels") or self.attribute(frame, "variable.labels")
        labels = dict(enumerate(shared)) if len(shared) == len(vectors) else {}
        for place, vector in enumerate(vectors):
            if own := self.attribute(vector, "label"):
                labels[place] = own[0]

        def load(places: Sequence[int], _: Collection[int]) -> list[Series]:
            return [self.column(vectors[place], rows) for place in places]

        source = RawData(
            file,
            [name or "" for name in self.attribute(frame, "names")],
            load,
            np.arange(1, rows + 1),
            labels={at: text for at, text in labels.items() if text and isinstance(text, str)},
            value_labels={at: self._value_labels(vector) for at, vector in enumerate(vectors)},
            garbled=self.decoder.garbled,
        )
        textual = vectors and all(vector.info.type.name == "STR" for vector in vectors)
        return without_headings(source) if textual else source

    def _value_labels(self, vector: Any) -> dict[Any, str]:
        codes = _attribute(vector, "labels")
        if codes is None or "factor" in self.attribute(vector, "class"):
            return {}
        pairs = zip(self.values(codes), self.attribute(codes, "names"), strict=False)
        return {code: label or "" for code, label in pairs if not pd.isna(code)}

    def column(self, vector: Any, rows: int) -> Series:
        kind, classes = vector.info.type.name, self.attribute(vector, "class")
        if kind not in (*_NUMBERS, "STR") or len(vector.value) != rows or "POSIXlt" in classes:
            # No model can use it, and it is refused by name if one tries.
            return pd.Series([_Nested((classes or ["list or matrix"])[0])] * rows, dtype=object)
        # haven keeps the codes that SPSS declares missing, and is.na() is true of them.
        absent = self.attribute(vector, "na_values")
        if kind == "STR":
            texts = pd.Series(self.values(vector), dtype=object)
            return texts.mask(texts.isin(absent))
        if "integer64" in classes:
            whole = np.asarray(vector.value, float).view(np.int64)
            return pd.Series(pd.arrays.IntegerArray(whole, whole == np.iinfo(np.int64).min))
        values = _floats(vector)
        if "factor" in classes:
            # A level that is NA, as addNA() makes, is a level. Two may be spelled alike.
            levels = ["NA" if x is None else x for x in self.attribute(vector, "levels")]
            codes, distinct = pd.factorize(pd.Series(levels, dtype=object))
            positions = np.append(-1, codes)[np.nan_to_num(values).astype(int)]
            return pd.Series(pd.Categorical.from_codes(positions, distinct))
        if kind == "LGL":
            return pd.Series(pd.arrays.BooleanArray(values == 1, np.isnan(values)))
        if units := [_TIMES[name] for name in classes if name in _TIMES]:
            return as_times(values, "1970-01-01", units[0])
        if {"yearmon", "yearqtr"} & {*classes}:
            return as_times(np.round((values - 1970) * 12), "1970-01-01", "M")
        low, high = self.attribute(vector, "na_range") or (np.inf, -np.inf)
        values[np.isin(values, absent) | ((low <= values) & (values <= high))] = np.nan
        return pd.Series(narrow(values))


@dataclass(frozen=True)
class _Nested:
    kind: str

    def __str__(self) -> str:
        return f"<{self.kind}>"
