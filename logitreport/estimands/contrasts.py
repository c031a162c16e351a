"""Chooses the two profiles that each odds ratio compares, and the subgroups in which it does."""

import itertools
import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from logitreport.data.table import Floats, Numbers, Table
from logitreport.errors import OptionError
from logitreport.estimands.predictions import encoded, refuse_undefined
from logitreport.estimands.profiles import table_of
from logitreport.estimators.fit import Fit
from logitreport.formula.design import Design
from logitreport.formula.evaluate import evaluate
from logitreport.options import ContrastOptions
from logitreport.sample.groups import Group
from logitreport.sample.variables import Variable, modifiers, variable_named

_MOST_SUBGROUPS = 24
Subgroup = tuple[tuple[str, Group], ...]


class Contrast(NamedTuple):
    variable: str
    kind: Literal["groups", "per", "step", "values"]
    high: Group
    low: Group
    """For "per", the label of `high` is the unit. A "step" is one category of a trend."""
    given: Subgroup = ()

    @property
    def overall(self) -> "Contrast":
        return self._replace(given=())

    @property
    def steady(self) -> bool:
        """Whether the same odds ratio holds all along the variable."""
        return self.kind in ("per", "step")

    @property
    def unit(self) -> float:
        """The step of a contrast of the kind "per"."""
        return float(self.high.value or 1)

    @property
    def label(self) -> str:
        high = "category" if self.kind == "step" else self.high.label
        return f"per {high}" if self.steady else f"{high} vs {self.low.label}"


def at_value(value: float) -> Group:
    digits = 12 if abs(value) >= 1e5 else 6
    return Group(f"{value + 0.0:.{digits}g}", value)


def readable_unit(variable: Variable) -> float:
    """The power of ten that is at most two standard deviations."""
    spread = variable.spread
    if spread is None or not spread.sd > 0:
        return 1.0
    unit = 10.0 ** math.floor(math.log10(2 * spread.sd))
    return max(unit, 1.0) if spread.whole else unit


def quartile_pair(variable: Variable) -> tuple[float, ...]:
    """Gives the quartiles, or what stands in for them where they tie, if either is known."""
    spread = variable.spread
    return variable.untied or ((spread.lower_quartile, spread.upper_quartile) if spread else ())


def compared_groups(variable: Variable, options: ContrastOptions) -> Sequence[Group]:
    """Gives its groups, or else the values in `at` or its quartiles. The reference is first."""
    values = options.at.get(variable.name, quartile_pair(variable))
    return variable.groups or [*map(at_value, values)]


def strata(variable: Variable) -> Sequence[Group]:
    """The values of a variable within which another's odds ratio is given."""
    if variable.groups or variable.spread is None:
        return variable.groups
    spread = variable.spread
    quartiles = dict.fromkeys((spread.lower_quartile, spread.median, spread.upper_quartile))
    is_between = spread.whole and variable.untied and not all(x % 1 == 0 for x in quartiles)
    values = quartile_pair(variable) if is_between or len(quartiles) == 1 else quartiles
    return [*map(at_value, values)]


def check_choices(fit: Fit, options: ContrastOptions) -> None:
    for name in options.per:
        if variable_named(fit.variables, name, "per").kind != "affine" or name in options.at:
            raise OptionError(
                f'per: "{name}" has no single odds ratio per unit, or is in at as well. For a '
                f'continuous variable, choose the values to compare: at={{"{name}": [low, high]}}.'
            )
    for name, values in options.at.items():
        if not variable_named(fit.variables, name, "at").continuous or len(set(values)) != max(
            len(values), 2
        ):
            raise OptionError(
                f'at: "{name}" must be a continuous variable, with two or more different values. '
                "The first is the reference."
            )
        refuse_undefined(fit, table_of(fit, [{name: value} for value in values]))


