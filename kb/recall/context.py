"""Context for agents, and the record of its use."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from msgspec import Struct

from kb.errors import KbError
from kb.model.arguments import as_list
from kb.model.memory import Memory
from kb.model.types import RULE_TYPES
from kb.notices import notify
from kb.recall import block
from kb.recall.block import Item
from kb.recall.by_task import for_task
from kb.recall.candidates import Candidate, best_first, for_brief
from kb.recall.file_references import missing_files
from kb.recall.packing import Packer, allowance
from kb.recall.repeats import Likeness
from kb.recall.search import clean_query, passage_of
from kb.recall.situation import LONGEST_ACTION, Situation, agent_named, in_project, look_back, named_by, take_note
from kb.recall.task import BUDGETS, Task, read_task
from kb.recall.triggers import for_action
from kb.store.catalog import folded, link_name
from kb.store.entry import Entry
from kb.store.namespace import REPO
from kb.store.withholding import holds_secret, notify_withheld
from kb.workspace import Workspace

BRIEF_BUDGET = 2000
_NEAR_MISSES = 8
_MOST_NOTICES = 5
_MOST_EARLIER = 50
"""Of the memories that the conversation has, this many are checked for a conflict with a new one."""


class Context(Struct):
    text: str
    """Empty when nothing fits the task."""
    tokens: int
    memories: list[Memory]
    omitted: int
    """Relevant memories for which there was no room."""
    budget: int
    intent: str
    complexity: str
    explanation: list[dict[str, Any]] | None = None
    references: list[str] = []
    """What `delivered` takes for each memory: its id or, where a copied file shares that, its path."""


def context(
    workspace: Workspace,
    task: str | None = None,
    *,
    budget: int | None = None,
    window: int | None = None,
    paths: str | Sequence[str] | None = None,
    scope: str | None = None,
    conversation: str | None = None,
    record: bool = True,
    explain: bool = False,
    as_of: str | None = None,
    written: str = "",
    command: str = "",
    error: str = "",
    agent: str | None = None,
) -> Context:
    read = Task((), "none", "moderate") if task is None else read_task(clean_query(task))
    if read.queries and not as_of:
        workspace.upkeep.encode_ahead(read.queries[0])
    workspace.catch_up()
    if as_of:
        workspace, conversation, record = workspace.as_of(as_of), None, False
    named = named_by(workspace, read)
    files = [*as_list(paths), *named]
    situation = Situation(
        read,
        task is None and not (files or written or command or error),
        tuple(dict.fromkeys((*in_project(workspace, as_list(paths)), *named))),
        written[:LONGEST_ACTION],
        command[:LONGEST_ACTION],
        error[-LONGEST_ACTION:],
        agent_named(agent),
        *look_back(workspace, conversation, read),
    )
    if conversation and not explain:
        take_note(workspace, conversation, situation)
    default = BRIEF_BUDGET if task is None or (files and not read.queries) else BUDGETS[read.complexity]
    allowed = allowance(default, budget, window)
    accept = workspace.select(scope=scope, without=workspace.muted())
    earlier = _already_given(workspace, conversation) if conversation else set()

    if situation.is_opening:
        workspace.here.report_homeless()
        groups, eligible = for_brief(workspace, accept)
        candidates = [candidate for group in groups for candidate in group]
    else:
        candidates = for_task(workspace, situation, accept, explain) if read.queries and allowed.budget else []
        candidates = _joined(candidates, for_action(workspace, situation, accept))
        groups = [_rules_first(candidates)]
        eligible = len(groups[0])
    had = {c.entry for group in groups for c in group if earlier and workspace.reference(c.entry) in earlier}
    eligible -= len(had)

    packer = Packer(allowed, eligible)
    likeness = Likeness(
        [c.entry for group in groups for c in group], workspace.memory, workspace.upkeep.engine if task else None
    )
    withheld: list[Entry] = []
    for group in groups:
        packer.add(_items(workspace, group, read, had, likeness, packer, withheld))
    for entry in withheld[:_MOST_NOTICES]:
        notify_withheld(entry)
    items = packer.items
    omitted = max(0, eligible - len(items) - len(likeness.copies) - len(withheld))
    text = block.assemble(items, omitted, packer.dense) if items else ""
    memories = [item.memory for item in items]
    given = [likeness.entry(memory) for memory in memories]
    context = Context(text, block.tokens(text), memories, omitted, allowed.budget, read.intent, read.complexity)
    context.references = [workspace.reference(entry) for entry in given]
    if record and memories:
        delivered(workspace, context.references, conversation)
    if explain:
        context.explanation = _explained(workspace, candidates, set(given), had, likeness)
    return context


def delivered(workspace: Workspace, ids: Sequence[str], conversation: str | None = None) -> None:
    if not workspace.upkeep.loaded:
        workspace.catch_up()
    for namespace in workspace.namespaces.values():
        catalog, root = namespace.catalog, f"{namespace.root.as_posix()}/"
        by_path = {name: catalog.by_path.get(name.removeprefix(root)) for name in as_list(ids)}
        if own := {name: e.id if e else name for name, e in by_path.items() if e or name in catalog.by_id}:
            try:
                namespace.usage.record(own, conversation)
            except KbError as error:  # The agent still needs its context.
                notify(str(error))


def compacted(workspace: Workspace, conversation: str) -> None:
    for namespace in workspace.namespaces.values():
        namespace.usage.compacted(conversation)


def _already_given(workspace: Workspace, conversation: str) -> set[str]:
    try:
        return {id for namespace in workspace.namespaces.values() for id in namespace.usage.delivered(conversation)}
    except KbError:
        return set()


def _items(
    workspace: Workspace,
    group: Iterable[Candidate],
    task: Task,
    had: set[Entry],
    likeness: Likeness,
    packer: Packer,
    withheld: list[Entry],
) -> Iterator[Item]:
    """Made one by one, since the packer stops asking once it is full."""
    earlier = [likeness.memory(entry) for entry in islice(had, _MOST_EARLIER)]
    for candidate in group:
        entry = candidate.entry
        if entry in had:
            continue
        if holds_secret(entry):
            withheld.append(entry)
            continue
        memory = likeness.memory(entry)
        packed = [item.memory for item in packer.items]
        if likeness.is_copy(entry, packed):
            continue
        item = Item(memory)
        if candidate.match and len(memory.content) > block.LONG:
            from indexer.index.terms import highlights

            passage = passage_of(workspace, candidate.match, memory)
            # Each passage is indexed under the summary, which alone may have matched.
            if not memory.summary or any(highlights(query, passage) for query in task.queries):
                item.passage = passage
        if opposed := _opponents(workspace, entry):
            item.cautions.append(f"Contradicts: {', '.join(opposed[:5])}")
        if doubted := [id for id in likeness.conflicts(entry, [*packed, *earlier]) if id not in opposed]:
            item.cautions.append(f"May contradict: {', '.join(doubted[:5])}")
        if entry.namespace == REPO and workspace.clock is None and (gone := missing_files(memory, workspace.home.top)):
            item.cautions.append(f"Needs a check: {', '.join(gone[:3])} no longer exists")
        yield item


def _opponents(workspace: Workspace, entry: Entry) -> list[str]:
    """The live memories that are linked to this one as contradicting it, from either side."""
    active = workspace.select()
    catalogs = [namespace.catalog for namespace in workspace.namespaces.values()]
    names = {folded(entry.path), link_name(entry.path)}
    others = [
        other
        for catalog in catalogs
        for other in list(catalog.contradicting)
        if entry.id in other.contradicts or not names.isdisjoint(map(folded, other.contradicts))
    ]
    others += [other for name in entry.contradicts for catalog in catalogs for other in catalog.named(name)]
    return sorted({other.id for other in others if other is not entry and active(other)})


def _explained(
    workspace: Workspace, candidates: list[Candidate], given: set[Entry], had: set[Entry], likeness: Likeness
) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = []
    misses = 0
    for candidate in sorted(best_first(candidates), key=lambda c: (c.entry not in given, not c.eligible)):
        entry, match, why = candidate.entry, candidate.match, candidate.why
        if candidate.eligible and entry not in given:
            why = "the conversation has it already" if entry in had else "there was no room in the budget"
            why = f"it is a near-copy of {likeness.copies[entry]}" if entry in likeness.copies else why
        misses += not candidate.eligible
        if misses > _NEAR_MISSES or len(rows) > len(given) + 50:
            break
        title = likeness.memory(entry).headline[:200]
        if holds_secret(entry):
            title, why = "(withheld)", "it appears to hold a secret"
        parts = (match.parts if match else {}) | candidate.added
        rows.append(
            {
                "id": entry.id,
                "type": entry.type,
                "title": title,
                "included": entry in given,
                "why": why,
                "score": round(candidate.score, 4),
                "parts": {name: round(v, 4) for name, v in parts.items()},
            }
        )
    return rows


def _joined(by_task: list[Candidate], by_file: list[Candidate]) -> list[Candidate]:
    """A memory that both name keeps its relevance, and is eligible whatever that is."""
    found = {candidate.entry: candidate for candidate in by_task}
    for candidate in by_file:
        known = found.setdefault(candidate.entry, candidate)
        known.why, known.eligible = candidate.why, True
        known.added["paths"] = 1.0
    return list(found.values())


def _rules_first(candidates: list[Candidate]) -> list[Candidate]:
    eligible = best_first([candidate for candidate in candidates if candidate.eligible])
    return sorted(eligible, key=lambda candidate: candidate.entry.type not in RULE_TYPES)
