"""The size of text in inches, found without drawing it."""

import re
import unicodedata

from logitreport.document.wording import one_line
from logitreport.plots.theme import SMALL_FONT_SIZE

_BOLD_WIDENING = 1.15
_VIRAMA = 9


def text_width(text: str, size: float = SMALL_FONT_SIZE, bold: bool = False) -> float:
    """The width of the longest line."""
    from logitreport.plots.themed import character_width

    ems = max(sum(map(character_width, line)) for line in text.split("\n"))
    return ems * size / 72 * (_BOLD_WIDENING if bold else 1)


def text_height(text: str, size: float = SMALL_FONT_SIZE) -> float:
    """The height of all its lines, and nothing for no text."""
    return len(text.splitlines()) * 1.25 * size / 72


def wrap(text: str, width: float, size: float = SMALL_FONT_SIZE, bold: bool = False) -> str:
    """Break text into lines that fit: between words, or within a word that is too long."""
    lines = [""]
    for word in re.findall(" ?[^ ]+", one_line(text)):
        fits = text_width(word.lstrip(" "), size, bold) <= width
        for piece in [word] if fits else _letters(word):
            if lines[-1] and text_width(lines[-1] + piece, size, bold) > width:
                lines.append(piece.lstrip(" "))
            else:
                lines[-1] += piece
    return "\n".join(lines)


def _letters(word: str) -> list[str]:
    """Keeps each letter with its accents and vowel signs, and with any letter joined to it."""
    letters: list[str] = []
    for each in word:
        is_mark = unicodedata.category(each).startswith("M")
        if letters and (is_mark or unicodedata.combining(letters[-1][-1]) == _VIRAMA):
            letters[-1] += each
        else:
            letters.append(each)
    return letters
