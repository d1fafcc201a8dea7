"""The local engines, through the whole of `evaluate`, against plain uses of their libraries."""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import patch

import medgauge
from tests.support import ROOT, SMOL_LM, SMOL_VLM, read

QWEN_7B = {
    **{"hidden_size": 3584, "intermediate_size": 18944, "num_hidden_layers": 28},
    **{"num_attention_heads": 28, "num_key_value_heads": 4, "vocab_size": 152064},
}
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


def _questions(count, sentences, ask):
    rng = random.Random(0)
    return [
        f"Patient {n} is {rng.randint(20, 90)} years old. "
        + " ".join([*rng.choices(FINDINGS, k=rng.randint(*sentences)), ask])
        for n in range(count)
    ]


def _picture(number):
    import PIL.Image

    return PIL.Image.frombytes("RGB", (2, 2), random.Random(number).randbytes(12)).resize(
        (800, 600)
    )


def _evaluate(questions, *, images=False, **settings):
    """The rows of results.json in the questions' order, and the seconds that `evaluate` took."""
    with tempfile.TemporaryDirectory() as name:
        folder, lines = Path(name), []
        for number, question in enumerate(questions):
            row = {"id": str(number), "question": question, "answer": "kidney"}
            if images:
                row["image"] = f"{number}.png"
                _picture(number).save(folder / row["image"])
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


def _with_loaded(processor, model, questions, **settings):
    from medgauge.models.hf.loading import Loader

    with patch.object(Loader, "load", return_value=(processor, model)):
        # The first run imports packages, which belongs to loading.
        _evaluate(questions[:2], **settings | {"max_new_tokens": 1, "images": False})
        return _evaluate(questions, **settings)


def _plain(processor, model, contents, limit, rows=1):
    """Each reply's tokens, and the seconds taken by `generate` on `rows` prompts at a time."""
    tokenizer = getattr(processor, "tokenizer", processor)
    tokenizer.padding_side = "left"
    end, replies = model.generation_config.eos_token_id, []

    def run():
        for start in range(0, len(contents), rows):
            inputs = processor.apply_chat_template(
                [[{"role": "user", "content": each}] for each in contents[start : start + rows]],
                add_generation_prompt=True,
                tokenize=True,
                return_dict=True,
                return_tensors="pt",
                **({"padding": True} if tokenizer is processor else {}),
            ).to(model.device)
            output = model.generate(**inputs, do_sample=False, max_new_tokens=limit)
            for tokens in output[:, inputs["input_ids"].shape[1] :].tolist():
                replies.append(tokens[: tokens.index(end)] if end in tokens else tokens)

    started = time.monotonic()
    # OpenMP's workers end with this thread. Left idle, they would slow the other side's.
    with ThreadPoolExecutor(1) as thread:
        thread.submit(run).result()
    return replies, time.monotonic() - started


def load(path):
    import transformers as hf

    if path == SMOL_LM:
        processor, kind = hf.AutoTokenizer.from_pretrained(path), hf.AutoModelForCausalLM
    else:
        processor = hf.AutoProcessor.from_pretrained(path, do_image_splitting=False)
        kind = hf.AutoModelForImageTextToText
    with ThreadPoolExecutor(1) as thread:
        return processor, thread.submit(kind.from_pretrained, path, dtype="float32").result()


def _tokens(rows, kind="completion"):
    return sum(row["tokens"][kind] for row in rows)


def _row(work, rows, ours, baseline, unit, how):
    means = [round(_tokens(rows, kind) / len(rows)) for kind in ("prompt", "completion")]
    return (
        f"{work}: {len(rows)} items, mean prompt {means[0]} and reply {means[1]} tokens",
        f"{ours:.3g} {unit}/s",
        f"{baseline:.3g} {unit}/s {how}",
        f"{ours / baseline:.2f} x",
    )


def _on_cpu(work, path, questions, limit, every=1):
    """With `every`, the baseline answers only a sample, and the rates are of reply tokens."""
    processor, model = load(path)
    images, contents = path == SMOL_VLM, questions
    if images:
        contents = [
            [{"type": "image", "image": _picture(n)}, {"type": "text", "text": question}]
            for n, question in enumerate(questions)
        ]
    _plain(processor, model, contents[:1], 2)
    replies, plain_seconds = _plain(processor, model, contents[::every], limit)
    settings = {"model_path": path, "device": "cpu", "max_new_tokens": limit}
    rows, seconds = _with_loaded(processor, model, questions, images=images, **settings)
    texts = processor.batch_decode(replies, skip_special_tokens=True)
    assert [row["response"] for row in rows[::every]] == texts
    if every == 1:
        rates = len(rows) / seconds, len(rows) / plain_seconds
        return _row(work, rows, *rates, "items", "one at a time")
    rates = _tokens(rows) / seconds, sum(map(len, replies)) / plain_seconds
    return _row(work, rows, *rates, "tokens", f"one at a time, on {len(replies)} of them")


def measure() -> list[tuple[str, str, str, str]]:
    """Real weights in float32, loaded before either side's clock starts. Replies must be equal."""
    return [
        _on_cpu("SmolLM2, up to 200 tokens", SMOL_LM, _questions(40, (2, 8), EXPLAIN), 200, 14),
        _on_cpu("SmolLM2, up to 4 tokens", SMOL_LM, _questions(12, (4, 20), CHOOSE), 4),
        _on_cpu("SmolVLM, an image each", SMOL_VLM, _questions(4, (0, 2), DESCRIBE), 16),
    ]


