"""Options, validated once for Python, the command line and TOML."""

# ruff: noqa: RUF009  (`_option` returns a `field`)

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any, Literal, TypeVar

from logitreport.errors import OptionError, listed, suggestion

T = TypeVar("T")
Value = str | float | bool
Check = Callable[[str, Any], Any]


def _wrong(name: str, value: object, wanted: str) -> OptionError:
    shown = f"a {type(value).__name__}" if getattr(value, "shape", ()) else listed([value])[:80]
    return OptionError(f"{name} must be {wanted}, not {shown}.")


def _of_type(kinds: Any, wanted: str) -> Check:
    def check(name: str, value: Any) -> Any:
        value = value.item() if getattr(value, "shape", None) == () else value
        if not isinstance(value, kinds):
            raise _wrong(name, value, wanted)
        return value

    return check


_text = _of_type(str, "text")
_flag = _of_type(bool, "true or false")
_number_or_text = _of_type((str, Real), "a number or text")


def _value(name: str, value: Any) -> Any:
    value = _number_or_text(name, value)
    if isinstance(value, str):
        return value
    if not abs(value) < 1e140:
        raise _wrong(name, value, "a finite number or text")
    return value if isinstance(value, int) else float(value)


def _column(name: str, value: Any) -> Any:
    if not isinstance(value, str) or not value.strip():
        raise _wrong(name, value, "the name of a column")
    return value


def _one_of(*choices: str) -> Check:
    def check(name: str, value: Any) -> Any:
        if not isinstance(value, str) or value not in choices:
            raise OptionError(
                f"{name} cannot be {listed([value])}. {suggestion(str(value), choices)}"
            )
        return value

    return check


def _number(low: float, high: float, wanted: str, kind: Any = Real) -> Check:
    def check(name: str, value: Any) -> Any:
        if isinstance(value, bool) or not isinstance(value, kind) or not low < value < high:
            raise _wrong(name, value, wanted)
        return int(value) if kind is Integral else float(value)

    return check


_share = _number(0, 1, "a number between 0 and 1")
_level = _number(0.5 - 1e-9, 1, "from 0.5 to below 1, such as 0.95")
_resamples = _number(1, 100_001, "a whole number from 2 to 100,000", Integral)
_seed = _number(-1, 2**63, "a whole number, 0 or more", Integral)
_row_number = _number(0, 2**63, "row numbers, counted from 1", Integral)
_finite = _number(-1e140, 1e140, "a number")


def _list_of(item: Check, size: int | None = None) -> Check:
    def check(name: str, value: Any) -> Any:
        value = value.tolist() if hasattr(value, "tolist") else value
        items = value if isinstance(value, list | tuple | range) else [value]
        if size is not None and len(items) != size:
            raise _wrong(name, value, f"a list of {size} values")
        return tuple(item(name, each) for each in items)

    return check


def _by_column(item: Check) -> Check:
    def check(name: str, value: Any) -> Any:
        if not isinstance(value, Mapping):
            raise _wrong(name, value, "a mapping from variable names to values")
        return {str(key): item(f'{name} for "{key}"', each) for key, each in value.items()}

    return check


def _rows(name: str, value: Any) -> tuple[int, ...]:
    """Row numbers. A span is written "40-45", since TOML has no ranges."""
    rows: list[Any] = []
    for item in _list_of(_as_given)(name, value):
        span = isinstance(item, str) and re.fullmatch(r"(\d{1,7}) ?- ?(\d{1,7})", item)
        rows += (span and range(int(span[1]), int(span[2]) + 1)) or [item]
    return tuple(sorted({_row_number(name, row) for row in rows}))


def _old_value(name: str, value: Any) -> Any:
    """None and NaN stand for an empty cell, as "" does."""
    blank = value is None or (isinstance(value, float) and value != value)
    return "" if blank else _value(name, value)


def _recoding(name: str, value: Any) -> Any:
    if not isinstance(value, Mapping):
        raise _wrong(name, value, 'new values with their old ones, such as {"yes": ["Y", "y"]}')
    return _by_column(_list_of(_old_value))(name, value)


def _option(check: Check, default: Any = None) -> Any:
    if default == {}:
        return field(default_factory=dict, metadata={"check": check})
    return field(default=default, metadata={"check": check})


def _as_given(name: str, value: Any) -> Any:
    return value


