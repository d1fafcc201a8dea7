"""The leaderboard: a row for each run, and a column for each benchmark's headline."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from medgauge.metrics.scores import Score
from medgauge.metrics.stats.intervals import ALPHA, in_words
from medgauge.render.paper.formats import as_csv, markdown_text
from medgauge.results.comparison import Pair, Section, Sections, headline_of, higher_is_better
from medgauge.results.layout import MACRO_AVERAGE

AVERAGE = "Average"
NOT_WORSE, DIFFERS = "†", "‡"


@dataclass(frozen=True)
class Cell:
    """Its figures are on its column's scale."""

    value: float
    low: float | None
    high: float | None
    best: bool = False
    mark: str = ""
    caveat: str = ""
    is_difference: bool = False


@dataclass(frozen=True)
class Column:
    name: str
    score: str
    in_percent: bool
    higher_is_better: bool
    cells: Mapping[str, Cell]

    def number(self, cell: Cell) -> Callable[[float], str]:
        return f"{{:{'+' * cell.is_difference}.{1 if self.in_percent else 2}f}}".format

    @property
    def measure(self) -> str:
        """What stands under the name, where the caption's "accuracy in percent" is not true."""
        words = [self.score] * (self.score not in ("accuracy", "headline"))
        words += ["not in percent"] * (not self.in_percent)
        return ", ".join(words + ["lower is better"] * (not self.higher_is_better))


@dataclass(frozen=True)
class Board:
    title: str
    runs: Sequence[str]
    columns: Sequence[Column]
    notes: Sequence[str]
    suffix: str = ""
    """Of its columns in the CSV file."""

    @property
    def letters(self) -> dict[str, str]:
        """A letter for each kind of caveat, since a cell has no room for the words."""
        said = dict.fromkeys(cell.caveat for c in self.columns for cell in c.cells.values())
        return dict(zip(filter(None, said), "abcdefghijklmnopqrstuvwxyz", strict=False))


def boards(comparison: Sections, baseline: str | None) -> list[Board]:
    """The scores, and with a baseline the differences from it."""
    parts = {
        AVERAGE if name == MACRO_AVERAGE else name: part
        for name, part in comparison.items()
        if headline_of(part) and not any("stress" in held for held in part["runs"].values())
    }
    runs = list(dict.fromkeys(run for part in comparison.values() for run in part["runs"]))
    averaged = comparison[MACRO_AVERAGE]["benchmarks"] if MACRO_AVERAGE in comparison else []
    notes = [
        f"Bold is the best. {NOT_WORSE} marks a score that a paired test does not show to be worse "
        "than the best, at 5% with Holm's correction in each column.",
        *([f"The average is the mean of {', '.join(averaged)}."] if averaged else []),
    ]
    if any(
        re.search(r" differ\b", warning)
        for part in parts.values()
        for warning in part.get("warnings", ())
    ):
        notes.append("The runs' data or settings differ. The notes of table.md say how.")
    columns = [_column(name, part, _scores(part)) for name, part in parts.items()]
    found = [Board("Accuracy in percent, unless noted, with 95% intervals", runs, columns, notes)]
    if baseline:
        gaps = [_column(name, part, _differences(part)) for name, part in parts.items()]
        title = f"Paired differences from {baseline}, in points, with 95% intervals"
        note = f"{DIFFERS} marks a Holm p below 0.05."
        found.append(
            Board(title, [run for run in runs if run != baseline], gaps, [note], " difference")
        )
    return [board for board in [*found, _published(parts, runs)] if board.columns]


def _published(parts: Sections, runs: Sequence[str]) -> Board:
    columns, notes = [], []
    for name, part in parts.items():
        known = {
            run: held["published"] for run, held in part["runs"].items() if "published" in held
        }
        cells = {
            run: Cell(each["value"] * scale_of(part), None, None) for run, each in known.items()
        }
        columns += [_column(name, part, cells)] * bool(cells)
        notes += [f"From {each['source']}. {each['differences']}" for each in known.values()]
    shown = [run for run in runs if any(run in column.cells for column in columns)]
    title = "Published figures for the same models, in percent"
    return Board(title, shown, columns, list(dict.fromkeys(notes)), " published")


def _column(name: str, part: Section, cells: Mapping[str, Cell]) -> Column:
    score = headline_of(part)
    return Column(
        name, score, scale_of(part) > 1, higher_is_better(score, part["runs"].values()), cells
    )


