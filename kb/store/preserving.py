"""Keeping the versions that git does not hold, before they are replaced or removed."""

import os
import time
from collections.abc import Collection, Mapping
from contextlib import suppress

from kb.model.memory import Memory
from kb.store import commits
from kb.store.drafts import Draft
from kb.store.git import GitError
from kb.store.gitlog import line_of
from kb.store.lineage import Step
from kb.store.namespace import Namespace
from kb.store.reader import MAX_FILE_BYTES


def preserve(namespace: Namespace, files: Mapping[str, tuple[Memory, bytes]], committable: Collection[str]) -> None:
    """In a commit of their own where `committable` allows it and git agrees, else as drafts. Paths are the folder's."""
    repository, prefix = namespace.repository, namespace.prefix
    states: dict[str, str] = {}
    with suppress(GitError):
        states = commits.status(repository, [prefix + path for path in files]) if repository else {}
    # Git's silence proves nothing: it says as little of a file in a submodule, or of one marked assume-unchanged.
    unsaved = [path for path, (memory, _) in files.items() if prefix + path in states or not is_held(namespace, memory)]
    if repository:
        for path in unsaved:
            if states.get(prefix + path) in ("MM", "AM"):  # The staged version is neither HEAD's nor the file's.
                for data in repository.files({f":0:{prefix}{path}": prefix + path}, MAX_FILE_BYTES).values():
                    keep(namespace, files[path][0], data, seconds_earlier=0.001)
        if fit := [path for path in unsaved if path in committable and states.get(prefix + path, "!!") != "!!"]:
            subject = f"Keep a hand edit of {fit[0]}" if len(fit) == 1 else f"Keep hand edits of {len(fit)} memories"
            former = [old for path in fit if (old := moved_from(namespace, files[path][0]))]
            if commits.commit(repository, [prefix + path for path in (*fit, *former)], subject).committed:
                unsaved = sorted(set(unsaved) - set(fit))
    for path in unsaved:
        keep(namespace, *files[path])


def keep(namespace: Namespace, memory: Memory, data: bytes, seconds_earlier: float = 0, deleted: bool = False) -> None:
    written = time.time() if deleted else (namespace.root / str(memory.path)).stat().st_mtime - seconds_earlier
    namespace.drafts.keep(Draft(memory.id, str(memory.path), data, written, deleted, str(namespace.root)))


def is_held(namespace: Namespace, memory: Memory) -> bool:
    return any(step.blob == memory.version for step in _line(namespace, memory))


def moved_from(namespace: Namespace, memory: Memory) -> str | None:
    """The path at which git still has a memory that was renamed by hand. It must leave in the same commit."""
    line = _line(namespace, memory)
    gone = line and not line[-1].deleted and not os.path.lexists(namespace.root / line[-1].path)
    return line[-1].path if gone else None


def _line(namespace: Namespace, memory: Memory) -> list[Step]:
    entry = namespace.catalog.by_path.get(str(memory.path))
    return line_of(namespace.lineage, entry) if entry else []
