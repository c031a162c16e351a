"""How numbers are printed. Rounding never says something that the unrounded number does not."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeGuard

MISSING = "—"
MINUS = "−"
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_THIN_SPACE = "\u202f"
_SMALLEST_PLAIN, _LARGEST_PLAIN = 1e-6, 1e9
_MOST_EXTRA_DIGITS = 15
_ALPHA = 0.05

Amount = float | None
Parts = tuple[str, str, str]
"""An estimate and its two limits, formatted."""


def _known(x: Amount) -> TypeGuard[float]:
    return x is not None and not math.isnan(x)


def _decimals_for(x: float, figures: int) -> int:
    """How many decimals show this many significant figures of a finite x."""
    return figures - 1 - int(f"{x:.{figures - 1}e}".partition("e")[2])


def _fewest_extra_digits(values: Sequence[Amount], show: Callable[[Amount, int], str]) -> Parts:
    """Shows the first three values at the precision that prints all different ones differently."""
    distinct = {value for value in values if _known(value)}
    extra = 0
    while extra < _MOST_EXTRA_DIGITS and len({show(x, extra) for x in distinct}) < len(distinct):
        extra += 1
    return show(values[0], extra), show(values[1], extra), show(values[2], extra)


@dataclass(frozen=True)
class Style:
    """A house style for numbers. Every method gives plain text, and a dash for a missing value."""

    name: str = "default"
    point: str = "."
    thousands: str = ","
    grouped_from: int = 1_000
    dash: str = "–"
    """Between the limits of an interval."""
    p_leading_zero: bool = True
    p_precise_below: float = 0.1
    """Smaller p-values get a third decimal."""
    p_figures: int | None = None
    """Significant figures of a p-value, where the style counts those and not decimals."""
    p_most_decimals: int = 3
    # `Wording` fills these in from `text/styles.jinja`.
    p_header: str = ""
    p_template: str = ""
    to: str = ""

    def number(self, x: Amount, digits: int = 2) -> str:
        """Shows `digits` decimals, or as many more as keep a non-zero from printing as zero."""
        if not _known(x):
            return MISSING
        size = abs(float(x))
        if math.isinf(size):
            text = "∞"
        elif size and not _SMALLEST_PLAIN <= size < _LARGEST_PLAIN:
            text = self._power(size, max(digits, 1))
        else:
            vanishes = size and not round(size, digits)
            text = self._plain(size, _decimals_for(size, 1) if vanishes else digits)
        return MINUS + text if x < 0 else text

    def significant(self, x: Amount, digits: int = 3, *, grouped: bool = False) -> str:
        """Shows significant figures, without trailing zeros. Whole digits are all kept."""
        if not _known(x) or math.isinf(x):
            return self.number(x)
        plain = _SMALLEST_PLAIN <= abs(x) < _LARGEST_PLAIN
        decimals = max(_decimals_for(x, digits), 0) if plain else digits - 1
        # Unless asked, four digits stay ungrouped, since a data value may be a year.
        text = (self if grouped else replace(self, grouped_from=10_000)).number(x, decimals)
        mantissa, times, power = text.partition("×")
        if self.point in mantissa:
            mantissa = mantissa.rstrip("0").removesuffix(self.point)
        return mantissa + times + power

    def count(self, n: Amount) -> str:
        """A whole number. A weighted count that is not whole gets one decimal."""
        if _known(n) and n >= 0 and float(n).is_integer():
            return self._plain(abs(n), 0)
        return self.number(n, 1)

    def percent(self, p: Amount, digits: int = 1) -> str:
        """A share as a percentage. Only none prints as 0 and only all as 100."""
        if not _known(p):
            return MISSING
        step, rounded = 10.0**-digits, round(100 * float(p), digits)
        if p > 0 and rounded == 0:
            return f"<{self.number(step, digits)}%"
        if p < 1 and rounded == 100:
            return f">{self.number(100 - step, digits)}%"
        return f"{self.number(100 * p, digits)}%"

    def risk(self, p: Amount) -> str:
        """A predicted risk as a percentage, which is never 0% or 100%."""
        if not _known(p):
            return MISSING
        return self.percent(min(max(p, 1e-9), 1 - 1e-9), 2 if p < 0.00095 else 1)

    def count_percent(self, k: Amount, n: Amount) -> str:
        """A count with its share of n: 27 (9.2%)."""
        if not (_known(k) and _known(n) and n):
            return self.count(k)
        return f"{self.count(k)} ({self.percent(k / n)})"

    def p_value(self, p: Amount) -> str:
        """A p-value for a table cell, on the same side of 0.05 as the unrounded one."""
        if not _known(p):
            return MISSING
        p = float(p)
        smallest = 10.0**-self.p_most_decimals
        if p < smallest:
            return "<" + self._probability(smallest, self.p_most_decimals)
        if p > 0.99:
            return ">" + self._probability(0.99, 2)
        if self.p_figures:
            usual = min(_decimals_for(p, self.p_figures), self.p_most_decimals)
        else:
            usual = 3 if p < self.p_precise_below else 2
        for decimals in range(usual, 5):
            if p == _ALPHA or round(p, decimals) != _ALPHA:
                return self._probability(p, decimals)
        return ("<" if p < _ALPHA else ">") + self._probability(_ALPHA, 2)

    def p_statement(self, p: Amount) -> str:
        """A p-value for a sentence: p = 0.005."""
        text = self.p_value(p)
        relation = text[0] if text[0] in "<>" else "="
        return self.p_template.replace("{=}", relation).replace("{p}", text.removeprefix(relation))

    def ratio(self, x: Amount) -> str:
        """An odds or risk ratio: two decimals, two figures below 0.1, no decimals from 100."""
        return self._ratio(x, 0)

    def ratio_parts(self, estimate: Amount, low: Amount, high: Amount) -> Parts:
        """A ratio and its limits, with the digits that tell them apart and an excluded 1 too."""
        excludes_one = (_known(low) and low > 1) or (_known(high) and high < 1)
        return _fewest_extra_digits(
            (estimate, low, high, 1.0 if excludes_one else None), self._ratio
        )

    def ratio_interval(self, estimate: Amount, low: Amount, high: Amount) -> str:
        """0.78 (0.65–0.94), or the ratio alone where it has no limits."""
        return self.with_limits(*self.ratio_parts(estimate, low, high))

    def span(self, low: str, high: str) -> str:
        """Two formatted limits, joined by "to" where a dash could be misread."""
        if any(sign in low + high for sign in (MINUS, "-", "<", ">", "×", "∞", MISSING)):
            return f"{low} {self.to} {high}"
        return f"{low}{self.dash}{high}"

    def number_parts(self, estimate: Amount, low: Amount, high: Amount, digits: int) -> Parts:
        """An estimate and its limits, with more digits where they would print alike."""
        # Limits that differ by rounding error alone are one number.
        values = [float(f"{x:.12g}") if _known(x) else None for x in (estimate, low, high)]
        return _fewest_extra_digits(values, lambda x, extra: self.number(x, digits + extra))

    def interval(self, estimate: Amount, low: Amount, high: Amount, digits: int = 2) -> str:
        return self.with_limits(*self.number_parts(estimate, low, high, digits))

    def risk_interval(self, p: Amount, low: Amount, high: Amount) -> str:
        """A predicted risk with its limits."""
        return self.with_limits(self.risk(p), self.risk(low), self.risk(high))

    def with_limits(self, estimate: str, low: str, high: str) -> str:
        return estimate if low == high == MISSING else f"{estimate} ({self.span(low, high)})"

    def _ratio(self, x: Amount, extra: int) -> str:
        if not _known(x) or x == 0 or math.isinf(x):
            return self.number(x, 0)
        if not 1e-4 <= x < 1e6:
            return self._power(x, 1 + extra)
        decimals = 0 if x >= 99.995 else max(2, _decimals_for(x, 2))
        return self._plain(x, decimals + extra)

    def _probability(self, p: float, decimals: int) -> str:
        text = self._plain(p, decimals)
        return text if self.p_leading_zero else text.removeprefix("0")

    def _plain(self, size: float, decimals: int) -> str:
        separator = self.thousands if round(size, decimals) >= self.grouped_from else ""
        return f"{size:,.{decimals}f}".translate({ord(","): separator, ord("."): self.point})

    def _power(self, size: float, decimals: int) -> str:
        mantissa, _, exponent = f"{size:.{decimals}e}".partition("e")
        raised = str(int(exponent)).translate(_SUPERSCRIPTS)
        return f"{mantissa.replace('.', self.point)}×10{raised}"


_JOURNAL = Style(grouped_from=10_000)
_JAMA = replace(_JOURNAL, thousands=_THIN_SPACE, dash="-", p_leading_zero=False)
STYLES = {
    "default": Style(),
    "jama": replace(_JAMA, name="jama", p_precise_below=0.01),
    "nejm": replace(_JOURNAL, name="nejm", p_precise_below=math.nextafter(0.01, 1)),
    "lancet": Style("lancet", "·", _THIN_SPACE, 10_000, p_figures=2, p_most_decimals=4),
}
