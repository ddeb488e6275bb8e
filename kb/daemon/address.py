"""Where a folder's daemon can be reached. On the path of every command, so it imports next to nothing."""

import os
import stat
import zlib

_LONGEST_RUNTIME_FOLDER = 70
"""A socket's whole path must fit in about 100 bytes."""


class Address:
    def __init__(self, folder: str) -> None:
        # The global memories are part of every answer, so another home folder needs another daemon.
        identity = os.fsencode(f"{folder}\0{os.environ.get('XDG_DATA_HOME') or os.path.expanduser('~/.local/share')}")
        self.runtime_folder = _runtime_folder()
        stem = os.path.join(self.runtime_folder, f"{zlib.crc32(identity):08x}{zlib.crc32(identity[::-1]):08x}")
        self.socket, self.lock, self.record, self.log = (f"{stem}.{end}" for end in ("sock", "lock", "json", "log"))

    def is_private(self) -> bool:
        """Create the runtime folder if need be, and say whether only this user can enter it."""
        try:
            os.makedirs(self.runtime_folder, 0o700, exist_ok=True)
            status = os.lstat(self.runtime_folder)
        except OSError:
            return False
        if not hasattr(os, "getuid"):
            return True
        return stat.S_ISDIR(status.st_mode) and status.st_uid == os.getuid() and not status.st_mode & 0o077


def uses_port() -> bool:
    return os.name == "nt" or os.environ.get("KB_DAEMON") == "tcp"


def _runtime_folder() -> str:
    if not hasattr(os, "getuid"):
        return os.path.join(os.environ.get("LOCALAPPDATA") or os.path.expanduser("~"), "kb", "run")
    # Agents start their tools without XDG_RUNTIME_DIR, and must still find the same daemon.
    parent = os.environ.get("XDG_RUNTIME_DIR") or f"/run/user/{os.getuid()}"
    if len(os.fsencode(parent)) <= _LONGEST_RUNTIME_FOLDER and os.path.isabs(parent) and os.access(parent, os.W_OK):
        return os.path.join(parent, "kb")
    return f"/tmp/kb-{os.getuid()}"
