"""Memories by name or by filter, with no search."""

from datetime import datetime

from kb.errors import InvalidInputError, KbError
from kb.model.arguments import Filters
from kb.model.memory import Memory
from kb.model.status import state_of
from kb.recall.copies import cautioned
from kb.store.namespace import GLOBAL
from kb.workspace import Workspace
from kb.workspace.filters import newest_first
from kb.workspace.timeline import revision_of, trace


def list_memories(
    workspace: Workspace, filters: Filters, status: str | None, limit: int | None, as_of: str | datetime | None
) -> list[Memory]:
    if limit is not None and limit < 1:
        raise InvalidInputError("the number of memories must be 1 or more")
    workspace.catch_up()
    workspace.here.report_homeless()
    workspace = workspace.as_of(as_of, for_recall=False)
    is_personal = GLOBAL in (filters.get("scope"), workspace.home.name)
    accept = workspace.select(**filters, retired=status != "active", other_projects=is_personal)
    statuses = ((entry, workspace.status_of(entry)) for entry in workspace.entries(accept))
    entries = [entry for entry, own in statuses if status in (None, own, state_of(own))]
    return cautioned(workspace, newest_first(entries, workspace.namespaces)[:limit])


def get(
    workspace: Workspace, id: str | Memory, *, at: str | datetime | None = None, number: int | None = None
) -> Memory:
    workspace.catch_up()
    if at or number is not None:
        return revision_of(workspace, *trace(workspace, id), at, number).memory
    entry = workspace.find(id, to_read=True)
    if not entry.usable:
        raise KbError(f"{entry.path}:{entry.problems[-1].line}: {entry.problems[-1].message}")
    return cautioned(workspace, [entry])[0]
