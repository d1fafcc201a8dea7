"""What every model is: one async method."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from medgauge.utils.errors import CallFailed
from medgauge.utils.types import Capability, JsonValue, Reply, Request

ModelFunction = Callable[[Request], str | Reply | Awaitable[str | Reply]]
Identity = Mapping[str, JsonValue]
"""It has at least `engine` and `model`."""


@dataclass(frozen=True)
class EngineOptions:
    """The settings that only some engines can honour, each named as its flag is."""

    dtype: str | None = None
    device: str | None = None
    batch_size: int | None = None
    max_pixels: int | None = None
    trust_remote_code: bool = False
    adapter: str | None = None
    tensor_parallel_size: int = 1
    gpu_memory_utilization: float | None = None
    max_model_len: int | None = None
    chat_template: bool | None = None
    engine_args: Mapping[str, Any] = field(default_factory=dict)
    extra_body: Mapping[str, JsonValue] = field(default_factory=dict)
    extra_headers: Mapping[str, str] = field(default_factory=dict, repr=False)


@dataclass(frozen=True)
class ModelSpec:
    """A model or a judge, as the user named it."""

    name: str | None
    path: str | None
    base_url: str | None = None
    api_key: str | None = field(default=None, repr=False)
    ambient_key: bool = True
    """Whether the provider's usual key variable may stand in for `api_key`."""
    key_flag: str = "--api_key"
    flag_form: str = "--{}"
    """How the user writes any other setting of this model, for messages."""
    concurrency: int | None = None
    timeout: float = 600.0
    options: EngineOptions = field(default_factory=EngineOptions)
    function: ModelFunction | None = None
    use_vllm: bool = False


@dataclass(frozen=True)
class Footprint:
    """The least memory that a loaded model takes."""

    devices: tuple[str, ...]
    """Over which it is spread: "cpu", or GPUs such as "cuda:0"."""
    size: int
    """In bytes, on all of them together."""


class Model(ABC):
    """Making one is cheap: weights load and connections open at the first `generate`."""

    identity: Identity
    """All that shapes a reply, other than the request, and no secret. Replies are keyed by it."""
    concurrency: int = 1
    """How many calls it wants in flight."""
    honours: Collection[str] = ()
    """The EngineOptions that it acts on. Giving it another is an error."""
    capabilities: Collection[Capability] = frozenset({"images"})
    """What it can do beyond text. It is sent no request that needs anything else."""
    holds_weights: bool = False
    """Whether it runs in this machine's memory, which also makes its greedy replies repeat."""
    plain_text: bool = False
    """Whether it continues a text, with no chat template. Each request is then one user turn."""
    answers_by_id: bool = False
    """Whether its replies exist already, so that no image is read and no reply saved."""
    remote_host: str | None = None
    """Where requests go, if they leave this machine."""

    def cannot_take(self, form: str, images: int) -> str | None:
        """Why it cannot answer a question of this form with so many images. Asked before a run."""
        return None

    def footprint(self) -> Footprint | None:
        """None if it takes none of this machine's memory, or cannot tell before it loads."""
        return None

    def most_tokens(self, limit: int) -> int:
        """That a request with this token limit can be billed for."""
        return limit

    def require_capabilities(self, request: Request) -> None:
        """For an engine's `generate`, which would else answer a request without a part of it."""
        if lacking := request.needs.difference(self.capabilities):
            raise CallFailed(f"this model does not support {' or '.join(sorted(lacking))}")

    @abstractmethod
    async def generate(self, request: Request) -> Reply:
        """Raises TransientError to be retried, CallFailed to fail one item, RunStopped for all."""

    async def close(self) -> None:  # noqa: B027
        """Free memory and connections."""
