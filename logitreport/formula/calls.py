"""Helps a formula's functions to read their arguments while they are being frozen."""

from dataclasses import dataclass

import numpy as np

from logitreport.data.table import Categories, Floats, Table
from logitreport.errors import FormulaError
from logitreport.formula.evaluate import evaluate
from logitreport.formula.learn import Learner
from logitreport.formula.syntax import Call, Constant, Node, Scalar
from logitreport.formula.values import vector

TRUE, FALSE = Constant(True), Constant(False)
_NO_ROWS = Table({}, np.arange(0))


@dataclass(frozen=True)
class FunctionCall:
    """Reads the settings of one call of a function, and words its errors."""

    node: Call
    learner: Learner

    def error(self, problem: str) -> FormulaError:
        return FormulaError(f"In {self.node.text}, {problem}")

    def operation(self, function: str, *arguments: Node | Scalar | tuple[Scalar, ...]) -> Node:
        """Makes a row-by-row operation, and works it out at once if no column takes part."""
        nodes = tuple(a if isinstance(a, Node) else Constant(a) for a in arguments)
        call = Call(function, nodes, text=self.node.text)
        sizes = {len(vector(node)) for node in nodes if isinstance(node, Constant)} - {1}
        fixed = all(isinstance(node, Constant) for node in nodes)
        if function not in ("%in%", "recode", "cut") and len(sizes) > fixed:
            raise self.error("a list of values stands where one is needed. Did you mean %in%?")
        if not fixed:
            return call
        result = evaluate(call, _NO_ROWS)
        if isinstance(result, Categories):
            return constant([None if code < 0 else result.levels[code] for code in result.codes])
        kind = bool if result.logical else float
        return constant([None if np.isnan(value) else kind(value) for value in result.values])

    def numbers(self, node: Node, name: str, *, finite: bool = True) -> Floats:
        values = vector(node)
        if not all(isinstance(v, float) and (abs(v) < 1e100 or not finite) for v in values):
            raise self.error(f"{name} must be numbers.")
        return np.array(values, float)

    def number(self, node: Node, name: str) -> float:
        if len(values := self.numbers(node, name)) != 1:
            raise self.error(f"{name} must be one number.")
        return float(values[0])

    def whole(self, node: Node, name: str, low: int, high: int) -> int:
        values = self.numbers(node, name)
        if len(values) != 1 or not values[0].is_integer() or not low <= values[0] <= high:
            raise self.error(f"{name} must be a whole number from {low} to {high:,}.")
        return int(values[0])

    def text(self, node: Node, name: str) -> str:
        if not (isinstance(node, Constant) and isinstance(node.value, str)):
            raise self.error(f"{name} must be text in quotes.")
        return node.value

    def flag(self, node: Node, name: str) -> bool:
        if node not in (TRUE, FALSE):
            raise self.error(f"{name} must be TRUE or FALSE.")
        return bool(vector(node)[0])


def constant(values: list[Scalar]) -> Constant:
    return Constant(values[0] if len(values) == 1 else tuple(values))
