"""Times one Python contender in a process of its own, and prints the result as JSON.

Each job returns a few numbers about `x1`, by which the answers are checked.
"""

import json
import re
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from data import formula_of


def ours(work, data, formula):
    import logitreport as lr

    def fit():
        return lr.fit(formula, data).coefficients(intervals=False).loc["x1"]

    def limits(**options):
        return lr.fit(formula, data, **options).coefficients().loc["x1", ["conf_low", "conf_high"]]

    def bootstrap():
        return [lr.fit(formula, data).validate(200).at["auc", "corrected"]]

    def effects():
        return lr.fit(formula, data).marginal_effects().loc[0, ["estimate", "std_error"]]

    def candidates():
        study = lr.study("y ~ x2 + x3", data, candidates=list(data.columns.drop(["y", "x2", "x3"])))
        return study.candidates(per={"x1": 1}).loc[0, ["conf_low", "conf_high", "q_value"]]

    def subgroups():
        conditions = [f"x{k} > {data[f'x{k}'].median():.0f}" for k in range(2, 7)]
        study = lr.study(formula, data, exposure="x1", subgroups=conditions)
        return study.subgroups(per={"x1": 1}).loc[0, ["conf_low", "interaction_p_value"]]

    jobs = {"fit": fit, "limits": limits, "bootstrap": bootstrap, "effects": effects}
    jobs |= {"candidates": candidates, "subgroups": subgroups}
    return jobs.get(work, lambda: limits(method="firth"))


def statsmodels(work, data, formula):
    from statsmodels.formula.api import logit

    def fit():
        result = logit(formula, data).fit(disp=False)
        return [result.params["x1"], result.bse["x1"]]

    return fit


def glum(work, data, formula):
    from glum import GeneralizedLinearRegressor

    def fit():
        # Its frame interface is quicker than its formulas, and keeps factors sparse.
        model = GeneralizedLinearRegressor(
            family="binomial", alpha=0, drop_first=True, gradient_tol=1e-6
        )
        predictors = data.iloc[:, 1:]
        model.fit(predictors, data["y"], store_covariance_matrix=False)
        errors = model.std_errors(
            predictors, data["y"], robust=False, expected_information=True, dispersion=1.0
        )
        # It scales the covariance by n / (n - p).
        return [model.coef_[0], errors[1] * np.sqrt(1 - len(errors) / len(data))]

    return fit


def pyfixest(work, data, formula):
    import pyfixest as pf

    # A factor of many levels is quickest absorbed as a fixed effect.
    if "f1" in data and data["f1"].nunique() > 100:
        formula = formula.replace("+ f1", "| f1")
    plain = pf.ssc(k_adj=False, G_adj=False)

    def fit():
        result = pf.feglm(formula, data, family="logit", vcov="iid", ssc=plain, store_data=False)
        return [result.coef()["x1"], result.se()["x1"]]

    return fit


def firthmodels(work, data, formula):
    from firthmodels import FirthLogisticRegression

    def fit():
        model = FirthLogisticRegression().fit(data.iloc[:, 1:].to_numpy(), data["y"].to_numpy())
        model.lrt()
        return model.conf_int(method="pl")[0]

    return fit


def _megabytes(field):
    status = Path("/proc/self/status").read_text()
    return int(re.search(rf"{field}:\s+(\d+)", status)[1]) / 1024


def main(name, work, path, seconds):
    warnings.simplefilter("ignore")
    data = pd.read_pickle(path)
    # A first call on a few rows pays for lazy imports and for any compiling.
    if len(data) > 20_000:
        few = data[:20_000].drop(columns="f1", errors="ignore")
        globals()[name](work, few, formula_of(few))()
    job, peak = globals()[name](work, data, formula_of(data)), None
    if sys.platform == "linux":
        Path("/proc/self/clear_refs").write_text("5")
        before = _megabytes("VmRSS")
    answer = [float(value) for value in job()]
    if sys.platform == "linux":
        peak = _megabytes("VmHWM") - before
    times = []
    while sum(times) < float(seconds):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    print(json.dumps({"times": times, "answer": answer, "megabytes": peak}))


if __name__ == "__main__":
    main(*sys.argv[1:])
