"""The restrictions on the coefficients that state a hypothesis, such as that of no interaction."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from logitreport.data.table import Floats
from logitreport.estimands.contrasts import Contrast, Subgroup, at_value, differences
from logitreport.estimands.profiles import table_of
from logitreport.estimators.fit import Fit
from logitreport.formula.design import Term
from logitreport.formula.encode import encode
from logitreport.sample.groups import Group
from logitreport.sample.variables import modifiers

_MOST_PROBED_CELLS = 4_000_000


def without(fit: Fit, terms: list[Term]) -> Floats:
    """The restriction that leaves these terms out of the model."""
    return fit.coefficients.restriction(sorted(c for term in terms for c in term.columns))


def without_variable(fit: Fit, name: str) -> Floats:
    terms = fit.design.terms_using(name)
    whole = without(fit, terms)
    factors = (p for term in terms for p in term.predictors if len(p.levels or ()) > 2)
    if not any(name in each.variables and len(each.variables) > 1 for each in factors):
        return whole
    # To drop all of `interaction(a, b)` would credit a with the effect of b.
    own = _no_effect(fit, name)
    return own if len(own) < len(whole) else whole


def _probes(fit: Fit, name: str) -> Sequence[Group]:
    """Enough values of a variable to show every way in which its columns vary."""
    variable = fit.variables[name]
    if variable.groups or variable.spread is None:
        return variable.groups
    widths = [len(p.fields(True)) for p in fit.design.predictors if name in p.variables]
    count = 2 if variable.kind == "affine" else 3 * sum(widths) + 2
    return [*map(at_value, np.interp(np.linspace(0, 4, count), range(5), variable.spread[:5]))]


def _probed_subgroups(fit: Fit, name: str) -> list[Subgroup]:
    """Every mix of the probes of the variables that modify this one, unless they are too many."""
    design, own = fit.design, _probes(fit, name)
    others = [[(n, group) for group in _probes(fit, n)] for n in modifiers(design, name)]
    cells = math.prod(map(len, [own, *others, design.column_names]))
    return list(itertools.product(*others)) if len(own) > 1 and cells < _MOST_PROBED_CELLS else []


def _no_effect(fit: Fit, name: str) -> Floats:
    """The restriction under which every odds ratio of this variable is 1.

    Its rows are contrasts as they stand, so that a saved model finds the same ones again.
    """
    own, subgroups = _probes(fit, name), _probed_subgroups(fit, name)
    if not subgroups:
        return np.zeros((0, fit.design.width))
    profiles = [
        {variable: group.value for variable, group in (*each, (name, x))}
        for each in subgroups
        for x in own
    ]
    rows = encode(fit.design.terms, table_of(fit, profiles)).to_array()
    used = [column for term in fit.design.terms_using(name) for column in term.columns]
    rows[:, np.setdiff1d(np.arange(fit.design.width), used)] = 0
    # An empty cell has no row, so each subgroup's first cell that exists is its reference.
    cells = (each[np.isfinite(each).all(axis=1)] for each in np.split(rows, len(subgroups)))
    contrasts = np.unique(np.vstack([each[1:] - each[:1] for each in cells]), axis=0)
    contrasts = contrasts[fit.coefficients.estimable(contrasts)]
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


def no_interaction(fit: Fit, name: str) -> Floats:
    """The restriction under which the odds ratio is the same in every subgroup.

    Empty if only no effect at all would make it so, as for `I(weight / height^2)`.
    """
    design = fit.design
    terms = design.terms_using(name)
    shared = [term for term in terms if len(term.variables) > 1]
    if len(shared) < len(terms) and not any(p.all_levels for term in shared for p in term.parts):
        return without(fit, shared)
    return _all_alike(fit, name, across_subgroups=True)


def no_bend(fit: Fit, name: str) -> Floats:
    """The restriction under which the log-odds are a straight line in the variable.

    Empty if the model holds no straight line but the flat one, as with `log(dose)`.
    """
    in_offset = any(name in each.variables for each in fit.design.offsets)
    return (
        np.zeros((0, fit.design.width))
        if in_offset
        else _all_alike(fit, name, across_subgroups=False)
    )


def _all_alike(fit: Fit, name: str, *, across_subgroups: bool) -> Floats:
    """Makes each contrast equal across the subgroups, or else each slope within a subgroup."""
    own, subgroups = _probes(fit, name), _probed_subgroups(fit, name)
    own = own if across_subgroups else list(dict.fromkeys(own))
    if not subgroups or len(own) < 2:
        return np.zeros((0, fit.design.width))
    compared = [Contrast(name, "values", x, own[0], each) for x in own[1:] for each in subgroups]
    columns = differences(fit, compared)[0]
    if not across_subgroups:
        columns /= np.array(
            [[float(c.high.value or 0) - float(c.low.value or 0)] for c in compared]
        )
    usable = np.isfinite(columns).all(axis=1)
    columns[~usable] = 0
    usable &= fit.coefficients.estimable(columns)
    scale = np.abs(columns).max(axis=0) + 1e-300
    places = np.arange(len(compared)).reshape(-1, len(subgroups))
    sets = (
        columns[each[usable[each]]] / scale for each in (places if across_subgroups else places.T)
    )
    gaps = _span(np.vstack([rows[1:] - rows[:1] for rows in sets]))
    if len(gaps) == len(_span(columns[usable] / scale)):
        return gaps[:0]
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
