"""Scoring a benchmark of questions in one call, with a fixed reply or with stored ones."""

import json

import pytest

import medgauge
from medgauge.benchmarks.demo.files import write_jsonl
from medgauge.benchmarks.kinds.options import Options
from medgauge.planning.discovery import catalogue
from medgauge.planning.loading import load
from tests.benchmarks.text.test_formats import put
from tests.support import read


def lines(*files):
    return [json.loads(line) for file in files for line in file.read_bytes().splitlines()]


def samples(entry, root):
    name, _, variant = entry.partition(":")
    return load(catalogue().named(name)(Options(variant=variant)), str(root), root).samples


class Sitting:
    """A finished run."""

    def __init__(self, metrics, rows):
        self.metrics, self.rows = metrics, rows
        self.values = {name: score["value"] for name, score in metrics["scores"].items()}
        self.right = metrics["total metrics"]["right"]

    def column(self, key):
        return [row[key] for row in self.rows]

    def by(self, tag, score, field="value"):
        return {name: each[score][field] for name, each in self.metrics["breakdowns"][tag].items()}


@pytest.fixture
def sit(tmp_path):
    """`reply` is a text, a model function, or {id: text} for --responses.

    `data` is {path: content} of made-up files, or a folder for --datasets_path.
    """
    runs = []

    def run(entry, reply, data=None, **settings):
        runs.append(output := tmp_path / f"run-{len(runs)}")
        if isinstance(data, dict):
            put(tmp_path / "data" / entry.partition(":")[0], data)
            data = tmp_path / "data"
        if isinstance(reply, dict):
            settings["responses"] = file = output.with_suffix(".jsonl")
            write_jsonl(file, [{"id": item, "response": text} for item, text in reply.items()])
        else:
            settings["model"] = reply if callable(reply) else lambda request: reply
        results = medgauge.evaluate(entry, datasets_path=data, output_path=output, **settings)
        name, metrics = next(iter(results.items()))
        return Sitting(metrics, read(output / name / "results.json"))

    return run
