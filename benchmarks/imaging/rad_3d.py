from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from medgauge.benchmarks import Chat, DataError, GitHub, Outcome, Row, Sample, ShortAnswer, image_in
from medgauge.metrics.scores import Mean, Metric
from medgauge.metrics.scoring import by_part
from medgauge.metrics.stats.summary import Summary
from medgauge.utils.io.downloads import unpacked
from medgauge.utils.media import Image
from medgauge.utils.types import Record, Replies

COMMIT = "2e661137c27eaae4bc7aede03e97a780e7b19865"
FILES: dict[str, Sequence[str]] = {
    "Task1_Image_Observation": ["Anatomical_observation", "Pathological_observation"],
    "Task2_Anomaly_Detection": [
        *("Abnormality_feature", "Abnormality_position", "Abnormality_type", "Diagnosis"),
    ],
    "Task3_Medical_Computation": ["Diameter", "Size", "Thickness"],
    "Task4_Existence_Detection": [
        *("Arterial wall calcification", "Atelectasis", "Bronchiectasis", "Cardiomegaly"),
        *("Consolidation", "Coronary artery wall calcification", "Emphysema", "Hiatal hernia"),
        *("Interlobular septal thickening", "Lung nodule", "Lung opacity", "Lymphadenopathy"),
        *("Medical material", "Mosaic attenuation pattern", "Peribronchial thickening"),
        *("Pericardial effusion", "Pleural effusion", "Pulmonary fibrotic sequela"),
    ],
    "Task5_Static_Temporal_Diagnosis": list("bcdefgh"),
    "Task6_Longitudinal_Temporal_Diagnosis": list("bcdefgh"),
}
"""Each task's files, in the order in which the column `Subtask` counts them."""
SUBTASKS = {
    f"task{number}": [f"task{number}/{file}" for file in files]
    for number, files in enumerate(FILES.values(), 1)
}
OPEN = ("task1", "task2", "task3")
VOLUME_SUFFIXES = (".npy", ".nii.gz", ".nii")
BY_FILES = ", as the mean over a task's files and then over tasks."


class Rad3D(ShortAnswer):
    """Six tasks on whole chest CTs, from naming a finding to telling its course."""

    name = "3D-RAD"
    source = GitHub(
        "Tang-xiaoxiao/3D-RAD",
        COMMIT,
        *(f"3DRAD/test/{task}/{file}.csv" for task, files in FILES.items() for file in files),
    )
    layouts = ["test/Task*/*.csv", "Task*/*.csv"]
    size = 33_910
    variants = dict(zip(SUBTASKS, [1024, 2666, 1002, 23_472, 2873, 2873], strict=True))
    licence = "MIT; the scans are CC BY-NC-SA"
    citation = "3D-RAD, NeurIPS 2025, arXiv:2506.11147"
    whole_volumes = True
    brief_rows = True

    def rows(self) -> Iterable[Row]:
        files = self.data_files()
        self._volumes = _volumes_in(self.folder)
        if not self._volumes and (archive := next(self.folder.glob("**/test.zip"), None)):
            self._volumes = _volumes_in(unpacked(archive))
        return self.read(files)

    def sample(self, row: Row) -> Sample | None:
        task = f"task{row['Task']}"
        if self.variant not in ("", task):
            return None
        if not 1 <= int(row["Subtask"]) <= len(SUBTASKS.get(task, ())):
            raise DataError(f"3D-RAD has no task {row['Task']} with a subtask {row['Subtask']}")
        choices = {letter: row[f"Choice {letter}"] for letter in "ABCD"}
        return Sample(
            row["Question"],
            options={letter: text for letter, text in choices.items() if text != "-"},
            answer=row["Answer" if task in OPEN else "AnswerChoice"],
            images=[self._volume(row["VolumeName"])],
            group=row["VolumeName"].split("_")[1],
            tags={"task": task, "subtask": SUBTASKS[task][int(row["Subtask"]) - 1]},
            form="open" if task in OPEN else "choice",
        )

    def _volume(self, name: str) -> Image:
        stem = name.partition(".")[0]
        image = image_in(*self._volumes.get(stem, (self.folder, f"{stem}.npy")))
        image.name = name  # An item's id hashes it, and is then the same in either format.
        return image

    def missing_images_help(self) -> str:
        return (
            "Get Images/test.zip (about 21 GB) from "
            f"https://huggingface.co/datasets/Tang-xiaoxiao/3D-RAD, and put it or its contents in "
            f"{self.folder}."
        )

    async def score(self, sample: Sample, replies: Replies, judge: Chat | None) -> Outcome:
        outcome = await super().score(sample, replies, judge)
        if sample.options or not outcome.scores:
            return outcome
        words = by_part.word_scores(outcome.prediction or "", sample.answer)
        return replace(outcome, scores={**outcome.scores, **words})

    def metrics(self) -> Mapping[str, Metric]:
        tasks = {task: parts for task, parts in SUBTASKS.items() if self.variant in ("", task)}
        free = {task: parts for task, parts in tasks.items() if task in OPEN}
        closed = {task: parts for task, parts in tasks.items() if task not in OPEN}
        right: dict[str, Metric] = {
            "accuracy": by_part.AccuracyOverParts(tasks, f"Accuracy{BY_FILES}"),
            "pooled_accuracy": Mean("accuracy", description="Accuracy over all rows alike."),
        }
        if closed:
            right["macro_f1"] = by_part.macro_f1("ABCD", closed, f"Macro F1 of options{BY_FILES}")
        if not free:
            return right
        overlap = {
            "bleu_1": by_part.bleu_1(free, f"Corpus BLEU-1 of open answers{BY_FILES}"),
            "rouge_1": by_part.mean_of("rouge_1", free, f"ROUGE-1 F1 of open answers{BY_FILES}"),
        }
        return {**right, **overlap} if closed else {**overlap, **right}

    def reduce(self, records: Sequence[Record]) -> Summary:
        summary = super().reduce(records)
        if self.variant in OPEN:  # They are those of accuracy, which is not the headline here.
            del summary["baselines"]
        return summary


def _volumes_in(folder: Path) -> dict[str, tuple[Path, str]]:
    """By stem, since the archive's layout is unconfirmed. The authors' .npy wins over NIfTI."""
    tops = sorted(folder.iterdir())  # rglob would not enter a link to a folder of volumes.
    files = [file for top in tops for file in (top, *sorted(top.rglob("test_*")))]
    return {
        file.name.partition(".")[0]: (folder, file.relative_to(folder).as_posix())
        for suffix in reversed(VOLUME_SUFFIXES)
        for file in files
        if file.name.endswith(suffix)
    }
