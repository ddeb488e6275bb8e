"""Reaching the user's language model through a command."""

import atexit
import os
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from typing import IO

from kb.config.personal import ExtractorSettings
from kb.learn.extractors.replies import MAX_REPLY_BYTES, ExtractorError, excerpt

_running: set[subprocess.Popen[bytes]] = set()


def ask_command(settings: ExtractorSettings, prompt: str) -> str:
    """Runs in an empty folder, so that an agent's CLI finds no project to load or change."""
    assert settings.command
    # Files, not pipes: a grandchild that holds a pipe open would outlast the time-out.
    with (
        tempfile.TemporaryDirectory(prefix="kb-extract-", ignore_cleanup_errors=True) as folder,
        tempfile.TemporaryFile() as stdin,
        tempfile.TemporaryFile() as stdout,
        tempfile.TemporaryFile() as stderr,
    ):
        stdin.write(prompt.encode(errors="replace"))
        stdin.seek(0)
        try:
            child = subprocess.Popen(
                [os.path.expanduser(part) for part in settings.command],
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                cwd=folder,
                env=os.environ | {"KB_HOOKS": "off"},  # Or the agent's own session would be queued for extraction.
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            raise ExtractorError(f"command could not be started ({error})") from None
        _running.add(child)
        try:
            _wait(child, settings.timeout, stdout, stderr)
        finally:
            _reap(child)
        if child.returncode:
            raise ExtractorError(f"exited with status {child.returncode}: {excerpt(_text(stderr) or _text(stdout))}")
        return _text(stdout)


def _wait(child: subprocess.Popen[bytes], timeout: float, stdout: IO[bytes], stderr: IO[bytes]) -> None:
    deadline = time.monotonic() + timeout
    while child.poll() is None:
        if time.monotonic() > deadline:
            raise ExtractorError(f"timed out after {timeout:g} s")
        if os.fstat(stdout.fileno()).st_size + os.fstat(stderr.fileno()).st_size > 10 * MAX_REPLY_BYTES:
            raise ExtractorError("printed more than 10 MB")
        with suppress(subprocess.TimeoutExpired):
            child.wait(0.05)


def _reap(child: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, signal.SIGKILL)
    child.wait()
    _running.discard(child)


@atexit.register
def stop_commands() -> None:
    """Ends the commands that other threads are waiting for."""
    for child in list(_running):
        _reap(child)


def _text(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read(MAX_REPLY_BYTES).decode(errors="replace")
