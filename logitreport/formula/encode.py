"""Hands evaluated columns to formulaic, which multiplies them out into the design matrix."""

import functools
import itertools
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

    def _get_columns_for_term(self, factors: list[Any], spec: Any, scale: float = 1) -> Any:
        # The inherited product would copy a lone factor's columns.
        return factors[0] if len(factors) == 1 else super()._get_columns_for_term(factors, spec)

    def _combine_columns(self, cols: Any, spec: Any, drop_rows: Any) -> Any:
        return [values for _, values in cols]


@functools.lru_cache(maxsize=64)
def _spec(sizes: tuple[int, ...]) -> ModelSpec:
    products = [
        Product([Factor(f"t{term}p{part}", eval_method="lookup") for part in range(size)])
        for term, size in enumerate(sizes)
    ]
    # The coding is R's, decided in the design, so formulaic must not reduce any rank itself.
    formula = SimpleFormula(products, _ordering="none")
    return ModelSpec(formula=formula, ensure_full_rank=False, na_action="ignore")


def _multiplied(terms: Iterable[list[list[Any]]]) -> list[Any]:
    """All columns of the matrix, from the columns of each term's parts."""
    products: list[list[list[Any]]] = []
    for is_product, run in itertools.groupby(terms, key=lambda parts: len(parts) > 1):
        # formulaic's bookkeeping costs by the term, so neighbouring main effects go as one.
        group = list(run)
        products += group if is_product else [[[column for (part,) in group for column in part]]]
    inputs = {
        f"t{term}p{part}": dict(enumerate(columns))
        for term, parts in enumerate(products)
        for part, columns in enumerate(parts)
    }
    return list(_Columns(inputs).get_model_matrix(_spec(tuple(map(len, products)))))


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
    def columns_of(part: Part, sparse: bool) -> list[Any]:
        predictor = part.predictor
        if predictor.levels is None:
            values = _numbers(predictor, table)
            return [values] if predictor.basis is None else list(predictor.basis(values))
        found = codes(predictor)
        if found.min(initial=0) < 0:
            return [np.where(found < 0, np.nan, column) for column in indicators(part, sparse)]
        return indicators(part, sparse)

    def indicators(part: Part, sparse: bool) -> list[Any]:
        found, first = codes(part.predictor), 0 if part.all_levels else 1
        if sparse:
            # One column stands for all levels; `_places` sends each cell to its own.
            return [found >= first]
        return [found == first + level for level in range(len(part.fields))]

    sparse = [_is_sparse(term) for term in terms]
    coded = (
        [columns_of(part, is_sparse) for part in term.parts] or [[np.ones(1)]]
        for term, is_sparse in zip(terms, sparse, strict=True)
    )
    with np.errstate(all="ignore"):
        built = iter(_multiplied(coded))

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
        target[:] = column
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
