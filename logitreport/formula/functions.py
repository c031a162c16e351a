"""The functions that a formula may call, and what each is frozen to."""

from collections.abc import Callable

import numpy as np

from logitreport.data.levels import MAX_LEVELS
from logitreport.formula import conditions, levels
from logitreport.formula.factors import as_held, as_numeric, cut, factor, ntile, relevel
from logitreport.formula.operations import COMPARISONS
from logitreport.formula.syntax import Call, Constant, Node
from logitreport.formula.use import FALSE, TRUE, Use, constant
from logitreport.formula.values import vector


def _combine(use: Use, *values: Node) -> Node:
    flat = [value for node in values for value in vector(node)]
    if not 0 < len(flat) <= 4 * MAX_LEVELS:
        raise use.error(f"give from 1 to {4 * MAX_LEVELS:,} values.")
    return constant(flat)


def _sequence(
    use: Use,
    from_: Node | None = None,
    to: Node | None = None,
    by: Node | None = None,
    length_out: Node | None = None,
) -> Node:
    given = {"from": from_, "to": to, "by": by}
    known = {name: use.number(node, name) for name, node in given.items() if node is not None}
    if length_out is not None:
        if len(known) == 3:
            raise use.error("from, to and by leave no room for length.out. Drop one of them.")
        count = use.whole(length_out, "length.out", 1, MAX_LEVELS)
        if from_ and to:
            return constant(np.linspace(known["from"], known["to"], count).tolist())
        steps = known.get("by", 1.0) * np.arange(count)
        values = known["to"] - steps[::-1] if to else known.get("from", 1.0) + steps
        return constant(values.tolist())
    start, stop = known.get("from", 1.0), known.get("to", 1.0)
    if list(known) == ["from"]:
        start, stop = stop, start
    step = known.get("by", 1.0 if stop >= start else -1.0)
    if not (step and 0 <= (stop - start) * np.sign(step) < MAX_LEVELS * abs(step)):
        raise use.error(f"the sequence must have from 1 to {MAX_LEVELS:,} values.")
    values = start + step * np.arange(int((stop - start) / step + 1e-10) + 1)
    return constant(values.clip(min(start, stop), max(start, stop)).tolist())


def _truncated(use: Use, x: Node) -> Node:
    down, up = use.operation("floor", x), use.operation("ceiling", x)
    return use.operation("+", use.operation("pmax", down, 0.0), use.operation("pmin", up, 0.0))


def _as_integer(use: Use, x: Node) -> Node:
    number = as_numeric(use, x)
    is_whole = isinstance(x, Call) and x.function in (*COMPARISONS, "&", "|", "!", "%in%", "is.na")
    return number if is_whole else _truncated(use, number)


def _cut_number(use: Use, x: Node, n: Node, labels: Node | None = None) -> Node:
    shares = constant(np.linspace(0, 1, use.whole(n, "n", 2, MAX_LEVELS) + 1).tolist())
    return cut(use, x, _quantile(use, x, shares), labels, include_lowest=TRUE)


def _standardize(use: Use, x: Node, *, ddof: Node | None = None) -> Node:
    """patsy divides by n where R's `scale` divides by n - 1."""
    centre = use.learner.mean(x, use.call)
    lost = 0 if ddof is None else use.whole(ddof, "ddof", 0, 1)
    return _scale(use, x, Constant(centre), Constant(use.learner.spread(x, use.call, centre, lost)))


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
_FACTORS = ("factor", "as.factor", "ordered", "as.ordered")
FACTOR_FUNCTIONS = (*_FACTORS, "C", "fct_collapse", "fct_recode")
"""These declare a column categorical, so that its levels are taken as meant."""
FUNCTIONS: dict[str, Callable[..., Node]] = {
    **{name: _unary(name) for name in ("log2", "log10", "log1p", "exp", "sqrt")},
    **{name: _unary(name) for name in ("abs", "floor", "ceiling", "is.na")},
    **dict.fromkeys(_FACTORS, factor),
    "C": levels.categorical,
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
    "as.double": as_numeric,
    "as.integer": _as_integer,
    "as.logical": conditions.as_logical,
    "trunc": _truncated,
    "standardize": _standardize,
    "cut": cut,
    "cut_number": _cut_number,
    "ntile": ntile,
    "interaction": levels.interaction,
    **dict.fromkeys(("droplevels", "fct_drop"), lambda use, x: factor(use, x)),
    "fct_relevel": levels.fct_relevel,
    "fct_rev": levels.fct_rev,
    "fct_infreq": levels.fct_infreq,
    **dict.fromkeys(("fct_collapse", "fct_recode"), levels.fct_collapse),
    "fct_other": levels.fct_other,
    "fct_lump_n": levels.fct_lump_n,
    "fct_lump_min": levels.fct_lump_min,
    "fct_na_value_to_level": levels.fct_na_value_to_level,
    "case_when": conditions.case_when,
    "if_else": conditions.if_else,
    "between": conditions.between,
    "coalesce": conditions.coalesce,
    "replace_na": lambda use, data, replace: conditions.coalesce(use, data, replace),
    "na_if": conditions.na_if,
    "np.power": lambda use, x, power: use.operation("^", x, power),
    "np.square": lambda use, x: use.operation("^", x, 2.0),
    "np.clip": lambda use, a, a_min, a_max: use.operation(
        "pmin", use.operation("pmax", a, a_min), a_max
    ),
}
