"""All that the terminal shows. Results go to stdout; progress and messages go to stderr."""

import re
import time
import traceback
from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Protocol, Self

from rich import box
from rich import progress as bars
from rich.console import Console
from rich.table import Table
from rich.text import Text

from medgauge.utils.types import Json, Record

CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
LOG_SECONDS = 30.0
LOG_WIDTH = 200


def say(message: str, style: str = "") -> None:
    _console(stderr=True).print(plain(message), style=style, soft_wrap=True)


def error(message: str) -> None:
    say(message, "bold red")


def show(text: str, style: str = "") -> None:
    _console().print(plain(text), style=style, soft_wrap=True)


def plain(text: str) -> Text:
    """Questions and replies are never markup or terminal commands."""
    return Text(CONTROL_CHARACTERS.sub(lambda match: ascii(match[0])[1:-1], text))


def show_table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for place, header in enumerate(headers):
        # The first column holds the names that a user copies.
        table.add_column(plain(header), overflow="fold", no_wrap=place == 0)
    for row in rows:
        table.add_row(*map(plain, row))
    _console().print(table)


def failure(name: str, cause: Exception, *, with_traceback: bool) -> None:
    if with_traceback:
        say("".join(traceback.format_exception(cause)))
    error(f"{name} got no score: {cause}\nIts replies are saved, and will not be asked for again.")


def summary(metrics: Mapping[str, Json], calls: Mapping[str, int], output: Path) -> None:
    if metrics:
        score_table(metrics)
    made = " and ".join(f"{count} {role} calls" for role, count in calls.items())
    show(f"This run made {made}. Results are in {output}")


def score_table(metrics: Mapping[str, Json]) -> None:
    rows = [row for name, result in metrics.items() for row in _score_rows(name, result)]
    show_table(["Benchmark", "Score", "Value", "95% interval", "n", "Status"], rows)
    for name, result in metrics.items():
        baselines = result.get("baselines", {})
        if beside := [f"{kind} {b['value']:.4f} ({b['note']})" for kind, b in baselines.items()]:
            show(f"{name}: baselines: {'; '.join(beside)}")
        for score, spread in list(result.get("repeats", {}).items())[:1]:
            count, mean, std = len(spread["values"]), spread["mean"], spread["std"]
            show(f"{name}: {score} over {count} repeats: mean {mean:.4f}, deviation {std:.4f}")
        for note in result["notes"]:
            show(f"{name}: {note}")
        for warning in result["warnings"]:
            show(f"{name}: {warning}", "yellow")


def _score_rows(name: str, result: Json) -> Iterable[list[str]]:
    status = ", ".join(f"{count} {status}" for status, count in result["counts"].items() if count)
    if not result["complete"]:
        status = f"{result['rows_scored']} of {result['rows']} scored: {status}"
    for score, estimate in result["scores"].items():
        value, low, high = (_number(estimate[key]) for key in ("value", "low", "high"))
        interval = "-" if estimate["value"] is None else f"{low} to {high}"
        yield [name, score, value, interval, str(estimate["n"]), status]
        name = status = ""


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:.4f}"


def _console(*, stderr: bool = False) -> Console:
    console = Console(stderr=stderr, highlight=False)
    if not console.is_terminal:
        console.width = LOG_WIDTH
    return console


class Retrying(Protocol):
    retries: int


class Progress:
    """A live bar on a terminal. In a log file, a line now and then."""

    def __init__(self, name: str, total: int, gates: Sequence[Retrying], *, scoring: bool) -> None:
        self.name, self.total, self.gates, self.scoring = name, total, gates, scoring
        self.done = self.scored = 0
        self.points = 0.0
        self.started = self.logged = time.monotonic()
        self.retries_before = sum(gate.retries for gate in gates)
        console = _console(stderr=True)
        self.bar = None
        if console.is_terminal or console.is_jupyter:
            label = bars.TextColumn("{task.description}", markup=False)
            self.bar = bars.Progress(label, bars.BarColumn(), _Status(self), console=console)
            self.task = self.bar.add_task(plain(name).plain, total=total)

    def __enter__(self) -> Self:
        if self.bar:
            self.bar.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if self.bar:
            self.bar.stop()
        else:
            say(f"{self.name}: {self.status()}")

    def advance(self, record: Record) -> None:
        self.done += 1
        if record["scores"]:
            self.scored += 1
            self.points += next(iter(record["scores"].values()))
        if self.bar:
            self.bar.advance(self.task)
        elif time.monotonic() - self.logged > LOG_SECONDS:
            self.logged = time.monotonic()
            say(f"{self.name}: {self.status()}")

    def status(self) -> str:
        rate = self.done / max(time.monotonic() - self.started, 1e-3)
        left = timedelta(seconds=round((self.total - self.done) / rate)) if rate else "?"
        retries = sum(gate.retries for gate in self.gates) - self.retries_before
        score = f", score {self.points / self.scored:.3f}" if self.scoring and self.scored else ""
        return f"{self.done}/{self.total}, {rate:.2f}/s, {left} left, {retries} retries{score}"


class _Status(bars.ProgressColumn):
    """Drawn on the bar's own timer, so that retries show while no item finishes."""

    def __init__(self, progress: Progress) -> None:
        super().__init__()
        self.progress = progress

    def render(self, task: bars.Task) -> Text:
        return Text(self.progress.status())
