"""The output folder of MedEvalKit, or one benchmark's folder in it."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from medgauge.benchmarks.kinds.base import Benchmark
from medgauge.benchmarks.kinds.options import Options
from medgauge.benchmarks.kinds.rubric import Rubric
from medgauge.importers.medevalkit.chunks import MERGED, one_run
from medgauge.importers.medevalkit.rows import Item, item_of
from medgauge.importers.medevalkit.verdicts import reviewed
from medgauge.importers.saved import SavedRun
from medgauge.planning.discovery import Catalogue, catalogue
from medgauge.planning.loading import dataset_of
from medgauge.utils.errors import DataError, MedgaugeError, SettingsError
from medgauge.utils.extras import calls_for_an_install
from medgauge.utils.tables import read_json, read_rows
from medgauge.utils.types import Reply
from medgauge.utils.types.rows import Row

EXPECTS = "MedEvalKit's results (<Name>/results.json or results_<i>.json)"
CHUNK = re.compile(r"results_([0-9]+)\.json")
BY_SUBJECT = "*/parsed_output.json"

OUT_OF_REACH = {
    "MMMU-Medical-test": "MedEvalKit saves neither its options nor its gold answers",
    "Radrestruct": "MedEvalKit writes all the questions of an image over one row",
}
WITHOUT_IMAGES = (
    *("VQA_RAD", "PATH_VQA", "SLAKE", "PMC_VQA"),
    *("MedFrameQA", "MedXpertQA-MM", "MMMU-Medical-val"),
)
UNPAIRED = (
    "The saved rows do not name their images, so `compare` can pair them with another import, but "
    "not with a fresh run."
)
UNGROUPED = "Nor do they show which share an image, so the interval may be too narrow."
REGRADED = (
    "The verdicts on the criteria are those of MedEvalKit's grader. Only the arithmetic is ours, "
    "and it keeps apart the variants that MedEvalKit pools."
)


def saved_runs(folder: Path) -> list[SavedRun | DataError]:
    places = [folder.resolve()] if _files(folder) else filter(_files, sorted(folder.iterdir()))
    known = catalogue()
    runs: list[SavedRun | DataError] = []
    for place in places:
        try:
            runs += _runs(place, known)
        except MedgaugeError as error:
            if calls_for_an_install(error):
                raise
            runs.append(DataError(f"{place.name} was not imported: {error}"))
    return runs


def _files(folder: Path) -> list[Path]:
    numbered = ((CHUNK.fullmatch(file.name), file) for file in folder.glob("results_*.json"))
    chunks = sorted((int(match[1]), file) for match, file in numbered if match)
    files = [*folder.glob(MERGED), *(file for _, file in chunks)]
    return files or sorted(folder.glob(BY_SUBJECT))


def _runs(folder: Path, known: Catalogue) -> list[SavedRun]:
    if (folder / "run.json").exists():
        raise DataError("medgauge wrote it, so `compare` takes it as it is.")
    loader = _loader(folder, known)
    if reason := OUT_OF_REACH.get(loader.name):
        raise DataError(f"{reason}. Run it again with --eval_datasets {loader.name}.")
    variants = defaultdict(list)
    for row in _rows(folder):
        kind = row.get("dataset_type")
        variants[kind if kind != "normal" and kind in list(loader.variants) else ""].append(row)
    if not variants:
        raise DataError("its files hold no row.")
    return [_run(loader(Options(variant=v)), rows, folder) for v, rows in variants.items()]


def _loader(folder: Path, known: Catalogue) -> type[Benchmark]:
    """The rows do not say which benchmark they are of, so a folder's name must."""
    for name in (folder.name, folder.parent.name):
        with suppress(SettingsError):
            return known.named(name)
    raise DataError("no benchmark has that name. Give the folder one of those that `list` shows.")


def _rows(folder: Path) -> Iterator[Row]:
    for file in _files(folder):
        for row in read_rows(file):
            if file.parent == folder:
                yield row
            else:
                # MMMU has a folder for each subject, and they make one run.
                yield Row({"subject": file.parent.name, **row}, folder / MERGED, row.number)


def _run(benchmark: Benchmark, rows: Sequence[Row], folder: Path) -> SavedRun:
    # Nothing can lie under a file, so a loader finds no image or archive to open.
    benchmark.folder = _files(folder)[0]
    files, gaps = _items(benchmark, rows)
    has_images = benchmark.name not in WITHOUT_IMAGES
    named = has_images or all(item.sample.id for items in files.values() for item in items)
    chosen, warnings = one_run(files, benchmark.official_size, named=named)
    items = _by_id(chosen)
    samples = [item.sample for item in chosen]
    benchmark.check_items(samples)
    dataset = dataset_of(benchmark, samples, str(folder))
    dataset.gaps[:0] = gaps
    grades = {}
    if not has_images:
        warnings.append(UNPAIRED if named else f"{UNPAIRED} {UNGROUPED}")
    if isinstance(benchmark, Rubric):
        # Or the notes would credit these verdicts to our own wording.
        benchmark.prompts["grader"] = ""
        grades = {key: [Reply(json.dumps(g)) for g in item.grades] for key, item in items.items()}
        warnings.append(REGRADED)
    return SavedRun(
        model=folder.absolute().parent.name,
        dataset=dataset,
        replies={key: [Reply(item.reply)] for key, item in items.items()},
        origin=folder,
        grades=grades,
        warnings=warnings,
        review=partial(reviewed, items=items, reported=_reported(folder)),
    )


def _items(benchmark: Benchmark, rows: Sequence[Row]) -> tuple[dict[Path, list[Item]], list[str]]:
    """By file, and what was left out. The user cannot mend a row, so one must not bar the rest."""
    files, problems = defaultdict(list), defaultdict(list)
    for row in rows:
        try:
            item = item_of(benchmark, row)
        except DataError as error:
            problems[str(error)].append(row.where)
        else:
            files[row.file].append(item)
    gaps = [
        f"{len(places):,} row(s) cannot be scored (first: {places[0]}): {problem}"
        for problem, places in problems.items()
    ]
    if not files:
        raise DataError(f"{gaps[0]}.")
    return files, gaps


def _by_id(items: Sequence[Item]) -> dict[str, Item]:
    """Names each sample as a fresh run does."""
    copies: Counter[str] = Counter()
    for item in items:
        name = item.sample.id or item.sample.content_hash()[:12]
        copies[name] += 1
        item.sample.id = name if copies[name] == 1 else f"{name}-{copies[name]}"
    return {item.sample.id: item for item in items}


def _reported(folder: Path) -> Any:
    """It is only shown beside the rows' own verdicts, so a missing or torn file bars nothing."""
    with suppress(DataError):
        metrics = read_json(folder / "metrics.json")
        return metrics.get("total metrics") if isinstance(metrics, dict) else None
    return None
