"""Changing and forgetting stored memories."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from msgspec import structs

from kb.config.checkouts import main_folder
from kb.config.discovery import no_folder
from kb.errors import InvalidInputError, KbError
from kb.model.header_keys import in_role
from kb.model.locality import EVERYWHERE, RECALLED_IN
from kb.model.memory import RELATIONS, ChangeReason, Memory
from kb.model.times import now
from kb.store.change import Change
from kb.store.entry import read_file
from kb.store.format.reader import blob_hash, normalise, parse
from kb.store.format.writer import encode_like, rewrite, stored_fields
from kb.store.namespace import GLOBAL, REPO
from kb.store.preserving import was_committed
from kb.text.encoding import decode
from kb.text.patterns import pattern_faults
from kb.workspace import Workspace
from kb.write.transactions import Written, editing, reread

_SUBSTANCE = ("content", "structured_data")
"""Changing one of these makes a memory new again."""


def evolve(
    workspace: Workspace,
    id: str | Memory,
    fields: Mapping[str, Any],
    reason: str,
    version: str | None,
    commit: bool | None,
) -> Written:
    why = ChangeReason.require(reason)
    changes = {
        name: None if value == "" and name not in ("content", "type") else value for name, value in fields.items()
    }
    with editing(workspace, id, commit, why, version) as (change, memory):
        if changes.get("content", memory.content) != memory.content:
            changes["also_said"] = []  # They were wordings of the old text.
        return revise(workspace, change, memory, "Evolve", changes, why)


def evolve_data(workspace: Workspace, memory: Memory, data: dict[str, Any], content: str | None, reason: str) -> Memory:
    """How a `VersionedMem` stores a version. A change to the header alone since it was read is no obstacle."""
    workspace.catch_up()
    present = workspace.memory(workspace.find(memory))
    untouched = all(getattr(present, name) == getattr(memory, name) for name in _SUBSTANCE)
    fields = {"structured_data": data} | ({} if content is None else {"content": content})
    return evolve(workspace, present if untouched else memory, fields, reason, None, None).memory


def source(workspace: Workspace, id: str) -> dict[str, str]:
    workspace.catch_up()
    entry = workspace.find(id)
    location = workspace.namespaces[entry.namespace].root / entry.path
    try:
        data = read_file(location)[0]
        if data is None:
            raise KbError(f"{entry.path}: {entry.problems[0].message}")
        return {"id": entry.id, "file": str(location), "text": decode(data), "version": blob_hash(data)}
    except (OSError, UnicodeDecodeError) as error:
        raise KbError(f"{entry.path} cannot be read as text: {error}") from None


def edit(
    workspace: Workspace,
    id: str | Memory,
    text: str,
    *,
    version: str | None = None,
    reason: str | None = None,
    allow_secret: bool = False,
    commit: bool | None = None,
) -> Written:

    why = ChangeReason.require(reason) if reason else None
    with editing(workspace, id, commit, why, version) as (change, memory):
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
        checked_changes(workspace, memory, {name: value for name, value in altered.items() if name not in RELATIONS})
        for relation in altered.keys() & set(RELATIONS):
            for name in set(altered[relation]) - set(old.fields.get(relation, ())):
                if any(name in namespace.catalog.by_id for namespace in workspace.namespaces.values()):
                    _link_target(workspace, memory, relation, name)
        stamp = _stamp(workspace, memory, why, altered.get("content")) if altered.keys() & set(_SUBSTANCE) else {}
        stamp |= {"allow_secret": True} if allow_secret else {}
        change.replace(memory, rewrite(data, stamp) if stamp else data)
        edited = reread(workspace, change, memory.path)
        change.describe("Edit", edited)
        return Written(outcome="updated", memory=edited, receipt=change.receipt)


def forget(workspace: Workspace, id: str | Memory, *, commit: bool | None = None) -> Written:
    with editing(workspace, id, commit) as (change, memory):
        change.remove(memory)
        change.describe("Forget", memory)
        return Written(outcome="forgotten", memory=memory, receipt=change.receipt)


def link(
    workspace: Workspace,
    a: str | Memory,
    relation: str,
    b: str | Memory,
    *,
    remove: bool = False,
    commit: bool | None = None,
) -> Written:
    if relation not in RELATIONS:
        raise InvalidInputError(f"unknown relation {relation!r}; choose from {', '.join(RELATIONS)}")
    with editing(workspace, a, commit) as (change, memory):
        links: list[str] = getattr(memory, relation)
        if remove:
            target = b if isinstance(b, str) and b in links else workspace.find(b).id
            return revise(workspace, change, memory, "Unlink", {relation: [name for name in links if name != target]})
        other = workspace.find(b)
        written = revise(workspace, change, memory, "Link", {relation: list(dict.fromkeys([*links, other.id]))})
        if not other.has_id and other.namespace == memory.namespace_id:
            # An id that comes from the path would not survive a rename.
            bare = workspace.memory(other)
            change.replace(bare, change.read(bare))
        return written


def set_state(
    workspace: Workspace, id: str | Memory, verb: str, changes: Mapping[str, Any], commit: bool | None
) -> Written:
    """A pin or a status holds whatever the text has become, so a `Memory` may have changed since it was read."""
    with editing(workspace, id.id if isinstance(id, Memory) else id, commit) as (change, memory):
        return revise(workspace, change, memory, verb, changes)


def claim(workspace: Workspace, id: str | Memory, everywhere: bool, commit: bool | None) -> Written:
    if not everywhere and workspace.home.name != REPO:
        raise no_folder()
    with editing(workspace, id, commit) as (change, memory):
        if memory.namespace_id != GLOBAL:
            raise InvalidInputError(f"{memory.id} is the project's memory; only a personal one can be claimed")
        place = EVERYWHERE if everywhere else main_folder(workspace.home.top)
        written = revise(workspace, change, memory, "Claim", {"metadata": memory.metadata | {RECALLED_IN: place}})
        workspace.here.recalls(workspace.find(written.memory))  # Recognised before the project can move.
        return written


def update_from(workspace: Workspace, edited: Memory, commit: bool | None) -> Written:

    with editing(workspace, edited, commit) as (change, memory):
        changes = {name: value for name, value in stored_fields(edited).items() if name not in in_role("bookkeeping")}
        if edited.status == memory.status:
            del changes["status"]  # It may be derived from another memory's link.
        return revise(workspace, change, memory, "Update", changes)


def revise(
    workspace: Workspace,
    change: Change,
    memory: Memory,
    verb: str,
    changes: Mapping[str, Any],
    reason: str | None = None,
) -> Written:
    """Check and write new values for some fields, dating a memory that is confirmed or changes in substance."""
    stated = {"status": workspace.find(memory).status}
    changes = {name: value for name, value in changes.items() if value != stated.get(name, getattr(memory, name))}
    changes = checked_changes(workspace, memory, changes) if changes else {}
    if (reason and not changes) or changes.keys() & set(_SUBSTANCE):
        changes |= _stamp(workspace, memory, reason, changes.get("content"))
    if not change.update(memory, changes):
        return Written(outcome="unchanged", memory=memory, receipt=change.receipt)
    revised = reread(workspace, change, memory.path)
    change.describe(verb, revised)
    return Written(outcome="updated", memory=revised, receipt=change.receipt)


def _stamp(workspace: Workspace, memory: Memory, reason: str | None, content: str | None) -> dict[str, Any]:
    """History tells a repeated reason from the old one by the date beside it, so the two never share one.

    Otherwise git dates an edit of part of a text, so that another branch can edit another part.
    """

    stamp: dict[str, Any] = {"change_reason": reason and str(reason)}
    is_partial = content and any(map(str.strip, set(content.split("\n")) & set(memory.content.split("\n"))))
    is_repeated = reason and reason == memory.change_reason
    if is_repeated or not (is_partial and was_committed(workspace.namespaces[memory.namespace_id], memory)):
        stamp["updated_at"] = now() if now() > memory.updated_at else datetime.now(UTC)
    return stamp


def checked_changes(workspace: Workspace, memory: Memory, changes: Mapping[str, Any]) -> dict[str, Any]:
    """The changes in the form in which they are stored, or an error that names what is wrong with the result."""
    checked = dict(changes)
    if "type" in changes:
        checked["type"] = workspace.settings.types.require(changes["type"])
    result = structs.replace(memory, **checked)
    is_new = memory.path is None
    if "content" in changes and not result.content.strip():
        raise InvalidInputError("the text is empty; to remove a memory, forget it")
    if result.severity not in (None, "error", "warning"):
        raise InvalidInputError(f"unknown severity {result.severity!r}; choose from error, warning")
    if result.structured_data and (is_new or changes.keys() & {"type", "structured_data"}):
        from kb.model.typed import check_data

        check_data(result.type, result.structured_data)
    for key, fault in pattern_faults(result).items():
        if is_new or key in changes:
            raise InvalidInputError(fault)
    for relation in changes.keys() & set(RELATIONS):
        present = () if is_new else getattr(memory, relation)
        checked[relation] = [
            name if name in present else _link_target(workspace, result, relation, name) for name in changes[relation]
        ]
    return checked


def _link_target(workspace: Workspace, memory: Memory, relation: str, reference: str) -> str:
    target = workspace.find(reference)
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
        pending += [e for ns in workspace.namespaces.values() for name in names for e in ns.catalog.by_id.get(name, ())]
    return target.id
