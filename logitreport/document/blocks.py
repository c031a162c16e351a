"""The blocks of a report. Sections fill them with phrases, and renderers get plain text."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Literal

from logitreport.document.wording import Text, Wording, capitalised


@dataclass(frozen=True)
class Paragraph:
    text: Text
    lead: Text = ""
    """Opening words, set in bold."""
    role: Literal["body", "answer", "note", "quote"] = "body"
    """An answer is set larger than the body, and a note smaller."""
    stands_for: tuple["Table | Figure", ...] = ()
    """What the report leaves out in its favour, but can still be asked for by name."""


@dataclass(frozen=True)
class Heading:
    """A heading inside a section."""

    text: Text


@dataclass(frozen=True)
class Bullets:
    items: tuple[Paragraph, ...]


@dataclass(frozen=True)
class Listing:
    """A list in a user's own section, whose items may hold several paragraphs or further lists."""

    items: tuple[tuple["Block", ...], ...]
    start: int | None = None
    """The first item's number, if they have numbers."""


@dataclass(frozen=True)
class Verbatim:
    """Lines in fixed-width type, with their spaces."""

    lines: tuple[str, ...]


@dataclass(frozen=True)
class Callout:
    """Something the reader must not miss."""

    title: Text
    text: Text
    severity: Literal["note", "warning", "serious"] = "note"


@dataclass(frozen=True)
class Facts:
    """A few headline figures, as (label, value)."""

    items: tuple[tuple[Text, Text], ...]


@dataclass(frozen=True)
class Summand:
    negative: bool
    coefficient: Text
    """The formatted size, without a sign. Empty for an offset."""
    factors: tuple[Text, ...] = ()
    """What the coefficient multiplies. Empty for the intercept."""


@dataclass(frozen=True)
class Equation:
    """log(p / (1 − p)) = the sum of the summands."""

    summands: tuple[Summand, ...]


@dataclass(frozen=True)
class Header:
    text: Text
    align: Literal["text", "number"] = "number"
    group: Text = ""
    """Neighbouring columns of one group share this heading above their own."""
    main: bool = False
    """The column holds the table's result, which a narrow screen keeps beside the row's label."""


@dataclass(frozen=True)
class Row:
    cells: tuple[Text, ...]
    """One for each header. The first names the row."""
    role: Literal["body", "group", "member"] = "body"
    """A group row heads the member rows below it, which are indented."""
    typed: tuple[Text, ...] = field(default=(), compare=False, repr=False)
    """Once the cells are in words, the phrases that they were."""


@dataclass(frozen=True)
class Table:
    name: str
    """Unique in the document and stable between runs: lower-case letters, digits and hyphens."""
    caption: Text
    """Empty in a user's own section, where a table gets no number either."""
    headers: tuple[Header, ...]
    rows: tuple[Row, ...]
    notes: tuple[Text, ...] = ()


@dataclass(frozen=True)
class Bars(Table):
    """A small table whose numbers HTML and Word also draw as bars, with several side by side."""

    lengths: tuple[tuple[float, ...], ...] = ()
    """For each cell after a row's label, its bar's share of the longest on the page."""


@dataclass(frozen=True)
class Figure:
    name: str
    """Unique in the document and stable between runs: lower-case letters, digits and hyphens."""
    caption: Text
    alt: Text
    draw: Callable[[], Any]
    """Returns a matplotlib figure. Only formats that show pictures call it."""
    _: KW_ONLY
    draw_narrow: Callable[[], Any] | None = None
    """Draws the same for a phone, if the figure would be too wide for one."""
    draw_whole: Callable[[], Any] | None = None
    """On the first page of a long figure, draws all its pages as one."""
    continues: str = ""
    """On its later pages, the name of the first."""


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

    name: str
    label: Text
    choices: tuple[tuple[Text, str | float | bool | None], ...] = ()
    """Each choice's words, with its value."""
    limits: tuple[float, float] | None = None
    studied: tuple[float, float] | None = None
    """A value beyond these, but within `limits`, gets a caution."""
    can_be_missing: bool = False
    unit: str = ""
    """It may be typed after the number."""
    is_grouped: bool = False
    """Its thousands may be marked."""
    hint: Text = ""
    rare: Text = ""
    outside: Text = ""
    """This, `rare` and `not_a_number` are said at the field."""
    not_a_number: Text = ""


@dataclass(frozen=True)
class Arm:
    """One of the treatments that a calculator sets side by side."""

    value: str | float | bool | None
    heading: Text
    side: Text
    """Its name in a sentence: with placebo."""
    is_reference: bool
    is_unclear: bool
    """The study's result for it is unclear, so it is for every person."""


@dataclass(frozen=True)
class Calculator:
    """A risk calculator. Only HTML can hold one, and other formats leave its section out."""

    fields: tuple[Field, ...]
    """One for each of the model's variables, but for the exposure if it has `arms`."""
    model: Mapping[str, Any]
    """The equation as plain data, in the form of a saved model."""
    messages: Mapping[str, Text]
    out_of: int
    note: Text
    exposure: str = ""
    arms: tuple[Arm, ...] = ()


Block = (
    Paragraph
    | Heading
    | Bullets
    | Callout
    | Facts
    | Equation
    | Table
    | Figure
    | Calculator
    | Listing
    | Verbatim
)


@dataclass(frozen=True)
class Section:
    name: str
    title: Text
    """Empty for a section that runs on from the document's title."""
    blocks: tuple[Block, ...]
    results: Mapping[str, Any] = field(default_factory=dict)
    """The section's numbers unrounded, for the JSON format: frames, and plain values."""
    lacks: Mapping[str, Text] = field(default_factory=dict)
    """Why it has no such part, by names such as "figure:nomogram"."""


@dataclass(frozen=True)
class Logo:
    png: bytes = field(repr=False)
    width: float
    height: float
    """Both are in points."""
    pixels_high: int


@dataclass(frozen=True)
class Document:
    title: Text
    subtitle: Text
    sections: tuple[Section, ...]
    audience: Literal["analyst", "clinician"] = "analyst"
    software: Mapping[str, str] = field(default_factory=dict)
    """Versions by package name, kept apart so that a comparison of results can ignore them."""
    logo: Logo | None = None


def _finished(table: Table, typed: Table) -> Table:
    """Starts each row's label with a capital, unless it is a level or would be another row's."""
    labels = {row.cells[0] for row in table.rows}
    rows = (
        row
        if (label := capitalised(str(row.cells[0]))) in labels or isinstance(table, Bars)
        else replace(row, cells=(label, *row.cells[1:]))
        for row in table.rows
    )
    kept = (replace(row, typed=was.cells) for row, was in zip(rows, typed.rows, strict=True))
    return replace(table, rows=tuple(kept), notes=tuple(filter(None, table.notes)))


def in_words(document: Document, wording: Wording) -> Document:
    """Gives every phrase its text, and leaves out each paragraph or note that comes out empty."""

    def finished(block: Any, typed: Any) -> Any:
        if isinstance(block, Paragraph) and block.stands_for:
            return replace(
                block, stands_for=tuple(map(finished, block.stands_for, typed.stands_for))
            )
        return _finished(block, typed) if isinstance(block, Table) else block

    def filled(section: Section, typed: Section) -> Section:
        every = map(finished, section.blocks, typed.blocks)
        kept = (b for b in every if not isinstance(b, Paragraph) or b.text or b.lead)
        return replace(section, blocks=tuple(kept))

    worded = wording.worded(document)
    return replace(worded, sections=tuple(map(filled, worded.sections, document.sections)))
