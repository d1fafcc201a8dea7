"""A stand-in for the Hugging Face hub on loopback: just what huggingface_hub needs for data sets.

`python -m tests.hub_stand_in OUTPUT NAME...` is its client, since huggingface_hub reads its
variables once, at import. It runs each benchmark and prints {name: error message or null}.
"""

import hashlib
import json
import os
import re
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, redirect_stdout
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest.mock import patch
from urllib.parse import unquote, urlsplit

from tests.support import ROOT

COMMIT = "0123456789abcdef0123456789abcdef01234567"
GITHUB = "https://raw.githubusercontent.com"
API = re.compile(r"/api/datasets/([^/]+/[^/]+)/(revision|tree)/([^/]+)/?(.*)")
FILE = re.compile(r"/datasets/([^/]+/[^/]+)/resolve/([^/]+)/(.+)")


@contextmanager
def serving(handler):
    """An HTTP server in a thread, with its address as `url`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()


@contextmanager
def hub(repos, gated=False, old_commits=None):
    """Serves {repo: folder}. A file of GitHub is looked up in them by its name.

    Every commit has the same files, unless `old_commits` gives the answer for all but the current.
    """
    with serving(Handler) as server:
        server.repos, server.gated, server.paths = repos, gated, []
        server.old_commits = old_commits
        yield server


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path, repos = unquote(urlsplit(self.path).path), self.server.repos
        self.server.paths.append(path)
        match = API.fullmatch(path) or FILE.fullmatch(path)
        if path.startswith("/github/"):
            found = (f for folder in repos.values() for f in folder.rglob(path.split("/")[-1]))
            self.answer(200, next(found).read_bytes())
        elif not match or match[1] not in repos:
            self.answer(401, headers={"X-Error-Code": "RepoNotFound"})
        elif self.server.old_commits and not {"main", COMMIT} & {*match.groups()}:
            self.answer(*self.server.old_commits)
        elif match.re is API:
            about = {"id": match[1], "sha": COMMIT}
            deep = "recursive=false" not in self.path.lower()
            body = about if match[2] == "revision" else _listed(repos[match[1]], match[4], deep)
            self.answer(200, json.dumps(body).encode())
        elif self.server.gated:  # The hub lists a gated repository's files to anyone.
            self.answer(401, headers={"X-Error-Code": "GatedRepo"})
        elif not (repos[match[1]] / match[3]).is_file():
            self.answer(404, headers={"X-Error-Code": "EntryNotFound", "X-Repo-Commit": COMMIT})
        else:
            content = (repos[match[1]] / match[3]).read_bytes()
            self.answer(200, content, {"X-Repo-Commit": match[2], "ETag": f'"{_oid(content)}"'})

    do_HEAD = do_GET

    def answer(self, status, body=b"", headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *arguments):
        pass


def _oid(content):
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest()


def _listed(root, under, deep):
    folders = [str(path.relative_to(root)) for path in root.rglob("*") if path.is_dir()]
    entries = [*_tree(root), *({"type": "directory", "path": f, "oid": "0" * 40} for f in folders)]
    prefix = f"{under}/" * bool(under)
    inside = (entry for entry in entries if entry["path"].startswith(prefix))
    return [entry for entry in inside if deep or "/" not in entry["path"].removeprefix(prefix)]


def _tree(folder):
    files = {str(f.relative_to(folder)): f.read_bytes() for f in folder.rglob("*") if f.is_file()}
    return [
        {"type": "file", "path": path, "size": len(content), "oid": _oid(content)}
        for path, content in files.items()
    ]


def client_environment(url, home):
    """`home` holds every cache."""
    kept = {k: v for k, v in os.environ.items() if not re.match(r"(?i)HF_|HUGGING|\w+_proxy$", k)}
    own = {"HF_ENDPOINT": url, "HF_HOME": str(home / "hf"), "MEDGAUGE_CACHE": str(home / "own")}
    return kept | own


def run_client(url, home, output, names, **variables):
    """Each benchmark's error, or None."""
    done = subprocess.run(
        [sys.executable, "-m", "tests.support.hub_stand_in", str(output), *names],
        env=client_environment(url, home) | variables,
        cwd=ROOT,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    return json.loads(done.stdout)


def without_waits():
    """The library waits 23 seconds between its tries at a hub that is down."""
    return patch("huggingface_hub.utils._http.time", wraps=time, sleep=lambda seconds: None)


def _loopback_only(event, arguments):
    if event == "socket.getaddrinfo" and arguments[0] != "127.0.0.1":
        raise SystemExit(f"a test must not reach {arguments[0]}")


def _client(output, *names):
    import medgauge
    from medgauge.planning.discovery import catalogue

    sys.addaudithook(_loopback_only)
    without_waits().start()
    url = os.environ["HF_ENDPOINT"]
    for loader in catalogue().loaders:
        constants = vars(sys.modules[loader.__module__])
        for key, value in constants.items():
            if isinstance(value, str) and value.startswith(GITHUB):
                constants[key] = value.replace(GITHUB, f"{url}/github")
    errors = dict.fromkeys(names)
    for name in names:
        # An empty reply needs no verdict, so this judge is never asked.
        judge = {"use_llm_judge": True, "judge_model": "unasked", "judge_base_url": url}
        needed = catalogue().named(name.partition(":")[0]).needs_judge
        try:
            with redirect_stdout(sys.stderr):
                medgauge.evaluate(
                    name, model=lambda _: "", output_path=output, **(judge if needed else {})
                )
        except medgauge.MedgaugeError as error:
            errors[name] = str(error)
    print(json.dumps(errors))


if __name__ == "__main__":
    _client(*sys.argv[1:])
