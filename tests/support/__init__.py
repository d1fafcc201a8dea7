"""Servers on loopback, and ways to run the program, for all tests."""

import json
import subprocess
import sys
import urllib.request
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
EVAL = [sys.executable, str(ROOT / "eval.py")]
SMOL_LM = "HuggingFaceTB/SmolLM2-135M-Instruct"
SMOL_VLM = "HuggingFaceTB/SmolVLM-256M-Instruct"


def read(path):
    return json.loads(Path(path).read_bytes())


def write_questions(path, count, golds="ABCD"):
    """A table of distinct four-option questions, with the ids q0, q1 and so on."""
    lines = [f"q{n},Item {n} asks?,w,x,y,z,{golds[n % len(golds)]}" for n in range(count)]
    path.write_text("\n".join(["id,question,A,B,C,D,answer", *lines]) + "\n")
    return path


class FaultServer:
    """fault_server.py in a process of its own. `rate_429=0.1` gives --rate-429 0.1."""

    def __init__(self, folder, replies=None, **options):
        folder.mkdir()
        self.log = options["log"] = folder / "requests.jsonl"
        if replies is not None:
            options["replies"] = folder / "replies.json"
            options["replies"].write_text(json.dumps(replies))
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
        command = [sys.executable, str(Path(__file__).with_name("fault_server.py")), *flags]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.url = self.process.stdout.readline().strip()
        self.port = int(self.url.removesuffix("/v1").rpartition(":")[2])

    @property
    def as_model(self):
        return {"model_name": "OpenAI", "model_path": "served", "base_url": self.url}

    @property
    def as_judge(self):
        return {"use_llm_judge": True, "judge_model": "marker", "judge_base_url": self.url}

    def stats(self):
        with urllib.request.urlopen(f"{self.url}/stats") as response:
            return json.load(response)

    def requests(self):
        return [json.loads(line) for line in self.log.read_text().splitlines()]

    def stop(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()


def flags(**settings):
    return [word for name, value in settings.items() for word in (f"--{name}", str(value))]


@dataclass
class Run:
    """A finished command."""

    code: int
    text: str
    """All that it printed."""
    output: Path
    errors: str = ""
    """What it printed on stderr."""

    def metrics(self, name):
        return read(self.output / name / "metrics.json")

    def rows(self, name):
        return read(self.output / name / "results.json")

    def score(self, name, score="accuracy"):
        return self.metrics(name)["scores"][score]["value"]
