"""OpenAI's chat, file and batch routes on loopback, which fail in whichever way a test asks.

A job does its work as it is created, and shows its statuses one poll at a time.
"""

import json
import threading
from collections import Counter
from email import message_from_bytes
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qsl, urlsplit

import pytest

from tests.support.scripted_server import Call, completion, refusal

DROP = object()
"""From a hook, it closes the connection without an answer."""
PAGE = 2
"""Small, so that a list has several pages."""


class BatchStandIn(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), Handler)
        self.answer = answer
        """From a `Call` to a status and a body. A line's `path` is "batch"."""
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.as_model = {"model_name": "OpenAI", "model_path": "served", "base_url": self.url}
        self.as_judge = {"use_llm_judge": True, "judge_model": "marker", "judge_base_url": self.url}
        self.files, self.batches, self.direct, self.jobs, self.uploads = {}, {}, [], [], []
        self.billed = []
        """The `usage` of each reply, and whether a job made it."""
        self.before, self.after = {}, {}
        """By a route's name and the number of its request: what to answer in its place."""
        self.statuses = ["completed"]
        self.ending = lambda number, lines: None
        """For a job that does not complete: its status, and its lines done or its error's code."""
        self.seen, self.headers, self.ids, self.lock = Counter(), [], count(1), threading.Lock()

    @property
    def submitted(self):
        return [line for job in self.jobs for line in job]

    def serve(self, method, path, headers, content):
        url = urlsplit(path)
        _, _, what, *rest = url.path.split("/")
        name = {
            ("POST", "chat", 1): "chat",
            ("POST", "files", 0): "upload",
            ("GET", "files", 0): "list_files",
            ("GET", "files", 1): "file",
            ("GET", "files", 2): "download",
            ("DELETE", "files", 1): "delete",
            ("POST", "batches", 0): "create",
            ("GET", "batches", 0): "list_batches",
            ("GET", "batches", 1): "poll",
        }.get((method, what, len(rest)))
        if not name:
            return refusal(404, "no such route")
        with self.lock:
            self.seen[name] += 1
            self.headers.append(headers)
            event = (name, self.seen[name])
            if hook := self.before.get(event) or self.before.get(name):
                return hook()
            given = rest[0] if rest else dict(parse_qsl(url.query))
            answer = getattr(self, name)(given, headers, content)
            return self.after[event]() if event in self.after else answer

    def chat(self, _, headers, content):
        self.direct.append(body := json.loads(content))
        return self._answered(Call("direct", headers, body, content))

    def _answered(self, call):
        status, body = self.answer(call)
        if status == 200 and body.get("usage"):
            self.billed.append((body["usage"], call.path == "batch"))
        return status, body

    def upload(self, _, headers, content):
        form = message_from_bytes(f"content-type: {headers['content-type']}\n\n".encode() + content)
        parts = {p.get_param("name", header="content-disposition"): p for p in form.get_payload()}
        if parts["purpose"].get_payload() != "batch":
            return refusal(400, "wrong purpose")
        self.uploads.append(data := parts["file"].get_payload(decode=True))
        return self.file(self._keep(parts["file"].get_filename(), "batch", data))

    def _keep(self, filename, purpose, data):
        name = f"file-{next(self.ids)}"
        about = {"id": name, "object": "file", "bytes": len(data), "created_at": 1}
        about |= {"filename": filename, "purpose": purpose, "status": "processed"}
        self.files[name] = (about, data)
        return name

    def file(self, name, *_):
        return (200, self.files[name][0]) if name in self.files else refusal(404, "no such file")

    def download(self, name, *_):
        return (200, self.files[name][1]) if name in self.files else refusal(404, "no such file")

    def delete(self, name, *_):
        if not self.files.pop(name, None):
            return refusal(404, "no such file")
        return 200, {"id": name, "object": "file", "deleted": True}

    def list_files(self, query, *_):
        return _page([about for about, _ in self.files.values()], query)

    def list_batches(self, query, *_):
        return _page([batch for batch, _, _ in self.batches.values()], query)

    def create(self, _, headers, content):
        asked = json.loads(content)
        if asked["input_file_id"] not in self.files or asked["completion_window"] != "24h":
            return refusal(400, "no such file, or a wrong window")
        lines = [json.loads(line) for line in self.files[asked["input_file_id"]][1].splitlines()]
        batch = {"id": f"batch_{next(self.ids)}", "object": "batch", "created_at": 1, **asked}
        status, detail = self.ending(len(self.batches), lines) or ("completed", len(lines))
        if flaw := _flaw(lines, asked["endpoint"]):
            status, detail = "failed", flaw
        end = {"status": status}
        if status == "failed":
            end["errors"] = {"data": [{"code": detail, "message": "The job is not valid."}]}
        else:
            self.jobs.append(lines)
            end |= self._work(lines, detail, f"batch_{status}")
        self.batches[batch["id"]] = (batch | {"status": "validating"}, self.statuses[:-1], end)
        return 200, self.batches[batch["id"]][0]

    def _work(self, lines, done, code):
        results = {"output_file_id": [], "error_file_id": []}
        for place, line in enumerate(lines):
            result = {"custom_id": line["custom_id"], "response": None, "error": None}
            status = None
            if place < done:
                status, body = self._answered(Call("batch", {}, line["body"], b""))
                result["response"] = {"status_code": status, "request_id": "r", "body": body}
            elif code == "batch_cancelled":
                continue
            else:
                result["error"] = {"code": code, "message": "The window has closed."}
            results["output_file_id" if status == 200 else "error_file_id"].append(result)
        completed, failed = map(len, results.values())
        end = {"request_counts": {"total": len(lines), "completed": completed, "failed": failed}}
        for field, held in results.items():
            data = "".join(json.dumps(result) + "\n" for result in reversed(held)).encode()
            end[field] = self._keep("results.jsonl", "batch_output", data) if held else None
        return end

    def poll(self, name, *_):
        if name not in self.batches:
            return refusal(404, "no such batch")
        batch, statuses, end = self.batches[name]
        return 200, batch | ({"status": statuses.pop(0)} if statuses else end)


