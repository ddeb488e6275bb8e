"""Vectors in a file that is mapped rather than read: a bare matrix, or a usearch HNSW graph, which starts with one."""

import mmap
import struct
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from indexer.models.static import Bytes

Slots = NDArray[np.int64]

MOST_NEIGHBOURS = 192

_SHAPE = struct.Struct("<II")
_BATCH = 200


def _usearch() -> Any:
    """Only a large store pays for the import. It must follow onnxruntime's, or the process crashes."""
    from usearch.index import Index

    return Index


class VectorFile:
    """The matrix and the graph share one mapping, so that each vector is in memory once."""

    def __init__(self, path: Path, slots: Slots) -> None:
        """`slots` names the rows."""
        with open(path, "rb") as file:
            self._mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        count, width = _SHAPE.unpack_from(self._mapping)
        self.rows: Bytes = np.frombuffer(self._mapping, np.int8, count * width, _SHAPE.size).reshape(count, width)
        self.slots = slots
        self.has_graph = len(self._mapping) > _SHAPE.size + self.rows.size
        self._graph: Any = None

    def neighbours(self, vector: Bytes, count: int) -> Slots:
        """Opening the graph reads all its links, so that waits until it is wanted."""
        if self._graph is None:
            self._graph = _usearch().restore(memoryview(self._mapping), view=True, enable_key_lookups=False)
            self._graph.expansion_search = MOST_NEIGHBOURS
        found: Slots = self._graph.search(vector, count, threads=1).keys.astype(np.int64)
        return found


def write_matrix(path: Path, count: int, width: int, batches: Iterable[Bytes]) -> None:
    with open(path, "wb") as file:
        file.write(_SHAPE.pack(count, width))
        file.writelines(batch.data for batch in batches)


def write_graph(path: Path, matrix: VectorFile, pause: Callable[[], None]) -> None:
    rows, slots = matrix.rows, matrix.slots
    graph = _usearch()(ndim=rows.shape[1], metric="cos", dtype="i8")
    for start in range(0, len(slots), _BATCH):
        pause()
        graph.add(slots[start : start + _BATCH], rows[start : start + _BATCH], threads=1, copy=False)
    graph.save(str(path))
    del graph
    if zlib.crc32(VectorFile(path, slots).rows.data) != zlib.crc32(rows.data):
        raise ValueError("this version of usearch lays out its file in another way")
