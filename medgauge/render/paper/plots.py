"""The leaderboard's columns as SVG: a forest plot, and for checkpoints a curve against step."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from html import escape

from medgauge.render.paper.formats import one_line
from medgauge.render.paper.leaderboard import Board, Cell, Column

CHECKPOINT = re.compile(
    r"(.*(?:checkpoint|ckpt|step|epoch|iter(?:ation)?)s?[-_=]?)(\d{1,12})([^/]*)", re.I
)
COLOURS = ("#0b6aa2", "#c4580a", "#1a7f5a", "#a04a8c", "#6b6b12", "#555555")
WIDTH, HEIGHT, ROW = 420, 240, 22
CHARACTER = 7
"""The mean width of one, in pixels, or a little more."""


def plots_of(board: Board, models: Mapping[str, str]) -> dict[str, str]:
    """By file name. `models` holds the path of each run's model."""
    series = checkpoint_series({run: models.get(run, "") for run in board.runs})
    plots = {}
    for column in board.columns:
        if column.cells:
            plots[f"{column.name}.svg"] = _forest(column)
        if any(sum(run in column.cells for run in runs) > 1 for runs in series.values()):
            plots[f"{column.name}.curve.svg"] = _curve(column, series)
    return plots


def checkpoint_series(models: Mapping[str, str]) -> dict[str, dict[str, int]]:
    """Runs whose models' paths, or else names, differ only in a step. Each has its step."""
    series: dict[str, dict[str, int]] = defaultdict(dict)
    for run, model in models.items():
        if match := CHECKPOINT.fullmatch(model.rstrip("/")) or CHECKPOINT.fullmatch(run):
            series[f"{match[1]}N{match[3]}"][run] = int(match[2])
    ordered = {
        n: dict(sorted(steps.items(), key=lambda each: each[1])) for n, steps in series.items()
    }
    return {name: steps for name, steps in ordered.items() if len(set(steps.values())) > 1}


class Axis:
    """Round ticks that hold the values, spread from `start` to `end` in pixels."""

    def __init__(self, values: Sequence[float], start: float, end: float) -> None:
        low, high = min(values), max(values)
        rough = (high - low or abs(high) or 1) / 5
        power = 10 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
        first = math.floor(low / step)
        self.ticks: list[float] = [
            n * step for n in range(first, max(math.ceil(high / step), first + 1) + 1)
        ]
        self.start, self.end = start, end

    def at(self, value: float) -> float:
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return round(self.start + share * (self.end - self.start), 1)

    def span(self, cell: Cell) -> tuple[float, float]:
        """An open end reaches the edge."""
        low = self.start if cell.low is None else self.at(cell.low)
        return low, self.end if cell.high is None else self.at(cell.high)


def _forest(column: Column) -> str:
    names = {
        run: run + f" ({cell.caveat})" * bool(cell.caveat) for run, cell in column.cells.items()
    }
    shared = {cell.caveat for cell in column.cells.values()}
    names = {run: run for run in names} if len(shared) == 1 else names
    left, bottom = 20 + CHARACTER * max(map(len, names.values())), 40 + ROW * len(names)
    axis = Axis(_ends(column), left, left + WIDTH)
    parts = []
    for tick in axis.ticks:
        parts += [_line(axis.at(tick), 34, axis.at(tick), bottom, "#ddd")]
        parts += [_text(axis.at(tick), bottom + 14, f"{tick:.10g}")]
    for place, (run, cell) in enumerate(column.cells.items()):
        y, (low, high) = 48 + ROW * place, axis.span(cell)
        parts += [_text(left - 10, y + 4, names[run], "end"), _line(low, y, high, y, COLOURS[0], 2)]
        parts += [_dot(axis.at(cell.value), y, COLOURS[0])]
    parts.append(_text(left + WIDTH / 2, bottom + 34, _measure(column)))
    title = column.name + "".join(f" ({words})" for words in shared if words and len(shared) == 1)
    return _svg(title, left + WIDTH + 24, bottom + 44, parts)


def _curve(column: Column, series: Mapping[str, Mapping[str, int]]) -> str:
    left, bottom = 60, 36 + HEIGHT
    steps = [step for runs in series.values() for step in runs.values()]
    across, up = Axis(steps, left, left + WIDTH), Axis(_ends(column), bottom, 36)
    parts = [_text(across.at(tick), bottom + 16, f"{tick:.10g}") for tick in across.ticks]
    for tick in up.ticks:
        parts += [_line(left, up.at(tick), left + WIDTH, up.at(tick), "#ddd")]
        parts += [_text(left - 8, up.at(tick) + 4, f"{tick:.10g}", "end")]
    for number, (name, runs) in enumerate(series.items()):
        colour, last, key = COLOURS[number % len(COLOURS)], None, bottom + 56 + 18 * number
        for x, cell in _points(column, runs, across):
            (low, high), y = up.span(cell), up.at(cell.value)
            parts += [_line(x, low, x, high, colour), _dot(x, y, colour)]
            parts += [_line(*last, x, y, colour, 2)] if last else []
            last = x, y
        parts += [
            _dot(left, key - 4, colour),
            _text(left + 10, key, "/".join(name.split("/")[-2:]), "start"),
        ]
    parts.append(_text(left + WIDTH / 2, bottom + 36, "Step"))
    parts.append(f'<g transform="rotate(-90)">{_text(-36 - HEIGHT / 2, 16, _measure(column))}</g>')
    caveats = "; ".join(dict.fromkeys(c.caveat for c in column.cells.values() if c.caveat))
    title = column.name + f" ({caveats})" * bool(caveats)
    return _svg(title, left + WIDTH + 24, bottom + 50 + 18 * len(series), parts)


def _points(column: Column, runs: Mapping[str, int], axis: Axis) -> Iterator[tuple[float, Cell]]:
    return ((axis.at(step), column.cells[run]) for run, step in runs.items() if run in column.cells)


def _ends(column: Column) -> list[float]:
    ends = (end for cell in column.cells.values() for end in (cell.value, cell.low, cell.high))
    return [end for end in ends if end is not None]


def _measure(column: Column) -> str:
    score = "mean" if column.score == "headline" else column.score
    direction = ", lower is better" * (not column.higher_is_better)
    return f"{score}{' (%)' * column.in_percent}{direction}, with 95% intervals"


def _svg(title: str, width: float, height: float, parts: Sequence[str]) -> str:
    width = max(width, 20 + CHARACTER * len(title))
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12">',
            '<rect width="100%" height="100%" fill="white"/>',
            f'<g font-weight="bold">{_text(width / 2, 18, title)}</g>',
            *parts,
            "</svg>\n",
        ]
    )


def _text(x: float, y: float, text: str, anchor: str = "middle") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(one_line(text))}</text>'


def _line(x1: float, y1: float, x2: float, y2: float, colour: str, width: int = 1) -> str:
    return f'<path d="M{x1} {y1}L{x2} {y2}" stroke="{colour}" stroke-width="{width}"/>'


def _dot(x: float, y: float, colour: str) -> str:
    return f'<circle cx="{x}" cy="{y}" r="4" fill="{colour}"/>'
