"""Checkpoints that transformers can run, on a CPU or on CUDA."""

import gc
import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from queue import Queue
from threading import Lock, Thread
from typing import Any, NamedTuple

import torch

from medgauge.models.base import Footprint, ModelSpec
from medgauge.models.families import Family, require_fit
from medgauge.models.hf import architectures, limits
from medgauge.models.hf.chat import Codec, Item, Prompt
from medgauge.models.hf.checks import check_limits, family_template
from medgauge.models.hf.loading import PLACEMENT_ARGS, Loader
from medgauge.models.hf.plain import choose_codec
from medgauge.models.hf.writing.drafts import Draft
from medgauge.models.local.batching import NO_LIMIT, BatchedModel, Call, failing_together
from medgauge.models.local.chats import shaping
from medgauge.models.local.checkpoints import find_checkpoint
from medgauge.models.local.generation import end_ids, ignored_settings, saved_settings
from medgauge.models.local.memory import devices_of, weight_bytes
from medgauge.models.local.replies import too_long
from medgauge.utils.errors import CallFailed, ImageError
from medgauge.utils.media import Image
from medgauge.utils.types import JsonValue, Reply

log = logging.getLogger(__name__)

OUT_OF_MEMORY = re.compile(r"out of memory|allocate memory|ALLOC_FAILED")


class Padded(NamedTuple):
    """A batch for the library's own loop."""

    inputs: Any
    prompts: list[Prompt]


Encoded = Padded | list[Item]
Ready = tuple[list[Call], Encoded | None]


