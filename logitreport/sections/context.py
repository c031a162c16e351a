"""What all sections of one report share: the model, the options, the words and common results."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from string import ascii_uppercase
from typing import NamedTuple

import pandas as pd

from logitreport.analysis import performance
from logitreport.checks.diagnostics import misfit
from logitreport.estimands.coefficients import variable_tests
from logitreport.estimands.effects import effects
from logitreport.estimators.fit import Fitted
from logitreport.estimands.odds_ratios import (
    Comparison,
    beyond_the_data,
    comparisons,
    quartile_pair,
    ratio_table,
)
from logitreport.estimands.predictions import predictions, refuse_undefined
from logitreport.estimands.profiles import read_profiles, table_of, values_of
from logitreport.estimators.published import spanning_profiles
from logitreport.sample.variables import Variable, variable_named, variables
from logitreport.data.table import Table
from logitreport.document.styles import Style
from logitreport.document.wording import Wording
from logitreport.errors import OptionError
from logitreport.checks.findings import Finding
from logitreport.formula.syntax import Scalar
from logitreport.options import ReportOptions
from logitreport.sections.names import Names


class ProfileSet(NamedTuple):
    table: Table
    titles: tuple[str, ...]
    """The user's names; empty strings where there are none."""
    chosen_by_user: bool

    @property
    def letters(self) -> str:
        return ascii_uppercase[: len(self.table)]

    @property
    def values(self) -> list[dict[str, Scalar]]:
        return values_of(self.table)


@dataclass(frozen=True, eq=False)
class Context:
    fitted: Fitted
    options: ReportOptions
    wording: Wording
    names: Names
    profiles: ProfileSet
    spanned: tuple[str, ...] = ()
    """Variables of a published equation whose range is only that of the profiles."""

    @property
    def style(self) -> Style:
        return self.wording.style

    @property
    def variables(self) -> Mapping[str, Variable]:
        return variables(self.fitted)

    @cached_property
    def level(self) -> str:
        return self.style.significant(100 * self.fitted.options.level, 6) + "%"

    def say(self, key: str, /, **values: object) -> str:
        """A sentence. Every one may use `event`, `level`, `ci` and `counted`."""
        return self.wording.say(key, **{**self._always, **values})

    @cached_property
    def _always(self) -> dict[str, object]:
        ci = self.wording.say("names.interval", level=self.level)
        return {
            "event": self.names.event,
            "level": self.level,
            "counted": self.wording.say(
                "names.counted", clustered=bool(self.fitted.options.cluster)
            ),
            "ci": ci if self.has_intervals else "",
        }

    @property
    def has_intervals(self) -> bool:
        return self.fitted.estimates.root is not None

    @property
    def is_adjusted(self) -> bool:
        return sum(each.kind != "offset" for each in self.variables.values()) > 1

    @property
    def stands_for_population(self) -> bool:
        return bool(self.fitted.options.sampling_weights or self.fitted.options.prevalence)

    @property
    def method_note(self) -> str:
        fitted = self.fitted
        method, firth = fitted.inference.method, fitted.method == "firth"
        return self.say("names.inference", method=method, firth=firth, df=fitted.estimates.df)

    @cached_property
    def compared(self) -> list[Comparison]:
        """The exposure's come first."""
        found = comparisons(self.fitted, self.options)
        return sorted(found, key=lambda each: each.variable != self.options.exposure)

    @cached_property
    def ratios(self) -> pd.DataFrame:
        """One row for each of `compared`."""
        return ratio_table(self.fitted, self.compared)

    @cached_property
    def variable_tests(self) -> pd.DataFrame:
        return variable_tests(self.fitted)

    @cached_property
    def effects(self) -> pd.DataFrame | None:
        has_effects = self.fitted.has_risks and self.fitted.totals is not None
        return effects(self.fitted, self.options.at) if has_effects else None

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """One row for each profile."""
        return predictions(self.fitted, self.profiles.table)

    @cached_property
    def external(self) -> performance.External | None:
        data = self.options.validation
        return None if data is None else performance.external(self.fitted, data)

    @cached_property
    def report_findings(self) -> tuple[Finding, ...]:
        """Those that fitting does not raise."""
        fitted = self.fitted
        ranged = {n for n, each in self.variables.items() if each.continuous} - set(self.spanned)
        at = {name: values for name, values in self.options.at.items() if name in ranged}
        profiles = self.profiles.values if fitted.has_risks else []
        return misfit(fitted) + beyond_the_data(fitted, at, profiles)

    @property
    def findings(self) -> tuple[Finding, ...]:
        return self.fitted.findings + self.report_findings


def make_context(fitted: Fitted, options: ReportOptions, wording: Wording) -> Context:
    if options.exposure and variable_named(fitted, options.exposure, "exposure").kind == "offset":
        raise OptionError(
            f'exposure: "{options.exposure}" is only an offset, so it has no estimate.'
        )
    spanned: list[str] = []
    if options.profiles is None:
        chosen = _useful_profiles(fitted, options.exposure)
        profiles = ProfileSet(table_of(fitted, chosen), ("",) * len(chosen), False)
    else:
        table, index = read_profiles(fitted, options.profiles, fill=True)
        if len(table) > len(ascii_uppercase):
            raise OptionError(
                f"A report shows at most {len(ascii_uppercase)} profiles, not {len(table):,}. "
                "To score a file of patients, use predict."
            )
        refuse_undefined(fitted, table)
        titles = tuple(name if isinstance(name, str) else "" for name in index)
        profiles = ProfileSet(table, titles, True)
        if fitted.method == "published":
            fitted, spanned = spanning_profiles(fitted, table)
    return Context(
        fitted, options, wording, Names(fitted, options, wording), profiles, tuple(spanned)
    )


def _useful_profiles(fitted: Fitted, exposure: str | None) -> list[dict[str, Scalar]]:
    """The groups of one variable, at the quartiles of another. All else is typical."""
    known = sorted(variables(fitted).values(), key=lambda each: each.name != exposure)
    if any(each.typical is None and not each.can_be_missing for each in known):
        return []
    grouping = next((each for each in known if 2 <= len(each.groups) <= 4), None)
    along = next((each for each in known if each.continuous and each.spread), None)
    profiles: list[dict[str, Scalar]] = [{}]
    if grouping:
        profiles = [{grouping.name: group.value} for group in grouping.groups]
    if along and len(profiles) <= 2:
        profiles = [profile | {along.name: x} for profile in profiles for x in quartile_pair(along)]
    return profiles