def trend_scores(design: Design, variable: Variable) -> dict[Group, float]:
    """Gives each group's number, if the model has one slope for evenly numbered groups."""
    own = (x for x in (*design.predictors, *design.offsets) if variable.name in x.variables)
    groups, (first, *others) = variable.groups, own
    if len(groups) < 3 or others or first.levels or first.basis or len(first.variables) > 1:
        return {}
    column = variable.column([group.value for group in groups])
    codes = evaluate(first.expression, Table({variable.name: column}, np.arange(len(groups))))
    if not isinstance(codes, Numbers):
        return {}
    gaps = np.diff(codes.values) * np.sign(codes.values[-1] - codes.values[0])
    # A category that is empty leaves a gap in the numbers.
    is_even = np.allclose(gaps, gaps[0]) or {1} <= set(gaps) <= {1, 2}
    return dict(zip(groups, codes.values.tolist(), strict=True)) if is_even else {}


def pairs(design: Design, variable: Variable, options: ContrastOptions) -> list[Contrast]:
    name = variable.name
    if scores := trend_scores(design, variable):
        low = int(np.abs(np.diff([*scores.values()])).argmin())
        return [Contrast(name, "step", variable.groups[low + 1], variable.groups[low])]
    if variable.groups:
        return [Contrast(name, "groups", each, variable.groups[0]) for each in variable.groups[1:]]
    if variable.kind == "affine" and name not in options.at:
        unit = options.per.get(name, readable_unit(variable))
        # Any two values give the same slope, and 0 and the unit add no rounding.
        return [Contrast(name, "per", Group(f"{unit:,.12g}", unit), at_value(0.0))]
    values = compared_groups(variable, options)
    return [Contrast(name, "values", each, values[0]) for each in values[1:] if variable.continuous]


def _subgroups(fit: Fit, name: str, options: ContrastOptions) -> list[Subgroup]:
    known = fit.variables
    chosen = {other: [*map(at_value, values)] for other, values in options.at.items()}
    choices = [
        [(other, group) for group in chosen.get(other) or strata(known[other])]
        for other in modifiers(fit.design, name)
    ]
    if len(choices) < 2 or math.prod(map(len, choices)) <= _MOST_SUBGROUPS:
        return list(itertools.product(*choices))
    # Too many to cross, so each varies in turn, the others at their first or middle value.
    base = [each[0 if known[each[0][0]].groups else len(each) // 2] for each in choices]
    varied = (
        (*base[:index], choice, *base[index + 1 :])
        for index, each in enumerate(choices)
        for choice in each
    )
    return list(dict.fromkeys(varied))


def contrasts(fit: Fit, options: ContrastOptions) -> list[Contrast]:
    check_choices(fit, options)
    return [
        pair._replace(given=given)
        for name, variable in fit.variables.items()
        for given in _subgroups(fit, name, options)
        for pair in pairs(fit.design, variable, options)
    ]


def differences(fit: Fit, compared: Sequence[Contrast]) -> tuple[Floats, Floats]:
    """Gives each contrast's difference in the design's columns, and in the offset."""
    design = fit.design
    columns, shifts = np.zeros((len(compared), design.width)), np.zeros(len(compared))
    profiles = [
        {name: group.value for name, group in (*each.given, (each.variable, side))}
        for each in compared
        for side in (each.high, each.low)
    ]
    table = table_of(fit, profiles)
    rows, offset = encoded(fit, table)
    for index, each in enumerate(compared):
        # Other terms cancel, even those whose variables have no typical value.
        used = [column for term in design.terms_using(each.variable) for column in term.columns]
        columns[index, used] = rows[2 * index, used] - rows[2 * index + 1, used]
        if any(each.variable in o.variables for o in design.offsets):
            shifts[index] = offset[2 * index] - offset[2 * index + 1]
    return columns, shifts


def along(
    fit: Fit, name: str, grid: Floats, reference: float, given: Subgroup
) -> tuple[Floats, Floats]:
    """Gives the `differences` of each value of a variable from `reference`."""
    low = at_value(reference)
    return differences(fit, [Contrast(name, "values", at_value(x), low, given) for x in grid])


def contrasts_of(fit: Fit, name: str, options: ContrastOptions) -> list[Contrast]:
    own = pairs(fit.design, fit.variables[name], options)
    return [each._replace(given=given) for given in _subgroups(fit, name, options) for each in own]
