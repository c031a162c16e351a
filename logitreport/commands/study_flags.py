"""Reads the flags of a study, whose values are formula text and may hold commas or signs."""

import re
from collections.abc import Callable
from typing import Any

from logitreport.errors import OptionError


def _terms(text: str) -> list[str]:
    """Splits at the commas that are outside brackets and quotes."""
    terms, depth = [""], 0
    for token in re.findall(r""""[^"]*"|'[^']*'|`[^`]*`|.""", text, re.S):
        depth += (token == "(") - (token == ")")
        if token == "," and not depth:
            terms.append("")
        else:
            terms[-1] += token
    return [each.strip() for each in terms if each.strip()]


def terms(texts: list[str], flag: str) -> list[str]:
    return [term for text in texts for term in _terms(text)]


def adjustments(texts: list[str], flag: str) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for name, sign, variables in (text.partition("=") for text in texts):
        if not (sign and name.strip()):
            raise OptionError(f'{flag} takes NAME=A,B, or NAME= for a crude model, not "{name}".')
        found.setdefault(name.strip(), []).extend(_terms(variables))
    return found


def changes(texts: list[str], flag: str, read: Callable[[str, list[str]], Any]) -> dict[str, Any]:
    """`read` takes an option's name and its texts, as that option's own flag would."""
    given: dict[str, dict[str, list[str]]] = {}
    for text in texts:
        if not (match := re.fullmatch(r"(.+?)\[([\w-]+)\]=(.*)", text.strip(), re.S)):
            raise OptionError(
                f'{flag} takes NAME[OPTION]=VALUE, as in "Under 65[subset]=age < 65", not "{text}".'
            )
        option = match[2].replace("-", "_")
        given.setdefault(match[1].strip(), {}).setdefault(option, []).append(match[3].strip())
    return {name: {key: read(key, own[key]) for key in own} for name, own in given.items()}
