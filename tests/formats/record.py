"""Pins a release: python -m tests.formats.record CHECKOUT tests/formats/NAME

NAME starts with the folder format's number. The code in CHECKOUT runs each case that NAME lacks,
so nothing that is recorded changes. A new folder takes its inputs from the last one. They are
made up: the demo sets with their pictures shrunk, two tables, and a tiny checkpoint that says B.
"""

import argparse
import json
import os
import runpy
import shutil
import subprocess
import sys
import tempfile
import threading
from contextlib import chdir
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tests.formats.cases import CASES, COMPARISONS, FUNCTIONS, PORT
from tests.formats.replies import reply

REBUILT = shutil.ignore_patterns(
    "report.html",
    "table.*",
    "methods.*",
    "leaderboard*",
    "items.parquet",
    "report_pictures",
    ".lock",
)


def releases():
    """The pinned folders, the oldest first."""
    folders = Path(__file__).parent.glob("[0-9]*")
    return sorted(folders, key=lambda folder: (int(folder.name.partition("-")[0]), folder.name))


def evaluate(case, **settings):
    import medgauge

    if case in FUNCTIONS:
        settings["model"] = runpy.run_path(FUNCTIONS[case])["generate"]
    return medgauge.evaluate(**CASES[case], **settings)


def compared_folders(name):
    return [f"runs/{case}/{name}" for case in (COMPARISONS[name], "second_model")]


class Scripted(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        text = reply(body)
        usage = {"prompt_tokens": 20, "completion_tokens": len(text.split())}
        choice = {"message": {"content": text}, "finish_reason": "stop"}
        data = json.dumps({"choices": [choice], "usage": usage}).encode()
        self.send_response(200)
        self.send_header("Content-Length", len(data))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass


def keep(output, target):
    """Some files name the folder in which the command ran, which belongs to one machine."""
    for file in output.rglob("*.json"):
        file.write_bytes(file.read_bytes().replace(bytes(Path.cwd()), b"."))
    shutil.copytree(output, target / output, ignore=REBUILT)


def record_run(case, target):
    output = Path("runs", case)
    evaluate(case, output_path=output)
    lines = [line for file in output.glob("calls/*") for line in file.read_bytes().splitlines()]
    if {json.loads(line)["reply"]["finish"] for line in lines} != {"stop"}:
        sys.exit(f"{case} has unfinished replies, which a later release may ask for again.")
    keep(output, target)


def record_comparison(name, checkout, target):
    output = Path("compared", name)
    compare = [sys.executable, checkout / "eval.py", "compare", *compared_folders(name)]
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    subprocess.run([*compare, "--output_path", output], env=environment, check=True)
    keep(output, target)


def record(checkout, target):
    sys.path.insert(0, str(checkout))
    import medgauge.benchmarks

    if not Path(medgauge.benchmarks.__file__).is_relative_to(checkout):
        sys.exit(f"{medgauge.benchmarks.__file__} was imported in place of the code in {checkout}.")
    if not (target / "inputs").exists():
        last = [folder for folder in releases() if (folder / "inputs").exists()][-1]
        shutil.copytree(last / "inputs", target / "inputs")
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        shutil.copytree(target / "inputs", ".", dirs_exist_ok=True)
        for case in CASES:
            if (target / "runs" / case).exists():
                shutil.copytree(target / "runs" / case, Path("runs", case))
            else:
                record_run(case, target)
        for name in COMPARISONS:
            if not (target / "compared" / name).exists():
                record_comparison(name, checkout, target)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("target", type=Path)
    given = parser.parse_args()
    with ThreadingHTTPServer(("127.0.0.1", PORT), Scripted) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        record(given.checkout.resolve(), given.target.resolve())
