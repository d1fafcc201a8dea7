"""Checkpoints that vLLM can run. It keeps the weights in child processes, and does the batching."""

import asyncio
import multiprocessing
import re
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from functools import cache
from threading import Thread
from typing import Any

from medgauge.models.base import Footprint, Model, ModelSpec
from medgauge.models.families import Family, require_fit
from medgauge.models.hf.plain import choose_codec
from medgauge.models.local.chats import shaping
from medgauge.models.local.checkpoints import find_checkpoint
from medgauge.models.local.generation import end_ids, saved_settings
from medgauge.models.local.memory import CPU, devices_of, weight_bytes
from medgauge.models.local.plain_text import plain_text_mark
from medgauge.models.local.processors import read_processor
from medgauge.models.local.replies import too_long
from medgauge.models.local.videos import with_video_sizes
from medgauge.models.vllm.arguments import (
    check_arguments,
    engine_arguments,
    expected_dtype,
    shaping_arguments,
)
from medgauge.models.vllm.asking import Asker
from medgauge.utils.errors import CallFailed, RunStopped, SettingsError
from medgauge.utils.types import Reply, Request

DEFAULT_ROWS = 256
USUAL_SHARE = 0.9
"""Of each GPU, which vLLM takes unless it is told otherwise."""
OVERLONG = re.compile(r"maximum model length|context length")
START_HINT = (
    "If memory ran out, lower --max_model_len. "
    "A script that calls evaluate must do so under `if __name__ == '__main__'`."
)


