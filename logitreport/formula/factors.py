"""The functions that make or take factors: `factor`, `relevel`, `as.numeric` and `cut`."""

import numpy as np

from logitreport.data.table import Floats, Numbers, Table
from logitreport.errors import suggestion
from logitreport.formula.evaluate import evaluate
from logitreport.formula.learn import MAX_LEVELS
from logitreport.formula.syntax import Call, Constant, Node, Scalar
from logitreport.formula.use import FALSE, TRUE, Use
from logitreport.formula.values import label_of, vector


def factor(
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
            check_some_occur(use, x, values)
    names = tuple(map(label_of, values if labels is None else vector(labels)))
    if len(names) != len(values):
        raise use.error(f"there are {len(values)} levels but {len(names)} labels.")
    return Call("recode", (x, *map(Constant, (values, names, levels is None))), text=use.call.text)


def relevel(use: Use, x: Node, ref: Node) -> Node:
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


def as_numeric(use: Use, x: Node) -> Node:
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


def cut(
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


def check_some_occur(use: Use, x: Node, values: tuple[Scalar, ...]) -> None:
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
