"""Which of a benchmark's samples a run takes."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from medgauge.config.settings import Settings
from medgauge.planning.loading import Dataset, Faults, faulty_rows_gap, may_leave_out
from medgauge.utils.errors import DataError, DataUnavailable, ImageError, list_problems
from medgauge.utils.io.hashing import digest
from medgauge.utils.types.samples import Sample
from medgauge.utils.types.shareable import Shareable


def select(
    dataset: Dataset, settings: Settings, answered: Collection[str] | None = None
) -> Dataset:
    """Apply --ids, --skip_missing and --limit, and check that what is left can be run.

    `answered` are the ids in --responses. Those items need no images.
    """
    if settings.ids:
        dataset = keep(dataset, set(settings.ids), "--ids took")
    if settings.skip_missing and answered is not None:
        present = {sample.id for sample in dataset.samples if sample.id in answered}
        dataset = keep(dataset, present, "--responses answers") if present else dataset
    elif settings.skip_missing:
        whole = {s.id for s in dataset.samples if all(image.exists() for image in s.images)}
        # With nothing left, the check below says what is missing.
        dataset = keep(dataset, whole, "images exist for") if whole else dataset
    if settings.limit:
        drawn = seeded_order(dataset.samples, settings.seed)[: settings.limit]
        dataset = keep(dataset, {sample.id for sample in drawn}, "--limit drew")
    return _with_sound_images(dataset) if answered is None else dataset


def seeded_order(samples: Sequence[Sample], seed: int) -> list[Sample]:
    return sorted(samples, key=lambda sample: digest([seed, sample.id]))


def shard(samples: Sequence[Sample], index: int, count: int) -> list[Sample]:
    if count == 1:
        return list(samples)
    return [sample for sample in samples if int(digest(sample.id)[:8], 16) % count == index]


def keep(dataset: Dataset, ids: Collection[str], why: str) -> Dataset:
    samples = [sample for sample in dataset.samples if sample.id in ids]
    if len(samples) == len(dataset.samples):
        return dataset
    gap = Shareable(f"{why} {len(samples):,} of {len(dataset.samples):,} items")
    return replace(dataset, samples=samples, gaps=[*dataset.gaps, gap])


def _with_sound_images(dataset: Dataset) -> Dataset:
    """A damaged image makes a faulty row. A missing one can still be had, and so stops the run."""
    problems: dict[str, str] = {}
    unsound: dict[str, str] = {}
    images = missing = 0
    for sample in dataset.samples:
        for image in sample.images:
            images += 1
            try:
                image.size()
            except ImageError as error:
                missing += not image.exists()
                problems.setdefault(str(error), f"item {sample.id}: {error}")
                unsound.setdefault(sample.id, str(error))
    if not problems:
        return dataset
    if not missing and may_leave_out(dataset.benchmark, len(unsound), len(dataset.samples)):
        return _without(dataset, unsound)
    lines = list(problems.values())
    advice = dataset.benchmark.missing_images_help()
    if missing == images:
        heading = f"{dataset.name}: none of the {images:,} images is there. The first is of"
        raise DataUnavailable(f"{heading} {lines[0]}\n{advice}".strip())
    if missing:
        advice = f"{advice}\n--skip_missing runs the items whose images exist.".strip()
    raise DataError(list_problems(dataset.name, lines) + (f"\n{advice}" if missing else ""))


def _without(dataset: Dataset, unsound: Mapping[str, str]) -> Dataset:
    faults: Faults = {}
    for sample_id, problem in unsound.items():
        faults.setdefault(problem, []).append(f"item {sample_id}")
    gap = faulty_rows_gap(dataset.benchmark, faults, len(dataset.samples))
    samples = [sample for sample in dataset.samples if sample.id not in unsound]
    return replace(dataset, samples=samples, gaps=[*dataset.gaps, gap])
