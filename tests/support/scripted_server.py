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
    content: bytes
    """The body as it was sent."""

    @property
    def tool_results(self):
        return [turn["content"] for turn in self.body["messages"] if turn["role"] == "tool"]


def completion(content="A", finish="stop", usage=None, **fields):
    choice = {"message": {"content": content, **fields}, "finish_reason": finish}
    return 200, {"choices": [choice], "usage": usage}


def tool_call(name, arguments=None, id="call_1"):
    """Arguments given as text are sent as they are, so that they can be malformed."""
    text = arguments if isinstance(arguments, str) else json.dumps(arguments or {})
    return {"id": id, "type": "function", "function": {"name": name, "arguments": text}}


def calling(*calls, content=None, finish="tool_calls"):
    """A completion that makes these `tool_call`s."""
    return completion(content, finish, tool_calls=list(calls))


def by_turn(*answers):
    """A script for a dialogue: the first answer opens it, and the last one repeats.

    It counts the assistant's turns in the request, so items may overlap and runs may resume.
    """

    def answer(call):
        turn = sum(message["role"] == "assistant" for message in call.body["messages"])
        return answers[min(turn, len(answers) - 1)]

    return answer


def refusal(status, message, **fields):
    return status, {"error": {"message": message, **fields}}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        content = self.rfile.read(int(self.headers["content-length"]))
        sent = {name.lower(): value for name, value in self.headers.items()}
        call = Call(self.path, sent, json.loads(content), content)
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
