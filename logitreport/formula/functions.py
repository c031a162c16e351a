"""The functions that a formula may call, and what each is frozen to."""

from collections.abc import Callable

import numpy as np

from logitreport.data.levels import MAX_LEVELS
from logitreport.formula.factors import as_held, as_numeric, cut, factor, relevel
from logitreport.formula.syntax import Constant, Node
from logitreport.formula.use import FALSE, TRUE, Use, constant
from logitreport.formula.values import vector


def _combine(use: Use, *values: Node) -> Node:
    flat = [value for node in values for value in vector(node)]
    if not 0 < len(flat) <= 4 * MAX_LEVELS:
        raise use.error(f"give from 1 to {4 * MAX_LEVELS:,} values.")
    return constant(flat)


def _sequence(use: Use, from_: Node, to: Node, by: Node | None = None) -> Node:
    start, stop = (use.numbers(end, "the ends")[0] for end in (from_, to))
    step = (1.0 if stop >= start else -1.0) if by is None else use.numbers(by, "by")[0]
    if not (step and 0 <= (stop - start) * np.sign(step) < MAX_LEVELS * abs(step)):
        raise use.error(f"the sequence must have from 1 to {MAX_LEVELS:,} values.")
    return constant((start + step * np.arange(int((stop - start) / step + 1e-10) + 1)).tolist())


def _log(use: Use, x: Node, base: Node | None = None) -> Node:
    if base in (Constant(2.0), Constant(10.0)):
        return use.operation("log2" if base == Constant(2.0) else "log10", x)
    natural = use.operation("log", x)
    return natural if base is None else use.operation("/", natural, use.operation("log", base))


def _round(use: Use, x: Node, digits: Node | None = None) -> Node:
    places = 0 if digits is None else use.whole(digits, "digits", -15, 15)
    return use.operation("round", x, float(places))


def _parallel(name: str) -> Callable[..., Node]:
    def freeze(use: Use, first: Node, *others: Node, na_rm: Node = FALSE) -> Node:
        return use.operation(("f" if use.flag(na_rm, "na.rm") else "p") + name, first, *others)

    return freeze


def _quantile(use: Use, x: Node, probs: Node | None = None, na_rm: Node = TRUE) -> Node:
    shares = np.linspace(0, 1, 5) if probs is None else use.numbers(probs, "probs")
    if ((shares < 0) | (shares > 1)).any():
        raise use.error("probs must lie from 0 to 1.")
    return constant(use.learner.tally(x, use.call).quantiles(shares).tolist())


def _at_share(share: float) -> Callable[..., Node]:
    return lambda use, x, *, na_rm=TRUE: _quantile(use, x, Constant(share))


def _mean(use: Use, x: Node, *, na_rm: Node = TRUE) -> Node:
    return Constant(use.learner.mean(x, use.call))


def _sd(use: Use, x: Node, na_rm: Node = TRUE) -> Node:
    return Constant(use.learner.spread(x, use.call, use.learner.mean(x, use.call)))


def _scale(use: Use, x: Node, center: Node = TRUE, scale: Node = TRUE) -> Node:
    def setting(node: Node, name: str, learn: Callable[[], float], neutral: float) -> float:
        if isinstance(vector(node)[0], bool):
            return learn() if use.flag(node, name) else neutral
        return float(use.numbers(node, name)[0])

    centre = setting(center, "center", lambda: use.learner.mean(x, use.call), 0.0)
    spread = setting(scale, "scale", lambda: use.learner.spread(x, use.call, centre), 1.0)
    if not spread:
        raise use.error("the values do not vary, so they cannot be scaled. Remove the term.")
    return use.operation("/", use.operation("+", x, -centre), spread)


def _matching(function: str) -> Callable[..., Node]:
    def freeze(use: Use, left: Node, right: Node) -> Node:
        if function == "%in%":
            right = as_held(use, left, right)
        elif isinstance(right, Constant):
            right = as_held(use, left, right, "==")
        elif isinstance(left, Constant):
            left = as_held(use, right, left, "==")
        return use.operation(function, left, right)

    return freeze


def _ordering(function: str) -> Callable[..., Node]:
    def number(node: Node) -> Node:
        return Constant(float(node == TRUE)) if node in (TRUE, FALSE) else node

    return lambda use, left, right: use.operation(function, number(left), number(right))


def _direct(function: str) -> Callable[..., Node]:
    return lambda use, *operands: use.operation(function, *operands)


def _unary(function: str) -> Callable[..., Node]:
    return lambda use, x: use.operation(function, x)


OPERATORS: dict[str, Callable[..., Node]] = {
    **{name: _direct(name) for name in ("+", "*", "/", "^", "%%", "%/%", "&", "|", "!")},
    **{name: _ordering(name) for name in ("<", "<=", ">", ">=")},
    **{name: _matching(name) for name in ("==", "!=", "%in%")},
    "minus": _unary("minus"),
    "(": lambda use, x: x,
    ":": _sequence,
}
FACTOR_FUNCTIONS = ("factor", "as.factor", "ordered", "as.ordered", "C")
FUNCTIONS: dict[str, Callable[..., Node]] = {
    **{name: _unary(name) for name in ("log2", "log10", "log1p", "exp", "sqrt")},
    **{name: _unary(name) for name in ("abs", "floor", "ceiling", "is.na")},
    **dict.fromkeys(FACTOR_FUNCTIONS, factor),
    "I": lambda use, x: x,
    "c": _combine,
    "seq": _sequence,
    "log": _log,
    "round": _round,
    "ifelse": lambda use, test, yes, no: use.operation("ifelse", test, yes, no),
    "pmin": _parallel("min"),
    "pmax": _parallel("max"),
    "mean": _mean,
    "sd": _sd,
    "min": _at_share(0.0),
    "median": _at_share(0.5),
    "max": _at_share(1.0),
    "quantile": _quantile,
    "scale": _scale,
    "center": lambda use, x: _scale(use, x, scale=FALSE),
    "relevel": relevel,
    "as.numeric": as_numeric,
    "cut": cut,
}
