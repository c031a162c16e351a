"""What a report is made of. Every string is plain text: a renderer escapes all of it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class Paragraph:
    text: str
    lead: str = ""
    """Opening words, set in bold."""
    role: Literal["body", "answer", "note"] = "body"
    """An answer is set larger than the body, and a note smaller."""


@dataclass(frozen=True)
class Heading:
    """A heading inside a section."""

    text: str


@dataclass(frozen=True)
class Bullets:
    items: tuple[Paragraph, ...]


@dataclass(frozen=True)
class Callout:
    """Something the reader must not miss."""

    title: str
    text: str
    severity: Literal["note", "warning", "serious"] = "note"


@dataclass(frozen=True)
class Facts:
    """A few headline figures, as (label, value)."""

    items: tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Summand:
    negative: bool
    coefficient: str
    """The formatted size, without a sign. Empty for an offset."""
    factors: tuple[str, ...] = ()
    """What the coefficient multiplies. Empty for the intercept."""


@dataclass(frozen=True)
class Equation:
    """log(p / (1 − p)) = the sum of the summands."""

    summands: tuple[Summand, ...]


@dataclass(frozen=True)
class Header:
    text: str
    align: Literal["text", "number"] = "number"
    group: str = ""
    """Neighbouring columns of one group share this heading above their own."""


@dataclass(frozen=True)
class Row:
    cells: tuple[str, ...]
    """One for each header. The first names the row."""
    role: Literal["body", "group", "member"] = "body"
    """A group row heads the member rows below it, which are indented."""


@dataclass(frozen=True)
class Table:
    name: str
    """Unique in the document and stable between runs: lower-case letters, digits and hyphens."""
    caption: str
    headers: tuple[Header, ...]
    rows: tuple[Row, ...]
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Figure:
    name: str
    """Unique in the document and stable between runs: lower-case letters, digits and hyphens."""
    caption: str
    alt: str
    draw: Callable[[], Any]
    """Returns a matplotlib figure. Only formats that show pictures call it."""


@dataclass(frozen=True)
class Crowd:
    """One icon array: `marked` people out of `total`."""

    label: str
    text: str
    marked: int
    total: int


@dataclass(frozen=True)
class IconArrays(Figure):
    """A figure that HTML and the terminal lay out for themselves, to fit the width."""

    crowds: tuple[Crowd, ...]


@dataclass(frozen=True)
class Field:
    """One input of a calculator: a choice if it has `choices`, and otherwise a number."""

    label: str
    choices: tuple[tuple[str, str | float | bool | None], ...] = ()
    """As (words, value)."""
    limits: tuple[float, float] | None = None
    can_be_missing: bool = False
    hint: str = ""
    outside: str = ""
    """With `not_a_number`, what is said in place of a risk."""
    not_a_number: str = ""


@dataclass(frozen=True)
class Calculator:
    """Only HTML can hold one. Other formats leave its section out."""

    fields: tuple[Field, ...]
    """One for each of the model's variables, in order."""
    model: Mapping[str, Any]
    """The equation as plain data, in the form of a saved model."""
    messages: Mapping[str, str]
    out_of: int
    note: str


Block = Paragraph | Heading | Bullets | Callout | Facts | Equation | Table | Figure | Calculator


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    """Empty for a section that runs on from the document's title."""
    blocks: tuple[Block, ...]
    results: Mapping[str, Any] = field(default_factory=dict)
    """The section's numbers unrounded, for the JSON format: frames, and plain values."""


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    sections: tuple[Section, ...]
    audience: Literal["analyst", "clinician"] = "analyst"
    software: Mapping[str, str] = field(default_factory=dict)
    """Versions by package name, kept apart so that a comparison of results can ignore them."""
