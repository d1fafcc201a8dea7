"""The blocks in which a kind shows its results. The report draws them, and knows no kind."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Tone = Literal["right", "wrong", "failed", "target"]


@dataclass(frozen=True)
class Text:
    """A labelled text. Without text, it is left out."""

    label: str
    text: str | None
    folded: bool = False
    """Whether it opens only on a click."""
    type: Literal["text"] = "text"


@dataclass(frozen=True)
class Mark:
    at: Sequence[float]
    """A point (x, y) or a box (left, top, right, bottom), in fractions of the image."""
    tone: Tone = "target"


@dataclass(frozen=True)
class Picture:
    """One of the item's images with marks on it. The item's marks are drawn with each reply's."""

    image: int
    """Its place among the item's images, counted from 0."""
    size: Sequence[int]
    """Width and height, so that the marks stand right where the report lacks the image."""
    title: str = ""
    marks: Sequence[Mark] = ()
    verdict: str = ""
    tone: Tone = "failed"
    """The colour of the verdict."""
    texts: Sequence[Text] = ()
    type: Literal["picture"] = "picture"


@dataclass(frozen=True)
class Dialogue:
    turns: Sequence[tuple[str, str]]
    """Who speaks, and what they say."""
    type: Literal["dialogue"] = "dialogue"


@dataclass(frozen=True)
class TableRow:
    label: str
    cells: Sequence[str]
    shades: Sequence[float] = ()
    """For each cell, from 0 to 1."""
    note: str = ""
    """Follows the label. It may quote the data, so the report of restricted data omits it."""


@dataclass(frozen=True)
class Chart:
    """A line through points, on two axes from 0 to 1."""

    x_label: str
    y_label: str
    points: Sequence[tuple[float, float]]
    diagonal: bool = False


@dataclass(frozen=True)
class Table:
    title: str
    headers: Sequence[str]
    """The first stands above the rows' labels."""
    rows: Sequence[TableRow]
    caption: str = ""
    shareable: bool = False
    """Whether it quotes nothing of the data, and so may stand in a report of restricted data."""
    type: Literal["table"] = "table"
    chart: Chart | None = None
    """Drawn above the table, in a benchmark's section of the report."""

    @property
    def lines(self) -> list[list[str]]:
        return [[row.label, *row.cells] for row in self.rows]


Block = Text | Picture | Dialogue | Table


@dataclass(frozen=True)
class View:
    """How the report shows one row. What is left out is shown in the usual way."""

    item: Sequence[Block] | None = None
    """In place of the prompt and the gold."""
    reply: Sequence[Block] | None = None
    """In place of the raw reply, the answer read and the judge's reason."""
    more: Sequence[Block] = ()
    """After the reply."""
    gist: str | None = None
    """What the reply comes to. Runs or repeats disagree on an item where it differs."""
    large_images: bool = False
    """Whether the images hold text that must stay legible."""
