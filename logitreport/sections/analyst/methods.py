"""A methods paragraph that is true to the options used, and the reporting checklists."""

import importlib.metadata
import platform
from collections.abc import Collection

from logitreport.estimands.likelihoods import fingerprint
from logitreport.document.blocks import Header, Paragraph, Row, Section, Table
from logitreport.sections.context import Context
from logitreport.version import __version__

# Each item, with the section that covers it. The wording is in text/checklist.jinja.
_CHECKLISTS: dict[str, dict[str, str | None]] = {
    "strobe": {
        "1–3": None, "4–6": None, "7–9": None, "10": None, "11": "methods", "12": "methods",
        "13": "participants", "14": "participants", "15": "odds-ratios", "16a": "odds-ratios",
        "16c": "absolute-effects", "17": None, "18–22": None,
    },
    "tripod": {
        "1–4": None, "5–9": None, "10": "checks", "11": "methods", "12": "methods", "13–19": None,
        "20": "participants", "21": "participants", "22": "model", "23": "performance",
        "24": None, "25–27": None,
    },
}  # fmt: skip


def software() -> dict[str, str]:
    libraries = ("formulaic", "numpy", "pandas", "scipy", "matplotlib")
    own = {"logitreport": __version__, "Python": platform.python_version()}
    return own | {name: importlib.metadata.version(name) for name in libraries}


def methods(context: Context, present: Collection[str]) -> Section:
    """`present` names the report's other sections, so that only what was done is described."""
    fitted, options, say, names = context.fitted, context.options, context.say, context.names
    own, totals, design = fitted.options, fitted.totals, fitted.design
    curved = [
        (names.variables(each.variables), each.text, [*map(names.number, each.basis.knots)])
        for each in design.predictors
        if each.basis is not None
    ]
    spreads = [each.spread for each in context.variables.values() if each.spread]
    sentences = [
        say(
            "methods.model",
            formula=fitted.formula,
            method=fitted.method,
            separated=any(finding.code == "separation" for finding in fitted.findings),
            corrected=fitted.estimates.constant is not None,
            curved=curved,
            aliased=len(fitted.estimates.aliased),
        ),
        say(
            "methods.rows",
            size=totals and totals.individuals,
            dropped=totals and totals.flow.incomplete,
            frequency=own.frequency_weights and names.variable(own.frequency_weights),
            sampling=own.sampling_weights and names.variable(own.sampling_weights),
            case_control=own.case_control,
            prevalence=own.prevalence,
        ),
        say(
            "methods.inference",
            method=fitted.inference.method,
            firth=fitted.method == "firth",
            cluster=own.cluster and names.variable(own.cluster),
            df=fitted.estimates.df,
        ),
        say(
            "methods.analyses",
            present=list(present),
            effects=context.effects is not None
            and bool({"absolute-effects", "key-results"} & set(present)),
            risks=fitted.has_risks,
            weighted=context.stands_for_population,
            prevalence=own.prevalence,
            knots=any(len(knots) > 1 for *_, knots in curved),
            resamples=options.resamples,
            seed=options.seed,
        ),
        say(
            "methods.approximations",
            knots=fitted.knot_rank_error,
            quartiles=max((spread.rank_error for spread in spreads), default=0),
        ),
    ]
    data_hash = fingerprint(fitted) if totals else None
    source = None if fitted.source == "the data" else fitted.source
    provenance = say("methods.provenance", software=software(), source=source, data_hash=data_hash)
    blocks = (Paragraph(" ".join(filter(None, sentences))), Paragraph(provenance, role="note"))
    return Section("methods", say("methods.title"), blocks, {"data_hash": data_hash})


def checklist(context: Context, present: Collection[str]) -> Section | None:
    say, kind = context.say, context.options.checklist
    if kind is None:
        return None
    covered = {*present, *(["performance"] if "validation" in present else [])}
    rows = [
        Row(
            (
                item,
                *(
                    say(f"checklist.{kind}", item=item, column=c, covered=home in covered)
                    for c in range(3)
                ),
            )
        )
        for item, home in _CHECKLISTS[kind].items()
    ]
    headers = tuple(Header(say("checklist.header", column=column), "text") for column in range(4))
    table = Table(
        "checklist",
        say("checklist.caption", kind=kind),
        headers,
        tuple(rows),
        (say("checklist.note"),),
    )
    return Section("checklist", say("checklist.title"), (table,))
