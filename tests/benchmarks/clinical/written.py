"""Running a benchmark of one written reply on given replies."""

import csv
import json
from pathlib import Path
from tempfile import mkdtemp

import medgauge
from medgauge.benchmarks import Options
from medgauge.planning.discovery import catalogue
from medgauge.planning.loading import load
from tests.support import read


def write_csv(path, header, *rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def read_csv(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def samples_of(entry, folder):
    name, _, variant = entry.partition(":")
    return load(catalogue().named(name)(Options(variant=variant)), str(folder), folder).samples


def scored(entry, replies, scratch, **settings):
    """Through --responses: the scores' values, the rows by id, and all of metrics.json."""
    output = Path(mkdtemp(dir=scratch))
    file = output / "replies.jsonl"
    lines = (json.dumps({"id": item, "response": text}) for item, text in replies.items())
    file.write_text("\n".join(lines))
    results = medgauge.evaluate(str(entry), responses=file, output_path=output / "run", **settings)
    ((name, metrics),) = results.items()
    rows = {row["id"]: row for row in read(output / "run" / name / "results.json")}
    return {score: found["value"] for score, found in metrics["scores"].items()}, rows, metrics
