"""Duplicates, conflicts and merges among stored memories."""

import math
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from msgspec import Struct, structs

from kb.base.core import as_list
from kb.base.matching import CONFLICT, DUPLICATE, RELATION_ORDER, SIMILAR, Effort, Match, as_filed
from kb.base.operations import operation, to_json
from kb.base.saving import Saving
from kb.base.transactions import Written
from kb.errors import InvalidInputError
from kb.model.memory import Memory
from kb.model.status import RETIRED
from kb.store.catalog import link_name
from kb.store.commits import Receipt
from kb.store.entry import Entry
from kb.store.gitlog import line_of

if TYPE_CHECKING:
    from kb.store.change import Change

_SOFT_LINKS = ("related", "contradicts")
_MOST_READ_CLOSELY = 1_000
"""Among more memories, the encoder would take most of the time, only to lengthen a long list of similar pairs."""


class Pair(Struct):
    relation: str
    """`duplicate`, `conflict` or `similar`."""
    reason: str
    older: Memory
    newer: Memory


class Deduplication(Struct, kw_only=True):
    duplicates: list[Pair]
    """Safe to merge, and not merged yet."""
    conflicts: list[Pair]
    similar: list[Pair]
    merged: list[Pair] = []
    """Each `newer` is gone, and each `older` is as it now stands."""
    receipt: Receipt | None = None

    def to_json(self) -> dict[str, Any]:
        groups = {name: to_json(getattr(self, name)) for name in ("duplicates", "conflicts", "similar", "merged")}
        return groups | structs.asdict(self.receipt or Receipt(note="nothing changed"))


