"""What is known of a model: a frame, a verdict, or the reason that there is none.

Sections import this package and no earlier stage, so it also offers the records in its results.
"""

from logitreport.checks.assessment import Check
from logitreport.checks.findings import Finding
from logitreport.checks.verdicts import Absolute, Conclusion
from logitreport.estimands.additive import Range
from logitreport.estimands.baseline import Baseline, Described
from logitreport.estimands.by_group import POOLED, ByGroup
from logitreport.estimands.case_mix import Mix
from logitreport.estimands.contrasts import Contrast, Subgroup
from logitreport.estimands.curves import Curve
from logitreport.estimands.missing_data import Filled
from logitreport.estimands.nomogram import Line
from logitreport.estimators.estimates import Estimate, estimates_in
from logitreport.estimators.info import Unavailable, required
from logitreport.estimators.procedures import INNER_RESAMPLES
from logitreport.results.arithmetic import Arithmetic, can_be_written
from logitreport.results.comparison import ComparisonResults, Paired, PairTest
from logitreport.results.evaluation import Evaluation
from logitreport.results.examples import spanning_people, usual_person
from logitreport.results.factors import Cell, Factors, Panel
from logitreport.results.missing_data import MissingData
from logitreport.results.model import available
from logitreport.results.profiles import ProfileSet
from logitreport.results.report import Results
from logitreport.results.scales import along_scale
from logitreport.results.study import StudyResults, direction_of, e_value_frame
from logitreport.results.ward import Ward
from logitreport.results.withholding.report import ReleasedResults, Topic, released
from logitreport.sample.disclosure import is_short_scale
from logitreport.sample.groups import Group, Piece, in_words
from logitreport.sample.variables import Spread, Variable
from logitreport.studies.analysis import Analysis, Counts, StudyRow

__all__ = [
    "INNER_RESAMPLES",
    "POOLED",
    "Absolute",
    "Analysis",
    "Arithmetic",
    "Baseline",
    "ByGroup",
    "Cell",
    "Check",
    "ComparisonResults",
    "Conclusion",
    "Contrast",
    "Counts",
    "Curve",
    "Described",
    "Estimate",
    "Evaluation",
    "Factors",
    "Filled",
    "Finding",
    "Group",
    "Line",
    "MissingData",
    "Mix",
    "PairTest",
    "Paired",
    "Panel",
    "Piece",
    "ProfileSet",
    "Range",
    "ReleasedResults",
    "Results",
    "Spread",
    "StudyResults",
    "StudyRow",
    "Subgroup",
    "Topic",
    "Unavailable",
    "Variable",
    "Ward",
    "along_scale",
    "available",
    "can_be_written",
    "direction_of",
    "e_value_frame",
    "estimates_in",
    "in_words",
    "is_short_scale",
    "released",
    "required",
    "spanning_people",
    "usual_person",
]  # fmt: skip
