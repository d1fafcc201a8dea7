"""From a fresh clone to a first API score, beside the same with everything installed."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.speed.harness import serving, timed
from tests.speed.overhead import ratio_to
from tests.support import ROOT, flags

MOST_MEGABYTES = 1000


def _first_score(needs: str) -> tuple[float, float]:
    """The seconds, and the megabytes of the new environment."""
    # With this environment on the PATH, the script would find nothing to install.
    path = os.pathsep.join([str(Path(sys.base_prefix) / "bin"), os.defpath])
    environment = os.environ | {"PATH": path, "PIP_NO_CACHE_DIR": "1", "MEDGAUGE_NEEDS": needs}
    with tempfile.TemporaryDirectory(prefix="medgauge-speed-") as name:
        clone = Path(name) / "clone"
        subprocess.run(["git", "clone", "--quiet", ROOT, clone], check=True)
        with serving(Path(name)) as server:
            job = flags(eval_datasets="MedQA_USMLE", datasets_path="demo", **server.as_model)
            seconds = timed(["./eval.sh", *job], clone, environment).wall
        files = [file for file in (clone / ".venv").rglob("*") if file.is_file()]
        return seconds, sum(file.lstat().st_size for file in files) / 1e6


def measure():
    (seconds, megabytes), (full_seconds, full_megabytes) = map(_first_score, ("", ",local"))
    work, full = "Fresh clone to a first API score", "with everything installed"
    figures = f"{seconds:.0f} s", f"{full_seconds:.0f} s {full}"
    yield f"{work}: wall time", *figures, ratio_to(seconds, full_seconds, 0.25)
    figures = f"{megabytes:,.0f} MB", f"{full_megabytes:,.0f} MB {full}"
    verdict = "met" if megabytes < MOST_MEGABYTES else "missed"
    yield f"{work}: disk", *figures, f"target {MOST_MEGABYTES:,} MB: {verdict}"
