"""Groups the values of a categorical or stepped variable by what the model can tell apart."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from logitreport.data.table import Categories, Column, Integers, Numbers, Table
from logitreport.document.wording import Message, Text
from logitreport.formula.design import Design
from logitreport.formula.evaluate import evaluate
from logitreport.formula.operations import COMPARISONS
from logitreport.formula.syntax import Call, Constant, Name, Node, Scalar, names_in, walk
from logitreport.formula.values import label_of, positions_in, vector
from logitreport.sample.disclosure import is_short_scale


class End(NamedTuple):
    """One end of a range of numbers."""

    value: str
    included: bool = True


Piece = str | tuple[End | None, End | None] | None
"""A level, a range of numbers, or None for a missing value."""


class Group(NamedTuple):
    label: str
    """What results and options call it. A reader sees `in_words(pieces)`, if there are pieces."""
    value: Scalar
    """One of its values, which stands for all."""
    pieces: tuple[Piece, ...] = ()


def in_words(pieces: Sequence[Piece]) -> Message:
    """Names a group, as in "under 50 or missing"."""

    def named(piece: Piece) -> Text:
        if isinstance(piece, tuple):
            return Message("names.step", {"low": piece[0], "high": piece[1]})
        return Message("names.missing") if piece is None else piece

    return Message("names.either", {"items": [*map(named, pieces)]})


def features_of(design: Design, name: str) -> list[Node]:
    """The largest parts of the formula that depend on this variable alone."""

    def parts(node: Node) -> list[Node]:
        used = names_in(node)
        if used == (name,):
            return [node]
        inside = node.arguments if isinstance(node, Call) and name in used else ()
        return [part for argument in inside for part in parts(argument)]

    predictors = [p.predictor for term in design.terms_using(name) for p in term.parts]
    found = (part for each in (*predictors, *design.offsets) for part in parts(each.expression))
    return list(dict.fromkeys(found))


def _alone(name: str, column: Column) -> Table:
    return Table({name: column}, np.arange(len(column)))


def membership(features: Sequence[Node], name: str, column: Column, examples: Column) -> Integers:
    """Finds, for each row, the position of the example that the model takes it for, or -1."""
    if list(features) == [Name(name)]:
        # The commonest case needs no hashing of the rows.
        if isinstance(column, Categories) and len(column) > len(column.levels) + 1:
            each_level = replace(column, codes=np.append(np.arange(len(column.levels)), -1))
            return membership(features, name, each_level, examples).take(column.codes)
        if isinstance(column, Numbers) and isinstance(examples, Numbers) and len(examples) <= 3:
            found = np.full(len(column), -1, np.int8)
            for place, value in enumerate(examples.values):
                if value not in examples.values[:place]:
                    found += (column.values == value) * np.int8(place + 1)
            if examples.missing().any():
                found[column.missing()] = examples.missing().argmax()
            return found.astype(np.intp)
    rows, known = np.zeros(len(column), np.intp), np.zeros(len(examples), np.intp)
    for feature in features:
        value, example = (evaluate(feature, _alone(name, each)) for each in (column, examples))
        if isinstance(value, Numbers) and isinstance(example, Numbers):
            distinct = pd.Index(np.unique(example.values))
            codes = [distinct.get_indexer(pd.Index(each.values)) for each in (value, example)]
        else:
            codes = [
                positions_in(each, getattr(example, "levels", ())) for each in (value, example)
            ]
        size = max(len(examples), len(getattr(example, "levels", ()))) + 3
        patterns = pd.Index(pd.unique(known * size + codes[1] + 2))
        rows = patterns.get_indexer(pd.Index(rows * size + codes[0] + 2))
        known = patterns.get_indexer(pd.Index(known * size + codes[1] + 2))
    first = np.unique(known, return_index=True)[1]
    return np.append(first, -1).take(rows)


def thresholds(features: Sequence[Node], name: str) -> list[float] | None:
    """Where the steps are, if every feature tests the variable itself against fixed numbers."""
    edges: list[Scalar] = []
    for node in (node for feature in features for node in walk(feature)):
        if (
            not isinstance(node, Call)
            or Name(name) not in node.arguments
            or node.function == "is.na"
        ):
            continue
        fixed = [argument for argument in node.arguments if isinstance(argument, Constant)]
        if node.function not in (*COMPARISONS, "cut", "%in%") or not fixed:
            return None
        edges += vector(fixed[0])
    return sorted({edge for edge in edges if isinstance(edge, float) and np.isfinite(edge)})


def around(edges: Sequence[float]) -> list[float]:
    """A value below, at, between and above the edges, in order."""
    outer = [edges[0] - 2, *edges, edges[-1] + 2] if edges else [0.0, 0.0]
    return [x for a, b in pairwise(outer) for x in (a, (a + b) / 2)][1:]


def grouped(
    design: Design, name: str, column: Column, values: Sequence[Scalar], stepped: bool
) -> list[Group]:
    """`values` are in order, and `column` is the same, typed. The reference comes first."""
    features = features_of(design, name)
    leaders = membership(features, name, column, column)
    factors = [p for p in design.predictors if p.levels and p.variables == (name,)]
    table = _alone(name, column)
    ranks = [positions_in(evaluate(p.expression, table), p.levels or ()) for p in factors]
    named = [evaluate(feature, table) for feature in features]
    if isinstance(column, Categories) and not factors and isinstance(first := named[0], Numbers):
        # Text that the formula numbers is in the order of those numbers.
        ranks = [np.unique(first.values, return_inverse=True)[1]]
    own_labels = len(features) == 1 and _has_own_labels(features[0])
    if not factors and any(getattr(each, "function", "") == "ifelse" for each in features):
        # The later cases of a choice among several variables do not name this one's groups.
        own_labels = False
    groups, extremes = [], _untold(column) if stepped and isinstance(column, Numbers) else ()
    for leader in np.unique(leaders):
        members: Integers = np.flatnonzero(leaders == leader)
        if any(rank[leader] < 0 for rank in ranks):
            continue
        middle = values[int(members[(len(members) - 1) // 2] if stepped else leader)]
        if own_labels and isinstance(named[0], Categories):
            pieces: list[Piece] = [named[0].levels[named[0].codes[leader]]]
        elif stepped:
            pieces = _ranges(features, name, values, members, extremes)
        else:
            pieces = [None if values[i] is None else label_of(values[i]) for i in members.tolist()]
        if len(pieces) == 1 and isinstance(pieces[0], str):
            group = Group(pieces[0], middle)
        else:
            group = Group(str(in_words(pieces)), middle, tuple(pieces))
        groups.append((tuple(int(rank[leader]) for rank in ranks), leader, group))
    return [group for *_, group in sorted(groups, key=lambda entry: entry[:2])]


def _untold(column: Numbers) -> tuple[int, ...]:
    """Gives the places of the least and greatest values, if they may be one person's."""
    known = column.values[~column.missing()]
    return () if is_short_scale(np.ptp(known), not (known % 1).any()) else (0, len(known) - 1)


