"""Calls for a type checker to judge. Each ignored line must be an error, and no other."""

import logitreport as lr


def calls() -> None:
    model = lr.fit("y ~ x", data="a.csv", cluster="site", missing={"x": [99]}, skip_rows=range(3))
    lr.fit("y ~ x", "a.csv", clutser="site")  # type: ignore[call-arg]
    lr.fit("y ~ x", "a.csv", method="frith")  # type: ignore[arg-type]
    lr.from_coefficients("y ~ x", {"x": 1}, covariance=None, ranges={"x": [0, 1]})
    lr.from_coefficients("y ~ x", {"x": 1}, cluster="site")  # type: ignore[call-arg]
    model.report(audience="clinician", per={"x": 10}).save("a.html")
    model.report(per=10)  # type: ignore[arg-type]
    lr.compare({"a": model, "b": model}).report(exposure="x")  # type: ignore[call-arg]
