"""Logistic regression from an R formula to a finished report."""

import importlib
from typing import TYPE_CHECKING

from logitreport.errors import FindingWarning, LogitReportError
from logitreport.version import __version__

if TYPE_CHECKING:
    from logitreport.checks.findings import Finding
    from logitreport.comparison import Comparison, compare
    from logitreport.model import Model, fit, from_coefficients, load
    from logitreport.report import Report
    from logitreport.whole_study import Study, study

__all__ = ["Comparison", "Finding", "FindingWarning", "LogitReportError", "Model", "Report"]
__all__ += ["Study", "study"]
__all__ += ["__version__", "compare", "fit", "from_coefficients", "load"]
_HOMES = {"Comparison": "comparison", "compare": "comparison", "Report": "report"}
_HOMES |= {"Finding": "checks.findings", "Study": "whole_study", "study": "whole_study"}


def __getattr__(name: str) -> object:
    # Imported on first use, so that the command line can answer --help without pandas.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES.get(name, 'model')}"), name)


def __dir__() -> list[str]:
    return __all__
