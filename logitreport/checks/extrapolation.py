"""Values that lie outside the range of the data."""

from collections.abc import Iterator

import numpy as np

from logitreport.checks.findings import Finding
from logitreport.data.table import Floats, Integers, Numbers, Table
from logitreport.estimators.fit import Fit
from logitreport.sample.variables import Spread


def _beyond(fit: Fit, table: Table) -> Iterator[tuple[str, Spread, Floats, Integers]]:
    """Finds each variable that leaves its fitted range, with those values and their rows."""
    for name, variable in fit.variables.items():
        column, spread = table.columns[name], variable.spread
        if spread is not None and isinstance(column, Numbers):
            values = column.values
            if len(rows := np.flatnonzero((values < spread.minimum) | (values > spread.maximum))):
                yield name, spread, values[rows], rows


def outside_range(fit: Fit, table: Table) -> list[str]:
    """Names, for each row, the variables that lie outside their fitted range."""
    names = [""] * len(table)
    for name, _, _, rows in _beyond(fit, table):
        for row in rows.tolist():
            names[row] += f", {name}" if names[row] else name
    return names


def extrapolation(fit: Fit, table: Table) -> tuple[Finding, ...]:
    ranges = [
        {"variable": name, "outside": distinct[:3].tolist(), "count": len(distinct)}
        | {"minimum": spread.minimum, "maximum": spread.maximum}
        for name, spread, values, _ in _beyond(fit, table)
        if len(distinct := np.unique(values))
    ]
    details = {"ranges": ranges, "variables": [each["variable"] for each in ranges]}
    return (Finding("extrapolation", "warning", details),) if ranges else ()
