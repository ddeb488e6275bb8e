"""Deciding what an import adds to the store, and then adding it."""

import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from msgspec import structs

from indexer.watch.scan import is_hidden, is_markdown
from kb.config.discovery import no_folder
from kb.dedup.compare import Relation, compare, verbatim
from kb.dedup.matching import CONFLICT, DUPLICATE, Match, copies_of, matches_of
from kb.dedup.merged_fields import merged_fields
from kb.errors import InvalidInputError
from kb.exchange.importers.imported import Imported, Item
from kb.exchange.importers.reading import UNDATED, Destination, Skipped
from kb.exchange.importers.recognise import read
from kb.exchange.importers.registry import FORMATS
from kb.exchange.reimporting import EarlierImports, has_headings_of
from kb.exchange.rule_order import renumbered
from kb.model.header_values import field_name
from kb.model.locality import ORIGIN_KEY, stated_project
from kb.model.memory import RELATIONS, Memory
from kb.model.titles import HEADINGS_KEY, LINE_KEY, titled
from kb.notices import notify
from kb.store.change import Change
from kb.store.format.writer import render
from kb.store.namespace import REPO
from kb.text.secrets import find_secrets, redacted
from kb.workspace import Workspace
from kb.write.saving import absorb
from kb.write.transactions import batch, reread, writing

_MOST_NOTICES = 50
_MOST_CONFLICTS = 10
_IMPORTED = "already imported"
_FORGOTTEN = "forgotten since it was imported; --forgotten brings it back"


@dataclass
class Step:
    """One memory of the source."""

    memory: Memory
    copies: list[Memory] = field(default_factory=list)
    """Its repetitions in the same import."""
    refusal: str | None = None
    holder: Memory | None = None
    """The stored memory that says it already."""
    mending: dict[str, Any] = field(default_factory=dict)
    """What the holder gains."""
    is_mendable: bool = False
    """Whether the holder is its copy, in a file without problems."""
    paraphrase: Match | None = None

    @property
    def is_new(self) -> bool:
        return not (self.refusal or self.holder)

    @property
    def items(self) -> list[Memory]:
        return [self.memory, *self.copies]

    @property
    def kept(self) -> Memory | None:
        """The memory that says it once the import is done."""
        return self.holder or (None if self.refusal else self.memory)


def import_(
    workspace: Workspace,
    path: str | Path | None = None,
    *,
    format: str | None = None,
    scope: str | None = None,
    repo: str | None = None,
    dry_run: bool = False,
    allow_secret: bool = False,
    forgotten: bool = False,
    commit: bool | None = None,
) -> Imported:
    workspace.catch_up(patient=True)
    if path is None and workspace.home.name != REPO:
        raise no_folder()
    into = Destination(
        workspace.home.top,
        workspace.folder,
        workspace.settings.types,
        repo,
        scope and workspace.scope(scope),
        workspace.home.name == REPO,
    )
    source = into.root if path is None else Path(os.path.abspath(path))
    reading = read(source, into, format)
    scopes = sorted({memory.namespace_id for memory in reading.memories}, reverse=True)
    if not set(scopes) <= workspace.namespaces.keys():
        raise no_folder()

    names_sources = any(FORMATS[name].names_sources for name in reading.files)
    from_outside = not (names_sources or source.resolve().is_relative_to(into.root))
    result = Imported(dry_run=dry_run, files=reading.files)
    subject = "the project's rules and decisions" if source == into.root else redacted(source.name, "") or "memories"
    with batch(workspace, f"Import {subject}", commit=commit):
        changes = {}
        # The locks come first, so that two imports at once cannot both find a rule new.
        for name in () if dry_run else scopes:
            with writing(workspace, name, commit) as change:
                changes[name] = change
        # Whoever asks for the project's scope means to share what they may have as their own already.
        earlier = EarlierImports(
            {REPO: workspace.home} if scope == REPO else workspace.namespaces, reading, workspace.home.state_folder
        )
        is_backup = "jsonl" in reading.files  # kb's own export, whose purpose is to bring things back.
        steps = _plan_import(workspace, reading.memories, earlier, allow_secret, forgotten or is_backup)
        _relink(workspace, steps, keep_unknown=is_backup)
        for name, change in changes.items():
            if own := [step for step in steps if step.memory.namespace_id == name and not step.refusal]:
                _write_import(workspace, change, own, from_outside)
                result.commits[name] = change.receipt
                earlier.remember([step.memory for step in own if not step.holder])
    for entry in workspace.entries():  # Recognised before the project can move.
        workspace.here.recalls(entry)
    result.items = [*_items_of(steps, source.name), *(_skipped(skipped, source.name) for skipped in reading.skipped)]
    for notice in reading.notices[:_MOST_NOTICES]:
        notify(redacted(f"{notice.source}: {notice.message}", "a header that holds a secret is malformed"))
    if len(reading.notices) > _MOST_NOTICES:
        notify(f"and {len(reading.notices) - _MOST_NOTICES:,} more such warnings")
    return result


