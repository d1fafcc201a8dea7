"""Only the run that started the local cluster can use it."""

import asyncio
import os
import signal
import sys
from contextlib import chdir, suppress
from pathlib import Path

import psutil
import pytest
from distributed import Client, Security
from distributed.core import rpc

from medgauge.models.replicas.local_cluster import LocalWorkers
from tests.models.replicas.test_replicas import wait_until

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def temporary(tmp_path_factory):
    return tmp_path_factory.mktemp("temporary")


@pytest.fixture(scope="module")
def workers(temporary):
    with pytest.MonkeyPatch.context() as patch, chdir(temporary):
        patch.setenv("TMPDIR", str(temporary))
        patch.setattr("tempfile.tempdir", str(temporary))
        workers = LocalWorkers(1)
    workers.scheduler = asyncio.run(workers.address())
    yield workers
    workers.kill()
    assert not list(temporary.glob("medgauge-*"))


def processes(workers):
    first = psutil.Process(workers.process.pid)
    return [first, *first.children(recursive=True)]


def listening(workers):
    sockets = [s for process in processes(workers) for s in process.net_connections("inet")]
    return {f"{s.laddr.ip}:{s.laddr.port}" for s in sockets if s.status == psutil.CONN_LISTEN}


def answers(address, security):
    async def ask():
        arguments = security.get_connection_args("client")
        async with rpc(address, connection_args=arguments, timeout=0.2) as node:
            return await asyncio.wait_for(node.identity(), 5)

    with suppress(OSError):
        return bool(asyncio.run(ask()))
    return False


def test_every_port_turns_away_a_client_without_the_credentials(workers):
    stranger = Security.temporary()
    stranger.tls_ca_file = workers.security.tls_ca_file  # The certificate is no secret.
    ports = listening(workers)
    assert len(ports) == 3  # The scheduler, the worker and its nanny, and no HTTP server.
    for port in ports:
        assert port.startswith("127.0.0.1:")
        wait_until(lambda port=port: answers(f"tls://{port}", workers.security), 20)
        assert not answers(f"tcp://{port}", Security())
        assert not answers(f"tls://{port}", stranger)


def test_the_key_is_in_no_command_line_environment_or_file(workers, temporary):
    secret = workers.security.tls_client_key.splitlines()[2]
    for process in processes(workers):
        assert secret not in str([process.cmdline(), process.environ()])
    files = [file for file in temporary.rglob("*") if file.is_file()]
    assert not any(secret.encode() in file.read_bytes() for file in files)


def test_workers_import_from_a_private_folder_and_a_new_one_opens_no_page(workers, temporary):
    with Client(workers.scheduler, security=workers.security, set_as_default=False) as client:
        (path,) = client.run(lambda: sys.path).values()
        (own,) = temporary.glob("medgauge-*")
        assert Path(path[0]).is_relative_to(own)
        assert own.stat().st_mode & 0o077 == 0
        ((old, pid),) = client.run(os.getpid).items()
        os.kill(pid, signal.SIGKILL)
        wait_until(lambda: client.nthreads().keys() - {old})
    assert len(listening(workers)) == 3
