"""Find installed fonts for a label's script. Importing this module loads matplotlib."""

import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from matplotlib import font_manager, ft2font

from logitreport.errors import OutputError

# It comes with matplotlib, so text is measured alike on every machine.
FONT = "DejaVu Sans"
_CAN_SHAPE = hasattr(ft2font, "__libraqm_version__")
_WITHOUT_FONTS = "Or save as .html or .svg, whose reader draws the text."


def families_for(text: str) -> list[str]:
    """Ours, and then those that the text needs."""
    return list(dict.fromkeys([FONT, *filter(None, map(_family_with, _glyphs(text)))]))


def require_drawable(text: str) -> None:
    """Refuses text that would come out as boxes, or as letters unjoined or out of order."""
    for character in _glyphs(text):
        named = f"U+{ord(character):04X} {unicodedata.name(character, '')}".strip()
        if _needs_shaping(character) and not _CAN_SHAPE:
            raise OutputError(
                f'Cannot draw "{text}" in a figure: its script ({named}) needs matplotlib 3.11 or '
                f"later. Run: pip install --upgrade matplotlib. {_WITHOUT_FONTS}"
            )
        if not _family_with(character):
            raise OutputError(
                f'Cannot draw "{text}" in a figure: no installed font has "{character}" ({named}). '
                "Install one for its script, such as Noto Sans (on Debian, fonts-noto-core and "
                f"fonts-noto-cjk), and start Python again. {_WITHOUT_FONTS}"
            )


def _glyphs(text: str) -> Iterator[str]:
    """The characters that leave a mark, and that a font might lack."""
    for each in text:
        is_selector = "\ufe00" <= each <= "\ufe0f"
        if not (each.isascii() or is_selector or unicodedata.category(each) in ("Cf", "Zs")):
            yield each


def _needs_shaping(character: str) -> bool:
    """Whether it is written from right to left, or is of an Indian or South-East Asian script."""
    is_brahmic = "\u0900" <= character <= "\u109f" or "\u1780" <= character <= "\u17ff"
    return is_brahmic or unicodedata.bidirectional(character) in ("R", "AL")


@cache
def _family_with(character: str) -> str | None:
    for family in _families():
        with suppress(OSError, RuntimeError, ValueError):  # Removed or damaged since it was listed.
            wanted = font_manager.FontProperties(family=[family], style="normal", weight="normal")
            font = font_manager.get_font(font_manager.findfont(wanted, fallback_to_default=False))
            if font.get_char_index(ord(character)) and (
                not _needs_shaping(character) or _has_shaping_rules(font.fname)
            ):
                return family
    return None


@cache
def _has_shaping_rules(file: str) -> bool:
    """Fonts of last resort, such as Unifont, have a script's letters but cannot join them."""
    from fontTools.ttLib import TTFont

    with TTFont(file, fontNumber=0, lazy=True) as font:
        return "GSUB" in font or "morx" in font


def _families() -> Iterator[str]:
    yield FONT
    yield from _installed_families()


@cache
def _installed_families() -> list[str]:
    """The sans-serif ones come first, in a fixed order."""
    manager = font_manager.fontManager
    # matplotlib lists the fonts once, on its first run, and would miss any installed since.
    for file in sorted(set(font_manager.findSystemFonts()) - {f.fname for f in manager.ttflist}):
        with suppress(OSError, RuntimeError, ValueError):  # Such as a font of bitmaps.
            manager.addfont(file)
    names = {font.name for font in manager.ttflist if font.style == "normal"}
    # Last Resort has a box for every character, and TeX's fonts have symbols in letters' places.
    usable = (name for name in names if not name.replace(" ", "").startswith(("LastResort", "cm")))
    return sorted(usable, key=lambda name: ("Sans" not in name, name))
