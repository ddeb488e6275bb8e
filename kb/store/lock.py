"""The one lock that every write to a folder takes."""

import threading

from filelock import FileLock, Timeout

from kb.config.caller import caller_environment
from kb.config.environment import COMMITTING
from kb.errors import KbError
from kb.store.git.interruption import is_interrupted, stop_if_interrupted
from kb.store.namespace import Namespace

LOCK_SECONDS = 120

_holders: dict[str, int] = {}
"""The thread that took each lock which this process holds."""


class WriteLock:
    """Any thread may release it, since a batch can end in another than the one that first wrote."""

    def __init__(self, namespace: Namespace) -> None:
        self._file = str(namespace.state_folder / "write.lock")
        if COMMITTING in caller_environment.get():
            raise KbError("kb cannot write from a git hook of its own commit")
        if _holders.get(self._file) == threading.get_ident():
            raise KbError(f"this thread has a batch open on {namespace.root}; write through that, or end it first")
        try:
            namespace.state_folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            self._lock = FileLock(self._file, thread_local=False)
            self._lock.acquire(LOCK_SECONDS, poll_interval=0.005, cancel_check=is_interrupted)
        except Timeout:
            stop_if_interrupted()
            holder = "a batch in another thread" if self._file in _holders else "another kb"
            raise KbError(f"{holder} has been writing to {namespace.root} for two minutes; try again") from None
        except OSError as error:
            raise KbError(f"cannot take the write lock in {namespace.state_folder}: {error.strerror}") from None
        _holders[self._file] = threading.get_ident()

    def release(self) -> None:
        _holders.pop(self._file, None)
        self._lock.release()
