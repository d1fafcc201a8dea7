"""What is bulky stays out of memory, and comes back unchanged."""

import errno
import json
import pickle
import random
import tempfile
import tracemalloc
from dataclasses import replace
from unittest.mock import Mock

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import medgauge
from medgauge.benchmarks import MultipleChoice, Options, Sample
from medgauge.benchmarks.demo.drawing import scan
from medgauge.render.html import choosing, thumbnails
from medgauge.results.reading import read_result
from medgauge.results.rows import Rows
from medgauge.utils.io import spool
from medgauge.utils.media import as_image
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


@pytest.mark.slow
def test_memory_does_not_grow_with_replies_and_embedded_images(tmp_path, monkeypatch):
    monkeypatch.setattr(choosing, "MOST_ITEMS", 10)
    monkeypatch.setattr(thumbnails, "MOST_PICTURES", 2)
    monkeypatch.setattr(spool, "IN_MEMORY_BYTES", 50_000)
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


@repeatable
@given(st.lists(st.binary(max_size=90), max_size=40), st.randoms())
def test_a_spool_gives_back_what_it_took(pieces, rng):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(spool, "IN_MEMORY_BYTES", 100)
        held, kept = spool.Spool(), []
        for piece in pieces:
            kept.append((held.put(piece), piece))
            place, expected = rng.choice(kept)
            assert held.get(place) == expected
        assert [held.get(place) for place, _ in kept] == pieces


def test_a_full_temporary_folder_is_named_and_costs_no_reply(command, serve, tmp_path, monkeypatch):
    server = serve()
    settings = {"eval_datasets": write_questions(tmp_path / "t.csv", 3), **server.as_model}
    with monkeypatch.context() as patch:
        patch.setattr(spool, "IN_MEMORY_BYTES", 1)
        full = Mock(side_effect=OSError(errno.ENOSPC, "No space left on device"))
        patch.setattr(tempfile.SpooledTemporaryFile, "rollover", full)
        run = command(**settings)
    assert (run.code, "No space left" in run.text, "TMPDIR" in run.text) == (3, True, True)
    assert command(**settings).code == 0
    assert len(server.requests()) == 3


def test_an_embedded_image_on_disk_is_the_same_image():
    image = as_image(scan())
    image.move_to(spool.Spool())
    assert image.data == pickle.loads(pickle.dumps(image)).data == scan()


def test_a_changed_copy_of_a_sample_has_its_own_hash():
    sample = Sample("Q?", options=["x", "y"], answer="A")
    assert sample.content_hash() == replace(sample).content_hash()
    assert replace(sample, answer="B").content_hash() != sample.content_hash()


@repeatable
@given(st.dictionaries(st.sampled_from(["tags", "scores", "prompt", "response", "x"]), VALUES))
def test_a_row_comes_back_whole_from_its_brief(row):
    row = {"id": "a", "repeat": 0, "scores": {}, **row}
    rows = Rows([row], brief=True)
    (brief,) = rows.records
    assert (type(brief), brief.keys()) == (dict, row.keys() - {"prompt", "response"})
    assert rows.whole(0) == row
    rows.add({"id": "b"})
    assert [json.loads(line) for line in rows.lines()] == [row, {"id": "b"}]


def test_a_loader_that_sums_up_in_its_own_way_gets_whole_rows():
    class OwnMetrics(MultipleChoice):
        def metrics(self):
            return {}

    class Mixin:
        def reduce(self, records):
            return {}

    class Mixed(Mixin, MultipleChoice):
        pass

    class Plain(MultipleChoice):
        pass

    class Rescoring(MultipleChoice):
        brief_rows = True

        def score_together(self, records):
            records[0]["scores"] = {}

    kinds = (OwnMetrics, Mixed, Rescoring, Plain)
    loaders = [type("Loader", (kind,), {"sample": None})(Options()) for kind in kinds]
    assert [loader.reads_whole_rows() for loader in loaders] == [True, True, True, False]


@pytest.mark.parametrize("indent", ["ours", None, 0, 2])
def test_results_are_read_however_they_are_laid_out(command, tmp_path, indent):
    run = command(eval_datasets=write_questions(tmp_path / "t.csv", 3), model_name="TestModel")
    rows = read(file := run.output / "t/results.json")
    if indent != "ours":
        file.write_text(json.dumps(rows, indent=indent) + "\n")
    assert list(read_result(file.parent, brief=True).rows.each_whole()) == rows
    file.write_bytes(file.read_bytes()[:-2])
    with pytest.raises(medgauge.MedgaugeError, match="not a whole result folder"):
        read_result(file.parent, brief=True)


@pytest.mark.parametrize("value", [float("nan"), float("-inf"), object()])
def test_a_row_that_is_no_json_is_refused_by_name(value):
    with pytest.raises(ValueError, match="Item q7 has a score that is no finite number"):
        Rows([{"id": "q7", "scores": {"x": value}}])
