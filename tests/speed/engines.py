"""The transformers engine, through the whole of `evaluate`, against plain uses of the library."""

import transformers as hf

from tests.speed.loaded import (
    CHOOSE,
    DESCRIBE,
    EXPLAIN,
    chats_of,
    load,
    made_up_questions,
    picture,
    plain,
    table_row,
    timed_apart,
    tokens_of,
    with_loaded,
)
from tests.support import SMOL_LM, SMOL_VLM

THEIR_SETTINGS = (
    {"num_blocks": 96, "max_batch_tokens": 512},
    {"page_size": 32, "num_blocks": 600, "max_batch_tokens": 256},
)
"""With none, the library's continuous batching would take most of the machine's memory."""


def _on_cpu(work, path, questions, limit, target, every=1):
    """With `every`, the baseline answers only a sample, and the rates are of reply tokens."""
    processor, model = load(path)
    images, contents = path == SMOL_VLM, questions
    if images:
        contents = [
            [{"type": "image", "image": picture(n)}, {"type": "text", "text": question}]
            for n, question in enumerate(questions)
        ]
    plain(processor, model, chats_of(contents[:1]), 2)
    replies, plain_seconds = plain(processor, model, chats_of(contents[::every]), limit)
    settings = {"model_path": path, "device": "cpu", "max_new_tokens": limit}
    rows, seconds = with_loaded(processor, model, questions, images=images, **settings)
    texts = processor.batch_decode(replies, skip_special_tokens=True)
    assert [row["response"] for row in rows[::every]] == texts
    if every == 1:
        rates = len(rows) / seconds, len(rows) / plain_seconds
        return table_row(work, rows, *rates, "items", "one at a time", target)
    rates = tokens_of(rows) / seconds, sum(map(len, replies)) / plain_seconds
    return table_row(
        work, rows, *rates, "tokens", f"one at a time, on {len(replies)} of them", target
    )


def _beside_their_continuous_batching(questions, limit):
    tokenizer, model = load(SMOL_LM)
    settings = {"model_path": SMOL_LM, "device": "cpu", "max_new_tokens": limit}
    rows, seconds = with_loaded(tokenizer, model, questions, **settings)
    prompts = tokenizer.apply_chat_template(chats_of(questions), add_generation_prompt=True)
    greedy = hf.GenerationConfig(max_new_tokens=limit, eos_token_id=tokenizer.eos_token_id)

    def theirs(sizes):
        config = hf.ContinuousBatchingConfig(**sizes)
        done, took = timed_apart(lambda: model.generate_batch(prompts["input_ids"], greedy, config))
        replies = [each.generated_tokens for each in done.values()]
        texts = tokenizer.batch_decode(replies, skip_special_tokens=True)
        assert sorted(texts) == sorted(row["response"] for row in rows)
        return took

    rates = tokens_of(rows) / seconds, tokens_of(rows) / min(map(theirs, THEIR_SETTINGS))
    how = "in transformers' continuous batching"
    return table_row(f"SmolLM2, up to {limit} tokens", rows, *rates, "tokens", how, 1.3)


def measure():
    """Real weights in float32, loaded before either side's clock starts. Replies must be equal."""
    explain = made_up_questions(40, (2, 8), EXPLAIN)
    yield _on_cpu("SmolLM2, up to 200 tokens", SMOL_LM, explain, 200, 5, every=14)
    yield _beside_their_continuous_batching(explain, 40)
    choose = made_up_questions(12, (4, 20), CHOOSE)
    yield _on_cpu("SmolLM2, up to 4 tokens", SMOL_LM, choose, 4, 1)
    yield _on_cpu("SmolVLM, an image each", SMOL_VLM, made_up_questions(4, (0, 2), DESCRIBE), 16, 1)
