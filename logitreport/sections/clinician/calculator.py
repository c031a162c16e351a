"""The risk calculator: its fields, its words, and the saved equation that its script interprets."""

from logitreport.document.blocks import Calculator, Field, Paragraph, Section
from logitreport.document.cells import Capitalised
from logitreport.document.wording import Text
from logitreport.formula.syntax import Scalar
from logitreport.results import Variable
from logitreport.sections.clinician import words
from logitreport.sections.clinician.frequencies import Scale
from logitreport.sections.clinician.study import testing
from logitreport.sections.context import Context

_MOST_STEPS = 10


def calculator(scale: Scale) -> Section | None:
    context, options = scale.context, scale.context.options

    def say(key: str, **values: object) -> Text:
        return context.say(f"calculator.{key}", event=words.event(context), **values)

    if not context.info.has("risks"):
        withheld = Section("calculator", say("title"), (Paragraph(say("withheld")),))
        return withheld if options.calculator else None
    if not context.variables:
        return None
    # Braces mark where the script puts what it has worked out.
    messages: dict[str, Text] = {
        **{key: say(key) for key in ("result", "choose", "reset", "no_script", "no_estimate")},
        "empty": say("empty", fields="{fields}"),
        "range": say("plausible", span=scale.say("span", low="{low}", high="{high}")),
        "tight_range": say("plausible", span=scale.say("span", low="{low}", high="{low}")),
        "no_range": say("no_interval"),
        "about": scale.say("frequency", count="{count}", about=True),
        "beyond": scale.say("frequency", count="{count}", about=False),
        "none": scale.count(0),
        "all": scale.count(1),
        "not_known": scale.say("not_known"),
        "thousands": context.wording.style.thousands,
    }
    note = say(
        "note",
        testing=testing(scale),
        serious=any(each.severity == "serious" for each in context.results.findings),
        randomised=options.randomised and context.names.variable(options.exposure or ""),
    )
    fields = tuple(_field(context, each) for each in context.variables.values())
    block = Calculator(fields, context.results.calculator, messages, scale.out_of, note)
    return Section("calculator", say("title"), (block,))


def _choices(context: Context, variable: Variable) -> tuple[Scalar, ...]:
    """The levels, or the steps of a short scale that was only ever seen as whole numbers."""
    if variable.levels and (variable.kind == "categorical" or variable.holds != "number"):
        return variable.levels
    ends, spread = context.results.known_range(variable.name), variable.spread
    is_whole = spread and spread.whole and context.info.totals
    if ends and is_whole and ends[1] - ends[0] <= _MOST_STEPS:
        return tuple(map(float, range(int(ends[0]), int(ends[1]) + 1)))
    return ()


def _field(context: Context, variable: Variable) -> Field:
    name, names = variable.name, context.names
    label = Capitalised(names.with_unit(name))
    if choices := _choices(context, variable):
        values = [*choices, *[None] * variable.can_be_missing]
        return Field(label, choices=tuple((words.value(context, name, x), x) for x in values))
    ends = context.results.known_range(name)
    about = {
        "variable": Capitalised(names.variable(name)),
        "low": ends and names.number(ends[0]),
        "high": ends and names.value(name, ends[1]),
    }
    hint, outside, not_a_number = (
        context.say(f"calculator.{key}", **about) for key in ("hint", "outside", "not_a_number")
    )
    # A limit that is typed as the hint shows it, rounded, is still in range.
    limits = ends and (min(ends[0], _as_shown(ends[0])), max(ends[1], _as_shown(ends[1])))
    return Field(label, (), limits, variable.can_be_missing, hint, outside, not_a_number)


def _as_shown(x: float) -> float:
    return float(f"{x:.{12 if abs(x) >= 1e5 else 5 if abs(x) >= 1e4 else 4}g}")
