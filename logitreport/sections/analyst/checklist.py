"""The STROBE and TRIPOD+AI checklists: what the report covers, and what its author still owes."""

from collections.abc import Collection

from logitreport.document.blocks import Header, Row, Section, Table
from logitreport.sections.context import Context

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
