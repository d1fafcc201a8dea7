"""From a benchmark's records to its result: the scores, what qualifies them, and how they came."""

import platform
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from datetime import UTC, datetime
from importlib import metadata
from typing import Any

from medgauge import __version__
from medgauge.benchmarks.kinds.questions import Questions
from medgauge.config.settings import SECRETS, Settings
from medgauge.metrics.stats.summary import scored
from medgauge.models.api.endpoints import public_url
from medgauge.planning.loading import Dataset
from medgauge.planning.plan import Plan, can_use_judge
from medgauge.results.folders import FORMAT, Result
from medgauge.utils.io.hashing import digest, digest_of_pair
from medgauge.utils.types import Json, Record

PACKAGES = (
    *("torch", "transformers", "peft", "vllm", "open_clip_torch", "openai"),
    *("pillow", "pydicom", "numpy", "scipy", "nltk", "rouge-score", "pycocoevalcap", "radeval"),
)
SECRET_ARGUMENT = re.compile(
    r"api.?key|secret|password|authorization|^((hf|access|auth|use_auth).?)?token$", re.IGNORECASE
)
SHOWN_DEPARTURES = 3
UNREAD_SHARE = 0.05
"""Above this share of unread replies, the score says more about format than about medicine."""


def make_result(plan: Plan, dataset: Dataset, records: Sequence[Record], seconds: float) -> Result:
    benchmark, judge = dataset.benchmark, plan.judge_of(dataset)
    benchmark.score_together(scored(records))
    metrics = benchmark.reduce(records)
    metrics["partial"] = bool(dataset.gaps)
    metrics["usage"] = _usage(records, plan.settings)
    metrics["images_cut"] = sum(bool(record.get("images_cut")) for record in records)
    if can_use_judge(dataset):
        metrics["judge"] = judge.identity["model"] if judge else "exact match"
        by = f"the judge {metrics['judge']}" if judge else "exact match, with no --use_llm_judge"
        if plan.settings.judge_unparsed:
            read = sum(record.get("rule") == "judge" for record in records)
            metrics["notes"].append(f"{read} replies that no rule could read went to {by}.")
        if _judges_answers(dataset):
            metrics["notes"].append(f"Free-text answers are scored by {by}.")
    departures = Counter(note for row in records for note in row.get("notes", ()))
    metrics["departures"] = dict(departures.most_common(SHOWN_DEPARTURES))
    metrics["warnings"][:0] = _warnings(dataset, records, metrics)
    if plan.settings.prompts and not benchmark.users_prompts & benchmark.prompts_used:
        used = ", ".join(sorted(benchmark.prompts_used))
        metrics["warnings"].append(f"--prompts replaces none of the templates in use: {used}.")
    run = _run(plan, dataset) | {"seconds": round(seconds, 3)}
    return Result(dataset.name, records, metrics, run, benchmark.exports(records))


def _judges_answers(dataset: Dataset) -> bool:
    benchmark = dataset.benchmark
    if isinstance(benchmark, Questions):
        return any(sample.form in benchmark.judged_forms for sample in dataset.samples)
    return True


def _warnings(dataset: Dataset, records: Sequence[Record], metrics: Json) -> list[str]:
    counts, rows = metrics["counts"], len(records)
    warnings = [f"Partial: {gap}." for gap in dataset.gaps] + dataset.warnings
    if not metrics["complete"]:
        causes = Counter(record["error"] for record in records if "error" in record)
        cause = f" Most common cause: {causes.most_common(1)[0][0]}" if causes else ""
        warnings.append(f"Incomplete: {metrics['rows_scored']} of {rows} rows were scored.{cause}")
    if counts["truncated"]:
        warnings.append(
            f"{counts['truncated']} of {rows} rows hit the token limit before answering, and "
            "count as wrong. Raise --max_new_tokens."
        )
    if counts["unparsed"] > UNREAD_SHARE * rows:
        warnings.append(
            f"{counts['unparsed']} of {rows} rows state no answer, which earns nothing. "
            "Read some in results.json."
        )
    if metrics["images_cut"]:
        most = dataset.benchmark.options.max_images
        warnings.append(f"{metrics['images_cut']} of {rows} rows were cut to {most} image(s).")
    return warnings + [
        f"In {n} of {rows} rows: {note}" for note, n in metrics["departures"].items()
    ]


def _usage(records: Sequence[Record], settings: Settings) -> Json:
    """Of the replies behind the score, whichever run paid for them."""
    usage: Json = {
        f"{who}{part}_tokens": sum(r.get(f"{who}tokens", {}).get(part, 0) for r in records)
        for who in ("", "judge_")
        for part in ("prompt", "completion")
    }
    if settings.input_price is not None and settings.output_price is not None:
        cost = usage["prompt_tokens"] * settings.input_price
        usage["cost"] = (cost + usage["completion_tokens"] * settings.output_price) / 1e6
    return usage


def _run(plan: Plan, dataset: Dataset) -> Json:
    benchmark, judge, job = dataset.benchmark, plan.judge_of(dataset), plan.job(dataset)
    samples = dataset.samples
    items = digest_of_pair(
        ([sample.id, sample.content_hash()] for sample in samples),
        (image.digest() for sample in samples for image in sample.images if image.exists()),
    )
    shaping = {
        "benchmark": {
            "name": benchmark.name,
            "version": benchmark.version,
            "restricted": benchmark.restricted or plan.settings.restricted,
            "licence": benchmark.licence,
            "citation": benchmark.citation,
            **asdict(benchmark.options),
        },
        "items": {"count": len(samples), "repeats": job.repeats, "sha256": items},
        "model": plan.model.identity,
        "sampling": asdict(job.sampling),
        "judge": judge and {**judge.identity, "sampling": asdict(job.judge_sampling)},
        "system_prompt": plan.settings.system_prompt,
        "prompts": benchmark.prompts,
    }
    return {
        "format": FORMAT,
        "name": dataset.name,
        "fingerprint": digest(shaping),
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "data": dataset.provenance,
        **_hidden(shaping),
        "users_prompts": sorted(benchmark.users_prompts & benchmark.prompts_used),
        "settings": _hidden(_without_secrets(plan.settings)),
        "packages": _versions(),
    }


def _without_secrets(settings: Settings) -> Json:
    values = settings.model_dump(mode="json", exclude=set(SECRETS))
    urls = {key: public_url(values[key]) for key in ("base_url", "judge_base_url") if values[key]}
    return values | urls | {"extra_headers": sorted(settings.extra_headers)}


def _hidden(value: Any) -> Any:
    """--extra_body and --engine_args can hold a key at any depth."""
    if isinstance(value, dict):
        return {
            k: "[hidden]" if SECRET_ARGUMENT.search(k) else _hidden(v) for k, v in value.items()
        }
    return [_hidden(item) for item in value] if isinstance(value, list) else value


def _versions() -> Json:
    versions = {"medgauge": __version__, "python": platform.python_version()}
    for package in PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return versions
