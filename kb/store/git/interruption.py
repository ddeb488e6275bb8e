"""Ctrl-C during a write: hearing of it in the daemon, and ending git and its hooks in good order."""

import os
import signal
import subprocess
import threading
from contextlib import suppress
from contextvars import ContextVar

from kb.errors import Interrupted

interruption: ContextVar[threading.Event | None] = ContextVar("interruption", default=None)
"""In the daemon, the event that is set when the caller presses Ctrl-C."""

_POLL_SECONDS = 0.05
_PATIENCE_SECONDS = 2


def is_interrupted() -> bool:
    event = interruption.get()
    return bool(event and event.is_set())


def stop_if_interrupted() -> None:
    if is_interrupted():
        raise Interrupted("interrupted; nothing was changed")


def await_output(process: "subprocess.Popen[bytes]", input: bytes) -> tuple[bytes, bytes]:
    """For a command that reads all its input before it says anything."""
    assert process.stdin
    with suppress(BrokenPipeError), process.stdin as stream:
        process.stdin = None
        stream.write(input)
    while True:
        with suppress(subprocess.TimeoutExpired):
            return process.communicate(timeout=_POLL_SECONDS if interruption.get() else None)
        stop_if_interrupted()


def end(process: "subprocess.Popen[bytes]", has_own_group: bool) -> None:
    """Gently first: that lets git remove its locks, and pre-commit put back the changes that it has stashed."""
    if os.name == "nt":
        process.terminate()
        return
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL):
        with suppress(OSError):
            os.killpg(process.pid, number) if has_own_group else process.send_signal(number)
        with suppress(subprocess.TimeoutExpired, ValueError):
            process.communicate(timeout=_PATIENCE_SECONDS)  # The hooks hold git's pipes for as long as they live.
            return
        if not has_own_group and process.poll() is not None:
            return
