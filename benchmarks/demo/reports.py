"""Made-up studies, and the files that the report benchmarks share."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from medgauge.benchmarks.demo.drawing import scan
from medgauge.benchmarks.demo.files import write_bytes
from medgauge.utils.io.files import write_json


@dataclass(frozen=True)
class Study:
    patient: int
    shape: str
    side: str
    findings: str
    impression: str

    def draw(self, folder: Path, paths: Sequence[str]) -> None:
        for count, path in enumerate(paths, 1):
            kind = "JPEG" if path.endswith(".jpg") else "PNG"
            write_bytes(folder / path, scan(self.shape, self.side, count, kind))


STUDIES = [
    Study(1, "circle", "left", "A round bright spot lies on the left.", "One round nodule."),
    Study(1, "circle", "right", "The right side holds a round opacity.", "Nodule on the right."),
    Study(2, "square", "left", "There is a square shadow. The outline is smooth.", ""),
    Study(3, "square", "right", "", "A square foreign body projects over the right side."),
    Study(4, "square", "left", "A dense block with sharp corners is seen.", "Likely a device."),
]

Listed = Sequence[tuple[str, list[str], Study]]
"""Each study with its id and the paths of its images."""


def write_medevalkit(folder: Path, studies: Listed, *, one_image: bool = False) -> None:
    rows = [
        {
            "image": paths[0] if one_image else paths,
            "findings": study.findings,
            "impression": study.impression,
        }
        for _, paths, study in studies
    ]
    write_json(folder / "test.json", rows)


def write_rexrank(file: Path, studies: Listed) -> None:
    rows = {
        name: {
            "key_image_path": paths[0],
            "image_path": paths,
            "section_findings": study.findings or math.nan,
            "section_impression": study.impression or math.nan,
            "context": "Indication: a made-up picture.",
        }
        for name, paths, study in studies
    }
    write_bytes(file, json.dumps(rows).encode())


def write_r2gen(folder: Path, studies: Listed) -> None:
    rows = [
        {"id": name, "report": study.findings, "image_path": paths, "split": "test"}
        for name, paths, study in studies
        if study.findings
    ]
    write_json(folder / "annotation.json", {"train": [], "val": [], "test": rows})
