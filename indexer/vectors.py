"""Nearest neighbours by cosine, with usearch: exact in a small store, by HNSW in a large one."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from indexer.encoder import Floats, unit
from indexer.static import Bytes

# isort: split
# onnxruntime crashes the process if it is imported after usearch.
from usearch.index import Index, MetricKind, search

Slots = NDArray[np.int64]

EXACT_LIMIT = 20_000
_EXPANSION = 256
_LINK_BATCH = 64
_UNLINKED_LIMIT = 5_000


class VectorIndex:
    """Vectors by slot. Those that the graph has not linked yet are searched exactly beside it."""

    def __init__(self, dimensions: int) -> None:
        self.rows: Bytes = np.zeros((0, dimensions), dtype=np.int8)
        self.present = np.zeros(0, dtype=bool)
        self.size = 0
        self._sum = np.zeros(dimensions)
        self._graph = Index(ndim=dimensions, metric="cos", dtype="i8", expansion_search=_EXPANSION)
        self._unlinked: set[int] = set()
        self._wanted = False

    def reserve(self, slots: int) -> None:
        if slots > len(self.rows):
            rows = np.zeros((slots * 3 // 2, self.rows.shape[1]), dtype=np.int8)
            rows[: len(self.rows)] = self.rows
            self.rows, self.present = rows, np.pad(self.present, (0, len(rows) - len(self.present)))

    def add(self, slots: Sequence[int], vectors: Bytes) -> None:
        """Text that the model cannot read gives a zero vector, which is left out."""
        readable = vectors.any(axis=1)
        kept = np.asarray(slots, dtype=np.int64)[readable]
        self.rows[kept], self.present[kept] = vectors[readable], True
        self.size += len(kept)
        self._sum += unit(vectors).sum(axis=0, dtype=np.float64)
        self._unlinked.update(kept.tolist())

    def remove(self, slot: int) -> None:
        if not self.present[slot]:
            return
        self._sum -= unit(self.rows[slot])
        self.rows[slot], self.present[slot] = 0, False
        self.size -= 1
        if slot in self._unlinked:
            self._unlinked.remove(slot)
        else:
            self._graph.remove(slot)

    @property
    def needs_linking(self) -> bool:
        """The graph is built only for an index that is both large and in use."""
        return self._wanted and self.size > EXACT_LIMIT and bool(self._unlinked)

    def link_some(self) -> None:
        """Extend the graph by a few milliseconds' work, since no search can run meanwhile."""
        slots = np.fromiter(islice(self._unlinked, _LINK_BATCH), dtype=np.int64)
        self._graph.add(slots, self.rows[slots], threads=1)
        self._unlinked.difference_update(slots.tolist())

    def nearest(self, vector: Bytes, count: int, among: Slots | None = None) -> list[int]:
        """The best slots, best first. With `among`, the exact best of those."""
        self._wanted = True
        if not self.size or not vector.any():
            return []
        if among is None and self.size > EXACT_LIMIT and len(self._unlinked) <= _UNLINKED_LIMIT:
            linked = self._graph.search(vector, count, threads=1).keys.astype(np.int64)
            among = np.concatenate([linked, np.fromiter(self._unlinked, dtype=np.int64)])
        if among is None:
            end = len(self.present) - int(np.argmax(self.present[::-1]))
            slots = _exact(self.rows[:end], vector, count)
        else:
            slots = among[_exact(self.rows[among], vector, count)]
        found: list[int] = slots[self.present[slots]].tolist()
        return found

    def crowding(self, vectors: Floats) -> Floats:
        """Each unit vector's mean cosine to the other passages, damped in a store too small to have a crowd."""
        return np.asarray((np.einsum("ij,j->i", vectors, self._sum) - 1) / (self.size + 50), dtype=np.float32)


def _exact(rows: Bytes, vector: Bytes, count: int) -> Slots:
    if not len(rows):
        return np.zeros(0, dtype=np.int64)
    found = search(rows, vector, min(count, len(rows)), MetricKind.Cos, exact=True, threads=1)
    return np.asarray(found.keys, dtype=np.int64)
