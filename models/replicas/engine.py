"""Several copies of an engine on a Dask cluster, as one model."""

import asyncio
import copy
import importlib.util
import os
import pickle
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TypeVar, assert_never

import cloudpickle

from medgauge.models.base import Footprint, Identity, Model, ModelSpec
from medgauge.models.local.memory import CPU, devices_of
from medgauge.models.replicas.cluster import Cluster, ReplicaLost, connect, host_elsewhere
from medgauge.models.replicas.local_cluster import LocalWorkers
from medgauge.models.replicas.pool import Layout, Pool, require_same
from medgauge.models.replicas.process import Description
from medgauge.utils.blocking import run_to_end
from medgauge.utils.errors import RunStopped, SettingsError
from medgauge.utils.extras import require_extra
from medgauge.utils.media import BytesImage, Image
from medgauge.utils.types import Part, Reply, Request, ToolCall, ToolResult, Video, Volume

T = TypeVar("T")

ADDRESS = re.compile(r"(?:(tcp|tls)://)?((?:\[[0-9a-fA-F:]+\]|[\w.-]+):\d{1,5})/?")
SET_BY_DEVICE = ("dtype", "processor", "mm_processor_kwargs")
"""The parts of an identity in which a worker with a GPU may differ from a driver without."""


@dataclass(frozen=True)
class Placement:
    count: int
    scheduler: str | None
    say: Callable[[str], None]


class Replicas(Model):
    """Nothing is asked of a cluster until it is needed, so the privacy check comes first."""

    holds_weights = True

    def __init__(self, make: Callable[[ModelSpec], Model], spec: ModelSpec, where: Placement):
        self.where = where
        self.scheduler = where.scheduler and _address(where.scheduler)
        options = spec.options
        if self.scheduler:
            # The driver need not have the device that the workers have.
            self.single = make(replace(spec, options=replace(options, device=None)))
            self.environments: list[dict[str, str]] = [{}] * where.count
        else:
            require_extra("cryptography", "cluster", "--data_parallel_size")
            if not spec.use_vllm:  # The other engines spread over the GPUs that they are shown.
                spec = replace(spec, options=replace(options, tensor_parallel_size=1))
            self.single = make(spec)
            each = options.tensor_parallel_size * options.engine_args.get(
                "pipeline_parallel_size", 1
            )
            gpus = _visible_gpus() if self.single.holds_weights and options.device != "cpu" else []
            self.environments = _share_out(gpus, where.count, each, options.device)
        self.capabilities, self.plain_text = self.single.capabilities, self.single.plain_text
        # A function's identity cannot be worked out again elsewhere, so it travels with it.
        self.recipe = _pickled(
            partial(copy.copy, self.single) if spec.function else partial(make, spec)
        )
        self._running: tuple[Pool, asyncio.Task[None]] | None = None
        self._local: LocalWorkers | None = None

    @cached_property
    def remote_host(self) -> str | None:  # type: ignore[override]
        if not self.scheduler:
            return None
        return host_elsewhere(self.scheduler) or _ask(self.scheduler, Cluster.other_machine)

    @cached_property
    def description(self) -> Description:
        if not self.scheduler:
            return Description(self.single.identity, self.single.concurrency)
        return _ask(self.scheduler, self._describe)

    @property
    def identity(self) -> Identity:  # type: ignore[override]
        return self.description.identity

    @property
    def concurrency(self) -> int:  # type: ignore[override]
        """One more than each replica holds, so that its next call is ready to go."""
        return self.where.count * (self.description.concurrency + 1)

    def cannot_take(self, form: str, images: int) -> str | None:
        return self.single.cannot_take(form, images)

    def footprint(self) -> Footprint | None:
        if self.scheduler or not (each := self.single.footprint()):
            return None
        devices = each.devices if CPU in each.devices else devices_of("auto")
        return Footprint(devices, each.size * self.where.count)

    async def generate(self, request: Request) -> Reply:
        if self._running is None:
            layout = Layout(self.recipe, self.description, self.environments, self._usable)
            pool = Pool(layout, self.where.say)
            self._running = pool, asyncio.create_task(self._run(pool))
        pool, _ = self._running
        if any(not isinstance(part, str) for turn in request.messages for part in turn.parts):
            request = await asyncio.to_thread(_as_pixels, request)
        return await pool.generate(request)

    async def close(self) -> None:
        running, self._running = self._running, None
        if running is None:
            return
        pool, task = running
        pool.fail(RunStopped("The replicas were closed."))
        task.cancel()
        try:
            await asyncio.wait([task])
        finally:
            # With no await in it, no time limit can end this halfway.
            if self._local:
                self._local.kill()
                self._local = None

    async def _run(self, pool: Pool) -> None:
        try:
            address, security = self.scheduler, None
            if not address:
                self._local = LocalWorkers(self.where.count)
                address, security = await self._local.address(), self._local.security
            async with connect(address, security) as cluster:
                await pool.keep_running(cluster)
        except Exception as error:  # noqa: BLE001 - each caller raises it
            pool.fail(error)

    def _usable(self, worker: str) -> bool:
        """A run that was cleared as staying on this machine must stay, whoever joins later."""
        return bool(self.remote_host) or not host_elsewhere(worker)

    async def _describe(self, cluster: Cluster) -> Description:
        workers = await cluster.some_workers()
        if len(workers) < self.where.count:
            self.where.say(
                f"The cluster has {len(workers)} worker(s) for {self.where.count} replicas. "
                "The rest start as workers join."
            )
        found = await cluster.start(workers[0], self.recipe, {})
        theirs, ours = (
            {key: value for key, value in identity.items() if key not in SET_BY_DEVICE}
            for identity in (found.identity, self.single.identity)
        )
        require_same(workers[0], theirs, ours, "the one on this machine")
        return found


