import re
from pathlib import PureWindowsPath

from medgauge.benchmarks import Boxes, Hub, Options, Row, Sample, image_in
from medgauge.benchmarks.imaging.published import folder_or_archive

TASKS = (
    *("Registered_Diff", "Non_Registered_Diff", "multi_view", "object_tracking", "concept"),
    *("patch", "crossmodal", "referring"),
)
SIZE = [336, 336]
ORDINALS = ("second", "third", "fourth", "fifth", "sixth", "seventh", "eighth")
LATER_IMAGE = re.compile(rf"\b({'|'.join(ORDINALS)}) (?:image|picture|frame)", re.IGNORECASE)
BOX = re.compile(r"(?:<\|box_start\|>)?(\(\d+, ?\d+\), ?\(\d+, ?\d+\))(?:<\|box_end\|>)?")
CASE = re.compile(r"([^_]+)_.*casenum_(.+?)_(?:sliceid|front|top|side)")


class MedSgBench(Boxes):
    """Finding one region across a sequence of medical images, in eight tasks."""

    name = "MedSG-Bench"
    # The archives' names on the hub are unconfirmed, so all that is named for a task is fetched.
    source = Hub("MedSG-Bench/MedSG-Bench", "Task[1-8].json", also=["*Task[1-8]*"])
    size = 9630
    variants = {**dict.fromkeys(TASKS), "referring": 1482}
    licence = "CC BY 4.0"
    citation = "Yue et al. 2025, arXiv:2505.11852"

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        if self.variant:
            task = f"Task{TASKS.index(self.variant) + 1}"
            self.source = Hub(self.source.origin, f"{task}.json", also=[f"*{task}*"])
        self.layouts = [f"{folders}/{self.source.files[0]}" for folders in ("*", "*/*")]

    def sample(self, row: Row) -> Sample:
        folder = folder_or_archive(row.file.parent, row.file.stem, f"{row.file.stem}.zip")
        names = [PureWindowsPath(path).name for path in row["images"]]
        question = re.sub(r"<\|object_ref_(?:start|end)\|>", '"', row["question"])
        case = CASE.match(names[0])
        return Sample(
            BOX.sub(r"<|box_start|>\1<|box_end|>", question.replace("<image>", "")),
            gold=row["answer"],
            images=[image_in(folder, name) for name in names],
            group="/".join(case.groups()) if case else names[0],
            tags={"task": row["task"]},
            data={
                "size": row.get("size") if row["task"] == "multi_view" else SIZE,
                "target": _target(row),
            },
        )

    def missing_images_help(self) -> str:
        return f"Put each task's images in Task<N>/, beside Task<N>.json. {self.source.advice}"


def _target(row: Row) -> int | None:
    """Only the question tells which image holds the box."""
    if row["task"] == "patch":
        return 0
    if named := LATER_IMAGE.findall(row["question"]):
        place = ORDINALS.index(named[-1].lower()) + 1
        return place if place < len(row["images"]) else None
    return 1 if len(row["images"]) == 2 and row["task"] != "referring" else None
