"""Functions that reorder, merge or cross levels: forcats's, `interaction` and patsy's `C`.

Each is frozen to a `recode`.
"""

import itertools
import math
from collections.abc import Collection, Sequence

from logitreport.data.levels import MAX_LEVELS
from logitreport.errors import suggestion
from logitreport.formula.factors import as_held, recoded
from logitreport.formula.learn import refuse_many_levels
from logitreport.formula.syntax import Constant, Node, Scalar
from logitreport.formula.use import FALSE, Use
from logitreport.formula.values import label_of, read_label, vector

Named = Sequence[tuple[str, Node]]
_OTHER, _MISSING, _POINT = Constant("Other"), Constant("(Missing)"), Constant(".")


def _levels(use: Use, x: Node) -> dict[str, Scalar]:
    """The value behind each label, in order, with any that are declared but unused."""
    found = use.learner.levels(x, use.call.text)
    values = found.labels(unused=True) if use.learner.is_text(x) else found.values()
    return {label_of(value): value for value in values}


def _named(use: Use, levels: Collection[str], *nodes: Node) -> list[str]:
    """The levels that these arguments name. Where R warns of an unknown one, this refuses it."""
    labels = [label_of(value) for node in nodes for value in vector(node)]
    labels = [label if label in levels else read_label(label) for label in labels]
    for label in labels:
        if label not in levels:
            raise use.error(f'"{label}" is not a level. {suggestion(label, levels)}')
    return list(dict.fromkeys(labels))


def _arranged(use: Use, x: Node, levels: dict[str, Scalar], order: Sequence[str]) -> Node:
    return recoded(use, x, tuple(levels[label] for label in order), tuple(order), strict=True)


def fct_relevel(use: Use, _f: Node, *moved: Node, after: Node | None = None) -> Node:
    levels = _levels(use, _f)
    first = _named(use, levels, *moved)
    rest = [label for label in levels if label not in first]
    if after == Constant(math.inf):
        place = len(rest)
    else:
        place = 0 if after is None else use.whole(after, "after", 0, MAX_LEVELS)
    return _arranged(use, _f, levels, [*rest[:place], *first, *rest[place:]])


def fct_rev(use: Use, f: Node) -> Node:
    levels = _levels(use, f)
    return _arranged(use, f, levels, [*reversed(levels)])


def fct_infreq(use: Use, f: Node) -> Node:
    levels, counts = _levels(use, f), use.learner.counts(f, use.call)
    return _arranged(use, f, levels, sorted(levels, key=lambda label: -counts.get(label, 0)))


def _merged(
    use: Use, x: Node, levels: dict[str, Scalar], names: dict[str, str], last: str | None = None
) -> Node:
    """A new level stands where the first of its old ones stood, except that `last` is last."""
    order = sorted(levels, key=lambda label: names.get(label, label) == last)
    labels = tuple(names.get(label, label) for label in order)
    return recoded(use, x, tuple(levels[label] for label in order), labels, strict=True)


def fct_collapse(use: Use, _f: Node, *, other_level: Node | None = None, named: Named = ()) -> Node:
    levels = _levels(use, _f)
    other = None if other_level is None else use.text(other_level, "other_level")
    names: dict[str, str] = {}
    for new, old in named:
        if new == "NULL":
            raise use.error(
                "NULL is not available. To drop a level, list it in the option missing."
            )
        for label in _named(use, levels, old):
            if names.setdefault(label, new) != new:
                raise use.error(f'"{label}" is given two new names. Keep one.')
    return _merged(use, _f, levels, (dict.fromkeys(levels, other) if other else {}) | names, other)


def _lumped(use: Use, x: Node, kept: Collection[str], other_level: Node) -> Node:
    levels, other = _levels(use, x), use.text(other_level, "other_level")
    names = {label: other for label in levels if label not in kept}
    return _merged(use, x, levels, names, other if names else None)


def fct_other(
    use: Use,
    f: Node,
    keep: Node | None = None,
    drop: Node | None = None,
    other_level: Node = _OTHER,
) -> Node:
    if (given := keep or drop) is None or (keep and drop):
        raise use.error("give either keep or drop.")
    levels = _levels(use, f)
    listed = set(_named(use, levels, given))
    return _lumped(use, f, listed if keep else levels.keys() - listed, other_level)


def fct_lump_min(use: Use, f: Node, min_: Node, *, other_level: Node = _OTHER) -> Node:
    least, counts = use.number(min_, "min"), use.learner.counts(f, use.call)
    return _lumped(use, f, {label for label in counts if counts[label] >= least}, other_level)


def fct_lump_n(use: Use, f: Node, n: Node, *, other_level: Node = _OTHER) -> Node:
    commonest = sorted(use.learner.counts(f, use.call).values(), reverse=True)
    least = min(commonest[: use.whole(n, "n", 1, MAX_LEVELS)], default=0)
    return fct_lump_min(use, f, Constant(float(least)), other_level=other_level)


def fct_na_value_to_level(use: Use, f: Node, level: Node = _MISSING) -> Node:
    label = use.text(level, "level")
    labels = tuple(dict.fromkeys((*_levels(use, f), label)))
    filled = use.operation("ifelse", use.operation("is.na", f), label, f)
    return recoded(use, filled, labels, labels, strict=True)


def interaction(
    use: Use,
    first: Node,
    *others: Node,
    drop: Node = FALSE,
    sep: Node = _POINT,
    lex_order: Node = FALSE,
) -> Node:
    """Each row's cell is numbered by arithmetic on its levels' positions, and then named."""
    # Levels that no row has are dropped from any model, whatever `drop` says.
    use.flag(drop, "drop")
    step = 1 if use.flag(lex_order, "lex.order") else -1
    slowest_first = [(x, _levels(use, x)) for x in (first, *others)][::step]
    size = math.prod(len(levels) for _, levels in slowest_first)
    refuse_many_levels(use.call.text, size)
    positions, stride = [], size
    for x, levels in slowest_first:
        stride //= max(len(levels), 1)
        places = tuple(str(stride * index) for index in range(len(levels)))
        codes = recoded(use, x, tuple(levels.values()), places, strict=True)
        positions.append(use.operation("number", codes))
    cells = itertools.product(*(levels for _, levels in slowest_first))
    joiner = use.text(sep, "sep")
    names = tuple(joiner.join(cell[::step]) for cell in cells)
    if len(set(names)) < size:
        raise use.error('two cells would have one name. Choose another sep, such as sep = ":".')
    cell = use.operation("+", *positions[::step])
    return recoded(use, cell, tuple(map(float, range(size))), names, strict=True)


def categorical(
    use: Use, data: Node, levels: Node | None = None, *, reference: Node | None = None
) -> Node:
    """patsy's `C`. The parser has turned its `Treatment(...)` into `reference`."""
    if levels is None:
        values = use.learner.levels(data, use.call.text).values()
    else:
        values = vector(as_held(use, data, levels))
    known = {label_of(value): value for value in values}
    order = list(known)
    if reference is not None:
        wanted = vector(reference)[0]
        # For patsy, a number that is no level is a position, counted from 0.
        is_position = label_of(wanted) not in known and wanted in range(-len(order), len(order))
        if isinstance(wanted, float) and is_position:
            reference = Constant(order[int(wanted)])
        order = list(dict.fromkeys((*_named(use, known, reference), *order)))
    return _arranged(use, data, known, order)
