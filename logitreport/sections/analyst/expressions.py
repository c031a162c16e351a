"""Writes a formula's arithmetic as one would on paper."""

from collections.abc import Iterable

from logitreport.document.styles import MINUS
from logitreport.formula.syntax import Call, Constant, Name, Node
from logitreport.results import Power
from logitreport.sections.context import Context

_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_COMPARISONS = {"<": "<", "<=": "≤", ">": ">", ">=": "≥", "==": "=", "!=": "≠"}
_SUM, _PRODUCT, _POWER, _ATOM = range(4)


def number(context: Context, x: float) -> str:
    """Shows all of a number that has been rounded already."""
    return context.wording.style.significant(x, 15)


def signed_sum(terms: Iterable[tuple[bool, str]]) -> str:
    """Joins terms, each with whether it is subtracted."""
    text = "".join(f" {MINUS if negative else '+'} {term}" for negative, term in terms)
    return text[1].strip("+") + text[3:] if text else "0"


def written(context: Context, node: Node, *, factor: bool = False) -> str:
    """A `factor` is bracketed unless it can stand in a product as it is."""
    return _within(context, node, _POWER if factor else _SUM)


def written_powers(context: Context, x: Node, powers: Iterable[Power]) -> str:
    terms = []
    for size, knot, degree, truncated in powers:
        base = Call("+", (x, Constant(-knot))) if knot else x
        base = Call("pmax", (base, Constant(0.0))) if truncated else base
        if truncated and not degree:
            base = Call(">=", (x, Constant(knot)))
        base = Call("^", (base, Constant(float(degree)))) if degree > 1 else base
        parts = [written(context, base, factor=True)] if degree or truncated else []
        shows_size = abs(size) != 1 or not parts
        terms.append((size < 0, " × ".join([number(context, abs(size))] * shows_size + parts)))
    return signed_sum(terms)


def _within(context: Context, node: Node, binding: int) -> str:
    text, own = _written(context, node)
    return text if own >= binding else f"({text})"


def _summand(context: Context, node: Node) -> tuple[bool, str]:
    match node:
        case Call(function="minus", arguments=(inner,)):
            return True, _within(context, inner, _PRODUCT)
        case Constant(value=float(x)):
            return x < 0, number(context, abs(x))
    return False, _within(context, node, _SUM if getattr(node, "function", "") == "+" else _PRODUCT)


def _written(context: Context, node: Node) -> tuple[str, int]:
    """Gives the text, and how tightly it binds."""
    match node:
        case Name(name=name):
            return context.names.variable(name), _ATOM
        case Constant(value=float(x)):
            text = number(context, x)
            return text, _SUM if x < 0 or "×" in text else _ATOM
        case Call(function="+", arguments=(only,)):
            return _written(context, only)
        case Call(function="+", arguments=(first, *rest)):
            later = (
                (False, _within(context, each, _PRODUCT))
                if getattr(each, "function", "") == "+"
                else _summand(context, each)
                for each in rest
            )
            return signed_sum([_summand(context, first), *later]), _SUM
        case Call(function="minus"):
            return signed_sum([_summand(context, node)]), _SUM
        case Call(function="*" | "/" as sign, arguments=(left, right)):
            sides = _within(context, left, _PRODUCT), _within(context, right, _POWER)
            return (" × " if sign == "*" else " / ").join(sides), _PRODUCT
        case Call(function="^", arguments=(base, exponent)):
            power = _within(context, exponent, _ATOM)
            raised = power.translate(_RAISED) if power.isdecimal() else f"^{power}"
            return _within(context, base, _ATOM) + raised, _POWER
        case Call(function=sign, arguments=(left, right)) if sign in _COMPARISONS:
            sides = written(context, left), written(context, right)
            return f"[{sides[0]} {_COMPARISONS[sign]} {sides[1]}]", _ATOM
    assert isinstance(node, Call)
    name = context.words("equation.function", name=node.function)
    return f"{name}({', '.join(written(context, each) for each in node.arguments)})", _ATOM
