"""Finds variables that repeat one another but for rounding, as a stored square repeats `x^2`.

The fit stays as R's, since the numbers alone cannot tell rounding from a small, real difference.
What is withheld is any estimate that moves one of the variables without the others.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from logitreport.data.table import Floats
from logitreport.engine.conditioning import Coordinates
from logitreport.formula.design import Design

_DETERMINED = 1e4
"""A column is determined by others if its spread is this many times what they leave of it."""
_FAR = 1e3
"""No estimate may lie farther from the rows than this many times what they leave."""


class NearDuplicates(NamedTuple):
    variables: list[str]
    directions: Floats
    """As `Coefficients.nearly_null`."""


def near_duplicates(coordinates: Coordinates, design: Design) -> NearDuplicates | None:
    basis, kept, moments = coordinates.basis, coordinates.kept, coordinates.moments
    replaced = np.flatnonzero(np.count_nonzero(basis, axis=0) > 1)
    if not len(replaced):
        return None
    means = moments.totals / moments.rows
    back = solve_triangular(basis[kept], np.eye(len(kept)))
    variances = ((coordinates.metric - np.outer(means, means)) @ back * back).sum(axis=0)
    spreads = np.sqrt(variances.clip(0))
    uses = {column: set(term.variables) for term in design.terms for column in term.columns}
    names: set[str] = set()
    found = []
    for direction in (basis[:, replaced] / np.sqrt(coordinates.metric.diagonal()[replaced])).T:
        parts = [uses[each] for each in kept[np.abs(direction[kept]) * spreads > _DETERMINED]]
        involved = set[str]().union(*parts)
        # A year and its cube, or a product and its factors, overlap but always move together.
        if parts and involved not in parts:
            names |= involved
            # No fitted row lies farther out than the root of their number.
            found.append(direction / max(_FAR, 2 * np.sqrt(moments.rows)))
    variables = [name for name in design.variables if name in names]
    return NearDuplicates(variables, np.column_stack(found)) if found else None
