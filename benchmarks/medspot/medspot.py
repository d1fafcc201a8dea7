from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import cast

from medgauge.benchmarks import DataError, Hub, Row, Sample, image_in
from medgauge.benchmarks.kinds.grounding.kind import PREFIX_SCORES, SCORES, Grounding
from medgauge.benchmarks.kinds.grounding.views import TaskRecord, steps_of
from medgauge.metrics.scoring import hits
from medgauge.utils.tables import read_json
from medgauge.utils.types import Json, JsonValue, Record, scored

PIN = "dc65c80d24cd380e08ff7de2b2aa63b7d20bef60"
SUFFIX = "_Annotation.json"
ANNOTATIONS = f"Annotations/*{SUFFIX}"
PERCENT_SLACK = 0.05
"""Two rounded percentages can add up to a little over 100."""

AUTHORS_SCORES = {
    "task_completion_accuracy": SCORES["tca"],
    "step_hit_rate": SCORES["shr"],
    "step_hit_rate_all_steps": SCORES["shr_all_steps"],
    "step1_accuracy": SCORES["s1a"],
    "avg_weighted_prefix_score": SCORES["wps"],
    "avg_correct_prefix": PREFIX_SCORES["correct_prefix"],
    "avg_normalised_weighted_score": PREFIX_SCORES["wps_normalised"],
}


class MedSpot(Grounding):
    """Pointing at the right control, step by step, in ten medical imaging programs."""

    name = "MedSPOT"
    version = 2
    source = Hub("Tajamul21/MedSPOT", ANNOTATIONS, also=["Images/*.png"], pin=PIN)
    folder_name = "MedSPOT-Bench"
    # The second is the spelling of the authors' GitHub repository.
    layouts = [f"MedSPOT-Bench/{ANNOTATIONS}", f"MedPSOT_bench/{ANNOTATIONS}"]
    size = 216
    citation = "Shakeel et al. 2026, arXiv:2603.19993"

    def read(self, files: Sequence[Path]) -> Iterator[Row]:
        for file in files:
            if file.name.startswith("."):  # macOS leaves a "._" twin beside each file it copies.
                continue
            document = read_json(file)
            tasks = document.get("tasks") if isinstance(document, dict) else None
            if not isinstance(tasks, list) or not all(isinstance(task, dict) for task in tasks):
                raise DataError(f'{file} must hold {{"tasks": [...]}}, with an object per task.')
            yield from (Row(task, file, number) for number, task in enumerate(tasks, 1))

    def sample(self, row: Row) -> Sample:
        application = row.file.name.removesuffix(SUFFIX)
        # Tasks have no ids of their own, and two share an overview.
        name = f"{application}-{row.number - 1}"
        steps = [_step(step) for step in row["steps"] if step["actions"]]
        return Sample(
            row["task_overview"],
            images=[image_in(row.file.parents[1], str(step["image_path"])) for step in steps],
            id=name,
            group=name,
            tags={"application": application},
            data={"steps": steps},
        )

    def missing_images_help(self) -> str:
        return (
            "The screenshots belong in Images/<application>/, beside the Annotations folder. "
            f"The authors' GitHub repository lacks them. {self.source.advice}"
        )

    def exports(self, records: Sequence[Record]) -> Mapping[str, object]:
        """The files that the authors' scripts write."""
        pooled = _authors_files(records)
        files = {
            "overall_dataset_metrics.json": pooled["task_metrics.json"],
            "overall_task_failures.json": pooled["task_failures.json"],
            "overall_failure_statistics.json": pooled["failure_statistics.json"],
        }
        for application in sorted({record["tags"]["application"] for record in records}):
            own = _authors_files([r for r in records if r["tags"]["application"] == application])
            files |= {f"{application}/{name}": content for name, content in own.items()}
        return files


def _step(step: Json) -> dict[str, JsonValue]:
    """Of a step with several actions or instructions, the first counts."""
    instruction = step["instruction"]
    if isinstance(instruction, dict):
        instruction = instruction["text"][0]
    if not isinstance(instruction, str) or not instruction.strip():
        raise DataError(f"step {step['step_id']} has no instruction")
    return {
        "step_id": step["step_id"],
        "instruction": instruction.strip(),
        "image_path": step["image_path"],
        "box": _box(step["actions"][0].get("bbox"), step["step_id"]),
    }


def _box(bbox: object, step_id: object) -> list[float]:
    match bbox:
        case [int() | float(), int() | float(), int() | float(), int() | float()]:
            left, top, width, height = bbox
            corners = [left, top, left + width, top + height]
            inside = all(-PERCENT_SLACK <= value <= 100 + PERCENT_SLACK for value in corners)
            if inside and width > 0 and height > 0:
                return [round(value / 100, 12) for value in corners]
    raise DataError(
        f"step {step_id} has the bbox {bbox!r:.80}, which is not [left, top, width, height] "
        "in percent of the image"
    )


def _authors_files(records: Sequence[Record]) -> dict[str, object]:
    tasks = scored(records)
    results = [_task_result(task) for task in tasks]
    scores = {name: metric.value(tasks) for name, metric in AUTHORS_SCORES.items()}
    counts = {
        "tasks": len(records),
        "tasks_scored": len(tasks),
        "complete": len(tasks) == len(records),
    }
    return {
        "task_metrics.json": scores | counts,
        "task_results.json": results,
        "task_failures.json": [result for result in results if not result["completed"]],
        "failure_statistics.json": hits.failure_statistics(steps_of(tasks)),
    }


def _task_result(task: Record) -> dict[str, object]:
    same = ("step_id", "hit", "failure_type", "difficulty", "image_path")
    return {
        "id": task["id"],
        "repeat": task["repeat"],
        "task_overview": cast(TaskRecord, task)["task"],
        "completed": int(bool(task["correct"])),
        "correct_steps": task["scores"]["hits"],
        "num_steps": task["scores"]["steps"],
        "weighted_prefix_score": task["scores"]["wps"],
        "steps": [
            {key: step.get(key) for key in same}
            | {
                "pred_point": step["point"],
                "raw_output": step["response"],
                "gt_bbox_area": hits.area(step["box"]),
            }
            for step in steps_of([task])
        ],
    }
