"""A methods paragraph that is true to the options used, and the reporting checklists."""

import importlib.metadata
import platform
from collections.abc import Collection

from logitreport.document.blocks import Header, Paragraph, Row, Section, Table
from logitreport.document.cells import joined
from logitreport.results import available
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
    info, results, say, names = context.info, context.results, context.say, context.names
    own, totals = info.options, info.totals
    curved = [
        (names.variables(each.variables), each.text, [*map(names.number, each.basis.knots)])
        for each in info.design.predictors
        if each.basis is not None
    ]
    rank_errors = [each.spread.rank_error for each in context.variables.values() if each.spread]
    shows_effects = not {"absolute-effects", "key-results"}.isdisjoint(present)
    values = {
        "formula": info.formula,
        "separated": any(finding.code == "separation" for finding in results.model.findings),
        "corrected": results.equation.constant is not None,
        "curved": curved,
        "aliased": len(results.equation.aliased),
        "size": totals and totals.individuals,
        "dropped": totals and totals.flow.incomplete,
        "frequency": own.frequency_weights and names.variable(own.frequency_weights),
        "sampling": own.sampling_weights and names.variable(own.sampling_weights),
        "cluster": own.cluster and names.variable(own.cluster),
        "present": list(present),
        "effects": shows_effects and available(results.effects),
        "weighted": results.facts["reweighted"],
    }
    text = joined(
        say("methods.model", **values),
        say("methods.cleaning", skipped=len(own.skip_rows), recoded=names.variables(own.recode)),
        say("methods.rows", **values),
        say("methods.inference", method=info.inference, **values),
        say("methods.analyses", knots=any(len(knots) > 1 for *_, knots in curved), **values),
        say("methods.approximations", knots=info.knot_rank_error, quartiles=max([0, *rank_errors])),
    )
    data_hash = results.model.fingerprint or None
    provenance = say("methods.provenance", software=software(), data_hash=data_hash)
    blocks = (Paragraph(text), Paragraph(provenance, role="note"))
    return Section("methods", say("methods.title"), blocks, {"data_hash": data_hash})


def checklist(context: Context, present: Collection[str]) -> Section | None:
    say, kind = context.say, context.options.checklist
    if kind is None:
        return None
    covered = {*present, *(["performance"] if "validation" in present else [])}
    rows = []
    for item, home in _CHECKLISTS[kind].items():
        about = {"item": item, "covered": home in covered}
        rows.append(Row((item, *(say(f"checklist.{kind}", column=c, **about) for c in range(3)))))
    headers = tuple(Header(say("checklist.header", column=column), "text") for column in range(4))
    caption, note = say("checklist.caption", kind=kind), say("checklist.note")
    table = Table("checklist", caption, headers, tuple(rows), (note,))
    return Section("checklist", say("checklist.title"), (table,))
