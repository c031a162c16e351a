"""The coefficient table, and tests of whole terms and variables."""

import numpy as np
import pandas as pd

from logitreport.analysis.fitted import Fitted
from logitreport.analysis.inference import JointTest
from logitreport.analysis.odds_ratios import no_effect
from logitreport.data.table import Floats
from logitreport.errors import NotAvailableError
from logitreport.formula.design import Term


def coefficients(fitted: Fitted, *, intervals: bool = True) -> pd.DataFrame:
    estimates = fitted.estimates
    unit = np.eye(fitted.design.width)
    unit[estimates.aliased] = np.nan
    if intervals:
        # As in R, the others are given as if the aliased columns had been left out.
        columns = fitted.inference.table(unit, check=False)
    else:
        errors = estimates.contrast_errors(unit)
        columns = {"estimate": unit @ estimates.coefficients, "std_error": errors}
    index = pd.Index(fitted.design.column_names, name="term")
    return pd.DataFrame(np.column_stack(list(columns.values())), index, list(columns))


def covariance(fitted: Fitted) -> pd.DataFrame:
    root, names = fitted.estimates.root, pd.Index(fitted.design.column_names, name="term")
    matrix = np.full((len(names),) * 2, np.nan) if root is None else root @ root.T
    matrix[fitted.estimates.aliased] = matrix[:, fitted.estimates.aliased] = np.nan
    return pd.DataFrame(matrix, names, names)


def without(fitted: Fitted, terms: list[Term]) -> Floats:
    """The restriction that leaves these terms out of the model."""
    return fitted.estimates.restriction(sorted(c for term in terms for c in term.columns))


def _frame(tests: list[JointTest], names: list[str], index: str) -> pd.DataFrame:
    return pd.DataFrame(tests, pd.Index(names, name=index), list(JointTest._fields))


def term_tests(fitted: Fitted) -> pd.DataFrame:
    """Type II: each term after all others but the interactions that contain it."""
    terms = [term for term in fitted.design.terms if term.parts]
    restrictions = []
    for term in terms:
        higher = [other for other in terms if term.predictors < other.predictors]
        restrictions += [without(fitted, [term, *higher]), without(fitted, higher)]
    joint = fitted.inference.joint(restrictions)
    tests = [
        fitted.inference.test(
            float(np.maximum(both.statistic - (higher.statistic if higher.df else 0), 0)),
            both.df - higher.df,
        )
        for both, higher in zip(joint[::2], joint[1::2], strict=True)
    ]
    return _frame(tests, [term.name for term in terms], "term")


def _without_variable(fitted: Fitted, name: str) -> Floats:
    terms = fitted.design.terms_using(name)
    whole = without(fitted, terms)
    factors = (p for term in terms for p in term.predictors if len(p.levels or ()) > 2)
    if not any(name in each.variables and len(each.variables) > 1 for each in factors):
        return whole
    # To drop all of `interaction(a, b)` would credit a with the effect of b.
    own = no_effect(fitted, name)
    return own if len(own) < len(whole) else whole


def variable_tests(fitted: Fitted) -> pd.DataFrame:
    """For each variable, one test of every term that uses it."""
    design = fitted.design
    names = [name for name in design.variables if design.terms_using(name)]
    try:
        tests = fitted.inference.joint([_without_variable(fitted, name) for name in names])
    except NotAvailableError:
        # A model saved by an earlier release holds the tests of whole terms only.
        tests = fitted.inference.joint([without(fitted, design.terms_using(n)) for n in names])
    return _frame(tests, names, "variable")
