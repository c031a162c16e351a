"""What the clinician's page shows of each variable: its numbers by level, and which way they go."""

import math
import re
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from logitreport.checks.verdicts import Conclusion
from logitreport.estimands.by_level import LIMITS, MOST_ROWS, nearest_quartiles
from logitreport.estimands.contrasts import at_value
from logitreport.estimators.estimates import Estimate
from logitreport.formula.syntax import Scalar
from logitreport.results.profiles import ProfileSet
from logitreport.results.report import Results
from logitreport.results.scales import along_scale, is_graded, places
from logitreport.sample.groups import Group
from logitreport.sample.variables import Variable, modifiers

Trend = Literal["higher", "lower", "varies", "unclear", "unknown"]
"""The first two say what higher values go with. "unknown" has no estimates to compare."""

_FEWEST_QUOTED, _MOST_QUOTED = 30, 3
"""A headline's least people in a group, and its most groups."""
_MOST_UNCUT = MOST_ROWS + 2
_NUMBERED = re.compile(r"\d|[^\W\d]* ?(?:\d|[IVX]+)[a-cA-C]{0,2}$")
"""Labels such as 1st, T1c and Stage II, which their own order suits."""
_UNKNOWN = {"unknown", "not known", "don't know", "missing", "refused", "not recorded", "nk"}
_UNKNOWN |= {"desconocido", "sin dato", "unbekannt", "keine angabe"}


class Cell(NamedTuple):
    estimate: Estimate
    too_few: bool
    reference: bool

    @property
    def known(self) -> bool:
        return math.isfinite(self.estimate.value)


class Panel(NamedTuple):
    """One variable's numbers down the rows. In a grid, a second variable runs across."""

    names: tuple[str, ...]
    rows: dict[Group, list[Cell]]
    columns: tuple[Group, ...] = ()
    omitted: int = 0
    """How many rows of a long list were left out."""
    by_size: bool = False
    """The rows go from the lowest estimate to the highest, so any left out lie in the middle."""

    @property
    def known(self) -> dict[Group, Estimate]:
        """The estimates of the first column."""
        return {group: cells[0].estimate for group, cells in self.rows.items() if cells[0].known}


def _holds(reach: Scalar | tuple[float, float], value: Scalar) -> bool:
    if isinstance(reach, tuple):
        return isinstance(value, float) and reach[0] < value < reach[1]
    return value == reach


