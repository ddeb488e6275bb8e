"""A memory's versions: those in git, those preserved in local state, and the file as it is now."""

import os
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from kb.errors import InvalidInputError
from kb.model.memory import ChangeReason, Memory, Revision, new_id
from kb.store.entry import Entry, make_entry, path_id, read_file
from kb.store.gitlog import line_of
from kb.store.lineage import Lineage, Step
from kb.store.namespace import Namespace
from kb.store.reader import MAX_FILE_BYTES, blob_hash, parse


def revisions(namespace: Namespace, id: str, entry: Entry | None) -> list[Revision]:
    """Oldest first. `entry` is None for a memory that has been forgotten."""
    lineage = namespace.lineage
    line = line_of(lineage, entry) if entry else lineage.lines[lineage.by_id[id]] if id in lineage.by_id else []
    found = committed(namespace, lineage, line, id)

    in_git = {revision.text for revision in found}
    names = {id, *(path_id(namespace.name, step.path) for step in line if not step.facts.id)}
    for draft in (draft for name in sorted(names) for draft in namespace.drafts.of(name)):
        if draft.root not in (None, str(namespace.root)) and os.path.isdir(str(draft.root)):
            continue  # It belongs to another worktree, for as long as that exists.
        revision = _revision(namespace, id, draft.path, draft.data, draft.time)
        revision.deleted = draft.deleted
        if draft.deleted or revision.text not in in_git:
            found.insert(sum(earlier.date <= revision.date for earlier in found), revision)

    if entry:
        with suppress(OSError):
            data, status = read_file(namespace.root / entry.path)
            current = _revision(namespace, id, entry.path, data or b"", status.st_mtime)
            last = found[-1] if found else None
            if not last or last.deleted or (last.text, last.memory.path) != (current.text, entry.path):
                found.append(current)
    elif found and not found[-1].deleted:
        last = found[-1]
        found.append(Revision(None, datetime.now(UTC), None, None, last.memory, last.text, last.data, deleted=True))

    found = [
        revision
        for revision, following in zip(found, [*found[1:], None], strict=False)
        if not (following and revision.deleted and following.deleted and not revision.commit)
    ]
    _take_reasons_from_headers(found)
    return found


def committed(namespace: Namespace, lineage: Lineage, line: list[Step], id: str) -> list[Revision]:
    if not namespace.repository:
        return []
    blobs = namespace.repository.files({step.blob: namespace.prefix + step.path for step in line}, MAX_FILE_BYTES)
    found = []
    for step in line:
        if step.blob in blobs:
            commit = lineage.commits[step.commit]
            revision = _revision(namespace, id, step.path, blobs[step.blob], commit.time)
            revision.commit, revision.author, revision.deleted = commit.hash, commit.author, step.deleted
            revision.partial = commit.hash in lineage.shallow or len(blobs) < len({step.blob for step in line})
            with suppress(InvalidInputError):
                revision.reason = ChangeReason.require(commit.reason)
            found.append(revision)
    return found


def last_at(namespace: Namespace, path: str) -> Revision | None:
    """The last committed version of the file that had this path."""
    number = namespace.lineage.at_path.get(path)
    line = [] if number is None else namespace.lineage.lines[number][-1:]
    return next(iter(committed(namespace, namespace.lineage, line, new_id())), None)


def forgotten(namespace: Namespace) -> dict[str, str]:
    """The id and last path of each memory that once existed here and no longer does."""
    lineage = namespace.lineage
    paths = {draft.id: draft.path for draft in namespace.drafts.latest()}
    for id, number in list(lineage.by_id.items()):
        last = lineage.lines[number][-1]
        if id == (last.facts.id or path_id(namespace.name, last.path)):
            paths[id] = last.path
    return {id: path for id, path in paths.items() if id not in namespace.catalog.by_id}


def _revision(namespace: Namespace, id: str, path: str, data: bytes, seconds: float) -> Revision:
    parsed = parse(data, path)
    entry = make_entry(parsed, namespace.name, blob_hash(data), 0, seconds)
    date = datetime.fromtimestamp(seconds, UTC)
    fields: dict[str, Any] = dict.fromkeys(("created_at", "updated_at"), date.replace(microsecond=0)) | entry.fields()
    fields |= {"id": id, "type": namespace.catalog.type_of(entry)}
    memory = Memory(**fields, path=path, namespace_id=namespace.name)
    return Revision(None, date, None, None, memory, parsed.text, data)


def _take_reasons_from_headers(found: list[Revision]) -> None:
    """The header's reason survives a squash merge. It stays behind in later edits, where it is not theirs."""
    seen = set()
    for revision in found:
        stated = parse(revision.data, "").fields
        mark = stated.get("change_reason"), stated.get("updated_at")
        if mark[0] and mark not in seen and not revision.deleted:
            revision.reason = revision.reason or ChangeReason(mark[0])
        seen.add(mark)
