"""A classifier's file on a hospital's sheet, with every interval, at two sizes."""

import tempfile
from pathlib import Path

import numpy as np

from tests.speed.harness import Cost, timed
from tests.speed.overhead import ratio_to
from tests.support import EVAL, flags, read

LABELS = [f"finding_{letter}" for letter in "abcdefghijklmn"]
ROWS = 25_000


def scored(rows: int) -> Cost:
    random = np.random.default_rng(0)
    golds = (random.random((rows, len(LABELS))) < np.linspace(0.01, 0.3, len(LABELS))) * 1
    scores = 1 / (1 + np.exp(1 - 1.5 * golds - random.normal(size=golds.shape)))
    patients = random.integers(rows // 9, size=rows)
    about = [f"i{n},{n}.png,p{p},{18 + p % 70},{'FM'[p % 2]}" for n, p in enumerate(patients)]
    with tempfile.TemporaryDirectory(prefix="medgauge-speed-") as name:
        folder = Path(name)
        sheet, outputs = folder / "films.csv", folder / "scores.csv"
        _write(sheet, "id,image,patient,age,sex", about, golds)
        _write(outputs, "id", [f"i{n}" for n in range(rows)], scores.round(6))
        settings = {"eval_datasets": sheet, "labels": ",".join(LABELS), "responses": outputs}
        cost = timed([*EVAL, *flags(**settings, output_path=folder / "out")])
        metrics = read(folder / "out/films/metrics.json")
    lows = [s["low"] for held in metrics["breakdowns"]["label"].values() for s in held.values()]
    if metrics["counts"]["ok"] != rows or len(lows) != 7 * len(LABELS) or None in lows:
        raise RuntimeError(f"The result does not hold {rows} rows with every interval.")
    return cost


def _write(file: Path, header: str, starts, values) -> None:
    lines = (",".join(map(str, [a, *b])) for a, b in zip(starts, values.tolist(), strict=True))
    file.write_text("\n".join([",".join([header, *LABELS]), *lines]))


def measure():
    small, large = scored(ROWS), scored(10 * ROWS)
    first, second = (f"{cost.cpu:.1f} s, {cost.megabytes:,.0f} MB" for cost in (small, large))
    yield f"CPU for {ROWS:,} rows of 14 labels", first, "30 s allowed", ratio_to(small.cpu, 30, 1)
    yield "Ten times the rows", second, first, ratio_to(large.cpu, small.cpu, 12)
