"""The sections that a report can have, and their default order for each audience."""

from collections.abc import Callable

from logitreport.document.blocks import Document, Section
from logitreport.document.cells import Capitalised
from logitreport.errors import OptionError, suggestion
from logitreport.progress import progress
from logitreport.sections.analyst.checks import checks
from logitreport.sections.analyst.curves import curves
from logitreport.sections.analyst.effects import effects
from logitreport.sections.analyst.equation import equation
from logitreport.sections.analyst.key_results import key_results
from logitreport.sections.analyst.methods import checklist, methods, software
from logitreport.sections.analyst.odds_ratios import odds_ratios
from logitreport.sections.analyst.overview import findings, overview
from logitreport.sections.analyst.participants import participants
from logitreport.sections.analyst.performance import external_validation, performance
from logitreport.sections.analyst.profiles import profiles
from logitreport.sections.analyst.reading import reading
from logitreport.sections.clinician import answer, examples, factors, study
from logitreport.sections.clinician.calculator import calculator
from logitreport.sections.clinician.frequencies import Scale, scale_for
from logitreport.sections.context import Context

Builder = Callable[[Context], Section | None]

_ANALYST: dict[str, Builder] = {
    "overview": overview,
    "findings": findings,
    "key-results": key_results,
    "participants": participants,
    "odds-ratios": odds_ratios,
    "absolute-effects": effects,
    "profiles": profiles,
    "curves": curves,
    "calculator": lambda context: calculator(scale_for(context)),
    "performance": performance,
    "validation": external_validation,
    "checks": checks,
    "model": equation,
    "reading": reading,
}
# These describe the other sections, so they are built last.
_ABOUT_THE_REPORT = {"methods": methods, "checklist": checklist}
_CLINICIAN: dict[str, Callable[[Scale], Section | None]] = {
    "answer": answer.answer,
    "findings": study.findings,
    "icons": answer.icons,
    "factors": factors.factors,
    "profiles": examples.profiles,
    "curve": examples.risk_curve,
    "calculator": calculator,
    "study": study.study,
    "limits": study.limits,
}


def chosen_sections(context: Context) -> list[str]:
    options, for_clinician = context.options, context.options.audience == "clinician"
    known = [*_CLINICIAN] if for_clinician else [*_ANALYST, *_ABOUT_THE_REPORT]
    asked = known if options.sections is None else options.sections
    chosen = list(dict.fromkeys(name.replace("_", "-") for name in asked))
    for name in chosen:
        if name not in known:
            raise OptionError(f'sections: there is no "{name}". {suggestion(name, known)}')
    if "findings" not in chosen:
        # No choice of sections may hide what puts the results in doubt.
        chosen.insert(chosen[:1] == known[:1], "findings")
    wanted = options.calculator
    if wanted is None:
        wanted = "calculator" in chosen and (for_clinician or options.sections is not None)
    if wanted and "calculator" not in chosen:
        chosen.append("calculator")
    return [name for name in chosen if wanted or name != "calculator"]


def build_document(context: Context) -> Document:
    chosen = chosen_sections(context)
    if context.options.audience == "clinician":
        return _clinician_document(context, chosen)
    first = [name for name in chosen if name in _ANALYST]
    built = {name: _ANALYST[name](context) for name in progress(first, "Report")}
    present = [name for name in chosen if built.get(name) or name in _ABOUT_THE_REPORT]
    built |= {
        name: build(context, present) for name, build in _ABOUT_THE_REPORT.items() if name in chosen
    }
    title = context.options.title or context.say("overview.title")
    sections = tuple(section for name in chosen if (section := built[name]))
    return Document(title, context.info.formula, sections, software=software())


def _clinician_document(context: Context, chosen: list[str]) -> Document:
    scale, options = scale_for(context), context.options
    exposure = options.exposure and Capitalised(context.names.variable(options.exposure))
    return Document(
        options.title or scale.say("title", exposure=exposure),
        scale.say("subtitle"),
        tuple(section for name in chosen if (section := _CLINICIAN[name](scale))),
        "clinician",
        software(),
    )


def summary_document(context: Context) -> Document:
    """What `print(model)` shows: the top of the report and its main tables."""
    sections = overview(context), findings(context), odds_ratios(context, brief=True)
    shown = tuple(filter(None, (*sections, equation(context))))
    return Document(context.say("overview.title"), context.info.formula, shown)