def _end_at_random(model, end, mean):
    """Random weights never stop, so a hash of the last token and its position ends each reply."""

    def hook(_, __, given, output):
        mixed = given["input_ids"][:, -1] * 7919 + given["position_ids"][:, -1] * 104729
        ends = mixed % 1000003 * (mixed % 999983) % 1000033 % mean == 0
        output.logits[:, -1, end] = 1e4 * (2 * ends - 1)

    model.register_forward_hook(hook, with_kwargs=True)


def measure_gpu(shape=QWEN_7B, device="cuda:0", items=1024) -> list[tuple[str, str, str, str]]:
    """Random bfloat16 weights, whose replies change with the batch and are not compared.

    Each token ends a reply with a chance of 1 in 400. cuDNN's attention is off on both sides.
    """
    import torch
    import transformers as hf

    if device != "cpu" and not torch.cuda.is_available():
        return [(f"Random weights on {device}", "not run", "", "torch sees no GPU")]
    torch.backends.cuda.enable_cudnn_sdp(False)
    tokenizer = hf.AutoTokenizer.from_pretrained(SMOL_LM)
    end, dtype = tokenizer.eos_token_id, "float32" if device == "cpu" else "bfloat16"
    config = hf.Qwen2Config(**shape, eos_token_id=end, pad_token_id=end)
    with torch.device(device):
        model = hf.AutoModelForCausalLM.from_config(config, dtype=getattr(torch, dtype)).eval()
    _end_at_random(model, end, 400)
    questions, results = _questions(items, (4, 24), EXPLAIN), []
    by_length = sorted(questions, key=lambda question: len(tokenizer.encode(question)))
    _plain(tokenizer, model, by_length[:8], 4, 8)
    for limit, size in ((4, 64), (512, 256)):
        replies, plain_seconds = _plain(tokenizer, model, by_length, limit, size)
        with tempfile.TemporaryDirectory() as folder:
            config.save_pretrained(folder)
            settings = {"model_path": folder, "device": device, "dtype": dtype}
            rows, seconds = _with_loaded(
                tokenizer, model, questions, max_new_tokens=limit, **settings
            )
        rates = _tokens(rows) / seconds, sum(map(len, replies)) / plain_seconds
        work = f"Random weights on {device}, up to {limit} tokens"
        results.append(_row(work, rows, *rates, "tokens", f"in sorted batches of {size}"))
    return results


def _vllm_ours(questions, limit):
    """From the engine's being up to its being told to close."""
    from medgauge.models.vllm.engine import VllmModel

    start, close, times = VllmModel._load, VllmModel.close, []

    def timed_load(model):
        engine = start(model)
        times.append(time.monotonic())
        return engine

    async def timed_close(model):
        times.append(time.monotonic())
        await close(model)

    settings = {"model_path": SMOL_LM, "use_vllm": True, "dtype": "float32", "max_model_len": 2048}
    with patch.multiple(VllmModel, _load=timed_load, close=timed_close):
        rows, _ = _evaluate(questions, max_new_tokens=limit, **settings)
    return rows, times[1] - times[0]


def _vllm_bare(questions, limit):
    import torch
    from vllm import LLM, SamplingParams

    options = {
        "enforce_eager": not torch.cuda.is_available(),
        "distributed_executor_backend": "uni",
    }
    engine = LLM(SMOL_LM, dtype="float32", max_model_len=2048, **options)
    chats = [[{"role": "user", "content": question}] for question in questions]
    started = time.monotonic()
    outputs = engine.chat(chats, SamplingParams(temperature=0, max_tokens=limit), use_tqdm=False)
    return [output.outputs[0].text for output in outputs], time.monotonic() - started


def measure_vllm(items=64, limit=32) -> list[tuple[str, str, str, str]]:
    """Each side in a process of MEDGAUGE_VLLM_PYTHON, timed from when its engine is up."""
    from medgauge.models.vllm.arguments import ENVIRONMENT

    python = os.environ.get("MEDGAUGE_VLLM_PYTHON", sys.executable)
    small = {"VLLM_CPU_KVCACHE_SPACE": "1", "VLLM_CPU_OMP_THREADS_BIND": "nobind"}

    def run(side):
        with tempfile.NamedTemporaryFile() as file:
            command = [python, "-m", __spec__.name, side, str(items), str(limit), file.name]
            environment = small | os.environ | ENVIRONMENT
            subprocess.run(command, cwd=ROOT, env=environment, stdout=sys.stderr, check=True)
            return read(file.name)

    (rows, seconds), (texts, bare_seconds) = run("ours"), run("bare")
    same = sum(row["response"] == text for row, text in zip(rows, texts, strict=True))
    # vLLM's rounding depends on what shares a step.
    assert same >= 0.9 * items
    how = f"in one LLM.chat, {same} replies equal"
    return [_row("vLLM, SmolLM2", rows, items / seconds, items / bare_seconds, "items", how)]


if __name__ == "__main__":
    side, items, limit, path = sys.argv[1:]
    work = {"ours": _vllm_ours, "bare": _vllm_bare}[side]
    Path(path).write_text(json.dumps(work(_questions(int(items), (2, 8), EXPLAIN), int(limit))))
