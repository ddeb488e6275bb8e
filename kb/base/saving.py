"""Saving a new memory."""

import copy
from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any

from msgspec import structs

from kb.base.core import as_list, as_tags
from kb.base.matching import CONFLICT, DUPLICATE, SIMILAR, Match, Matching, ids_of
from kb.base.operations import operation
from kb.base.sources import fill_in_sources
from kb.base.transactions import Written
from kb.errors import InvalidInputError
from kb.model.memory import Memory, storable
from kb.model.times import now
from kb.model.types import MemoryType
from kb.store.namespace import GLOBAL, REPO

if TYPE_CHECKING:
    from kb.store.change import Change

_MOST_READ_CLOSELY = 100
"""Later in a batch, the encoder is not asked what is merely similar."""


class Saved(Written, kw_only=True):
    """`outcome` is `created` or `merged`, or `updated` for a memory that was stored already."""

    conflicts: list[str] = []
    similar: list[str] = []
    matches: list[Match] = []
    """The memories behind those ids, with the reasons; after a merge, first the memory as it was before."""

    @classmethod
    def of(cls, outcome: str, memory: Memory, change: "Change", matches: list[Match]) -> "Saved":
        similar = [id for id in ids_of(matches, DUPLICATE) + ids_of(matches, SIMILAR) if id != memory.id]
        found = {"conflicts": ids_of(matches, CONFLICT), "similar": similar}
        return cls(outcome=outcome, memory=memory, receipt=change.receipt, matches=matches, **found)

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"matches": [match.to_json() for match in self.matches]}


class Saving(Matching):
    _admitted: "tuple[Change | None, int]" = None, 0
    """The latest change, and how many memories it has been offered."""

    @operation
    def save(
        self,
        content: str | Memory,
        type: str | None = None,
        tags: str | Sequence[str] | None = None,
        summary: str | None = None,
        *,
        title: str | None = None,
        context: str | None = None,
        scope: str | None = None,
        severity: str | None = None,
        paths: str | Sequence[str] | None = None,
        forbid: str | None = None,
        pinned: bool | None = None,
        supersedes: str | Sequence[str] | None = None,
        structured_data: dict[str, Any] | None = None,
        metadata: dict[str, Any] | None = None,
        source_file: str | None = None,
        source_repo: str | None = None,
        source_tool: str | None = None,
        project: str | None = None,
        session_id: str | None = None,
        allow_secret: bool | None = None,
        merge: bool = True,
        commit: bool | None = None,
    ) -> Saved:
        """Save a text, or a `Memory` whose fields the other arguments override. A stored `Memory` is updated.

        A restatement is merged into the memory that it restates, unless `merge` is False.
        """
        given = {
            "type": type,
            "tags": tags and as_tags(tags),
            "title": title,
            "summary": summary,
            "context": context,
            "severity": severity,
            "paths": paths and as_list(paths),
            "forbid": forbid,
            "pinned": pinned,
            "supersedes": supersedes and as_list(supersedes),
            "structured_data": structured_data,
            "metadata": metadata,
            "source_file": source_file,
            "source_repo": source_repo,
            "source_tool": source_tool,
            "project": project,
            "session_id": session_id,
            "allow_secret": allow_secret,
        }
        original = content if isinstance(content, Memory) else Memory(content=content)
        memory = structs.replace(original, **{name: copy.copy(v) for name, v in given.items() if v is not None})
        memory = storable(memory)
        self._catch_up()
        if memory.version and getattr(original.origin, "folder", None) == self.folder:
            if scope not in (None, memory.namespace_id):
                raise InvalidInputError(f"{memory.id} is stored in the scope {memory.namespace_id}; save its text anew")
            updated = self._update_from(memory, commit)
            return Saved(outcome=updated.outcome, memory=updated.memory, receipt=updated.receipt)
        memory.path = memory.version = None
        memory.type = self.settings.types.require(memory.type)
        memory.namespace_id = scope or self._default_scope(memory)
        memory = self._checked_as_new(memory)
        fill_in_sources(memory, self._home.project if self._home.name == REPO else None)
        with self._writing(memory.namespace_id, commit) as change:
            return self._admit(change, memory, merge=merge)

    def _default_scope(self, memory: Memory) -> str:
        return GLOBAL if memory.type == MemoryType.USER or memory.namespace_id == GLOBAL else REPO

    def _checked_as_new(self, memory: Memory) -> Memory:
        if not memory.content.strip():
            raise InvalidInputError("there is no text to save")
        return structs.replace(memory, **self._checked(memory, {"supersedes": memory.supersedes}))

    def _admit(self, change: "Change", memory: Memory, *, merge: bool = True) -> Saved:
        """Store a checked memory in the change's namespace. Every new memory comes in through here."""
        memory = structs.replace(memory, namespace_id=change.namespace.name)
        earlier = self._admitted[1] if self._admitted[0] is change else 0
        self._admitted = change, earlier + 1
        matches = self._matches(structs.replace(memory, path=None), skim=earlier >= _MOST_READ_CLOSELY)
        if any(memory.id in namespace.catalog.by_id for namespace in self._namespaces.values()):
            raise InvalidInputError(f"a memory with the id {memory.id} exists already")
        if merge and matches and matches[0].relation == DUPLICATE:
            kept = matches[0].memory
            self._absorb(change, kept, memory, matches[0].is_less_precise, max(now(), kept.updated_at))
            return Saved.of("merged", self._reread(change, kept.path), change, matches)
        path = change.create(memory)
        change.describe("Add", memory)
        return Saved.of("created", self._reread(change, path), change, matches)

    def _absorb(self, change: "Change", kept: Memory, other: Memory, take_wording: bool, when: datetime) -> None:
        """Write into `kept` what the other memory adds. The restatement counts as a use and as an update."""
        from kb.curate.merging import merged_fields
        from kb.store.writer import render

        if other.path is None:
            change.check(render(other))  # A secret is refused even where the kept memory is allowed one.
        uses = self._find(kept).usage_count + other.usage_count + 1
        change.update(kept, merged_fields(kept, other, take_wording) | {"usage_count": uses, "updated_at": when})
        change.describe("Merge into", kept)
