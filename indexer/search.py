"""A question: candidates from the keyword and vector indexes, then one score for each."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Generic

import numpy as np

from indexer import fusion
from indexer.embeddings import Embeddings
from indexer.encoder import Floats, unit
from indexer.passages import Span
from indexer.static import Bytes, cosines
from indexer.store import LABEL, Key, PassageStore
from indexer.vectors import Slots, VectorIndex

CANDIDATES = 40
"""From each index."""
_FAVOURED = 8
REFINED_SHARE = 0.9
"""Below this share of refined passages, the two tiers' scores are too hard to compare, and the fast one is used."""


@dataclass(slots=True)
class Match(Generic[Key]):
    key: Key
    score: float
    span: Span
    """Of the best passage."""
    slot: int
    tier: str
    _signals: dict[str, list[float]]
    _row: int

    @property
    def parts(self) -> dict[str, float]:
        """What each signal adds to the score."""
        signals = self.signals
        parts = {name: weight * signals[name] for name, weight in fusion.WEIGHTS[self.tier].items()}
        rest = self.score - sum(parts.values())
        return parts | ({"estimate": rest} if abs(rest) > 1e-4 else {})

    def signal(self, name: str) -> float:
        return self._signals[name][self._row]

    @property
    def signals(self) -> dict[str, float]:
        return {name: values[self._row] for name, values in self._signals.items()}


class Selection(Generic[Key]):
    """The passages whose documents pass a filter, listed only if the best few do not pass it anyway."""

    def __init__(self, store: PassageStore[Key], accept: Callable[[Key], bool]) -> None:
        self._store, self.accept = store, accept
        self._slots: Slots | None = None

    def best(self, ranked: Callable[[int, Slots | None], Iterable[int]], documents: int) -> list[int]:
        """The best accepted passages: `CANDIDATES` of them, or as many as it takes to reach that many documents."""
        count = max(CANDIDATES, documents) + 8
        while True:
            among = self._slots if self._slots is not None and len(self._slots) * 4 < len(self._store.slot_of) else None
            found = list(ranked(count, among))
            kept: list[int] = []
            keys: set[Key] = set()
            for slot in found:
                if accepted := list(filter(self.accept, self._store.owners[slot])):
                    kept.append(slot)
                    keys.update(accepted)
                    if len(keys) >= documents and len(kept) >= CANDIDATES:
                        return kept
            if len(found) < count:
                return kept
            if self._slots is None and len(kept) * 4 < len(found):
                slots = {slot for key, own in self._store.slots_of.items() if self.accept(key) for slot in own}
                self._slots = np.array(sorted(slots), dtype=np.int64)
            else:
                count *= 4


def uses_encoder(embeddings: Embeddings | None) -> bool:
    return bool(embeddings and embeddings.refined.size >= REFINED_SHARE * len(embeddings.waiting) / (1 - REFINED_SHARE))


class KeywordCandidates:
    """The half of a search that needs no vector, and so can run while the encoder does."""

    def __init__(self, store: PassageStore[Key], query: str, limit: int, selection: Selection[Key]) -> None:
        self._query = store.keywords.query(query)
        self._shares: dict[int, float] = {}
        self.slots = selection.best(self._ranked, limit)

    def shares(self, slots: list[int]) -> Floats:
        """Of any slots, also those that only a vector has found."""
        if len(self._shares) > CANDIDATES and (unscored := [slot for slot in slots if slot not in self._shares]):
            self._shares |= self._query.best(len(unscored), unscored)
        return np.array([self._shares.get(slot, 0.0) for slot in slots], dtype=np.float32)

    def _ranked(self, count: int, among: Slots | None) -> dict[int, float]:
        found = self._query.best(count, None if among is None else among.tolist())
        self._shares |= found
        return found


def search(
    store: PassageStore[Key],
    query: str,
    keywords: KeywordCandidates,
    vector: Bytes | None,
    limit: int,
    selection: Selection[Key],
    favoured: Iterable[Key],
) -> list[Match[Key]]:
    """Every candidate document, best first. `vector` is the encoder's for the query, or None for the fast tier."""
    candidates = list(keywords.slots)
    embeddings = store.embeddings
    static_vector = None
    if embeddings:
        if vector is not None:
            candidates += selection.best(partial(embeddings.refined.nearest, vector), limit)
        if vector is None or embeddings.waiting:
            static_vector = embeddings.models.static.encode([query])[0]
            candidates += selection.best(partial(embeddings.static.nearest, static_vector), limit)
        if own := [slot for key in favoured for slot in store.slots_of.get(key, ())]:
            index, wanted = (embeddings.static, static_vector) if vector is None else (embeddings.refined, vector)
            candidates += index.nearest(wanted, _FAVOURED, np.array(own)) if wanted is not None else []
    slots = sorted(set(candidates))
    if not slots:
        return []
    signals = {"keywords": keywords.shares(slots)}
    if embeddings:
        signals["token_match"], lengths = embeddings.tokens.match(query, list(map(store.text, slots)))
        signals["length"] = np.log(np.maximum(lengths, 1))
        scores = _fuse(embeddings, signals, slots, vector, static_vector)
    else:
        scores = fusion.weigh(signals, "keywords")

    tier = "refined" if vector is not None else "fast" if embeddings else "keywords"
    columns = {name: values.tolist() for name, values in signals.items()}
    matches: dict[Key, Match[Key]] = {}
    for row, score in sorted(enumerate(scores.tolist()), key=lambda scored: -scored[1]):
        for key, span in store.owners[slots[row]].items():
            if key not in matches and (span != LABEL or columns["keywords"][row]) and selection.accept(key):
                matches[key] = Match(key, score, span, slots[row], tier, columns, row)
    return list(matches.values())


def _fuse(
    embeddings: Embeddings, signals: fusion.Signals, slots: list[int], vector: Bytes | None, static_vector: Bytes | None
) -> Floats:
    if static_vector is not None:
        signals["static_similarity"] = _similarity(embeddings.static, slots, static_vector)
    if vector is None:
        return fusion.weigh(signals, "fast")
    refined = embeddings.refined.present[slots]
    signals["similarity"] = _similarity(embeddings.refined, slots, vector)
    signals["crowding"] = embeddings.refined.crowding(unit(embeddings.refined.rows[slots]))
    scores = fusion.weigh(signals, "refined")
    if refined.all():
        return scores
    signals["similarity"] = np.where(refined, signals["similarity"], signals["static_similarity"])
    return fusion.fill_in(scores, fusion.weigh(signals, "fast"), refined)


def _similarity(index: VectorIndex, slots: list[int], vector: Bytes) -> Floats:
    similarity: Floats = cosines(vector[None], index.rows[slots])[0] * index.present[slots]
    return similarity