def _plan_import(
    workspace: Workspace, memories: list[Memory], earlier: EarlierImports, allow_secret: bool, forgotten: bool
) -> list[Step]:
    """Reads only, so a dry run reports what a real one does. The same source always gives the same steps."""
    steps = _gather(memories)
    reworded: set[str] = set()
    conflicts = []
    has_memories = bool(workspace.entries())
    for step in steps:
        step.refusal = step.refusal or _refusal(step.memory, allow_secret)
        if step.is_new:
            _find_copy(workspace, step, earlier)
    for step in steps:
        memory = step.memory
        if step.is_new:
            _find_holder(workspace, step, earlier)
        if step.is_new and not forgotten and any(map(earlier.was_forgotten, step.items)):
            step.refusal = _FORGOTTEN
        if not (step.is_new and has_memories):
            continue
        matches = matches_of(workspace, structs.replace(memory, path=None), similar=False)
        conflicts += [(memory, match.memory) for match in matches if match.relation == CONFLICT]
        duplicates = (match for match in matches if match.relation == DUPLICATE)
        duplicate = next((match for match in duplicates if has_headings_of(match.memory, memory)), None)
        if duplicate and memory.content.strip() in duplicate.memory.also_said:
            step.holder, step.refusal = duplicate.memory, "already in kb"
        elif duplicate and _is_statement(memory) and duplicate.memory.id not in reworded:
            step.holder, step.paraphrase = duplicate.memory, duplicate
            reworded.add(duplicate.memory.id)
    _keep_order(steps)
    for new, old in conflicts[:_MOST_CONFLICTS]:
        notify(f"{new.id} may contradict {old.id} ({old.path}); both are kept, and `kb dedup` shows such pairs")
    return steps


def _keep_order(steps: list[Step]) -> None:
    """Number each file's rules among the copies that it has already."""
    by_file: dict[tuple[str, str | None], list[Step]] = defaultdict(list)
    holders = set()
    for step in steps:
        if LINE_KEY not in step.memory.metadata or not _is_statement(step.memory) or step.paraphrase:
            continue
        holder, file = step.holder, step.memory.source_file
        is_own = holder and file in (holder.source_file, holder.metadata.get(ORIGIN_KEY)) and holder.id not in holders
        if step.is_new or (is_own and step.refusal in (None, _IMPORTED)):
            holders.add(holder and holder.id)
            by_file[step.memory.namespace_id, file].append(step)
    for own in by_file.values():
        given = [step.holder and step.holder.metadata.get(LINE_KEY) for step in own]
        stored = [number if isinstance(number, int | float) and number > 0 else None for number in given]
        numbers = renumbered([step.memory.metadata[LINE_KEY] for step in own], stored)
        for step, before, number in zip(own, stored, numbers, strict=True):
            step.memory.metadata[LINE_KEY] = number
            if step.holder and number != before and step.is_mendable:
                step.mending["metadata"] = step.mending.get("metadata", step.holder.metadata) | {LINE_KEY: number}
                step.refusal = None