class VllmModel(Model):
    honours = (
        "dtype",
        "batch_size",
        "max_pixels",
        "trust_remote_code",
        "tensor_parallel_size",
        "gpu_memory_utilization",
        "max_model_len",
        "engine_args",
        "chat_template",
    )
    holds_weights = True

    def __init__(self, spec: ModelSpec, family: Family) -> None:
        check_arguments(spec.options.engine_args)
        self.family, self._max_pixels = family, spec.options.max_pixels
        self.checkpoint = checkpoint = find_checkpoint(spec.path or "")
        require_fit(family, checkpoint.model_type, checkpoint.path)
        if checkpoint.original_layout:
            raise SettingsError(
                f"{checkpoint.path} is in its authors' own layout. Leave out --use_vllm, or use "
                "a copy in transformers' layout, usually named -hf."
            )
        if checkpoint.has_encoder:
            raise SettingsError(
                f"{checkpoint.path} is an encoder-decoder model. Leave out --use_vllm."
            )
        self.takes_images = checkpoint.takes_images
        seeing = family.media if self.takes_images else []
        self.capabilities = [*seeing, "logprobs", "loglikelihoods"]
        self.arguments = engine_arguments(self.checkpoint, family, spec.options)
        self.concurrency = spec.concurrency or 2 * self.arguments.get("max_num_seqs", DEFAULT_ROWS)
        processor = read_processor(checkpoint, trust_remote_code=spec.options.trust_remote_code)
        processor.chat_template = family.template or processor.chat_template
        asked = spec.options.chat_template
        self.codec = choose_codec(checkpoint, processor, family, {}, chat_template=asked)
        self.plain_text = self.codec.plain_text
        configured = end_ids(saved_settings(checkpoint))
        self._stop_ids = sorted(self.codec.stop_ids(configured))
        chat = {
            "template": family.template,
            "args": family.template_args,
            "stop": family.stop,
            "end_of_turn": self.codec.end_of_turn(configured),
        }
        self.identity = {
            "engine": "vllm",
            "model": self.checkpoint.path,
            "revision": self.checkpoint.fingerprint,
            **shaping_arguments(self.arguments),
            "dtype": expected_dtype(checkpoint, self.arguments["dtype"]),
            "chat": {name: value for name, value in chat.items() if value} | shaping(family),
            **plain_text_mark(self),
        }
        self._started: Future[Any] | None = None
        self._others: list[Any] = []
        self._processes: list[Any] | None = None
        self._seen_size = cache(self._resized)

    def footprint(self) -> Footprint:
        """On GPUs it takes its share of each, however small the weights are."""
        import torch

        given = self.arguments
        count = given["tensor_parallel_size"] * given.get("pipeline_parallel_size", 1)
        if not (gpus := devices_of("auto")[:count]):
            dtype = str(self.identity["dtype"])
            return Footprint((CPU,), weight_bytes(self.checkpoint, dtype, given))
        whole = sum(torch.cuda.get_device_properties(gpu).total_memory for gpu in gpus)
        return Footprint(gpus, int(whole * given.get("gpu_memory_utilization", USUAL_SHARE)))

    async def generate(self, request: Request) -> Reply:
        self.require_capabilities(request)
        engine = await self._engine()
        from jinja2 import TemplateError
        from vllm.exceptions import VLLMValidationError
        from vllm.v1.engine.exceptions import EngineDeadError, EngineGenerateError

        request, notes = self.codec.shaped(request)
        sizes = await asyncio.to_thread(self._sizes, request)
        asker = Asker(engine, self.codec, self.family, self._stop_ids, self._max_pixels)
        try:
            reply = await (asker.score if request.continuations else asker.write)(request)
        except (EngineDeadError, EngineGenerateError) as error:
            if engine.errored:
                raise RunStopped("vLLM's engine died. Its log above gives the cause.") from error
            raise CallFailed(f"vLLM failed: {error.__cause__!r}") from error
        except (VLLMValidationError, ValueError, TemplateError) as error:
            if not OVERLONG.search(str(error)):
                raise CallFailed(f"vLLM refused the request: {error}") from error
            return too_long(engine.model_config.max_model_len)
        dtype = str(engine.model_config.dtype).removeprefix("torch.")
        if dtype != self.identity["dtype"]:
            notes.append(f"vLLM chose {dtype}, and not {self.identity['dtype']}")
        return replace(reply, image_sizes=sizes, notes=[*notes, *reply.notes])

    def _sizes(self, request: Request) -> Sequence[Sequence[int]]:
        """At which the model sees the images, where that is known."""
        images = getattr(self.codec.processor, "image_processor", None)
        measured = request.images if hasattr(images, "merge_size") else []
        sizes = [self._seen_size(image.size()) for image in measured]
        return with_video_sizes(request, sizes, self.codec.processor, self._max_pixels)

    def _resized(self, size: tuple[int, int]) -> tuple[int, int]:
        """A Qwen-style model points in the resized image, whose size vLLM does not tell."""
        import PIL.Image

        images, blank = self.codec.processor.image_processor, PIL.Image.new("RGB", size)
        try:
            resized = images(blank, **self.arguments.get("mm_processor_kwargs", {}))
        except ValueError as error:
            raise CallFailed(f"the processor cannot take this image ({error})") from error
        ((_, rows, columns),) = resized["image_grid_thw"]
        return int(columns) * images.patch_size, int(rows) * images.patch_size

    async def _engine(self) -> Any:
        if self._started is None:
            self._others, self._processes = multiprocessing.active_children(), None
            self._started = Future()
            self._started.set_running_or_notify_cancel()
            # Unlike a pool's thread, this one does not hold up an interrupted run.
            Thread(target=self._start, args=[self._started], daemon=True).start()
        return await asyncio.wrap_future(self._started)

    def _start(self, started: Future[Any]) -> None:
        try:
            engine = self._load()
        except Exception as error:  # noqa: BLE001 - each caller raises it
            hint = f" {START_HINT}" if isinstance(error, RuntimeError) else ""
            problem = f"vLLM could not load {self.checkpoint.path}: {error}{hint}"
            started.set_exception(RunStopped(problem))
        else:
            started.set_result(engine)
            if self._started is not started:  # It was closed while it loaded.
                engine.shutdown()

    def _load(self) -> Any:
        from vllm.engine.arg_utils import AsyncEngineArgs
        from vllm.v1.engine.async_llm import AsyncLLM

        engine = AsyncLLM.from_engine_args(AsyncEngineArgs(**self.arguments))
        self._processes = _started_since(self._others)
        return engine

    async def close(self) -> None:
        """It never awaits, so no time limit can end it halfway."""
        started, self._started = self._started, None
        if started is None:
            return
        import psutil

        processes = self._processes or _started_since(self._others)
        try:
            if started.done() and not started.exception():
                started.result().shutdown()
        finally:
            # Workers can outlive vLLM's own shutdown, and they hold the GPU's memory.
            for process in processes:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            psutil.wait_procs(processes, timeout=10)


def _started_since(others: list[Any]) -> list[Any]:
    """This process's new children, and theirs."""
    import psutil

    processes = []
    for child in multiprocessing.active_children():
        if child not in others:
            with suppress(psutil.NoSuchProcess):
                process = psutil.Process(child.pid)
                processes += [process, *process.children(recursive=True)]
    return processes
