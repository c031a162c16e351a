"""Writes a `formulaic.Formula` as the text that means the same to our parser.

Its Python expressions are read as syntax trees, and are never run.
"""

import ast
import json
import re

from formulaic import Formula, SimpleFormula
from formulaic.parser.types import Factor

from logitreport.errors import FormulaError
from logitreport.formula.syntax import WORDS, column_node

__all__ = ["Formula", "as_text"]

_SIGNS: dict[type, str] = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**", ast.Mod: "%%"},
    **{ast.FloorDiv: "%/%", ast.BitAnd: "&", ast.BitOr: "|", ast.USub: "-", ast.Invert: "!"},
    **{ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="},
}
_QUOTED = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`([^`]*)`""")


def as_text(formula: str | Formula) -> str:
    if not isinstance(formula, Formula):
        return formula
    left, right = sides = getattr(formula, "lhs", None), getattr(formula, "rhs", None)
    if not all(isinstance(side, SimpleFormula) for side in sides) or len(formula) != 2:
        raise FormulaError('The Formula must have an outcome and one part: "event ~ age + sex".')
    if len(left or ()) != 1 or len(formula.lhs[0].factors) != 1:
        raise FormulaError(f"The Formula must have one outcome, not {left}.")
    terms = [term.factors for term in right or ()]
    others = [":".join(map(_factor, term)) for term in terms if not _is_intercept(term)]
    start = ["0"] if len(others) == len(terms) else [] if others else ["1"]
    return f"{_factor(formula.lhs[0].factors[0], outcome=True)} ~ {' + '.join(start + others)}"


def _is_intercept(factors: tuple[Factor, ...]) -> bool:
    return [(f.expr, f.eval_method.value) for f in factors] == [("1", "literal")]


def _refusal(text: str) -> FormulaError:
    return FormulaError(
        f"{text} cannot be carried over from a formulaic Formula, which is never run as Python. "
        "Give the formula as text in R's syntax, or compute that part as a column."
    )


def _column(name: str) -> str:
    return f"`{name}`" if name in WORDS else column_node(name).text


def _factor(factor: Factor, outcome: bool = False) -> str:
    if factor.eval_method.value == "lookup" and "`" not in factor.expr:
        text = _column(factor.expr)
        return f"C({text})" if factor.kind.value == "categorical" else text
    if factor.eval_method.value != "python":
        raise _refusal(factor.expr)
    code = _QUOTED.sub(lambda found: f"Q({found[1]!r})" if found[1] else found[0], factor.expr)
    try:
        match node := ast.parse(code.strip(), mode="eval").body:
            case ast.Call(ast.Name("I"), [inner], []):
                node = inner
        text = _expression(node)
    except (SyntaxError, ValueError, RecursionError):
        raise _refusal(factor.expr) from None
    # A comparison is a number to formulaic, and would be a factor to R.
    if _is_logical(node) and not outcome:
        return f"as.numeric({text})"
    return text if isinstance(node, ast.Call) else f"I({text})"


def _is_logical(node: ast.expr) -> bool:
    is_operation = isinstance(getattr(node, "op", None), ast.BitAnd | ast.BitOr | ast.Invert)
    return is_operation or isinstance(node, ast.Compare)


def _operation(operator: ast.AST, *operands: ast.expr) -> str:
    sign, logical = _SIGNS.get(type(operator)), all(map(_is_logical, operands))
    # In Python, & works on the bits of numbers, and the sum of two comparisons is their "or".
    if not sign or (sign in ("&", "|", "!") and not logical) or (sign in ("+", "-") and logical):
        raise ValueError
    nested = ast.BinOp | ast.UnaryOp | ast.Compare
    texts = [f"({_expression(x)})" if isinstance(x, nested) else _expression(x) for x in operands]
    return f" {sign} ".join(texts) if operands[1:] else sign + texts[0]


def _expression(node: ast.expr) -> str:
    match node:
        case ast.Name(name) | ast.Call(ast.Name("Q"), [ast.Constant(str(name))], []):
            if "`" not in name:
                return _column(name)
        case ast.Constant(str(text)):
            return json.dumps(text, ensure_ascii=False)
        case ast.Constant(int() | float()) | ast.Attribute(ast.Name("np"), "nan" | "inf"):
            return ast.unparse(node)
        case ast.List(items) | ast.Tuple(items):
            return f"[{', '.join(map(_expression, items))}]"
        case ast.BinOp(left, operator, right):
            return _operation(operator, left, right)
        case ast.Compare(left, [comparison], [right]):
            return _operation(comparison, left, right)
        case ast.UnaryOp(sign, operand):
            return _operation(sign, operand)
        case ast.Call(ast.Name() | ast.Attribute(ast.Name("np" | "contr"))):
            named = [f"{each.arg}={_expression(each.value)}" for each in node.keywords]
            function = ast.unparse(node.func).replace("contr.treatment", "Treatment")
            if all(each.arg for each in node.keywords):
                return f"{function}({', '.join([*map(_expression, node.args), *named])})"
    raise ValueError
