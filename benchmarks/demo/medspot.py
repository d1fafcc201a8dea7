"""Two made-up viewer programs, each with a toolbar and a side panel of labelled buttons."""

import io
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from medgauge.benchmarks.demo.drawing import scan
from medgauge.benchmarks.demo.files import write_bytes
from medgauge.utils.io.files import write_json

WIDTH, HEIGHT = 800, 500
TOOLBAR = ["Open", "Save", "Zoom", "Measure", "Invert"]
PANEL = ["Series 1", "Series 2", "Report", "Close"]
# Left, top, width and height in pixels.
BUTTONS = {label: (16 + 128 * n, 40, 120, 40) for n, label in enumerate(TOOLBAR)} | {
    label: (16, 110 + 60 * n, 144, 45) for n, label in enumerate(PANEL)
}
COLOURS = {"DemoViewer": "#27496d", "DemoPACS": "#2d5a3d"}
TASKS = {
    "DemoViewer": {
        "Open a study": ["Open"],
        "Measure the spot in the second series": ["Series 2", "Zoom", "Measure"],
    },
    "DemoPACS": {
        "Save an inverted picture": ["Invert", "Save"],
        "Read the report and leave": ["Report", "Close"],
    },
}


def write(root: Path) -> None:
    folder = root / "MedSPOT"
    for application, tasks in TASKS.items():
        annotations = []
        for task, (overview, labels) in enumerate(tasks.items()):
            steps = []
            for done, label in enumerate(labels):
                path = f"Images/{application}/task{task}_step{done + 1}.png"
                write_bytes(folder / path, _screenshot(application, labels[:done]))
                steps.append(_step(done + 1, path, label))
            annotations.append({"task_overview": overview, "steps": steps})
        file = folder / "Annotations" / f"{application}_Annotation.json"
        write_json(file, {"tasks": annotations})


def _step(number: int, path: str, label: str) -> dict[str, object]:
    sides = zip(BUTTONS[label], (WIDTH, HEIGHT) * 2, strict=True)
    bbox = [100 * pixels / whole for pixels, whole in sides]
    return {
        "step_id": number,
        "image_path": path,
        "instruction": f"Click the {label} button",
        "actions": [{"type": "click", "target": label, "bbox": bbox}],
    }


def _screenshot(application: str, pressed: list[str]) -> bytes:
    image = Image.new("RGB", (WIDTH, HEIGHT), "#d9dde1")
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(20)
    draw.rectangle((0, 0, WIDTH, 30), fill=COLOURS[application])
    draw.text((16, 15), application, fill="white", font=font, anchor="lm")
    draw.rectangle((176, 94, WIDTH - 16, HEIGHT - 16), fill="black")
    image.paste(Image.open(io.BytesIO(scan())), (352, 160))
    for label, (left, top, width, height) in BUTTONS.items():
        fill = "#a9cbee" if label in pressed else "white"
        draw.rounded_rectangle((left, top, left + width, top + height), 5, fill, "#555555")
        draw.text((left + width / 2, top + height / 2), label, "black", font, anchor="mm")
    file = io.BytesIO()
    image.save(file, "PNG")
    return file.getvalue()
