"""Stress tests: each is a function from sample to sample, and gives a data set for the one loop."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from medgauge.config.settings import Settings
from medgauge.planning.draws import drawn_for
from medgauge.planning.loading import Dataset
from medgauge.planning.stress_images import Blurred, Degraded, LowResolution, Noisy
from medgauge.utils.errors import ImageError, SettingsError
from medgauge.utils.names import did_you_mean, fold
from medgauge.utils.types.samples import Sample

log = logging.getLogger(__name__)

Change = Callable[[Sample], Sample | None]
"""None for a sample that the test does not fit."""


@dataclass(frozen=True)
class Stress:
    name: str
    prepare: Callable[[Dataset, int], Change]
    """From the whole data set and the seed, so that --limit and shards change no sample."""
    needs: str
    when: str
    """Ends the sentence "The model keeps 91% of its lead over chance ..."."""
    how: str
    """For the methods paragraph."""
    hides_image: bool = False


@dataclass(kw_only=True)
class StressedDataset(Dataset):
    stress: Stress
    plain: Dataset


def _no_image(whole: Dataset, seed: int) -> Change:
    calls = whole.benchmark.most_calls

    def change(sample: Sample) -> Sample | None:
        bare = replace(sample, images=())
        # Where each image is a step, a task without images has nothing to ask.
        return bare if sample.images and calls(bare) == calls(sample) else None

    return change


def _wrong_image(whole: Dataset, seed: int) -> Change:
    donors = sorted((s for s in whole.samples if s.images), key=lambda sample: sample.id)

    def change(sample: Sample) -> Sample | None:
        if not sample.images:
            return None
        for donor in drawn_for(sample, donors, seed):
            images = [donor.images[n % len(donor.images)] for n in range(len(sample.images))]
            if _are_other_pictures(wrong := replace(sample, images=tuple(images)), sample):
                return wrong
        return None

    return change


def _are_other_pictures(wrong: Sample, sample: Sample) -> bool:
    """A donor lies outside the checked selection, so its files may be missing or damaged."""
    own = {image.digest() for image in sample.images}
    try:
        return all(image.digest() not in own and image.size() for image in wrong.images)
    except ImageError:
        return False


def _degrade(kind: type[Degraded], whole: Dataset, seed: int) -> Change:
    def change(sample: Sample) -> Sample | None:
        images = tuple(kind(image, seed) for image in sample.images)
        return replace(sample, images=images) if images else None

    return change


STRESSES = (
    Stress(
        "no_image",
        _no_image,
        needs="a question that can be asked without its image",
        when="without the image",
        how="leaving the images out",
        hides_image=True,
    ),
    Stress(
        "wrong_image",
        _wrong_image,
        needs="an image, and another group with a different one",
        when="with another item's image",
        how="showing the images of a seeded random item of another group",
        hides_image=True,
    ),
    Stress(
        "rotate_options",
        lambda whole, seed: whole.benchmark.rotate_options,
        needs="options that can trade places",
        when="when the options move",
        how="moving each option one place on, except where that would change a meaning",
    ),
    Stress(
        "blur",
        partial(_degrade, Blurred),
        needs="an image",
        when="when the image is blurred",
        how=f"Gaussian blur with a deviation of {Blurred.strength:.0%} of the longer side",
    ),
    Stress(
        "noise",
        partial(_degrade, Noisy),
        needs="an image",
        when="when the image is noisy",
        how=f"Gaussian noise with a deviation of {Noisy.strength:.0%} of the grey range",
    ),
    Stress(
        "low_resolution",
        partial(_degrade, LowResolution),
        needs="an image",
        when="at low resolution",
        how=f"shrinking each side {LowResolution.strength:g} times and enlarging it again",
    ),
)


def chosen_stresses(names: Sequence[str]) -> list[Stress]:
    known = {fold(stress.name): stress for stress in STRESSES}
    offered = [stress.name for stress in STRESSES]
    for name in names:
        if fold(name) not in known:
            hint = did_you_mean(name, offered)
            raise SettingsError(f"There is no stress test {name}.{hint} Use {', '.join(offered)}.")
    return [known[name] for name in dict.fromkeys(map(fold, names))]


def stressed(plain: Dataset, whole: Dataset, settings: Settings) -> list[Dataset]:
    """Items that a test cannot change are left out, since they would water its effect down."""
    datasets: list[Dataset] = []
    for stress in chosen_stresses(settings.stress):
        change = stress.prepare(whole, settings.seed)
        samples = list(filter(None, map(change, plain.samples)))
        gaps = list(plain.gaps)
        if len(samples) < len(plain.samples):
            gaps.append(f"{stress.name} fits {len(samples):,} of {len(plain.samples):,} items")
        name = f"{plain.name}+{stress.name}"
        datasets.append(
            StressedDataset(
                name,
                plain.benchmark,
                samples,
                plain.provenance,
                gaps,
                examples=plain.examples,
                stress=stress,
                plain=plain,
            )
        )
    return datasets


def check_stresses(
    stresses: Sequence[Stress], datasets: Sequence[Dataset], *, all_loaded: bool
) -> None:
    """Refuses a test that fits nothing, and names each benchmark that a test passes over."""
    plain = [d.name for d in datasets if not isinstance(d, StressedDataset)]
    for stress in stresses:
        fitted = [
            d.plain.name for d in datasets if isinstance(d, StressedDataset) and d.stress is stress
        ]
        skipped = ", ".join(name for name in plain if name not in fitted)
        why = f"fits no item of {skipped}: it needs {stress.needs}"
        if not fitted and all_loaded:
            raise SettingsError(f"--stress {stress.name} {why}. Leave it out.")
        if skipped:
            log.info("Skipped: %s %s.", stress.name, why)