def scale_of(part: Section) -> int:
    """100 for a score from 0 to 1. A folder of format 1 states no range, so its values tell."""
    score, ends = headline_of(part), []
    for held in part["runs"].values():
        known, estimate = held["definitions"].get(score), held["scores"].get(score)
        if known and (known["formula"] or known["min"] is not None or known["max"] is not None):
            ends += [known["min"], known["max"]]
        elif estimate:
            ends += [estimate["low"] or 0, estimate["high"] or 0]
    return 100 if all(end is not None and 0 <= end <= 1 for end in ends) else 1


def _scaled(
    part: Section, value: float, ends: Score | Pair
) -> tuple[float, float | None, float | None]:
    scale = scale_of(part)
    low, high = (None if end is None else end * scale for end in (ends["low"], ends["high"]))
    return value * scale, low, high


def _scores(part: Section) -> dict[str, Cell]:
    return {
        run: Cell(
            *_scaled(part, score["value"], score),
            best=run in part.get("best", ()),
            mark=NOT_WORSE * (run in part.get("not_worse", ())),
            caveat=_caveat(part, run),
        )
        for run, held in part["runs"].items()
        if (score := held["scores"].get(headline_of(part))) and score["value"] is not None
    }


def _differences(part: Section) -> dict[str, Cell]:
    return {
        pair["a"]: Cell(
            *_scaled(part, pair["difference"], pair),
            mark=DIFFERS * (pair["p_adjusted"] is not None and pair["p_adjusted"] < ALPHA),
            caveat=_caveat(part, pair["a"]) or _caveat(part, pair["b"]),
            is_difference=True,
        )
        for pair in part.get("pairs", ())
        if pair["score"] == headline_of(part) and pair["difference"] is not None
    }


def _caveat(part: Section, run: str) -> str:
    held = part["runs"][run]
    kinds = {
        "some rows failed and are left out": not held["complete"],
        "not the whole official set": held["partial"],
        "over a tenth of the rows truncated, rejected or unparsed": held.get("headline_caveat"),
    }
    return "; ".join(words for words, applies in kinds.items() if applies)


def key_of(board: Board) -> list[str]:
    return [
        *board.notes,
        *(f"({letter}) {words.capitalize()}." for words, letter in board.letters.items()),
    ]


def rows_of(board: Board, *, bold: str = "{}") -> list[list[str]]:
    """As plain text, with the header first."""
    letters = board.letters

    def text(column: Column, run: str) -> str:
        if (cell := column.cells.get(run)) is None:
            return "-"
        number = column.number(cell)
        value = (bold if cell.best else "{}").format(number(cell.value))
        letter = f" ({letters[cell.caveat]})" if cell.caveat else ""
        has_ends = (cell.low, cell.high) != (None, None)
        return (
            f"{value}{cell.mark}{f' ({in_words(cell.low, cell.high, number)})' * has_ends}{letter}"
        )

    header = [f"{c.name} ({c.measure})" if c.measure else c.name for c in board.columns]
    return [["Model", *header], *([r, *(text(c, r) for c in board.columns)] for r in board.runs)]


def boards_as_markdown(found: Sequence[Board]) -> str:
    blocks = []
    for board in found:
        header, *rows = rows_of(board, bold="**{}**")
        lines = [map(markdown_text, header), ["---"] * len(header)]
        lines += [[markdown_text(run), *cells] for run, *cells in rows]
        table = "".join(f"| {' | '.join(line)} |\n" for line in lines)
        notes = "".join(f"- {markdown_text(note)}\n" for note in key_of(board))
        blocks.append(f"**{markdown_text(board.title)}**\n\n{table}\n{notes}")
    return "\n".join(blocks)


def boards_as_csv(found: Sequence[Board]) -> str:
    """A row for each run, with unrounded figures. The plain columns come first."""
    if not found:
        return as_csv([["model"]])
    columns = [column for board in found for column in (*_values(board), *_details(board))]
    header = ["model", *(name for name, _ in columns)]
    return as_csv(
        [header, *([run, *(cells.get(run) for _, cells in columns)] for run in found[0].runs)]
    )


Cells = tuple[str, Mapping[str, object]]


def _values(board: Board) -> Iterator[Cells]:
    for column in board.columns:
        yield column.name + board.suffix, {run: cell.value for run, cell in column.cells.items()}


def _details(board: Board) -> Iterator[Cells]:
    marks = {NOT_WORSE: "not shown to be worse", DIFFERS: "Holm p below 0.05"}
    for column in board.columns:
        name, cells = column.name + board.suffix, column.cells
        yield f"{name} low", {run: cell.low for run, cell in cells.items()}
        yield f"{name} high", {run: cell.high for run, cell in cells.items()}
        remarks = {
            run: ["best" * cell.best, marks.get(cell.mark), cell.caveat, column.measure]
            for run, cell in cells.items()
        }
        yield f"{name} note", {run: "; ".join(filter(None, said)) for run, said in remarks.items()}