class TransformersModel(BatchedModel):
    honours = (
        *("dtype", "device", "batch_size", "max_pixels", "max_model_len"),
        *("trust_remote_code", "adapter", "engine_args", "chat_template"),
    )

    def __init__(self, spec: ModelSpec, family: Family) -> None:
        super().__init__()
        self.family = family
        self.options = options = spec.options
        self.checkpoint = checkpoint = find_checkpoint(spec.path or "")
        require_fit(family, checkpoint.model_type, checkpoint.path)
        self.plain_text = options.chat_template is False
        self.template = None if self.plain_text else family_template(checkpoint, family)
        check_limits(checkpoint, options)
        self.loader = Loader(checkpoint, options)
        self.takes_images = checkpoint.takes_images
        seeing = family.media if self.takes_images else []
        self.capabilities = [*seeing, "logprobs", "loglikelihoods"]
        on_cpu = self.loader.device == "cpu"
        self.processor_args = {
            **family.processor_args,
            **(family.cpu_processor_args if on_cpu else {}),
            **({"max_pixels": options.max_pixels} if options.max_pixels else {}),
        }
        self.hardware = "cpu" if on_cpu else "gpu"
        self.running_rows = options.batch_size or limits.RUNNING_ROWS[self.hardware]
        usual = 4 * options.batch_size if options.batch_size else limits.CONCURRENCY[self.hardware]
        self.concurrency = spec.concurrency or usual
        self._set_limits(limits.BATCH[self.hardware])
        self._encoding = Lock()
        # -1 asks vLLM for the longest context that fits. Here no memory is set aside for it.
        self.max_model_len = max(options.max_model_len or 0, 0)
        optional = self.loader.shaping | {
            **({} if checkpoint.original_layout else self._read_without_weights()),
            "max_model_len": self.max_model_len,
            "plain_text": self.plain_text,
            "template": self.template,
            "template_args": family.template_args,
            "stop": family.stop,
        }
        self.identity = {
            "engine": "transformers",
            "model": checkpoint.path,
            "revision": checkpoint.fingerprint,
            "dtype": self.loader.dtype,
            "processor": self.processor_args,
            **shaping(family),
            **{name: value for name, value in optional.items() if value},
        }
        self.model: Any = None
        self.running: Any = None
        self.reader: Any = None

    def _read_without_weights(self) -> dict[str, JsonValue]:
        """Gives what sets its replies apart from those that an earlier release saved."""
        self.codec = self._codec(self.loader.processor)
        self.plain_text = self.codec.plain_text
        saved = saved_settings(self.checkpoint)
        return {
            "end_of_turn": self.codec.end_of_turn(end_ids(saved)),
            "generation_config_ignored": ignored_settings(saved, self.checkpoint),
        }

    def _codec(self, processor: Any) -> Codec:
        processor.chat_template = self.template or processor.chat_template
        asked = self.options.chat_template
        return choose_codec(
            self.checkpoint, processor, self.family, self.processor_args, chat_template=asked
        )

    def footprint(self) -> Footprint | None:
        arguments = self.options.engine_args
        if arguments.keys() & PLACEMENT_ARGS:  # The user has placed it, perhaps partly on disk.
            return None
        size = weight_bytes(self.checkpoint, self.loader.dtype, arguments)
        return Footprint(devices_of(self.loader.device), size)

    def load(self) -> None:
        from medgauge.models.hf.reading.reader import Reader
        from medgauge.models.hf.writing.running_batch import RunningBatch

        processor, self.model = self.loader.load()
        if self.checkpoint.original_layout:
            self.codec = self._codec(processor)
        self.stop_ids = self.codec.stop_ids(end_ids(self.model.generation_config.to_dict()))
        self.context = min(limits.positions(self.model), self.max_model_len or NO_LIMIT)
        self.running = RunningBatch(self.model)
        room = limits.cache_tokens(self.model)
        self.cache_budget = NO_LIMIT if self.options.batch_size else room
        if architectures.is_proven(self.model):
            sizes = limits.prefix_tokens(room), limits.PACKED[self.hardware]
            self.reader = Reader(self.model, *sizes, self._encode_images)
        self.pads = self.reader is None
        if self.hardware == "gpu":
            # cuDNN plans anew for each shape that it has not seen, and each step brings one.
            torch.backends.cuda.enable_cudnn_sdp(False)

    def unload(self) -> None:
        self.model = self.running = self.reader = None
        gc.collect()
        torch.cuda.empty_cache()

    def _set_limits(self, usual: limits.Limits) -> None:
        size = self.options.batch_size
        self.max_rows = size or usual.rows
        self.token_budget = NO_LIMIT if size else usual.tokens
        self.padding_budget = NO_LIMIT if size else usual.padding

    def serve(self) -> None:
        ready: Queue[Ready | None] = Queue(1)
        Thread(target=self._encode_ahead, args=[ready], name="encoder", daemon=True).start()
        while batch := ready.get():
            with failing_together(batch[0]):
                self.run_batch(*batch)
            while self._step() and ready.empty():
                pass

    def _encode_ahead(self, ready: Queue[Ready | None]) -> None:
        # Cross-attention would reach the blank images that pad a batch, so it must need none.
        apart = self.checkpoint.cross_attends
        while batch := self._next_batch():
            groups: dict[tuple[bool, int], list[Call]] = {}
            for call in batch:
                images = len(call.request.images) if apart else 0
                groups.setdefault((bool(call.request.continuations), images), []).append(call)
            for calls in groups.values():
                try:
                    encoded = self._encode(calls)
                except Exception:  # noqa: BLE001 - run_batch meets it again, and finds the item
                    encoded = None
                ready.put((calls, encoded))
        ready.put(None)

    def run_batch(
        self, calls: Sequence[Call], encoded: Encoded | None = None, *, whole: bool = False
    ) -> None:
        """A batch that fails is halved until the item at fault stands alone.

        Unless `whole`, rows that outlast their first token may be left in the running batch.
        """
        from jinja2 import TemplateError

        if not calls or self.closing.is_set():
            return None
        # Asked now, since a pass that fails makes the reader forget.
        crowded, remembered = False, bool(self.reader and self.reader.holds_memory)
        try:
            encoded = encoded or self._encode(calls, whole=whole)
            if isinstance(encoded, Padded):
                return self._write_whole(calls, *encoded)
            return (self._score if calls[0].request.continuations else self._write)(calls, encoded)
        except (ImageError, TemplateError, ValueError) as error:
            problem = f"{type(error).__name__}: {error}"
        except (MemoryError, RuntimeError) as error:
            if not _out_of_memory(error):
                raise
            problem = "out of memory, even alone. Lower --max_pixels, --slices or --max_image_num"
            crowded = remembered or bool(self.running.rows)
        # Outside the handler, the traceback no longer holds the batch's tensors.
        while crowded and self._step():
            pass
        if crowded:
            self.reader.forget()
        torch.cuda.empty_cache()
        if len(calls) == 1 and not crowded:
            return calls[0].answer(CallFailed(problem))
        left = [call for call in calls if not call.answered]
        self.run_batch(left[: len(left) // 2], whole=whole)
        return self.run_batch(left[len(left) // 2 :], whole=whole)

    def _fitting(self, calls: Sequence[Call], items: Sequence[Item]) -> list[tuple[Call, Item]]:
        for call, item in zip(calls, items, strict=True):
            # A continuation's last token is never read, so it takes no place.
            needed = max(map(len, item.endings)) - 1 if item.endings else 1
            if needed > self._room(item.prompt):
                call.answer(too_long(self.context, item.prompt.length))
        return [(call, item) for call, item in zip(calls, items, strict=True) if not call.answered]

    def _score(self, calls: Sequence[Call], items: Sequence[Item]) -> None:
        from medgauge.models.hf.scorer import score

        fitting = self._fitting(calls, items)
        for place, sums in score(self.model, self.reader, [item for _, item in fitting]):
            call, item = fitting[place]
            length, sizes, notes = item.prompt.length, item.prompt.image_sizes, item.prompt.notes
            call.answer(Reply("", "", "stop", length, 0, sizes, notes, loglikelihoods=sums))
            if self.closing.is_set():
                return

    def _room(self, prompt: Prompt) -> int:
        """How many tokens can follow it. A decoder's own first token takes one place."""
        if self.checkpoint.has_encoder:
            return self.context - 1 if prompt.length <= self.context else -1
        return self.context - prompt.length

    def _write(self, calls: Sequence[Call], items: Sequence[Item]) -> None:
        """Each prompt's logits give the first token, and the running batch does the rest."""
        from medgauge.models.hf.writing.running_batch import write_next

        fitting = self._fitting(calls, items)
        drafts = [self._draft(call, item.prompt, item.tokens) for call, item in fitting]
        while drafts and not self.running.has_room(drafts, self.running_rows, self.cache_budget):
            if not self._step() and self.closing.is_set():
                return
        begun = []
        for readings in self.reader.passes([item for _, item in fitting]):
            logits = torch.cat([reading.logits for reading in readings.values()])
            write_next([drafts[place] for place in readings], logits)
            begun += [(drafts[n], reading) for n, reading in readings.items() if not drafts[n].done]
            if self.closing.is_set():
                return
        # Only now, since a batch that fails is tried again from its start.
        if begun:
            with self._rescuing():
                self.running.add(begun)

    def _write_whole(self, calls: Sequence[Call], inputs: Any, prompts: Sequence[Prompt]) -> None:
        from medgauge.models.hf.network import decoder_start
        from medgauge.models.hf.writing.whole_batch import write_whole

        if min(map(self._room, prompts)) < 1:
            return self.run_batch(self._without_overlong(calls, prompts), whole=True)
        drafts = []
        for call, prompt, row in zip(calls, prompts, inputs["input_ids"].tolist(), strict=True):
            apart = self.checkpoint.has_encoder
            earlier = [decoder_start(self.model)] if apart else row[-prompt.length :]
            drafts.append(self._draft(call, prompt, earlier))
        wanted = max(draft.limit for draft in drafts)
        steps = min(wanted, limits.shared_steps(self.model, [prompt.length for prompt in prompts]))
        if steps:
            pad = self.codec.tokenizer.pad_token_id
            tokens = {"eos_token_id": sorted(self.stop_ids), "pad_token_id": pad}
            write_whole(self.model, inputs, drafts, self.closing, max_new_tokens=steps, **tokens)
        for call in calls:
            if call.answered or self.closing.is_set():
                continue
            if steps < wanted:
                self.run_batch([call], whole=True)
            else:
                call.answer(CallFailed("the checkpoint's own code ended the reply early"))
        return None

    def _draft(self, call: Call, prompt: Prompt, earlier: Sequence[int]) -> Draft:
        limit = min(call.request.sampling.max_new_tokens, self._room(prompt))
        return Draft(call, prompt, earlier, limit, self.codec, self.stop_ids)

    def _step(self) -> bool:
        """Whether the running batch has more to do."""
        if self.running.rows and not self.closing.is_set():
            with self._rescuing():
                self.running.step()
        return bool(self.running.rows) and not self.closing.is_set()

    @contextmanager
    def _rescuing(self) -> Iterator[None]:
        """When the running batch finds no memory, its calls start again in whole batches."""
        try:
            yield
        except Exception as error:  # noqa: BLE001 - each caller raises it
            if not _out_of_memory(error):
                for call in self.running.clear():
                    call.answer(error)
                return
        else:
            return
        self.running_rows = max(1, len(self.running.rows) // 2)
        log.info("Out of memory. From now on, %d replies are written at once.", self.running_rows)
        calls = self.running.clear()
        self.reader.forget()
        size = min(self.running_rows, self.max_rows)
        with failing_together(calls):
            for start in range(0, len(calls), size):
                self.run_batch(calls[start : start + size], whole=True)

    def _encode(self, calls: Sequence[Call], *, whole: bool = False) -> Encoded:
        requests = [call.request for call in calls]
        try:
            with self._encoding:  # A tokenizer keeps its padding as state.
                if requests[0].continuations:
                    return [self.codec.encode_choices(request) for request in requests]
                if whole or self.reader is None:
                    return Padded(*self.codec.encode(requests))
                return [self.codec.encode_alone(request) for request in requests]
        except (RuntimeError, ArithmeticError) as error:
            raise ValueError(f"the processor cannot take this item ({error})") from error

    def _encode_images(self, images: Sequence[Image]) -> Any:
        with self._encoding:
            return self.codec.encode_images(images)

    def _without_overlong(self, calls: Sequence[Call], prompts: Sequence[Prompt]) -> list[Call]:
        for call, prompt in zip(calls, prompts, strict=True):
            if self._room(prompt) < 1:
                call.answer(too_long(self.context, prompt.length))
        return [call for call in calls if not call.answered]


def _out_of_memory(error: Exception) -> bool:
    named = isinstance(error, (MemoryError, torch.OutOfMemoryError))
    return named or (isinstance(error, RuntimeError) and bool(OUT_OF_MEMORY.search(str(error))))
