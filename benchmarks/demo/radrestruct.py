from pathlib import Path

from medgauge.benchmarks.demo.drawing import scan
from medgauge.benchmarks.demo.files import write_bytes
from medgauge.utils.io.files import write_json

YES_NO = ["yes", "no"]
LOOKS = ["bright", "dark", "round", "square"]
# For each report: the shape and side in each of its images, then its chain of questions.
REPORTS = {
    "1": (
        [("circle", "left"), ("circle", "left")],
        [
            ("Is there a spot?", ["yes"], "single_choice", YES_NO),
            ("On which side of the picture?", ["left"], "single_choice", ["left", "right"]),
            ("How does it look?", ["round", "bright"], "multi_choice", LOOKS),
            ("In what does it lie?", ["grey disc"], "fixed_choice", ["grey disc"]),
        ],
    ),
    "2": ([("square", "right")], [("Is there a round spot?", ["no"], "single_choice", YES_NO)]),
}


def write(root: Path) -> None:
    folder = root / "Radrestruct"
    mapping: dict[str, list[str]] = {}
    for report, (pictures, chain) in REPORTS.items():
        mapping[report] = [f"CXR{report}_IM-0001-{number}" for number in range(len(pictures))]
        for stem, picture in zip(mapping[report], pictures, strict=True):
            write_bytes(folder / "imgs" / f"{stem}.png", scan(*picture))
        entries = [
            [
                question,
                golds,
                [earlier[:2] for earlier in chain[:place]],
                {"answer_type": kind, "options": options, "path": f"lung_solution_{place}"},
            ]
            for place, (question, golds, kind, options) in enumerate(chain)
        ]
        write_json(folder / "test_qa_pairs" / f"{report}.json", entries)
    write_json(folder / "id_to_img_mapping_frontal_reports.json", mapping)
