"""Odds ratios by variable. Each is a contrast between two profiles."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from logitreport.analysis.fitted import Fitted
from logitreport.analysis.groups import Group
from logitreport.analysis.predictions import exponentiated, refuse_undefined
from logitreport.analysis.profiles import extrapolation, table_of
from logitreport.analysis.variables import Variable, modifiers, variable_named, variables
from logitreport.data.table import Floats
from logitreport.errors import OptionError
from logitreport.findings import Finding
from logitreport.formula.encode import encode, offset_of
from logitreport.formula.syntax import Scalar
from logitreport.options import ComparisonOptions

_MOST_SUBGROUPS = 24
_MOST_PROBED_CELLS = 4_000_000


class Comparison(NamedTuple):
    variable: str
    kind: Literal["groups", "per", "values"]
    high: Group
    low: Group
    """For "per", the label of `high` is the unit."""
    given: tuple[tuple[str, Group], ...] = ()

    @property
    def label(self) -> str:
        return (
            f"per {self.high.label}"
            if self.kind == "per"
            else f"{self.high.label} vs {self.low.label}"
        )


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
    """The quartiles or, where they tie, the range; nothing if neither is known."""
    if (spread := variable.spread) is None:
        return ()
    quartiles = (spread.lower_quartile, spread.upper_quartile)
    tied = variable.flat_middle or quartiles[0] == quartiles[1]
    return (spread.minimum, spread.maximum) if tied else quartiles


def strata(variable: Variable) -> Sequence[Group]:
    """The values of a variable within which another's odds ratio is given."""
    if variable.groups or variable.spread is None:
        return variable.groups
    spread = variable.spread
    quartiles = dict.fromkeys((spread.lower_quartile, spread.median, spread.upper_quartile))
    return [
        at_value(value) for value in (quartiles if len(quartiles) > 1 else quartile_pair(variable))
    ]


def check_choices(fitted: Fitted, options: ComparisonOptions) -> None:
    for name in options.per:
        if variable_named(fitted, name, "per").kind != "affine" or name in options.at:
            raise OptionError(
                f'per: "{name}" has no single odds ratio per unit, or is in at as well. For a '
                f'continuous variable, choose the values to compare: at={{"{name}": [low, high]}}.'
            )
    for name, values in options.at.items():
        if not variable_named(fitted, name, "at").continuous or len(set(values)) != max(
            len(values), 2
        ):
            raise OptionError(
                f'at: "{name}" must be a continuous variable, with two or more different values. '
                "The first is the reference."
            )
        refuse_undefined(fitted, table_of(fitted, [{name: value} for value in values]))


def beyond_the_data(
    fitted: Fitted, at: Mapping[str, Sequence[float]], profiles: Sequence[Mapping[str, Scalar]] = ()
) -> tuple[Finding, ...]:
    """One finding for all the values, compared or in profiles, that lie outside the data."""
    asked = [*profiles, *({name: x} for name, values in at.items() for x in values)]
    return extrapolation(fitted, table_of(fitted, asked)) if asked else ()


def pairs(variable: Variable, options: ComparisonOptions) -> list[Comparison]:
    name = variable.name
    if variable.groups:
        return [
            Comparison(name, "groups", each, variable.groups[0]) for each in variable.groups[1:]
        ]
    if variable.kind == "affine" and name not in options.at:
        unit = options.per.get(name, readable_unit(variable))
        # Any two values give the same slope, and 0 and the unit add no rounding.
        return [Comparison(name, "per", Group(f"{unit:,.12g}", unit), at_value(0.0))]
    values = [at_value(v) for v in options.at.get(name, quartile_pair(variable))]
    return [
        Comparison(name, "values", each, values[0]) for each in values[1:] if variable.continuous
    ]


