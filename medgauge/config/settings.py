"""The one list of settings, which gives the flags, the YAML keys and `evaluate`'s arguments."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, SecretStr, ValidationError

from medgauge.utils.errors import DataError, SettingsError, list_problems
from medgauge.utils.names import did_you_mean
from medgauge.utils.tables import read_text
from medgauge.utils.types import CoordinateSpace, Json

OTHER_SPELLINGS = {"judge_gpt_model": "judge_model", "openai_api_key": "api_key"}
KEY_VARIABLES = {"api_key": "MEDGAUGE_API_KEY", "judge_api_key": "MEDGAUGE_JUDGE_API_KEY"}
SECRETS = ("api_key", "judge_api_key", "extra_headers")


def _names(value: object) -> object:
    if isinstance(value, str):
        return [name.strip() for name in value.split(",") if name.strip()]
    items = value if isinstance(value, list | tuple) else [value]
    return [str(item) if isinstance(item, os.PathLike | int) else item for item in items]


def _json(value: object) -> object:
    try:
        return json.loads(value) if isinstance(value, str) else value
    except ValueError:
        raise ValueError('should be a JSON object, such as \'{"name": "value"}\'') from None


def _pairs(value: object) -> object:
    if not isinstance(value, str):
        return value
    pairs = [pair.partition("=") for pair in value.split(",") if pair.strip()]
    if not all(equals for _, equals, _ in pairs):
        raise ValueError("should look like question=Frage,answer=Gold")
    return {ours.strip(): theirs.strip() for ours, _, theirs in pairs}


def _text(value: object) -> object:
    return str(value) if isinstance(value, os.PathLike) else value


def _lower(value: object) -> object:
    return value.lower() if isinstance(value, str) else value


Names = Annotated[tuple[str, ...], BeforeValidator(_names)]
JsonObject = Annotated[Json, BeforeValidator(_json)]
Headers = Annotated[dict[str, str], BeforeValidator(_json)]
Pairs = Annotated[dict[str, str], BeforeValidator(_pairs)]
PathText = Annotated[str, BeforeValidator(_text)]
Count = Annotated[int, Field(ge=1)]
Amount = Annotated[float, Field(ge=0)]
Positive = Annotated[float, Field(gt=0)]
JudgeType = Annotated[
    Literal["openai", "azure", "claude", "deepseek", "gemini", "local"], BeforeValidator(_lower)
]


class Settings(BaseModel):
    """A field's docstring is its help text."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        protected_namespaces=(),
        use_attribute_docstrings=True,
        hide_input_in_errors=True,
    )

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
    columns: Pairs = {}
    """Your table's headers, as question=Frage,answer=Gold."""
    dry_run: bool = False
    """Check the data, show the first prompt and count the calls still to pay for."""
    seed: int = 42
    """Of --limit and of sampling."""
    num_chunks: Count = 1
    """Share the items among this many processes with one output path."""
    chunk_idx: Annotated[int, Field(ge=0)] = 0
    """This process's share, counted from 0."""

    model_name: str | None = None
    """A family that `list` shows; optional for a checkpoint. OpenAI is any compatible endpoint."""
    model_path: PathText | None = None
    """A hub id, a checkpoint folder, or the model's id at the endpoint."""
    adapter: PathText | None = None
    """A PEFT adapter, as a hub id or a folder, to apply to the checkpoint."""
    dtype: Literal["float32", "bfloat16", "float16"] | None = None
    """Default: float32 on a CPU, else the checkpoint's."""
    device: Annotated[str, Field(pattern=r"^(auto|cpu|cuda(:\d+)?)$")] | None = None
    """cpu, cuda or cuda:N. Default: all visible GPUs, else the CPU."""
    cuda_visible_devices: Names = ()
    """The GPUs to use, as 0,1."""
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
    restricted: bool = False
    """Treat all data in this run as restricted: it goes to no endpoint off this machine."""
    send_restricted_data: bool = False
    """Allow restricted data to go to an endpoint off this machine."""
    report_restricted: bool = False
    """Put the images and text of restricted data in report.html."""

    reasoning: bool = False
    """Ask the model to think first and box its answer."""
    max_new_tokens: Count | None = None
    """Default: the benchmark's own, and 8192 with --reasoning."""
    temperature: Amount = 0.0
    """0 is greedy."""
    top_p: Annotated[float, Field(gt=0, le=1)] = 1.0
    """Nucleus sampling."""
    repetition_penalty: Positive = 1.0
    """1 is none."""
    test_times: Count = 1
    """Repeats of each item."""
    max_image_num: Count | None = None
    """Send at most this many images an item. Default: all."""
    system_prompt: str | None = None
    """A system message for the model."""
    prompts: Path | None = None
    """A YAML file that replaces benchmark and judge prompts."""
    coordinates: CoordinateSpace | None = None
    """How a point is read. Default: the family's, else pixels."""
    tolerance: Amount = 0.0
    """Pixels by which a point may miss its box."""
    clinical_metrics: Names = ()
    """Model-based scores for reports, joined by commas."""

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
    judge_unparsed: bool = False
    """Let the judge read the choice and yes/no replies that the rules could not."""

    stress: Names = ()
    """Stress tests to run beside the plain benchmark, joined by commas."""
    data_parallel_size: Count = 1
    """Replicas of the engine."""
    scheduler: str | None = None
    """The address of a Dask cluster for the replicas."""
    margin: Annotated[float, Field(gt=0, lt=1)] | None = None
    """Stop once the headline's interval is this narrow on each side."""


