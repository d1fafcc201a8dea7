"""Everything that is settled, and can be refused, before a model loads."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from medgauge.benchmarks.kinds.base import Benchmark, Options
from medgauge.config.prompt_file import replace_prompts
from medgauge.config.settings import Settings
from medgauge.models.base import Model, ModelFunction
from medgauge.models.families import Family
from medgauge.planning import participants
from medgauge.planning.discovery import catalogue, choose
from medgauge.planning.loading import Dataset, demo_writer, load
from medgauge.planning.selection import select
from medgauge.planning.stress import check_stresses, chosen_stresses, stressed
from medgauge.results.folders import RESERVED_NAMES
from medgauge.running.loop import Job
from medgauge.utils.errors import DataError, DataUnavailable, SettingsError
from medgauge.utils.types import Sampling

FIRST_MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
FIRST_LIMIT = 20
REASONING_TOKENS = 8192

Say = Callable[[str], None]


@dataclass(frozen=True)
class Plan:
    settings: Settings
    datasets: Sequence[Dataset]
    model: Model
    judge: Model | None
    output: Path

    def job(self, dataset: Dataset) -> Job:
        settings, benchmark = self.settings, dataset.benchmark
        usual = max(benchmark.max_new_tokens, REASONING_TOKENS if settings.reasoning else 0)
        sampling = Sampling(
            settings.max_new_tokens or usual,
            settings.temperature,
            settings.top_p,
            settings.repetition_penalty,
            settings.seed,
        )
        judging = Sampling(
            settings.judge_max_new_tokens, benchmark.judge_temperature, seed=settings.seed
        )
        return Job(benchmark, dataset.samples, settings.test_times, sampling, judging)

    @property
    def two_passes(self) -> bool:
        """Whether the model must be freed before anything can be scored."""
        local_judge = self.judge is not None and self.judge.holds_weights
        local_scorer = any(dataset.benchmark.scores_with_a_model for dataset in self.datasets)
        return self.model.holds_weights and (local_judge or local_scorer)

    def judge_of(self, dataset: Dataset) -> Model | None:
        return self.judge if can_use_judge(dataset) else None


def make_plan(settings: Settings, function: ModelFunction | None, scratch: Path, say: Say) -> Plan:
    known = catalogue()
    choices = [choice for entry in settings.eval_datasets for choice in choose(entry, known)]
    stresses = chosen_stresses(settings.stress)
    first_try = not (settings.model_name or settings.model_path or function)
    if first_try:
        settings = _first_try(settings, say)
    participants.choose_gpus(settings)
    model, family = participants.tested_model(settings, function)
    if "constant" in family.engines:
        # MedEvalKit's scripts always pass a path, and its name must not go on these results.
        settings = settings.model_copy(update={"model_path": None})
    if function and settings.num_chunks > 1 and not settings.model_path:
        raise SettingsError("Shards share a function's replies only if model_path names it.")
    benchmarks = [choice.make(options_for(settings, family, choice.variant)) for choice in choices]
    replace_prompts(benchmarks, family.prompts, settings.prompts, known)
    may_fall_back = first_try and settings.datasets_path is None
    datasets = load_all(benchmarks, settings, scratch, say if may_fall_back else None)
    check_stresses(stresses, datasets, say)
    judged = settings.use_llm_judge and any(map(can_use_judge, datasets))
    judge = participants.judge_model(settings, family) if judged else None
    plan = Plan(settings, datasets, model, judge, output_folder(settings, family.name))
    for dataset in datasets:
        _check_fit(plan, dataset)
    if settings.margin and plan.two_passes:
        raise SettingsError(
            "--margin needs scores as it goes, and a local judge or scorer starts only once the "
            "model has finished. Use --limit, or serve the judge."
        )
    if settings.test_times > 1 and not settings.temperature:
        say("Warning: greedy repeats say the same each time. Set --temperature to see a spread.")
    return plan


def options_for(settings: Settings, family: Family, variant: str) -> Options:
    image_limits = [n for n in (settings.max_image_num, family.max_images) if n]
    return Options(
        variant=variant,
        reasoning=settings.reasoning,
        max_images=min(image_limits, default=None),
        judge_unparsed=settings.judge_unparsed,
        coordinates=settings.coordinates or family.coordinates,
        tolerance=settings.tolerance,
        max_pixels=settings.max_pixels,
        columns=settings.columns,
        clinical_metrics=settings.clinical_metrics,
    )


def load_all(
    benchmarks: Sequence[Benchmark], settings: Settings, scratch: Path, fall_back: Say | None = None
) -> list[Dataset]:
    """With `fall_back`, data that cannot be had gives way to its demo set, and it is told why."""
    datasets: list[Dataset] = []
    problems = []
    for benchmark in benchmarks:
        try:
            datasets += _load_one(benchmark, settings, scratch, fall_back)
        except DataError as error:
            problems.append(str(error))
    if problems:
        raise DataError("\n".join(problems))
    check_selection(datasets, settings)
    return [dataset for dataset in datasets if dataset.samples]


def check_selection(datasets: Sequence[Dataset], settings: Settings) -> None:
    found = set(settings.ids).intersection(s.id for dataset in datasets for s in dataset.samples)
    if unknown := [name for name in settings.ids if name not in found]:
        raise SettingsError(f"No item has the id {', '.join(unknown)}. results.json shows the ids.")
    names = [dataset.name.casefold() for dataset in datasets]
    for dataset in datasets:
        if names.count(dataset.name.casefold()) > 1:
            raise SettingsError(
                f"Two benchmarks would be saved as {dataset.name}. Drop or rename one."
            )
        if dataset.name.casefold() in RESERVED_NAMES:
            raise SettingsError(
                f"{dataset.name} cannot name a result folder. Rename the benchmark."
            )


def can_use_judge(dataset: Dataset) -> bool:
    return any(dataset.benchmark.most_calls(sample)[1] for sample in dataset.samples)


def check_privacy(settings: Settings, dataset: Dataset, *models: Model | None) -> None:
    restricted = settings.restricted or dataset.benchmark.restricted
    hosts = [model.remote_host for model in models if model and model.remote_host]
    if restricted and hosts and not settings.send_restricted_data:
        raise SettingsError(
            f"{dataset.name} is restricted, and {hosts[0]} is not on this machine. Use a local "
            "model and judge, or add --send_restricted_data True if your agreement allows it."
        )


def _first_try(settings: Settings, say: Say) -> Settings:
    if settings.base_url and not settings.use_llm_judge:
        raise SettingsError(
            "For an API, add --model_name OpenAI and the model's id as --model_path."
        )
    limit = settings.limit or (None if settings.ids else FIRST_LIMIT)
    items = f" on at most {limit} items of each benchmark (--limit)" if limit else ""
    say(
        f"First try: no model is named, so {FIRST_MODEL} runs{items}. Name yours with --model_path."
    )
    return settings.model_copy(update={"model_path": FIRST_MODEL, "limit": limit})


def _load_one(
    benchmark: Benchmark, settings: Settings, scratch: Path, fall_back: Say | None
) -> list[Dataset]:
    """The plain data set, then its stress tests."""

    def from_source(datasets_path: str) -> list[Dataset]:
        whole = load(benchmark, datasets_path, scratch)
        plain = select(whole, settings)
        return [plain, *stressed(plain, whole, settings)]

    try:
        return from_source(settings.datasets_path or "hf")
    except DataUnavailable as error:
        if fall_back is None or demo_writer(type(benchmark)) is None:
            raise
        fall_back(f"{benchmark.name} runs on its made-up demo set. For the real data:\n  {error}")
        return from_source("demo")


def output_folder(settings: Settings, other_name: str) -> Path:
    # A colon, as in llama3:8b, cannot stand in a folder's name on Windows.
    short_name = (Path(settings.model_path or "").name or other_name).replace(":", "-")
    return Path(settings.output_path.replace("{}", short_name)).expanduser()


def _check_fit(plan: Plan, dataset: Dataset) -> None:
    folder = plan.output / dataset.name
    if dataset.benchmark.folder.resolve().is_relative_to(folder.resolve()):
        raise SettingsError(f"{folder} holds the data, so choose another --output_path.")
    if dataset.benchmark.needs_judge and plan.judge is None:
        raise SettingsError(f"{dataset.name} is scored by a judge. Add --use_llm_judge True.")
    if "images" not in plan.model.capabilities and any(sample.images for sample in dataset.samples):
        raise SettingsError(
            f"{dataset.name} has images, and {plan.settings.model_path} reads only text. "
            "Choose a vision-language model."
        )
    for sample in dataset.samples:
        if reason := plan.model.cannot_take(sample.form, len(sample.images)):
            raise SettingsError(f"The model cannot take {dataset.name}, item {sample.id}: {reason}")
    check_privacy(plan.settings, dataset, plan.model, plan.judge_of(dataset))
