"""Risks as whole numbers of people, out of one denominator for the whole page."""

import math
from dataclasses import dataclass

from logitreport.document.cells import Count
from logitreport.document.wording import Text
from logitreport.results import Absolute
from logitreport.sections.clinician.words import tell
from logitreport.sections.context import Context

_LARGEST = 10_000_000
_FEWEST_PEOPLE = 3
"""The highest risk that is compared must come to this many, or rounding would distort it."""
_FEWEST_APART = 1.5


@dataclass(frozen=True)
class Scale:
    context: Context
    out_of: int

    def say(self, key: str, /, **values: object) -> Text:
        return tell(self.context, key, out_of=Count(self.out_of), **values)

    def people(self, risk: float) -> int:
        return math.floor(risk * self.out_of + 0.5)

    def marked(self, risk: float) -> int:
        """How many icons to mark. One stays unmarked however high the risk."""
        return min(self.people(risk), self.out_of - 1)

    def count(self, risk: float) -> Text:
        """Says 9, or "fewer than 1", since a risk must never read as none or all."""
        people = self.people(risk)
        if people == 0:
            return self.say("under_one")
        if people == self.out_of:
            return self.say("nearly_all", count=Count(people - 1))
        return Count(people)

    def risk(self, risk: float, *, about: bool = False) -> Text:
        """9 in 100."""
        about = about and 0 < self.people(risk) < self.out_of
        return self.say("frequency", count=self.count(risk), about=about)

    def span(self, low: float, high: float) -> Text:
        return self.say("span", low=self.count(low), high=self.count(high))

    def difference(self, absolute: Absolute) -> dict[str, object]:
        """The difference of the rounded risks, so that a reader's own subtraction agrees."""
        gap = self.people(absolute.high.value) - self.people(absolute.low.value)
        _, low, high, _ = absolute.difference
        limits = None
        if math.isfinite(low) and math.isfinite(high):
            # A range that takes in both directions must show both, however near zero one end is.
            reach = (-1, 1) if low < 0 < high else (gap, gap)
            ends = (
                (min(self.people(low), gap, reach[0]), low),
                (max(self.people(high), gap, reach[1]), high),
            )
            (first, first_more), (last, last_more) = (self._change(*end) for end in ends)
            if not last_more:
                first, last = last, first
            limits = self.say(
                "limits", first=first, last=last, more=last_more, crosses=first_more != last_more
            )
        size, more = self._change(gap, absolute.difference.value)
        return {"size": size, "more": more, "tiny": gap == 0, "limits": limits}

    def _change(self, people: int, exact: float) -> tuple[Text, bool]:
        size = Count(abs(people)) if people else self.say("less_than_one")
        return size, (people or exact) > 0


def scale_for(context: Context) -> Scale:
    """100, or the power of ten that a rare event or a small but clear difference needs."""
    results, exposure = context.results, context.options.exposure
    found = results.verdict(exposure).conclusions if exposure else ()
    compared = [(each.absolute, each.direction) for each in found if each.absolute]
    risks = [side.value for each, _ in compared for side in (each.high, each.low)]
    if not risks and (rate := results.model.event_rate):
        risks = [rate]
    elif not risks and context.info.has("risks"):
        risks = results.profiles.predictions["probability"].dropna().tolist()
    # An event that nearly everyone has needs as fine a scale as a rare one.
    telling = min(max(risks), 1 - min(risks)) if risks else 0.5
    out_of = 100
    while telling * out_of < _FEWEST_PEOPLE and out_of < _LARGEST:
        out_of *= 10
    if out_of == 100 and risks and min(risks) < 0.01 and max(risks) < 0.1:
        out_of = 1000
    clear = [abs(each.difference.value) for each, direction in compared if direction != "unclear"]
    if clear and min(clear) * out_of < _FEWEST_APART:
        out_of *= 10
    return Scale(context, out_of)
