"""Where a variable's groups lie along a scale, as far as their values or labels tell."""

import math
import re
from collections.abc import Sequence

from logitreport.sample.groups import Group
from logitreport.sample.variables import Variable

Place = tuple[float, bool]
_NUMBER = r"-?\d+(?:,\d{3})*(?:\.\d+)?"
_RANGE = re.compile(rf"[<>≤≥(\[]=? ?\W?{_NUMBER}|\W?{_NUMBER} ?(?:\+|(?:[-–]|to) ?\W?\d)")
_BELOW = "under|below|less|fewer|up|hasta|menos|bis|unter"
_BOUNDS = rf"{_BELOW}|than|to|over|above|or|and|more|older|inf|de|más|o|a|über|ab|oder|mehr"
_NOTHING = ("none", "never", "no")


def _written_places(variable: Variable) -> dict[Group, Place]:
    """Reads ranges such as 20-39. Labels in different units, such as days and weeks, are none."""
    found, units = {}, set()
    for group in variable.groups:
        label = group.label.lower()
        # The comma of (100,200] parts two numbers.
        if first := re.search(_NUMBER, re.sub(r"^([(\[][^,]*),.*", r"\1", label)):
            is_below = re.match(rf"[<≤]|(?:{_BELOW})\b", label)
            found[group] = float(first[0].replace(",", "")), not is_below
            words = (x for x in re.findall(r"[^\W\d_]+", label) if not re.fullmatch(_BOUNDS, x))
            units.add(" ".join(each.removesuffix("s") for each in words))
    has_ranges = variable.holds == "text" and any(_RANGE.match(each.label) for each in found)
    is_plain = len(units - {""}) < 2 and len({*found.values()}) == len(found)
    return found if has_ranges and is_plain and 2 * len(found) > len(variable.groups) else {}


def places(variable: Variable, groups: Sequence[Group]) -> dict[Group, Place]:
    """Gives the groups that have a place. Names, and numbers that may be codes, have none."""
    if variable.kind == "categorical":
        return _written_places(variable)
    return {x: (math.inf if x.value is None else float(x.value), True) for x in groups}


def is_graded(variable: Variable) -> bool:
    return len(places(variable, variable.groups)) == len(variable.groups)


def along_scale(variable: Variable, groups: Sequence[Group]) -> list[Group]:
    """Puts groups along their scale, between "none" and any other names."""
    levels, found = [*variable.levels, None], places(variable, groups)
    is_chosen = list(variable.order) != sorted(variable.order)
    if is_chosen and not is_graded(variable):
        found = {}

    def place(group: Group) -> tuple[float, float]:
        is_first = found and group.label.lower() in _NOTHING
        return found.get(group) or (-math.inf if is_first else math.inf, levels.index(group.value))

    return sorted(groups, key=place)
