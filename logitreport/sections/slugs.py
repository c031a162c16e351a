"""Stable names for the figures that belong to one variable."""

import re
import zlib

from logitreport.sections.context import Context


def _plain(name: str) -> str:
    return re.sub("[^a-z0-9]+", "-", name.lower()).strip("-")[:40]


def slug(context: Context, name: str) -> str:
    """Safe in a file name, and different for each variable."""
    plain = _plain(name)
    if plain and sum(_plain(other) == plain for other in context.variables) == 1:
        return plain
    return f"{plain}-{zlib.crc32(name.encode(errors='replace')):08x}".strip("-")