class Factors:
    def __init__(self, results: Results) -> None:
        self._results, self._variables = results, results.variables

    @cached_property
    def are_risks(self) -> bool:
        """Otherwise the numbers are odds ratios."""
        return self._results.info.has("risks") and "odds_ratio" not in set(
            self._results.by_level["measure"]
        )

    @cached_property
    def are_averages(self) -> bool:
        """Otherwise any risks are those of a typical person."""
        return "risk" in set(self._results.by_level["measure"])

    @cached_property
    def _panels(self) -> dict[tuple[str, ...], Panel]:
        def group(name: str, place: float) -> Group:
            groups = self._variables[name].groups
            return groups[int(place)] if groups else at_value(place)

        found: dict[tuple[str, ...], dict[Group, dict[Group, Cell]]] = {}
        for row in self._results.by_level.to_dict("records"):
            name, other = row["variable"], row["other"]
            own = found.setdefault((name, other) if other else (name,), {})
            column = group(other or name, row["other_value"])
            cell = Cell(Estimate(*(row[each] for each in LIMITS)), row["too_few"], row["reference"])
            own.setdefault(group(name, row["value"]), {})[column] = cell
        return {names: self._laid_out(names, cells) for names, cells in found.items()}

    def _laid_out(self, names: tuple[str, ...], cells: dict[Group, dict[Group, Cell]]) -> Panel:
        variable, columns = self._variables[names[0]], list(next(iter(cells.values())))
        columns = along_scale(self._variables[names[-1]], columns) if names[1:] else columns
        rows = {x: [cells[x][y] for y in columns] for x in along_scale(variable, list(cells))}
        order = list(rows)
        is_numbered = all(_NUMBERED.match(each.label) for each in order)
        is_named = variable.holds == "text" and not (variable.order or is_numbered or names[1:])
        # A trial's arms have one order all down the page, with the reference first.
        if self._results.options.randomised and self._results.options.exposure == names[0]:
            order, is_named = list(cells) if is_named else order, False
        is_long, has_order = len(order) > _MOST_UNCUT, bool(places(variable, order))
        if by_size := (is_long or (is_named and len(order) > 2)) and not has_order:
            # Names have no order of their own, so they go by size.
            order.sort(key=lambda x: rows[x][0].estimate.value if rows[x][0].known else math.inf)
        if is_long:
            order, half = [each for each in order if rows[each][0].known], MOST_ROWS // 2
            spaced = np.linspace(0, len(order) - 1, min(MOST_ROWS, len(order))).round().astype(int)
            kept = order[:half] + order[-half:] if by_size else [order[k] for k in spaced]
            order = [each for each in order if each in kept or rows[each][0].reference]
        shown, across = {each: rows[each] for each in order}, tuple(columns) if names[1:] else ()
        return Panel(names, shown, across, len(rows) - len(shown), by_size)

    def listed(self, name: str) -> list[Group]:
        """Gives all of a variable's groups, in the order of its bars if those have them all."""
        variable, panel = self._variables[name], self.single(name)
        return list(panel.rows) if panel and not panel.omitted else list(variable.groups)

    def single(self, name: str) -> Panel | None:
        return self._panels.get((name,))

    @cached_property
    def grids(self) -> list[Panel]:
        """Risks are crossed where the interaction is clear. Odds ratios have no average to show."""

        def is_wanted(panel: Panel) -> bool:
            cells = [cell for row in panel.rows.values() for cell in row]
            if not self.are_risks:
                is_linked = any(self._results.verdict(name).linked for name in panel.names)
                return is_linked and any(cell.reference and cell.known for cell in cells)
            differing = [name for name in panel.names if self.differs(name)]
            # The test is of all of a variable's interactions, so it may owe nothing to this one.
            is_only = any(len(self.modifiers(name)) == 1 for name in differing)
            return (is_only or len(differing) == 2) and any(cell.known for cell in cells)

        return [each for each in self._panels.values() if each.columns and is_wanted(each)]

    def modifiers(self, name: str) -> tuple[str, ...]:
        return modifiers(self._results.info.design, name)

    def differs(self, name: str) -> bool:
        """Among many subgroups two may go opposite ways by chance, so some test must agree."""
        verdict, level = self._results.verdict(name), self._results.info.options.level
        p_values = (each.ratios[0].interaction_p_value for each in verdict.conclusions)
        return verdict.differs and (verdict.linked or any(p < 1 - level for p in p_values))

    def depends_on(self, name: str) -> list[str]:
        """Lists what a variable's link clearly depends on or, failing that, may depend on."""
        crossed = (each.names for each in self.grids if name in each.names and self.differs(name))
        return [x for pair in crossed for x in pair if x != name] or list(self.modifiers(name))

    def strength(self, panel: Panel) -> float:
        """How far apart a panel's numbers lie."""
        values = [cell.estimate.value for row in panel.rows.values() for cell in row if cell.known]
        with np.errstate(divide="ignore"):
            return float(np.ptp(values if self.are_risks else np.log(values))) if values else 0.0

    def trend(self, name: str) -> Trend:
        variable, verdict = self._variables[name], self._results.verdict(name)
        panel, found = self.single(name), verdict.conclusions
        sizes = np.array([each.value for each in panel.known.values()] if panel else [])
        if len(sizes) < 2 if panel else not any(each.estimable for each in found):
            return "unknown"
        is_simple = len(found) == 1 and not found[0].modifiers and variable.kind != "curved"
        if self._results.info.has("intervals"):
            is_linked = verdict.linked or self.differs(name)
            if found[0].direction == "unclear" if is_simple else not is_linked:
                return "unclear"
        elif panel and not np.ptp(sizes) and not self.modifiers(name):
            return "unknown"
        # Each odds ratio that is clear votes for the way that the risk goes along the scale.
        votes = set()
        ratios = [x for each in found for x in each.estimable] if is_graded(variable) else []
        own = places(variable, [y for x in ratios for y in (x.contrast.high, x.contrast.low)])
        for contrast, _, direction, *_ in ratios:
            if direction != "unclear":
                high, low = own.get(contrast.high, ()), own.get(contrast.low, ())
                is_upward = contrast.kind in ("per", "fold") or high > low
                votes.add(1 if (direction == "higher") == is_upward else -1)
        if len(votes) != 1 or len(variable.groups) == 2 or variable.can_be_missing:
            return "varies"
        sign = votes.pop()
        if panel is None:
            is_steady = variable.kind == "affine"
        else:
            is_steady = bool((sign * np.diff(sizes) >= -0.02 * np.ptp(sizes)).all())
            is_steady &= all(sign * change >= 0 for change in self._changes(name))
        return "varies" if not is_steady else "higher" if sign > 0 else "lower"

    def is_clear(self, name: str) -> bool:
        return self.trend(name) not in ("unclear", "unknown")

    def is_in_doubt(self, found: Conclusion) -> bool:
        """Of several comparisons one may be clear by luck, so the joint test must agree."""
        name = found.contrast.variable
        is_one_of_many = len(self._variables[name].groups) > 2
        return found.direction == "unclear" or (is_one_of_many and self.trend(name) == "unclear")

    @cached_property
    def thin_cells(self) -> list[dict[str, Scalar | tuple[float, float]]]:
        """The grids' cells with too few people. Each reaches halfway to the next value."""

        def reach(name: str, groups: Sequence[Group], group: Group) -> Scalar | tuple[float, float]:
            if not self._variables[name].continuous:
                return group.value
            values, place = [float(x.value or 0) for x in groups], groups.index(group)
            edges = [-math.inf, *((a + b) / 2 for a, b in pairwise(values)), math.inf]
            return edges[place], edges[place + 1]

        if not any(map(self.modifiers, self._variables)):
            return []  # This spares a calculator the passes over the rows.
        return [
            {
                panel.names[0]: reach(panel.names[0], list(panel.rows), row),
                panel.names[1]: reach(panel.names[1], panel.columns, column),
            }
            for panel in self.grids
            for row, cells in panel.rows.items()
            for column, cell in zip(panel.columns, cells, strict=True)
            if cell.too_few
        ]

    @cached_property
    def _studied(self) -> dict[str, tuple[float, ...]]:
        known = self._results.known_range
        return {name: each.studied for name, each in self._variables.items() if known(name)}

    def is_rare(self, name: str, value: Scalar) -> bool:
        """Whether few people or none had a measurement as far out as this."""
        ends = self._studied.get(name)
        return bool(ends and isinstance(value, float) and not ends[0] <= value <= ends[1])

    def are_unusual(self, people: ProfileSet) -> list[bool]:
        """Says whom the calculator would caution against."""
        support = self._results.model.support
        far = support.is_unusual(people.table) if support else np.zeros(len(people.values), bool)
        return [
            bool(is_far)
            or any(self.is_rare(*each) for each in person.items())
            or any(all(_holds(x, person[k]) for k, x in cell.items()) for cell in self.thin_cells)
            for is_far, person in zip(far, people.values, strict=True)
        ]

    def is_unknown(self, name: str, group: Group) -> bool:
        """Whether a group is only those whose value was not recorded."""
        label = self._results.options.level_labels.get(name, {}).get(group.label, group.label)
        return group.value is None or label.lower() in _UNKNOWN

    def _changes(self, name: str) -> list[float]:
        """Gives the change from a variable's first value to its last, in each line of its grids."""
        changes = []
        for names, panel in self._panels.items():
            if panel.columns and name in names:
                rows = list(panel.rows.values())
                for line in rows if name == names[1] else zip(*rows, strict=True):
                    known = [cell.estimate.value for cell in line if cell.known]
                    changes += [known[-1] - known[0]] if known else []
        return changes

    def _usual_pair(self, variable: Variable, known: dict[Group, Estimate]) -> list[Group]:
        """Picks values near the quartiles, or further out until the overall rate lies between."""
        values, rate = list(known), self._results.model.event_rate
        first, last = map(values.index, nearest_quartiles(variable, values))
        if rate and self.are_averages and self.is_clear(variable.name):
            sign = np.sign(known[values[last]].value - known[values[first]].value)
            gaps = [sign * (each.value - rate) for each in known.values()]
            last = next((k for k in range(last, len(gaps)) if gaps[k] >= 0), last)
            first = next((k for k in range(first, -1, -1) if gaps[k] <= 0), first)
        return [values[first], values[last]]

    def _extremes(self, name: str, known: dict[Group, Estimate]) -> list[Group]:
        """Picks the lowest and the highest, and whatever is needed to read them rightly."""
        # The smallest groups often have the most extreme estimates, by chance alone.
        sizes, values = self._results.group_sizes(name), list(known)
        large = [each for each in known if sizes.get(each, math.inf) >= _FEWEST_QUOTED]
        ranked = sorted(large if large[1:] else known, key=lambda each: known[each].value)
        real = [each for each in ranked if not self.is_unknown(name, each)] or ranked
        # A curve that turns would read as going one way, without both its ends.
        more = (values[0], values[-1]) if self._variables[name].continuous else (real[0], real[-1])
        extremes = {ranked[0], ranked[-1]}
        chosen = wider if len(wider := extremes | {*more}) == _MOST_QUOTED else extremes
        return [each for each in known if each in chosen]

    def quoted(self, name: str) -> list[tuple[Group, Estimate]]:
        """Picks the values for a headline. Of odds ratios, the first is the reference."""
        variable, panel = self._variables[name], self.single(name)
        if panel is None or len(known := panel.known) < 2:
            return []
        chosen, trend = list(known), self.trend(name)
        if variable.continuous and name not in self._results.options.at:
            thin = [cell[name] for cell in self.thin_cells if name in cell]
            sound = {x: y for x, y in known.items() if not any(_holds(z, x.value) for z in thin)}
            own = sound if len(sound) > 2 else known
            is_steady = trend != "varies"
            chosen = self._usual_pair(variable, own) if is_steady else self._extremes(name, own)
        elif len(chosen) > _MOST_QUOTED:
            chosen = self._extremes(name, known)
        if not self.are_risks:
            references = [each for each in known if panel.rows[each][0].reference]
            others = [each for each in chosen if each not in references]
            if trend != "unclear" and self._results.info.has("intervals"):
                # An unclear ratio would seem to take back the sentence before it.
                clear = [
                    x for x in known if x not in references and known[x].against(1) != "unclear"
                ]
                others = [each for each in others if each in clear] or clear
            others.sort(key=lambda each: abs(np.log(known[each].value + 1e-300)))
            chosen = [*references, others[-1]] if references and others else []
        return [(each, known[each]) for each in chosen]

    def reverses_counts(self, name: str) -> bool:
        """Whether the group with the highest estimate had a lower rate than the lowest one."""
        panel, counts = self.single(name), (self._results.model.group_counts or {}).get(name)
        if not (
            panel and counts and len(known := panel.known) > 1 and self._results.predictors[1:]
        ):
            return False
        ranked = sorted(known, key=lambda each: known[each].value)
        low, high = (self._variables[name].groups.index(ranked[end]) for end in (0, -1))
        return bool(
            counts.events[high] * counts.sizes[low] < counts.events[low] * counts.sizes[high]
        )
