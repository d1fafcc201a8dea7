"""Rules of the project as a whole."""

import ast
import subprocess
import sys
import tomllib

from medgauge.config.settings import Settings
from tests.support import ROOT

LAYERS = {"utils": 0, "metrics": 1, "models": 2, "benchmarks": 2}
TOP = 3


def imported_parts(file):
    """What a file imports from medgauge, by the name that follows it."""
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.ImportFrom):
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        else:
            continue
        for package, _, rest in (name.partition(".") for name in names):
            assert package not in LAYERS, f"{file} must import medgauge.{package}"
            if package == "medgauge":
                yield rest.partition(".")[0]


def test_imports_go_one_way():
    imports = [
        (folder, part, file)
        for folder in LAYERS
        for file in (ROOT / folder).rglob("*.py")
        for part in imported_parts(file)
    ]
    assert ("benchmarks", "metrics") in {(folder, part) for folder, part, _ in imports}
    upward = [
        f"{file} imports {part}"
        for folder, part, file in imports
        if part != folder and LAYERS.get(part, TOP) >= LAYERS[folder]
    ]
    assert upward == []


def test_every_package_is_installed():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    folders = {
        file.parent.relative_to(ROOT).parts
        for top in ("medgauge", *LAYERS)
        for file in (ROOT / top).rglob("__init__.py")
    }
    present = {".".join(p if p[0] == "medgauge" else ("medgauge", *p)) for p in folders}
    assert set(listed) == present


def test_a_loader_and_the_runner_stay_small():
    assert len((ROOT / "benchmarks/text/medqa_usmle.py").read_text().splitlines()) <= 25
    assert len((ROOT / "medgauge/running/loop.py").read_text().splitlines()) < 300


def test_every_setting_is_in_the_manual():
    manual = (ROOT / "docs/settings.md").read_text()
    assert [name for name in Settings.model_fields if f"`--{name}" not in manual] == []


def modules_after(*arguments):
    code = "import sys; from medgauge.cli import run; c = run(sys.argv[1:]); print(c, *sys.modules)"
    command = [sys.executable, "-c", code, *map(str, arguments)]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    exit_code, *modules = done.stdout.splitlines()[-1].split()
    assert exit_code == "0"
    return set(modules)


def test_list_imports_nothing_heavy():
    assert not modules_after("list") & {"torch", "openai", "numpy", "PIL", "pyarrow"}


def test_an_api_run_never_imports_torch(serve, tmp_path):
    run = ["--eval_datasets=VQA_RAD", "--datasets_path=demo", f"--output_path={tmp_path / 'out'}"]
    model = [f"--{name}={value}" for name, value in serve().as_model.items()]
    modules = modules_after(*run, *model)
    assert "openai" in modules
    assert not modules & {"torch", "transformers"}