def _flaw(lines, endpoint):
    if len({line["custom_id"] for line in lines}) < len(lines):
        return "duplicate_custom_id"
    if len({line["body"]["model"] for line in lines}) > 1:
        return "mismatched_model"
    if any((line["method"], line["url"]) != ("POST", endpoint) for line in lines):
        return "invalid_url"
    return "invalid_request" if any(line["body"].get("stream") for line in lines) else None


def _page(everything, query):
    newest_first = everything[::-1]
    ids = [each["id"] for each in newest_first]
    start = ids.index(query["after"]) + 1 if "after" in query else 0
    data = newest_first[start : start + PAGE]
    return 200, {"object": "list", "data": data, "has_more": start + PAGE < len(ids)}


class Handler(BaseHTTPRequestHandler):
    def handle_any(self):
        content = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        answer = self.server.serve(self.command, self.path, headers, content)
        if answer is DROP:
            return
        status, body = answer
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", len(data))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_DELETE = handle_any

    def log_message(self, *arguments):
        pass


@pytest.fixture
def provider(monkeypatch):
    """Starts stand-ins, for which no run has to wait."""
    monkeypatch.setattr("medgauge.running.batch_rounds.FIRST_POLL", 0.001)
    monkeypatch.setattr("medgauge.calls.batch.provider.APPEARS_WITHIN", 0.0)
    monkeypatch.setattr("medgauge.calls.batch.provider.FILE_POLL", 0.001)
    monkeypatch.setattr("medgauge.calls.retries.FIRST_WAIT", 0.001)
    servers = []

    def start(answer=lambda call: completion()):
        servers.append(server := BatchStandIn(answer))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()
