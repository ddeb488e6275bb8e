"""Deciding what an import adds to the store, and then adding it."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from msgspec import structs

from indexer.watch.scan import is_hidden, is_markdown
from kb.base.curating import Curating
from kb.base.matching import CONFLICT, DUPLICATE, Match
from kb.errors import InvalidInputError
from kb.exchange.importers.report import Item
from kb.model.locality import ORIGIN_KEY
from kb.model.memory import RELATIONS, Memory
from kb.model.times import now
from kb.model.titles import HEADINGS_KEY, is_heading_path
from kb.notices import notify
from kb.store.fields import field_name
from kb.store.namespace import REPO

if TYPE_CHECKING:
    from kb.store.change import Change

_MOST_CONFLICTS = 10
_LONGEST_CONTEXT = 1000
"""A rule whose headings add up to more takes in no further copies."""


@dataclass
class Step:
    """One memory of the source. With neither `refusal` nor `holder`, it is new."""

    memory: Memory
    copies: list[Memory] = field(default_factory=list)
    """Its repetitions in the same import."""
    refusal: str | None = None
    holder: Memory | None = None
    """The stored memory that says it already."""
    wider_context: str | None = None
    paraphrase: Match | None = None

    @property
    def kept(self) -> Memory | None:
        """The memory that says it once the import is done."""
        return self.holder or (None if self.refusal else self.memory)


class Importing(Curating):
    def _plan_import(self, memories: list[Memory], allow_secret: bool) -> list[Step]:
        """Reads only, so a dry run reports what a real one does. The same source always gives the same steps."""
        steps = _gather(memories)
        reworded: set[str] = set()
        conflicts = []
        has_memories = bool(self._entries())
        for step in steps:
            memory = step.memory
            step.refusal = step.refusal or _refusal(memory, allow_secret)
            if not step.refusal:
                self._find_holder(step)
            if step.refusal or step.holder or not has_memories:
                continue
            matches = self._matches(structs.replace(memory, path=None), similar=False)
            conflicts += [(memory, match.memory) for match in matches if match.relation == CONFLICT]
            duplicate = next((match for match in matches if match.relation == DUPLICATE), None)
            if duplicate and memory.content.strip() in duplicate.memory.also_said:
                step.holder, step.refusal = duplicate.memory, "already in kb"
            elif duplicate and _is_statement(memory) and duplicate.memory.id not in reworded:
                step.holder, step.paraphrase = duplicate.memory, duplicate
                reworded.add(duplicate.memory.id)
        for new, old in conflicts[:_MOST_CONFLICTS]:
            notify(f"{new.id} may contradict {old.id} ({old.path}); both are kept, and `kb dedup` shows such pairs")
        return steps

    def _find_holder(self, step: Step) -> None:
        from kb.curate.compare import verbatim

        memory = step.memory
        for namespace in self._namespaces.values():
            for entry in namespace.catalog.by_id.get(memory.id, ()):
                step.holder = self._memory(entry)
                is_same = verbatim(memory.content) in map(verbatim, (step.holder.content, *step.holder.also_said))
                step.refusal = "already imported" if is_same else "differs from kb's copy, which is kept"
                if namespace.name != memory.namespace_id:
                    step.refusal = f"already imported into the {namespace.name} scope"
                elif step.copies and is_same and _headings(step.holder.context) < _headings(memory.context):
                    step.refusal, step.wider_context = None, memory.context
                return
        for entry in self._copies(memory, self._filter(scope=memory.namespace_id, retired=True)):
            stored = self._memory(entry)
            if _repeats(stored, memory):
                step.holder = stored
                wider = _joined(stored.context, memory.context)
                # A context that a person wrote is a reason, not a heading.
                is_imported = stored.source_file or ORIGIN_KEY in stored.metadata
                has_reason = stored.context and not is_heading_path(stored.context, stored.metadata)
                if is_imported and not has_reason and wider != stored.context and not entry.problems:
                    step.wider_context = wider
                else:
                    step.refusal = "already in kb"
                return

    def _relink(self, steps: list[Step], keep_unknown: bool) -> None:
        """Point each link at the memory that ends up holding its target. A project's file never names a global one."""
        targets: dict[str, Memory | None] = {}
        for step in steps:
            for memory in (step.memory, *step.copies):
                targets.setdefault(memory.id, step.kept)

        def leads_to(memory: Memory, name: str) -> str | None:
            if name not in targets:
                is_stored = name in self._namespaces[memory.namespace_id].catalog.by_id
                return name if keep_unknown or is_stored else None
            target = targets[name]
            if target is None or (memory.namespace_id == REPO and target.namespace_id != REPO):
                return None
            return None if target.id == memory.id != name else target.id

        for step in steps:
            for relation in RELATIONS:
                links = (leads_to(step.memory, name) for name in getattr(step.memory, relation))
                setattr(step.memory, relation, list(dict.fromkeys(filter(None, links))))

    def _write_import(self, change: "Change", steps: list[Step], from_outside: bool) -> None:
        change.preserve(step.holder for step in steps if step.holder)
        for step in steps:
            if step.holder is None:
                folders = [change.namespace.root / name for name in PurePosixPath(step.memory.path or "").parents]
                if any(folder.is_symlink() or folder.is_file() for folder in folders):
                    step.memory.path = None
                memory = structs.replace(step.memory)
                if from_outside and memory.source_file:
                    memory.metadata, memory.source_file = memory.metadata | {ORIGIN_KEY: memory.source_file}, None
                change.create(memory)
                change.describe("Add", step.memory)
                continue
            holder = self._reread(change, step.holder.path)
            if step.paraphrase:
                other = structs.replace(step.memory, path=None)
                self._absorb(change, holder, other, step.paraphrase.is_less_precise, max(now(), holder.updated_at))
            else:
                wider = _joined(holder.context, step.wider_context)
                is_first = not holder.context and any(HEADINGS_KEY in m.metadata for m in (step.memory, *step.copies))
                marked = {"metadata": holder.metadata | {HEADINGS_KEY: wider}} if is_first else {}
                change.update(holder, {"context": wider, **marked})
                change.describe("Merge into", holder)
        self._catch_up(patient=True)  # The first global memory starts a repository, which the commit has to know of.


