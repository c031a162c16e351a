"""Odds ratios by variable. Each is a contrast between two profiles."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from logitreport.estimands.contrasts import Contrast, differences
from logitreport.estimands.hypotheses import no_interaction
from logitreport.estimators.fit import Fit


def ratio_table(fit: Fit, compared: Sequence[Contrast]) -> pd.DataFrame:
    columns, shifts = differences(fit, compared)
    interacting = list(dict.fromkeys(each.variable for each in compared if each.given))
    tests = fit.joint([no_interaction(fit, name) for name in interacting])
    p_values = {name: test.p_value for name, test in zip(interacting, tests, strict=True)}
    return pd.DataFrame(
        {
            "variable": [each.variable for each in compared],
            "comparison": [each.label for each in compared],
            "given": [
                ", ".join(f"{n} = {group.label}" for n, group in each.given) for each in compared
            ],
            **fit.linear(columns, shifts).transformed(np.exp).columns(),
            "interaction_p_value": np.array([p_values.get(c.variable, np.nan) for c in compared]),
        }
    )
