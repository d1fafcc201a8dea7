"""Both sides of a local engine's measurement, on weights that were loaded beforehand."""

import json
import random
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import patch

import medgauge
from tests.support import SMOL_LM, read

FINDINGS = (
    "The pain began three days ago and is worse at night.",
    "There is a dry cough, with a mild fever in the evenings.",
    "Blood pressure is 150/95 mm Hg, and the pulse is 104 a minute.",
    "Both ankles are swollen, and climbing stairs has become hard.",
    "The patient takes metformin, and smoked for twenty years.",
    "A blood count shows anaemia, and the creatinine is raised.",
    "There has been some loss of weight, though the appetite is good.",
    "The abdomen is soft, with tenderness below the right ribs.",
)
EXPLAIN = "Explain the likely causes, and what should be done next."
CHOOSE = "Which organ is at fault: heart, lung, liver or kidney? Answer with one word."
DESCRIBE = "What colour is most of this image?"


def made_up_questions(count, sentences, ask):
    rng = random.Random(0)
    return [
        f"Patient {n} is {rng.randint(20, 90)} years old. "
        + " ".join([*rng.choices(FINDINGS, k=rng.randint(*sentences)), ask])
        for n in range(count)
    ]


def picture(number):
    import PIL.Image

    return PIL.Image.frombytes("RGB", (2, 2), random.Random(number).randbytes(12)).resize(
        (800, 600)
    )


def evaluate_questions(questions, *, images=False, **settings):
    """The rows of results.json in the questions' order, and the seconds that `evaluate` took."""
    with tempfile.TemporaryDirectory() as name:
        folder, lines = Path(name), []
        for number, question in enumerate(questions):
            row = {"id": str(number), "question": question, "answer": "kidney"}
            if images:
                row["image"] = f"{number}.png"
                picture(number).save(folder / row["image"])
            lines.append(json.dumps(row) + "\n")
        (table := folder / "cases.jsonl").write_text("".join(lines))
        (prompts := folder / "prompts.yaml").write_text('open: "{question}"\n')
        started = time.monotonic()
        medgauge.evaluate(table, prompts=prompts, output_path=folder / "out", **settings)
        seconds = time.monotonic() - started
        rows = sorted(read(folder / "out/cases/results.json"), key=lambda row: int(row["id"]))
    assert [row["prompt"].removeprefix("<image>\n") for row in rows] == questions
    assert all(row["finish"] in ("stop", "length") for row in rows)
    return rows, seconds


def loading(processor, model):
    from medgauge.models.hf.loading import Loader

    return patch.object(Loader, "load", return_value=(processor, model))


def with_loaded(processor, model, questions, **settings):
    with loading(processor, model):
        # The first run imports packages, which belongs to loading.
        evaluate_questions(questions[:2], **settings | {"max_new_tokens": 1, "images": False})
        return evaluate_questions(questions, **settings)


def timed_apart(work):
    """Its result and its seconds."""
    started = time.monotonic()
    # OpenMP's workers end with this thread. Left idle, they would slow the other side's.
    with ThreadPoolExecutor(1) as thread:
        result = thread.submit(work).result()
    return result, time.monotonic() - started


def chats_of(contents):
    return [[{"role": "user", "content": each}] for each in contents]


def plain(processor, model, chats, limit, rows=1, **sampling):
    """Each reply's tokens, and the seconds taken by `generate` on `rows` prompts at a time."""
    tokenizer = getattr(processor, "tokenizer", processor)
    tokenizer.padding_side = "left"
    end = model.generation_config.eos_token_id

    def replies():
        for start in range(0, len(chats), rows):
            inputs = processor.apply_chat_template(
                chats[start : start + rows],
                add_generation_prompt=True,
                tokenize=True,
                return_dict=True,
                return_tensors="pt",
                **({"padding": True} if tokenizer is processor else {}),
            ).to(model.device)
            output = model.generate(
                **inputs, do_sample=bool(sampling), max_new_tokens=limit, **sampling
            )
            for tokens in output[:, inputs["input_ids"].shape[1] :].tolist():
                yield tokens[: tokens.index(end)] if end in tokens else tokens

    return timed_apart(lambda: list(replies()))


def load(path):
    import transformers as hf

    if path == SMOL_LM:
        processor, kind = hf.AutoTokenizer.from_pretrained(path), hf.AutoModelForCausalLM
    else:
        processor = hf.AutoProcessor.from_pretrained(path, do_image_splitting=False)
        kind = hf.AutoModelForImageTextToText
    return processor, timed_apart(lambda: kind.from_pretrained(path, dtype="float32"))[0]


def tokens_of(rows, kind="completion"):
    return sum(row["tokens"][kind] for row in rows)


def table_row(work, rows, ours, baseline, unit, how, target):
    means = [round(tokens_of(rows, kind) / len(rows)) for kind in ("prompt", "completion")]
    verdict = "met" if ours >= target * baseline else "missed"
    return (
        f"{work}: {len(rows)} items, mean prompt {means[0]} and reply {means[1]} tokens",
        f"{ours:.3g} {unit}/s",
        f"{baseline:.3g} {unit}/s {how}",
        f"{ours / baseline:.2f} x (target {target:g}: {verdict})",
    )
