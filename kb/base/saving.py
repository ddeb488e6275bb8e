"""Saving a new memory."""

import copy
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from msgspec import structs

from kb.base.core import as_list
from kb.base.editing import Editing
from kb.base.operations import operation
from kb.base.sources import fill_in_sources
from kb.base.transactions import Written
from kb.errors import InvalidInputError
from kb.model.memory import Memory
from kb.model.types import MemoryType
from kb.store.namespace import GLOBAL, REPO

if TYPE_CHECKING:
    from kb.store.change import Change


class Saved(Written, kw_only=True):
    """`outcome` is `created` or `merged`, or `updated` for a memory that was stored already."""

    conflicts: list[str] = []
    similar: list[str] = []


class Saving(Editing):
    @operation
    def save(
        self,
        content: str | Memory,
        type: str | None = None,
        tags: str | Sequence[str] | None = None,
        summary: str | None = None,
        *,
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
        commit: bool | None = None,
    ) -> Saved:
        """Save a text, or a `Memory` whose fields the other arguments override. A stored `Memory` is updated."""
        given = {
            "type": type,
            "tags": tags and as_list(tags),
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
        self._catch_up()
        if memory.version and id(original.origin) == id(self):
            updated = self._update_from(memory, commit)
            return Saved(outcome=updated.outcome, memory=updated.memory, receipt=updated.receipt)
        memory.path = memory.version = None
        memory.type = self.settings.types.require(memory.type)
        memory.namespace_id = scope or self._default_scope(memory)
        if not memory.content.strip():
            raise InvalidInputError("there is no text to save")
        memory = structs.replace(memory, **self._checked(memory, {"supersedes": memory.supersedes}))
        fill_in_sources(memory, self._home.repository if self._home.name == REPO else None)
        with self._writing(memory.namespace_id, commit) as change:
            return self._admit(change, memory)

    def _default_scope(self, memory: Memory) -> str:
        return GLOBAL if memory.type == MemoryType.USER or memory.namespace_id == GLOBAL else REPO

    def _admit(self, change: "Change", memory: Memory) -> Saved:
        """Store a checked memory in the change's namespace. Every new memory comes in through here."""
        if any(memory.id in namespace.catalog.by_id for namespace in self._namespaces.values()):
            raise InvalidInputError(f"a memory with the id {memory.id} exists already")
        path = change.create(memory)
        change.describe("Add", memory)
        return Saved(outcome="created", memory=self._reread(change, path), receipt=change.receipt)
