"""A model from a published equation, with no rows."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from logitreport.analysis.estimates import Estimates
from logitreport.analysis.fitted import Fitted
from logitreport.analysis.groups import around, features_of, thresholds
from logitreport.analysis.inference import Inference
from logitreport.analysis.outcome import freeze_outcome
from logitreport.analysis.sandwich import symmetric_root
from logitreport.analysis.variables import Spread, Variable, kind_of, variables, with_groups
from logitreport.data.table import Categories, Floats, Numbers, Table
from logitreport.errors import FormulaError, OptionError, listed, suggestion
from logitreport.formula.design import INTERCEPT, Design, Predictor, freeze_design
from logitreport.formula.evaluate import evaluate, label_of, vector
from logitreport.formula.learn import Learner, Levels
from logitreport.formula.syntax import Call, Constant, Name, Node, Scalar, names_in, parse, walk
from logitreport.formula.terms import DOT, expand
from logitreport.options import FitOptions, PublishedOptions
from logitreport.rows.source import Threads


def published_model(
    formula: str, coefficients: object, covariance: object, options: PublishedOptions
) -> Fitted:
    left, right = parse(formula)
    if DOT in walk(right):
        raise FormulaError('Without data, "." stands for nothing. Name the predictors.')
    given = _given(coefficients)
    names = names_in(right)
    for option, chosen in (("levels", options.levels), ("ranges", options.ranges)):
        for name in chosen:
            if name not in names:
                raise OptionError(
                    f'{option}: "{name}" is not in the formula. {suggestion(name, names)}'
                )
    bare = {name: _bare(name, options, right, given) for name in names}
    columns = {name: each.column(each.levels or [np.nan]) for name, each in bare.items()}
    empty = Table(
        {name: Numbers(np.zeros(0)) for name in names_in(left)}
        | {n: c.take(slice(0)) for n, c in columns.items()},
        np.arange(0),
    )
    known = {
        name: Levels.of(
            Categories(np.arange(len(each.levels)), tuple(map(label_of, each.levels)), True), name
        )
        for name, each in bare.items()
        if each.levels
    }
    learner = Learner(Threads([empty]), known_levels=known, has_rows=False)
    design = freeze_design(expand(right), learner)
    design = replace(design, predictors=tuple(_with_levels(p, empty) for p in design.predictors))
    outcome = freeze_outcome(left, learner)
    if options.event is not None:
        outcome = replace(outcome, event=label_of(options.event))
    order = _order(design, list(given))
    root = None if covariance is None else _root(covariance, design, list(given), order)
    values = np.array(list(given.values()))[order]
    estimates = Estimates(values, root, np.zeros((design.width, 0)), np.arange(0), options.level)
    described = {name: _described(bare[name], design) for name in design.variables}
    inference = Inference("none" if root is None else "wald", estimates)
    fit_options = FitOptions(level=options.level)
    return Fitted(
        formula,
        fit_options,
        outcome,
        design,
        inference,
        "published",
        results={"variables": described},
    )


def _given(coefficients: object) -> dict[str, float]:
    if not isinstance(coefficients, Mapping | pd.Series):
        raise OptionError(
            'coefficients must map each term to its value: {"Intercept": -2, "age": 0.04}.'
        )
    for name, value in coefficients.items():
        if (
            not pd.api.types.is_number(value)
            or isinstance(value, bool | complex)
            or not np.isfinite(float(value))
        ):
            raise OptionError(
                f'The coefficient of "{name}" must be a number, not {listed([value])}.'
            )
    return {str(name): float(value) for name, value in coefficients.items()}


def _bare(
    name: str, options: PublishedOptions, right: Node, given: Mapping[str, float]
) -> Variable:
    """A variable as the options describe it, before the design is known."""
    levels: tuple[Scalar, ...] = options.levels.get(name, ())
    if name in options.levels and len(set(map(label_of, levels))) < max(len(levels), 2):
        raise OptionError(
            f'levels for "{name}" must be two or more different values, reference first.'
        )
    if any(isinstance(level, str) for level in levels):
        labels = tuple(map(label_of, levels))
        return Variable(name, "categorical", "text", labels, order=labels)
    if (
        f"{name}[TRUE]" in given
        or f"{name}TRUE" in given
        or any(isinstance(v, bool) for v in levels)
    ):
        return Variable(name, "categorical", "logical", (False, True))
    calls = (
        node for node in walk(right) if isinstance(node, Call) and Name(name) in node.arguments
    )
    compared = (
        part for call in calls if call.function in ("==", "!=", "%in%") for part in walk(call)
    )
    is_text = any(
        isinstance(part, Constant) and isinstance(vector(part)[0], str) for part in compared
    )
    if not levels and (is_text or any(key.startswith(f"{name}[") for key in given)):
        raise OptionError(
            f'"{name}" is a factor, so a mistyped level must not pass for the reference. List its '
            f'levels, reference first: levels={{"{name}": [...]}}.'
        )
    variable = Variable(name, "affine", levels=tuple(float(level or 0) for level in levels))
    return _spanning(variable, options.ranges[name]) if name in options.ranges else variable


def _spanning(variable: Variable, values: Sequence[float]) -> Variable:
    """Evenly spaced points of the range stand in for the quartiles."""
    low, high = min(values), max(values)
    points = np.linspace(low, high, 5).tolist()
    whole = low.is_integer() and high.is_integer() and high - low >= 10
    spread = Spread(*points, points[2], np.nan, whole)  # type: ignore[call-arg, arg-type]
    return replace(variable, spread=spread, typical=points[2])


def _with_levels(predictor: Predictor, empty: Table) -> Predictor:
    column = evaluate(predictor.expression, empty)
    if isinstance(column, Categories):
        return replace(predictor, levels=column.levels)
    return replace(predictor, levels=("FALSE", "TRUE")) if column.logical else predictor


def _described(variable: Variable, design: Design) -> Variable:
    variable = replace(variable, kind=kind_of(design, variable.name))
    features = features_of(design, variable.name)
    if variable.kind == "categorical" and not variable.levels:
        recodes = (
            n for f in features for n in walk(f) if isinstance(n, Call) and n.function == "recode"
        )
        values = vector(next(recodes).arguments[1])
        text = any(isinstance(value, str) for value in values)
        variable = replace(variable, levels=values, holds="text" if text else "number")
    edges = thresholds(features, variable.name) if variable.kind == "stepped" else None
    variable = with_groups(variable, design, around(edges) if edges else ())
    return replace(variable, typical=variable.groups[0].value) if variable.groups else variable


def _plain(name: str) -> str:
    return re.sub(r"[\s`]", "", name).replace("'", '"')


def _order(design: Design, given: list[str]) -> list[int]:
    """Where each column's coefficient stands among those given, under our name or R's."""
    position = {_plain(name): index for index, name in enumerate(given)}
    order = []
    cells = (cell for term in design.terms for cell in term.cells())
    for name, cell in zip(design.column_names, cells, strict=True):
        in_r = [predictor.text + (field or "") for predictor, field in cell]
        untagged = [
            p.text if field in (None, "TRUE") else f"{p.text}[{field}]" for p, field in cell
        ]
        spellings = [name, *(":".join(each[::way]) for each in (in_r, untagged) for way in (1, -1))]
        spellings += [f"({INTERCEPT})", INTERCEPT.lower()] if not cell else []
        found = [position[key] for key in map(_plain, spellings) if key in position]
        order.append(found[0] if found else -1)
    wanted = f"The formula has {listed(design.column_names, 40)}."
    if extra := [name for index, name in enumerate(given) if index not in order]:
        raise OptionError(f"No term matches the coefficient {listed(extra)}. {wanted}")
    if absent := [
        name for name, index in zip(design.column_names, order, strict=True) if index < 0
    ]:
        raise OptionError(f"No coefficient is given for {listed(absent)}. {wanted}")
    return order


def _root(covariance: Any, design: Design, given: list[str], order: list[int]) -> Floats:
    """A frame goes by its labels, and a bare matrix by the order of the coefficients as given."""
    rows = columns = order
    if isinstance(covariance, Mapping):
        covariance = pd.DataFrame(covariance)
    if isinstance(covariance, pd.DataFrame):
        rows, columns = (
            order if isinstance(labels, pd.RangeIndex) else _order(design, list(map(str, labels)))
            for labels in covariance.axes
        )
    try:
        matrix = np.array(covariance, float)
    except (TypeError, ValueError):
        matrix = np.zeros(0)
    if (
        matrix.shape != (len(given),) * 2
        or not np.isfinite(matrix).all()
        or (matrix.diagonal() <= 0).any()
    ):
        raise OptionError(
            f"covariance must be a {len(given)} by {len(given)} matrix of numbers, with a positive diagonal."
        )
    matrix = matrix[np.ix_(rows, columns)]
    correlation = matrix / np.sqrt(np.outer(matrix.diagonal(), matrix.diagonal()))
    if (
        not np.allclose(correlation, correlation.T, atol=1e-6)
        or np.linalg.eigvalsh(correlation)[0] < -1e-8
    ):
        raise OptionError(
            "covariance is not symmetric and positive definite. Check it, and give more digits."
        )
    return symmetric_root(matrix)


def spanning_profiles(fitted: Fitted, table: Table) -> tuple[Fitted, list[str]]:
    """Lets the profiles stand in for ranges that were not given. Also says for which variables."""
    described, spanned = dict(variables(fitted)), []
    for name, variable in described.items():
        column = table.columns[name]
        if (
            variable.typical is not None
            or not isinstance(column, Numbers)
            or column.missing().all()
        ):
            continue
        values = column.values[~column.missing()].tolist()
        if set(values) == {0, 1}:
            described[name] = _described(replace(variable, levels=(0.0, 1.0)), fitted.design)
        elif len(set(values)) > 1:
            described[name] = _spanning(variable, values)
            spanned.append(name)
        else:
            described[name] = replace(variable, typical=values[0])
    return replace(fitted, results={"variables": described}), spanned
