"""The passages of all documents, in each of the indexes that find them."""

import hashlib
import threading
from collections.abc import Hashable, Iterable, Mapping
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from indexer import passages
from indexer.cache import Cache
from indexer.embeddings import Embeddings
from indexer.keywords import KeywordIndex
from indexer.models import Models
from indexer.passages import Span

Key = TypeVar("Key", bound=Hashable)

LABEL = (0, 0)
HASH_BYTES = 20
VACANT = bytes(HASH_BYTES)

_BATCH = 2000
_SMALL_STORE = 256


class Document(NamedTuple):
    text: str
    title: str = ""
    """Set before each passage after the first, which would otherwise lose its subject."""
    label: str = ""
    """A passage of its own, with the span `LABEL`. It is too short to be found by meaning alone."""

    def passage(self, span: Span) -> str:
        start, end = span
        text = self.text[start:end].strip() if end else self.label
        return f"{self.title}\n{text}" if start and text and self.title else text


class PassageStore(Generic[Key]):
    """Each distinct passage has one slot, however many documents hold it. Callers hold `lock`."""

    def __init__(self, cache: Cache) -> None:
        self.lock = threading.RLock()
        self.keywords = KeywordIndex()
        self.embeddings: Embeddings | None = None
        self.documents: dict[Key, Document] = {}
        self.slots_of: dict[Key, tuple[int, ...]] = {}
        self.hashes: list[bytes] = []
        self.owners: list[dict[Key, Span]] = []
        self.slot_of: dict[bytes, int] = {}
        self.changes = 0
        """How many passages have come or gone since the last snapshot."""
        self._free: list[int] = []
        self._cache = cache

    def source(self, slot: int) -> tuple[Document, Span]:
        key, span = next(iter(self.owners[slot].items()))
        return self.documents[key], span

    def text(self, slot: int) -> str:
        return Document.passage(*self.source(slot))

    def use(self, models: Models) -> None:
        self.embeddings = Embeddings(models, self._cache)
        slots = list(self.slot_of.values())
        for start in range(0, len(slots), _BATCH):
            self._embed({slot: self.text(slot) for slot in slots[start : start + _BATCH]})

    def expect(self, hashes: list[bytes]) -> None:
        """Lay out the slots of a snapshot. Documents then claim them, and `drop_unclaimed` removes the rest."""
        self.hashes, self.owners = hashes, [{} for _ in hashes]
        self.slot_of = {key: slot for slot, key in enumerate(hashes) if key != VACANT}
        self._free = [slot for slot, key in enumerate(hashes) if key == VACANT]

    def use_keyword_base(self, folder: Path, mean_length: int) -> None:
        """The base must hold exactly the present passages."""
        replaced, self.keywords = self.keywords, KeywordIndex((folder, mean_length))
        replaced.close()

    def drop_unclaimed(self) -> None:
        if unclaimed := [slot for slot in self.slot_of.values() if not self.owners[slot]]:
            self._release(unclaimed, [])

    def update(self, added: Mapping[Key, Document], removed: Iterable[Key]) -> None:
        """Additions come first, so that a passage which survives an edit or a move keeps its slot."""
        new: dict[int, str] = {}
        for key, document in added.items():
            self.documents[key] = document
            self.slots_of[key] = self._place(key, document, new)
            if len(new) >= _BATCH:
                self._embed(new)
                new = {}
        self._embed(new)
        orphans = {}
        for key in removed:
            for slot in self.slots_of.pop(key, ()):
                span = self.owners[slot].pop(key)
                if not self.owners[slot]:
                    orphans[slot] = self.documents[key].passage(span)
            self.documents.pop(key, None)
        if orphans:
            self._release(list(orphans), list(orphans.values()))

    def _place(self, key: Key, document: Document, new: dict[int, str]) -> tuple[int, ...]:
        slots = []
        for span in (*passages.split(document.text), LABEL):
            if text := document.passage(span):
                digest = hashlib.sha1(text.encode(), usedforsecurity=False).digest()
                slot = self.slot_of.get(digest)
                if slot is None:
                    slot = self._claim(digest, text)
                    new[slot] = text
                if self.owners[slot].setdefault(key, span) is span:
                    slots.append(slot)
        return tuple(slots)

    def _claim(self, digest: bytes, text: str) -> int:
        if not self._free:
            self._free.append(len(self.hashes))
            self.hashes.append(VACANT)
            self.owners.append({})
        slot = self.slot_of[digest] = self._free.pop()
        self.hashes[slot] = digest
        self.keywords.add(slot, text)
        self.changes += 1
        return slot

    def _embed(self, texts: dict[int, str]) -> None:
        if self.embeddings and texts:
            self.embeddings.add({slot: self.hashes[slot] for slot in texts}, list(texts.values()))

    def _release(self, slots: list[int], texts: list[str]) -> None:
        if self.embeddings:
            self.embeddings.remove(slots, texts)
        for slot in slots:
            if self.keywords.remove(slot):
                self._free.append(slot)
            del self.slot_of[self.hashes[slot]]
            self.hashes[slot] = VACANT
        self.changes += len(slots)
        # Ghosts would skew BM25 here, and starting again costs no more than removing them did.
        if len(self.slot_of) <= max(_SMALL_STORE, self.keywords.removals):
            self.keywords.clear()
            for slot in self.slot_of.values():
                self.keywords.add(slot, self.text(slot))
