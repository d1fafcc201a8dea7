"""The scores at the end of a command."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from medgauge.cli.terminal import show, show_table
from medgauge.metrics.stats.intervals import in_words
from medgauge.results.comparison import label_of
from medgauge.results.types import Metrics


def show_scores(metrics: Mapping[str, Metrics], calls: Mapping[str, int], output: Path) -> None:
    if metrics:
        _score_table(metrics)
    made = " and ".join(f"{count} {role} calls" for role, count in calls.items())
    show(f"This run made {made}. Results are in {output}")


def _score_table(metrics: Mapping[str, Metrics]) -> None:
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


def _score_rows(name: str, result: Metrics) -> Iterable[list[str]]:
    status = ", ".join(f"{count} {status}" for status, count in result["counts"].items() if count)
    if not result["complete"]:
        status = f"{result['rows_scored']} of {result['rows']} scored: {status}"
    caveat = result.get("headline_caveat")
    for score, estimate in result["scores"].items():
        value, ends = _number(estimate["value"]), (estimate["low"], estimate["high"])
        interval = "-" if estimate["value"] is None else in_words(*ends, _number)
        label = label_of(score, [result])
        value = f"{value} ({caveat})" if caveat else value
        yield [name, label, value, interval, str(estimate["n"]), status]
        name = status = caveat = ""


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:.4f}"