def _subgroups(
    fitted: Fitted, name: str, options: ComparisonOptions
) -> list[tuple[tuple[str, Group], ...]]:
    known = variables(fitted)
    choices = [
        [
            (other, group)
            for group in ([*map(at_value, options.at.get(other, ()))] or strata(known[other]))
        ]
        for other in modifiers(fitted.design, name)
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


def comparisons(fitted: Fitted, options: ComparisonOptions) -> list[Comparison]:
    check_choices(fitted, options)
    return [
        pair._replace(given=given)
        for name, variable in variables(fitted).items()
        for given in _subgroups(fitted, name, options)
        for pair in pairs(variable, options)
    ]


def differences(fitted: Fitted, compared: Sequence[Comparison]) -> tuple[Floats, Floats]:
    """Each comparison's difference in the design's columns, and in the offset."""
    design = fitted.design
    columns, shifts = np.zeros((len(compared), design.width)), np.zeros(len(compared))
    profiles = [
        {name: group.value for name, group in (*each.given, (each.variable, side))}
        for each in compared
        for side in (each.high, each.low)
    ]
    table = table_of(fitted, profiles)
    rows, offset = encode(design.terms, table).to_array(), offset_of(design, table)
    for index, each in enumerate(compared):
        # Other terms cancel, even those whose variables have no typical value.
        used = [column for term in design.terms_using(each.variable) for column in term.columns]
        columns[index, used] = rows[2 * index, used] - rows[2 * index + 1, used]
        if offset is not None and any(each.variable in o.variables for o in design.offsets):
            shifts[index] = offset[2 * index] - offset[2 * index + 1]
    return columns, shifts


def _probes(fitted: Fitted, name: str) -> Sequence[Group]:
    """Enough values of a variable to show every way in which its columns vary."""
    variable = variables(fitted)[name]
    if variable.groups or variable.spread is None:
        return variable.groups
    widths = [len(p.fields(True)) for p in fitted.design.predictors if name in p.variables]
    count = 2 if variable.kind == "affine" else 3 * sum(widths) + 2
    return [*map(at_value, np.interp(np.linspace(0, 4, count), range(5), variable.spread[:5]))]


def _probed_subgroups(fitted: Fitted, name: str) -> list[tuple[tuple[str, Group], ...]]:
    """Every mix of the probes of the variables that modify this one, unless they are too many."""
    design, own = fitted.design, _probes(fitted, name)
    others = [[(n, group) for group in _probes(fitted, n)] for n in modifiers(design, name)]
    cells = math.prod(map(len, [own, *others, design.column_names]))
    return list(itertools.product(*others)) if len(own) > 1 and cells < _MOST_PROBED_CELLS else []


def no_effect(fitted: Fitted, name: str) -> Floats:
    """The restriction under which every odds ratio of this variable is 1.

    Its rows are contrasts as they stand, so that a saved model finds the same ones again.
    """
    own, subgroups = _probes(fitted, name), _probed_subgroups(fitted, name)
    if not subgroups:
        return np.zeros((0, fitted.design.width))
    profiles = [
        {variable: group.value for variable, group in (*each, (name, x))}
        for each in subgroups
        for x in own
    ]
    rows = encode(fitted.design.terms, table_of(fitted, profiles)).to_array()
    used = [column for term in fitted.design.terms_using(name) for column in term.columns]
    rows[:, np.setdiff1d(np.arange(fitted.design.width), used)] = 0
    # An empty cell has no row, so each subgroup's first cell that exists is its reference.
    cells = (each[np.isfinite(each).all(axis=1)] for each in np.split(rows, len(subgroups)))
    contrasts = np.unique(np.vstack([each[1:] - each[:1] for each in cells]), axis=0)
    contrasts = contrasts[fitted.estimates.estimable(contrasts)]
    rest, chosen = contrasts / (np.abs(contrasts).max(axis=0, initial=0) + 1e-300), []
    while len(new := np.flatnonzero(np.linalg.norm(rest, axis=1) > 1e-9)):
        chosen.append(new[0])
        axis = rest[new[0]] / np.linalg.norm(rest[new[0]])
        rest -= np.outer(rest @ axis, axis)
    return np.asarray(contrasts[chosen])


def _span(rows: Floats) -> Floats:
    """Independent rows that span the same as these, which have columns of about one size."""
    _, sizes, axes = np.linalg.svd(rows, full_matrices=False)
    return np.asarray(axes[sizes > 1e-9])


def _interaction(fitted: Fitted, name: str) -> Floats:
    """The restriction under which the odds ratio is the same in every subgroup.

    Empty if only no effect at all would make it so, as for `I(weight / height^2)`.
    """
    design = fitted.design
    terms, nothing = design.terms_using(name), np.zeros((0, design.width))
    shared = [term for term in terms if len(term.variables) > 1]
    if len(shared) < len(terms) and not any(p.all_levels for term in shared for p in term.parts):
        return fitted.estimates.restriction([column for term in shared for column in term.columns])
    own, subgroups = _probes(fitted, name), _probed_subgroups(fitted, name)
    if not subgroups:
        return nothing
    compared = [Comparison(name, "values", x, own[0], each) for x in own[1:] for each in subgroups]
    columns = differences(fitted, compared)[0]
    usable = np.isfinite(columns).all(axis=1)
    columns[~usable] = 0
    usable &= fitted.estimates.estimable(columns)
    scale = np.abs(columns).max(axis=0) + 1e-300
    parts = zip(
        np.split(columns / scale, len(own) - 1), np.split(usable, len(own) - 1), strict=True
    )
    gaps = _span(np.vstack([rows[kept][1:] - rows[kept][:1] for rows, kept in parts]))
    if len(gaps) == len(_span(columns[usable] / scale)):
        return nothing
    return np.where(np.abs(gaps) > 1e-12, gaps * scale, 0.0)


def subgroup_p_value(fitted: Fitted, compared: Sequence[Comparison]) -> float:
    """Wald's test that one comparison has the same odds ratio in each of these subgroups."""
    columns = differences(fitted, compared)[0]
    columns = columns[np.isfinite(columns).all(axis=1)]
    columns = columns[fitted.estimates.estimable(columns)]
    if len(columns) < 2:
        return math.nan
    scale = np.abs(columns).max(axis=0) + 1e-300
    gaps = _span((columns[1:] - columns[0]) / scale)
    gaps = np.where(np.abs(gaps) > 1e-12, gaps * scale, 0.0)
    statistic = fitted.estimates.wald_statistic(gaps) if len(gaps) else 0.0
    return fitted.inference.test(statistic, len(gaps)).p_value


def ratio_table(fitted: Fitted, compared: Sequence[Comparison]) -> pd.DataFrame:
    columns, shifts = differences(fitted, compared)
    interacting = list(dict.fromkeys(each.variable for each in compared if each.given))
    tests = fitted.inference.joint([_interaction(fitted, name) for name in interacting])
    p_values = {name: test.p_value for name, test in zip(interacting, tests, strict=True)}
    return pd.DataFrame(
        {
            "variable": [each.variable for each in compared],
            "comparison": [each.label for each in compared],
            "given": [
                ", ".join(f"{n} = {group.label}" for n, group in each.given) for each in compared
            ],
            **exponentiated(fitted.inference.table(columns, shifts)),
            "interaction_p_value": np.array([p_values.get(c.variable, np.nan) for c in compared]),
        }
    )


def ratio_curve(
    fitted: Fitted,
    name: str,
    grid: Floats,
    reference: float,
    given: Sequence[tuple[str, Group]] = (),
) -> pd.DataFrame:
    """The odds ratio of each value against `reference`, with a pointwise Wald band."""
    compared = [
        Comparison(name, "values", at_value(x), at_value(reference), tuple(given)) for x in grid
    ]
    columns, shifts = differences(fitted, compared)
    estimates = fitted.estimates
    estimate = np.where(
        estimates.estimable(columns), columns @ estimates.coefficients + shifts, np.nan
    )
    table = exponentiated(estimates.wald(estimate, estimates.contrast_errors(columns)))
    return pd.DataFrame({"value": grid, **table})
