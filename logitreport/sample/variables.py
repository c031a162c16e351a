"""Classifies each of the data's own variables once, from the expressions and the data."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from logitreport.data.table import Categories, Column, Floats, Numbers, Table
from logitreport.errors import DataError, OptionError, suggestion
from logitreport.formula.calculus import Shape, combined, shape_of
from logitreport.formula.design import Design
from logitreport.formula.evaluate import evaluate
from logitreport.formula.learn import Levels
from logitreport.formula.syntax import Call, Name, Scalar, walk
from logitreport.formula.values import label_of
from logitreport.rows.source import Source
from logitreport.rows.tally import Moments, Tally, sort_together
from logitreport.sample.chunks import Chunk
from logitreport.sample.disclosure import inner_range, rounded_range
from logitreport.sample.groups import Group, features_of, grouped, membership
from logitreport.sample.usual_values import central_span, untied_pair

Kind = Literal["categorical", "stepped", "affine", "curved", "offset"]


class Spread(NamedTuple):
    """A number's distribution. The range is rounded outward, so that it tells no one's value."""

    minimum: float
    lower_quartile: float
    median: float
    upper_quartile: float
    maximum: float
    mean: float
    sd: float
    whole: bool
    """All values are whole numbers."""
    rank_error: float = 0.0
    """Above zero if the quartiles are approximate: the bound on their rank, as a share."""


@dataclass(frozen=True)
class Variable:
    name: str
    kind: Kind
    holds: Literal["number", "logical", "text"] = "number"
    levels: tuple[Scalar, ...] = ()
    """The values that occur, if there are few."""
    groups: tuple[Group, ...] = ()
    """What is compared, for a categorical or stepped variable. The reference is first."""
    typical: Scalar = None
    """The median or mode, at which the variable is held while another varies."""
    spread: Spread | None = None
    can_be_missing: bool = False
    """The formula gives a missing value a meaning, as `is.na` does."""
    order: tuple[str, ...] = ()
    """For a declared factor, all its levels in the order declared."""
    numbers: tuple[float, ...] = ()
    """The number behind each of `order`, for value labels."""
    untied: tuple[float, ...] = ()
    """The two values to compare, if the quartiles tie or lie between the steps of a short scale."""
    centiles: tuple[float, ...] = ()
    """The 1st and the 99th."""
    inner: tuple[float, ...] = ()
    """The range that few people lie beyond, if it is not that of `spread`."""

    @property
    def continuous(self) -> bool:
        return self.kind in ("affine", "curved")

    @property
    def has_range(self) -> bool:
        """Whether it is continuous, with a known range over which to draw a curve."""
        return self.continuous and bool(self.spread and self.spread.minimum < self.spread.maximum)

    @property
    def studied(self) -> tuple[float, ...]:
        """The ends between which there were people to learn from, if they are known."""
        return self.inner or ((self.spread.minimum, self.spread.maximum) if self.spread else ())

    def column(self, values: Sequence[Scalar]) -> Column:
        """Values of this variable, typed as they were in the fit."""
        if self.holds != "text":
            return Numbers(np.array(values, float), self.holds == "logical")
        levels = self.order or tuple(map(str, self.levels))
        position = {level: index for index, level in enumerate(levels)}
        codes = np.array([-1 if value is None else position[str(value)] for value in values], int)
        return Categories(codes, levels, bool(self.order), self.numbers or None)


def variable_named(known: Mapping[str, Variable], name: str, option: str) -> Variable:
    if name not in known:
        raise OptionError(f'{option}: "{name}" is not in the model. {suggestion(str(name), known)}')
    return known[name]


def modifiers(design: Design, name: str) -> tuple[str, ...]:
    """The variables on which the odds ratio of `name` depends."""
    others = (other for term in design.terms_using(name) for other in term.variables)
    offsets = (other for o in design.offsets if name in o.variables for other in o.variables)
    return tuple(other for other in dict.fromkeys((*others, *offsets)) if other != name)


def kind_of(design: Design, name: str) -> Kind:
    """Classifies by the formula alone. The data may yet show a number to have two values."""
    if not (terms := design.terms_using(name)):
        return "offset"
    expressions = [part.predictor.expression for term in terms for part in term.parts]
    for node in (node for expression in expressions for node in walk(expression)):
        if isinstance(node, Call) and node.function == "recode" and node.arguments[0] == Name(name):
            return "categorical"
    shapes: list[Shape] = [shape_of(offset.expression, name) for offset in design.offsets]
    for term in terms:
        parts: list[Shape] = []
        for predictor in term.predictors:
            shape = shape_of(predictor.expression, name)
            if predictor.levels and predictor.variables == (name,) and shape == "curved":
                return "categorical"  # Some numbers are levels, as in ifelse(k > 3, "4+", k).
            parts.append("curved" if predictor.basis and shape == "affine" else shape)
        shapes.append(combined(parts, multiplied=True))
    whole = combined(shapes)
    return "curved" if whole == "fixed" else whole


class Distribution(NamedTuple):
    """The values of one variable in the sample, as a sum over blocks."""

    levels: Levels | None
    tally: Tally | None
    moments: Moments | None
    missing: bool
    steps: list[float] | None = None
    """A value from each step of the formula, since a shrunk tally may pass over a narrow one."""


def usable_in(design: Design, name: str) -> Callable[[float], bool]:
    """Makes a test of whether the formula is defined at a value, as `log(x - 17)` is not at 15."""
    features = features_of(design, name)

    def usable(value: float) -> bool:
        table = Table({name: Numbers(np.array([value]))}, np.arange(1))
        try:
            found = [evaluate(feature, table) for feature in features]
        except DataError:
            return False  # It is no level of a factor.
        return all(
            np.isfinite(each.values).all() if isinstance(each, Numbers) else not each.missing()[0]
            for each in found
        )

    return usable


def _least_sizes(tally: Tally) -> Floats:
    """In a shrunk tally a value also has the weight of those that were merged into it."""
    return np.maximum(tally.weights - tally.slack, 1) if tally.slack else tally.weights


def spread_of(
    tally: Tally, moments: Moments, usable: Callable[[float], bool] = lambda _: True
) -> Spread:
    lower, median, upper = tally.quantiles([0.25, 0.5, 0.75]).tolist()
    whole = all((x == np.round(x)).all() for x in (tally.values[:9], tally.values))
    low, high = rounded_range(tally.values, _least_sizes(tally), whole, usable)
    error = tally.slack / tally.total
    return Spread(low, lower, median, upper, high, moments.mean, moments.sd, whole, error)


def distributions(chunks: Source[Chunk], design: Design) -> dict[str, Distribution]:
    names = design.variables
    features = {name: features_of(design, name) for name in names}
    stepped = {
        name: nodes
        for name, nodes in features.items()
        if nodes and all(shape_of(node, name) == "stepped" for node in nodes)
    }

    def look(chunk: Chunk) -> dict[str, Distribution]:
        seen, weights = {}, chunk.individuals
        for name in names:
            column = chunk.table.columns[name]
            missing = bool(column.missing().any())
            if isinstance(column, Categories) or column.logical:
                seen[name] = Distribution(Levels.of(column, name, weights), None, None, missing)
            else:
                tally, moments = (
                    Tally.of(column.values, weights),
                    Moments.of(column.values, weights),
                )
                steps = []
                if name in stepped:
                    leaders = pd.unique(membership(stepped[name], name, column, column))
                    steps = column.values[leaders].tolist()
                seen[name] = Distribution(None, tally, moments, missing, steps)
        return seen

    found = chunks.sum(look)
    sort_together(each.tally for each in found.values())
    return found


def classify(name: str, seen: Distribution, design: Design, reference: Scalar) -> Variable:
    variable = Variable(name, kind_of(design, name), can_be_missing=bool(seen.missing))
    candidates: Sequence[Scalar] = ()
    if seen.levels and seen.levels.labels():
        found = seen.levels
        counts = [found.counts[label] for label in found.labels()]
        order = found.labels(unused=True) if found.declared else ()
        variable = replace(
            variable,
            holds="text" if found.text else "logical",
            levels=found.values(),
            typical=found.values()[int(np.argmax(counts))],
            order=order,
            numbers=tuple(float(found.numbers[label]) for label in order if found.numbers),
        )
    elif seen.tally and seen.moments and len(seen.tally.values):
        values = seen.tally.values
        spread = spread_of(seen.tally, seen.moments, usable_in(design, name))
        inner = inner_range(values, _least_sizes(seen.tally), spread.whole)
        variable = replace(variable, spread=spread, typical=spread.median, inner=inner)
        if variable.kind == "categorical" or (len(values) == 2 and not seen.missing):
            mode = float(values[np.argmax(seen.tally.weights)])
            variable = replace(variable, levels=tuple(values.tolist()), typical=mode)
        elif variable.kind == "stepped":
            steps = np.array(seen.steps, float)
            candidates = np.union1d(values, steps[~np.isnan(steps)]).tolist()
        elif variable.continuous:
            pair = untied_pair(name, seen.tally, features_of(design, name))
            variable = replace(variable, untied=pair, centiles=central_span(seen.tally))
    return with_groups(variable, design, candidates, reference)


def with_groups(
    variable: Variable, design: Design, candidates: Sequence[Scalar], reference: Scalar = None
) -> Variable:
    """Sorts the levels, or `candidates` for a stepped variable, into what the model tells apart."""
    if variable.kind == "offset":
        return variable
    features = features_of(design, variable.name)
    if variable.levels:
        variable, candidates = replace(variable, kind="categorical"), variable.levels
    elif variable.kind != "stepped":
        return variable
    elif not candidates or any(shape_of(node, variable.name) != "stepped" for node in features):
        # Its steps depend on another variable, as in I(x > z).
        return replace(variable, kind="curved")
    values = [*candidates, *[None] * variable.can_be_missing]
    groups = grouped(
        design, variable.name, variable.column(values), values, variable.kind == "stepped"
    )
    if reference is not None:
        groups = sorted(groups, key=lambda group: group.label != label_of(reference))
    return replace(variable, groups=tuple(groups))
