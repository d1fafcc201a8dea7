"""The one list of settings, which gives the flags, the YAML keys and `evaluate`'s arguments.

A group's docstring is its heading in --help, and a field's docstring is its help text. The options
of a kind of benchmark are not here, but with that kind.
"""

import json
import os
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, SecretStr

from medgauge.utils.types import Json
from medgauge.utils.types.records import JUDGE
from medgauge.utils.types.values import Amount, Count, Names, Positive

OTHER_SPELLINGS = {"judge_gpt_model": "judge_model", "openai_api_key": "api_key"}
SECRETS = ("api_key", "judge_api_key", "extra_headers", "roles")
"""Settings whose values no message shows."""


def setting_name(typed: str) -> str:
    name = "_".join(typed.lstrip("-").lower().replace("-", " ").split())
    return OTHER_SPELLINGS.get(name, name)


def _json(value: object) -> object:
    try:
        return json.loads(value) if isinstance(value, str) else value
    except ValueError:
        raise ValueError('should be a JSON object, such as \'{"name": "value"}\'') from None


def _text(value: object) -> object:
    return str(value) if isinstance(value, os.PathLike) else value


def _lower(value: object) -> object:
    return value.lower() if isinstance(value, str) else value


JsonObject = Annotated[Json, BeforeValidator(_json)]
Headers = Annotated[dict[str, str], BeforeValidator(_json)]
PathText = Annotated[str, BeforeValidator(_text)]
JudgeType = Annotated[
    Literal["openai", "azure", "claude", "deepseek", "gemini", "local"], BeforeValidator(_lower)
]


class _Group(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        protected_namespaces=(),
        use_attribute_docstrings=True,
        hide_input_in_errors=True,
        defer_build=True,
    )


class Data(_Group):
    """Data and output"""

    eval_datasets: Names = ()
    """Benchmark names, or paths of your own tables or loaders, joined by commas."""
    datasets_path: PathText | None = None
    """hf (the default), demo, or a folder that holds a folder for each benchmark."""
    output_path: PathText = "eval_results/{}"
    """Where results go; {} becomes the model's short name."""
    limit: Count | None = None
    """Run a seeded random N items. A larger N contains the smaller."""
    ids: Names = ()
    """Run only these items."""
    skip_missing: bool = False
    """Run the items whose images exist, and mark the result partial."""
    margin: Annotated[float, Field(gt=0, lt=1)] | None = None
    """Stop once the headline's interval is this narrow on each side."""
    seed: int = 42
    """Of --limit and of sampling."""
    dry_run: bool = False
    """Check the data, show the first prompt and count the calls still to pay for."""


class Naming(_Group):
    """The model"""

    model_name: str | None = None
    """A family that `list` shows; optional for a checkpoint. OpenAI is any compatible endpoint."""
    model_path: PathText | None = None
    """A hub id, a checkpoint folder, or the model's id at the endpoint."""


class Generation(_Group):
    """Generation"""

    max_new_tokens: Count | None = None
    """Default: the benchmark's own, and 8192 with --reasoning."""
    temperature: Amount = 0.0
    """0 is greedy."""
    top_p: Annotated[float, Field(gt=0, le=1)] = 1.0
    """Nucleus sampling."""
    repetition_penalty: Positive = 1.0
    """1 is none."""
    system_prompt: str | None = None
    """A system message for the model."""


class Asking(_Group):
    """How items are asked"""

    reasoning: bool = False
    """Ask the model to think first and box its answer."""
    test_times: Count = 1
    """Repeats of each item."""
    max_image_num: Count | None = None
    """Send at most this many images an item. Default: all."""
    prompts: Path | None = None
    """A YAML file that replaces benchmark and judge prompts."""
    stress: Names = ()
    """Stress tests to run beside the plain benchmark, joined by commas."""


