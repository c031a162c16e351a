"""The functions that a formula may call, and how each is frozen.

Freezing replaces all that a function learns from the rows by constants, so that what is left
works on each row alone.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from logitreport.data.table import Categories, Floats, Numbers, Table
from logitreport.errors import FormulaError, suggestion
from logitreport.formula.evaluate import ARITHMETIC, COMPARISONS, evaluate, label_of, vector
from logitreport.formula.learn import MAX_LEVELS, Learner
from logitreport.formula.syntax import Call, Constant, Name, Node, Scalar

TRUE, FALSE = Constant(True), Constant(False)
_NO_ROWS = Table({}, np.arange(0))


@dataclass(frozen=True)
class Use:
    """One call of a function: reads its settings, and words its errors."""

    call: Call
    learner: Learner

    def error(self, problem: str) -> FormulaError:
        return FormulaError(f"In {self.call.text}, {problem}")

    def operation(self, function: str, *arguments: Node | Scalar | tuple[Scalar, ...]) -> Node:
        """A row-by-row operation, worked out at once if no column takes part."""
        nodes = tuple(a if isinstance(a, Node) else Constant(a) for a in arguments)
        call = Call(function, nodes, text=self.call.text)
        sizes = {len(vector(node)) for node in nodes if isinstance(node, Constant)} - {1}
        fixed = all(isinstance(node, Constant) for node in nodes)
        if function not in ("%in%", "recode", "cut") and len(sizes) > fixed:
            raise self.error("a list of values stands where one is needed. Did you mean %in%?")
        if not fixed:
            return call
        result = evaluate(call, _NO_ROWS)
        if isinstance(result, Categories):
            return _constant([None if code < 0 else result.levels[code] for code in result.codes])
        kind = bool if result.logical else float
        return _constant([None if np.isnan(value) else kind(value) for value in result.values])

    def numbers(self, node: Node, name: str, *, finite: bool = True) -> Floats:
        values = vector(node)
        if not all(isinstance(v, float) and (abs(v) < 1e100 or not finite) for v in values):
            raise self.error(f"{name} must be numbers.")
        return np.array(values, float)

    def whole(self, node: Node, name: str, low: int, high: int) -> int:
        values = self.numbers(node, name)
        if len(values) != 1 or not values[0].is_integer() or not low <= values[0] <= high:
            raise self.error(f"{name} must be a whole number from {low} to {high:,}.")
        return int(values[0])

    def flag(self, node: Node, name: str) -> bool:
        if vector(node) not in ((True,), (False,)):
            raise self.error(f"{name} must be TRUE or FALSE.")
        return bool(vector(node)[0])


def _constant(values: list[Scalar]) -> Constant:
    return Constant(values[0] if len(values) == 1 else tuple(values))


def _combine(use: Use, *values: Node) -> Node:
    flat = [value for node in values for value in vector(node)]
    if not 0 < len(flat) <= 4 * MAX_LEVELS:
        raise use.error(f"give from 1 to {4 * MAX_LEVELS:,} values.")
    return _constant(flat)


def _sequence(use: Use, from_: Node, to: Node, by: Node | None = None) -> Node:
    start, stop = (use.numbers(end, "the ends")[0] for end in (from_, to))
    step = (1.0 if stop >= start else -1.0) if by is None else use.numbers(by, "by")[0]
    if not (step and 0 <= (stop - start) * np.sign(step) < MAX_LEVELS * abs(step)):
        raise use.error(f"the sequence must have from 1 to {MAX_LEVELS:,} values.")
    return _constant((start + step * np.arange(int((stop - start) / step + 1e-10) + 1)).tolist())


def _log(use: Use, x: Node, base: Node | None = None) -> Node:
    if base in (Constant(2.0), Constant(10.0)):
        return use.operation("log2" if base == Constant(2.0) else "log10", x)
    natural = use.operation("log", x)
    return natural if base is None else use.operation("/", natural, use.operation("log", base))


def _parallel(name: str) -> Callable[..., Node]:
    def freeze(use: Use, first: Node, *others: Node, na_rm: Node = FALSE) -> Node:
        return use.operation(("f" if use.flag(na_rm, "na.rm") else "p") + name, first, *others)

    return freeze


def _quantile(use: Use, x: Node, probs: Node | None = None, na_rm: Node = TRUE) -> Node:
    shares = np.linspace(0, 1, 5) if probs is None else use.numbers(probs, "probs")
    if ((shares < 0) | (shares > 1)).any():
        raise use.error("probs must lie from 0 to 1.")
    return _constant(use.learner.tally(x, use.call).quantiles(shares).tolist())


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


def _factor(
    use: Use,
    x: Node,
    levels: Node | None = None,
    labels: Node | None = None,
    *,
    ordered: Node = FALSE,
) -> Node:
    if levels is None:
        values = use.learner.levels(x, use.call.text).values()
    else:
        values = vector(levels)
        if use.learner.has_rows:
            _check_some_occur(use, x, values)
    names = tuple(map(label_of, values if labels is None else vector(labels)))
    if len(names) != len(values):
        raise use.error(f"there are {len(values)} levels but {len(names)} labels.")
    return Call("recode", (x, *map(Constant, (values, names, levels is None))), text=use.call.text)


def _relevel(use: Use, x: Node, ref: Node) -> Node:
    values = list(use.learner.levels(x, use.call.text).values())
    names = list(map(label_of, values))
    wanted = vector(ref)[0]
    if isinstance(wanted, float) and wanted in range(1, len(values) + 1):
        # R counts a number as a position, though people often mean the level of that name.
        if label_of(wanted) in names and names[int(wanted) - 1] != label_of(wanted):
            raise use.error(f'ref could be a position or a level. Write ref = "{wanted:g}".')
        wanted = names[int(wanted) - 1]
    if label_of(wanted) not in names:
        raise use.error(f"{ref.text} is not a level. {suggestion(label_of(wanted), names)}")
    values.insert(0, values.pop(names.index(label_of(wanted))))
    settings = (tuple(values), tuple(map(label_of, values)), True)
    return Call("recode", (x, *map(Constant, settings)), text=use.call.text)


def _as_numeric(use: Use, x: Node) -> Node:
    if isinstance(x, Constant) or not use.learner.is_text(x):
        return use.operation("+", x)
    found = use.learner.levels(x, use.call.text)
    levels = found.labels(unused=True)
    if found.numbers:
        numbers = [float(found.numbers[level]) for level in levels]
    elif found.declared:
        numbers = [float(position + 1) for position in range(len(levels))]
    else:
        levels = found.labels()
        try:
            numbers = list(map(float, levels))
        except ValueError as error:
            raise use.error(
                f"{str(error).partition(': ')[2]} is not a number. To number the levels in "
                "order, write as.numeric(factor(x, levels = c(...)))."
            ) from None
    return use.operation(
        "number", use.operation("recode", x, levels, tuple(map(repr, numbers)), True)
    )


def _cut(
    use: Use,
    x: Node,
    breaks: Node,
    labels: Node | None = None,
    include_lowest: Node = FALSE,
    right: Node = TRUE,
    dig_lab: Node | None = None,
    ordered_result: Node = FALSE,
) -> Node:
    edges = np.sort(use.numbers(breaks, "breaks", finite=False))
    if len(edges) == 1:
        low, high = use.learner.tally(x, use.call, ranks=False).values[[0, -1]]
        edges = np.linspace(low, high, use.whole(breaks, "breaks", 2, MAX_LEVELS) + 1)
        edges[[0, -1]] += np.array([-1, 1]) * (high - low) / 1000
    if not (edges[1:] > edges[:-1]).all():
        raise use.error("two breaks are equal. Use fewer, or list them yourself.")
    closed, lowest = use.flag(right, "right"), use.flag(include_lowest, "include.lowest")
    numbered = labels is not None and vector(labels)[0] is False
    if labels is None:
        digits = 3 if dig_lab is None else use.whole(dig_lab, "dig.lab", 1, 15)
        names = _interval_names(edges, digits, closed, lowest)
    else:
        names = list(map(label_of, range(1, len(edges)) if numbered else vector(labels)))
    if len(set(names)) != len(names) or len(names) != len(edges) - 1:
        raise use.error(f"there must be {len(edges) - 1} different labels, one for each interval.")
    steps = use.operation("cut", x, tuple(edges.tolist()), tuple(names), closed, lowest)
    return use.operation("number", steps) if numbered else steps


def _interval_names(edges: Floats, fewest_digits: int, right: bool, lowest: bool) -> list[str]:
    for digits in range(fewest_digits, 18):
        ends = [f"{edge + 0.0:.{digits}g}".replace("inf", "Inf") for edge in edges]
        if len(set(ends)) == len(ends):
            break
    last = len(ends) - 2
    return [
        ("[" if not right or (lowest and index == 0) else "(")
        + f"{ends[index]},{ends[index + 1]}"
        + ("]" if right or (lowest and index == last) else ")")
        for index in range(last + 1)
    ]


def _check_some_occur(use: Use, x: Node, values: tuple[Scalar, ...]) -> None:
    """A mistyped level would otherwise match no row, in silence."""
    if isinstance(x, Constant) or None in values or not use.learner.is_text(x):
        return

    def matches(table: Table) -> tuple[float, dict[str, int]]:
        found, column = evaluate(use.operation("%in%", x, values), table), evaluate(x, table)
        assert isinstance(found, Numbers)
        return float(found.values.sum()), dict.fromkeys(getattr(column, "levels", ())[:1000], 0)

    count, levels = use.learner.rows.sum(matches)
    if not count and not set(map(label_of, values)) & set(levels):
        wrong = label_of(values[0])
        raise use.error(f'no row has the value "{wrong}". {suggestion(wrong, levels)}')


def _matching(function: str) -> Callable[..., Node]:
    def freeze(use: Use, left: Node, right: Node) -> Node:
        if function == "%in%" or (isinstance(right, Constant) and use.learner.has_rows):
            _check_some_occur(use, left, vector(right))
        return use.operation(function, left, right)

    return freeze


def _direct(function: str) -> Callable[..., Node]:
    return lambda use, *operands: use.operation(function, *operands)


def _unary(function: str) -> Callable[..., Node]:
    return lambda use, x: use.operation(function, x)


_OPERATORS: dict[str, Callable[..., Node]] = {
    **{name: _direct(name) for name in (*ARITHMETIC, *COMPARISONS, *"&|!") if not name.isalnum()},
    **{name: _matching(name) for name in ("==", "!=", "%in%")},
    "minus": _unary("minus"),
    "(": lambda use, x: x,
    ":": _sequence,
}
FACTOR_FUNCTIONS = ("factor", "as.factor", "ordered", "C")
FUNCTIONS: dict[str, Callable[..., Node]] = {
    **{n: _unary(n) for n in ["log2", "log10", "log1p", "exp", "sqrt", "abs", "floor", "ceiling", "is.na"]},
    **dict.fromkeys(FACTOR_FUNCTIONS, _factor),
    "I": lambda use, x: x,
    "c": _combine,
    "seq": _sequence,
    "log": _log,
    "round": lambda use, x, digits=0.0: use.operation("round", x, digits),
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
    "relevel": _relevel,
    "as.numeric": _as_numeric,
    "cut": _cut,
}
_NUMPY = {"minimum": "pmin", "maximum": "pmax", "where": "ifelse", "ceil": "ceiling"}
_WHOLE_TERMS = ("poly", "ns", "bs", "rcs", "offset")


def plain_name(function: str) -> str:
    """A function's name without its package."""
    package, _, name = function.replace("::", ".", 1).partition(".")
    if package in ("np", "numpy") and (name in ARITHMETIC or name in _NUMPY):
        return _NUMPY.get(name, name)
    return function.rpartition("::")[2]


