"""The two ways to reach the user's language model: a command, and an OpenAI-compatible endpoint."""

import atexit
import json
import os
import signal
import subprocess
import tempfile
import time
import urllib.error
import urllib.request
from contextlib import suppress
from http.client import HTTPException
from typing import IO, Any
from urllib.parse import urlsplit

from kb.curate.secrets import find_secrets
from kb.errors import KbError
from kb.personal import ExtractorSettings

MAX_REPLY_BYTES = 1_000_000
_running: set[subprocess.Popen[bytes]] = set()


class ExtractorError(KbError):
    """The language model gave no usable answer. Nothing was saved, so the same file can be tried again."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"the extractor {cause}. Nothing was saved; try again, or pass --rules to do without it")


def excerpt(text: str) -> str:
    """The start of a reply, safe to show."""
    start = " ".join(text[:2000].split())
    return "text that appears to hold a secret" if find_secrets(start) else ascii(start[:160])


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


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """The key and the conversation go to the address that the user set, and nowhere else."""

    def redirect_request(self, *_: Any) -> None:
        return None


def ask_endpoint(settings: ExtractorSettings, prompt: str, schema: dict[str, Any]) -> str:
    body: dict[str, Any] = {"messages": [{"role": "user", "content": prompt}]}
    if settings.model:
        body["model"] = settings.model
    steering = {
        "temperature": 0,
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": "learnings", "strict": True, "schema": schema},
        },
    }
    status, reply = _post(settings, body | steering)
    if status in (400, 422):  # Some servers and models refuse a schema or a temperature.
        status, reply = _post(settings, body)
    if status != 200:
        raise ExtractorError(f"answered with HTTP status {status}: {excerpt(reply)}")
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        if isinstance(content := json.loads(reply)["choices"][0]["message"]["content"], str):
            return content
    raise ExtractorError(f"did not answer with a chat completion: {excerpt(reply)}")


def _post(settings: ExtractorSettings, body: dict[str, Any]) -> tuple[int, str]:
    headers, key = {"Content-Type": "application/json"}, ""
    if settings.api_key_env:
        key = os.environ.get(settings.api_key_env, "").strip()
        if not (key and key.isascii() and key.isprintable()):
            raise ExtractorError("needs a key, but the variable that `api_key_env` names holds none")
        headers["Authorization"] = f"Bearer {key}"
    deadline, reply = time.monotonic() + settings.timeout, b""
    try:
        address = urlsplit(settings.endpoint or "")
        url = address._replace(path=address.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions")
        is_local = address.hostname in ("localhost", "127.0.0.1", "::1")
        opener = urllib.request.build_opener(_NoRedirects, urllib.request.ProxyHandler({} if is_local else None))
        request = urllib.request.Request(url.geturl(), json.dumps(body).encode(), headers)
        try:
            response = opener.open(request, timeout=settings.timeout)
        except urllib.error.HTTPError as refusal:
            response = refusal
        with response:
            while len(reply) <= MAX_REPLY_BYTES and (piece := response.read1(1 << 16)):
                reply += piece
                if time.monotonic() > deadline:
                    raise TimeoutError
    except (OSError, HTTPException, ValueError) as error:
        cause = getattr(error, "reason", error)
        if isinstance(cause, TimeoutError):
            raise ExtractorError(f"timed out after {settings.timeout:g} s") from None
        raise ExtractorError(f"endpoint could not be reached ({excerpt(str(cause))})") from None
    text = reply.decode(errors="replace")
    return response.status, text.replace(key, "[key]") if key else text