class LocalEngine(_Group):
    """Local models"""

    adapter: PathText | None = None
    """A PEFT adapter, as a hub id or a folder, to apply to the checkpoint."""
    dtype: Literal["float32", "bfloat16", "float16"] | None = None
    """Default: float32 on a CPU, else the checkpoint's."""
    device: Annotated[str, Field(pattern=r"^(auto|cpu|cuda(:\d+)?)$")] | None = None
    """cpu, cuda or cuda:N. Default: all visible GPUs, else the CPU."""
    batch_size: Count | None = None
    """Rows in a batch. Default: as many as fit a token budget."""
    max_pixels: Count | None = None
    """The largest image area that a Qwen-style processor keeps. It moves resized coordinates."""
    trust_remote_code: bool = False
    """Allow the checkpoint's own Python code to run."""
    use_vllm: bool = False
    """Run the checkpoint with vLLM."""
    tensor_parallel_size: Count = 1
    """GPUs for one vLLM model."""
    gpu_memory_utilization: Annotated[float, Field(gt=0, le=1)] | None = None
    """The share of each GPU's memory that vLLM takes."""
    max_model_len: Count | None = None
    """The context length in tokens. Default: the checkpoint's."""
    engine_args: JsonObject = {}
    """A JSON object passed on to the engine."""
    data_parallel_size: Count = 1
    """Replicas of the engine."""
    scheduler: str | None = None
    """The address of a Dask cluster for the replicas."""


class Endpoint(_Group):
    """APIs"""

    base_url: str | None = None
    """The endpoint of an API model, and of the judge."""
    api_key: SecretStr | None = None
    """Its key. MEDGAUGE_API_KEY keeps it out of the process list."""
    extra_body: JsonObject = {}
    """A JSON object added to each request to the endpoint."""
    extra_headers: Headers = Field(default={}, repr=False)
    """A JSON object of headers for the endpoint."""
    concurrency: Count | None = None
    """Calls in flight. Default: 16 for an API."""
    timeout: Positive = 600.0
    """Seconds for one API call."""
    max_retries: Annotated[int, Field(ge=0)] = 8
    """Retries for one call."""
    input_price: Amount | None = None
    """The price of a million prompt tokens of the model, to record the cost."""
    output_price: Amount | None = None
    """The price of a million reply tokens."""


class ModelSettings(Naming, Generation, LocalEngine, Endpoint):
    """All that describes one model: the tested one, the judge, or any other role."""


class Judging(_Group):
    """The judge and other roles"""

    use_llm_judge: bool = False
    """Send open answers that are not an exact match to a judge."""
    judge_model_type: JudgeType = "openai"
    """Where the judge runs."""
    judge_model: PathText | None = None
    """The judge's id, or its checkpoint. Default for openai: gpt-4.1-2025-04-14."""
    judge_base_url: str | None = None
    """The judge's own endpoint, which gets --judge_api_key and no other key."""
    judge_api_key: SecretStr | None = None
    """The judge's own key, or MEDGAUGE_JUDGE_API_KEY."""
    judge_max_new_tokens: Count = 2048
    """The token limit of the judge's reply."""
    roles: dict[str, ModelSettings] = {}
    """Each further role's model, as JSON: {"patient": {"model_path": "..."}}. A role takes every
    setting of the tested model. The judge plays the roles that are not named."""


class Privacy(_Group):
    """Privacy"""

    restricted: bool = False
    """Treat all data in this run as restricted: it goes to no endpoint off this machine."""
    send_restricted_data: bool = False
    """Allow restricted data to go to an endpoint off this machine."""
    report_restricted: bool = False
    """Put the images and text of restricted data in report.html."""


class Machines(_Group):
    """Shards and GPUs"""

    num_chunks: Count = 1
    """Share the items among this many processes with one output path."""
    chunk_idx: Annotated[int, Field(ge=0)] = 0
    """This process's share, counted from 0."""
    cuda_visible_devices: Names = ()
    """The GPUs to use, as 0,1."""


GROUPS = (Data, Naming, Generation, Asking, LocalEngine, Endpoint, Judging, Privacy, Machines)


class Settings(Data, ModelSettings, Asking, Judging, Privacy, Machines):
    """A whole command. Its `model_extra` holds what may be options of the chosen benchmarks."""

    model_config = ConfigDict(extra="allow")

    @property
    def has_judge(self) -> bool:
        """Naming one in `roles` turns it on, unless --use_llm_judge says otherwise."""
        if "use_llm_judge" in self.model_fields_set:
            return self.use_llm_judge
        return JUDGE in self.roles
