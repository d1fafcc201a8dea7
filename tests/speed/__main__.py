"""Prints each speed ratio beside its baseline. docs/performance.md gives the method."""

import argparse
import compileall
import importlib
import os
import subprocess
import sys
import tempfile
from contextlib import redirect_stdout
from pathlib import Path

from tests.support import ROOT

OVERHEAD = ("latency", "cpu", "images", "rescore", "compare", "start")
USUAL = (*OVERHEAD, "install", "replicas", "engines", "reuse", "likelihoods", "labels", "volumes")
OPT_IN = {"gpu": "gpu", "vllm": "vllm_engine"}
WITH_PEERS = (*OVERHEAD, "likelihoods")


def measure(part: str, peers: Path | None):
    """A part is imported only when asked for, since it may bring in Dask or torch."""
    module, name = ("overhead", part) if part in OVERHEAD else (OPT_IN.get(part, part), "measure")
    function = getattr(importlib.import_module(f"tests.speed.{module}"), name)
    if part in WITH_PEERS:
        with tempfile.TemporaryDirectory(prefix="medgauge-speed-") as folder:
            yield from function(Path(folder), peers)
    else:
        yield from function()


def print_rows(part: str, peers: Path | None) -> None:
    with redirect_stdout(sys.stderr):  # Each run prints its scores.
        for row in measure(part, peers):
            print(f"| {' | '.join(row)} |", file=sys.__stdout__, flush=True)


def main() -> None:
    known = [*USUAL, *OPT_IN]
    parser = argparse.ArgumentParser("python -m tests.speed", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(known)}; gpu and vllm are opt-in")
    parser.add_argument(
        "--peers",
        type=lambda path: Path(path).absolute(),
        metavar="PYTHON",
        help="a Python that has inspect-ai, lm-eval[api,hf] and openai",
    )
    parser.add_argument("--rows_of", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.rows_of:
        return print_rows(arguments.rows_of, arguments.peers)
    if unknown := [part for part in arguments.parts if part not in known]:
        parser.error(f"there is no part {unknown[0]}; the parts are {', '.join(known)}")
    if arguments.peers and not arguments.peers.is_file():
        parser.error(f"there is no Python at {arguments.peers}")
    # As an install does, and as the peers' did. A checkout may be kept from writing bytecode.
    for package in ("medgauge", "benchmarks", "metrics", "models", "utils"):
        compileall.compile_dir(ROOT / package, quiet=1)
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f} at the start\n")
    print("| Work | medgauge | Baseline | Ratio |\n|---|---|---|---|", flush=True)
    peers = ["--peers", arguments.peers] if arguments.peers else []
    for part in sorted(set(arguments.parts or USUAL), key=known.index):
        # A child's peak memory starts at its parent's, so no part may follow one that held a model.
        subprocess.run([sys.executable, "-m", "tests.speed", "--rows_of", part, *peers], check=True)
    return None


if __name__ == "__main__":
    main()
