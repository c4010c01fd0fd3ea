"""Starting a program that cannot outlive the checker."""

import os
import signal
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any


@contextmanager
def tethered(command: str | Sequence[str], **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    """A process whose whole group dies when the block ends, or when the checker is killed.

    No handler runs on SIGKILL. So a shell waits on a pipe from us, which the system closes however
    we end, and then kills the group.
    """
    with ExitStack() as stack:
        process = stack.enter_context(subprocess.Popen(command, start_new_session=True, **options))
        stack.callback(process.kill)
        if os.name == "posix":
            stack.callback(_kill_group, process.pid)
            watcher = subprocess.Popen(
                f"read _; kill -s KILL -- -{process.pid}", shell=True, start_new_session=True,
                stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
            )  # fmt: skip
            stack.enter_context(watcher)
            stack.callback(watcher.kill)
        yield process


def _kill_group(group: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)
