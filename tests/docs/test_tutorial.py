"""Runs every command of the tutorial in one shell, and checks the outputs that the page shows."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from scripts.is_ready import is_ready
from tests.support import ROOT, read

PAGE = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
NEXT_STEP = "=== next step ==="


def steps():
    """Each block of commands, with the output that the page shows after it."""
    found = []
    for language, text in BLOCK.findall(PAGE):
        if language == "sh":
            found.append((text, []))
        else:
            found[-1][1].extend(lines_of(text))
    return found


def lines_of(text):
    """The width of a table's columns follows the terminal's."""
    return [" ".join(line.split()) for line in text.splitlines() if line.strip()]


@pytest.fixture
def clone(tmp_path):
    """A copy of the working tree, whose new environment will borrow this one's packages."""
    if not is_ready("", str(ROOT / "requirements.lock")):
        pytest.skip("without the locked versions at hand, the install would download gigabytes")
    folder = tmp_path / "medgauge"
    leave_out = shutil.ignore_patterns(".*", "__pycache__", "eval_results", "*.egg-info", "build")
    shutil.copytree(ROOT, folder, symlinks=True, ignore=leave_out)
    # Its own pip must come first, or `venv` would take the borrowed one as installed.
    venv.create(folder / ".venv", symlinks=True, with_pip=True)
    site = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder / ".venv")}))
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return folder


@pytest.fixture
def environment(tmp_path):
    """Hides the outer pip and medgauge, so that no command can use or change that install."""
    tools = tmp_path / "bin"
    tools.mkdir()
    (tools / "python3").symlink_to(Path(sys.executable).resolve())
    for name in ("pip", "medgauge"):
        (tools / name).write_text(f"#!/bin/sh\necho 'The new environment has no {name}.'; exit 1\n")
        (tools / name).chmod(0o755)
    return {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | {
        "PATH": f"{tools}{os.pathsep}{os.environ['PATH']}",
        "CUDA_VISIBLE_DEVICES": "",  # The page shows what a CPU gives.
    }


def test_every_block_is_a_command_or_an_output():
    languages = [language for language, _ in BLOCK.findall(PAGE)]
    assert set(languages) == {"sh", "text"}
    assert PAGE.count("```") == 2 * len(languages)


@pytest.mark.real_model
def test_the_commands_run_and_print_what_the_page_shows(clone, environment):
    script = f"echo '{NEXT_STEP}'\n".join(commands for commands, _ in steps())
    done = subprocess.run(
        ["bash", "-e", "-c", script], cwd=clone, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr

    for (commands, shown), output in zip(steps(), done.stdout.split(NEXT_STEP), strict=True):
        printed = iter(lines_of(output))
        for line in shown:
            assert line in printed, f"{commands}printed:\n{output}"

    for name in re.findall(r"`(eval_results/\S+)`", PAGE):
        assert (clone / name).is_file()
    for name in re.findall(r"`((?:table|methods)\.\w+)`", PAGE):
        assert (clone / "eval_results/comparison" / name).is_file()
    rows = read(clone / "eval_results/SmolLM2-135M-Instruct/quiz/results.json")
    (unparsed,) = (row["response"] for row in rows if row["status"] == "unparsed")
    assert f"`{unparsed}`" in PAGE
