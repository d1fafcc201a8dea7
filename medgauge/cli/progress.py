"""The progress of a benchmark, on stderr."""

import time
from collections.abc import Callable, Collection
from datetime import timedelta

from rich import progress as bars
from rich.text import Text

from medgauge.calls.retries import Limiter
from medgauge.cli.terminal import console_of, plain, say
from medgauge.utils.types import Record

LOG_SECONDS = 30.0


class ProgressBar:
    """A live bar on a terminal. In a log file, a line now and then."""

    def __init__(
        self, name: str, total: int, limiters: Collection[Limiter], *, scoring: bool
    ) -> None:
        self.name, self.total, self.limiters, self.scoring = name, total, limiters, scoring
        self.done = self.scored = 0
        self.points = 0.0
        self.started = self.logged = time.monotonic()
        self.retries_before = sum(each.retries for each in limiters)
        console = console_of(stderr=True)
        self.bar = None
        if console.is_terminal or console.is_jupyter:
            label = bars.TextColumn("{task.description}", markup=False)
            self.bar = bars.Progress(label, bars.BarColumn(), _Status(self), console=console)
            self.task = self.bar.add_task(plain(name).plain, total=total)

    def __enter__(self) -> Callable[[Record | None], None]:
        if self.bar:
            self.bar.start()
        return self.advance

    def __exit__(self, *exception: object) -> None:
        if self.bar:
            self.bar.stop()
        else:
            say(f"{self.name}: {self.status()}")

    def advance(self, record: Record | None) -> None:
        self.done += 1
        if record and record["scores"]:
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
        retries = sum(each.retries for each in self.limiters) - self.retries_before
        score = f", score {self.points / self.scored:.3f}" if self.scoring and self.scored else ""
        return f"{self.done}/{self.total}, {rate:.2f}/s, {left} left, {retries} retries{score}"


class _Status(bars.ProgressColumn):
    """Drawn on the bar's own timer, so that retries show while no item finishes."""

    def __init__(self, progress: ProgressBar) -> None:
        super().__init__()
        self.progress = progress

    def render(self, task: bars.Task) -> Text:
        return Text(self.progress.status())