def apply(function: Callable[..., Any], call: Call, learner: Learner) -> Any:
    """Call one of our functions with frozen arguments, matched by name as R matches them."""
    use = Use(call, learner)
    arguments = [freeze(argument, learner) for argument in call.arguments]
    signature = inspect.signature(function)
    known = {
        name.rstrip("_").replace("_", "."): name
        for name, parameter in list(signature.parameters.items())[1:]
        if parameter.kind is not parameter.VAR_POSITIONAL
    }
    keywords = {}
    for given, value in call.keywords:
        fits = [given] if given in known else [name for name in known if name.startswith(given)]
        if len(fits) != 1 or known[fits[0]] in keywords:
            raise use.error(
                f'"{given}" is not an argument, or is repeated. {suggestion(given, known)}'
            )
        keywords[known[fits[0]]] = freeze(value, learner)
    # In R, unnamed arguments fill whichever places the named ones left.
    while arguments and (skipped := [name for name in known.values() if name not in keywords]):
        parameters = signature.parameters.values()
        if any(p.kind is p.VAR_POSITIONAL for p in parameters):
            break
        if signature.parameters[skipped[0]].kind is inspect.Parameter.KEYWORD_ONLY:
            break
        keywords[skipped[0]] = arguments.pop(0)
    try:
        signature.bind(use, *arguments, **keywords)
    except TypeError:
        raise use.error(f"the arguments do not fit. It takes: {', '.join(known)}.") from None
    return function(use, *arguments, **keywords)