def _has_own_labels(feature: Node) -> bool:
    """It has none if they are the likes of "(40,60]", for which words read better."""
    if not isinstance(feature, Call) or feature.function != "cut":
        return True
    return not str(vector(feature.arguments[2])[0]).startswith(("(", "["))


def _ranges(
    features: Sequence[Node],
    name: str,
    values: Sequence[Scalar],
    members: Integers,
    extremes: Sequence[int],
) -> list[Piece]:
    present = [member for member in members.tolist() if values[member] is not None]
    pieces: list[Piece] = []
    if present and (edges := thresholds(features, name)) is not None:
        probes = around(edges)
        example = Numbers(np.array([values[present[0]]], float))
        inside = membership(features, name, Numbers(np.array(probes)), example) == 0
        # A stretch that holds no value, such as that between 50 and 51, need not be named.
        seen = np.array([values[member] for member in present], float)
        held = np.searchsorted(edges, seen) + np.searchsorted(edges, seen, side="right")
        runs = [run for run in _runs(np.flatnonzero(inside)) if np.isin(run, held).any()]
        pieces = [_interval(edges, run[0], run[-1]) for run in runs]
    elif present:
        for run in _runs(np.array(present)):
            low, high = (
                None if end in extremes and len(run) > 1 else End(f"{values[end]:.6g}")
                for end in (run[0], run[-1])
            )
            pieces.append((low, high))
    return [*pieces, *[None] * (len(present) < len(members))]


def _runs(positions: Integers) -> list[Integers]:
    return np.split(positions, np.flatnonzero(np.diff(positions) > 1) + 1)


def _interval(edges: Sequence[float], first: int, last: int) -> Piece:
    """Spans the probes `first` to `last` of `around(edges)`, where the odd ones are the edges."""
    low = End(f"{edges[(first - 1) // 2]:.6g}", bool(first % 2)) if first else None
    return low, End(f"{edges[last // 2]:.6g}", bool(last % 2)) if last < 2 * len(edges) else None
