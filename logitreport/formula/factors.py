"""Freezes the functions that make or take factors, such as `factor`, `relevel` and `cut`."""

import numpy as np

from logitreport.data.levels import MAX_LEVELS
from logitreport.data.names import fold
from logitreport.data.table import Floats, Numbers, Table
from logitreport.errors import suggestion
from logitreport.formula.calls import FALSE, TRUE, FunctionCall, constant
from logitreport.formula.evaluate import evaluate
from logitreport.formula.syntax import Constant, Node, Scalar
from logitreport.formula.values import label_of, read_label, spelled_value, vector


def factor(
    call: FunctionCall,
    x: Node,
    levels: Node | None = None,
    labels: Node | None = None,
    *,
    ordered: Node = FALSE,
) -> Node:
    if levels is None:
        values = call.learner.levels(x, call.node.text).values()
    else:
        values = vector(as_held(call, x, levels))
    if len(set(values)) < len(values):
        raise call.error("a level is listed twice. List each once.")
    naming = labels or levels
    names = tuple(map(label_of, vector(naming) if naming else values))
    if len(names) != len(values):
        raise call.error(f"there are {len(values)} levels but {len(names)} labels. Give one each.")
    return recoded(call, x, values, names, strict=levels is None)


def recoded(
    call: FunctionCall, x: Node, values: tuple[Scalar, ...], names: tuple[str, ...], *, strict: bool
) -> Node:
    if not values:
        raise call.error(f"{x.text} is missing in every row. Remove the term.")
    return call.operation("recode", x, values, names, strict)


def relevel(call: FunctionCall, x: Node, ref: Node) -> Node:
    values = list(call.learner.levels(x, call.node.text).values())
    names = list(map(label_of, values))
    wanted = vector(ref)[0]
    if isinstance(wanted, float) and wanted in range(1, len(values) + 1):
        # R counts a number as a position, though people often mean the level of that name.
        if label_of(wanted) in names and names[int(wanted) - 1] != label_of(wanted):
            raise call.error(f'ref could be a position or a level. Write ref = "{wanted:g}".')
        wanted = names[int(wanted) - 1]
    if isinstance(wanted, str) and wanted not in names:
        wanted = read_label(wanted)
    if label_of(wanted) not in names:
        raise call.error(f"{ref.text} is not a level. {suggestion(label_of(wanted), names)}")
    values.insert(0, values.pop(names.index(label_of(wanted))))
    return recoded(call, x, tuple(values), tuple(map(label_of, values)), strict=True)


def as_numeric(call: FunctionCall, x: Node) -> Node:
    if isinstance(x, Constant) or not call.learner.is_text(x):
        return call.operation("+", x)
    found = call.learner.levels(x, call.node.text)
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
            raise call.error(
                f"{str(error).partition(': ')[2]} is not a number. To number the levels in "
                "order, write as.numeric(factor(x, levels = c(...)))."
            ) from None
    return call.operation(
        "number", recoded(call, x, levels, tuple(map(repr, numbers)), strict=True)
    )


def cut(
    call: FunctionCall,
    x: Node,
    breaks: Node,
    labels: Node | None = None,
    include_lowest: Node = FALSE,
    right: Node = TRUE,
    dig_lab: Node | None = None,
    ordered_result: Node = FALSE,
) -> Node:
    # An ordered factor is coded like any other, which gives the same fit as R's polynomials.
    call.flag(ordered_result, "ordered_result")
    edges = np.sort(call.numbers(breaks, "breaks", finite=False))
    if len(edges) == 1:
        low, high = call.learner.tally(x, call.node, ranks=False).values[[0, -1]]
        edges = np.linspace(low, high, call.whole(breaks, "breaks", 2, MAX_LEVELS) + 1)
        edges[[0, -1]] += np.array([-1, 1]) * (high - low) / 1000
    if not (edges[1:] > edges[:-1]).all():
        raise call.error("two breaks are equal. Use fewer, or list them yourself.")
    closed, lowest = call.flag(right, "right"), call.flag(include_lowest, "include.lowest")
    numbered = labels is not None and vector(labels)[0] is False
    if labels is None:
        digits = 3 if dig_lab is None else call.whole(dig_lab, "dig.lab", 1, 15)
        names = _interval_names(edges, digits, closed, lowest)
    else:
        names = list(map(label_of, range(1, len(edges)) if numbered else vector(labels)))
    if len(set(names)) != len(names) or len(names) != len(edges) - 1:
        raise call.error(f"there must be {len(edges) - 1} different labels, one for each interval.")
    steps = call.operation("cut", x, tuple(edges.tolist()), tuple(names), closed, lowest)
    return call.operation("number", steps) if numbered else steps


