"""Made-up files for the image benchmarks, and a way to run them with scripted replies."""

import json

import medgauge
from medgauge.benchmarks.demo.drawing import scan
from medgauge.benchmarks.demo.files import write_bytes, write_parquet
from medgauge.benchmarks.kinds.options import Options
from medgauge.planning.discovery import catalogue
from medgauge.planning.loading import demo_writer, load
from medgauge.utils.io.files import write_json
from tests.support import read

PICTURE = scan()
CELL = {"bytes": PICTURE, "path": None}


class Bench:
    """A folder for --datasets_path, and runs on it through the real loop."""

    def __init__(self, tmp_path):
        self.root = tmp_path / "data"
        self.output = tmp_path / "out"
        self.requests = []

    def run(self, name, replies="", **settings):
        """`replies` is one reply, or {part of a prompt: reply}. Returns the metrics."""

        def model(request):
            self.requests.append(request)
            if isinstance(replies, str):
                return replies
            return next(reply for part, reply in replies.items() if part in request.text)

        settings.setdefault("datasets_path", self.root)
        results = medgauge.evaluate(name, model=model, output_path=self.output, **settings)
        ((saved_as, metrics),) = results.items()
        self.rows = read(self.output / saved_as / "results.json")
        return metrics

    def verdicts(self):
        return [row["correct"] for row in self.rows]

    def demo(self, name):
        self.root.mkdir(exist_ok=True)
        demo_writer(catalogue().named(name))(self.root)
        return self.root / ("MMMU" if name.startswith("MMMU") else name)

    def short_answers(self, name, items):
        """Each item is a question and its gold; SLAKE's may add keys."""
        if name != "SLAKE":
            rows = [{"image": CELL, "question": q, "answer": a} for q, a in items]
            write_parquet(self.root / name / "data/test-00000-of-00001.parquet", rows)
            return
        rows = [
            {"qid": number, "img_name": "xmlab1/source.jpg", "question": question, "answer": gold}
            | {"q_lang": "en" if question.isascii() else "zh"}
            | {"answer_type": "CLOSED" if question.endswith(("there?", "吗?")) else "OPEN"}
            | dict(*more)
            for number, (question, gold, *more) in enumerate(items)
        ]
        write_json(self.root / "SLAKE/test.json", rows)
        write_bytes(self.root / "SLAKE/imgs/xmlab1/source.jpg", PICTURE)

    def mmmu(self, *changes, split="validation"):
        usual = {"question": "What is in <image 1>?", "options": "['CT', 'MRI']", "answer": "A"}
        usual |= {"question_type": "multiple-choice", "image_1": CELL}
        usual |= {"image_2": None, "image_3": None}
        rows = [
            {"id": f"{split}_Pharmacy_{number}"} | usual | change
            for number, change in enumerate(changes, 1)
        ]
        write_parquet(self.root / f"MMMU/Pharmacy/{split}-00000-of-00001.parquet", rows)

    def omnimed(self, changes, source="Spots"):
        usual = {"dataset": source, "question_type": "Disease Diagnosis", "modality_type": "CT"}
        usual |= {"question": "What is it?", "gt_answer": "Cyst", "image_path": "Images/a.png"}
        usual |= {"option_A": "Cyst", "option_B": "Stone"}
        rows = [
            {"question_id": f"{source}_{number}"} | usual | change
            for number, change in enumerate(changes)
        ]
        file = self.root / f"OmniMedVQA/QA_information/Open-access/{source}.json"
        write_bytes(file, json.dumps(rows).encode())
        write_bytes(self.root / "OmniMedVQA/Images/a.png", PICTURE)


def samples_of(entry, datasets_path):
    name, _, variant = entry.partition(":")
    benchmark = catalogue().named(name)(Options(variant=variant))
    return load(benchmark, str(datasets_path), datasets_path).samples


def open_question(gold):
    return {"options": "[]", "question_type": "open", "answer": gold}


def values(metrics):
    return {name: score["value"] for name, score in metrics["scores"].items()}
