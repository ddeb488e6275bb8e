"""Saving a new memory."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from msgspec import structs

from kb.dedup.matching import CONFLICT, DUPLICATE, SIMILAR, Match, ids_of, matches_of
from kb.dedup.merged_fields import merged_fields
from kb.errors import InvalidInputError
from kb.model.memory import Memory, storable
from kb.model.times import now
from kb.store.change import Change
from kb.store.format.writer import render
from kb.store.namespace import REPO
from kb.workspace import Workspace, default_scope
from kb.write.editing import checked_changes, update_from
from kb.write.provenance import fill_in_sources
from kb.write.transactions import Written, reread, writing

_MOST_READ_CLOSELY = 100
"""Later in a batch, the encoder is not asked what is merely similar."""


class Saved(Written, kw_only=True):
    """`outcome` is `created` or `merged`, or `updated` for a memory that was stored already."""

    conflicts: list[str] = []
    similar: list[str] = []
    matches: list[Match] = []
    """The memories behind those ids, with the reasons; after a merge, first the memory as it was before."""

    @classmethod
    def of(cls, outcome: str, memory: Memory, change: Change, matches: list[Match]) -> "Saved":
        similar = [id for id in ids_of(matches, DUPLICATE) + ids_of(matches, SIMILAR) if id != memory.id]
        found = {"conflicts": ids_of(matches, CONFLICT), "similar": similar}
        return cls(outcome=outcome, memory=memory, receipt=change.receipt, matches=matches, **found)

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"matches": [match.to_json() for match in self.matches]}


def save(
    workspace: Workspace,
    content: str | Memory,
    fields: Mapping[str, Any],
    scope: str | None,
    merge: bool,
    commit: bool | None,
) -> Saved:
    original = content if isinstance(content, Memory) else Memory(content=content)
    memory = storable(structs.replace(original, **fields))
    workspace.catch_up()
    if memory.version and getattr(original.origin, "folder", None) == workspace.folder:
        if scope not in (None, memory.namespace_id):
            raise InvalidInputError(f"{memory.id} is stored in the scope {memory.namespace_id}; save its text anew")
        updated = update_from(workspace, memory, commit)
        return Saved(outcome=updated.outcome, memory=updated.memory, receipt=updated.receipt)
    memory.path = memory.version = None
    memory.type = workspace.settings.types.require(memory.type)
    memory.namespace_id = scope or default_scope(memory)
    memory = checked_as_new(workspace, memory)
    fill_in_sources(memory, workspace.home.project if workspace.home.name == REPO else None)
    with writing(workspace, memory.namespace_id, commit) as change:
        return admit(workspace, change, memory, merge=merge)


def checked_as_new(workspace: Workspace, memory: Memory) -> Memory:
    if not memory.content.strip():
        raise InvalidInputError("there is no text to save")
    return structs.replace(memory, **checked_changes(workspace, memory, {"supersedes": memory.supersedes}))


def admit(workspace: Workspace, change: Change, memory: Memory, *, merge: bool = True) -> Saved:
    """Store a checked memory in the change's namespace. Every new memory comes in through here."""
    memory = structs.replace(memory, namespace_id=change.namespace.name)
    change.offered += 1
    matches = matches_of(workspace, structs.replace(memory, path=None), skim=change.offered > _MOST_READ_CLOSELY)
    if any(memory.id in namespace.catalog.by_id for namespace in workspace.namespaces.values()):
        raise InvalidInputError(f"a memory with the id {memory.id} exists already")
    if merge and matches and matches[0].relation == DUPLICATE:
        kept = matches[0].memory
        absorb(workspace, change, kept, memory, matches[0].is_less_precise, max(now(), kept.updated_at))
        return Saved.of("merged", reread(workspace, change, kept.path), change, matches)
    path = change.create(memory)
    change.describe("Add", memory)
    return Saved.of("created", reread(workspace, change, path), change, matches)


def absorb(
    workspace: Workspace, change: Change, kept: Memory, other: Memory, take_wording: bool, when: datetime
) -> None:
    """Write into `kept` what the other memory adds. The restatement counts as a use and as an update."""

    if other.path is None:
        change.check(render(other))  # A secret is refused even where the kept memory is allowed one.
    uses = workspace.find(kept).usage_count + other.usage_count + 1
    change.update(kept, merged_fields(kept, other, take_wording) | {"usage_count": uses, "updated_at": when})
    change.describe("Merge into", kept)
