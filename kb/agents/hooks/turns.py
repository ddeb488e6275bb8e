"""The hooks of one conversation take turns, so that two which run at once do not deliver the same memory."""

import json
import os
import sys
import time
import zlib

if sys.platform != "win32":
    import fcntl

_ECHO_SECONDS = 3
_KEPT_SECONDS = 7 * 86_400


def lock(descriptor: int, wait: bool = True) -> bool:
    """Held until every copy of the descriptor is closed. Windows goes without."""
    if sys.platform != "win32":
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        except BlockingIOError:
            return False
    return True


class Turn:
    """Waits for the conversation's other hooks, and keeps them waiting until this process ends."""

    def __init__(self, folder: str | None, conversation: str | None) -> None:
        self._descriptor: int | None = None
        self._state = {"owed": 0.0, "event": 0.0, "time": 0.0}
        if folder and conversation:
            os.makedirs(folder, 0o700, exist_ok=True)
            path = os.path.join(folder, f"{_digest(conversation):08x}")
            self._descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
            lock(self._descriptor)
            self._state |= json.loads(os.read(self._descriptor, 1000) or b"{}")

    @property
    def owes_brief(self) -> bool:
        """Whether the brief was due and has not been printed."""
        return bool(self._state["owed"])

    def owe_brief(self, owed: bool = True) -> None:
        self._store(owed=float(owed))

    def is_echo(self, description: str) -> bool:
        """Whether this very event has just been answered."""
        return self._state["event"] == _digest(description) and time.time() - self._state["time"] < _ECHO_SECONDS

    def answered(self, description: str) -> None:
        self._store(event=_digest(description), time=time.time())

    def _store(self, **state: float) -> None:
        self._state |= state
        if self._descriptor is not None:
            os.lseek(self._descriptor, 0, os.SEEK_SET)
            os.write(self._descriptor, json.dumps(self._state).encode().ljust(100))


def forget_old_turns(folder: str) -> None:
    for entry in os.scandir(folder) if os.path.isdir(folder) else ():
        if time.time() - entry.stat().st_mtime > _KEPT_SECONDS:
            os.unlink(entry.path)


def _digest(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))
