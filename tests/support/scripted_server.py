"""A chat server on loopback that keeps each request whole, and answers as a function says."""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


@dataclass
class Call:
    path: str
    headers: dict
    body: dict


def completion(content="A", finish="stop", usage=None, **fields):
    choice = {"message": {"content": content, **fields}, "finish_reason": finish}
    return 200, {"choices": [choice], "usage": usage}


def refusal(status, message, **fields):
    return status, {"error": {"message": message, **fields}}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        call = Call(self.path, {name.lower(): v for name, v in self.headers.items()}, body)
        self.server.calls.append(call)
        status, answer, *headers = self.server.answer(call)
        data = (answer if isinstance(answer, str) else json.dumps(answer)).encode()
        self.send_response(status)
        for name, value in [("Content-Length", len(data)), *headers]:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def scripted():
    """`answer(call)` gives a status, a body, and any further headers as pairs."""
    servers = []

    def start(answer=lambda call: completion()):
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.answer, server.calls = answer, []
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        server.as_model = {"model_name": "OpenAI", "model_path": "served", "base_url": server.url}
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()
