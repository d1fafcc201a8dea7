"""What medgauge itself costs. Each part yields rows of work, ours, baseline and ratio."""

import resource
import shutil
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

from tests.speed.harness import (
    CONCURRENCY,
    Cost,
    evaluate,
    expecting,
    median_of,
    megabytes,
    serving,
    timed,
)
from tests.speed.made_up import write_exam, write_pictured
from tests.speed.peers import PEERS
from tests.support import EVAL, FaultServer

EXAM_ROWS = 12_730
LATENCY = 0.2
PICTURED_ROWS = (5_000, 50_000)
STORED_ROWS, CACHED_ROWS = 100_000, 10_000
COMPARED_RUNS, COMPARED_ROWS = 12, 20_000
START_RUNS = 5
FILL_STORE = [sys.executable, "-m", "tests.speed.fill_store"]
BARE_LOOP = [sys.executable, "-m", "tests.speed.bare_loop"]


def ratio_to(ours: float, baseline: float, target: float) -> str:
    verdict = "met" if ours <= target * baseline else "missed"
    return f"{ours / baseline:.2f} x (target {target:g}: {verdict})"


def _exam_run(folder: Path, server: FaultServer, rows: int, program=EVAL) -> Cost:
    data = {"eval_datasets": "MedQA_USMLE", "datasets_path": folder}
    return evaluate(server, folder / "out", rows, program, **data)


def _replay_seconds(folder: Path, fill_store: list[str]) -> float:
    write_exam(folder, STORED_ROWS)
    with serving(folder) as server:

        def replay() -> Cost:
            (folder / "out/report.html").unlink()
            return _exam_run(folder, server, STORED_ROWS)

        _exam_run(folder, server, STORED_ROWS, fill_store)
        with expecting(server, 0):
            return median_of(replay).wall


def _beside_peers(ours: float, theirs: dict[str, float], target: float) -> tuple[str, str, str]:
    if not theirs:
        return f"{ours:.1f} s", "not run: give --peers", "not run"
    baseline = "; ".join(f"{name} {seconds:.1f} s" for name, seconds in theirs.items())
    return f"{ours:.1f} s", baseline, ratio_to(ours, min(theirs.values()), target)


def _timeline(folder: Path, run: Callable[[FaultServer], Cost]) -> tuple[float, str]:
    """The wall time, and its parts by the server's clock."""
    folder.mkdir()
    with serving(folder, LATENCY) as server, expecting(server, EXAM_ROWS):
        started = time.time()
        wall = run(server).wall
        stats = server.stats()
    before = stats["first_request"] - started
    calls = stats["last_request"] + LATENCY - stats["first_request"]
    return wall, f"{wall:.1f} s = {before:.1f} + {calls:.1f} + {wall - before - calls:.1f}"


def latency(folder: Path, _peers: Path | None):
    exam = write_exam(folder, EXAM_ROWS)
    limit = EXAM_ROWS * LATENCY / CONCURRENCY
    wall, parts = _timeline(folder / "ours", lambda server: _exam_run(folder, server, EXAM_ROWS))
    work = f"API, {EXAM_ROWS:,} rows, {LATENCY} s a call, {CONCURRENCY} at once: wall time"
    yield work, parts, f"{limit:.1f} s: rows x latency / concurrency", ratio_to(wall, limit, 1.1)
    bare, bare_parts = _timeline(
        folder / "bare", lambda server: timed([*BARE_LOOP, server.url, exam, str(CONCURRENCY)])
    )
    baseline = f"{bare_parts}, which is {bare / limit:.2f} x that limit"
    yield "The same, beside a bare `openai` loop", f"{wall:.1f} s", baseline, f"{wall / bare:.2f} x"


def cpu(folder: Path, peers: Path | None):
    write_exam(folder, EXAM_ROWS)
    with serving(folder) as server, expecting(server, EXAM_ROWS):
        ours = _exam_run(folder, server, EXAM_ROWS).cpu
    theirs = {p.name: p.cost(peers, EXAM_ROWS, cached=False).cpu for p in PEERS if peers}
    yield f"API, {EXAM_ROWS:,} rows, no latency: CPU time", *_beside_peers(ours, theirs, 0.7)


