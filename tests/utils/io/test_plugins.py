"""A small package that brings a benchmark and a model, installed with pip."""

import os
import subprocess
import sys

import pytest

from tests.support import EVAL, Run

FILES = {
    "pyproject.toml": """
[project]
name = "ward-plugin"
version = "1"
[project.entry-points."medgauge.benchmarks"]
ward = "ward_plugin.exam"
gone = "ward_plugin.missing"
[project.entry-points."medgauge.models"]
Intern = "ward_plugin.model"
""",
    "ward_plugin/__init__.py": 'LETTER = "B"',
    "ward_plugin/exam.py": """
from medgauge.benchmarks import MultipleChoice, Sample

class Ward(MultipleChoice):
    name = "WardExam"
    def rows(self): return [{"gold": gold} for gold in "ABBB"]
    def sample(self, row): return Sample("Which?", options=["x", "y"], answer=row["gold"])
""",
    "ward_plugin/model.py": "from ward_plugin import LETTER\ndef generate(request): return LETTER",
}


@pytest.mark.slow
def test_an_installed_package_is_listed_and_run(tmp_path):
    for name, text in FILES.items():
        (file := tmp_path / "source" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    install = ["install", "--no-index", "--no-build-isolation", "--target", tmp_path / "site"]
    subprocess.run([sys.executable, "-m", "pip", "-q", *install, tmp_path / "source"], check=True)
    path = os.pathsep.join([str(tmp_path / "site"), *sys.path])

    def run(*words):
        environment = os.environ | {"PYTHONPATH": path}
        return subprocess.run([*EVAL, *words], env=environment, capture_output=True, text=True)

    listed = run("list")
    assert ("WardExam" in listed.stdout, "Intern" in listed.stdout) == (True, True)
    assert "ward_plugin.missing, which is no module" in listed.stderr
    run("--eval_datasets", "WardExam", "--model_name", "intern", "--output_path", tmp_path / "out")
    assert Run(0, "", tmp_path / "out").score("WardExam") == 0.75
