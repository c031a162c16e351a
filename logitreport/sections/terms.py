"""The words for a formula's terms: in the equation, the coefficient table and findings."""

import re
from collections.abc import Callable
from functools import cached_property

from logitreport.document.wording import Wording
from logitreport.formula.design import Predictor
from logitreport.formula.syntax import Call, Name
from logitreport.results import Results


def _is_plain(predictor: Predictor) -> bool:
    """Whether the variable's name alone says what it is."""
    node, name = predictor.expression, Name(predictor.variables[0])
    if isinstance(node, Call) and node.function in ("recode", "cut", "+"):
        return node.arguments[0] == name and (node.function != "+" or len(node.arguments) == 1)
    return node == name


class Terms:
    def __init__(
        self,
        results: Results,
        wording: Wording,
        variable: Callable[[str], str],
        level: Callable[[str, str], str],
    ) -> None:
        """`variable` and `level` give the report's labels."""
        self._results, self._wording = results, wording
        self._variable, self._level = variable, level
        self._known = {*results.variables, *results.info.outcome.variables}
        self._known |= results.study.variables if results.study else set()

    @cached_property
    def by_name(self) -> dict[str, str]:
        """The words for each variable, predictor, term and column, by its name in the formula."""
        design = self._results.info.design
        words = {name: self._variable(name) for name in self._known}
        words |= {each.text: self.predictor(each) for each in design.predictors}
        for term in (term for term in design.terms if term.parts):
            words[term.name] = " × ".join(words[part.predictor.text] for part in term.parts)
            for column, cell in zip(term.columns, term.cells(), strict=True):
                words[design.column_names[column]] = " × ".join(self.factor(*f) for f in cell)
        return words

    def predictor(self, predictor: Predictor) -> str:
        if (name := predictor.variables[0]) in self._results.trends:
            return self._wording.say("names.score", variable=self._variable(name))
        if _is_plain(predictor):
            return self._variable(predictor.variables[0])
        return self.expression(predictor.text)

    def expression(self, text: str) -> str:
        """Formula text with I() taken off and its variables named as elsewhere."""
        signs = {"-": " − ", "+": " + ", "*": " × ", "==": " = ", ">=": " ≥ ", "<=": " ≤ "}
        signs |= {"!=": " ≠ ", ">": " > ", "<": " < ", "^2": "²", "^3": "³", "np.": ""}

        def readable(token: re.Match[str]) -> str:
            word = token[0]
            if word[0] in "\"'":
                return word[1:-1]
            is_column = word.strip("`") in self._known and not text[token.end() :].startswith("(")
            return self._variable(word.strip("`")) if is_column else signs.get(word, word)

        text = text[2:-1] if text.startswith("I(") else text
        tokens = r"\"[^\"]*\"|'[^']*'|`[^`]*`|np\.|[\d.]+e-?\d+|[\w.]+|[<>=!]=|\^[23](?![\d.])|."
        return " ".join(re.sub(tokens, readable, text).split())

    def factor(self, predictor: Predictor, field: str | None, *, bracketed: bool = False) -> str:
        """Words one of the things that a coefficient multiplies."""
        say, name = self._wording.say, predictor.variables[0]
        is_plain, text = _is_plain(predictor), self.predictor(predictor)
        if predictor.basis is not None:
            kind = "polynomial" if len(predictor.basis.knots) == 1 else "spline"
            if not is_plain:
                return say("names.numbered", term=text, number=field or "1")
            return say("names.basis", variable=text, kind=kind, number=field or "1")
        if field is None and self.is_indicator(predictor):
            field = "1"
        if field is None:
            return f"({text})" if bracketed and predictor.text.startswith("I(") else text
        if is_plain or field != "TRUE":
            text = say("names.indicator", variable=text, level=self._level(name, field))
        return f"[{text}]" if bracketed else text

    def is_indicator(self, predictor: Predictor) -> bool:
        """Whether it is a column of 0 and 1 whose 1 has a name, so that it reads as a level."""
        name = predictor.variables[0]
        if predictor.expression != Name(name) or predictor.levels is not None:
            return False
        labels = {group.label for group in self._results.variables[name].groups}
        return labels == {"0", "1"} and "1" in self._results.options.level_labels.get(name, {})
