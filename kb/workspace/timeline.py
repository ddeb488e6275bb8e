"""A memory's versions, also where it has been forgotten."""

import re
from contextlib import suppress
from datetime import datetime
from typing import Any

from kb.errors import InvalidInputError, NotFoundError
from kb.model.memory import Memory, Revision
from kb.notices import notify
from kb.store import revisions as stored
from kb.store.entry import Entry, path_id
from kb.store.git.repository import TOO_SHALLOW
from kb.store.namespace import Namespace
from kb.workspace import Workspace
from kb.workspace.past import point_in_time

_USAGE_LINE = re.compile(r"^usage_count:.*\n", re.MULTILINE)


def history(workspace: Workspace, id: str | Memory) -> list[Revision]:
    workspace.catch_up(patient=True)
    revisions = stored.revisions(*trace(workspace, id))
    if any(revision.partial for revision in revisions):
        notify("this history is partial, because the clone is shallow; `git fetch --unshallow` gets the rest")
    return revisions


def restorable(workspace: Workspace, *, limit: int = 20) -> list[dict[str, Any]]:
    if limit < 1:
        raise InvalidInputError("the number of memories must be 1 or more")
    workspace.catch_up(patient=True)
    found = [revision for space in workspace.namespaces.values() for revision in stored.restorable(space, limit)]
    found.sort(key=lambda revision: revision.date, reverse=True)
    return [{"id": revision.memory.id, **revision.to_json()} for revision in found[:limit]]


def trace(workspace: Workspace, reference: str | Memory) -> tuple[Namespace, str, Entry | None]:
    """The namespace and id of a memory, and its entry unless it has been forgotten."""
    text = reference.id if isinstance(reference, Memory) else reference
    with suppress(NotFoundError):
        entry = workspace.find(reference)
        return workspace.namespaces[entry.namespace], entry.id, entry
    for namespace in workspace.namespaces.values():
        if flattened := stored.flattened_file_of(namespace, text):
            return namespace, flattened.id, flattened
    gone = [(ns, id, path) for ns in workspace.namespaces.values() for id, path in stored.forgotten(ns).items()]
    found = [(ns, id) for ns, id, _ in gone if id == text]
    found = found or [(ns, id) for ns, id, path in gone if path in ns.spellings_of(text)][-1:]
    found = found or [(ns, id) for ns, id, _ in gone if text and id.startswith(text)]
    if len(found) > 1:
        raise InvalidInputError(f"{text!r} fits several forgotten memories: {', '.join(id for _, id in found[:10])}")
    if not found:
        raise NotFoundError(f"no memory has or had the id or path {text!r}; `kb restore` lists those that are gone")
    return *found[0], None


def revision_of(
    workspace: Workspace,
    namespace: Namespace,
    id: str,
    entry: Entry | None,
    at: str | datetime | None,
    number: int | None,
) -> Revision:
    revisions = stored.revisions(namespace, id, entry)
    if number is not None:
        if not 1 <= number <= len(revisions):
            raise NotFoundError(f"{id} has versions 1 to {len(revisions)}; `kb history {id}` shows them")
        return revisions[number - 1]
    if at:
        earlier = _revisions_until(workspace, namespace, id, revisions, at)
        if not earlier and revisions and revisions[0].partial:
            raise NotFoundError(TOO_SHALLOW)
        if not earlier or earlier[-1].deleted:
            raise NotFoundError(f"{id} did not exist at {at}")
        return earlier[-1]
    texts = [_USAGE_LINE.sub("", revision.text, 1) for revision in revisions]
    candidates = [revision for revision, text in zip(revisions, texts, strict=True) if not entry or text != texts[-1]]
    if not candidates:
        raise NotFoundError(f"{id} has no earlier version")
    return candidates[-1]


def _revisions_until(
    workspace: Workspace, namespace: Namespace, id: str, revisions: list[Revision], at: str | datetime
) -> list[Revision]:
    point = point_in_time(namespace, at)
    if isinstance(point, float):
        return [revision for revision in revisions if revision.date.timestamp() <= point]
    assert namespace.log
    then = namespace.log.as_of(point)
    # A bare file went by another id under each earlier name.
    names = [id, *(path_id(namespace.name, str(r.memory.path)) for r in reversed(revisions))]
    own = {revision.commit for revision in revisions}
    for line in (then.lines[then.by_id[name]] for name in names if name in then.by_id):
        if line[-1].facts.id == id or then.commits[line[-1].commit].hash in own:
            return stored.committed(namespace, then, line, id)
    return []
