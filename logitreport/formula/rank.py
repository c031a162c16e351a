"""Asks formulaic which factors lose their reference level, and keeps the answer to R's."""

import functools
from collections.abc import Iterable

import numpy as np
import pandas as pd
from formulaic import FactorValues, Formula, ModelSpec
from formulaic.parser.types import Factor, Term

Product = tuple[int, ...]

_MOST_CROSSED = 4
"""formulaic goes through every subset of a term's predictors, so it gets no larger terms."""


def formula_of(products: Iterable[Iterable[str]]) -> Formula:
    """Makes terms, in this order, of names that formulaic looks up and never parses."""
    terms = (
        [Factor(name, eval_method="lookup") for name in product]
        or [Factor("1", eval_method="literal")]
        for product in products
    )
    return Formula.from_spec([*map(Term, terms)], ordering="none")


@functools.lru_cache(maxsize=256)
def reduced_factors(products: tuple[Product, ...], factors: frozenset[int]) -> list[set[int]]:
    """Lists, for each term of a model with an intercept, the predictors that are reduced."""
    names = {i: f"p{i}" for each in products if not factors.isdisjoint(each) for i in each}
    small = (each for each in products if len(each) <= _MOST_CROSSED)
    asked = dict.fromkeys([(), *(tuple(i for i in each if i in names) for each in small)])
    # R takes `x:z` to hold `x`, as it would if both were factors, so all are presented as such.
    levels = dict.fromkeys((0, 1), np.ones(1))
    factor = FactorValues(
        levels, kind="categorical", encoded=True, spans_intercept=True, drop_field=0
    )
    spec = ModelSpec(formula_of(map(names.__getitem__, each) for each in asked), output="numpy")
    matrix = spec.get_model_matrix(pd.DataFrame(index=[0]), dict.fromkeys(names.values(), factor))
    structure = dict(zip(asked, matrix.model_spec.structure, strict=True))

    def is_reduced(index: int, position: int) -> bool:
        if (product := products[position]) not in structure:
            return any({*product} - {*earlier} == {index} for earlier in products[:position])
        # formulaic splits a lone `a:b` into pieces. R has one, reduced where all those are.
        return all(
            any(each.reduced and each.factor.expr == names[index] for each in piece.factors)
            for piece in structure[product].scoped_terms
        )

    return [
        {index for index in product if index in factors and is_reduced(index, position)}
        for position, product in enumerate(products)
    ]