def read_settings(given: Mapping[str, Any]) -> Settings:
    """Flags win, then the key variables (eval.sh turns key flags into them), then `config`."""
    values = _tidy({name: os.environ.get(key) for name, key in KEY_VARIABLES.items()}) | _tidy(
        given
    )
    if config := values.pop("config", None):
        values = _tidy(read_yaml(Path(config))) | values
    try:
        settings = Settings(**values)
    except ValidationError as error:
        problems = [_problem(detail) for detail in error.errors()]
    else:
        problems = _conflicts(settings)
    if problems:
        raise SettingsError(list_problems("The command", problems).removeprefix("The command: "))
    return settings


def read_yaml(path: Path) -> Json:
    """Top-level values stay text, so that the id 007 and the model `no` are what was typed."""
    try:
        text = read_text(path)
        as_text, root = yaml.load(text, yaml.BaseLoader), yaml.compose(text, yaml.SafeLoader)
    except (DataError, OSError) as error:
        raise SettingsError(str(error)) from error
    except yaml.YAMLError as error:
        # The library's own message quotes the line, which may hold a key.
        mark = getattr(error, "problem_mark", None)
        place = f", line {mark.line + 1}" if mark else ""
        cause = getattr(error, "problem", None) or "unreadable character"
        raise SettingsError(f"{path}{place} is not valid YAML: {cause}.") from None
    if root is None or not isinstance(as_text, dict):
        raise SettingsError(f"{path} must hold lines of the form `name: value`.")
    keys = [_key(key.value) for key, _ in root.value]
    if twice := next((key for key in keys if keys.count(key) > 1), None):
        raise SettingsError(f"{path} sets {twice} twice. Keep one.")
    # What is passed on to an endpoint or an engine needs its numbers and booleans.
    passed_on = ("extra_body", "engine_args")
    return as_text | {
        key.value: _as_json(node)
        for key, node in root.value
        if _key(key.value) in passed_on or node.tag.endswith(":null")
    }


def _as_json(node: yaml.Node) -> Any:
    if isinstance(node, yaml.MappingNode):
        return {str(key.value): _as_json(value) for key, value in node.value}
    if isinstance(node, yaml.SequenceNode):
        return [_as_json(item) for item in node.value]
    typed = node.tag.endswith((":null", ":bool", ":int", ":float"))
    return yaml.safe_load(node.value) if typed else node.value


def _key(name: str) -> str:
    key = "_".join(name.lstrip("-").lower().replace("-", " ").split())
    return OTHER_SPELLINGS.get(key, key)


def _tidy(values: Mapping[str, Any]) -> Json:
    """MedEvalKit's scripts pass "" and "None" for a setting that is not set."""
    trimmed = {_key(k): v.strip() if isinstance(v, str) else v for k, v in values.items()}
    return {key: value for key, value in trimmed.items() if value not in (None, "", "None")}


def _problem(detail: Mapping[str, Any]) -> str:
    name = str(detail["loc"][0])
    if detail["type"] == "extra_forbidden":
        return f"There is no setting {name}.{did_you_mean(name, Settings.model_fields)}"
    message = detail["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if detail["type"].startswith("bool"):
        message = "should be True or False"
    return f"--{name} {message}" + ("." if name in SECRETS else f" (it is {detail['input']!r}).")


def _conflicts(settings: Settings) -> list[str]:
    problems = []
    if not settings.eval_datasets:
        problems.append("Name a benchmark, as in --eval_datasets MedQA_USMLE. `list` shows them.")
    if settings.chunk_idx >= settings.num_chunks:
        problems.append(f"--chunk_idx counts from 0 to {settings.num_chunks - 1} (--num_chunks).")
    if settings.margin and (settings.num_chunks > 1 or settings.stress):
        problems.append("--margin goes with neither shards nor --stress. Use --limit.")
    if settings.judge_unparsed and not settings.use_llm_judge:
        problems.append("--judge_unparsed needs --use_llm_judge True.")
    if (settings.input_price is None) != (settings.output_price is None):
        problems.append("Give both --input_price and --output_price, or neither.")
    if settings.judge_model_type == "local" and settings.judge_base_url:
        problems.append("A local judge has no --judge_base_url. For a server, use the type openai.")
    return problems