def ntile(call: FunctionCall, x: Node, n: Node) -> Node:
    """Makes dplyr's groups of equal size, the larger first, if a value alone decides its group."""
    groups, tally = call.whole(n, "n", 2, MAX_LEVELS), call.learner.tally(x, call.node)
    size, larger = divmod(int(tally.total), groups)
    ends = np.cumsum([size + (group < larger) for group in range(groups - 1)])
    ends = ends[ends < tally.total]
    highest = tally.ranked(ends - 1)
    tied = highest[highest == tally.ranked(ends)]
    if len(tied) or tally.slack:
        inner = np.unique(highest[highest < tally.values[-1]]).tolist()
        inner = inner or tally.values[-2:-1].tolist()
        breaks = ", ".join(["-Inf", *(repr(edge).removesuffix(".0") for edge in inner), "Inf"])
        cause = (
            "exact ranks are not known for so many values in partitions"
            if tally.slack
            else f"rows where {x.text} is {tied[0]:.6g} would be split between groups by their "
            "order in the data, which cannot be done for a new patient"
        )
        raise call.error(
            f"{cause}. To keep equal values together, write cut({x.text}, c({breaks}), "
            "labels = FALSE)."
        )
    return cut(call, x, Constant((-np.inf, *highest.tolist(), np.inf)), labels=FALSE)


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


def as_held(call: FunctionCall, x: Node, wanted: Node, function: str = "%in%") -> Node:
    """Converts values to the type of `x`. A mistyped one would match no row, in silence."""
    values = vector(wanted)
    if isinstance(x, Constant):
        return wanted
    if call.learner.is_text(x):
        _check_levels_occur(call, x, values, function)
        return wanted
    held: list[Scalar] = []
    for value in values:
        # A file's "01" is read as the number 1, so the formula's must be too.
        number = spelled_value(value) if isinstance(value, str) else value
        if isinstance(value, str) and not call.learner.has_rows:
            return wanted
        if isinstance(value, str) and number is None:
            raise call.error(
                f'{x.text} holds numbers or TRUE and FALSE, so it is never "{value}". '
                "Use one of its own values."
            )
        held.append(float(number) if isinstance(number, bool) and function == "==" else number)
    return constant(held)


def _check_levels_occur(
    call: FunctionCall, x: Node, values: tuple[Scalar, ...], function: str
) -> None:
    comparison = call.operation(function, x, values)

    def matches(table: Table) -> tuple[float, dict[str, int]]:
        found = evaluate(comparison, table)
        assert isinstance(found, Numbers)
        levels = getattr(evaluate(x, table), "levels", ())[:MAX_LEVELS]
        return float(np.nansum(found.values)), dict.fromkeys(levels, 0)

    count, levels = call.learner.rows.sum(matches)
    labels = dict.fromkeys(label_of(value) for value in values if value is not None)
    unlisted = {fold(level): level for level in levels if level not in labels}
    absent = [label for label in labels if label not in levels]
    slips = [label for label in absent if fold(label) in unlisted]
    if wrong := slips or (absent if not count and len(absent) == len(labels) else []):
        advice = suggestion(wrong[0], unlisted.values())
        raise call.error(f'{x.text} is never "{wrong[0]}". {advice}')
