from pathlib import Path

from medgauge.benchmarks.demo.drawing import scan
from medgauge.benchmarks.demo.files import write_bytes, write_parquet
from medgauge.utils.io.files import write_json

# Shape and side of the picture, question, answer, and the authors' answer type.
ITEMS = [
    ("circle", "left", "Is there a bright spot?", "yes", "CLOSED"),
    ("circle", "left", "What shape is the bright spot?", "circle", "OPEN"),
    ("square", "right", "Is the bright spot round?", "no", "CLOSED"),
    ("square", "right", "What colour is the spot?", "white", "OPEN"),
    ("square", "left", "Is the spot on the left or the right of the picture?", "left", "CLOSED"),
    ("circle", "right", "Is the background black?", "yes", "CLOSED"),
]


def write(root: Path) -> None:
    folder = root / "VQA_RAD"
    hub_rows, official_rows = [], []
    for number, (shape, side, question, answer, answer_type) in enumerate(ITEMS):
        name, picture = f"{shape}_{side}.jpg", scan(shape, side, kind="JPEG")
        write_bytes(folder / "VQA_RAD Image Folder" / name, picture)
        text = {"question": question, "answer": answer}
        hub_rows.append({"image": {"bytes": picture, "path": None}, **text})
        types = {
            "phrase_type": "test_freeform",
            "question_type": "PRES",
            "answer_type": answer_type,
        }
        official_rows.append(
            {"qid": number, "image_name": name, "image_organ": "HEAD", **types, **text}
        )
    write_parquet(folder / "data" / "test-00000-of-00001.parquet", hub_rows)
    write_json(folder / "VQA_RAD Dataset Public.json", official_rows)
