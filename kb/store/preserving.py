"""Keeping the versions that git does not hold, before they are replaced or removed."""

import os
import time
from collections.abc import Collection, Mapping
from contextlib import suppress

from msgspec import structs

from kb.config.commit_subject import worded
from kb.errors import Interrupted
from kb.model.memory import Memory
from kb.store.atomic import write_atomically
from kb.store.entry import read_file
from kb.store.format.reader import MAX_FILE_BYTES, blob_hash
from kb.store.git import commits
from kb.store.git.lineage import Step
from kb.store.git.log import line_of
from kb.store.git.reformatting import means_the_same
from kb.store.git.repository import GitError
from kb.store.namespace import Namespace
from kb.store.state.drafts import Draft

HOLDS_PRIVATE = "{path} shares its words with a file that git does not track, so the commit is left to you"


def preserve(
    namespace: Namespace, files: Mapping[str, tuple[Memory, bytes]], committable: Collection[str]
) -> dict[str, str]:
    """In a commit of their own where `committable` allows it and git tracks the file, else as drafts.

    Paths are the folder's. Returns those that the user has not given to git, each with the reason to leave it out.
    """
    repository, prefix = namespace.repository, namespace.prefix
    states = dict.fromkeys(files, "??")
    if repository:
        with suppress(GitError):
            found = commits.status(repository, [prefix + path for path in files])
            states = {path.removeprefix(prefix): letters for path, letters in found.items()}
    # Git's silence proves nothing: it says as little of a file in a submodule, or of one marked assume-unchanged.
    unsaved = [path for path, (memory, _) in files.items() if path in states or not is_held(namespace, memory)]
    former = {path: old for path in unsaved if (old := moved_from(namespace, files[path][0]))}
    private = {
        path: cause
        for path, letters in states.items()
        if (cause := _why_private(namespace, *files[path], letters, path in former))
    }
    if repository:
        for path in unsaved:
            if states.get(path) in ("MM", "AM"):  # The staged version is neither HEAD's nor the file's.
                for data in repository.files({f":0:{prefix}{path}": prefix + path}, MAX_FILE_BYTES).values():
                    keep(namespace, files[path][0], data, seconds_earlier=0.001)
        tracked = [path for path, letters in states.items() if path in former or not set(letters) & set("?!A")]
        if fit := [path for path in tracked if path in committable and path not in private]:
            held = _commit_hand_edits(namespace, {path: files[path] for path in fit}, former)
            unsaved = [path for path in unsaved if prefix + path not in held]
    for path in unsaved:
        keep(namespace, *files[path])
    return private


def _why_private(namespace: Namespace, memory: Memory, data: bytes, letters: str, is_moved: bool) -> str | None:
    if letters == "!!":
        return commits.IGNORED
    for_git = meant_for_git(namespace, memory.id, data)
    if letters in ("??", " A"):
        return None if for_git or (is_moved and for_git is None) else untracked(str(memory.path))
    is_private = letters[1] != " " and is_private_version(namespace, memory, data)
    return HOLDS_PRIVATE.format(path=memory.path) if is_private else None


def untracked(path: str) -> str:
    return f"git does not track {path}, so kb leaves it out; `git add` shares it"


def meant_for_git(namespace: Namespace, id: str, data: bytes) -> bool | None:
    """What kb meant to do with this version, if it wrote it."""
    marks = [draft.for_git for draft in namespace.drafts.of(id) if draft.data == data and draft.for_git is not None]
    return marks[-1] if marks else None


def _commit_hand_edits(
    namespace: Namespace, files: Mapping[str, tuple[Memory, bytes]], former: Mapping[str, str]
) -> Collection[str]:
    assert namespace.repository
    subject = f"Keep a hand edit of {min(files)}" if len(files) == 1 else f"Keep hand edits of {len(files)} memories"
    paths = [namespace.prefix + path for path in (*files, *(former[path] for path in files if path in former))]
    # A hook is about to have its way with the only copy.
    copies = [namespace.drafts.keep_lightly(draft_of(namespace, memory, data)) for memory, data in files.values()]
    outcome = commits.commit(
        namespace.repository,
        paths,
        worded(namespace.catalog.settings.commit_subject, subject),
        keep=lambda path, data: keep(namespace, files[path.removeprefix(namespace.prefix)][0], data),
    )
    for copy in copies if outcome.receipt.committed else ():
        namespace.drafts.drop(copy)
    if outcome.interrupted:
        raise Interrupted("interrupted; nothing was changed")
    for path, (_, data) in files.items():
        present = read_file(namespace.root / path)[0] or b""
        if present != data and means_the_same(data, present):  # The write that follows starts from these very bytes.
            write_atomically(namespace.root / path, data)
    return outcome.held


def draft_of(namespace: Namespace, memory: Memory, data: bytes) -> Draft:
    written = (namespace.root / str(memory.path)).stat().st_mtime
    return Draft(memory.id, str(memory.path), data, written, root=str(namespace.root))


def keep(namespace: Namespace, memory: Memory, data: bytes, seconds_earlier: float = 0, deleted: bool = False) -> None:
    draft = draft_of(namespace, memory, data)
    draft.time, draft.deleted = time.time() if deleted else draft.time - seconds_earlier, deleted
    namespace.drafts.secure(draft)


def is_held(namespace: Namespace, memory: Memory) -> bool:
    return any(step.blob == memory.version for step in _line(namespace, memory))


def is_private_version(namespace: Namespace, memory: Memory, data: bytes) -> bool:
    """Whether kb wrote these bytes from private words, and the user has not committed them since."""
    is_marked = meant_for_git(namespace, memory.id, data) is False
    return is_marked and not is_held(namespace, structs.replace(memory, version=blob_hash(data)))


def was_committed(namespace: Namespace, memory: Memory) -> bool:
    """Whether HEAD has the file, under this name or the one that it was moved from."""
    line = _line(namespace, memory)
    return bool(line and not line[-1].deleted and (line[-1].path == memory.path or moved_from(namespace, memory)))


def moved_from(namespace: Namespace, memory: Memory) -> str | None:
    """The path at which git still has a memory that was renamed by hand. It must leave in the same commit."""
    line = _line(namespace, memory)
    gone = line and not line[-1].deleted and not os.path.lexists(namespace.root / line[-1].path)
    return line[-1].path if gone else None


def _line(namespace: Namespace, memory: Memory) -> list[Step]:
    entry = namespace.catalog.by_path.get(str(memory.path))
    return line_of(namespace.lineage, entry) if entry else []
