"""Serves a model over OpenAI's chat protocol, on loopback, from its authors' own environment.

That environment has pins of its own and no medgauge, so this file needs only the standard library
of Python 3.8 or later.
"""

from __future__ import annotations

import argparse
import base64
import json
import re
import runpy
import tempfile
import threading
import traceback
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

DATA_URL = re.compile(r"data:image/(png|jpeg);base64,(.*)", re.DOTALL)
# The authors' code reads these as images, and SeeClick's opens whatever an <img> tag names.
IMAGE_MARK = re.compile(r"<(image|img|image_placeholder|IMG_CONTEXT)>")
KNOWN_FIELDS = {
    *("model", "messages", "max_tokens", "max_completion_tokens"),
    *("temperature", "top_p", "repetition_penalty", "seed"),
}


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, port: int, model_id: str, answer: Callable[..., tuple[str, int]]) -> None:
        super().__init__(("127.0.0.1", port), Handler)
        self.model_id, self.answer = model_id, answer
        self.one_at_a_time = threading.Lock()

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.server_port}/v1"

    def complete(self, body: dict[str, Any]) -> dict[str, Any]:
        """Raises ValueError for a request that cannot be honoured."""
        options = _generate_options(body)
        with tempfile.TemporaryDirectory() as folder, self.one_at_a_time:
            parts = _parts(body["messages"], Path(folder))
            text, tokens = self.answer(parts, options, body.get("seed", 0))
        choice = {
            "index": 0,
            "message": {"role": "assistant", "content": text},
            "finish_reason": "length" if tokens >= options["max_new_tokens"] else "stop",
        }
        return {"model": self.model_id, "choices": [choice], "usage": {"completion_tokens": tokens}}


class Handler(BaseHTTPRequestHandler):
    server: Server

    def do_POST(self) -> None:
        try:
            body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))))
            # Replies are saved under the model's id, so it must be the one that is loaded.
            if self.path != "/v1/chat/completions" or body["model"] != self.server.model_id:
                return self._refuse(404, f"{self.server.url} serves {self.server.model_id}")
            return self._send(200, self.server.complete(body))
        except ValueError as error:
            return self._refuse(400, str(error))
        except Exception as error:  # noqa: BLE001 - a fault in the authors' code fails one item
            traceback.print_exc()
            return self._refuse(500, f"{type(error).__name__}: {error}")

    def _refuse(self, status: int, message: str) -> None:
        self._send(status, {"error": {"message": message}})

    def _send(self, status: int, body: dict[str, Any]) -> None:
        content = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)


def _generate_options(body: dict[str, Any]) -> dict[str, Any]:
    """As transformers' `generate` names them."""
    if unknown := sorted(body.keys() - KNOWN_FIELDS):
        raise ValueError(f"unsupported parameter {', '.join(unknown)}")
    limit = body.get("max_tokens") or body.get("max_completion_tokens") or 1024
    options = {"max_new_tokens": limit, "do_sample": bool(body.get("temperature"))}
    if options["do_sample"]:
        options.update(temperature=body["temperature"], top_p=body.get("top_p", 1.0), top_k=0)
    if body.get("repetition_penalty", 1) != 1:
        options["repetition_penalty"] = float(body["repetition_penalty"])
    return options


def _parts(messages: list[dict[str, Any]], folder: Path) -> list[str | Path]:
    """The one user turn, as texts and image files."""
    if [message["role"] for message in messages] != ["user"]:
        raise ValueError("this model takes one user turn. Pass its family as --model_name")
    content = messages[0]["content"]
    given: Any = [{"type": "text", "text": content}] if isinstance(content, str) else content
    parts: list[str | Path] = []
    for part in given:
        if part["type"] == "text":
            if mark := IMAGE_MARK.search(part["text"]):
                raise ValueError(f"the model would take the text {mark[0]} for an image")
            parts.append(part["text"])
        elif image := DATA_URL.fullmatch(part.get("image_url", {}).get("url", "")):
            file = folder / f"{len(parts)}.{image[1]}"
            file.write_bytes(base64.b64decode(image[2]))
            parts.append(file)
        else:
            raise ValueError("an image must be a PNG or a JPEG in a data URL")
    return parts


def start(arguments: list[str] | None = None) -> Server:
    """Loads the model that the arguments name, and listens."""
    packages = runpy.run_path(str(Path(__file__).with_name("packages.py")))
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("family", choices=list(packages["LOADERS"]))
    parser.add_argument("--model_path", required=True, help="a hub id or a folder")
    parser.add_argument("--base", help="the checkpoint that it builds on, where it needs one")
    parser.add_argument("--port", type=int, default=8000)
    parser.add_argument("--trust_remote_code", action="store_true")
    given = parser.parse_args(arguments)
    if given.family in packages["REMOTE_CODE"] and not given.trust_remote_code:
        parser.error(f"{given.family} runs the checkpoint's own code. Add --trust_remote_code.")
    try:
        answer = packages["load"](given.family, given.model_path, given.base)
    except ImportError as error:
        parser.error(f"{error}. Use the authors' environment, with their repository on PYTHONPATH.")
    except ValueError as error:
        parser.error(str(error))
    return Server(given.port, given.model_path, answer)


if __name__ == "__main__":
    with start() as server:
        print(f"Serving {server.model_id} at --base_url {server.url}", flush=True)
        server.serve_forever()
