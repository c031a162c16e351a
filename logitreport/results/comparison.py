"""Several models side by side: their odds ratios in the same units, their fit, and nested tests."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from logitreport.errors import OptionError, suggestion
from logitreport.estimands.contrasts import readable_unit
from logitreport.estimands.nested_tests import difference, nested_test
from logitreport.estimators.estimates import JointTest
from logitreport.estimators.info import Unavailable, required, unavailable
from logitreport.options import ReportOptions
from logitreport.results.model import ModelResults
from logitreport.results.report import Results


class PairTest(NamedTuple):
    smaller: str
    larger: str
    test: JointTest | Unavailable | None
    """None if neither model is nested in the other."""

    @property
    def is_valid(self) -> bool:
        return isinstance(self.test, JointTest) and bool(np.isfinite(self.test.p_value))


class ComparisonResults:
    def __init__(self, models: Mapping[str, ModelResults], options: ReportOptions) -> None:
        known = {name for model in models.values() for name in model.fit.variables}
        if stray := [name for name in (*options.per, *options.at) if name not in known]:
            advice = suggestion(stray[0], sorted(known))
            raise OptionError(f'"{stray[0]}" is in none of the models. {advice}')
        self._models, units = models, dict(options.per)
        self._differences: dict[tuple[str, str], Unavailable | None] = {}
        self.each: dict[str, Results] = {}
        """Each model's results. A variable has the unit that it has in the first model with it."""
        for label, model in models.items():
            own = model.fit.variables
            at = {name: values for name, values in options.at.items() if name in own}
            linear = (
                each for each in own.values() if each.kind == "affine" and each.name not in at
            )
            per = {each.name: units.setdefault(each.name, readable_unit(each)) for each in linear}
            self.each[label] = Results(model, replace(options, per=per, at=at))

    def _difference(self, first: str, second: str) -> Unavailable | None:
        if (first, second) not in self._differences:
            a, b = self._models[first].fit, self._models[second].fit
            found = a.info.lacks("nested_test", "rows")
            found = b.info.lacks("nested_test", "rows") if found is None else found
            if found is None and (code := difference(a.rows(), b.rows())):
                found = unavailable("nested_test", code, first=first, second=second)
            self._differences[first, second] = found
        return self._differences[first, second]

    @cached_property
    def groups(self) -> list[list[str]]:
        """The models, in groups that are known to share their rows and outcome."""
        groups: list[list[str]] = []
        for label in self._models:
            own = next((g for g in groups if self._difference(g[0], label) is None), None)
            if own is None:
                groups.append(own := [])
            own.append(label)
        return groups

    @property
    def differ(self) -> bool:
        """Whether some are known to differ in rows or outcome. Saved models have only counts."""
        infos = [self._models[group[0]].info for group in self.groups]
        counts = {(each.totals.events, each.totals.others) for each in infos if each.totals}
        return len(counts) > 1 or sum(each.has("rows") for each in infos) > 1

    def statistics(self) -> pd.DataFrame:
        """Likelihoods of different rows cannot be compared, so only the largest group has them."""
        largest, rows = max(self.groups, key=len), []
        for label, model in self._models.items():
            row: dict[str, object] = {"method": model.info.method}
            if totals := model.info.totals:
                row |= {"n": totals.individuals, "n_events": totals.events}
            if totals and (found := model.likelihoods):
                comparable = label in largest and len(largest) > 1
                row |= found._asdict() if comparable else {"parameters": found.parameters}
                row["auc"] = required(model.performance).at["auc", "estimate"]
            rows.append(row)
        columns = ["method", "n", "n_events", "parameters", "log_likelihood", "aic", "bic", "auc"]
        return pd.DataFrame(rows, pd.Index(list(self._models), name="model"), columns)

    def _pair(self, first: str, second: str) -> PairTest:
        a, b = self._models[first].fit, self._models[second].fit
        lacking = (each.info.lacks("nested_test", "scoring") for each in (a, b))
        for reason in (*lacking, self._difference(first, second)):
            if reason is not None:
                return PairTest(first, second, reason)
        if (test := nested_test(a, b)) is None and (test := nested_test(b, a)) is not None:
            first, second = second, first
        return PairTest(first, second, test)

    @cached_property
    def neighbours(self) -> list[PairTest]:
        """Each model against the one before it."""
        return [self._pair(*each) for each in pairwise(self._models)]

    @cached_property
    def pairs(self) -> list[PairTest]:
        """The same and, where there is no such test, the nearest earlier model that gives one."""
        labels, found = list(self._models), []
        for place, pair in enumerate(self.neighbours):
            found.append(pair)
            if not pair.is_valid:
                earlier = (self._pair(each, labels[place + 1]) for each in labels[:place][::-1])
                found += islice((each for each in earlier if each.is_valid), 1)
        return found

    def tests(self, *, all_valid: bool = False) -> pd.DataFrame | Unavailable:
        """Without `all_valid`, a pair that is not nested has no numbers, and none may differ."""
        rows = []
        pairs = [each for each in self.pairs if each.is_valid] if all_valid else self.neighbours
        for smaller, larger, test in pairs:
            if isinstance(test, Unavailable):
                others = any(each.is_valid for each in self.pairs)
                return unavailable("nested_test", "some_tests", why=test) if others else test
            rows.append((smaller, larger, *(test or (np.nan,) * 3)[:3]))
        return pd.DataFrame(rows, columns=["smaller", "larger", "statistic", "df", "p_value"])
