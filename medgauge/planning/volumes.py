"""--slices and --windows: what the model gets of each volume and video, whatever the kind."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache

from medgauge.config.settings import Settings
from medgauge.models.base import Model
from medgauge.models.families import Family
from medgauge.planning.loading import Dataset
from medgauge.results.types import VolumesInfo
from medgauge.utils.errors import SettingsError
from medgauge.utils.media import MAX_IMAGES
from medgauge.utils.media.volumes.viewing import Viewed, Viewing, is_a_scan
from medgauge.utils.media.volumes.windows import windows_named
from medgauge.utils.types.samples import Sample
from medgauge.utils.types.shareable import Shareable

log = logging.getLogger(__name__)


def show_volumes(
    datasets: Sequence[Dataset], settings: Settings, family: Family, model: Model
) -> None:
    """Puts the chosen slices in the place of each volume. Names stay, and so do ids and hashes."""
    manner = family.volumes if "video" in model.capabilities else replace(family.volumes, fps=None)
    windows = windows_named(settings.windows) if settings.windows else None
    view = cache(Viewing.of)  # Items and stress tests that share a scan share its slices.

    def viewed(sample: Sample, dataset: Dataset, seen: dict[int, Viewed]) -> Sample:
        if not any(map(is_a_scan, sample.images)):
            return sample
        viewing = Viewing(manner, settings.slices, windows, dataset.benchmark.whole_volumes)
        sent = len(sample.images[: dataset.benchmark.options.max_images])
        room = max(1, (family.max_images or MAX_IMAGES) // sent)
        views = [view(viewing, image, room) for image in sample.images]
        seen.update((id(each), each) for each in views if each.total > 1 or each.units)
        if not any(each.is_whole or each.windows for each in views):
            return sample
        return replace(sample, images=tuple(each.image for each in views))

    for dataset in datasets:
        seen: dict[int, Viewed] = {}
        dataset.samples = [viewed(sample, dataset, seen) for sample in dataset.samples]
        dataset.examples = {
            part: [viewed(example, dataset, seen) for example in held]
            for part, held in dataset.examples.items()
        }
        scans = list(seen.values())
        _refuse_the_impossible(dataset.name, scans, settings, family)
        dataset.volumes = _info(scans, as_video=bool(manner.fps), spacing=manner.spacing)
        for notice in _notices(scans, own_windows=bool(windows)):
            log.warning("%s: %s", dataset.name, notice)
            dataset.warnings = [*dataset.warnings, Shareable(notice)]
    _mention_idle_flags([dataset.volumes for dataset in datasets], settings, bool(windows))


def _refuse_the_impossible(
    name: str, scans: Sequence[Viewed], settings: Settings, family: Family
) -> None:
    most = family.max_images or MAX_IMAGES
    if (settings.slices or 0) > most and any(scan.is_whole for scan in scans):
        raise SettingsError(f"The model takes {most} image(s) in a prompt, so lower --slices.")
    if settings.windows and {scan.units for scan in scans} - {None} == {"other"}:
        raise SettingsError(
            f"--windows needs Hounsfield units, and no scan of {name} has them: they are of "
            "another modality, in colour, or scaled already. Leave it out."
        )


def _info(scans: Sequence[Viewed], *, as_video: bool, spacing: str) -> VolumesInfo | None:
    changed = [scan for scan in scans if scan.is_whole or scan.windows]
    if not changed:
        return None
    counts = [scan.shown for scan in changed]
    return {
        "slices": max(counts),
        "fewest_slices": min(counts),
        "spacing": spacing,
        "windows": [str(window) for window in max(scan.windows for scan in changed)],
        "video_part": as_video and any(scan.is_video and scan.shown > 1 for scan in changed),
    }


def _notices(scans: Sequence[Viewed], *, own_windows: bool) -> Iterator[str]:
    if cut := [scan.total for scan in scans if scan.total > 1 and not scan.is_whole]:
        yield (
            f"Only the middle slice or frame is shown of {len(cut):,} volume(s) or video(s): one "
            f"slice of {_span(cut)}. --slices N shows N evenly spaced ones."
        )
    if gaps := sum(scan.has_gaps for scan in scans):
        yield f"The slices of {gaps:,} series are unevenly spaced, so files may be missing."
    if own_windows and (others := sum(scan.units == "other" for scan in scans)):
        yield f"{others:,} scan(s) are not in Hounsfield units, and are shown without --windows."
    if own_windows and (unsure := sum(scan.units == "unknown" for scan in scans)):
        yield f"--windows was applied to {unsure:,} scan(s) that may not be CT. See the report."


def _span(counts: Iterable[int]) -> str:
    low, *_, high = sorted(counts) * 2
    return f"{low:,}" if low == high else f"{low:,} to {high:,}"


def _mention_idle_flags(
    infos: Sequence[VolumesInfo | None], settings: Settings, own_windows: bool
) -> None:
    if settings.slices and not any(infos):
        log.warning("Warning: no item has a volume or a video, so --slices has no effect.")
    if own_windows and not any(info and info["windows"] for info in infos):
        log.warning("Warning: no item has a CT, so --windows has no effect.")
