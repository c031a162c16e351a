import numpy as np
import pandas as pd
import pytest

import logitreport as lr
from tests.cases import agree, data_of, each_case, fit_case


@each_case("formulas")
def test_coefficients_and_predictions(case):
    if case["formula"].endswith("+ smoke^2"):
        # R reads this as plain smoke, which nobody means. Without the power we agree with R.
        with pytest.raises(lr.LogitReportError, match=r"I\(smoke\^2\)"):
            fit_case(case)
        case = case | {"formula": case["formula"].removesuffix("^2")}
    model = fit_case(case)
    if model.n != case["n"] and ". -" in case["formula"]:
        # R drops rows that lack a variable which the formula removes. We keep them.
        model = lr.fit(case["formula"], pd.read_csv(data_of(case)).dropna(), **case["options"])
    assert (model.n, model.n_events) == (case["n"], case["n_events"])
    table = model.coefficients(intervals=False)
    agree(table["estimate"], case["coefficients"]["estimate"])
    agree(table["std_error"], case["coefficients"]["std_error"])
    agree(-2 * model.log_likelihood, case.get("individual_deviance", case["deviance"]))
    if "new_rows" not in case:
        return
    predicted = model.predict(case["new_rows"])
    agree(predicted["log_odds"], case["predictions"]["log_odds"])
    errors = (predicted["log_odds_high"] - predicted["log_odds"]) / 1.959963984540054
    agree(errors, case["predictions"]["std_error"])
    alone = [model.predict(row)["log_odds"].item() for row in case["new_rows"]]
    np.testing.assert_allclose(alone, predicted["log_odds"], rtol=1e-11, atol=1e-12)
