"""The memory that a CT of 600 slices adds to a run against an API."""

import subprocess
import sys
import tempfile
from pathlib import Path

from tests.speed.harness import evaluate, serving
from tests.support import ROOT

SLICES, SIDE = 600, 512
MOST_MEGABYTES = 500
CASES = [("ct", 85), ("ct.dcm", 85), ("ct.nii.gz", 85), ("ct.npy", 85), ("ct", SLICES)]
"""85 is the largest count of any family."""


def write(folder: Path) -> None:
    import nibabel
    import numpy as np
    import PIL.Image

    from tests.support import scans

    # A body with a scanner's noise in air, so that a slice packs about as well as a real one.
    across, down = np.ogrid[-1 : 1 : SIDE * 1j, -1 : 1 : SIDE * 1j]
    body = np.where(across**2 + down**2 < 0.6, 40, -1000).astype(np.int16)
    volume = np.random.default_rng(0).integers(-40, 40, (SLICES, SIDE, SIDE), np.int16) + body
    scans.write_series(folder / "ct", volume, WindowCenter=40, WindowWidth=400)
    scans.write_enhanced(folder / "ct.dcm", volume)
    nibabel.save(scans.as_nifti(volume), folder / "ct.nii.gz")
    np.save(folder / "ct.npy", volume)
    PIL.Image.new("L", (SIDE, SIDE)).save(folder / "one.png")
    for name in ("one.png", *dict(CASES)):
        rows = f"question,A,B,answer,image\nIs there a mass?,yes,no,A,{name}\n"
        (folder / f"{name}.csv").write_text(rows)


def measure():
    with tempfile.TemporaryDirectory(prefix="medgauge-speed-") as name:
        folder = Path(name)
        # In a process of its own, since a child's peak starts from that of its parent.
        subprocess.run([sys.executable, "-m", __name__, name], cwd=ROOT, check=True)
        with serving(folder) as server:

            def cost(image: str, slices: int):
                data = {"eval_datasets": folder / f"{image}.csv", "slices": slices}
                return evaluate(server, folder / f"out-{image}-{slices}", 1, **data)

            baseline = cost("one.png", 1).megabytes
            for image, slices in CASES:
                run = cost(image, slices)
                added = run.megabytes - baseline
                verdict = "met" if added <= MOST_MEGABYTES else "missed"
                yield (
                    f"Peak memory, {slices} of the {SLICES} slices of `{image}`",
                    f"{run.megabytes:.0f} MB, in {run.cpu:.1f} s of CPU",
                    f"one PNG {baseline:.0f} MB",
                    f"+{added:.0f} MB (target {MOST_MEGABYTES}: {verdict})",
                )


if __name__ == "__main__":
    write(Path(sys.argv[1]))
