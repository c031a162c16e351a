"""Lists the functions that a formula may call, and what each is frozen to."""

from collections.abc import Callable

import numpy as np

from logitreport.data.levels import MAX_LEVELS
from logitreport.formula import conditions, levels
from logitreport.formula.calls import FALSE, TRUE, FunctionCall, constant
from logitreport.formula.factors import as_held, as_numeric, cut, factor, ntile, relevel
from logitreport.formula.operations import COMPARISONS
from logitreport.formula.syntax import Call, Constant, Node
from logitreport.formula.values import vector


def _combine(call: FunctionCall, *values: Node) -> Node:
    flat = [value for node in values for value in vector(node)]
    if not 0 < len(flat) <= 4 * MAX_LEVELS:
        raise call.error(f"give from 1 to {4 * MAX_LEVELS:,} values.")
    return constant(flat)


def _sequence(
    call: FunctionCall,
    from_: Node | None = None,
    to: Node | None = None,
    by: Node | None = None,
    length_out: Node | None = None,
) -> Node:
    given = {"from": from_, "to": to, "by": by}
    known = {name: call.number(node, name) for name, node in given.items() if node is not None}
    if length_out is not None:
        if len(known) == 3:
            raise call.error("from, to and by leave no room for length.out. Drop one of them.")
        count = call.whole(length_out, "length.out", 1, MAX_LEVELS)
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
        raise call.error(f"the sequence must have from 1 to {MAX_LEVELS:,} values.")
    values = start + step * np.arange(int((stop - start) / step + 1e-10) + 1)
    return constant(values.clip(min(start, stop), max(start, stop)).tolist())


def _truncated(call: FunctionCall, x: Node) -> Node:
    down, up = call.operation("floor", x), call.operation("ceiling", x)
    return call.operation("+", call.operation("pmax", down, 0.0), call.operation("pmin", up, 0.0))


def _as_integer(call: FunctionCall, x: Node) -> Node:
    number = as_numeric(call, x)
    is_whole = isinstance(x, Call) and x.function in (*COMPARISONS, "&", "|", "!", "%in%", "is.na")
    return number if is_whole else _truncated(call, number)


def _cut_number(call: FunctionCall, x: Node, n: Node, labels: Node | None = None) -> Node:
    shares = constant(np.linspace(0, 1, call.whole(n, "n", 2, MAX_LEVELS) + 1).tolist())
    return cut(call, x, _quantile(call, x, shares), labels, include_lowest=TRUE)


def _standardize(call: FunctionCall, x: Node, *, ddof: Node | None = None) -> Node:
    """patsy divides by n where R's `scale` divides by n - 1."""
    centre = call.learner.mean(x, call.node)
    lost = 0 if ddof is None else call.whole(ddof, "ddof", 0, 1)
    return _scale(
        call, x, Constant(centre), Constant(call.learner.spread(x, call.node, centre, lost))
    )


def _log(call: FunctionCall, x: Node, base: Node | None = None) -> Node:
    if base in (Constant(2.0), Constant(10.0)):
        return call.operation("log2" if base == Constant(2.0) else "log10", x)
    natural = call.operation("log", x)
    return natural if base is None else call.operation("/", natural, call.operation("log", base))


def _round(call: FunctionCall, x: Node, digits: Node | None = None) -> Node:
    places = 0 if digits is None else call.whole(digits, "digits", -15, 15)
    return call.operation("round", x, float(places))


def _parallel(name: str) -> Callable[..., Node]:
    def freeze(call: FunctionCall, first: Node, *others: Node, na_rm: Node = FALSE) -> Node:
        return call.operation(("f" if call.flag(na_rm, "na.rm") else "p") + name, first, *others)

    return freeze


def _quantile(call: FunctionCall, x: Node, probs: Node | None = None, na_rm: Node = TRUE) -> Node:
    shares = np.linspace(0, 1, 5) if probs is None else call.numbers(probs, "probs")
    if ((shares < 0) | (shares > 1)).any():
        raise call.error("probs must lie from 0 to 1.")
    return constant(call.learner.tally(x, call.node).quantiles(shares).tolist())


def _at_share(share: float) -> Callable[..., Node]:
    return lambda call, x, *, na_rm=TRUE: _quantile(call, x, Constant(share))


def _mean(call: FunctionCall, x: Node, *, na_rm: Node = TRUE) -> Node:
    return Constant(call.learner.mean(x, call.node))


def _sd(call: FunctionCall, x: Node, na_rm: Node = TRUE) -> Node:
    return Constant(call.learner.spread(x, call.node, call.learner.mean(x, call.node)))