def items_of(steps: list[Step], source: str, safe: Callable[[str], str | None]) -> Iterator[Item]:
    for step in steps:
        kept = step.kept
        for memory in (step.memory, *step.copies):
            is_stored = step.holder is not None and step.holder.id == memory.id
            reason = step.refusal or ("already imported" if is_stored else None)
            yield Item(
                outcome="skipped" if reason else "created" if kept is memory else "merged",
                source=safe(memory.source_file or source) or source,
                reason=reason,
                id=kept.id if kept else None,
                type=str(kept.type) if kept else None,
                scope=kept.namespace_id if kept else None,
                text=safe(memory.headline) or safe(memory.context or "") or "(not shown)",
            )


def _gather(memories: list[Memory]) -> list[Step]:
    """A rule that several files state becomes one memory, with all of their headings."""
    from kb.curate.compare import verbatim
    from kb.curate.merging import merged_fields

    steps: list[Step] = []
    by_id: dict[str, Step] = {}
    by_text: dict[object, list[Step]] = defaultdict(list)
    for memory in memories:
        traits = (memory.type, memory.namespace_id, memory.status, memory.pinned, *memory.paths)
        alike = by_text[verbatim(memory.content), traits] if _is_statement(memory) else []
        with_room = (step for step in alike[-20:] if len(step.memory.context or "") < _LONGEST_CONTEXT)
        first = by_id.get(memory.id) or next((step for step in with_room if _repeats(step.memory, memory)), None)
        if first and verbatim(first.memory.content) != verbatim(memory.content):
            steps.append(Step(memory, refusal="has the id of an earlier item"))
        elif first:
            first.copies.append(memory)
            first.memory.context = _joined(first.memory.context, memory.context)
            for name, value in merged_fields(first.memory, structs.replace(memory, context=None), False).items():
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
    """The same words and the same scope, under whatever heading."""
    from kb.curate.compare import Relation, compare

    metadata = {key: value for key, value in new.metadata.items() if key != HEADINGS_KEY}
    title = old.title or old.implied_title if HEADINGS_KEY in old.metadata.keys() & new.metadata.keys() else None
    bare = structs.replace(new, title=title or new.title or new.implied_title, context=None, metadata=metadata)
    return compare(old, bare, cosine=0).relation is Relation.DUPLICATE


def _headings(context: str | None) -> set[str]:
    return set(context.split("; ")) if context else set()


def _joined(context: str | None, other: str | None) -> str | None:
    parts = [part for text in (context, other) if text for part in text.split("; ")]
    return "; ".join(dict.fromkeys(parts)) if context and other else context or other


def _refusal(memory: Memory, allow_secret: bool) -> str | None:
    """Why it cannot be stored. What only needs tidying is tidied."""
    from kb.curate.secrets import find_secrets
    from kb.store.writer import render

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
        text = render(memory).decode()
    except InvalidInputError as error:
        return f"cannot be stored: {error}"
    secrets = [] if memory.allow_secret else find_secrets(memory.content) or find_secrets(text)
    if secrets and not allow_secret:
        return f"holds a secret ({secrets[0].kind}); remove it, or pass --allow-secret"
    memory.allow_secret = memory.allow_secret or bool(secrets)
    return None
