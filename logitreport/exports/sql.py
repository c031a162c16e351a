"""A model as one SELECT in standard SQL, which adds `probability` to a table named `patients`."""

import textwrap
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import ClassVar

from logitreport.data.names import fold
from logitreport.document.wording import one_line
from logitreport.errors import OutputError
from logitreport.exports.calculation import Calculation
from logitreport.exports.steps import NA, Step
from logitreport.exports.wording import about_the_model, step_words
from logitreport.formula.printer import ATOM, SUM, Printed, Printer
from logitreport.formula.syntax import Call, Constant, Scalar, names_in
from logitreport.formula.values import vector
from logitreport.sections.context import Context

_DIGITS = "'0123456789'"
# SQLite would read "68 kg" as 68 and "" as 0, and other databases would stop at them.
_AFTER_DIGITS = f"LTRIM(LTRIM(LTRIM(LTRIM({{0}}, '+-'), {_DIGITS}), '.'), {_DIGITS})"
_IS_NUMERAL = (
    f"RTRIM(LOWER({_AFTER_DIGITS}), {_DIGITS}) IN ('', 'e', 'e+', 'e-')\n"
    f"AND RTRIM({{0}}, {_DIGITS}) <> {{0}} AND {{0}} NOT LIKE '%..%'\n"
    "AND LENGTH(LTRIM({0}, '+-')) >= LENGTH({0}) - 1"
    " AND LOWER(LTRIM({0}, '+-.')) NOT LIKE 'e%'"
)


def _quoted(text: object, mark: str) -> str:
    return mark + str(text).replace(mark, 2 * mark) + mark


class Sql(Printer):
    templates: ClassVar[Mapping[str, str]] = {
        **{name: f"{name.upper()}({{}})" for name in ("exp", "sqrt", "abs", "floor")},
        "log": "LN({})",
        "^": "POWER({}, {})",
        "ifelse": "CASE WHEN {0} THEN {1} WHEN NOT ({0}) THEN {2} END",
        "is.na": "({}) IS NULL",
        "coalesce": "COALESCE({}, {})",
        "gap": "({} - ({}))",
        "text": "COALESCE(TRIM(CAST({} AS VARCHAR)), '')",
        "number": f"CASE WHEN {_IS_NUMERAL}\nTHEN CAST({{1}} AS DOUBLE PRECISION) END",
        # Not every database can cast a boolean to a number, but all can cast it to text.
        "code": f"CASE WHEN {_IS_NUMERAL}\nTHEN CAST({{0}} AS DOUBLE PRECISION) END",
    }

    def name(self, name: str) -> str:
        return name

    def constant(self, value: Scalar) -> Printed:
        if not isinstance(value, float):
            return "NULL" if value is None else _quoted(value, "'"), ATOM
        # An exponent makes it a double. Without one, it would be a decimal of limited length.
        is_plain = "e" in repr(value) or (value.is_integer() and abs(value) < 1000)
        return repr(value) + ("" if is_plain else "e0"), SUM if value < 0 else ATOM

    def call(self, node: Call) -> Printed:
        match node.function, node.arguments:
            case "column", (Constant(value=name),):
                # Without its table, SQLite would take the name of an absent column for text.
                return "patients." + _quoted(name, '"'), ATOM
            case "when", parts:
                start, end, pairs = "CASE", "END", zip(parts[::2], parts[1::2], strict=True)
            case "match", (x, keys, values, otherwise):
                start = f"CASE {self.written(x)}"
                end = "END" if otherwise == NA else f"ELSE {self.written(otherwise)} END"
                pairs = zip(map(Constant, vector(keys)), map(Constant, vector(values)), strict=True)
            case _:
                return super().call(node)
        cases = [f"WHEN {self.written(test)} THEN {self.written(value)}" for test, value in pairs]
        return ("\n" if len(cases) > 2 else " ").join([start, *cases, end]), ATOM


def _comment(text: str) -> Iterator[str]:
    return (f"-- {line}" for line in textwrap.wrap(one_line(text), 97))


def _layers(steps: list[Step]) -> list[list[Step]]:
    """A SELECT cannot use its own results, so each step goes after all that it rests on."""
    depths: dict[str, int] = {}
    layers = defaultdict(list)
    for step in steps:
        depths[step.name] = max((depths[name] + 1 for name in names_in(step.tree)), default=0)
        layers[depths[step.name]].append(step)
    return [layers[depth] for depth in sorted(layers)]


def _subquery(calculation: Calculation) -> Iterator[str]:
    sql, source = Sql(), ""
    layers = _layers(calculation.steps.behind(calculation.risk))
    trees = [*([step.tree for step in layer] for layer in layers), [calculation.risk]]
    last_use = {name: depth for depth, own in enumerate(trees, 1) for name in names_in(*own)}
    carried: list[str] = []
    for depth, layer in enumerate(layers, 1):
        # DISTINCT keeps the database from pasting each step into every place that uses it.
        yield f"), step{depth} AS (SELECT DISTINCT" if source else "WITH step1 AS (SELECT"
        carried = [name for name in carried if last_use[name] > depth]
        yield from (f"  {line}" for line in textwrap.wrap("".join(f"{x}, " for x in carried), 96))
        carried += [step.name for step in layer]
        for step in layer:
            yield from (f"  {line}" for line in _comment(step.about))
            text = sql.written(step.tree).replace("\n", "\n      ")
            yield f"  {text} AS {step.name}{',' * (step is not layer[-1])}"
        yield from [f"FROM {source}"] * bool(source)
        source = f"step{depth}"
    result = f"SELECT {sql.written(calculation.risk)}"
    yield f") {result} FROM {source}" if source else result


def to_sql(context: Context) -> bytes:
    calculation = Calculation(context.results.model.fit, step_words(context), {})
    for name in calculation.inputs:
        if fold(name) == "probability" or not name.isprintable():
            raise OutputError(
                f"The query cannot use a column named {name!r}. Rename it and fit again."
            )
    heading = [
        *about_the_model(context),
        context.words("export.sql"),
        *(_column(context, name) for name in calculation.inputs),
    ]
    lines = [
        *(line for text in heading for line in _comment(text)),
        "SELECT patients.*, (",
        *(f"  {line}" for line in _subquery(calculation)),
        ") AS probability",
        # Without this, DuckDB shuffles the rows, which someone may be matching by position.
        "FROM patients ORDER BY ROW_NUMBER() OVER ();\n",
    ]
    return "\n".join(lines).encode(errors="replace")


def _column(context: Context, name: str) -> str:
    variable, ends = context.variables[name], context.results.known_range(name)
    return context.words(
        "export.column",
        name=name,
        label=context.names.with_unit(name),
        levels=[Sql().constant(x)[0] if isinstance(x, str) else f"{x:g}" for x in variable.levels],
        ends=ends and [context.names.number(each, name) for each in ends],
    )
