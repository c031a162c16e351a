"""A report's sentences, filled in from the macros in `templates/text/`."""

import re
from collections.abc import Iterable

from jinja2 import Environment, TemplateNotFound
from jinja2.runtime import Macro

from logitreport.document.styles import Style
from logitreport.document.templates import BASE, template_errors
from logitreport.errors import OutputError, suggestion

# Not \s, which would also take the no-break spaces that hold a number together.
_BREAKS = re.compile("[\x00-\x20\x7f-\x9f\u2028\u2029]+")
_NOT_CHARACTERS = re.compile("[\ud800-\udfff\ufffe\uffff]")


def one_line(text: str) -> str:
    """Text with its white space folded, and without the control codes that XML forbids."""
    return _NOT_CHARACTERS.sub("\ufffd", _BREAKS.sub(" ", text)).strip(" ")


class Wording:
    """Says the sentences of a report in one number style."""

    def __init__(self, environment: Environment, style: Style) -> None:
        self.style = style
        self._environment = environment.overlay()
        # An overlay shares these two with its parent until it is given its own.
        self._environment.globals = {**environment.globals, "style": style, "say": self.say}
        self._environment.filters = {**environment.filters, "listing": self.listing}
        self._files: dict[str, dict[str, Macro]] = {}

    def say(self, key: str, /, **values: object) -> str:
        """The macro `caption` of `text/odds_ratios.jinja`, for the key "odds_ratios.caption"."""
        topic, _, name = key.rpartition(".")
        file = f"text/{topic}.jinja"
        with template_errors(file):
            macro = self._macros(file).get(name) or self._macros(f"{BASE}/{file}").get(name)
            if macro is None:
                advice = suggestion(name, self._macros(f"{BASE}/{file}"))
                raise OutputError(f'Template {file} has no macro "{name}". {advice}')
            if not macro.catch_kwargs:
                # A rewritten sentence need not list the values that it leaves out.
                values = {each: values[each] for each in macro.arguments if each in values}
            return one_line(macro(**values))

    def listing(self, items: Iterable[object], conjunction: str = "and") -> str:
        """Items joined as "a, b and c"."""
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