@dataclass(frozen=True)
class FitOptions:
    event: Value | None = _option(_value)
    reference: Mapping[str, Value] = _option(_by_column(_value), {})
    level: float = _option(_level, 0.95)
    method: Literal["auto", "ml", "firth"] = _option(_one_of("auto", "ml", "firth"), "auto")
    inference: str | None = _option(_one_of("likelihood", "wald", "robust"))
    cluster: str | None = _option(_column)
    frequency_weights: str | None = _option(_column)
    sampling_weights: str | None = _option(_column)
    case_control: bool = _option(_flag, False)
    prevalence: float | None = _option(_share)
    sheet: str | int | None = _option(_of_type((str, int), "a sheet's name or number"))
    missing: Mapping[str, tuple[str | float, ...]] = _option(_by_column(_list_of(_value)), {})
    recode: Mapping[str, Mapping[str, tuple[Value, ...]]] = _option(_by_column(_recoding), {})
    encoding: str | None = _option(_text)
    decimal: str | None = _option(_one_of(".", ","))
    skip_rows: tuple[int, ...] = _option(_rows, ())
    scheduler: str | None = _option(_text)

    def __post_init__(self) -> None:
        design = "cluster" if self.cluster else "sampling_weights" if self.sampling_weights else ""
        if design and self.inference in ("likelihood", "wald"):
            raise OptionError(
                f'inference="{self.inference}" assumes independent, equally sampled rows, so it '
                f'is not valid with {design}. Leave inference out, which gives "robust".'
            )
        if self.method == "firth" and self.inference_used == "robust":
            raise OptionError(
                "Firth's method has no valid robust errors, so it cannot go with "
                f"{design or 'robust inference'}. Merge sparse levels and leave method out."
            )
        if self.prevalence is not None and not self.case_control:
            raise OptionError("prevalence corrects a case-control sample. Set case_control too.")
        if self.case_control and self.sampling_weights:
            raise OptionError(
                "sampling_weights already undo the sampling of cases and controls. "
                "Give either them or case_control."
            )

    @property
    def independent(self) -> bool:
        """Rows are independent and equally sampled, so the usual intervals and tests hold."""
        return not (self.cluster or self.sampling_weights)

    @property
    def inference_used(self) -> str:
        return self.inference or ("likelihood" if self.independent else "robust")

    @property
    def design_columns(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.cluster, self.frequency_weights, self.sampling_weights)))


@dataclass(frozen=True)
class PublishedOptions:
    levels: Mapping[str, tuple[Value, ...]] = _option(_by_column(_list_of(_value)), {})
    ranges: Mapping[str, tuple[float, float]] = _option(_by_column(_list_of(_finite, 2)), {})
    event: Value | None = _option(_value)
    level: float = _option(_level, 0.95)

    def __post_init__(self) -> None:
        for name, (low, high) in self.ranges.items():
            if low >= high:
                raise _wrong(f'ranges for "{name}"', [low, high], "a lower and then a higher value")


@dataclass(frozen=True)
class ComparisonOptions:
    """Which two values of a continuous variable an odds ratio compares."""

    per: Mapping[str, float] = _option(_by_column(_number(0, 1e140, "a number above 0")), {})
    at: Mapping[str, tuple[float, ...]] = _option(_by_column(_list_of(_finite)), {})


@dataclass(frozen=True)
class BootstrapOptions:
    resamples: int = _option(_resamples, 200)
    seed: int = _option(_seed, 1)


@dataclass(frozen=True)
class ThresholdOptions:
    thresholds: tuple[float, ...] = _option(_list_of(_share), ())


@dataclass(frozen=True)
class ReportOptions(ComparisonOptions, ThresholdOptions):
    audience: Literal["analyst", "clinician"] = _option(_one_of("analyst", "clinician"), "analyst")
    title: str | None = _option(_text)
    profiles: Any = _option(_as_given)
    exposure: str | None = _option(_text)
    randomised: bool = _option(_flag, False)
    follow_up: str | None = _option(_text)
    event_name: str | None = _option(_text)
    population: str | None = _option(_text)
    labels: Mapping[str, str] = _option(_by_column(_text), {})
    level_labels: Mapping[str, Mapping[str, str]] = _option(_by_column(_by_column(_text)), {})
    units: Mapping[str, str] = _option(_by_column(_text), {})
    style: str = _option(_one_of("default", "jama", "nejm", "lancet"), "default")
    sections: Sequence[str] | None = _option(_list_of(_text))
    templates: str | os.PathLike[str] | None = _option(_of_type((str, os.PathLike), "a folder"))
    validation: Any = _option(_as_given)
    resamples: int | None = _option(_resamples)
    seed: int = _option(_seed, 1)
    checklist: str | None = _option(_one_of("strobe", "tripod"))
    calculator: bool | None = _option(_flag)

    def __post_init__(self) -> None:
        if self.randomised and not self.exposure:
            raise OptionError("randomised describes the exposure. Name that variable in exposure.")


def validated(kind: type[T], given: Mapping[str, Any]) -> T:
    """An options record from keywords. None stands for the default."""
    checks = {each.name: each.metadata["check"] for each in fields(kind)}  # type: ignore[arg-type]
    if "weights" in given and kind is FitOptions:
        raise OptionError(
            '"weights" can mean two things that give very different intervals. Use '
            "frequency_weights if each row stands for that many identical individuals, or "
            "sampling_weights for survey or inverse-probability weights."
        )
    for name in given:
        if name not in checks:
            raise OptionError(f'"{name}" is not an option. {suggestion(name, checks)}')
    return kind(**{k: checks[k](k, value) for k, value in given.items() if value is not None})