def freeze(node: Node, learner: Learner) -> Node:
    if not isinstance(node, Call):
        return node
    name = plain_name(node.function)
    if name in _OPERATORS and not node.text.startswith("minus("):
        operands = [freeze(argument, learner) for argument in node.arguments]
        frozen = _OPERATORS[name](Use(node, learner), *operands)
    elif name in FUNCTIONS:
        frozen = apply(FUNCTIONS[name], node, learner)
    else:
        raise _unknown_function(name, node)
    return frozen if isinstance(frozen, Name) else replace(frozen, text=node.text)


def _unknown_function(name: str, node: Call) -> FormulaError:
    if name in _WHOLE_TERMS:
        return FormulaError(f"{node.text} must be a term of its own, not part of an expression.")
    if name == "cbind":
        return FormulaError("cbind(events, non_events) can only be the whole outcome.")
    if name == "strata":
        return FormulaError(
            f"{node.text} asks for a matched analysis, which needs conditional logistic regression: "
            "an ordinary fit of matched sets is biased. Use survival::clogit in R."
        )
    if name == "cluster":
        return FormulaError(f"Give {node.text} as the option cluster, not in the formula.")
    choices = [*FUNCTIONS, *_WHOLE_TERMS] if name[0] != "%" else ["%in%", "%%", "%/%"]
    return FormulaError(
        f'"{name}" is not a function that formulas can use. {suggestion(name, choices)}'
    )
