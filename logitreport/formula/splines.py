"""Freezes `poly`, `bs`, `ns` and `rcs`, with R's arguments and R's choice of knots."""

from collections.abc import Callable

import numpy as np

from logitreport.formula import bases
from logitreport.formula.bases import Basis
from logitreport.formula.calls import FALSE, FunctionCall
from logitreport.formula.syntax import Constant, Node
from logitreport.formula.values import vector
from logitreport.rows.tally import Tally

MAX_DEGREE = 12
MAX_KNOTS = 100

_ONE, _THREE, _FIVE = Constant(1.0), Constant(3.0), Constant(5.0)


def _poly(
    call: FunctionCall, x: Node, degree: Node = _ONE, *, raw: Node = FALSE
) -> tuple[Node, Basis]:
    power = call.whole(degree, "degree", 1, MAX_DEGREE)
    if call.flag(raw, "raw"):
        return x, bases.raw_polynomial(power)
    learner, node = call.learner, call.node
    if len(learner.tally(x, node, ranks=False).values) <= power:
        raise call.error("the degree must be less than the number of distinct values. Lower it.")
    with np.errstate(all="ignore"):
        basis = bases.orthogonal_polynomial(
            power, learner.mean(x, node), lambda function: learner.total(x, node, function)
        )
    if not np.isfinite(basis.coefficients).all():
        raise call.error("the values are too large or small for this degree. Rescale them.")
    return x, basis


def _bs(
    call: FunctionCall,
    x: Node,
    df: Node | None = None,
    knots: Node | None = None,
    degree: Node = _THREE,
    intercept: Node = FALSE,
    Boundary_knots: Node | None = None,
) -> tuple[Node, Basis]:
    return _b_spline(call, x, df, knots, degree, intercept, Boundary_knots, natural=False)


def _b_spline(
    call: FunctionCall,
    x: Node,
    df: Node | None,
    knots: Node | None,
    degree: Node,
    intercept: Node,
    ends: Node | None,
    *,
    natural: bool,
) -> tuple[Node, Basis]:
    power, constant = call.whole(degree, "degree", 1, MAX_DEGREE), call.flag(intercept, "intercept")
    fewest = (1 if natural else power) + constant
    count = (
        0 if df is None or knots is not None else call.whole(df, "df", fewest, MAX_KNOTS) - fewest
    )
    learns = count or ends is None
    tally = call.learner.tally(x, call.node, ranks=count > 0) if learns else Tally.of(np.zeros(1))
    boundary = tally.values[[0, -1]]
    if ends is not None:
        boundary = np.sort(call.numbers(ends, "Boundary.knots"))
    if len(boundary) != 2 or boundary[0] == boundary[1]:
        raise call.error("the two boundary knots must differ. Check that the values vary.")
    inner = np.zeros(0) if knots is None else call.numbers(knots, "knots")
    inside = (tally.values >= boundary[0]) & (tally.values <= boundary[1])
    if count and inside.any():
        spanned = Tally.of(tally.values[inside], tally.weights[inside])
        inner = spanned.quantiles(np.linspace(0, 1, count + 2)[1:-1])
    if (
        not count <= len(inner) <= MAX_KNOTS
        or ((inner <= boundary[0]) | (inner >= boundary[1])).any()
    ):
        raise call.error(
            f"the knots (at most {MAX_KNOTS}) must lie strictly between {boundary[0]:g} and "
            f"{boundary[1]:g}; tied values can push them to an end. Lower df, or list the knots."
        )
    return x, bases.b_spline(inner, boundary, power, intercept=constant, natural=natural)


def _ns(
    call: FunctionCall,
    x: Node,
    df: Node | None = None,
    knots: Node | None = None,
    intercept: Node = FALSE,
    Boundary_knots: Node | None = None,
) -> tuple[Node, Basis]:
    return _b_spline(call, x, df, knots, _THREE, intercept, Boundary_knots, natural=True)


def _rcs(call: FunctionCall, x: Node, parms: Node = _FIVE) -> tuple[Node, Basis]:
    if len(vector(parms)) == 1:
        count = call.whole(parms, "the number of knots", 3, MAX_KNOTS)
        knots = bases.restricted_cubic_knots(call.learner.tally(x, call.node), count)
    else:
        knots = np.unique(call.numbers(parms, "the knots"))
    if not 3 <= len(knots) <= MAX_KNOTS:
        raise call.error(
            f"there must be from 3 to {MAX_KNOTS} distinct knots, and the values give "
            f"{len(knots)}. Use the variable as it is or as a factor, or list the knots."
        )
    return x, bases.restricted_cubic(knots)


SPLINES: dict[str, Callable[..., tuple[Node, Basis]]] = dict(poly=_poly, bs=_bs, ns=_ns, rcs=_rcs)
