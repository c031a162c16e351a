"""Brings a saved model of an earlier format version up to the present one."""

import re
from typing import Any

import numpy as np

from logitreport.estimands.descriptives import GroupCounts
from logitreport.formula.design import Design
from logitreport.formula.storage import design_from
from logitreport.sample.disclosure import too_few

_NUMBER = r"-?[\d.]+(?:e[+-]\d+)?"
_STEP = re.compile(
    rf"(over )?({_NUMBER})(?: to (under )?({_NUMBER})|( or more))?|(?:up to|(under)) ({_NUMBER})"
)
_COUNTED = re.compile(r"(.*) \((none|all|[\d,]+) of ([\d,]+) had the event\)", re.S)


def upgraded(record: dict[str, Any]) -> dict[str, Any]:
    return _from_version_1(record) if record["format_version"] == 1 else record


def _from_version_1(record: dict[str, Any]) -> dict[str, Any]:
    """Version 1 held findings and steps as English, from which their values are recovered."""
    df, design = record["estimates"]["df"], design_from(record["design"])
    for finding in record["findings"]:
        values = finding["values"]
        if finding["code"] in ("separation", "sparse_levels"):
            items = values.pop("cause" if finding["code"] == "separation" else "levels")
            values["cells"] = [_cell(x, design) for x in map(_COUNTED.fullmatch, items) if x]
        if finding["code"] == "few_clusters":
            values["corrected"] = False
        if finding["code"] == "separation":
            others = items[len(values["cells"]) :]
            values["terms"] = [name for item in others for name in item.split(" together with ")]
    for variable in record["variables"]:
        spread, is_flat = variable["spread"], variable.pop("flat_middle")
        # Its stored risks are at the extremes wherever the quartiles tied.
        tied = spread and (is_flat or spread["lower_quartile"] == spread["upper_quartile"])
        variable["untied"] = [spread["minimum"], spread["maximum"]] if tied else []
        variable["centiles"] = variable["inner"] = []
        for group in variable["groups"]:
            group["pieces"] = _pieces(group["label"], variable)
    record["degrees_of_freedom"] = None
    if df:
        # What version 1 called robust had, with clusters, no small-sample correction.
        record["inference"] = record["options"]["inference"] = "sandwich"
    counts = (record["results"] or {}).get("group_counts", {})
    counts |= {name: GroupCounts.of(*np.array(x, float))._asdict() for name, x in counts.items()}
    source = None if record["source"] in ("the data", "") else record["source"]
    return record | {"clusters": df and df + 1, "limits": {}, "source": source}


def _cell(counted: re.Match[str], design: Design) -> dict[str, Any]:
    name, events, size = counted[1], counted[2].replace(",", ""), float(counted[3].replace(",", ""))
    count = size if events == "all" else 0.0 if events == "none" else float(events)
    cell = {"events": None if too_few(size) else count}
    products = [[part.predictor.text for part in term.parts] for term in design.terms]
    for names in sorted(products + [[p.text] for p in design.predictors], key=len, reverse=True):
        pattern = " and ".join(f"{re.escape(each)} = (.*)" for each in names)
        if levels := re.fullmatch(pattern, name, re.S):
            return {"settings": [*zip(names, levels.groups(), strict=True)], **cell, "size": size}
    raise ValueError(name)


def _pieces(label: str, variable: dict[str, Any]) -> list[Any]:
    """A label that was not of our making, such as one given to `cut`, has no pieces."""
    pieces: list[Any] = []
    for text in re.split(" or (?!more)", label):
        step = _STEP.fullmatch(text) if variable["kind"] == "stepped" else None
        if text == "missing" and variable["can_be_missing"]:
            pieces.append(None)
        elif text == "recorded" and variable["kind"] == "stepped":
            pieces.append([None, None])
        elif step:
            over, low, under, high, onward, below, top = step.groups()
            high = high or top or (None if over or onward else low)
            ends = (low, not over), (high, not (under or below))
            pieces.append([value and {"value": value, "included": shut} for value, shut in ends])
        elif text != label and text in map(str, variable["levels"]):
            pieces.append(text)
        else:
            return []
    return pieces
