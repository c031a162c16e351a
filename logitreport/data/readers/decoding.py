"""Bytes become text, and text that came out garbled is refused."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from logitreport.data.names import tidy
from logitreport.data.readers.raw import Series
from logitreport.errors import OptionError

BYTES = "latin-1"
"""The codec that gives each byte a character, so that parsers pass values on undecoded."""
ADVICE = (
    'Give the file\'s encoding, such as encoding="gbk" (Chinese), "cp932" (Japanese), "cp949" '
    '(Korean), "windows-1251" (Cyrillic), "windows-1250" (Central European) or "windows-1252" '
    "(Western), or save the file as UTF-8."
)
CORRECTION = "Save the file as UTF-8."
_LETTER = "À-ÖØ-öø-ÿŒœŠšŽžŸ"
# Bytes that had no meaning, or UTF-8 that was read as Windows-1252.
_DAMAGED = re.compile("[\x80-\x9f\ufffd]|[ÂÃÐÑ][¡-¿]|â€|ï»¿")
# What other encodings look like as Windows-1252, and Western text does not.
_FOREIGN = re.compile(
    rf"""[¤¥¦¨¬¯¸¶ƒˆ˜‚‹›Ÿ]
    | [{_LETTER}]{{4}}
    | (?<![A-Za-z0-9{_LETTER}]) (?![àáåèéíóöøÀÅÉÖØ](?![{_LETTER}]))
      [{_LETTER}]+ (?![A-Za-z0-9{_LETTER}])
    | [A-Za-z{_LETTER}] [£¢©®±¹³¼½¾¿¡«»] [A-Za-z{_LETTER}]
    | [£¢±¹³¼½¾] [{_LETTER}] | [{_LETTER}] [£¢±¹³¼½¾¿¡]
    | (?<![A-Za-z0-9]) £[A-Za-z]{{2}}
    | ^[’”•–—†‡‰„Œ] [A-Za-z@\[-`{{-~]$
    | ^(?=.*[^\s€£•–—…×†‡§°µ²]) (?:[^\x00-\x7f]{{2}})+$""",
    re.VERBOSE,
)


def decode(raw: bytes, encoding: str | None) -> str:
    if encoding:
        return raw.decode(encoding, "replace").removeprefix("\ufeff")
    from bs4.dammit import UnicodeDammit

    return UnicodeDammit(raw, user_encodings=["utf-8", "windows-1252", BYTES]).unicode_markup or ""


def check_encoding(encoding: str | None) -> None:
    try:
        decode(b"text", encoding or "utf-8")
    except (LookupError, ValueError):
        raise OptionError(f'"{encoding}" is not a known encoding. {ADVICE}') from None


@dataclass(frozen=True)
class Decoder:
    """Decodes each value by itself, so that a bad byte can spoil no other."""

    encoding: str | None
    garbled: set[str] = field(default_factory=set)
    """The values so far that cannot be right. They matter only in a column that is used."""

    def text(self, undecoded: str) -> str:
        if undecoded.isascii():
            return undecoded
        raw = undecoded.encode(BYTES)
        text = decode(raw, self.encoding)
        # A name that was damaged before it was saved as UTF-8 is beyond the help of an encoding.
        assumed = not self.encoding and text.encode() != raw
        if (assumed and _FOREIGN.search(text.strip())) or (
            (assumed or self.encoding) and _DAMAGED.search(text)
        ):
            self.garbled.add(tidy(text))
        return text

    def texts(self, undecoded: Iterable[str]) -> list[str]:
        return list(map(self.text, undecoded))

    def column(self, cells: Series) -> Series:
        if cells.dtype.kind not in "OU":
            return cells
        codes, distinct = pd.factorize(cells)
        values = distinct.tolist()
        decoded = [self.text(value) if isinstance(value, str) else value for value in values]
        if decoded == values:
            return cells
        texts: Any = pd.Series(decoded, dtype=cells.dtype).array
        return pd.Series(texts.take(codes, allow_fill=True), dtype=cells.dtype, copy=False)
