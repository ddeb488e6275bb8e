"""The passages of all documents, in each of the indexes that find them."""

import hashlib
import threading
from collections.abc import Hashable, Iterable, Mapping
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from indexer import passages
from indexer.cache import Cache
from indexer.keywords import KeywordIndex
from indexer.models import Models
from indexer.static import Bytes
from indexer.tokens import TokenMatcher
from indexer.vectors import VectorIndex

Key = TypeVar("Key", bound=Hashable)

LABEL = (0, 0)

_BATCH = 2000
_SMALL_STORE = 256
_SPARE_VECTORS = 50_000


class Document(NamedTuple):
    text: str
    title: str = ""
    """Set before each passage after the first, which would otherwise lose its subject."""
    label: str = ""
    """A passage of its own, with the span `LABEL`. It is too short to be found by meaning alone."""


def content_hash(text: str) -> bytes:
    return hashlib.sha1(text.encode(), usedforsecurity=False).digest()


class Embeddings:
    """Both tiers of vectors, and the passages that still await the encoder."""

    def __init__(self, models: Models, cache: Cache) -> None:
        self.models = models
        self.static = VectorIndex(models.static.dimensions)
        self.refined = VectorIndex(models.encoder.dimensions)
        self.tokens = TokenMatcher(models.static)
        self.waiting: dict[int, str] = {}
        self._cache, self._bucket = cache, f"vectors {models.fingerprint}"

    def add(self, slots: list[int], texts: list[str]) -> None:
        for index in (self.static, self.refined):
            index.reserve(max(slots) + 1)
        self.static.add(slots, self.models.static.encode(texts))
        self.tokens.count(texts, +1)
        hashes = [content_hash(text) for text in texts]
        cached = self._cache.get(self._bucket, hashes)
        known = {slot: cached[key] for slot, key in zip(slots, hashes, strict=True) if key in cached}
        vectors = np.frombuffer(b"".join(known.values()), dtype=np.int8)
        self.refined.add(list(known), vectors.reshape(len(known), self.models.encoder.dimensions))
        self.waiting.update((slot, text) for slot, text in zip(slots, texts, strict=True) if slot not in known)

    def remove(self, slots: list[int], texts: list[str]) -> None:
        self.tokens.count(texts, -1)
        for slot in slots:
            self.static.remove(slot)
            self.refined.remove(slot)
            self.waiting.pop(slot, None)

    def remember(self, vectors: Mapping[str, Bytes]) -> None:
        self._cache.put(self._bucket, {content_hash(text): vector.tobytes() for text, vector in vectors.items()})

    def prune_cache(self, live: Iterable[str]) -> None:
        """Keep what is in use and the newest of the rest, which other branches may want."""
        keys = self._cache.keys(self._bucket)
        if len(keys) > self.refined.size + _SPARE_VECTORS:
            used = set(map(content_hash, live))
            self._cache.drop(self._bucket, [key for key in keys if key not in used][: -_SPARE_VECTORS // 2])


class PassageStore(Generic[Key]):
    """Each distinct passage has one slot, however many documents hold it. Callers hold `lock`."""

    def __init__(self, cache: Cache) -> None:
        self.lock = threading.RLock()
        self.keywords = KeywordIndex()
        self.embeddings: Embeddings | None = None
        self.texts: list[str] = []
        self.owners: list[dict[Key, passages.Span]] = []
        self.slots_of: dict[Key, tuple[int, ...]] = {}
        self.slot_of: dict[str, int] = {}
        self._free: list[int] = []
        self._cache = cache

    def use(self, models: Models) -> None:
        self.embeddings = Embeddings(models, self._cache)
        self._embed(list(self.slot_of.values()))

    def update(self, added: Mapping[Key, Document], removed: Iterable[Key]) -> None:
        """Additions come first, so that a passage which survives an edit or a move keeps its slot."""
        new: list[int] = []
        for key, document in added.items():
            self.slots_of[key] = tuple(dict.fromkeys(self._place(key, document, new)))
        self._embed(new)
        orphans = []
        for key in removed:
            for slot in self.slots_of.pop(key, ()):
                del self.owners[slot][key]
                if not self.owners[slot]:
                    orphans.append(slot)
        if orphans:
            self._release(orphans)

    def _place(self, key: Key, document: Document, new: list[int]) -> Iterable[int]:
        for start, end in (*passages.split(document.text), LABEL):
            text = document.text[start:end].strip() if end else document.label
            if not text:
                continue
            if start and document.title:
                text = f"{document.title}\n{text}"
            slot = self.slot_of.get(text)
            if slot is None:
                slot = self._claim(text)
                new.append(slot)
            self.owners[slot].setdefault(key, (start, end))
            yield slot

    def _claim(self, text: str) -> int:
        if not self._free:
            self._free.append(len(self.texts))
            self.texts.append("")
            self.owners.append({})
        slot = self.slot_of[text] = self._free.pop()
        self.texts[slot] = text
        self.keywords.add(slot, text)
        return slot

    def _embed(self, slots: list[int]) -> None:
        if self.embeddings:
            for start in range(0, len(slots), _BATCH):
                batch = slots[start : start + _BATCH]
                self.embeddings.add(batch, [self.texts[slot] for slot in batch])

    def _release(self, slots: list[int]) -> None:
        if self.embeddings:
            self.embeddings.remove(slots, [self.texts[slot] for slot in slots])
        for slot in slots:
            self.keywords.remove(slot)
            del self.slot_of[self.texts[slot]]
            self.texts[slot] = ""
        self._free += slots
        # Ghosts would skew BM25 here, and starting again costs little.
        if len(self.slot_of) <= max(_SMALL_STORE, self.keywords.removals):
            self.keywords.clear()
            for text, slot in self.slot_of.items():
                self.keywords.add(slot, text)
