"""All that is known of one model. Every analysis is a function of this record."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from logitreport.estimators.coefficients import Estimates
from logitreport.estimators.profile_likelihood import Inference, needs_rows
from logitreport.sample.outcome import Outcome
from logitreport.sample.sample import Sample, Totals
from logitreport.errors import NotAvailableError
from logitreport.checks.findings import Finding
from logitreport.formula.design import Design
from logitreport.options import FitOptions

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Fitted:
    formula: str
    options: FitOptions
    outcome: Outcome
    design: Design
    inference: Inference
    method: str
    """"ml", "firth" or "published"."""
    totals: Totals | None = None
    sample: Sample | None = None
    findings: tuple[Finding, ...] = ()
    source: str = ""
    inputs: tuple[str, ...] = ()
    """The files that it came from, which no output may overwrite. Never shown or saved."""
    labels: Mapping[str, str] = field(default_factory=dict)
    knot_rank_error: float = 0.0
    """Above zero if the formula used approximate quantiles: the bound on their rank, as a share."""
    results: dict[str, Any] = field(default_factory=dict)
    """What has been computed so far. A model without rows is given here what it can know."""

    @property
    def estimates(self) -> Estimates:
        return self.inference.estimates

    @property
    def has_risks(self) -> bool:
        return not self.options.case_control or self.options.prevalence is not None

    def require_risks(self, what: str) -> None:
        if not self.has_risks:
            raise NotAvailableError(
                f"{what} cannot be estimated from a case-control sample, where the share of cases "
                "was chosen by design. Give prevalence, or use odds ratios."
            )

    def rows(self, what: str) -> Sample:
        if self.sample is None:
            raise needs_rows(what)
        return self.sample

    def remembered(self, name: str, compute: Callable[["Fitted"], T]) -> T:
        if name not in self.results:
            self.results[name] = compute(self)
        result: T = self.results[name]
        return result
