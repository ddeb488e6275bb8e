"""Nearest neighbours by cosine: exact in a small store, and through a snapshot's graph in a large one."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from indexer.index.graph import MOST_NEIGHBOURS, Slots, VectorFile, write_matrix
from indexer.models.encoder import Floats, unit
from indexer.models.static import Bytes, cosines

_BATCH = 4096


class VectorIndex:
    """Vectors by slot. Those of a snapshot stay in its file; the loose ones, which came since, are searched exactly."""

    def __init__(self, dimensions: int) -> None:
        self.present = np.zeros(0, dtype=bool)
        self.size = 0
        self.total = np.zeros(dimensions)
        """The sum of the unit vectors."""
        self.file: VectorFile | None = None
        self._file_rows = np.zeros(0, dtype=np.int32)
        """Each slot's row in the file, counted from 1, or 0 if it has none."""
        self._loose = np.zeros(0, dtype=bool)
        self._rows: Bytes = np.zeros((0, dimensions), dtype=np.int8)

    @property
    def loose(self) -> int:
        return int(np.count_nonzero(self._loose))

    def reserve(self, slots: int) -> None:
        if slots > len(self.present):
            growth = (0, slots * 3 // 2 - len(self.present))
            self.present, self._file_rows, self._loose = (
                np.pad(column, growth) for column in (self.present, self._file_rows, self._loose)
            )
            self._move_loose()

    def add(self, slots: Sequence[int], vectors: Bytes) -> None:
        """Text that the model cannot read gives a zero vector, which is left out."""
        readable = vectors.any(axis=1)
        kept = np.asarray(slots, dtype=np.int64)[readable]
        self._rows[kept], self.present[kept], self._loose[kept] = vectors[readable], True, True
        self.size += len(kept)
        self.total += unit(vectors).sum(axis=0, dtype=np.float64)

    def remove(self, slots: Sequence[int]) -> None:
        gone = np.asarray(slots, dtype=np.int64)[self.present[slots]]
        self.total -= unit(self.vectors(gone)).sum(axis=0, dtype=np.float64)
        self._rows[gone[self._loose[gone]]] = 0
        for column in (self.present, self._file_rows, self._loose):
            column[gone] = 0
        self.size -= len(gone)

    def vectors(self, slots: Slots) -> Bytes:
        """Zero for a slot that has none."""
        if not self.file:
            return self._rows[slots]
        rows = self._file_rows[slots]
        found = self.file.rows[rows - 1]
        found[rows == 0] = self._rows[slots[rows == 0]]
        return found

    def write(self, path: Path) -> VectorFile:
        """Move the vectors to a file."""
        slots = np.flatnonzero(self.present)
        batches = (self.vectors(slots[start : start + _BATCH]) for start in range(0, len(slots), _BATCH))
        write_matrix(path, len(slots), len(self.total), batches)
        self._rest_on(file := VectorFile(path, slots))
        return file

    def restore(self, file: VectorFile, total: NDArray[np.float64]) -> None:
        """Fill an empty index, in which the slots are reserved."""
        self.present[file.slots], self.size, self.total = True, len(file.slots), total
        self._rest_on(file)

    def adopt(self, graph: VectorFile) -> None:
        """The graph of the present file has the same rows, whatever has changed since it was begun."""
        self.file = graph

    def nearest(self, vector: Bytes, count: int, among: Slots | None = None) -> list[int]:
        """The best slots, best first. With `among`, the exact best of those."""
        if not self.size or not vector.any():
            return []
        if among is None:
            slots, scores = self._scan_loose(vector)
            if self.file:
                filed, filed_scores = self._scan_file(self.file, vector, count)
                slots, scores = np.concatenate((slots, filed)), np.concatenate((scores, filed_scores))
        else:
            slots = among[self.present[among]]
            scores = self.similarity(vector, slots)
        best = np.argpartition(scores, -count)[-count:] if count < len(scores) else np.arange(len(scores))
        found: list[int] = slots[best[np.argsort(-scores[best], kind="stable")]].tolist()
        return found

    def similarity(self, vector: Bytes, slots: Slots) -> Floats:
        """Zero for a slot that has no vector."""
        return _cosines_to(vector, self.vectors(slots)) * self.present[slots]

    def crowding(self, slots: Slots) -> Floats:
        """Each vector's mean cosine to the other passages, damped in a store too small to have a crowd."""
        crowd = np.einsum("ij,j->i", unit(self.vectors(slots)), self.total.astype(np.float32))
        return np.asarray((crowd - 1) / (self.size + 50), dtype=np.float32)

    def _scan_loose(self, vector: Bytes) -> tuple[Slots, Floats]:
        slots = np.flatnonzero(self._loose)
        if len(slots) and 4 * len(slots) > slots[-1] - slots[0]:  # Gathering so many would cost more than the gaps do.
            return slots, _cosines_to(vector, self._rows[slots[0] : slots[-1] + 1])[slots - slots[0]]
        return slots, _cosines_to(vector, self._rows[slots])

    def _scan_file(self, file: VectorFile, vector: Bytes, count: int) -> tuple[Slots, Floats]:
        if file.has_graph and count <= MOST_NEIGHBOURS:
            slots = file.neighbours(vector, 2 * count)  # Some have been removed since.
            if len(slots := slots[self._file_rows[slots] > 0]) >= count:
                return slots, self.similarity(vector, slots)
        live = self._file_rows[file.slots] > 0
        return file.slots[live], _cosines_to(vector, file.rows)[live]

    def _rest_on(self, file: VectorFile) -> None:
        """The file holds every present vector."""
        self.file = file if len(file.slots) else None
        self._file_rows[file.slots], self._loose[:] = np.arange(1, len(file.slots) + 1), False
        self._move_loose()

    def _move_loose(self) -> None:
        """To a new array, whose pages take no memory until they are written."""
        rows = np.zeros((len(self.present), len(self.total)), dtype=np.int8)
        np.copyto(rows[: len(self._rows)], self._rows, where=self._loose[: len(self._rows), None])
        self._rows = rows


def _cosines_to(vector: Bytes, rows: Bytes) -> Floats:
    return cosines(vector[None], rows)[0] if len(rows) else np.zeros(0, dtype=np.float32)
