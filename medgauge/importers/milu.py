"""The outputs that MILU's authors saved, one file for each model, task and slide."""

import json
from pathlib import Path

from medgauge.benchmarks.kinds.options import Options
from medgauge.benchmarks.milu.items import TASKS
from medgauge.benchmarks.milu.milu import Milu, lecture_folders
from medgauge.importers.saved import SavedRun
from medgauge.planning.loading import Dataset, load
from medgauge.utils.errors import DataError, list_problems
from medgauge.utils.io.downloads import Local
from medgauge.utils.types import Reply

EXPECTS = "MILU's lectures (Lecture <n>/Outputs/<org>__<model>/concepts/Slide<k>.json)"
MISSING = Reply("", notes=["an output file is missing, so its task counts as not covered."])


class _MiluAt(Milu):
    """Its folder can have any name, unlike one under --datasets_path."""

    def __init__(self, folder: Path) -> None:
        super().__init__(Options())
        self.folder = folder
        self.source = Local()

    @property
    def home(self) -> Path:
        return self.folder


def saved_runs(folder: Path) -> list[SavedRun]:
    lectures = lecture_folders(folder)
    models = {
        outputs.parent.name
        for lecture in lectures.values()
        for task in TASKS
        for outputs in lecture.glob(f"Outputs/*/{task.name}")
    }
    if not models:
        return []
    dataset = load(_MiluAt(folder), str(folder), folder)
    origin = folder / Milu.folder_name if (folder / Milu.folder_name).is_dir() else folder
    problems: list[str] = []
    runs = [
        SavedRun(m.replace("__", "/", 1), dataset, _replies(dataset, m, problems), origin, m)
        for m in sorted(models)
    ]
    if problems:
        advice = "Restore such a file, or remove it to count its slide as not covered."
        raise DataError(f"{list_problems(str(folder), problems)}\n{advice}")
    return runs


def _replies(dataset: Dataset, model: str, problems: list[str]) -> dict[str, list[Reply]]:
    lectures = lecture_folders(dataset.benchmark.folder)
    replies = {}
    for sample in dataset.samples:
        lecture, slide = map(int, sample.id.split("/"))
        outputs = lectures[lecture] / "Outputs" / model
        files = [outputs / task.name / f"Slide{slide}.json" for task in TASKS]
        replies[sample.id] = [_reply(file, problems) for file in files]
    return replies


def _reply(file: Path, problems: list[str]) -> Reply:
    try:
        saved = json.loads(file.read_bytes())
    except FileNotFoundError:
        return MISSING
    except ValueError:
        problems.append(f"{file} is not valid JSON")
        return MISSING
    if isinstance(saved, dict) and isinstance(saved.get("raw_output"), str):
        return Reply(saved["raw_output"])
    problems.append(f"{file} has no text under raw_output")
    return MISSING
