"""Hands evaluated columns to formulaic, which multiplies them out into the design matrix."""

import functools
import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from formulaic import ModelSpec, SimpleFormula
from formulaic.materializers import FormulaMaterializer
from formulaic.parser.types import Factor
from formulaic.parser.types import Term as Product
from scipy.sparse import csr_array

from logitreport.data.table import Categories, Floats, Integers, Numbers, Table
from logitreport.errors import DataError
from logitreport.formula.design import Design, Part, Predictor, Term
from logitreport.formula.evaluate import evaluate
from logitreport.formula.values import positions_in, unseen_level
from logitreport.rows.matrix import Matrix

SPARSE_FROM = 40
"""A term with this many cells of factor levels is stored sparse."""


class _Columns(FormulaMaterializer):  # type: ignore[misc]  # formulaic has no type marker
    """Takes columns that are already coded, and returns them without a frame around them."""

    REGISTER_NAME = "logitreport"
    REGISTER_OUTPUTS = ("columns",)
    # Lets one function serve for the three kinds of encoding that formulaic asks for.
    INTERFACE_EXPLICIT_OVERRIDES = False
    INTERFACE_SKIPPED_NAMES = frozenset(
        {"_encode_constant", "_encode_categorical", "_encode_numerical"}
    )

    def _encode_numerical(self, values: Any, *args: Any, **kwargs: Any) -> Any:
        return values

    _encode_constant = _encode_categorical = _encode_numerical

    def _combine_columns(self, cols: Any, spec: Any, drop_rows: Any) -> Any:
        return [values for _, values in cols]


@functools.cache
def _spec(count: int) -> ModelSpec:
    product = Product([Factor(f"part{index}", eval_method="lookup") for index in range(count)])
    formula = SimpleFormula([product], _ordering="none")
    # The coding is R's, decided in the design, so formulaic must not reduce any rank itself.
    return ModelSpec(formula=formula, ensure_full_rank=False, na_action="ignore")


def _multiplied(parts: Sequence[Any]) -> Iterable[Any]:
    """One term's columns. Each part is a column or a dict of them."""
    if len(parts) > 1:
        inputs = {f"part{index}": part for index, part in enumerate(parts)}
        return list(_Columns(inputs).get_model_matrix(_spec(len(parts))))
    # With nothing to multiply, formulaic's bookkeeping would take longer than a pass's sums.
    (part,) = parts or [np.ones(1)]
    return part.values() if isinstance(part, dict) else [part]


def level_codes(predictor: Predictor, table: Table) -> Integers:
    column, levels = evaluate(predictor.expression, table), predictor.levels or ()
    if isinstance(column, Categories) and column.levels == levels:
        return column.codes
    codes = positions_in(column, levels)
    if (codes == -2).any():
        raise unseen_level(predictor.text, column, codes == -2, levels)
    return codes


def _numbers(predictor: Predictor, table: Table) -> Floats:
    column = evaluate(predictor.expression, table)
    if not isinstance(column, Numbers):
        raise DataError(f"{predictor.text} is a number in this model, but text in {table.source}.")
    return column.values


def _is_sparse(term: Term) -> bool:
    cells = [len(part.fields) for part in term.parts if part.predictor.levels is not None]
    return math.prod(cells) >= SPARSE_FROM


def encode(terms: Sequence[Term], table: Table) -> Matrix:
    """The columns of these terms side by side. A missing predictor gives NaN."""
    codes = functools.cache(lambda predictor: level_codes(predictor, table))

    @functools.cache
    def columns_of(part: Part, sparse: bool) -> Any:
        predictor = part.predictor
        if predictor.levels is None:
            values = _numbers(predictor, table)
            return values if predictor.basis is None else dict(enumerate(predictor.basis(values)))
        found = codes(predictor)
        if found.min(initial=0) < 0:
            return {k: np.where(found < 0, np.nan, c) for k, c in indicators(part, sparse).items()}
        return indicators(part, sparse)

    def indicators(part: Part, sparse: bool) -> dict[int, Any]:
        found, first = codes(part.predictor), 0 if part.all_levels else 1
        if sparse:
            # One column stands for all levels; `_places` sends each cell to its own.
            return {0: found >= first}
        return {level: found == first + level for level in range(len(part.fields))}

    sparse = [_is_sparse(term) for term in terms]
    with np.errstate(all="ignore"):
        built = iter(
            [
                column
                for term, is_sparse in zip(terms, sparse, strict=True)
                for column in _multiplied([columns_of(part, is_sparse) for part in term.parts])
            ]
        )

    dense: list[Any] = []
    places: list[Any] = []
    cells: list[Any] = []
    cell_places: list[Any] = []
    start = 0
    for term, is_sparse in zip(terms, sparse, strict=True):
        for place in _places(term, codes) if is_sparse else range(len(term.columns)):
            (cells if is_sparse else dense).append(next(built))
            (cell_places if is_sparse else places).append(start + place)
        start += len(term.columns)
    rows = len(table)
    if not cells:
        return Matrix(_stack(dense, rows, float))
    stored = (
        _stack(cells, rows, float).T.ravel(),
        _stack(cell_places, rows, np.int32).T.ravel(),
        np.arange(rows + 1, dtype=np.int32) * len(cells),
    )
    return Matrix(
        _stack(dense, rows, float), csr_array(stored, (rows, start)), np.array(places, int)
    )


def _stack(columns: list[Any], rows: int, dtype: Any) -> Any:
    stacked = np.empty((len(columns), rows), dtype)
    for target, column in zip(stacked, columns, strict=True):
        target[:] = getattr(column, "__wrapped__", column)
    return stacked


def _places(term: Term, codes: Any) -> list[Any]:
    """For each product of a sparse term, the column that it belongs to in each row."""
    places: list[Any] = [0]
    stride = 1
    for part in term.parts:
        steps: Any = range(len(part.fields))
        if part.predictor.levels is not None:
            steps = [np.maximum(codes(part.predictor).astype(np.intp) - (not part.all_levels), 0)]
        places = [place + stride * step for step in steps for place in places]
        stride *= len(part.fields)
    return places


def offset_of(design: Design, table: Table) -> Floats | None:
    offsets = [_numbers(offset, table) for offset in design.offsets]
    return functools.reduce(np.add, offsets) if offsets else None
