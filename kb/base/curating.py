"""Duplicates, conflicts and merges among stored memories."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from msgspec import Struct, structs

from kb.base.core import as_list
from kb.base.matching import DUPLICATE, RELATION_ORDER, SIMILAR, Match
from kb.base.operations import operation, to_json
from kb.base.saving import Saving
from kb.base.transactions import Written
from kb.errors import InvalidInputError
from kb.model.memory import RETIRED, Memory
from kb.store.commits import Receipt
from kb.store.entry import Entry

if TYPE_CHECKING:
    from kb.store.change import Change

_SOFT_LINKS = ("related", "contradicts")


class Pair(Struct, kw_only=True):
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
    @operation
    def similar(
        self,
        content: str | Memory,
        type: str | None = None,
        *,
        scope: str | None = None,
        severity: str | None = None,
        paths: str | Sequence[str] | None = None,
    ) -> list[Match]:
        """The memories that saving this would merge with, conflict with or resemble. Writes nothing."""
        self._catch_up()
        memory = structs.replace(content) if isinstance(content, Memory) else Memory(content=content)
        memory.type = self.settings.types.require(type) if type else memory.type
        memory.severity, memory.paths = severity or memory.severity, as_list(paths) or memory.paths
        if memory.path is None:
            memory.namespace_id = self._scope(scope or self._default_scope(memory))
        return self._matches(memory)

    @operation
    def dedup(self, apply: bool = False, *, scope: str | None = None, commit: bool | None = None) -> Deduplication:
        """Find duplicates and conflicts in one namespace. With `apply`, merge the duplicates in one commit."""
        self._catch_up(patient=True)
        scope = self._scope(scope or self._home.name)
        pairs = self._pairs(scope=scope, similar=not apply)
        merged: list[Pair] = []
        receipt = None
        if apply:
            if duplicates := [pair for pair in pairs if pair.relation == DUPLICATE]:
                with self._writing(scope, commit) as change:
                    merged, receipt = self._merge_all(change, duplicates), change.receipt
            pairs = self._pairs(scope=scope, similar=True)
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
            change.preserve([kept, dropped])
            self._merge_stored(change, kept, dropped, take_wording=False)
            self._redirect_links(change, {dropped.id: kept.id})
            return Written(outcome="merged", memory=self._reread(change, kept.path), receipt=change.receipt)

    def _pairs(
        self, entries: Iterable[Entry] | None = None, scope: str | None = None, similar: bool = False
    ) -> list[Pair]:
        """The duplicates and conflicts that these entries, or all, have in one namespace. Each pair comes once.

        Linking two memories as `related` says that a person has looked at them and wants both.
        """
        is_active = self._filter(scope=scope or self._home.name)
        chosen = self._entries(is_active) if entries is None else filter(is_active, entries)
        pairs: dict[frozenset[str | None], Pair] = {}
        for entry in sorted(chosen, key=lambda entry: entry.path):
            memory = self._memory(entry)
            matches = self._matches(memory, is_active, similar)
            matches = [m for m in matches if m.memory.id not in memory.related and memory.id not in m.memory.related]
            # Twenty copies are nineteen pairs with the first, not a pair for every two.
            copies = [match for match in matches if match.relation == DUPLICATE]
            first = min(copies, key=lambda match: _age(match.memory), default=None)
            for match in matches:
                is_wanted = match is first if match.relation == DUPLICATE else similar or match.relation != SIMILAR
                if is_wanted and not (match.relation == DUPLICATE and entry.problems):
                    older, newer = sorted((match.memory, memory), key=_age)
                    pair = Pair(relation=match.relation, reason=match.reason, older=older, newer=newer)
                    pairs.setdefault(frozenset((older.path, newer.path)), pair)
        return list(pairs.values())

    def _merge_all(self, change: "Change", duplicates: list[Pair]) -> list[Pair]:
        """Each pair is judged again as it then stands, since an earlier merge may have reworded one of the two."""
        by_path = change.namespace.catalog.by_path
        involved = {str(memory.path) for pair in duplicates for memory in (pair.older, pair.newer)}
        change.preserve(self._memory(by_path[path]) for path in involved if path in by_path)
        merged: list[Pair] = []
        gone_to: dict[str, str] = {}
        for pair in sorted(duplicates, key=lambda pair: (_age(pair.older), _age(pair.newer))):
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


def _age(memory: Memory) -> tuple[float, str]:
    return memory.created_at.timestamp(), str(memory.path)


def _last(successors: dict[str, str], name: str) -> str:
    for _ in successors:
        if name not in successors:
            break
        name = successors[name]
    return name
