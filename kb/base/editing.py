"""Changing and forgetting stored memories."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from msgspec import structs

from kb.base.core import as_list, as_tags
from kb.base.operations import operation
from kb.base.transactions import Transactions, Written
from kb.errors import InvalidInputError, KbError
from kb.model.memory import RELATIONS, ChangeReason, Memory
from kb.model.text import decode
from kb.model.times import now
from kb.store.entry import read_file
from kb.store.namespace import GLOBAL, REPO
from kb.store.reader import blob_hash, normalise, parse

if TYPE_CHECKING:
    from kb.store.change import Change

_SUBSTANCE = ("content", "structured_data")
"""Changing one of these makes a memory new again."""
_COMPUTED = ("id", "created_at", "updated_at", "change_reason", "usage_count")


class Editing(Transactions):
    @operation
    def evolve(
        self,
        id: str | Memory,
        content: str | None = None,
        *,
        reason: str,
        type: str | None = None,
        tags: str | Sequence[str] | None = None,
        title: str | None = None,
        summary: str | None = None,
        context: str | None = None,
        severity: str | None = None,
        paths: str | Sequence[str] | None = None,
        forbid: str | None = None,
        structured_data: dict[str, Any] | None = None,
        allow_secret: bool | None = None,
        version: str | None = None,
        commit: bool | None = None,
    ) -> Written:
        """Replace the fields that are given, and record why. With none, confirm the memory by dating it anew.

        An empty text clears an optional field.
        """
        why = ChangeReason.require(reason)
        optional = {"title": title, "summary": summary, "context": context, "severity": severity, "forbid": forbid}
        lists = {"tags": tags and as_tags(tags), "paths": paths}
        others = {"content": content, "type": type, "structured_data": structured_data, "allow_secret": allow_secret}
        changes: dict[str, Any] = {name: value or None for name, value in optional.items() if value is not None}
        changes |= {name: as_list(value or None) for name, value in lists.items() if value is not None}
        changes |= {name: value for name, value in others.items() if value is not None}
        with self._editing(id, commit, why, version) as (change, memory):
            if content not in (None, memory.content):
                changes["also_said"] = []  # They were wordings of the old text.
            return self._revise(change, memory, "Evolve", changes, why)

    def evolve_data(self, memory: Memory, data: dict[str, Any], content: str | None, reason: str) -> Memory:
        """How a `VersionedMem` stores a version. A change to the header alone since it was read is no obstacle."""
        self._catch_up()
        present = self._memory(self._find(memory))
        untouched = all(getattr(present, name) == getattr(memory, name) for name in _SUBSTANCE)
        return self.evolve(present if untouched else memory, content, reason=reason, structured_data=data).memory

    @operation
    def source(self, id: str) -> dict[str, str]:
        """A memory's whole file, with the version to hand back to `edit`."""
        self._catch_up()
        entry = self._find(id)
        location = self._namespaces[entry.namespace].root / entry.path
        try:
            data = read_file(location)[0]
            if data is None:
                raise KbError(f"{entry.path}: {entry.problems[0].message}")
            return {"id": entry.id, "file": str(location), "text": decode(data), "version": blob_hash(data)}
        except (OSError, UnicodeDecodeError) as error:
            raise KbError(f"{entry.path} cannot be read as text: {error}") from None

    @operation
    def edit(
        self,
        id: str | Memory,
        text: str,
        *,
        version: str | None = None,
        reason: str | None = None,
        allow_secret: bool = False,
        commit: bool | None = None,
    ) -> Written:
        """Replace a memory's whole file, header included."""
        from kb.store.writer import encode_like, rewrite

        why = ChangeReason.require(reason) if reason else None
        with self._editing(id, commit, why, version) as (change, memory):
            old_data = change.read(memory)
            old, data = parse(old_data, ""), encode_like(old_data, text)
            new = parse(data, "")
            if normalise(text) == old.text:
                return Written(outcome="unchanged", memory=memory, receipt=change.receipt)
            known = {(problem.code, problem.message) for problem in old.problems if new.usable}
            if fault := next((p for p in new.problems if (p.code, p.message) not in known), None):
                raise InvalidInputError(f"line {fault.line}: {fault.message}")
            if new.fields.get("id", memory.id) != memory.id and len(change.namespace.catalog.by_id[memory.id]) == 1:
                raise InvalidInputError(f"the id must stay {memory.id}, or the memory would lose its history")
            altered = {name: value for name, value in new.fields.items() if value != old.fields.get(name)}
            self._checked(memory, {name: value for name, value in altered.items() if name not in RELATIONS})
            for relation in altered.keys() & set(RELATIONS):
                for name in set(altered[relation]) - set(old.fields.get(relation, ())):
                    if any(name in namespace.catalog.by_id for namespace in self._namespaces.values()):
                        self._link_target(memory, relation, name)
            stamp = self._stamp(memory, why, altered.get("content")) if altered.keys() & set(_SUBSTANCE) else {}
            stamp |= {"allow_secret": True} if allow_secret else {}
            change.replace(memory, rewrite(data, stamp) if stamp else data)
            edited = self._reread(change, memory.path)
            change.describe("Edit", edited)
            return Written(outcome="updated", memory=edited, receipt=change.receipt)

    @operation
    def forget(self, id: str | Memory, *, commit: bool | None = None) -> Written:
        """Remove the file. `restore` brings it back."""
        with self._editing(id, commit) as (change, memory):
            change.remove(memory)
            change.describe("Forget", memory)
            return Written(outcome="forgotten", memory=memory, receipt=change.receipt)

    @operation
    def pin(self, id: str | Memory, *, commit: bool | None = None) -> Written:
        """Put the memory in every opening brief."""
        return self._set(id, "Pin", {"pinned": True}, commit)

    @operation
    def unpin(self, id: str | Memory, *, commit: bool | None = None) -> Written:
        return self._set(id, "Unpin", {"pinned": False}, commit)

    @operation
    def resolve(self, id: str | Memory, *, reopen: bool = False, commit: bool | None = None) -> Written:
        """Keep the memory but stop recalling it; or, with `reopen`, recall it again."""
        return self._set(id, "Reopen" if reopen else "Resolve", {"status": "active" if reopen else "resolved"}, commit)

    @operation
    def link(
        self, a: str | Memory, relation: str, b: str | Memory, *, remove: bool = False, commit: bool | None = None
    ) -> Written:
        """Record in A's header that it supersedes, contradicts or is related to B."""
        if relation not in RELATIONS:
            raise InvalidInputError(f"unknown relation {relation!r}; choose from {', '.join(RELATIONS)}")
        with self._editing(a, commit) as (change, memory):
            links: list[str] = getattr(memory, relation)
            if remove:
                target = b if isinstance(b, str) and b in links else self._find(b).id
                return self._revise(change, memory, "Unlink", {relation: [name for name in links if name != target]})
            other = self._find(b)
            written = self._revise(change, memory, "Link", {relation: list(dict.fromkeys([*links, other.id]))})
            if not other.has_id and other.namespace == memory.namespace_id:
                # An id that comes from the path would not survive a rename.
                bare = self._memory(other)
                change.replace(bare, change.read(bare))
            return written

    def _set(self, id: str | Memory, verb: str, changes: Mapping[str, Any], commit: bool | None) -> Written:
        with self._editing(id.id if isinstance(id, Memory) else id, commit) as (change, memory):
            return self._revise(change, memory, verb, changes)

    def _update_from(self, edited: Memory, commit: bool | None) -> Written:
        from kb.store.writer import stored_fields

        with self._editing(edited, commit) as (change, memory):
            changes = {name: value for name, value in stored_fields(edited).items() if name not in _COMPUTED}
            if edited.status == memory.status:
                del changes["status"]  # It may be derived from another memory's link.
            return self._revise(change, memory, "Update", changes)

    def _revise(
        self, change: "Change", memory: Memory, verb: str, changes: Mapping[str, Any], reason: str | None = None
    ) -> Written:
        """Check and write new values for some fields, dating a memory that is confirmed or changes in substance."""
        stated = {"status": self._find(memory).status}
        changes = {name: value for name, value in changes.items() if value != stated.get(name, getattr(memory, name))}
        changes = self._checked(memory, changes) if changes else {}
        if (reason and not changes) or changes.keys() & set(_SUBSTANCE):
            changes |= self._stamp(memory, reason, changes.get("content"))
        if not change.update(memory, changes):
            return Written(outcome="unchanged", memory=memory, receipt=change.receipt)
        revised = self._reread(change, memory.path)
        change.describe(verb, revised)
        return Written(outcome="updated", memory=revised, receipt=change.receipt)

    def _stamp(self, memory: Memory, reason: str | None, content: str | None) -> dict[str, Any]:
        """History tells a repeated reason from the old one by the date beside it, so the two never share one.

        Otherwise git dates an edit of part of a text, so that another branch can edit another part.
        """
        from kb.store.preserving import was_committed

        stamp: dict[str, Any] = {"change_reason": reason and str(reason)}
        is_partial = content and any(map(str.strip, set(content.split("\n")) & set(memory.content.split("\n"))))
        is_repeated = reason and reason == memory.change_reason
        if is_repeated or not (is_partial and was_committed(self._namespaces[memory.namespace_id], memory)):
            stamp["updated_at"] = now() if now() > memory.updated_at else datetime.now(UTC)
        return stamp

    def _checked(self, memory: Memory, changes: Mapping[str, Any]) -> dict[str, Any]:
        """The changes in the form in which they are stored, or an error that names what is wrong with the result."""
        checked = dict(changes)
        if "type" in changes:
            checked["type"] = self.settings.types.require(changes["type"])
        result = structs.replace(memory, **checked)
        is_new = memory.path is None
        if "content" in changes and not result.content.strip():
            raise InvalidInputError("the text is empty; to remove a memory, forget it")
        if result.severity not in (None, "error", "warning"):
            raise InvalidInputError(f"unknown severity {result.severity!r}; choose from error, warning")
        if result.structured_data and (is_new or changes.keys() & {"type", "structured_data"}):
            from kb.model.typed import check_data

            check_data(result.type, result.structured_data)
        if result.forbid and (is_new or "forbid" in changes):
            from kb.curate.guard import pattern_fault

            if fault := pattern_fault(result.forbid.rstrip("\n")):
                raise InvalidInputError(fault)
        for relation in changes.keys() & set(RELATIONS):
            present = () if is_new else getattr(memory, relation)
            checked[relation] = [
                name if name in present else self._link_target(result, relation, name) for name in changes[relation]
            ]
        return checked

    def _link_target(self, memory: Memory, relation: str, reference: str) -> str:
        target = self._find(reference)
        if target.id == memory.id:
            raise InvalidInputError("a memory cannot be linked to itself")
        if (memory.namespace_id, target.namespace) == (REPO, GLOBAL):
            raise InvalidInputError(f"{target.id} is one of your global memories, which stay out of a project's files")
        pending = [target] if relation == "supersedes" else []
        seen: set[str] = set()
        while pending:
            names = set(pending.pop().supersedes) - seen
            if memory.id in names:
                raise InvalidInputError(f"{target.id} supersedes {memory.id} already, so neither would be recalled")
            seen |= names
            pending += [e for ns in self._namespaces.values() for name in names for e in ns.catalog.by_id.get(name, ())]
        return target.id
