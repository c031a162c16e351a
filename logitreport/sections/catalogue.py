"""The sections that a report can have, and their default order for each audience."""

from collections.abc import Callable

from logitreport.document.blocks import Document, Section
from logitreport.errors import OptionError, suggestion
from logitreport.progress import progress
from logitreport.sections.checks import checks
from logitreport.sections.context import Context
from logitreport.sections.curves import curves
from logitreport.sections.effects import effects
from logitreport.sections.equation import equation
from logitreport.sections.key_results import key_results
from logitreport.sections.methods import checklist, methods, software
from logitreport.sections.odds_ratios import odds_ratios
from logitreport.sections.overview import findings, overview
from logitreport.sections.participants import participants
from logitreport.sections.performance import external_validation, performance
from logitreport.sections.profiles import profiles
from logitreport.sections.reading import reading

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
    "performance": performance,
    "validation": external_validation,
    "checks": checks,
    "model": equation,
    "reading": reading,
}
# These describe the other sections, so they are built last.
_ABOUT_THE_REPORT = {"methods": methods, "checklist": checklist}


def chosen_sections(context: Context) -> list[str]:
    known = [*_ANALYST, *_ABOUT_THE_REPORT]
    if context.options.sections is None:
        return known
    chosen = list(dict.fromkeys(name.replace("_", "-") for name in context.options.sections))
    for name in chosen:
        if name not in known:
            raise OptionError(f'sections: there is no "{name}". {suggestion(name, known)}')
    if "findings" not in chosen:
        # No choice of sections may hide what puts the results in doubt.
        chosen.insert(chosen[:1] == ["overview"], "findings")
    return chosen


def build_document(context: Context) -> Document:
    chosen = chosen_sections(context)
    first = [name for name in chosen if name in _ANALYST]
    built = {name: _ANALYST[name](context) for name in progress(first, "Report")}
    present = [name for name in chosen if built.get(name) or name in _ABOUT_THE_REPORT]
    built |= {
        name: build(context, present) for name, build in _ABOUT_THE_REPORT.items() if name in chosen
    }
    title = context.options.title or context.say(
        "overview.title", published=context.fitted.method == "published"
    )
    sections = tuple(section for name in chosen if (section := built[name]))
    return Document(title, context.fitted.formula, sections, software=software())


def summary_document(context: Context) -> Document:
    """What `print(model)` shows: the top of the report and its main tables."""
    sections = [
        overview(context),
        findings(context),
        odds_ratios(context, brief=True),
        equation(context),
    ]
    title = context.say("overview.title", published=context.fitted.method == "published")
    return Document(title, context.fitted.formula, tuple(filter(None, sections)))
