from pathlib import Path

from medgauge.benchmarks.demo.drawing import scan
from medgauge.benchmarks.demo.files import write_bytes
from medgauge.benchmarks.imaging.neuroabench import FRAMES, QUESTIONS, VIDEO_LIST
from medgauge.utils.io.files import write_json

CHOICES = ["One circle", "One square", "Two circles", "Two squares", "None of the above"]
# The video's number, the shape and how many are drawn, what the frame shows, and the gold.
ITEMS = [
    (1, "circle", 1, "One circle", "A"),
    (1, "square", 1, "One square", "B"),
    (2, "circle", 2, "Two circles", "C"),
    (2, "square", 2, "Two squares", "D"),
    (3, "circle", 3, "Three circles", "E"),
    (3, "square", 1, "One square", "B"),
]


def write(root: Path) -> None:
    folder = root / "NeuroABench"
    choices = {letter: f"{letter}: {text}" for letter, text in zip("ABCDE", CHOICES, strict=True)}
    rows = []
    videos: dict[str, list[object]] = {}
    for second, (number, shape, count, shown, gold) in enumerate(ITEMS):
        video = f"Made-up operation {number}_540p"
        path = f"{FRAMES}/{video}/{shown}/frame_{30 * second:04}.jpg"
        side = "left" if number % 2 else "right"
        write_bytes(folder / path, scan(shape, side, count, kind="JPEG"))
        rows.append(
            {
                "Image": f"/data/{path}",
                "Question": "Which white shapes does this frame show?",
                "Choice": "\t".join(choices.values()),
                "Answer": choices[gold],
            }
        )
        steps = videos.setdefault(f"{video}.mp4", [])
        period = f"0:{second:02}-0:{second + 1:02}"
        steps.append({"step_number": len(steps) + 1, "key_anatomy": shown, "time_period": period})
    write_json(folder / QUESTIONS, rows)
    write_json(folder / VIDEO_LIST, videos)
