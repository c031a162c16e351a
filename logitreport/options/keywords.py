"""Lets type checkers and editors see a record's fields as the keywords of a public function.

A dataclass is a callable whose parameters are its fields, so a `ParamSpec` can lend them.
"""

from collections.abc import Callable, Mapping
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar

from logitreport.options import shows_options

P = ParamSpec("P")
R = TypeVar("R")
R_co = TypeVar("R_co", covariant=True)
S = TypeVar("S")


class Fitting(Protocol[P, R_co]):
    def __call__(self, formula: Any, data: object, *_: P.args, **options: P.kwargs) -> R_co: ...


class Transcribing(Protocol[P, R_co]):
    def __call__(
        self,
        formula: Any,
        coefficients: Mapping[str, float],
        covariance: object = None,
        *_: P.args,
        **options: P.kwargs,
    ) -> R_co: ...


def fit_with(kind: Callable[P, object]) -> Callable[[Callable[..., R]], Fitting[P, R]]:
    return shows_options(kind)


def equation_with(kind: Callable[P, object]) -> Callable[[Callable[..., R]], Transcribing[P, R]]:
    return shows_options(kind)


def method_with(
    kind: Callable[P, object],
) -> Callable[[Callable[Concatenate[S, ...], R]], Callable[Concatenate[S, P], R]]:
    return shows_options(kind)
