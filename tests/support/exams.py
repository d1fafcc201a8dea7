"""Scoring a benchmark of questions in one call, with a fixed reply or with stored ones."""

import json
import shutil
import tarfile

import pytest

import medgauge
from medgauge.benchmarks.demo.files import write_bytes, write_jsonl, write_parquet
from medgauge.benchmarks.demo.packing import csv_bytes, write_zip
from medgauge.benchmarks.kinds.options import Options
from medgauge.planning.discovery import catalogue
from medgauge.planning.loading import load
from medgauge.utils.io.files import write_json
from tests.support import read


def put(folder, files):
    """Writes {path: content}, each in the format that its name and its content call for."""
    for name, content in files.items():
        path = folder / name
        if isinstance(content, bytes):
            write_bytes(path, content)
        elif path.suffix in (".zip", ".tar"):
            inside = folder.parent / "to pack"
            put(inside, content)
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.suffix == ".zip":
                write_zip(path, {member: (inside / member).read_bytes() for member in content})
            else:
                with tarfile.open(path, "w") as archive:
                    archive.add(inside / "data", "data")
            shutil.rmtree(inside)
        elif path.suffix == ".csv":
            write_bytes(path, csv_bytes([content[0], *(row.values() for row in content)]))
        else:
            writers = {".parquet": write_parquet, ".jsonl": write_jsonl, ".json": write_json}
            writers[path.suffix](path, content)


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
