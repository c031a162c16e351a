"""Gives each factor the levels of the rows that are used, with the reference first."""

from collections.abc import Mapping
from dataclasses import replace

from logitreport.errors import DataError, OptionError, listed, suggestion
from logitreport.formula.calls import FALSE
from logitreport.formula.design import Design, Predictor
from logitreport.formula.learn import Levels, refuse_many_levels
from logitreport.formula.syntax import Call, Constant, Name, Scalar
from logitreport.formula.values import label_of, read_label, typed_label, vector


class OneLevelError(DataError):
    def __init__(self, message: str, predictor: str = "") -> None:
        super().__init__(message)
        self.predictor = predictor


def with_levels(
    design: Design, levels: Mapping[int, Levels], reference: Mapping[str, Scalar]
) -> Design:
    """`levels` go by position in the predictors, and include those of two-valued numbers."""
    predictors = [_as_factor(each, levels.get(i)) for i, each in enumerate(design.predictors)]
    for name, value in reference.items():
        if name not in design.variables:
            raise OptionError(
                f'reference: "{name}" is not a predictor. {suggestion(name, design.variables)}'
            )
        own = [i for i, each in enumerate(predictors) if each.variables == (name,) and each.levels]
        firsts = {i: first for i in own if (first := _level_named(value, predictors[i], levels[i]))}
        for index, first in firsts.items():
            others = (label for label in levels[index].labels() if label != first)
            predictors[index] = replace(predictors[index], levels=(first, *others))
        plain = [levels[i].labels() for i in levels if predictors[i].expression == Name(name)]
        if firsts or any(len(labels) == 2 and label_of(value) in labels for labels in plain):
            continue
        if own:
            raise OptionError(
                f"reference: {predictors[own[0]].text} has no level {listed([value])}. "
                f"{suggestion(label_of(value), levels[own[0]].labels())}"
            )
        if any(each.levels and name in each.variables for each in predictors):
            raise OptionError(
                f'reference: "{name}" is a factor only together with other variables. Set its '
                f"order in the formula, as in relevel({name}, {listed([value])})."
            )
        raise OptionError(
            f'reference: "{name}" enters the model as a number, and has no level '
            f"{listed([value])}. Write factor({name}), or choose the values to compare with at."
        )
    return replace(design, predictors=tuple(predictors))


def _as_factor(predictor: Predictor, found: Levels | None) -> Predictor:
    if found is None or not (found.text or found.logical):
        return predictor
    labels = found.labels()
    refuse_many_levels(predictor.text, len(labels))
    if len(labels) < 2:
        raise OneLevelError(
            f"{predictor.text} is {listed(labels)} in every row that is used, so it has no effect "
            "to estimate. Remove it from the formula.",
            predictor.text,
        )
    node = predictor.expression
    if len(predictor.variables) > 1 and len(labels) < len(found.counts):
        # An empty cell of `interaction(a, b)` is met when odds ratios set known values side by
        # side. Like one of `a * b`, it has no estimate, and is no error.
        node = Call("recode", (node, Constant(labels), Constant(labels), FALSE), text=node.text)
    return replace(predictor, expression=node, levels=labels)


def _level_named(value: Scalar, predictor: Predictor, found: Levels) -> str | None:
    """A level answers to its label, and to the value in the data that it stands for."""
    node, behind = predictor.expression, {}
    if isinstance(node, Name):
        behind = {label_of(float(number)): label for label, number in found.numbers.items()}
    elif (
        isinstance(node, Call) and node.function == "recode" and isinstance(node.arguments[0], Name)
    ):
        values, labels = (map(label_of, vector(part)) for part in node.arguments[1:3])
        behind = dict(zip(values, labels, strict=True))
    wanted = typed_label(value)
    spellings = (wanted, read_label(wanted))
    candidates = (label for each in spellings for label in (each, behind.get(each)))
    return next((label for label in candidates if label in (predictor.levels or ())), None)