class Curating(Saving):
    _last_report: tuple[object, Sequence[tuple[str, str, str, str]]] = None, ()

    @operation
    def similar(
        self,
        content: str | Memory,
        type: str | None = None,
        *,
        title: str | None = None,
        scope: str | None = None,
        severity: str | None = None,
        paths: str | Sequence[str] | None = None,
    ) -> list[Match]:
        """The memories that saving this would merge with, conflict with or resemble. Writes nothing."""
        self._catch_up()
        memory = structs.replace(content) if isinstance(content, Memory) else Memory(content=content)
        memory.type = self.settings.types.require(type) if type else memory.type
        memory.severity, memory.paths = severity or memory.severity, as_list(paths) or memory.paths
        memory.title = title or memory.title
        if memory.path is None:
            memory.namespace_id = self._scope(scope or self._default_scope(memory))
        return self._matches(memory)

    @operation
    def dedup(self, apply: bool = False, *, scope: str | None = None, commit: bool | None = None) -> Deduplication:
        """Find duplicates and conflicts in one namespace. With `apply`, merge the duplicates in one commit."""
        self._catch_up(patient=True)
        scope = self._scope(scope or self._home.name)
        pairs = self._report(scope, similar=not apply)
        merged: list[Pair] = []
        receipt = None
        if apply:
            if duplicates := [pair for pair in pairs if pair.relation == DUPLICATE]:
                with self._writing(scope, commit) as change:
                    merged, receipt = self._merge_all(change, duplicates), change.receipt
            pairs = self._report(scope, similar=True)
        duplicates, conflicts, similar = ([p for p in pairs if p.relation == wanted] for wanted in RELATION_ORDER)
        return Deduplication(
            duplicates=duplicates, conflicts=conflicts, similar=similar, merged=merged, receipt=receipt
        )

    @operation
    def merge(self, keep: str | Memory, drop: str | Memory, *, commit: bool | None = None) -> Written:
        """Merge two memories, whatever they say. `keep` keeps its text, and takes the other's into `also_said`."""
        with self._editing(keep, commit) as (change, kept):
            entry = self._find(drop)
            if entry.namespace != kept.namespace_id:
                raise InvalidInputError("one memory is the project's and one is your own, so they cannot be merged")
            if entry.path == kept.path:
                raise InvalidInputError("a memory cannot be merged with itself")
            if entry.problems and (entry.salvage or not entry.usable):
                raise InvalidInputError(f"{entry.path}: {entry.problems[-1].message}. Mend the file first")
            dropped = self._memory(entry)
            if kept.status in RETIRED and dropped.status not in RETIRED:
                raise InvalidInputError(f"{kept.id} is {kept.status}, so neither would be recalled; keep {dropped.id}")
            self._merge_stored(change, kept, dropped, take_wording=False)
            self._redirect_links(change, {dropped.id: kept.id})
            return Written(outcome="merged", memory=self._reread(change, kept.path), receipt=change.receipt)

    def _report(self, scope: str, similar: bool) -> list[Pair]:
        """The pairs of a whole namespace. Asking again before anything has changed costs next to nothing."""
        moment = self._moment()
        chosen, effort = self._entries(self._filter(scope=scope)), Effort(similar=similar)
        question, (answered, rows) = (scope, similar, effort.models, moment), self._last_report
        if question == answered:
            by_path = {entry.path: entry for entry in chosen}
            with suppress(KeyError):  # A file has gone this very moment.
                pairs = [Pair(*row[:2], *(self._memory(by_path[path]) for path in row[2:])) for row in rows]
                return self._sparing_linked_files(pairs)
        pairs = self._pairs(chosen, set(chosen).__contains__, effort)
        rows = [(p.relation, sys.intern(p.reason), str(p.older.path), str(p.newer.path)) for p in pairs]
        self._last_report = question, rows
        return self._sparing_linked_files(pairs)

    def _pairs(self, chosen: list[Entry], accept: Callable[[Entry], bool], effort: Effort) -> list[Pair]:
        """What the chosen entries repeat, contradict or resemble among the accepted ones. Each pair comes once."""
        from kb.curate.merging import has_own_words

        effort = replace(effort, skim=len(chosen) > _MOST_READ_CLOSELY)
        candidates = {}
        for entry in chosen:
            memory = as_filed(entry)
            if has_own_words(memory.content) and (others := self._candidates(memory, accept)):
                candidates[entry] = others
        found = {entry.path: self._pairs_of(entry, candidates[entry], effort) for entry in _depth_first(candidates)}
        pairs: dict[frozenset[str | None], Pair] = {}
        for pair in (pair for path in sorted(found) for pair in found[path]):
            pairs.setdefault(frozenset((pair.older.path, pair.newer.path)), pair)
        return list(pairs.values())

    def _pairs_of(self, entry: Entry, candidates: dict[Entry, bool], effort: Effort) -> list[Pair]:
        """Linking two memories as `related` says that a person has looked at them and wants both."""
        if not (matches := self._judge(as_filed(entry), candidates, effort)):
            return []
        memory = self._memory(entry)
        pairs = [Pair(m.relation, m.reason, *sorted((m.memory, memory), key=self._age)) for m in matches]
        pairs = [p for p in pairs if p.older.id not in p.newer.related and p.newer.id not in p.older.related]
        # Twenty copies are nineteen pairs with the first, not a pair for every two.
        copies = [pair for pair in pairs if pair.relation == DUPLICATE and not entry.problems]
        first = min(copies, key=self._ages, default=None)
        return [p for p in pairs if p is first or p.relation == CONFLICT or (effort.similar and p.relation == SIMILAR)]

    def _ages(self, pair: Pair) -> list[tuple[float, float, str]]:
        return [self._age(pair.older), self._age(pair.newer)]

    def _age(self, memory: Memory) -> tuple[float, float, str]:
        """Dates are whole seconds, so the order of the commits breaks a tie."""
        namespace = self._namespaces[memory.namespace_id]
        entry = namespace.catalog.by_path.get(str(memory.path))
        line = line_of(namespace.lineage, entry) if entry else []
        return memory.created_at.timestamp(), line[0].commit if line else math.inf, str(memory.path)

    def _sparing_linked_files(self, pairs: list[Pair]) -> list[Pair]:
        """A `[[link]]` in a body names a file, and would break if that file went."""
        linked = {link_name(link) for entry in self._entries() for link in entry.related}
        for pair in pairs:
            if pair.relation == DUPLICATE and link_name(str(pair.newer.path)) in linked:
                pair.relation, pair.reason = SIMILAR, f"{pair.reason}, but other notes link to {pair.newer.path}"
        return pairs

    def _merge_all(self, change: "Change", duplicates: list[Pair]) -> list[Pair]:
        """Each pair is judged again as it then stands, since an earlier merge may have reworded one of the two."""
        by_path = change.namespace.catalog.by_path
        involved = {str(memory.path) for pair in duplicates for memory in (pair.older, pair.newer)}
        change.preserve(self._memory(by_path[path]) for path in involved if path in by_path)
        merged: list[Pair] = []
        gone_to: dict[str, str] = {}
        for pair in sorted(duplicates, key=self._ages):
            keep, drop = (by_path.get(_last(gone_to, str(memory.path))) for memory in (pair.older, pair.newer))
            if keep and drop and keep is not drop and not drop.problems:
                dropped = self._memory(drop)
                if (match := self._match(keep, dropped)) and match.relation == DUPLICATE:
                    kept = self._merge_stored(change, match.memory, dropped, match.is_less_precise)
                    gone_to[drop.path] = keep.path
                    merged.append(structs.replace(pair, older=kept, newer=dropped))
        self._redirect_links(change, {pair.newer.id: pair.older.id for pair in merged})
        return merged

    def _merge_stored(self, change: "Change", kept: Memory, dropped: Memory, take_wording: bool) -> Memory:
        change.read(dropped)  # Refuses, before anything is written, a file that has just changed.
        change.join(kept, dropped)
        self._absorb(change, kept, dropped, take_wording, max(kept.updated_at, dropped.updated_at))
        change.remove(dropped)
        return self._reread(change, kept.path)

    def _redirect_links(self, change: "Change", successors: dict[str, str]) -> None:
        """Not `supersedes`: that would retire the memory that was kept."""
        successors = {old: new for old, new in successors.items() if old != new}
        for entry in change.namespace.catalog.entries():
            if not entry.problems and not successors.keys().isdisjoint((*entry.related, *entry.contradicts)):
                links = {name: (_last(successors, link) for link in getattr(entry, name)) for name in _SOFT_LINKS}
                changes = {name: [link for link in dict.fromkeys(links[name]) if link != entry.id] for name in links}
                change.update(self._memory(entry), changes)


def _depth_first(links: Mapping[Entry, Iterable[Entry]]) -> Iterator[Entry]:
    """Along the links, both ways, so that a text is needed again while its reading is still remembered."""
    neighbours: dict[Entry, list[Entry]] = defaultdict(list)
    for entry, others in links.items():
        neighbours[entry] += others
        for other in others:
            neighbours[other].append(entry)
    stack = list(links)
    while stack:
        if (entry := stack.pop()) in neighbours:
            stack += reversed(neighbours.pop(entry))
            if entry in links:
                yield entry


def _last(successors: dict[str, str], name: str) -> str:
    for _ in successors:
        if name not in successors:
            break
        name = successors[name]
    return name
