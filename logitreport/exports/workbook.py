"""A model as a workbook: a calculator for one patient, with its steps as live formulas."""

import datetime
import io
import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import xlsxwriter

from logitreport.data.names import tidy
from logitreport.document.blocks import Field
from logitreport.document.wording import one_line
from logitreport.errors import OutputError
from logitreport.exports.calculation import Calculation
from logitreport.exports.inputs import Input, Inputs
from logitreport.exports.steps import Steps
from logitreport.exports.wording import about_the_model, step_words
from logitreport.formula.printer import ATOM, SUM, Printed, Printer
from logitreport.formula.syntax import Call, Constant, Node, Scalar
from logitreport.formula.values import label_of, vector
from logitreport.plots.theme import COLOURS, GRID, INK, MUTED
from logitreport.sections.clinician import calculator
from logitreport.sections.context import Context

_LONGEST, _DEEPEST = 8192, 64
"""Excel's limits for a formula."""
_FIRST_INPUT = 3
_WIDTHS = (36, 22, 46)
_WARNING = "#a33400"
_LOOKS: dict[str, dict[str, Any]] = {
    "plain": {},
    "head": {"bold": True, "bottom": 1},
    "title": {"bold": True, "font_size": 16},
    "label": {"text_wrap": True},
    "note": {"font_color": MUTED, "text_wrap": True, "valign": "top"},
    "serious": {"font_color": _WARNING, "text_wrap": True, "valign": "top", "bold": True},
    "hint": {"font_color": MUTED, "text_wrap": True, "indent": 1},
    "check": {"font_color": _WARNING, "text_wrap": True, "bold": True, "indent": 1},
    "answer": {"bold": True, "font_size": 12, "text_wrap": True},
    "risk": {"bold": True, "font_size": 20, "font_color": COLOURS[0], "align": "right"}
    | {"num_format": '[<0.00005]"<0.01%";[>0.99995]">99.99%";0.00%'},
    "number": {"locked": False, "bg_color": "#fff9e5", "border": 1, "border_color": GRID}
    | {"align": "right"},
}
# In a cell for text, a level such as 1-2, 01 or =A1 stays as it is.
_LOOKS["text"] = _LOOKS["number"] | {"num_format": "@"}
# Spreadsheets round a tiny difference to zero, unless most of both numbers is taken off first.
_GAP = "((({0})-({1})*0.999999)-(({1})-({1})*0.999999))"


