"""Lets type checkers and editors see a record's fields as the keywords of a public function.

A dataclass is a callable whose parameters are its fields, so a `ParamSpec` can lend them.
"""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import MISSING, fields
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar, get_type_hints

F = TypeVar("F", bound=Callable[..., Any])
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


def shows_options(kind: Any) -> Callable[[F], F]:
    """Puts the options in the place of `**options`, in a function's signature and its help."""

    def show(function: F) -> F:
        signature, keyword = inspect.signature(function), inspect.Parameter.KEYWORD_ONLY
        *parameters, _ = signature.parameters.values()
        lines = [inspect.cleandoc(function.__doc__ or ""), "", "Options:"]
        types = get_type_hints(kind)
        for each in fields(kind):
            default = None if each.default in (MISSING, ()) else each.default
            shown = types[each.name] | None if default is None else types[each.name]
            parameters.append(
                inspect.Parameter(each.name, keyword, default=default, annotation=shown)
            )
            lines.append(f"    {each.name}: {each.metadata['help']}")
        vars(function)["__signature__"] = signature.replace(parameters=parameters)
        function.__doc__ = "\n".join(lines)
        return function

    return show


def fit_with(kind: Callable[P, object]) -> Callable[[Callable[..., R]], Fitting[P, R]]:
    return shows_options(kind)


def equation_with(kind: Callable[P, object]) -> Callable[[Callable[..., R]], Transcribing[P, R]]:
    return shows_options(kind)


def method_with(
    kind: Callable[P, object],
) -> Callable[[Callable[Concatenate[S, ...], R]], Callable[Concatenate[S, P], R]]:
    return shows_options(kind)
