"""Real rows that share an image or their examples, against a one-at-a-time `generate` loop."""

import json
import os
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import medgauge
from medgauge.benchmarks.imaging.vqa_rad import IMAGES, OFFICIAL_FILE
from medgauge.models.hf.engine import TransformersModel
from tests.speed.loaded import load, loading, plain, table_row
from tests.support import SMOL_LM, SMOL_VLM, read
from tests.support.harness_rows import MEDQA, lines_of, write_lines

FILMS, EXAM_ROWS, EXAMPLES = 20, 64, 5


def _ours(loaded, name, folder, **settings):
    """The rows of results.json, each request with its reply, and the seconds of `evaluate`."""
    asked, generate = [], TransformersModel.generate

    async def noted(model, request):
        asked.append((request, reply := await generate(model, request)))
        return reply

    output = Path(tempfile.mkdtemp(dir=folder))
    with loading(*loaded), patch.object(TransformersModel, "generate", noted):
        started = time.monotonic()
        medgauge.evaluate(name, datasets_path=folder, output_path=output, device="cpu", **settings)
        seconds = time.monotonic() - started
    return read(output / name / "results.json"), asked, seconds


def _chat(request):
    def content(parts):
        if not request.images:
            return "".join(parts)
        return [
            {"type": "text", "text": p}
            if isinstance(p, str)
            else {"type": "image", "image": p.load()}
            for p in parts
        ]

    return [{"role": turn.role, "content": content(turn.parts)} for turn in request.messages]


def _compare(work, target, name, folder, **settings):
    processor, model = loaded = load(settings["model_path"])
    _ours(loaded, name, folder, limit=1, **settings)  # It imports packages, as loading would.
    rows, asked, seconds = _ours(loaded, name, folder, **settings)
    chats = [_chat(request) for request, _ in asked]
    replies, plain_seconds = plain(processor, model, chats, settings["max_new_tokens"])
    texts = processor.batch_decode(replies, skip_special_tokens=True)
    assert (texts, len(asked)) == ([reply.text for _, reply in asked], len(rows))
    # Once on each side of the baseline, which evens out a drift in the machine's speed.
    seconds = (seconds + _ours(loaded, name, folder, **settings)[2]) / 2
    rates = len(rows) / seconds, len(rows) / plain_seconds
    return table_row(work, rows, *rates, "items", "one at a time", target)


def _films(data, folder):
    rows = [row for row in read(data / OFFICIAL_FILE) if row["phrase_type"].startswith("test_")]
    films = list(dict.fromkeys(row["image_name"] for row in rows))[:FILMS]
    (own := folder / "VQA_RAD").mkdir()
    (own / IMAGES).symlink_to(data / IMAGES)
    (own / OFFICIAL_FILE).write_text(json.dumps([r for r in rows if r["image_name"] in films]))
    work = f"SmolVLM, VQA-RAD's test questions about {FILMS} images"
    return _compare(work, 2, "VQA_RAD", folder, model_path=SMOL_VLM, max_new_tokens=16)


def _exam(data, folder):
    rows = lines_of(data)
    write_lines(folder / MEDQA, rows[:EXAM_ROWS])
    write_lines(examples := folder / "examples.jsonl", rows[-EXAMPLES:])
    settings = {"num_fewshot": EXAMPLES, "fewshot_from": examples, "max_new_tokens": 8}
    work = f"SmolLM2, MedQA with {EXAMPLES} examples"
    return _compare(work, 4, "MedQA_USMLE", folder, model_path=SMOL_LM, **settings)


def measure():
    if not (data := os.environ.get("MEDGAUGE_TEST_DATA")):
        yield "Shared images and examples, which need MEDGAUGE_TEST_DATA", "not run", "", ""
        return
    with tempfile.TemporaryDirectory() as folder:
        yield _exam(Path(data).absolute() / MEDQA, Path(folder))
        yield _films(Path(data).absolute() / "VQA_RAD", Path(folder))
