"""Spotting, among the memories of one context, those that repeat or contradict each other."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from kb.dedup.compare import NOMINATING_COSINE, Relation, compare, verbatim
from kb.dedup.overlap import may_relate, roots
from kb.dedup.subjects import subjects_differ
from kb.model.memory import Memory
from kb.store.entry import Entry

if TYPE_CHECKING:
    from kb.workspace.engine import Engine

_SHARED_WORDS = 0.6
_BRIEF, _NEAR_COPY = 400, 0.95
"""Comparing longer texts is costly, and worth it only where they share nearly all their words."""
_MOST_VECTORS = 200
_MOST_VERDICTS = 5_000
_verdicts: dict[tuple[str | None, ...], Relation] = {}
"""By the two files' hashes, and their types and titles, which may come from their paths."""


class Likeness:
    """Pairs are nominated by their vectors or, where no model is loaded, by the words that they share."""

    def __init__(self, entries: list[Entry], load: Callable[[Entry], Memory], engine: "Engine | None") -> None:
        self.copies: dict[Entry, str] = {}
        """Each memory that was turned away, and the id of the one that it repeats."""
        self._load = load
        self._memories: dict[Entry, Memory] = {}
        self._words: dict[int, frozenset[str]] = {}
        self._roots: dict[int, set[str]] = {}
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
        if min(len(one.content), len(other.content)) > _BRIEF:
            return False
        first, second = self._roots_of(one), self._roots_of(other)
        return 3 * len(first & second) >= max(min(len(first), len(second)), 1) and may_relate(
            one.content, other.content
        )

    def _roots_of(self, memory: Memory) -> set[str]:
        if id(memory) not in self._roots:
            self._roots[id(memory)] = roots(memory.content[:_BRIEF])
        return self._roots[id(memory)]

    def _related(self, entry: Entry, packed: list[Memory]) -> list[tuple[Memory, Relation]]:
        if entry not in self._relations:
            memory = self.memory(entry)
            if self._close is None:
                nominated = [other for other in packed if self._share_words(memory, other)]
            else:
                near = {other.version for other in self._close.get(entry, ())}
                nominated = [other for other in packed if other.version in near or other.content == memory.content]
            if len(memory.content) > _BRIEF:
                nominated = [other for other in nominated if self._share_words(memory, other, _NEAR_COPY)]
            self._relations[entry] = [(other, _relation(other, memory)) for other in nominated]
        return self._relations[entry]

    def _share_words(self, one: Memory, other: Memory, share: float = _SHARED_WORDS) -> bool:
        first, second = self._words_of(one), self._words_of(other)
        return len(first & second) >= share * max(len(first), len(second), 1)

    def _words_of(self, memory: Memory) -> frozenset[str]:
        if id(memory) not in self._words:
            self._words[id(memory)] = frozenset(memory.content[:2000].lower().replace(".", " ").split())
        return self._words[id(memory)]


def _relation(one: Memory, other: Memory) -> Relation:
    key = one.version, one.type, one.title, other.version, other.type, other.title
    if (relation := _verdicts.get(key)) is None:
        if len(_verdicts) >= _MOST_VERDICTS:
            _verdicts.clear()
        # For a reader the same words are a repetition, even under another type.
        same = verbatim(one.content) == verbatim(other.content) and one.structured_data == other.structured_data
        same = same and one.paths == other.paths and not subjects_differ(one, other)
        relation = Relation.DUPLICATE if same else compare(one, other, 1).relation
        _verdicts[key] = relation
    return relation