def _find_copy(workspace: Workspace, step: Step, earlier: EarlierImports) -> None:
    """By its id."""
    for memory in step.items:
        if entry := earlier.copy_of(memory):
            step.holder = workspace.memory(entry)
            is_same = verbatim(memory.content) in map(verbatim, (step.holder.content, *step.holder.also_said))
            is_same |= LINE_KEY in memory.metadata and memory.content.split() == step.holder.content.split()
            step.refusal = _IMPORTED if is_same else "differs from kb's copy, which is kept"
            if entry.namespace != memory.namespace_id:
                step.refusal = f"already imported into the {entry.namespace} scope"
            elif not entry.problems:
                step.is_mendable = True
                step.mending = earlier.mending(entry, step.holder, step.memory, is_same)
                step.refusal = None if step.mending else step.refusal
            return


def _find_holder(workspace: Workspace, step: Step, earlier: EarlierImports) -> None:
    """By its words."""
    memory = step.memory
    if _is_statement(memory) and (found := earlier.differently_cut(memory)):
        entry, is_whole = found
        step.holder = workspace.memory(entry)
        if is_whole and not entry.problems:
            step.is_mendable = True
            step.mending = earlier.mending(entry, step.holder, memory, True, recut=True)
        step.refusal = None if step.mending else _IMPORTED
        return
    for entry in copies_of(
        workspace, memory, workspace.select(scope=memory.namespace_id, retired=True, other_projects=True)
    ):
        if entry.recalled_in == stated_project(memory.metadata) and _repeats(stored := workspace.memory(entry), memory):
            step.holder, step.refusal = stored, "already in kb"
            return


def _relink(workspace: Workspace, steps: list[Step], keep_unknown: bool) -> None:
    """Point each link at the memory that ends up holding its target. A project's file never names a global one."""
    targets: dict[str, Memory | None] = {}
    for step in steps:
        for memory in step.items:
            targets.setdefault(memory.id, step.kept)

    def leads_to(memory: Memory, name: str) -> str | None:
        if name not in targets:
            is_stored = name in workspace.namespaces[memory.namespace_id].catalog.by_id
            return name if keep_unknown or is_stored else None
        target = targets[name]
        if target is None or (memory.namespace_id == REPO and target.namespace_id != REPO):
            return None
        return None if target.id == memory.id != name else target.id

    for step in steps:
        for relation in RELATIONS:
            links = (leads_to(step.memory, name) for name in getattr(step.memory, relation))
            setattr(step.memory, relation, list(dict.fromkeys(filter(None, links))))


def _write_import(workspace: Workspace, change: Change, steps: list[Step], from_outside: bool) -> None:
    change.preserve(step.holder for step in steps if step.holder)
    for step in steps:
        if step.holder is None:
            folders = [change.namespace.root / name for name in PurePosixPath(step.memory.path or "").parents]
            if any(folder.is_symlink() or folder.is_file() for folder in folders):
                step.memory.path = None
            memory = structs.replace(step.memory)
            if from_outside and memory.source_file:
                memory.metadata, memory.source_file = memory.metadata | {ORIGIN_KEY: memory.source_file}, None
            change.create(memory, _file_of(memory))
            change.describe("Add", step.memory)
            continue
        holder = reread(workspace, change, step.holder.path)
        if step.paraphrase:
            other = structs.replace(step.memory, path=None)
            absorb(workspace, change, holder, other, step.paraphrase.is_less_precise, holder.updated_at)
        else:
            change.update(holder, step.mending)
            change.describe("Update", holder)
    workspace.catch_up(patient=True)  # The first global memory starts a repository, which the commit has to know of.


