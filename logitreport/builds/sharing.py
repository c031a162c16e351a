"""How options from the top of a spec, a model and an output combine."""

from collections.abc import Collection, Mapping
from dataclasses import fields
from typing import Any

from logitreport.options import FitOptions, PublishedOptions, ReportOptions

_ALL = (each for kind in (FitOptions, PublishedOptions, ReportOptions) for each in fields(kind))
_MERGED = {each.name for each in _ALL if each.default_factory is dict} - {"subset"}
# These two go by a file's columns, whether or not a model uses them.
_BY_VARIABLE = _MERGED - {"missing", "recode"}


def merged(*tables: Mapping[str, Any]) -> dict[str, Any]:
    """Later tables win: variable by variable where an option is set that way, else whole."""
    options: dict[str, Any] = {}
    for table in tables:
        for key, value in table.items():
            both = isinstance(value, dict) and isinstance(options.get(key), dict)
            options[key] = options[key] | value if both and key in _MERGED else value
    return options


def without(shared: Mapping[str, Any], foreign: Collection[str]) -> dict[str, Any]:
    """Shared options, less what they say of variables that only other models have.

    A name that no model has stays, and so is refused as the slip that it is.
    """

    def kept(table: Any) -> Any:
        if not isinstance(table, dict):
            return table
        return {name: value for name, value in table.items() if name not in foreign}

    options = {key: kept(value) if key in _BY_VARIABLE else value for key, value in shared.items()}
    match options.get("profiles"):
        case list(profiles):
            options["profiles"] = [kept(each) for each in profiles]
        case dict(named) if all(isinstance(each, dict) for each in named.values()):
            options["profiles"] = {name: kept(each) for name, each in named.items()}
        case dict(profile):
            options["profiles"] = kept(profile)
    if str(options.get("exposure")) in foreign:
        options |= {"exposure": None, "randomised": None}
        options |= {"purpose": None} if options.get("purpose") == "effect" else {}
    return options