def _ask(scheduler: str, question: Callable[[Cluster], Awaitable[T]]) -> T:
    async def ask() -> T:
        async with connect(scheduler) as cluster:
            return await question(cluster)

    try:
        return run_to_end(ask())
    except RunStopped as error:
        raise SettingsError(str(error)) from error
    except ReplicaLost as error:
        raise SettingsError(f"A replica could not start: {error}. See the workers' logs.") from None


def _address(given: str) -> str:
    if not (match := ADDRESS.fullmatch(given)):
        raise SettingsError(f"--scheduler should look like tcp://host:8786 (it is {given!r}).")
    return f"{match[1] or 'tcp'}://{match[2]}"


def _visible_gpus() -> list[str]:
    if importlib.util.find_spec("torch") is None:
        return []
    import torch

    count = torch.cuda.device_count()
    named = os.environ.get("CUDA_VISIBLE_DEVICES")
    return named.split(",")[:count] if named else [str(gpu) for gpu in range(count)]


def _share_out(gpus: list[str], count: int, each: int, device: str | None) -> list[dict[str, str]]:
    if device and ":" in device:
        raise SettingsError(
            f"--device {device} would put every replica on one GPU. Use --cuda_visible_devices."
        )
    if not gpus and each == 1:
        return [{}] * count
    if len(gpus) < count * each:
        raise SettingsError(
            f"{count} replicas with {each} GPU(s) each need {count * each}, and this model can use "
            f"{len(gpus)}. Lower --data_parallel_size or --tensor_parallel_size."
        )
    shares = (gpus[n * each : (n + 1) * each] for n in range(count))
    return [{"CUDA_VISIBLE_DEVICES": ",".join(share)} for share in shares]


def _pickled(recipe: Callable[[], Model]) -> bytes:
    try:
        return bytes(cloudpickle.dumps(recipe))
    except (pickle.PicklingError, TypeError, ValueError, RuntimeError) as error:
        raise SettingsError(
            f"The model function cannot be copied to a replica ({error}). "
            "Make such objects inside it, at its first call."
        ) from error


def _as_pixels(request: Request) -> Request:
    """A path is of no use without a shared disk, and a name or a header may tell who it shows."""
    turns = [replace(turn, parts=tuple(map(_bare_part, turn.parts))) for turn in request.messages]
    return replace(request, messages=tuple(turns))


def _bare_part(part: Part) -> Part:
    match part:
        case Image():
            return _bare_image(part)
        case Volume():
            return replace(part, slices=tuple(map(_bare_image, part.slices)))
        case Video():
            return replace(part, frames=tuple(map(_bare_image, part.frames)))
        case str() | ToolCall() | ToolResult():
            return part
    assert_never(part)


def _bare_image(image: Image) -> Image:
    return BytesImage(image.encoded()[1])
