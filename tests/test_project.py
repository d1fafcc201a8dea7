"""Rules of the project as a whole."""

import re
import subprocess
import sys

import pytest

from medgauge.planning.discovery import catalogue
from tests.support import ROOT

TOP_FOLDERS = ("medgauge", "benchmarks", "metrics", "models", "utils")


def test_a_loader_and_the_runner_stay_small():
    assert len((ROOT / "benchmarks/text/medqa_usmle.py").read_text().splitlines()) <= 25
    assert len((ROOT / "medgauge/running/loop.py").read_text().splitlines()) < 300


def test_the_core_names_no_benchmark_and_no_kinds_keys():
    names = {name for loader in catalogue().loaders for name in (loader.name, *loader.aliases)}
    keys = ["steps", "concepts", "triples", "criteria", "slide_text", "tasks", "form", "tolerance"]
    pattern = re.compile(rf"\b({'|'.join(map(re.escape, names))})\b|[\"']({'|'.join(keys)})[\"']")
    assert pattern.search("MILU")
    assert pattern.search('row["steps"]')
    exempt = ("importers", "format_1.py", *TOP_FOLDERS)
    found = [
        f"{file}: {match[0]}"
        for file in (ROOT / "medgauge").rglob("*")
        if file.suffix in (".py", ".js", ".html")
        and not set(file.relative_to(ROOT / "medgauge").parts) & set(exempt)
        for match in pattern.finditer(file.read_text())
    ]
    assert found == []


def modules_after(*arguments):
    code = "import sys; from medgauge.cli import run; c = run(sys.argv[1:]); print(c, *sys.modules)"
    command = [sys.executable, "-c", code, *map(str, arguments)]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    exit_code, *modules = done.stdout.splitlines()[-1].split()
    assert exit_code == "0"
    return set(modules)


def test_list_imports_nothing_heavy():
    assert not modules_after("list") & {"torch", "openai", "numpy", "PIL", "pyarrow"}


@pytest.mark.slow
def test_an_api_run_never_imports_torch(serve, tmp_path):
    run = ["--eval_datasets=VQA_RAD", "--datasets_path=demo", f"--output_path={tmp_path / 'out'}"]
    model = [f"--{name}={value}" for name, value in serve().as_model.items()]
    modules = modules_after(*run, *model)
    assert "openai" in modules
    assert not modules & {"torch", "transformers"}