def images(folder: Path, _peers: Path | None):
    costs = []
    with serving(folder) as server:
        for table, rows in zip(write_pictured(folder, PICTURED_ROWS), PICTURED_ROWS, strict=True):
            with expecting(server, rows):
                costs.append(evaluate(server, folder / f"out-{rows}", rows, eval_datasets=table))
    few, many = costs
    if few.megabytes <= megabytes(resource.getrusage(resource.RUSAGE_SELF)):
        raise RuntimeError("A child's peak memory starts at its parent's, which is too high here.")
    work, smaller = f"{PICTURED_ROWS[1]:,} rows with images", f"for {PICTURED_ROWS[0]:,} rows"
    figures = f"{many.wall:.1f} s", f"{few.wall:.1f} s {smaller}"
    yield f"{work}: wall time", *figures, ratio_to(many.wall, few.wall, 11)
    figures = f"{many.megabytes:.0f} MB", f"300 MB; {few.megabytes:.0f} MB {smaller}"
    yield f"{work}: peak memory", *figures, ratio_to(many.megabytes, 300, 1)


def _opening(folder: Path) -> tuple[str, str, str]:
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        return "not run: install chromium", "3 s", "not run"
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        started = time.monotonic()
        page.goto((folder / "out/report.html").as_uri())
        page.wait_for_selector(".card")
        seconds = time.monotonic() - started
    return f"{seconds:.1f} s", "3 s", ratio_to(seconds, 3, 1)


def rescore(folder: Path, peers: Path | None):
    ours = _replay_seconds(folder / "alike", FILL_STORE)
    theirs = {p.name: p.cost(peers, CACHED_ROWS, cached=True).wall for p in PEERS if peers}
    work = f"Re-scoring {STORED_ROWS:,} stored replies, and a peer {CACHED_ROWS:,}: wall time"
    yield work, *_beside_peers(ours, theirs, 1)
    yield (
        f"The report of those {STORED_ROWS:,} rows, until an item shows",
        *_opening(folder / "alike"),
    )
    varied = _replay_seconds(folder / "varied", [*FILL_STORE, "varied"])
    figures = f"{varied:.1f} s", f"{ours:.1f} s for equal replies", f"{varied / ours:.2f} x"
    yield "The same, where no two replies are equal", *figures


def compare(folder: Path, _peers: Path | None):
    write_exam(folder, COMPARED_ROWS)
    with serving(folder) as server:
        _exam_run(folder, server, COMPARED_ROWS, [*FILL_STORE, "varied"])
    runs = [folder / f"run-{number}" for number in range(COMPARED_RUNS)]
    for run in runs:  # What a comparison costs does not depend on how the runs differ.
        shutil.copytree(folder / "out/MedQA_USMLE", run / "MedQA_USMLE")
    cost = timed([*EVAL, "compare", *runs, "--output_path", folder / "comparison"])
    work = f"`compare` on {COMPARED_RUNS} runs of {COMPARED_ROWS:,} rows"
    yield f"{work}: CPU time", f"{cost.cpu:.1f} s", "15 s", ratio_to(cost.cpu, 15, 1)
    yield (
        f"{work}: peak memory",
        f"{cost.megabytes:.0f} MB",
        "400 MB",
        ratio_to(cost.megabytes, 400, 1),
    )


def start(_folder: Path, _peers: Path | None):
    commands = [sys.executable, "-c", "import openai"], [*EVAL, "--help"], [*EVAL, "list"]
    rounds = [[timed(command).wall for command in commands] for _ in range(START_RUNS)]
    baseline, *medians = map(statistics.median, zip(*rounds, strict=True))
    for word, ours in zip(("--help", "list"), medians, strict=True):
        figures = f"{ours:.2f} s", f"{baseline:.2f} s: `import openai`"
        yield f"`{word}`: wall time", *figures, ratio_to(ours, baseline, 1)
