"""The risk calculator: its fields, its words, and the saved equation that its script interprets."""

from collections.abc import Iterable, Sequence
from itertools import product

from logitreport.document.blocks import Arm, Calculator, Field, Paragraph, Section
from logitreport.document.cells import Capitalised, joined
from logitreport.document.wording import Text
from logitreport.formula.syntax import Scalar
from logitreport.formula.values import label_of
from logitreport.results import Group, Variable, along_scale, is_short_scale, usual_person
from logitreport.sections.clinician import words
from logitreport.sections.clinician.frequencies import Scale
from logitreport.sections.clinician.study import testing
from logitreport.sections.context import Context

_MOST_ARMS = 6


def _say(context: Context, key: str, /, **values: object) -> Text:
    return context.say(f"calculator.{key}", event=words.event(context), **values)


def calculator(scale: Scale) -> Section | None:
    context, options, results = scale.context, scale.context.options, scale.context.results
    title, exposure = _say(context, "title"), options.exposure or ""
    if not context.info.has("risks"):
        withheld = joined(_say(context, "withheld"), scale.say("no_risks"))
        return Section("calculator", title, (Paragraph(withheld),)) if options.calculator else None
    arms = _arms(scale)
    asked = [each for each in context.variables.values() if not (arms and each.name == exposure)]
    # With nothing to ask, it would only repeat the page's answer.
    if not (asked or (arms and (options.calculator or options.sections))):
        return None
    note = _say(
        context,
        "note",
        serious=any(each.severity == "serious" for each in results.findings),
        links=scale.say("links", apart=words.labels(context, [exposure] * options.randomised)),
    )
    model = results.calculator | {"support": results.model.support or None}
    model |= {"thin": [list(each.items()) for each in scale.factors.thin_cells]}
    block = Calculator(
        fields(context, asked), model, _messages(scale), scale.out_of, note, exposure, arms
    )
    return Section("calculator", title, (block,))


def fields(context: Context, asked: Iterable[Variable]) -> tuple[Field, ...]:
    usual = usual_person(context.results)
    return tuple(_field(context, each, usual[each.name]) for each in asked)


def _arms(scale: Scale) -> tuple[Arm, ...]:
    """Only a treatment that was given at random is a choice to set side by side."""
    context, name = scale.context, scale.context.options.exposure or ""
    if not (context.options.randomised and 1 < len(context.variables[name].groups) <= _MOST_ARMS):
        return ()
    groups, found = context.variables[name].groups, context.results.verdict(name).conclusions
    unclear = [x.contrast.high for x in found if scale.factors.is_in_doubt(x) and not x.modifiers]
    return tuple(
        Arm(
            each.value,
            words.heading(context, name, each),
            words.side(context, name, each),
            each == groups[0],
            each in unclear,
        )
        for each in words.in_order(list(groups))
    )


def _messages(scale: Scale) -> dict[str, Text]:
    """Braces mark where the script puts what it has worked out."""
    context, style = scale.context, scale.context.wording.style
    plain = "result choose reset print no_script no_estimate unusual blank private"
    messages: dict[str, Text] = {
        **{key: _say(context, key) for key in plain.split()},
        "testing": testing(scale),
        "explained": scale.say("range_meaning") if context.info.has("intervals") else "",
        **{key: _say(context, key, fields="{fields}") for key in ("empty", "mend")},
        "range": _say(context, "plausible", span=scale.say("span", low="{low}", high="{high}")),
        "tight_range": _say(
            context, "plausible", span=scale.say("span", low="{low}", high="{low}")
        ),
        "icons": scale.say("icons_caption", people=scale.out_of == 100),
        "no_range": scale.say("no_interval"),
        "about": scale.say("frequency", count="{count}", about=True),
        "beyond": scale.say("frequency", count="{count}", about=False),
        "none": scale.count(0),
        "all": scale.count(1),
        "not_known": scale.say("not_known"),
        "setting": words.setting(context, "{variable}", "{value}"),
        "thousands": style.thousands,
        "point": style.point,
    }
    slots = {"size": "{size}", "high": "{high}", "low": "{low}", "alone": False}
    for kind, way in product(("clear", "unclear", "borderline", "bare"), ("more", "fewer")):
        messages[f"{kind}_{way}"] = scale.say(
            "difference",
            **slots,
            more=way == "more",
            limits=None if kind == "bare" else "{limits}",
            unclear=kind in ("unclear", "borderline"),
            borderline=kind == "borderline",
        )
    for way, last in product(("more", "fewer", "crosses"), ("first", "last")):
        about = {"more": way != "fewer", "crosses": way == "crosses"}
        messages[f"{way}_{last}"] = scale.say(
            "limits", first="{first}", last=f"{{{last}}}", **about
        )
    return messages


def _choices(context: Context, variable: Variable) -> tuple[Scalar, ...]:
    """The levels, or the steps of a short scale that was only ever seen as whole numbers."""
    if variable.levels and (variable.kind == "categorical" or variable.holds != "number"):
        groups = along_scale(variable, [Group(label_of(x), x) for x in variable.levels])
        return tuple(each.value for each in groups)
    ends, spread = context.results.known_range(variable.name), variable.spread
    if ends and spread and context.info.totals and is_short_scale(ends[1] - ends[0], spread.whole):
        return tuple(map(float, range(int(ends[0]), int(ends[1]) + 1)))
    return ()


def _field(context: Context, variable: Variable, usual: Scalar) -> Field:
    name, names = variable.name, context.names
    if choices := _choices(context, variable):
        values = [*choices, *[None] * variable.can_be_missing]
        offered = tuple((words.value(context, name, x), x) for x in values)
        return Field(name, words.label(context, name), offered)
    ends, spread = context.results.known_range(name), variable.spread
    # Where small values have decimals, 1,500 could as well be one and a half.
    is_coarse = bool(spread and (spread.whole or spread.lower_quartile >= 100))
    is_grouped = is_coarse and names.is_grouped(name)
    low, high = words.range_studied(context, name) if ends else (None, None)
    about = {
        "low": low,
        "high": high,
        "large": not is_grouped and (not ends or max(map(abs, ends)) >= 1000),
        "example": _as_typed(context, usual) if isinstance(usual, float) else None,
    }
    return Field(
        name,
        Capitalised(names.with_unit(name)),
        limits=ends and _as_shown(ends),
        studied=ends and _as_shown(variable.studied),
        can_be_missing=variable.can_be_missing,
        unit=context.options.units.get(name, ""),
        is_grouped=is_grouped,
        hint=_say(context, "hint", **about),
        rare=_say(context, "rare", **about),
        outside=_say(context, "outside", **about),
        not_a_number=_say(context, "not_a_number", **about),
    )


def _as_typed(context: Context, x: float) -> str:
    """Not every field takes a mark for thousands."""
    return f"{x:.12g}".replace(".", context.wording.style.point)


def _as_shown(ends: Sequence[float]) -> tuple[float, float]:
    """A limit that is typed as the hint shows it, rounded, is still in range."""
    shown = [round(x, 0) if abs(x) >= 1e3 else float(f"{x:.4g}") for x in ends]
    return min(ends[0], shown[0]), max(ends[1], shown[1])