def _items_of(steps: list[Step], source: str) -> Iterator[Item]:
    for step in steps:
        kept = step.kept
        for memory in step.items:
            is_stored = step.holder is not None and step.holder.id == memory.id and not step.mending
            reason = step.refusal or (_IMPORTED if is_stored else None)
            yield Item(
                outcome="skipped" if reason else "created" if kept is memory else "merged",
                source=redacted(memory.source_file or source, "") or source,
                reason=reason,
                id=kept.id if kept else None,
                type=str(kept.type) if kept else None,
                scope=kept.namespace_id if kept else None,
                text=redacted(memory.headline, "") or redacted(memory.context or "", "") or "(not shown)",
                recalled_in=None if reason else stated_project(memory.metadata),
            )


def _skipped(skipped: Skipped, source: str) -> Item:
    text = skipped.text and (redacted(skipped.text, "(not shown: it holds a secret)"))
    return Item(
        "skipped", redacted(skipped.source, "") or source, redacted(skipped.reason, "cannot be read"), text=text
    )


def _gather(memories: list[Memory]) -> list[Step]:
    """A rule that several files state under the same headings becomes one memory."""
    steps: list[Step] = []
    by_id: dict[str, Step] = {}
    by_text: dict[object, list[Step]] = defaultdict(list)
    for memory in memories:
        traits = (memory.type, memory.namespace_id, memory.status, memory.pinned, memory.context, *memory.paths)
        alike = by_text[verbatim(memory.content), traits] if _is_statement(memory) else []
        first = by_id.get(memory.id) or next((step for step in alike[-20:] if _repeats(step.memory, memory)), None)
        if first and verbatim(first.memory.content) != verbatim(memory.content):
            steps.append(Step(memory, refusal="has the id of an earlier item"))
        elif first:
            first.copies.append(memory)
            for name, value in merged_fields(first.memory, memory, False).items():
                setattr(first.memory, name, value)
        else:
            by_id[memory.id] = Step(memory)
            steps.append(by_id[memory.id])
            alike.append(by_id[memory.id])
    return steps


def _is_statement(memory: Memory) -> bool:
    """A note or an exported memory has a file of its own, and stays one."""
    return memory.path is None


def _repeats(old: Memory, new: Memory) -> bool:
    """The same words, with the same scope and subject."""
    if not has_headings_of(old, new):
        return False
    if HEADINGS_KEY in new.metadata:
        metadata = new.metadata | {HEADINGS_KEY: old.metadata[HEADINGS_KEY]}
        new = structs.replace(new, title=old.title, context=old.context, metadata=metadata)
    return compare(old, new, cosine=0).relation is Relation.DUPLICATE


def _file_of(memory: Memory) -> bytes:
    undated: dict[str, Any] = {name: None for name in ("created_at", "updated_at") if getattr(memory, name) == UNDATED}
    return render(structs.replace(memory, **undated))


def _refusal(memory: Memory, allow_secret: bool) -> str | None:
    """Why it cannot be stored. What only needs tidying is tidied."""
    parts = (memory.path or "").split("/")
    is_fit = all(part and part.isprintable() and not is_hidden(part) and len(part.encode()) < 200 for part in parts)
    if memory.path and not (is_fit and is_markdown(memory.path) and not find_secrets(memory.path)):
        memory.path = None
    if isinstance(memory.extra.get("title"), str):
        memory.title = memory.extra.pop("title")
    # One of kb's own keys is among the extra ones when its value could not be read.
    memory.metadata = memory.metadata | {key: memory.extra.pop(key) for key in list(memory.extra) if field_name(key)}
    if not (memory.content.strip() or memory.path):
        return "empty"
    try:
        text = _file_of(memory).decode()
    except InvalidInputError as error:
        return f"cannot be stored: {error}"
    texts = (memory.content, text, titled(memory.title or memory.implied_title, memory.content))
    secrets = [] if memory.allow_secret else next(filter(None, map(find_secrets, texts)), [])
    if secrets and not allow_secret:
        return f"holds a secret ({secrets[0].kind}); remove it, or pass --allow-secret"
    memory.allow_secret = memory.allow_secret or bool(secrets)
    return None
