"""Seeded studies with a known truth. Run it for the table in docs/reference/statistics.md."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from medgauge.metrics.classification import macro_scores
from medgauge.metrics.scores import Mean, Ratio
from medgauge.metrics.stats.intervals import t_quantile
from medgauge.metrics.stats.paired import difference

LABELS = "ABCDE"
METRICS = {
    "accuracy": Mean("hit"),
    "continuous": Mean("partial"),
    "ratio": Ratio("steps_hit", "steps_tried"),
    "f1": macro_scores(LABELS)["f1"],
}


def record(item, group="", repeat=0, answer="A", prediction="A", **scores):
    return {
        "id": str(item),
        "repeat": repeat,
        "group": group,
        "scores": scores,
        "answer": answer,
        "prediction": prediction,
    }


def records(values, size=1, repeat=0):
    """One item for each value of the score "x", in clusters of `size`."""
    return [
        record(f"{i:05}", f"g{i // size}" if size > 1 else "", repeat, x=float(value))
        for i, value in enumerate(values)
    ]


@dataclass(frozen=True)
class Study:
    metric: str = "accuracy"
    correlation: float = 0.0
    """Between the outcomes of two items of one cluster."""
    sizes: tuple = (10,) * 40
    truths: tuple = (0.3, 0.7)
    repeats: int = 1

    def coverage(self, runs=2000):
        rng = np.random.default_rng(1)
        covered = 0
        for truth in np.linspace(*self.truths, runs):
            found = METRICS[self.metric].estimate(self.run(rng, truth, self.repeats, "a"))
            covered += found.low <= truth <= found.high
        return covered / runs

    def false_alarms(self, runs=2000):
        """Two models of equal skill, each with its own strong clusters. The second runs once."""
        rng = np.random.default_rng(2)
        rejected = 0
        for truth in np.linspace(*self.truths, runs):
            a, b = self.run(rng, truth, self.repeats, "a"), self.run(rng, truth, 1, "b")
            rejected += difference(METRICS[self.metric], a, b).p < 0.05
        return rejected / runs

    def run(self, rng, truth, repeats, side):
        chances = np.repeat(
            _around(rng, np.full(len(self.sizes), truth), self.correlation), self.sizes
        )
        if repeats > 1:
            chances = _around(rng, chances, 0.5)
        rows = _rows(self.sizes, repeats, side)
        getattr(self, f"_draw_{self.metric}")(rng, rows, np.repeat(chances, repeats))
        return rows

    def _draw_accuracy(self, rng, rows, chances):
        for row, hit in zip(rows, (rng.random(len(rows)) < chances).tolist(), strict=True):
            row["scores"]["hit"] = float(hit)

    def _draw_continuous(self, rng, rows, chances):
        for row, value in zip(rows, _around(rng, chances, 0.3).tolist(), strict=True):
            row["scores"]["partial"] = value

    def _draw_ratio(self, rng, rows, chances):
        tried = rng.integers(1, 6, len(rows))
        hits = rng.binomial(tried, chances)
        for row, hit, steps in zip(rows, hits.tolist(), tried.tolist(), strict=True):
            row["scores"].update(steps_hit=hit, steps_tried=steps)

    def _draw_f1(self, rng, rows, chances):
        # With even labels and even mistakes, the true macro-F1 is the true accuracy.
        golds = rng.integers(0, 5, len(rows))
        slips = (rng.random(len(rows)) >= chances) * rng.integers(1, 5, len(rows))
        for row, gold, slip in zip(rows, golds.tolist(), slips.tolist(), strict=True):
            row.update(answer=LABELS[gold], prediction=LABELS[(gold + slip) % 5])


def _around(rng, means, correlation):
    if not correlation:
        return means
    weight = 1 / correlation - 1
    return rng.beta(means * weight + 1e-9, (1 - means) * weight + 1e-9)


@cache
def _rows(sizes, repeats, side):
    """Filled afresh by each run, since building records would take most of the time."""
    return [
        record(f"{cluster:03}-{item:03}", f"g{cluster}" if size > 1 else "", repeat)
        for cluster, size in enumerate(sizes)
        for item in range(size)
        for repeat in range(repeats)
    ]


UNEQUAL = (2, 4, 10, 24) * 10
STUDIES = {
    "Accuracy, no correlation": Study(),
    "Accuracy": Study(correlation=0.3),
    "Accuracy, 400 lone items": Study(sizes=(1,) * 400),
    "Accuracy, 20 lone items": Study(sizes=(1,) * 20),
    "Accuracy, 100 lone items, 3 repeats": Study(sizes=(1,) * 100, repeats=3),
    "Accuracy, 3 repeats": Study(correlation=0.3, repeats=3),
    "Accuracy, clusters of 2 to 24": Study(correlation=0.3, sizes=UNEQUAL),
    "Accuracy, one cluster of 200 and 40 of 5": Study(correlation=0.3, sizes=(200,) + (5,) * 40),
    "Accuracy, 5 clusters of 10": Study(correlation=0.3, sizes=(10,) * 5),
    "Accuracy of 0.95 to 0.99": Study(correlation=0.3, truths=(0.95, 0.99)),
    "Continuous mean": Study("continuous", 0.3),
    "Continuous mean of 0.05, 20 lone items": Study("continuous", 0, (1,) * 20, (0.05, 0.05)),
    "Ratio": Study("ratio", 0.3),
    "Ratio, 200 lone items": Study("ratio", sizes=(1,) * 200),
    "Macro-F1, no correlation": Study("f1"),
    "Macro-F1": Study("f1", 0.3),
    "Macro-F1, 20 lone items": Study("f1", sizes=(1,) * 20),
}

SHAPES = {
    "Beta(0.5, 5)": lambda rng, n: rng.beta(0.5, 5, n),
    "Beta(5, 0.5)": lambda rng, n: rng.beta(5, 0.5, n),
    "Log-normal, sigma 1": lambda rng, n: np.minimum(rng.lognormal(-3, 1, n), 1),
    "Log-normal, sigma 1.5": lambda rng, n: np.minimum(rng.lognormal(-4, 1.5, n), 1),
    "70% zeros": lambda rng, n: (rng.random(n) < 0.3) * rng.beta(2, 5, n),
    "90% zeros": lambda rng, n: (rng.random(n) < 0.1) * rng.beta(1, 3, n),
    "Near 0.5, with 10% zeros": lambda rng, n: (rng.random(n) > 0.1) * rng.beta(20, 20, n),
    "Near 0.17, with 5% ones": lambda rng, n: np.maximum(rng.random(n) < 0.05, rng.beta(2, 10, n)),
    "Near 0.5, not skewed": lambda rng, n: rng.beta(20, 20, n),
}
"""Scores of lone items, as text overlap gives them."""


def coverage_of_shape(name, items, runs=2000):
    """The share of intervals that hold the truth, and their median width over Student's."""
    rng = np.random.default_rng(3)
    truth = SHAPES[name](rng, 1_000_000).mean()
    rows, covered, widths = _rows((1,) * items, 1, "a"), 0, []
    for values in SHAPES[name](rng, (runs, items)):
        for row, value in zip(rows, values.tolist(), strict=True):
            row["scores"]["partial"] = value
        found = METRICS["continuous"].estimate(rows)
        covered += found.low <= truth <= found.high
        if error := values.std(ddof=1) / items**0.5:
            widths.append((found.high - found.low) / (2 * t_quantile(items - 1) * error))
    return covered / runs, float(np.median(widths))


if __name__ == "__main__":
    for name in SHAPES:
        cells = (coverage_of_shape(name, items) for items in (20, 40, 400))
        print("|", name, *(f"| {share:.1%}, {width:.2f}" for share, width in cells), "|")
    for name, study in STUDIES.items():
        print(f"| {name} | {study.coverage():.1%} | {study.false_alarms():.1%} |", flush=True)
