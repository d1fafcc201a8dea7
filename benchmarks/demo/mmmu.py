from pathlib import Path

from medgauge.benchmarks.demo.drawing import scan
from medgauge.benchmarks.demo.files import write_parquet
from medgauge.benchmarks.imaging.mmmu import SUBJECTS
from medgauge.utils.io.files import write_json

# One for each subject: question, options, answer, and each picture's shape, side and count.
ITEMS = [
    ("What shape is the spot in <image 1>?", ["Round", "Square"], "A", [("circle", "left", 1)]),
    (
        "Which picture has a square spot?",
        ["<image 1>", "<image 2>"],
        "B",
        [("circle", "right", 1), ("square", "right", 1)],
    ),
    (
        "From <image 1> to <image 2>, what do the spots do?",
        ["Vanish", "Change side", "Multiply"],
        "C",
        [("circle", "left", 1), ("circle", "left", 3)],
    ),
    ("<image 1> How many bright spots are there?", [], "2", [("square", "left", 2)]),
    ("Name the colour of the spot in <image 1>.", [], "White", [("square", "right", 1)]),
]


def write(root: Path) -> None:
    """The test rows hide their answers, as older copies do, and the key lies beside them."""
    key = {}
    for subject, (question, options, answer, pictures) in zip(SUBJECTS, ITEMS, strict=True):
        images: dict[str, object] = {f"image_{number}": None for number in range(1, 8)}
        for number, picture in enumerate(pictures, 1):
            images[f"image_{number}"] = {"bytes": scan(*picture), "path": f"{number}.png"}
        kind = "multiple-choice" if options else "open"
        key[f"test_{subject}_1"] = {"question_type": kind, "ground_truth": answer}
        for split, gold in (("validation", answer), ("test", "?")):
            row = {
                "id": f"{split}_{subject}_1",
                "question": question,
                "options": repr(options),
                "explanation": f"The solution is {answer}.",
                **images,
                "img_type": "['Diagrams']",
                "answer": gold,
                "topic_difficulty": "Easy",
                "question_type": kind,
                "subfield": "Shapes",
            }
            write_parquet(root / "MMMU" / subject / f"{split}-00000-of-00001.parquet", [row])
    write_json(root / "MMMU" / "answer_dict_test.json", key)
