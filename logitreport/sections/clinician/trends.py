"""Which way risk goes with a variable, where curves and interactions forbid a single answer."""

import math
from itertools import groupby
from typing import NamedTuple

import numpy as np

from logitreport.estimands.curves import grid_of
from logitreport.sample.groups import Group
from logitreport.estimands.odds_ratios import Comparison, at_value, differences, subgroup_p_value
from logitreport.sections.clinician import words
from logitreport.sections.context import Context
from logitreport.checks.verdicts import Direction, Estimate, Verdict, verdicts

Subgroup = tuple[tuple[str, Group], ...]
_MOST_SUBGROUPS = 4
_MOST_NAMED = 3
_MOST_STRETCHES = 4


class Stretch(NamedTuple):
    """A part of a variable's range over which the estimated risk moves one way."""

    start: float
    end: float
    direction: Direction


def lean(context: Context, ratio: Estimate) -> Direction:
    """An equation without intervals has only its estimates to go by."""
    if not context.has_intervals:
        ratio = Estimate(ratio.value, ratio.value, ratio.value)
    return ratio.against(1)


def direction_of(context: Context, verdict: Verdict) -> Direction:
    if context.has_intervals:
        return verdict.direction
    found = {lean(context, ratio) for _, ratio in verdict.ratios}
    return found.pop() if len(found) == 1 else "unclear"


def is_significant(context: Context, p_value: float) -> bool:
    return bool(p_value < 1 - context.fitted.options.level)


def is_linked(context: Context, name: str) -> bool:
    """As for analysts, the joint test comes first, so that no lucky contrast is singled out."""
    if not context.has_intervals:
        return True
    return is_significant(context, context.variable_tests["p_value"][name])


def differs_by_subgroup(context: Context, verdict: Verdict, *, whole: bool = False) -> bool:
    """Whether this comparison does or, with `whole`, any part of its variable."""
    first = verdict.ratios[0][0]
    p_value = context.ratios["interaction_p_value"].iloc[context.compared.index(first)]
    reverses = {"higher", "lower"} <= {ratio.against(1) for _, ratio in verdict.ratios}
    is_tested = is_significant(context, p_value)
    name = first.variable
    if is_tested and not whole and (len(verdicts(context, name)) > 1 or first.kind == "values"):
        # The joint test may owe everything to another comparison.
        own = subgroup_p_value(context.fitted, [each for each, _ in verdict.ratios])
        is_tested = is_significant(context, own)
    is_clear = reverses or is_tested or not context.has_intervals
    return bool(first.given) and is_clear


def subgroups_of(context: Context, name: str) -> list[Subgroup]:
    return list(dict.fromkeys(each.given for each in context.compared if each.variable == name))


def stretches(context: Context, name: str, given: Subgroup) -> list[Stretch]:
    """A stretch has a direction only if some two of its values clearly differ."""
    estimates, grid = context.fitted.estimates, grid_of(context.variables[name])
    compared = [Comparison(name, "values", at_value(x), at_value(grid[0]), given) for x in grid]
    columns, shifts = differences(context.fitted, compared)
    with np.errstate(invalid="ignore"):
        heights = np.where(
            estimates.estimable(columns), columns @ estimates.coefficients + shifts, np.nan
        )
        signs = np.nan_to_num(np.sign(np.diff(heights).round(10)))
    found, first = [], 0
    for sign, run in groupby(signs):
        last = first + len(list(run))
        points = np.unique(np.linspace(first, last, 9).round().astype(int))
        early, late = (points[each] for each in np.triu_indices(len(points), 1))
        is_clear = bool(sign)
        if sign and context.has_intervals:
            margins = estimates.critical * estimates.contrast_errors(columns[late] - columns[early])
            is_clear = bool((np.abs(heights[late] - heights[early]) > margins).any())
        way: Direction = "unclear" if not is_clear else "higher" if sign > 0 else "lower"
        found.append(Stretch(float(grid[first]), float(grid[last]), way))
        first = last
    return found


def _roughly(context: Context, name: str, x: float) -> str:
    """A turning point is known no better than to a fiftieth or so of the range."""
    spread = context.variables[name].spread
    assert spread is not None
    if spread.minimum < x < spread.maximum:
        x = round(x, -math.floor(math.log10((spread.maximum - spread.minimum) / 10)))
    return words.value(context, name, x)


def shape(context: Context, name: str) -> str:
    """A curved variable's rises and falls, in each subgroup if they differ."""
    variable, subgroups = context.variables[name], subgroups_of(context, name)
    if not subgroups or not variable.spread or variable.spread.minimum == variable.spread.maximum:
        return words.tell(context, "shape_unknown")
    said = [_depends(context, verdicts(context, name)[0], whole=True)] if subgroups[0] else []
    for given in subgroups if len(subgroups) <= _MOST_SUBGROUPS else ():
        found = stretches(context, name, given)
        clear = [
            (_roughly(context, name, start), _roughly(context, name, end), direction)
            for start, end, direction in found
            if direction != "unclear"
        ]
        if len(clear) > _MOST_STRETCHES:
            return words.tell(context, "shape_unknown")
        where = words.subgroup(context, given)
        said.append(words.tell(context, "shape", clear=clear, parts=len(found), where=where))
    return " ".join(map(words.capital, said))


def _depends(
    context: Context, verdict: Verdict, *, after_average: bool = False, whole: bool = False
) -> str:
    return words.tell(
        context,
        "depends",
        modifiers=context.names.variables(name for name, _ in verdict.ratios[0][0].given),
        clear=differs_by_subgroup(context, verdict, whole=whole),
        average=after_average,
    )


def variation(context: Context, verdict: Verdict, *, after_average: bool = False) -> str:
    """How a comparison differs between subgroups.

    They are set out only if the interaction is clear or there is no overall answer: one subgroup
    being clear and another not is no evidence that they differ.
    """
    if not verdict.ratios[0][0].given:
        return ""
    said = [_depends(context, verdict, after_average=after_average)]
    has_answer = verdict.absolute is not None or verdict.direction != "unclear"
    if has_answer and not differs_by_subgroup(context, verdict):
        return said[0]
    where: dict[Direction, list[str]] = {"higher": [], "lower": [], "unclear": []}
    for comparison, ratio in verdict.ratios:
        where[lean(context, ratio)].append(words.subgroup(context, comparison.given))
    for direction, places in where.items():
        if len(places) == len(verdict.ratios):
            places = [words.tell(context, "in_subgroups", which="all")]
        elif len(places) > _MOST_NAMED:
            places = [words.tell(context, "in_subgroups", which="some")]
        said += [link(context, verdict.comparison, direction, places)] if places else []
    return " ".join(said)


def link(
    context: Context, comparison: Comparison, direction: Direction, where: list[str] | None = None
) -> str:
    """Higher, lower or unclear, without numbers."""
    is_steady = comparison.kind == "per"
    text = words.tell(
        context,
        "link",
        variable=context.names.variable(comparison.variable),
        steady=is_steady,
        direction=direction,
        where=where,
        **({"high": "", "low": ""} if is_steady else words.sides(context, comparison)),
    )
    return words.capital(text)
