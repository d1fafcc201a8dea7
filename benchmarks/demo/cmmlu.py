from pathlib import Path

from medgauge.benchmarks.demo.exam import CHINESE
from medgauge.benchmarks.demo.packing import csv_bytes, write_zip
from medgauge.benchmarks.text.cmmlu import ARCHIVE

HEADER = ["", "Question", "A", "B", "C", "D", "Answer"]
FILES = {
    "dev/anatomy.csv": CHINESE[:1],
    "test/agronomy.csv": CHINESE[1:2],
    "test/anatomy.csv": CHINESE[2:5],
    "test/nutrition.csv": CHINESE[5:7],
    "test/professional_medicine.csv": CHINESE[7:],
}


def write(root: Path) -> None:
    members = {}
    for name, questions in FILES.items():
        lines = [[str(n), q.text, *q.choices, q.letter] for n, q in enumerate(questions)]
        members[name] = csv_bytes([HEADER, *lines])
    write_zip(root / "CMMLU" / ARCHIVE, members)
