"""Odds ratios by variable. Each is a contrast between two profiles."""

import itertools
import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from logitreport.data.table import Floats
from logitreport.estimands.coefficients import without
from logitreport.estimands.contrasts import Contrast, Subgroup, at_value
from logitreport.estimands.predictions import encoded
from logitreport.estimands.profiles import table_of
from logitreport.estimators.fit import Fit
from logitreport.sample.groups import Group
from logitreport.sample.variables import modifiers

_MOST_PROBED_CELLS = 4_000_000


def differences(fit: Fit, compared: Sequence[Contrast]) -> tuple[Floats, Floats]:
    """Each comparison's difference in the design's columns, and in the offset."""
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


def _probes(fit: Fit, name: str) -> Sequence[Group]:
    """Enough values of a variable to show every way in which its columns vary."""
    variable = fit.variables[name]
    if variable.groups or variable.spread is None:
        return variable.groups
    widths = [len(p.fields(True)) for p in fit.design.predictors if name in p.variables]
    count = 2 if variable.kind == "affine" else 3 * sum(widths) + 2
    return [*map(at_value, np.interp(np.linspace(0, 4, count), range(5), variable.spread[:5]))]


def _span(rows: Floats) -> Floats:
    """Independent rows that span the same as these, which have columns of about one size."""
    _, sizes, axes = np.linalg.svd(rows, full_matrices=False)
    return np.asarray(axes[sizes > 1e-9])


def _interaction(fit: Fit, name: str) -> Floats:
    """The restriction under which the odds ratio is the same in every subgroup.

    Empty if only no effect at all would make it so, as for `I(weight / height^2)`.
    """
    design = fit.design
    terms, nothing = design.terms_using(name), np.zeros((0, design.width))
    shared = [term for term in terms if len(term.variables) > 1]
    if len(shared) < len(terms) and not any(p.all_levels for term in shared for p in term.parts):
        return without(fit, shared)
    own = _probes(fit, name)
    others = [[(n, group) for group in _probes(fit, n)] for n in modifiers(design, name)]
    if (
        len(own) < 2
        or not 0 < math.prod(map(len, [own, *others, design.column_names])) < _MOST_PROBED_CELLS
    ):
        return nothing
    subgroups = list(itertools.product(*others))
    compared = [Contrast(name, "values", x, own[0], each) for x in own[1:] for each in subgroups]
    columns = differences(fit, compared)[0]
    usable = np.isfinite(columns).all(axis=1)
    columns[~usable] = 0
    usable &= fit.coefficients.estimable(columns)
    scale = np.abs(columns).max(axis=0) + 1e-300
    parts = zip(
        np.split(columns / scale, len(own) - 1), np.split(usable, len(own) - 1), strict=True
    )
    gaps = _span(np.vstack([rows[kept][1:] - rows[kept][:1] for rows, kept in parts]))
    if len(gaps) == len(_span(columns[usable] / scale)):
        return nothing
    return np.where(np.abs(gaps) > 1e-12, gaps * scale, 0.0)


def subgroup_p_value(fit: Fit, compared: Sequence[Contrast]) -> float:
    """Wald's test that one comparison has the same odds ratio in each of these subgroups."""
    columns = differences(fit, compared)[0]
    columns = columns[np.isfinite(columns).all(axis=1)]
    columns = columns[fit.coefficients.estimable(columns)]
    if len(columns) < 2:
        return math.nan
    scale = np.abs(columns).max(axis=0) + 1e-300
    gaps = _span((columns[1:] - columns[0]) / scale)
    gaps = np.where(np.abs(gaps) > 1e-12, gaps * scale, 0.0)
    return fit.joint([gaps], wald=True)[0].p_value


def ratio_table(fit: Fit, compared: Sequence[Contrast]) -> pd.DataFrame:
    columns, shifts = differences(fit, compared)
    interacting = list(dict.fromkeys(each.variable for each in compared if each.given))
    tests = fit.joint([_interaction(fit, name) for name in interacting])
    p_values = {name: test.p_value for name, test in zip(interacting, tests, strict=True)}
    return pd.DataFrame(
        {
            "variable": [each.variable for each in compared],
            "comparison": [each.label for each in compared],
            "given": [
                ", ".join(f"{n} = {group.label}" for n, group in each.given) for each in compared
            ],
            **fit.linear(columns, shifts).transformed(np.exp).columns(),
            "interaction_p_value": np.array([p_values.get(c.variable, np.nan) for c in compared]),
        }
    )


def along(
    fit: Fit, name: str, grid: Floats, reference: float, given: Subgroup
) -> tuple[Floats, Floats]:
    """Gives the `differences` of each value of a variable from `reference`."""
    low = at_value(reference)
    return differences(fit, [Contrast(name, "values", at_value(x), low, given) for x in grid])