def _scale(call: FunctionCall, x: Node, center: Node = TRUE, scale: Node = TRUE) -> Node:
    def setting(node: Node, name: str, learn: Callable[[], float], neutral: float) -> float:
        if isinstance(vector(node)[0], bool):
            return learn() if call.flag(node, name) else neutral
        return float(call.numbers(node, name)[0])

    centre = setting(center, "center", lambda: call.learner.mean(x, call.node), 0.0)
    spread = setting(scale, "scale", lambda: call.learner.spread(x, call.node, centre), 1.0)
    if not spread:
        raise call.error("the values do not vary, so they cannot be scaled. Remove the term.")
    return call.operation("/", call.operation("+", x, -centre), spread)


def _matching(function: str) -> Callable[..., Node]:
    def freeze(call: FunctionCall, left: Node, right: Node) -> Node:
        if function == "%in%":
            right = as_held(call, left, right)
        elif isinstance(right, Constant):
            right = as_held(call, left, right, "==")
        elif isinstance(left, Constant):
            left = as_held(call, right, left, "==")
        return call.operation(function, left, right)

    return freeze


def _ordering(function: str) -> Callable[..., Node]:
    def number(node: Node) -> Node:
        return Constant(float(node == TRUE)) if node in (TRUE, FALSE) else node

    return lambda call, left, right: call.operation(function, number(left), number(right))


def _direct(function: str) -> Callable[..., Node]:
    return lambda call, *operands: call.operation(function, *operands)


def _unary(function: str) -> Callable[..., Node]:
    return lambda call, x: call.operation(function, x)


OPERATORS: dict[str, Callable[..., Node]] = {
    **{name: _direct(name) for name in ("+", "*", "/", "^", "%%", "%/%", "&", "|", "!")},
    **{name: _ordering(name) for name in ("<", "<=", ">", ">=")},
    **{name: _matching(name) for name in ("==", "!=", "%in%")},
    "minus": _unary("minus"),
    "(": lambda call, x: x,
    ":": _sequence,
}
_FACTORS = ("factor", "as.factor", "ordered", "as.ordered")
FACTOR_FUNCTIONS = (*_FACTORS, "C", "fct_collapse", "fct_recode")
"""These declare a column categorical, so that its levels are taken as meant."""
_NAMED_AS_IN_R: tuple[Callable[..., Node], ...] = (
    *(relevel, cut, ntile, levels.interaction, levels.fct_relevel, levels.fct_rev),
    *(levels.fct_infreq, levels.fct_other, levels.fct_lump_n, levels.fct_lump_min),
    *(levels.fct_na_value_to_level, conditions.case_when, conditions.if_else),
    *(conditions.between, conditions.coalesce, conditions.na_if),
)
FUNCTIONS: dict[str, Callable[..., Node]] = {
    **{function.__name__: function for function in _NAMED_AS_IN_R},
    **{name: _unary(name) for name in ("log2", "log10", "log1p", "exp", "sqrt")},
    **{name: _unary(name) for name in ("abs", "floor", "ceiling", "is.na")},
    **dict.fromkeys(_FACTORS, factor),
    "C": levels.categorical,
    "I": lambda call, x: x,
    "c": _combine,
    "seq": _sequence,
    "log": _log,
    "round": _round,
    "ifelse": lambda call, test, yes, no: call.operation("ifelse", test, yes, no),
    "pmin": _parallel("min"),
    "pmax": _parallel("max"),
    "mean": _mean,
    "sd": _sd,
    **{name: _at_share(share) for name, share in (("min", 0.0), ("median", 0.5), ("max", 1.0))},
    "quantile": _quantile,
    "scale": _scale,
    "center": lambda call, x: _scale(call, x, scale=FALSE),
    **dict.fromkeys(("as.numeric", "as.double"), as_numeric),
    "as.integer": _as_integer,
    "as.logical": conditions.as_logical,
    "trunc": _truncated,
    "standardize": _standardize,
    "cut_number": _cut_number,
    **dict.fromkeys(("droplevels", "fct_drop"), lambda call, x: factor(call, x)),
    **dict.fromkeys(("fct_collapse", "fct_recode"), levels.fct_collapse),
    "replace_na": lambda call, data, replace: conditions.coalesce(call, data, replace),
    "np.power": lambda call, x, power: call.operation("^", x, power),
    "np.square": lambda call, x: call.operation("^", x, 2.0),
    "np.clip": lambda call, a, a_min, a_max: call.operation(
        "pmin", call.operation("pmax", a, a_min), a_max
    ),
}
