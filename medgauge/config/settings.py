"""The one list of settings, which gives the flags, the YAML keys and `evaluate`'s arguments.

A group's docstring is its heading in --help, and a field's docstring is its help text. The options
of a kind of benchmark are not here, but with that kind.
"""

import json
import os
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, SecretStr

from medgauge.utils.media.limits import MAX_IMAGES
from medgauge.utils.media.volumes.windows import windows_named
from medgauge.utils.types import Json
from medgauge.utils.types.records import JUDGE
from medgauge.utils.types.values import (
    Amount,
    ConfidenceSource,
    Count,
    Cuts,
    Names,
    Positive,
    Scoring,
)

OTHER_SPELLINGS = {"judge_gpt_model": "judge_model", "openai_api_key": "api_key"}
SECRETS = (
    *("api_key", "base_url", "extra_body", "extra_headers", "engine_args", "roles"),
    *("judge_api_key", "judge_base_url", "judge_extra_body", "judge_extra_headers"),
)
"""Settings that can hold a key, so that no message shows their values."""
MOST_EXAMPLES = 1000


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


def _context_length(value: int) -> int:
    if value < 1 and value != -1:
        raise ValueError("should be at least 1, or -1")
    return value


def _windows(names: tuple[str, ...]) -> tuple[str, ...]:
    windows_named(names)
    return names


ContextLength = Annotated[int, AfterValidator(_context_length)]
JsonObject = Annotated[Json, BeforeValidator(_json)]
Headers = Annotated[dict[str, str], BeforeValidator(_json)]
PathText = Annotated[str, BeforeValidator(_text)]
JudgeType = Annotated[
    Literal["openai", "azure", "claude", "deepseek", "gemini", "local"], BeforeValidator(_lower)
]


def _lower_names(value: object) -> object:
    return value.lower().replace(",", " ").split() if isinstance(value, str) else value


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
    """The benchmarks to run: each a name, a Name:variant, hf:org/name for any set on the hub, or
    the path of your own table, loader, PDF deck or folder of classes. Required, unless --suite
    names them."""
    suite: str | None = None
    """Benchmarks, prompts and settings that ship with medgauge, such as lm_eval. Flags and --config
    win over them. Default: none."""
    datasets_path: PathText | None = None
    """Where the data comes from: hf downloads it, demo uses a few made-up items, and any other
    value is a folder that holds a folder for each benchmark. Default: hf."""
    output_path: PathText = "eval_results/{}"
    """The folder for the results, in which {} stands for the model's short name."""
    report_to: Annotated[tuple[Literal["mlflow", "wandb"], ...], BeforeValidator(_lower_names)] = (
        Field(default=(), title="mlflow,wandb")
    )
    """Log the settings and scores to these experiment trackers. Default: none."""
    limit: Count | None = None
    """Run a seeded random sample of N items of each benchmark. A larger sample contains the
    smaller. Default: all items, or 20 when no model is named."""
    ids: Names = ()
    """Run only the items with these ids, which results.json shows. Default: all items."""
    skip_missing: bool = False
    """Leave out the items whose images are missing, or that --responses lacks, and mark the
    result as partial."""
    bands: Cuts | None = Field(default=None, title="COLUMN=CUT,...")
    """Break the scores down by a column of numbers: age=40,65 gives <40, 40-64 and >=65. Default:
    a column of over 30 different numbers is cut at its quartiles."""
    margin: Annotated[float, Field(gt=0, lt=1)] | None = None
    """Take items in the order of --limit, and stop once the 95% interval of the headline score is
    this narrow on each side, such as 0.02. Default: no early stop."""
    seed: int = 42
    """The seed of --limit, of sampling and of the stress tests."""
    dry_run: bool = False
    """Check the data, show the first prompt and estimate the calls, tokens and cost that are still
    to come, without making any call."""
    max_cost: Amount | None = None
    """Stop, resumably, before this command has spent so much on all its models together. It needs
    the prices of each API. Default: no limit."""


class Naming(_Group):
    """The model"""

    model_name: str | None = None
    """A model family that `list` shows, or the path of a model file of your own. OpenAI stands for
    any compatible endpoint. Default: the checkpoint's family."""
    model_path: PathText | None = None
    """A Hugging Face id, a checkpoint folder, or the model's id at the endpoint. Several with
    commas, or a quoted glob of folders, make a study. Default, when --model_name is not given
    either: HuggingFaceTB/SmolVLM-256M-Instruct."""


