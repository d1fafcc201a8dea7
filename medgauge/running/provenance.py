"""run.json: how a result came about, with no secret in it."""

import platform
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict
from datetime import UTC, datetime
from importlib import metadata
from typing import Any, cast

from medgauge import __version__
from medgauge.benchmarks import Benchmark
from medgauge.config.options import own_options
from medgauge.config.settings import SECRETS, ModelSettings
from medgauge.models.api.secrets import (
    public_identity,
    public_json,
    public_url,
    without_credentials,
)
from medgauge.models.base import Identity
from medgauge.planning.loading import Dataset
from medgauge.planning.participants import Participant
from medgauge.planning.plan import Plan
from medgauge.planning.sampling import sizes_its_images
from medgauge.results.types import FORMAT, BenchmarkInfo, KindInfo, RunInfo, Setup
from medgauge.utils.errors import ImageError
from medgauge.utils.io.hashing import digest
from medgauge.utils.media import Image
from medgauge.utils.types import JsonValue
from medgauge.utils.types.records import JUDGE, MODEL

PACKAGES = (
    *("torch", "transformers", "peft", "vllm", "open_clip_torch", "openai"),
    *("pillow", "pydicom", "numpy", "scipy", "nltk", "rouge-score", "pycocoevalcap", "radeval"),
)
SHOWN_AS: Mapping[str, Callable[[Any], JsonValue]] = {
    "base_url": public_url,
    "extra_body": public_json,
    "engine_args": public_json,
    "extra_headers": sorted,
}


def run_info(plan: Plan, dataset: Dataset, seconds: float) -> RunInfo:
    benchmark, setup = dataset.benchmark, _setup(plan, dataset)
    run = {
        "format": FORMAT,
        "name": dataset.name,
        "fingerprint": _fingerprint(setup, benchmark),
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "seconds": round(seconds, 3),
        "data": dataset.provenance,
        **setup,
        "benchmark": without_credentials(setup["benchmark"]),
        "model": public_identity(setup["model"]),
        "judge": setup["judge"] and public_identity(setup["judge"]),
        "roles": {role: public_identity(who) for role, who in setup["roles"].items()},
        "kind": without_credentials(_kind(dataset)),
        "users_prompts": sorted(benchmark.users_prompts & benchmark.prompts_used),
        "settings": _settings(plan, dataset),
        "packages": _versions(),
    }
    return cast(RunInfo, run)


def _fingerprint(setup: Setup, benchmark: Benchmark) -> str:
    """Without defaults, so that a release which adds an option or a template moves no result."""
    usual = type(benchmark.options).model_fields.keys() - benchmark.options.model_dump(
        exclude_defaults=True
    )
    own = benchmark.default_prompts()
    return digest(
        {
            **setup,
            "benchmark": {n: value for n, value in setup["benchmark"].items() if n not in usual},
            "prompts": {n: text for n, text in setup["prompts"].items() if text != own.get(n)},
        }
    )


def _setup(plan: Plan, dataset: Dataset) -> Setup:
    benchmark, samples, sampling = dataset.benchmark, dataset.samples, plan.sampling(dataset)
    items = [[sample.id, sample.content_hash()] for sample in samples]
    images = list(_digests(image for sample in samples for image in sample.images))
    tested = plan.participants[MODEL]
    others: dict[str, Identity] = {}
    for role, each in plan.roles_in(dataset).items():
        if role != MODEL:
            prompt = each.settings.system_prompt
            asked: Identity = {
                "sampling": asdict(sampling[role]),
                **({"system_prompt": prompt} if prompt else {}),
            }
            others[role] = {**_identity(each, each.max_pixels), **asked}
    about = {
        "name": benchmark.name,
        "version": benchmark.version,
        "restricted": benchmark.restricted or plan.settings.restricted,
        "licence": benchmark.licence,
        "citation": benchmark.citation,
    }
    setup: Setup = {
        "benchmark": cast(BenchmarkInfo, about | benchmark.options.model_dump(mode="json")),
        "items": {
            "count": len(samples),
            "repeats": plan.settings.test_times,
            "sha256": digest([items, images]),
        },
        "model": _identity(tested, None if sizes_its_images(benchmark) else tested.max_pixels),
        "sampling": asdict(sampling[MODEL]),
        "judge": others.pop(JUDGE, None),
        "roles": others,
        "system_prompt": plan.settings.system_prompt,
        "prompts": benchmark.prompts,
    }
    if examples := [example for held in dataset.examples.values() for example in held]:
        shown = [[each.content_hash(), [i.digest() for i in each.images]] for each in examples]
        setup["fewshot"] = {
            "count": plan.settings.num_fewshot,
            "ids": [example.id for example in examples],
            "sha256": digest(shown),
        }
    if dataset.volumes:
        setup["volumes"] = dataset.volumes
    if tested.model.answers_by_id:
        setup["sampling"] = {}  # These settings did not make the replies.
    return setup


def _digests(images: Iterable[Image]) -> Iterator[str]:
    """Under --responses nothing has checked them, and they need not be there or be sound."""
    for image in images:
        if image.exists():
            with suppress(ImageError):
                yield image.digest()


def _identity(who: Participant, max_pixels: int | None) -> Identity:
    return {**who.model.identity, "max_pixels": max_pixels} if max_pixels else who.model.identity


def _kind(dataset: Dataset) -> KindInfo:
    benchmark = dataset.benchmark
    comparer = next(base for base in type(benchmark).__mro__ if "compare_runs" in vars(base))
    return {
        "compared_by": None if comparer is Benchmark else comparer.__name__,
        "comparison_settings": benchmark.comparison_settings(),
        "methods": benchmark.methods_phrases(),
        "templates": sorted(benchmark.prompts_used),
        "writes": getattr(benchmark.options, "scoring", "generate") == "generate",
        "one_turn": dataset.is_one_turn,
    }


def _settings(plan: Plan, dataset: Dataset) -> dict[str, JsonValue]:
    """With the options and roles of this benchmark alone."""
    settings, benchmark = plan.settings, dataset.benchmark
    used = plan.roles_in(dataset)
    roles = {role: _public(own) for role, own in settings.roles.items() if role in used}
    options = benchmark.options.model_dump(mode="json", include=set(own_options(type(benchmark))))
    return {**_public(settings), "roles": roles, **without_credentials(options)}


def _public(settings: ModelSettings) -> dict[str, JsonValue]:
    """A setting that can hold a key is left out, unless there is a safe way to show it."""
    values = settings.model_dump(mode="json", exclude={*SECRETS, *(settings.model_extra or ())})
    for name in SECRETS:
        if name in type(settings).model_fields and (
            show := SHOWN_AS.get(name.removeprefix("judge_"))
        ):
            given = getattr(settings, name)
            values[name] = None if given is None else show(given)
    return values


def _versions() -> dict[str, str]:
    versions = {"medgauge": __version__, "python": platform.python_version()}
    for package in PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return versions
