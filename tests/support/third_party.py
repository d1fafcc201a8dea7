"""Other people's OpenAI-compatible servers, on loopback."""

import os
import socket
import time
from contextlib import contextmanager, suppress

import httpx2
import psutil


@contextmanager
def serving(command, environment):
    """Gives the base URL once the server is well, and ends all its processes afterwards."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    address = ["--host", "127.0.0.1", "--port", str(port)]
    server = psutil.Popen([*command, *address], env=os.environ | environment)
    try:
        deadline = time.monotonic() + 600
        while not _is_well(port):
            assert server.poll() is None, "the server ended"
            assert time.monotonic() < deadline, "the server did not come up"
            time.sleep(0.2)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        with suppress(psutil.NoSuchProcess):
            for process in (*server.children(recursive=True), server):
                process.kill()
        server.wait()


def _is_well(port):
    with suppress(httpx2.TransportError):
        return httpx2.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success
    return False