class Generation(_Group):
    """Generation"""

    max_new_tokens: Count | None = None
    """The token limit of a reply. Default: the benchmark's own, such as 512 for questions, or
    8192 with --reasoning. A reply that the default cuts off too early is asked for again, with
    up to 32768."""
    temperature: Amount = 0.0
    """The sampling temperature, where 0 is greedy decoding."""
    top_p: Annotated[float, Field(gt=0, le=1)] = 1.0
    """The probability mass that nucleus sampling keeps."""
    repetition_penalty: Positive = 1.0
    """The penalty on repeated tokens, where 1 is no penalty."""
    system_prompt: str | None = None
    """A system message for the model. Default: none."""


class Asking(_Group):
    """How items are asked"""

    scoring: Annotated[Scoring, BeforeValidator(_lower)] = "generate"
    """Whether the model writes its answer, or the answer is the option whose letter (loglikelihood)
    or text (loglikelihood_text) it finds likeliest."""
    num_fewshot: Annotated[int, Field(ge=0, le=MOST_EXAMPLES)] = 0
    """How many worked examples go before each question. They are drawn with --seed from the
    benchmark's training rows."""
    fewshot_from: Path | None = None
    """A table whose first rows are the worked examples. Default: the benchmark's training rows."""
    confidence: Annotated[ConfidenceSource, BeforeValidator(_lower)] | None = None
    """Score the calibration of the model's confidence, which is the answer token's probability,
    a figure that it states, or the share of --test_times repeats that agree. Default: only with
    log-likelihood scoring."""
    abstain: bool = False
    """Let the model say that it does not know, and report coverage and selective accuracy."""
    reasoning: bool = False
    """Ask the model to think before it answers, and raise the default token limit."""
    test_times: Count = 1
    """How many times each item is asked, which adds majority_accuracy and all_correct. Set
    --temperature too, or the repeats will be alike."""
    max_image_num: Count | None = None
    """Send only the first N images of an item. The result counts the rows that were cut. Default:
    all images, up to the limit of the model's family."""
    slices: Annotated[int, Field(ge=1, le=MAX_IMAGES)] | None = None
    """How many evenly spaced slices or frames of each volume or video the model gets. Default: the
    middle one of a single file, and the family's count for a DICOM folder and in the volume and
    video benchmarks."""
    windows: Annotated[Names, AfterValidator(_windows)] = ()
    """The CT window, as centre:width or by a name such as lung, mediastinum, bone or brain. Two or
    three become the colour channels. Default: the family's, else the file's own, which none
    also selects."""
    prompts: Path | None = None
    """A YAML file of prompt templates that replace those of the benchmarks and the judge. Default:
    the built-in prompts."""
    stress: Names = ()
    """Stress tests to run beside the plain benchmark: no_image, wrong_image, rotate_options, blur,
    noise or low_resolution. Default: none."""
    responses: Path | None = None
    """A table of `id` and `response` to score in place of a model, which --model_path then only
    names. For labels, a column of scores or decisions for each may replace `response`. The command
    `export` writes the items to answer. Default: a model is asked."""


class LocalEngine(_Group):
    """Local models"""

    adapter: PathText | None = None
    """A PEFT adapter to apply to the checkpoint, as a Hugging Face id or a folder. Default:
    none."""
    dtype: Literal["float32", "bfloat16", "float16", "auto"] | None = None
    """The precision of the weights, where auto lets the engine choose. Default: float32 on a CPU,
    else the checkpoint's."""
    device: Annotated[str, Field(pattern=r"^(auto|cpu|cuda(:\d+)?)$")] | None = None
    """Where the model runs: cpu, cuda or cuda:N. Default: all visible GPUs, else the CPU."""
    batch_size: Count | None = None
    """The most requests in a batch. Default: the engine chooses, which for transformers is as many
    as fit a token budget."""
    max_pixels: Count | None = None
    """The largest image area that a Qwen-style processor keeps. For an API, larger images are
    shrunk to it, except where points or boxes are asked for: there it tells --coordinates resized
    how the server resizes. Default: the processor's own, or full size."""
    trust_remote_code: bool = False
    """Allow the checkpoint's own Python code to run."""
    use_vllm: bool = False
    """Run checkpoints with vLLM instead of transformers, a local judge's included."""
    tensor_parallel_size: Count = 1
    """The number of GPUs over which vLLM splits one model."""
    gpu_memory_utilization: Annotated[float, Field(gt=0, le=1)] | None = None
    """The share of each GPU's memory that vLLM takes. Default: vLLM's own."""
    max_model_len: ContextLength | None = None
    """The context length in tokens, or for vLLM -1, the longest that fits in memory. A longer
    prompt is rejected. Default: the checkpoint's."""
    chat_template: bool | None = None
    """Whether the prompt goes through the checkpoint's chat template. False sends plain text, as
    for a base model. Default: the template, if the checkpoint has one."""
    engine_args: JsonObject = {}
    """Further arguments for the engine, as a JSON object. Default: none."""
    data_parallel_size: Count = 1
    """The number of replicas of the model that share the items."""
    scheduler: str | None = None
    """The address of a Dask scheduler whose workers run the replicas. Default: this machine."""


