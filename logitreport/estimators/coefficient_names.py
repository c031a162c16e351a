"""Matches coefficients and a covariance, as a user copied them, to a design's columns."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from logitreport.data.names import tidy
from logitreport.data.numerals import as_float
from logitreport.data.table import Floats
from logitreport.errors import OptionError, listed
from logitreport.estimators.sandwich import symmetric_root
from logitreport.formula.design import INTERCEPT, Design, Predictor

_INTERCEPTS = (f"({INTERCEPT})", INTERCEPT.lower(), "const", "_cons")


def checked_coefficients(coefficients: object) -> dict[str, float]:
    if isinstance(coefficients, pd.DataFrame) and "estimate" in coefficients:
        coefficients = coefficients["estimate"]
    if not isinstance(coefficients, Mapping | pd.Series):
        raise OptionError(
            'coefficients must map each term to its value: {"Intercept": -2, "age": 0.04}.'
        )
    given = {}
    for name, value in coefficients.items():
        is_number = isinstance(value, Real | Decimal) and not isinstance(
            value, bool | np.timedelta64
        )
        if not (is_number and abs(as_float(value)) < 1e140):
            raise OptionError(
                f'The coefficient of "{name}" must be a number, not {listed([value])[:60]}.'
            )
        if str(name) in given:
            raise OptionError(f'The coefficient of "{name}" is given twice. Keep one.')
        given[str(name)] = as_float(value)
    return given


class Mentions:
    """What the coefficients' names show about the types of the formula's variables."""

    def __init__(self, given: Iterable[str], variables: Iterable[str]) -> None:
        parts = {part for name in given for part in re.split("[:*]", _plain(name))}
        self._parts = parts - set(map(_plain, variables))
        self._factors = {re.split(r"\[|=(?=[^=])", part)[0] for part in self._parts} - self._parts

    def any_level(self, variable: str) -> bool:
        return _plain(variable) in self._factors

    def level(self, variable: str, level: str) -> bool:
        return not self._parts.isdisjoint(map(_plain, _level_spellings(variable, level)))


def _level_spellings(text: str, level: str) -> list[str]:
    """Ours, then those of R, rms and patsy."""
    in_python = level.title() if level in ("TRUE", "FALSE") else level
    return [f"{text}[{level}]", text + level, f"{text}={level}", f"{text}[T.{in_python}]"]


def _plain(name: str) -> str:
    return re.sub(r"[\s`]", "", tidy(name)).replace("'", '"')


def _field_spellings(predictor: Predictor, field: str | None) -> list[str]:
    text = predictor.text
    if field is None:
        return [text]
    if predictor.basis is None:
        return _level_spellings(text, field) + [text] * (field == "TRUE")
    primed = predictor.variables[0] + "'" * (int(field) - 1)
    return [f"{text}[{field}]", text + field] + [text + primed, primed] * ("rcs(" in text)


def _spellings(cell: Sequence[tuple[Predictor, str | None]]) -> Iterator[str]:
    choices = [_field_spellings(*part) for part in cell]
    # Past three parts there are too many mixtures, so all must be in one style.
    styles = (
        itertools.product(*choices)
        if len(cell) < 4
        else ([each[min(k, len(each) - 1)] for each in choices] for k in range(2))
    )
    for parts in styles:
        for order in itertools.permutations(parts) if len(cell) < 4 else (parts,):
            yield ":".join(order)
            yield "*".join(order)
    if not cell:
        yield from _INTERCEPTS


def positions_of(design: Design, given: Sequence[str]) -> list[int]:
    """Where each column's coefficient stands among those given."""
    exact = {name: index for index, name in enumerate(given)}
    ours = set(design.column_names)
    loose = {_plain(name): index for index, name in enumerate(given) if name not in ours}
    order = []
    cells = (cell for term in design.terms for cell in term.cells())
    for name, cell in zip(design.column_names, cells, strict=True):
        keys = map(_plain, itertools.chain([name], _spellings(cell)))
        order.append(
            exact[name] if name in exact else next((loose[k] for k in keys if k in loose), -1)
        )
    uses, wanted = Counter(order), f"The formula has {listed(design.column_names, 40)}."
    if shared := [name for index, name in enumerate(given) if uses[index] > 1]:
        raise OptionError(f"The coefficient {listed(shared)} fits more than one term. {wanted}")
    if extra := [name for index, name in enumerate(given) if not uses[index]]:
        raise OptionError(f"No term matches the coefficient {listed(extra)}. {wanted}")
    if absent := [name for name, at in zip(design.column_names, order, strict=True) if at < 0]:
        raise OptionError(f"No coefficient is given for {listed(absent)}. {wanted}")
    return order


def covariance_root(covariance: Any, design: Design, order: list[int]) -> Floats:
    """A frame goes by its labels, and a bare matrix by the order of the coefficients as given."""
    rows = columns = order
    if isinstance(covariance, Mapping):
        # What is no table is left as it is, to be refused below.
        with suppress(TypeError, ValueError):
            covariance = pd.DataFrame(covariance)
    if isinstance(covariance, pd.DataFrame):
        rows, columns = (
            order
            if isinstance(labels, pd.RangeIndex)
            else positions_of(design, list(map(str, labels)))
            for labels in covariance.axes
        )
    try:
        matrix = np.zeros(0) if np.iscomplexobj(covariance) else np.array(covariance, float)
    except (TypeError, ValueError, OverflowError):
        matrix = np.zeros(0)
    matrix = (
        matrix[np.ix_(rows, columns)] if matrix.shape == (design.width,) * 2 else np.zeros((1, 1))
    )
    if not ((np.abs(matrix) < 1e140).all() and (matrix.diagonal() > 0).all()):
        raise OptionError(
            f"covariance must be a {design.width} by {design.width} matrix of numbers, "
            "with a positive diagonal."
        )
    errors = np.sqrt(matrix.diagonal())
    correlation = matrix / errors / errors[:, None]
    if (
        not np.allclose(correlation, correlation.T, atol=1e-6)
        or np.linalg.eigvalsh(correlation)[0] < -1e-8
    ):
        raise OptionError(
            "covariance is not symmetric and positive definite. Check it, and give more digits."
        )
    return symmetric_root(matrix)
