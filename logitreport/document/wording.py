"""Turns typed values into text, with the macros in `templates/text/` and a number style."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, is_dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from jinja2 import TemplateNotFound
from jinja2.runtime import Macro

from logitreport.document.styles import STYLES, Style
from logitreport.document.templates import BASE, environment, template_errors
from logitreport.errors import OutputError, suggestion

T = TypeVar("T")

# Not \s, which would also take the no-break spaces that hold a number together.
_BREAKS = re.compile("[\x00-\x20\x7f-\x9f\u2028\u2029]+")
_FIRST_WORD = re.compile(r"[^\W\d_α-ωµß]{2,}(?=[-\s,:;’'_]|$)|a(?= [a-z])")
_NOT_CHARACTERS = re.compile("[\ud800-\udfff\ufffe\uffff]")


class Phrase:
    """Something to be said that has no words yet. `str` gives it the built-in ones."""

    def text(self, wording: "Wording") -> str:
        raise NotImplementedError

    def __str__(self) -> str:
        return self.text(wording_for())


Text = str | Phrase


@dataclass(frozen=True)
class Message(Phrase):
    """A macro's key, such as "odds_ratios.caption", and its values, which may be phrases too."""

    key: str
    values: Mapping[str, object] = field(default_factory=dict)

    def text(self, wording: "Wording") -> str:
        return wording.say(self.key, **self.values)


def one_line(text: Text) -> str:
    """Folds white space, and removes the control codes that XML forbids."""
    return _NOT_CHARACTERS.sub("\ufffd", _BREAKS.sub(" ", str(text))).strip(" ")


def capitalised(text: str) -> str:
    """Only a plain word gets a capital: not eGFR, p53, β-blocker, log(x), mg/dL or a lone x."""
    word = _FIRST_WORD.match(text)
    return text[0].upper() + text[1:] if word and word[0].islower() else text


class Wording:
    """One set of templates in one number style."""

    def __init__(self, folder: Path | None, style: Style) -> None:
        self.folder = folder
        self.templates = templates = environment(folder)
        self._environment = templates.overlay()
        # An overlay shares these two with its parent until it is given its own.
        self._environment.globals = {**templates.globals, "style": style, "say": self.say}
        self._environment.filters = {**templates.filters, "listing": self.listing}
        self._environment.filters["capitalised"] = capitalised
        self._files: dict[str, dict[str, Macro]] = {}
        words: dict[str, Any] = {
            word: self.say(f"styles.{word}", name=style.name)
            for word in ("p_header", "p_template", "to")
        }
        self.style = self._environment.globals["style"] = replace(style, **words)

    def __reduce__(self) -> tuple[Any, ...]:
        return wording_for, (self.folder, self.style.name)

    def say(self, key: str, /, **values: object) -> str:
        """Fills in a macro: for the key "curves.title", `title` of `text/curves.jinja`."""
        topic, _, name = key.rpartition(".")
        file = f"text/{topic}.jinja"
        with template_errors(file):
            macro = self._macros(file).get(name) or self._macros(f"{BASE}/{file}").get(name)
            if macro is None:
                advice = suggestion(name, self._macros(f"{BASE}/{file}"))
                raise OutputError(f'Template {file} has no macro "{name}". {advice}')
            if not macro.catch_kwargs:
                # A macro lists only the values that it uses.
                values = {each: values[each] for each in macro.arguments if each in values}
            return one_line(macro(**self.worded(values)))

    def worded(self, item: T) -> T:
        """Copies records, lists and dicts, with text in place of each phrase inside them."""
        found: Any = item
        if isinstance(item, Phrase):
            found = item.text(self)
        elif type(item) in (list, tuple):
            found = type(found)(map(self.worded, found))
        elif type(item) is dict:
            found = {key: self.worded(value) for key, value in found.items()}
        elif is_dataclass(item):
            found = replace(found, **self.worded(vars(item)))
        result: T = found
        return result

    def listing(self, items: Iterable[object], conjunction: str | None = None) -> str:
        """Joins items as "a, b and c"."""
        conjunction = self.say("layout.conjunction") if conjunction is None else conjunction
        return self.say("layout.listing", items=list(items), conjunction=conjunction)

    def _macros(self, file: str) -> dict[str, Macro]:
        if file not in self._files:
            try:
                template = self._environment.get_template(file)
            except TemplateNotFound:
                if not file.startswith(f"{BASE}/"):
                    raise
                return {}
            exported = vars(template.module).items()
            self._files[file] = {name: each for name, each in exported if isinstance(each, Macro)}
        return self._files[file]


def wording_for(folder: Path | None = None, style: str = "default") -> Wording:
    """A user's folder is read anew each time, but the built-in templates are compiled once."""
    return _built_in(style) if folder is None else Wording(folder.absolute(), STYLES[style])


@cache
def _built_in(style: str) -> Wording:
    return Wording(None, STYLES[style])