class Endpoint(_Group):
    """APIs"""

    base_url: str | None = None
    """The endpoint of an API model, which also serves the judge unless that has its own. Default:
    the provider's."""
    api_key: SecretStr | None = None
    """The endpoint's key. Set MEDGAUGE_API_KEY instead to keep it out of the process list. Default:
    the provider's usual variable, such as OPENAI_API_KEY."""
    extra_body: JsonObject = {}
    """A JSON object that is merged into each request to the endpoint. Default: none."""
    extra_headers: Headers = Field(default={}, repr=False)
    """Further HTTP headers for the endpoint, as a JSON object. Default: none."""
    concurrency: Count | None = None
    """The most calls that run at once. Default: 16 for an API, 1 for a model function of your own,
    and for a checkpoint enough to keep its batches full."""
    timeout: Positive = 600.0
    """The seconds that one API call may take."""
    max_retries: Annotated[int, Field(ge=0)] = 8
    """How many times a call is retried after a transient error."""
    input_price: Amount | None = None
    """The price of a million prompt tokens. With --output_price, the result records the model's
    cost. Default: no cost is recorded."""
    output_price: Amount | None = None
    """The price of a million completion tokens. Default: no cost is recorded."""
    cached_input_price: Amount | None = None
    """The price of a million prompt tokens that the provider reads from its cache. Default:
    --input_price."""
    batch_api: bool = False
    """Send the calls that are not saved yet as batch jobs, at half price, and wait for them. It
    covers every role at an API, unless that role sets it in --roles."""


class ModelSettings(Naming, Generation, LocalEngine, Endpoint):
    """All that describes one model: the tested one, the judge, or any other role."""


class Judging(_Group):
    """The judge and other roles"""

    use_llm_judge: bool = False
    """Have a judge review the free-text answers that the rules do not accept, and grade rubrics."""
    judge_model_type: JudgeType = "openai"
    """The judge's provider. openai is any compatible endpoint, and local is a checkpoint, which
    loads once a local tested model has answered and been freed."""
    judge_model: PathText | None = None
    """The judge's id at its endpoint, or its checkpoint. Default, for the type openai only:
    gpt-4.1-2025-04-14 before 2027-01-14, and then gpt-6-luna with reasoning off."""
    judge_base_url: str | None = None
    """The judge's own endpoint, which gets --judge_api_key and no other key. Default: --base_url,
    else the provider's."""
    judge_api_key: SecretStr | None = None
    """The judge's own key, which can also be set as MEDGAUGE_JUDGE_API_KEY. Default: the model's
    key where both share an endpoint, else the provider's usual variable."""
    judge_max_new_tokens: Count = 2048
    """The token limit of the judge's reply. Unless it is set, a judge that is cut off while it
    thinks is asked again with a larger one."""
    judge_extra_body: JsonObject = {}
    """A JSON object that is merged into each request to the judge. Default: --extra_body if the
    tested model is not an API, else none."""
    judge_extra_headers: Headers = Field(default={}, repr=False)
    """Further HTTP headers for the judge, as a JSON object. Default: --extra_headers where both
    share an endpoint, else none."""
    judge_max_pixels: Count | None = None
    """The area to which larger images are shrunk for an API judge, in a benchmark that shows it
    images. Default: full size."""
    judge_input_price: Amount | None = None
    """The price of a million of the judge's prompt tokens. Default: no cost is recorded."""
    judge_output_price: Amount | None = None
    """The price of a million of the judge's completion tokens. Default: no cost is recorded."""
    roles: dict[str, ModelSettings] = {}
    """The model of each further role that a benchmark has, as JSON: {"patient": {"model_path":
    "..."}}. A role, the judge included, accepts every flag that describes a model, and inherits
    none. A list under judge is a jury. Default: the judge plays every role."""


class Privacy(_Group):
    """Privacy"""

    restricted: bool = False
    """Treat all data in this run as restricted, so that it goes to no endpoint off this machine and
    stays out of report.html."""
    send_restricted_data: bool = False
    """Allow restricted data to go to an endpoint off this machine."""
    report_restricted: bool = False
    """Put the images and text of restricted data in report.html."""


class Machines(_Group):
    """Shards and GPUs"""

    num_chunks: Count = 1
    """Split the items among this many processes that share one output path. The last one to finish
    writes the merged results."""
    chunk_idx: Annotated[int, Field(ge=0)] = 0
    """Which share of the items this process takes, counted from 0."""
    cuda_visible_devices: Names = ()
    """The GPUs to use, such as 0,1. Default: all that are visible."""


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
