"""What is bulky stays out of memory, and comes back unchanged."""

import errno
import json
import pickle
import random
import tempfile
import tracemalloc
from collections import defaultdict
from dataclasses import replace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import medgauge
from medgauge.benchmarks.demo.drawing import scan
from medgauge.render.html import choosing, thumbnails
from medgauge.results import folders
from medgauge.results.rows import ShelvedRecord
from medgauge.utils.io import spool
from medgauge.utils.io.hashing import digest, digest_of_list, digest_of_pair
from medgauge.utils.io.spool import Shelf
from medgauge.utils.types.samples import Sample
from tests.support import read, write_questions

repeatable = settings(derandomize=True, deadline=None, database=None, max_examples=60)
SCALARS = (
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False)
)
VALUES = st.recursive(
    SCALARS | st.text() | st.just("half \ud83d a pair"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)


def peak_bytes(table, output):
    def model(request):
        return f"{request.text[:40]} <think>{'x' * 10_000}</think>\nAnswer: A"

    tracemalloc.start()
    try:
        [metrics] = medgauge.evaluate(
            table, model=model, concurrency=1, output_path=output
        ).values()
        assert metrics["counts"]["ok"] == metrics["rows"]
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_memory_does_not_grow_with_replies_and_embedded_images(tmp_path, monkeypatch):
    monkeypatch.setattr(choosing, "MOST_ITEMS", 10)
    monkeypatch.setattr(thumbnails, "MOST_PICTURES", 2)
    monkeypatch.setattr(spool, "WRITE_BYTES", 50_000)
    rng, picture, peaks = random.Random(0), scan(), []
    for count in (2, 130, 330):  # The first run pays for the imports.
        rows = [
            {"question": f"Scan {n}?", "options": ["x", "y"], "answer": "A"}
            | {"image": {"bytes": picture + rng.randbytes(10_000)}}
            for n in range(count)
        ]
        table = tmp_path / f"{count}.parquet"
        pq.write_table(pa.Table.from_pylist(rows), table, row_group_size=10)
        peaks.append(peak_bytes(table, tmp_path / f"out-{count}"))
    assert (peaks[2] - peaks[1]) / 200 < 5_000  # Each row has over 20,000 bytes.


class FillingDisk:
    """A file that takes so many bytes, as a disk does: part of a write, and then nothing."""

    def __init__(self, file, room):
        self.file, self.room = file, room

    def write(self, data):
        if not self.room:
            raise OSError(errno.ENOSPC, "No space left on device")
        written = self.file.write(data[: self.room])
        self.room -= written
        return written

    def __getattr__(self, name):
        return getattr(self.file, name)


@repeatable
@given(st.lists(st.binary(max_size=90), max_size=40), st.integers(0, 2000), st.randoms())
def test_a_shelf_gives_back_what_it_took_however_full_the_disk(pieces, room, rng):
    real = tempfile.TemporaryFile
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(spool, "WRITE_BYTES", 100)
        patch.setattr(spool, "READ_BYTES", 64)
        patch.setattr(tempfile, "TemporaryFile", lambda **how: FillingDisk(real(**how), room))
        shelf, kept = Shelf(), []
        for piece in pieces:
            kept.append((shelf.put(piece), piece))
            place, expected = rng.choice(kept)
            assert shelf.get(place) == expected
        assert [shelf.get(place) for place, _ in kept] == pieces


def test_a_shelved_sample_is_the_same_sample():
    def make():
        data = {"steps": [(1, 2)]}
        return Sample("Q?", options=["x", "y"], images=[scan()], tags={"t": 1}, data=data)

    sample = make()
    assert sample.shelve(Shelf()) == make().content_hash() == sample.content_hash()
    assert sample == sample.in_memory() == make()
    assert pickle.loads(pickle.dumps(sample.images[0])).data == scan()
    assert replace(sample, answer="B").content_hash() != sample.content_hash()
    with pytest.raises(AttributeError, match="questoin"):
        _ = sample.questoin


def test_a_sample_that_cannot_be_pickled_stays_in_memory():
    sample = Sample("Q?", data=defaultdict(lambda: 7, given=1))
    sample.shelve(Shelf())
    assert sample.in_memory().data["anything"] == 7


@repeatable
@given(st.dictionaries(st.sampled_from(["tags", "scores", "prediction", "steps", "x"]), VALUES))
def test_a_shelved_record_is_the_same_record(row):
    row = {"id": "a", **row}
    record = ShelvedRecord(row, Shelf())
    assert record == row == json.loads(record.line())
    assert (list(record), record.get("absent", 1), "absent" in record) == (list(row), 1, False)
    record["scores"] = row["scores"] = {"new": 0.5}
    assert record == row == json.loads(record.line())


def test_rows_with_equal_scores_cannot_change_each_other():
    shelf = Shelf()
    one, other, whole = (
        ShelvedRecord({"id": "a", "scores": {"x": value}}, shelf) for value in (1.0, 1.0, 1)
    )
    assert [type(record["scores"]["x"]) for record in (one, whole)] == [float, int]
    with pytest.raises(TypeError):
        one["scores"]["x"] = 0.0
    one["scores"] = {"x": 0.0}
    assert other["scores"] == {"x": 1.0}


@pytest.mark.parametrize("count", [0, 1, 1000, 2500])
def test_a_long_list_hashes_as_it_does_whole(count):
    values = [[n, "é", {"b": 1, "a": 0.1}] for n in range(count)]
    assert digest_of_list(iter(values)) == digest(values)
    assert digest_of_pair(iter(values), iter("ab")) == digest([values, ["a", "b"]])


@pytest.mark.parametrize("indent", ["ours", None, 0, 2])
def test_results_are_read_however_they_are_laid_out(command, tmp_path, indent):
    run = command(eval_datasets=write_questions(tmp_path / "t.csv", 3), model_name="TestModel")
    rows = read(file := run.output / "t/results.json")
    if indent != "ours":
        file.write_text(json.dumps(rows, indent=indent) + "\n")
    records = folders.read_result(file.parent, shelved=True).records
    assert records == rows
    assert isinstance(records[0], ShelvedRecord) == (indent == "ours")
    file.write_bytes(file.read_bytes()[:-2])
    with pytest.raises(medgauge.MedgaugeError, match="not a whole result folder"):
        folders.read_result(file.parent, shelved=True)


@pytest.mark.parametrize("value", [float("nan"), float("-inf"), object()])
def test_a_row_that_is_no_json_is_refused_by_name(value):
    with pytest.raises(ValueError, match="Item q7 has a score that is no finite number"):
        ShelvedRecord({"id": "q7", "scores": {"x": value}}, Shelf())
    words = {"id": "q7", "response": "NaN or Infinity", "scores": {"x": 1e-7}}
    assert json.loads(ShelvedRecord(words, Shelf()).line()) == words
