"""What the HTTP transport under the openai client must get right."""

import socketserver
import threading

import pytest

from medgauge.models.api.endpoints import Endpoint
from tests.support import write_questions


@pytest.mark.slow
def test_more_than_a_hundred_calls_go_at_once(command, serve, tmp_path):
    server = serve(latency=1.5)
    quiz = write_questions(tmp_path / "quiz.csv", 121)
    assert command(eval_datasets=quiz, concurrency=120, **server.as_model).code == 0
    assert server.stats()["peak_concurrency"] > 100


@pytest.mark.parametrize(
    "answer",
    [b"", b"not HTTP at all\r\n\r\n", b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{"],
    ids=["nothing", "garbled", "cut short"],
)
def test_a_broken_answer_fails_its_call_and_does_not_stop_the_run(command, tmp_path, answer):
    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            self.request.recv(65536)
            self.request.sendall(answer)

    with socketserver.TCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_address[1]}/v1?key=s3cret%2B%3D"
        model = {"model_name": "OpenAI", "model_path": "served", "base_url": url}
        run = command(eval_datasets=write_questions(tmp_path / "q.csv", 2), max_retries=0, **model)
        server.shutdown()
    assert run.code == 3
    errors = [row["error"] for row in run.rows("q")]
    assert [error.partition(" (")[0] for error in errors] == 2 * ["the connection was lost"]
    assert "s3cret" not in f"{run.text} {errors}"


def test_a_remote_endpoint_is_reached_through_the_proxy(command, scripted, tmp_path, monkeypatch):
    server, proxy = scripted(), scripted()
    monkeypatch.setattr(Endpoint, "on_this_machine", False)
    monkeypatch.setenv("http_proxy", f"http://me:pw@127.0.0.1:{proxy.server_port}")
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    run = command(eval_datasets=write_questions(tmp_path / "q.csv", 1), **server.as_model)
    assert (run.code, server.calls) == (0, [])
    [call] = proxy.calls
    assert call.path == f"{server.url}/chat/completions"
    assert call.headers["proxy-authorization"] == "Basic bWU6cHc="
