"""Freezes the functions that reorder, merge or cross levels: forcats's, `interaction` and `C`.

Each is frozen to a `recode`.
"""

import itertools
import math
from collections.abc import Collection, Sequence

from logitreport.data.levels import MAX_LEVELS
from logitreport.errors import suggestion
from logitreport.formula.calls import FALSE, FunctionCall
from logitreport.formula.factors import as_held, recoded
from logitreport.formula.learn import refuse_many_levels
from logitreport.formula.syntax import Constant, Node, Scalar
from logitreport.formula.values import label_of, read_label, vector

Named = Sequence[tuple[str, Node]]
_OTHER, _MISSING, _POINT = Constant("Other"), Constant("(Missing)"), Constant(".")


def _levels(call: FunctionCall, x: Node) -> dict[str, Scalar]:
    """Gives the value behind each label, in order, with any that are declared but unused."""
    found = call.learner.levels(x, call.node.text)
    values = found.labels(unused=True) if call.learner.is_text(x) else found.values()
    return {label_of(value): value for value in values}


def _named(call: FunctionCall, levels: Collection[str], *nodes: Node) -> list[str]:
    """Lists the levels that these arguments name, and refuses an unknown one where R warns."""
    labels = [label_of(value) for node in nodes for value in vector(node)]
    labels = [label if label in levels else read_label(label) for label in labels]
    for label in labels:
        if label not in levels:
            raise call.error(f'"{label}" is not a level. {suggestion(label, levels)}')
    return list(dict.fromkeys(labels))


def _arranged(call: FunctionCall, x: Node, levels: dict[str, Scalar], order: Sequence[str]) -> Node:
    return recoded(call, x, tuple(levels[label] for label in order), tuple(order), strict=True)


def fct_relevel(call: FunctionCall, _f: Node, *moved: Node, after: Node | None = None) -> Node:
    levels = _levels(call, _f)
    first = _named(call, levels, *moved)
    rest = [label for label in levels if label not in first]
    if after == Constant(math.inf):
        place = len(rest)
    else:
        place = 0 if after is None else call.whole(after, "after", 0, MAX_LEVELS)
    return _arranged(call, _f, levels, [*rest[:place], *first, *rest[place:]])


def fct_rev(call: FunctionCall, f: Node) -> Node:
    levels = _levels(call, f)
    return _arranged(call, f, levels, [*reversed(levels)])


def fct_infreq(call: FunctionCall, f: Node) -> Node:
    levels, counts = _levels(call, f), call.learner.counts(f, call.node)
    return _arranged(call, f, levels, sorted(levels, key=lambda label: -counts.get(label, 0)))


def _merged(
    call: FunctionCall,
    x: Node,
    levels: dict[str, Scalar],
    names: dict[str, str],
    last: str | None = None,
) -> Node:
    """A new level stands where the first of its old ones stood, except that `last` is last."""
    order = sorted(levels, key=lambda label: names.get(label, label) == last)
    labels = tuple(names.get(label, label) for label in order)
    return recoded(call, x, tuple(levels[label] for label in order), labels, strict=True)


def fct_collapse(
    call: FunctionCall, _f: Node, *, other_level: Node | None = None, named: Named = ()
) -> Node:
    levels = _levels(call, _f)
    other = None if other_level is None else call.text(other_level, "other_level")
    names: dict[str, str] = {}
    for new, old in named:
        if new == "NULL":
            raise call.error(
                "NULL is not available. To drop a level, list it in the option missing."
            )
        for label in _named(call, levels, old):
            if names.setdefault(label, new) != new:
                raise call.error(f'"{label}" is given two new names. Keep one.')
    return _merged(call, _f, levels, (dict.fromkeys(levels, other) if other else {}) | names, other)


def _lumped(call: FunctionCall, x: Node, kept: Collection[str], other_level: Node) -> Node:
    levels, other = _levels(call, x), call.text(other_level, "other_level")
    names = {label: other for label in levels if label not in kept}
    return _merged(call, x, levels, names, other if names else None)


def fct_other(
    call: FunctionCall,
    f: Node,
    keep: Node | None = None,
    drop: Node | None = None,
    other_level: Node = _OTHER,
) -> Node:
    if (given := keep or drop) is None or (keep and drop):
        raise call.error("give either keep or drop.")
    levels = _levels(call, f)
    listed = set(_named(call, levels, given))
    return _lumped(call, f, listed if keep else levels.keys() - listed, other_level)


def fct_lump_min(call: FunctionCall, f: Node, min_: Node, *, other_level: Node = _OTHER) -> Node:
    least, counts = call.number(min_, "min"), call.learner.counts(f, call.node)
    return _lumped(call, f, {label for label in counts if counts[label] >= least}, other_level)


def fct_lump_n(call: FunctionCall, f: Node, n: Node, *, other_level: Node = _OTHER) -> Node:
    commonest = sorted(call.learner.counts(f, call.node).values(), reverse=True)
    least = min(commonest[: call.whole(n, "n", 1, MAX_LEVELS)], default=0)
    return fct_lump_min(call, f, Constant(float(least)), other_level=other_level)


def fct_na_value_to_level(call: FunctionCall, f: Node, level: Node = _MISSING) -> Node:
    label = call.text(level, "level")
    labels = tuple(dict.fromkeys((*_levels(call, f), label)))
    filled = call.operation("ifelse", call.operation("is.na", f), label, f)
    return recoded(call, filled, labels, labels, strict=True)


def interaction(
    call: FunctionCall,
    first: Node,
    *others: Node,
    drop: Node = FALSE,
    sep: Node = _POINT,
    lex_order: Node = FALSE,
) -> Node:
    """Each row's cell is numbered by arithmetic on its levels' positions, and then named."""
    # Levels that no row has are dropped from any model, whatever `drop` says.
    call.flag(drop, "drop")
    step = 1 if call.flag(lex_order, "lex.order") else -1
    slowest_first = [(x, _levels(call, x)) for x in (first, *others)][::step]
    size = math.prod(len(levels) for _, levels in slowest_first)
    refuse_many_levels(call.node.text, size)
    positions, stride = [], size
    for x, levels in slowest_first:
        stride //= max(len(levels), 1)
        places = tuple(str(stride * index) for index in range(len(levels)))
        codes = recoded(call, x, tuple(levels.values()), places, strict=True)
        positions.append(call.operation("number", codes))
    cells = itertools.product(*(levels for _, levels in slowest_first))
    joiner = call.text(sep, "sep")
    names = tuple(joiner.join(cell[::step]) for cell in cells)
    if len(set(names)) < size:
        raise call.error('two cells would have one name. Choose another sep, such as sep = ":".')
    cell = call.operation("+", *positions[::step])
    return recoded(call, cell, tuple(map(float, range(size))), names, strict=True)


def categorical(
    call: FunctionCall, data: Node, levels: Node | None = None, *, reference: Node | None = None
) -> Node:
    """Freezes patsy's `C`. The parser has turned its `Treatment(...)` into `reference`."""
    if levels is None:
        values = call.learner.levels(data, call.node.text).values()
    else:
        values = vector(as_held(call, data, levels))
    known = {label_of(value): value for value in values}
    order = list(known)
    if reference is not None:
        wanted = vector(reference)[0]
        # For patsy, a number that is no level is a position, counted from 0.
        is_position = label_of(wanted) not in known and wanted in range(-len(order), len(order))
        if isinstance(wanted, float) and is_position:
            reference = Constant(order[int(wanted)])
        order = list(dict.fromkeys((*_named(call, known, reference), *order)))
    return _arranged(call, data, known, order)
