"""Child processes that cannot outlive their parent, however it ends.

Each holds one end of a pipe, which the kernel closes when the parent dies. They start from a
module's name, since multiprocessing would run the user's script again in each of them.
"""

import multiprocessing
import os
import signal
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from multiprocessing.connection import Connection

import psutil

DYING_SECONDS = 10.0


class Child:
    def __init__(self, module: str, environment: Mapping[str, str], *flags: str) -> None:
        self.pipe, theirs = multiprocessing.Pipe()
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", *flags, "-m", module, str(theirs.fileno())],
                env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), **environment},
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # Ctrl-C is the parent's to handle.
            )

    def kill(self) -> None:
        """Returns once it and all that it started are gone, and with them their GPU memory."""
        family = []
        if self.process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                family = psutil.Process(self.process.pid).children(recursive=True)
        self.process.kill()
        self.process.wait()
        for member in family:
            with suppress(psutil.NoSuchProcess):
                # This one ends by itself, once it has removed the others' semaphores.
                if "resource_tracker" not in " ".join(member.cmdline()):
                    member.kill()
        deadline = time.monotonic() + DYING_SECONDS
        while any(map(is_alive, family)) and time.monotonic() < deadline:
            time.sleep(0.01)
        # What a crashed child left behind is no longer found as its family.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)


def is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    return False


def pipe_to_parent() -> Connection:
    handle = int(sys.argv[1])
    os.set_inheritable(handle, False)
    return Connection(handle)
