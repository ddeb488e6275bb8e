"""Spotting, among the memories of one context, those that repeat or contradict each other."""

from collections.abc import Callable
from functools import cache
from threading import Lock
from typing import TYPE_CHECKING

from cachetools import LRUCache, cached

from kb.dedup.compare import LONGEST_COMPARED, NOMINATING_COSINE, Relation, compare, verbatim
from kb.dedup.overlap import BRIEF, is_near_copy, may_relate, roots, share
from kb.dedup.subjects import subjects_differ
from kb.model.memory import Memory
from kb.store.entry import Entry

if TYPE_CHECKING:
    from kb.workspace.engine import Engine

_SHARED_WORDS = 0.6
_MOST_VECTORS = 200


class Likeness:
    """Pairs are nominated by their vectors or, where no model is loaded, by the words that they share."""

    def __init__(self, entries: list[Entry], load: Callable[[Entry], Memory], engine: "Engine | None") -> None:
        self.copies: dict[Entry, str] = {}
        """Each memory that was turned away, and the id of the one that it repeats."""
        self._load = load
        self._memories: dict[Entry, Memory] = {}
        self._roots = cache(roots)
        self._close: dict[Entry, list[Entry]] | None = None
        self._relations: dict[Entry, list[tuple[Memory, Relation]]] = {}
        if engine and engine.index.models and not engine.index.waiting and len(entries) <= _MOST_VECTORS:
            self._close = engine.index.close_pairs(entries, NOMINATING_COSINE)

    def memory(self, entry: Entry) -> Memory:
        if entry not in self._memories:
            self._memories[entry] = self._load(entry)
        return self._memories[entry]

    def entry(self, memory: Memory) -> Entry:
        return next(entry for entry, loaded in self._memories.items() if loaded is memory)

    def is_copy(self, entry: Entry, packed: list[Memory]) -> bool:
        for other, relation in self._related(entry, packed):
            if relation == Relation.DUPLICATE:
                self.copies[entry] = other.id
        return entry in self.copies

    def conflicts(self, entry: Entry, others: list[Memory]) -> list[str]:
        """By their words, as lint finds them: to the encoder, "Use httpx" is far from "Use aiohttp"."""
        memory = self.memory(entry)
        near = {id(other) for other, _ in self._related(entry, others)}
        return [
            other.id
            for other in others
            if (id(other) in near or self._may_conflict(memory, other))
            and _relation(other, memory) == Relation.CONFLICT
            and not (other.id in memory.related or memory.id in other.related)
        ]

    def _may_conflict(self, one: Memory, other: Memory) -> bool:
        if min(len(one.content), len(other.content)) > BRIEF:
            return False
        first, second = self._roots(one.content[:BRIEF]), self._roots(other.content[:BRIEF])
        return 3 * len(first & second) >= max(min(len(first), len(second)), 1) and may_relate(
            one.content, other.content
        )

    def _related(self, entry: Entry, packed: list[Memory]) -> list[tuple[Memory, Relation]]:
        if entry not in self._relations:
            memory = self.memory(entry)
            if self._close is None:
                nominated = [other for other in packed if share(*self._both_roots(memory, other)) >= _SHARED_WORDS]
            else:
                near = {other.version for other in self._close.get(entry, ())}
                nominated = [other for other in packed if other.version in near or other.content == memory.content]
            if len(memory.content) > BRIEF:
                nominated = [other for other in nominated if is_near_copy(*self._both_roots(memory, other))]
            self._relations[entry] = [(other, _relation(other, memory)) for other in nominated]
        return self._relations[entry]

    def _both_roots(self, one: Memory, other: Memory) -> tuple[set[str], set[str]]:
        return self._roots(one.content[:LONGEST_COMPARED]), self._roots(other.content[:LONGEST_COMPARED])


# A type and a title may come from the file's path, so its hash alone will not do.
@cached(LRUCache(5_000), key=lambda *pair: tuple((each.version, each.type, each.title) for each in pair), lock=Lock())
def _relation(one: Memory, other: Memory) -> Relation:
    # For a reader the same words are a repetition, even under another type.
    same = verbatim(one.content) == verbatim(other.content) and one.structured_data == other.structured_data
    same = same and one.paths == other.paths and not subjects_differ(one, other)
    return Relation.DUPLICATE if same else compare(one, other, 1).relation
