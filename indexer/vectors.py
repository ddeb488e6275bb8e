"""Nearest neighbours by cosine: exact in a small store, and through a usearch HNSW graph in a large one."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from indexer.encoder import Floats, unit
from indexer.static import Bytes, cosines

Slots = NDArray[np.int64]

_EXPANSION = 192
_GRAPH_BATCH = 1000


def _usearch() -> Any:
    """Only a large store pays for the import. It must follow onnxruntime's, or the process crashes."""
    from usearch.index import Index

    return Index


class VectorIndex:
    """Vectors by slot. The graph is never changed: what has come since it was built is searched exactly beside it."""

    def __init__(self, dimensions: int) -> None:
        self.rows: Bytes = np.zeros((0, dimensions), dtype=np.int8)
        self.present = np.zeros(0, dtype=bool)
        self.total = np.zeros(dimensions)
        """The sum of the unit vectors."""
        self.size = 0
        self.added_at = np.zeros(0, dtype=np.int64)
        self.clock = 0
        """Counts additions, to tell which vectors a graph has seen."""
        self._graph: Any = None
        self._graph_clock = 0

    def reserve(self, slots: int) -> None:
        if slots > len(self.rows):
            rows = np.zeros((slots * 3 // 2, self.rows.shape[1]), dtype=np.int8)
            rows[: len(self.rows)] = self.rows
            self.rows = rows
        if slots > len(self.present):
            growth = (0, len(self.rows) - len(self.present))
            self.present, self.added_at = np.pad(self.present, growth), np.pad(self.added_at, growth)

    def restore(self, rows: Bytes, present: NDArray[np.bool_], total: NDArray[np.float64]) -> None:
        """Take over the vectors of a snapshot, all of which its graph has seen."""
        self.rows, self.present, self.total = rows, present, total
        self.added_at, self.size = np.zeros(len(present), dtype=np.int64), int(present.sum())

    def add(self, slots: Sequence[int], vectors: Bytes) -> None:
        """Text that the model cannot read gives a zero vector, which is left out."""
        readable = vectors.any(axis=1)
        kept = np.asarray(slots, dtype=np.int64)[readable]
        self.clock += 1
        self.rows[kept], self.present[kept], self.added_at[kept] = vectors[readable], True, self.clock
        self.size += len(kept)
        self.total += unit(vectors).sum(axis=0, dtype=np.float64)

    def remove(self, slots: Sequence[int]) -> None:
        gone = np.asarray(slots, dtype=np.int64)[self.present[slots]]
        self.total -= unit(self.rows[gone]).sum(axis=0, dtype=np.float64)
        self.rows[gone], self.present[gone] = 0, False
        self.size -= len(gone)

    def use_graph(self, file: Path, clock: int) -> None:
        """`clock` is the time of the vectors that it was built from."""
        self._graph, self._graph_clock = _usearch().restore(str(file), view=True), clock
        self._graph.expansion_search = _EXPANSION

    def nearest(self, vector: Bytes, count: int, among: Slots | None = None) -> list[int]:
        """The best slots, best first. With `among`, the exact best of those."""
        if not self.size or not vector.any():
            return []
        if among is None and self._graph is not None and count <= _EXPANSION:
            # More than is wanted, because some have been removed since.
            linked = self._graph.search(vector, 2 * count, threads=1).keys.astype(np.int64)
            among = np.union1d(linked, np.flatnonzero(self.added_at > self._graph_clock))
            if self.present[linked].sum() < count or len(among) * 8 > self.size:
                among = None
        if among is None:
            end = len(self.present) - int(np.argmax(self.present[::-1]))
            scores, present = cosines(vector[None], self.rows[:end])[0], self.present[:end]
        elif len(among):
            scores, present = cosines(vector[None], self.rows[among])[0], self.present[among]
        else:
            return []
        scores[~present] = -2
        best = np.argpartition(scores, -count)[-count:] if count < len(scores) else np.arange(len(scores))
        best = best[np.argsort(-scores[best], kind="stable")]
        best = best[present[best]]
        found: list[int] = (best if among is None else among[best]).tolist()
        return found

    def crowding(self, vectors: Floats) -> Floats:
        """Each unit vector's mean cosine to the other passages, damped in a store too small to have a crowd."""
        return np.asarray((np.einsum("ij,j->i", vectors, self.total) - 1) / (self.size + 50), dtype=np.float32)


def build_graph(rows: Bytes, present: NDArray[np.bool_], file: Path, pause: Callable[[], None]) -> None:
    graph = _usearch()(ndim=rows.shape[1], metric="cos", dtype="i8")
    slots = np.flatnonzero(present)
    for start in range(0, len(slots), _GRAPH_BATCH):
        pause()
        batch = slots[start : start + _GRAPH_BATCH]
        graph.add(batch, rows[batch], threads=1)
    graph.save(str(file))
