"""Ways to run tiny checkpoints, and to see what went into them."""

import asyncio
import random
from collections import defaultdict

import PIL.Image

from medgauge.models.base import EngineOptions, ModelSpec
from medgauge.models.catalogue import family_of, open_model
from medgauge.models.hf import architectures
from medgauge.models.hf.engine import TransformersModel
from medgauge.models.hf.writing import sampling
from medgauge.utils.media import as_image
from medgauge.utils.types import Message, Request, Sampling, user


def noise(seed, size=(60, 40)):
    return PIL.Image.frombytes("RGB", size, random.Random(seed).randbytes(size[0] * size[1] * 3))


def picture(seed, size=(60, 40)):
    return as_image(noise(seed, size))


def write_items(folder, *, images=True, last_seed=3):
    """Three items of unequal length with 0, 1 and 2 images. `last_seed` draws the last image."""
    folder.mkdir()
    noise(1).save(folder / "a.png")
    noise(2, (40, 90)).save(folder / "b.png")
    noise(last_seed, (70, 70)).save(folder / "c.png")
    shown = ["", "a.png", "b.png;c.png"] if images else ["", "", ""]
    questions = ["Which of these four is the longest bone?", "Which side?", "What has changed?"]
    lines = [f"q{n},{questions[n]},w,x,y,z,A,{shown[n]}" for n in range(3)]
    (folder / "items.csv").write_text("\n".join(["id,question,A,B,C,D,answer,image", *lines]))
    return folder / "items.csv"


def watch(monkeypatch):
    """The logits of each step by the item's seed, and the size of each batch."""
    logits, batches = defaultdict(list), []
    choose, run_batch = sampling.choose, TransformersModel.run_batch

    def seen(drafts, scores):
        for draft, row in zip(drafts, scores, strict=True):
            logits[draft.request.sampling.seed].append(row.cpu().clone())
        return choose(drafts, scores)

    def counted(model, calls, *more, **named):
        batches.append(len(calls))
        run_batch(model, calls, *more, **named)

    monkeypatch.setattr(sampling, "choose", seen)
    monkeypatch.setattr(TransformersModel, "run_batch", counted)
    return logits, batches


def leave_to_the_library(monkeypatch):
    monkeypatch.setattr(architectures, "is_proven", lambda model: False)


def model_at(folder, name=None, **options):
    spec = ModelSpec(name, str(folder), options=EngineOptions(**{"device": "cpu", **options}))
    return open_model(spec, family_of(spec))


def request(*parts, **settings):
    """Of one user turn, or of whole messages."""
    messages = parts if isinstance(parts[0], Message) else (user(*parts),)
    return Request(messages, Sampling(**{"max_new_tokens": 6, **settings}))


def ask(model, *requests):
    """Each request's reply or error. They all wait while the model loads, so they form a batch."""

    async def run():
        try:
            return await asyncio.gather(*map(model.generate, requests), return_exceptions=True)
        finally:
            await model.close()

    return asyncio.run(run())


def prompt_of(model, asked):
    """The text that the model is given for a request."""
    model.load()
    inputs, _ = model.codec.encode([asked])
    return model.codec.tokenizer.decode(inputs["input_ids"][0])
