"""Copies of the versions that git does not hold: those that kb writes, and those that it replaces or removes."""

import hashlib
import os
import time
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from kb.store.atomic import write_atomically


class Draft(Struct, omit_defaults=True):
    id: str
    path: str
    data: bytes
    time: float
    """When this version was written."""
    deleted: bool = False
    root: str | None = None
    """The folder that it was taken from, since worktrees share their drafts."""
    for_git: bool | None = None
    """True if kb set out to commit this version, and False if it holds words that the user has not given to git."""

    def is_seen_from(self, root: Path) -> bool:
        """Another worktree's drafts are its own, for as long as it exists."""
        return self.root in (None, str(root)) or not os.path.isdir(str(self.root))


class Drafts:
    """One JSON file a version, in a folder for each memory."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def keep(self, draft: Draft) -> None:
        write_atomically(self._new_file(draft.id), msgspec.json.encode(draft), 0o600)

    def keep_lightly(self, draft: Draft) -> Path:
        """Without waiting for the disk, for a version that is in the work tree too. Returns what `drop` takes."""
        file = self._new_file(draft.id)
        file.parent.mkdir(parents=True, exist_ok=True)
        with open(file, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as stream:
            stream.write(msgspec.json.encode(draft))
        return file

    def drop(self, file: Path) -> None:
        with suppress(OSError):
            file.unlink()
            file.parent.rmdir()

    def secure(self, draft: Draft) -> None:
        """`keep`, unless it is the last draft already, which then only has to reach the disk."""
        file = max(self._folder_of(draft.id).glob("*.json"), default=None)
        last = file and _read(file)
        if file and last and last == msgspec.structs.replace(draft, time=last.time, for_git=last.for_git):
            write_atomically(file, msgspec.json.encode(last), 0o600)
        else:
            self.keep(draft)

    def of(self, id: str) -> list[Draft]:
        """Oldest first."""
        return _read_all(self._folder_of(id))

    def latest(self, root: Path) -> list[Draft]:
        """The last draft of each memory, of those that are seen from this folder."""
        seen = ([d for d in _read_all(folder) if d.is_seen_from(root)] for folder in self._folder.glob("*"))
        return [drafts[-1] for drafts in seen if drafts]

    def _new_file(self, id: str) -> Path:
        return self._folder_of(id) / f"{time.time_ns()}.json"

    def _folder_of(self, id: str) -> Path:
        return self._folder / hashlib.sha256(id.encode(errors="replace")).hexdigest()[:20]


def _read_all(folder: Path) -> list[Draft]:
    return [draft for file in sorted(folder.glob("*.json")) if (draft := _read(file))]


def _read(path: Path) -> Draft | None:
    """None for one that a crash has cut short, or that has just been dropped."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=Draft)
    except (FileNotFoundError, msgspec.DecodeError):
        return None
