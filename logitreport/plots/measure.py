"""The size of text in inches, found without drawing it."""

import re

from logitreport.document.wording import one_line
from logitreport.plots.theme import SMALL_FONT_SIZE

_BOLD_WIDENING = 1.15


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
        for piece in [word] if text_width(word.lstrip(" "), size, bold) <= width else word:
            if lines[-1] and text_width(lines[-1] + piece, size, bold) > width:
                lines.append(piece.lstrip(" "))
            else:
                lines[-1] += piece
    return "\n".join(lines)
