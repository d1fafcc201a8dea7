"""The transformers engine on a network of 7B shape, against plain length-sorted batches."""

import json
import tempfile
import time
from pathlib import Path

import torch
import transformers as hf

import medgauge
from tests.speed.loaded import (
    CHOOSE,
    EXPLAIN,
    chats_of,
    loading,
    made_up_questions,
    plain,
    table_row,
    timed_apart,
    tokens_of,
    with_loaded,
)
from tests.support import SMOL_LM, read

QWEN_7B = {
    **{"hidden_size": 3584, "intermediate_size": 18944, "num_hidden_layers": 28},
    **{"num_attention_heads": 28, "num_key_value_heads": 4, "vocab_size": 152064},
}
WRITING = ((4, 64, {}), (512, 256, {}), (512, 256, {"temperature": 0.7, "top_p": 0.9}))
"""The longest reply, the baseline's batch size, and how to sample."""
SCORED_AT_ONCE = 64
TARGET = 1.5


def _end_at_random(model, end, mean):
    """Random weights never stop, so a hash of the last token and its position ends each reply."""

    def hook(_, __, given, output):
        if given["input_ids"].shape[1] > 1:
            output.logits[..., end] = -1e4
            return
        mixed = given["input_ids"][:, -1] * 7919 + given["position_ids"][:, -1] * 104729
        ends = mixed % 1000003 * (mixed % 999983) % 1000033 % mean == 0
        output.logits[:, -1, end] = 1e4 * (2 * ends - 1)

    return model.register_forward_hook(hook, with_kwargs=True)


def _writing(tokenizer, model, items, settings):
    questions = made_up_questions(items, (4, 24), EXPLAIN)
    chats = chats_of(sorted(questions, key=lambda question: len(tokenizer.encode(question))))
    plain(tokenizer, model, chats[:8], 4, 8)
    for limit, size, sampling in WRITING:
        # Without `top_k=0` the library would draw from the fifty likeliest tokens only.
        theirs = sampling and sampling | {"top_k": 0}
        replies, plain_seconds = plain(tokenizer, model, chats, limit, size, **theirs)
        ours = settings | sampling | {"max_new_tokens": limit}
        rows, seconds = with_loaded(tokenizer, model, questions, **ours)
        rates = tokens_of(rows) / seconds, sum(map(len, replies)) / plain_seconds
        work = f"Random weights, up to {limit} tokens{', sampled' if sampling else ''}"
        yield table_row(work, rows, *rates, "tokens", f"in sorted batches of {size}", TARGET)


@torch.inference_mode()
def _plain_likelihoods(tokenizer, model, prompts):
    """One pass gives every letter's figure."""
    letters = [tokenizer.encode(f" {letter}")[0] for letter in "ABCD"]
    for start in range(0, len(prompts), SCORED_AT_ONCE):
        inputs = tokenizer(
            prompts[start : start + SCORED_AT_ONCE], padding=True, return_tensors="pt"
        )
        logits = model(**inputs.to(model.device), use_cache=False, logits_to_keep=1).logits
        logits[:, -1].float().log_softmax(-1)[:, letters].tolist()


def _likelihoods(tokenizer, model, items, settings):
    folder = Path(settings["model_path"])
    options = {"A": "heart", "B": "lung", "C": "liver", "D": "kidney"}
    lines = [
        json.dumps({"question": question, **options, "answer": "D"})
        for question in made_up_questions(items, (4, 24), CHOOSE)
    ]
    (table := folder / "cases.jsonl").write_text("\n".join(lines))
    asking = {"scoring": "loglikelihood", "chat_template": False, "output_path": folder / "out"}
    with loading(tokenizer, model):
        started = time.monotonic()
        medgauge.evaluate(table, **asking, **settings)
        seconds = time.monotonic() - started
    rows = read(folder / "out/cases/results.json")
    prompts = [row["prompt"] for row in sorted(rows, key=lambda row: row["tokens"]["prompt"])]
    _, plain_seconds = timed_apart(lambda: _plain_likelihoods(tokenizer, model, prompts))
    rates, how = (items / seconds, items / plain_seconds), f"in sorted batches of {SCORED_AT_ONCE}"
    return table_row("Random weights, log-likelihoods", rows, *rates, "items", how, TARGET)


def measure(shape=QWEN_7B, device="cuda:0", items=1024):
    """Random bfloat16 weights, whose replies change with the batch and are not compared.

    Each token ends a reply with a chance of 1 in 400. cuDNN's attention is off on both sides.
    """
    if device != "cpu" and not torch.cuda.is_available():
        yield f"Random weights on {device}", "not run", "", "torch sees no GPU"
        return
    torch.backends.cuda.enable_cudnn_sdp(False)
    tokenizer = hf.AutoTokenizer.from_pretrained(SMOL_LM)
    end, dtype = tokenizer.eos_token_id, "float32" if device == "cpu" else "bfloat16"
    config = hf.Qwen2Config(**shape, eos_token_id=end, pad_token_id=end)
    with torch.device(device):
        model = hf.AutoModelForCausalLM.from_config(config, dtype=getattr(torch, dtype)).eval()
    with tempfile.TemporaryDirectory() as folder:
        config.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        settings = {"model_path": folder, "device": device, "dtype": dtype}
        with _end_at_random(model, end, 400):
            yield from _writing(tokenizer, model, items, settings)
        yield _likelihoods(tokenizer, model, items, settings)