class Spreadsheet(Printer):
    """No text is written into a formula. It is kept in `tables`, and the formula points to it."""

    templates: ClassVar[Mapping[str, str]] = {
        **{name: f"{name.upper()}({{}})" for name in ("exp", "sqrt", "abs")},
        "log": "LN({})",
        "^": "POWER({},{})",
        "floor": f"(INT({{0}})-({_GAP.format('{0}', 'INT({0})')}<0))",
        "ifelse": "IF({},{},{})",
        "is.na": "ISNA({})",
        "coalesce": "_xlfn.IFNA({},{})",
        "gap": _GAP,
        "text": 'TRIM({}&"")',
        **dict.fromkeys(("number", "code"), "IF(OR(ISNUMBER({1}),ISLOGICAL({1})),{1}*1,NA())"),
    }

    def __init__(self, entries: Mapping[str, str], steps: Mapping[str, str]) -> None:
        """These give the cell of each variable, and of each step."""
        self._entries, self._steps = entries, steps
        self.tables: list[tuple[Scalar, Scalar]] = []
        self._starts: dict[tuple[tuple[Scalar, Scalar], ...], int] = {}

    def name(self, name: str) -> str:
        return self._steps[name]

    def constant(self, value: Scalar) -> Printed:
        if isinstance(value, float):
            return repr(value).removesuffix(".0").upper(), SUM if value < 0 else ATOM
        return "NA()" if value is None else self.table([value])[0].partition(":")[0], ATOM

    def table(self, keys: Sequence[Scalar], values: Sequence[Scalar] = ()) -> tuple[str, str]:
        """Stores two columns, and gives their ranges."""
        rows = tuple(itertools.zip_longest(keys, values, fillvalue=""))
        if rows not in self._starts:
            self._starts[rows] = len(self.tables) + 2
            self.tables += [*rows, ("", "")]
        first, last = self._starts[rows], self._starts[rows] + len(rows) - 1
        return f"Tables!$A${first}:$A${last}", f"Tables!$B${first}:$B${last}"

    def call(self, node: Call) -> Printed:
        match node.function, node.arguments:
            case "column", (Constant(value=str(name)),):
                return self._entries[name], ATOM
            case "when", parts:
                texts = [*map(self.written, parts)]
                tests = (f"IF({a},{b}," for a, b in zip(texts[::2], texts[1::2], strict=True))
                return "".join(tests) + "NA()" + ")" * (len(texts) // 2), ATOM
            case "match", (x, keys, values, otherwise):
                known, results = self.table(vector(keys), vector(values))
                place = f"MATCH({self.written(x)},{known},0)"
                if isinstance(vector(keys)[0], str):
                    # MATCH would ignore case, and read * and ? as wild cards.
                    places = f"ROW({known})-ROW({known.partition(':')[0]})+1"
                    place = f"SUMPRODUCT(EXACT({self.written(x)},{known})*({places}))"
                found = f"IFERROR({place},0)>0,INDEX({results},{place})"
                return f"IF({found},{self.written(otherwise)})", ATOM
        return super().call(node)


class _Book:
    def __init__(self, file: io.BytesIO) -> None:
        self.book = xlsxwriter.Workbook(file, {"in_memory": True})
        # A fixed date lets the bytes repeat.
        self.book.set_properties({"created": datetime.datetime(2000, 1, 1)})
        self.sheets = [self.book.add_worksheet(name) for name in ("Calculator", "Steps", "Tables")]
        shared = {"font_color": INK, "valign": "vcenter"}
        self.looks = {name: self.book.add_format(shared | own) for name, own in _LOOKS.items()}

    def put(self, sheet: Any, row: int, column: int, value: Scalar, look: str = "plain") -> None:
        """Writes a value, and never takes text for a formula, a link or markup."""
        if value is None:
            self.formula(sheet, row, column, "NA()", look)
        elif not isinstance(value, str):
            sheet.write_number(row, column, value, self.looks[look])
        elif value.startswith("<r>") and value.endswith("</r>"):
            # XlsxWriter would copy such a string into the file as XML.
            sheet.write_rich_string(row, column, *value[:2], value[2:], self.looks[look])
        else:
            sheet.write_string(row, column, value, self.looks[look])

    def formula(self, sheet: Any, row: int, column: int, text: str, look: str = "plain") -> None:
        # A viewer that does not calculate must show nothing, where the default is a risk of 0.
        sheet.write_formula(row, column, f"={text}", self.looks[look], "")

    def paragraph(self, row: int, text: str, look: str, line: float = 15) -> None:
        sheet, width = self.sheets[0], sum(_WIDTHS) * 15 / line
        sheet.merge_range(row, 0, row, len(_WIDTHS) - 1, "", self.looks[look])
        self.put(sheet, row, 0, one_line(text), look)
        sheet.set_row(row, min(line * math.ceil(len(text) / width) + 5, 400))


def _choices(context: Context, inputs: Inputs, name: str, field: Field) -> dict[str, Scalar]:
    """Gives each choice's words, or none if any could be taken for another value."""
    found = {tidy(context.text(words)): value for words, value in field.choices}
    return found if len(found) == len(field.choices) and inputs.agree(name, found) else {}


def _rule(context: Context, printer: Spreadsheet, field: Field, offered: list[Scalar]) -> Any:
    """Makes the rule that the spreadsheet applies as a value is typed."""
    if offered:
        rule = {"validate": "list", "source": f"={printer.table(offered)[0]}"}
        return rule | {"error_message": context.words("export.not_a_choice")}
    low, high = field.limits or (-1e15, 1e15)
    rule = {"validate": "decimal", "criteria": "between", "error_type": "warning"}
    message = context.words("export.check_number", ranged=bool(field.limits))
    return rule | {"minimum": low, "maximum": high, "error_message": message}


def _check(context: Context, printer: Spreadsheet, field: Field, own: Input) -> str:
    """Makes the formula that says what is wrong with an entry. A pasted one passes no rule."""

    def say(key: str) -> str:
        return printer.written(Constant(context.words(f"export.{key}")))

    value, text, refused = map(printer.written, (own.value.node, own.text, own.refused))
    outside = '""'
    if ends := field.limits or context.results.known_range(own.name):
        low, high = (printer.written(Constant(float(x))) for x in ends)
        outside = f'IF(IFERROR(OR({value}<{low},{value}>{high}),FALSE),{say("outside")},"")'
    wrong = say("not_a_choice" if field.choices else "not_a_number")
    return f'IFERROR(IF({refused}>0,IF({text}="",{say("needed")},{wrong}),{outside}),{wrong})'


def _formula(printer: Spreadsheet, tree: Node, about: str) -> str:
    text = printer.written(tree)
    depth = max(itertools.accumulate((x == "(") - (x == ")") for x in text))
    if len(text) >= _LONGEST or depth > _DEEPEST:
        raise OutputError(
            f"{about} has too many intervals or knots for a spreadsheet's formula. "
            "Use fewer, or export the model as .sql."
        )
    return text


def to_workbook(context: Context) -> bytes:
    asked = calculator.fields(context, context.variables.values())
    fields = {each.name: each for each in asked}
    reader = Inputs(context.results.model.fit, Steps())
    labels = {name: _choices(context, reader, name, field) for name, field in fields.items()}
    calculation = Calculation(context.results.model.fit, step_words(context), labels)
    inputs, say = calculation.inputs, context.words
    checked = (node for each in inputs.values() for node in (each.refused, each.text))
    steps = calculation.steps.behind(calculation.risk, *checked)
    printer = Spreadsheet(
        {name: f"Calculator!$B${row}" for row, name in enumerate(inputs, _FIRST_INPUT + 1)},
        {step.name: f"Steps!$B${row}" for row, step in enumerate(steps, 2)},
    )
    book = _Book(file := io.BytesIO())
    front, working, tables = book.sheets
    title, origin, *serious = about_the_model(context)
    book.paragraph(0, title, "title", 24)
    book.paragraph(1, say("export.instructions"), "note")

    for row, (name, own) in enumerate(inputs.items(), _FIRST_INPUT):
        field, label = fields[name], context.text(fields[name].label)
        plain = (x if not isinstance(x, bool) else float(x) for _, x in field.choices)
        offered = [x if label_of(x) == word else word for word, x in labels[name].items()]
        offered = offered or [x for x in plain if x is not None]
        hint = say("export.hint", hint=field.hint, optional=field.can_be_missing and not offered)
        book.put(front, row, 0, one_line(label), "label")
        is_text = any(isinstance(each, str) for each in offered)
        front.write_blank(row, 1, None, book.looks["text" if is_text else "number"])
        front.data_validation(row, 1, row, 1, _rule(context, printer, field, offered))
        # The check has a hidden column of its own, and takes the place of the hint.
        book.formula(front, row, 3, _check(context, printer, field, own))
        needed, hinted = (printer.written(Constant(x)) for x in (say("export.needed"), hint))
        shown = f'IF(OR(D{row + 1}="",D{row + 1}={needed}),{hinted}&"",D{row + 1})'
        book.formula(front, row, 2, shown, "hint")
        rule = {"type": "formula", "criteria": f"=$C${row + 1}=$D${row + 1}"}
        front.conditional_format(row, 2, row, 2, rule | {"format": book.looks["check"]})
        front.set_row(row, 15 * math.ceil(len(label) / _WIDTHS[0]) + 7)

    row = _FIRST_INPUT + len(inputs) + 1
    checks, risk = f"D{_FIRST_INPUT + 1}:D{row}", f"B{row + 1}"
    needed, mend, empty, none, doubt = (
        printer.written(Constant(say(f"export.{key}")))
        for key in ("needed", "mend", "empty", "no_estimate", "extrapolated")
    )
    flagged, blank = f'SUMPRODUCT(--({checks}<>""))', f"SUMPRODUCT(--({checks}={needed}))"
    reason = f"IF({flagged}=0,{none},IF({flagged}={blank},{empty},{mend}))"
    book.put(front, row, 0, say("calculator.result"), "answer")
    book.formula(front, row, 1, f'IFERROR({printer.written(calculation.risk)},"")', "risk")
    book.formula(front, row, 2, f'IF({risk}="",{reason},IF({flagged}>0,{doubt},""))', "check")
    book.book.define_name("probability", f"=Calculator!$B${row + 1}")
    front.set_row(row, 52)
    notes = [*serious, origin, say("export.caution")]
    for place, note in enumerate(notes, row + 2):
        book.paragraph(place, note, "serious" if note in serious else "note")

    for row, step in enumerate(steps, 1):
        book.put(working, row, 0, one_line(step.about))
        book.formula(working, row, 1, _formula(printer, step.tree, step.about))
    for row, pair in enumerate(printer.tables, 1):
        for column, value in enumerate(pair):
            if value != "":
                book.put(tables, row, column, value)
    for sheet, name in ((working, "steps"), (tables, "tables")):
        for column in range(2):
            book.put(sheet, 0, column, say("export.header", sheet=name, column=column), "head")
            sheet.set_column(column, column, (56, 24)[column])
    for column, width in enumerate(_WIDTHS):
        front.set_column(column, column, width)
    front.set_column(3, 3, None, None, {"hidden": True})
    front.hide_gridlines(2)
    front.set_selection(_FIRST_INPUT, 1, _FIRST_INPUT, 1)
    for sheet in book.sheets:
        sheet.fit_to_pages(1, 0)
        sheet.protect(options={"format_columns": True, "format_rows": True})
    book.book.close()
    return file.getvalue()
