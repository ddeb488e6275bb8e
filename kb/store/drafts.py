"""Copies of the versions that git does not hold, taken before kb replaces or removes them."""

import hashlib
import time
from pathlib import Path

import msgspec
from msgspec import Struct

from kb.store.files import write_atomically


class Draft(Struct):
    id: str
    path: str
    data: bytes
    time: float
    """When this version was written."""
    deleted: bool = False
    root: str | None = None
    """The folder that it was taken from, since worktrees share their drafts."""


class Drafts:
    """One JSON file a version, in a folder for each memory."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def keep(self, draft: Draft) -> None:
        write_atomically(self._folder_of(draft.id) / f"{time.time_ns()}.json", msgspec.json.encode(draft), 0o600)

    def of(self, id: str) -> list[Draft]:
        """Oldest first."""
        return [_read(path) for path in sorted(self._folder_of(id).glob("*.json"))]

    def latest(self) -> list[Draft]:
        """The last draft of each memory."""
        return [_read(max(paths)) for folder in self._folder.glob("*") if (paths := list(folder.glob("*.json")))]

    def _folder_of(self, id: str) -> Path:
        return self._folder / hashlib.sha256(id.encode(errors="replace")).hexdigest()[:20]


def _read(path: Path) -> Draft:
    return msgspec.json.decode(path.read_bytes(), type=Draft)
