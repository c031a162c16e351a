"""Finds the levels that a formula names, which are needed before its columns are read."""

from logitreport.data.typing.text import MISSING_WORDS
from logitreport.formula.freeze import plain_name
from logitreport.formula.functions import FACTOR_FUNCTIONS
from logitreport.formula.syntax import Call, Constant, Name, Node, walk
from logitreport.formula.values import vector

_KEEPING_LEVELS = (*FACTOR_FUNCTIONS, "relevel", "droplevels", "recode")
_NEW_NAMES = ("labels", "other_level")


def kept_texts(*expressions: Node) -> dict[str, frozenset[str]]:
    """Finds the words such as "NA" that are named as a column's values, and so are not missing.

    The expressions may be as typed, or frozen.
    """
    kept: dict[str, frozenset[str]] = {}
    for call in (node for each in expressions for node in walk(each) if isinstance(node, Call)):
        subject, naming = _mention(call)
        while isinstance(subject, Call) and _keeps_levels(subject):
            subject = subject.arguments[0]
        constants = (node for part in naming for node in walk(part) if isinstance(node, Constant))
        words = {str(v) for node in constants for v in vector(node) if v and v in MISSING_WORDS}
        if isinstance(subject, Name) and words:
            kept[subject.name] = kept.get(subject.name, frozenset()) | words
    return kept


def _keeps_levels(call: Call) -> bool:
    name = plain_name(call.function)
    takes_factor = name.startswith("fct_") and name != "fct_na_value_to_level"
    return bool(call.arguments) and (takes_factor or name in _KEEPING_LEVELS)


def _mention(call: Call) -> tuple[Node | None, list[Node]]:
    """Finds what a call looks for values in, and the arguments that name those values."""
    if call.function in ("==", "!=", "%in%"):
        subject, values = call.arguments[:: -1 if isinstance(call.arguments[0], Constant) else 1]
        is_fixed = isinstance(values, Constant) or getattr(values, "function", "") == "c"
        return subject, [values] if is_fixed else []
    if not _keeps_levels(call):
        return None, []
    subject, *others = call.arguments
    named = [value for key, value in call.keywords if key not in _NEW_NAMES]
    if call.function.rpartition("::")[2].startswith("fct_"):
        return subject, [*others, *named]
    # An argument after the levels gives them new labels.
    return subject, [*named, *others[: "levels" not in dict(call.keywords)]]
