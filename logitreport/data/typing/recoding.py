"""Turns the option `recode` for one column into a table of which value becomes which."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from logitreport.data.levels import in_formula
from logitreport.data.names import tidy
from logitreport.data.numerals import parse_number, spell
from logitreport.errors import OptionError


@dataclass(frozen=True)
class Recoding:
    """A new value of "" is missing, and an old value of "" is an empty cell."""

    given: Mapping[str, Sequence[str | float]] = field(default_factory=dict)
    by_old: Mapping[str | float, str] = field(default_factory=dict)
    """The new value for each old text, and for each number that an old value is or spells."""
    mark: str = "."

    def __bool__(self) -> bool:
        return bool(self.by_old)

    @property
    def new_values(self) -> list[str]:
        return [name for name in dict.fromkeys(map(tidy, self.given)) if name]

    @property
    def gives_numbers(self) -> bool:
        return all(parse_number(name) is not None for name in self.new_values)

    @property
    def replaces_words(self) -> bool:
        """Some text that is no numeral is given a new value, as "<5" is given 5."""
        return any(
            isinstance(old, str) and old and new and number_in(old, self.mark) is None
            for old, new in self.by_old.items()
        )

    def new(self, cell: object) -> str | None:
        """What a cell becomes, or None if it stays."""
        if type(cell) is float:
            return self.by_old.get(cell)
        return next(
            (self.by_old[key] for key in _keys(cell, self.mark) if key in self.by_old), None
        )


def recoding_of(
    column: str,
    given: Mapping[str, Sequence[str | float]],
    missing: Iterable[str | float] = (),
    decimal: str | None = ".",
) -> Recoding:
    mark = decimal or ","
    by_old: dict[str | float, str] = {}
    absent = {key for code in missing for key in _keys(code, mark)} if given else set()
    for name, olds in given.items():
        new = tidy(name)
        for key, old in {key: each for each in olds for key in _keys(each, mark)}.items():
            if by_old.setdefault(key, new) != new:
                raise OptionError(
                    f'recode for "{column}" lists "{spell(old)}" under both "{by_old[key]}" and '
                    f'"{new}". Keep one.'
                )
            if new and key in absent:
                raise OptionError(
                    f'For "{column}", both missing and recode list "{spell(old)}". Keep one.'
                )
    recoding = Recoding(given, by_old, mark)
    for new in recoding.new_values:
        if (then := recoding.new(new)) not in (None, new):
            raise OptionError(
                f'In recode for "{column}", "{new}" is both a new value and an old one that '
                f'becomes "{then}", so in new rows it could mean either. Give new values that '
                'differ from the old, such as {"male": [1], "female": [2]}, or calculate in the '
                f"formula, as in I({in_formula(column)} - 1)."
            )
    return recoding


def _keys(cell: object, mark: str) -> list[str | float]:
    """A value answers to its text and to its number, so that 1 is "1" and "1.0" as well."""
    text = tidy(spell(cell))
    if text.lower() in ("true", "false"):
        return [text.lower()]
    number = number_in(text, mark)
    return [text] if number is None else [text, number]


def number_in(text: str, mark: str) -> float | None:
    """In an option, a point is always decimal, whatever the `mark` of the file."""
    return parse_number(text, "." if "." in text else mark)
