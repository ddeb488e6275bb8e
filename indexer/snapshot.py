"""The indexes of a large store on disk, so that a start maps them in rather than building them again."""

import os
import shutil
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from filelock import FileLock

from indexer import keywords, terms
from indexer.cache import Cache
from indexer.embeddings import Embeddings
from indexer.passages import Span
from indexer.store import HASH_BYTES, VACANT, Document, PassageStore
from indexer.vectors import build_graph

LARGE_STORE = 20_000
"""In passages. Below this, building the indexes takes a second or two, and exact search under a millisecond."""

_BUCKET = "snapshot"
_STALE_SHARE = 0.2
_BATCH = 2000


class Manifest(msgspec.Struct):
    name: str
    made_with: str
    mean_length: int
    checksums: dict[str, int]


class Snapshots:
    """A snapshot is never changed, so any number of processes can share it."""

    def __init__(self, store: PassageStore[Any], cache: Cache, folder: Path) -> None:
        self._store, self._cache, self._folder = store, cache, folder
        self._key = os.fsencode(folder.parent.name)
        self._wants_graphs = True

    @property
    def due(self) -> bool:
        store = self._store
        if not store.embeddings or len(store.slot_of) <= LARGE_STORE:
            return False
        return store.changes > _STALE_SHARE * len(store.slot_of) or (
            self._wants_graphs and not store.embeddings.waiting
        )

    def load(self) -> None:
        """Fill an empty store from the latest snapshot, if there is one and it is whole."""
        store, embeddings = self._store, self._store.embeddings
        data = self._cache.get(_BUCKET, [self._key]).get(self._key)
        if not embeddings or not data:
            return
        try:
            manifest = msgspec.json.decode(data, type=Manifest)
            folder = self._folder / manifest.name
            if manifest.made_with != _made_with(embeddings) or manifest.checksums != _checksums(folder):
                return
            with np.load(folder / "small.npz") as file:
                small = dict(file)
            rows = {name: _map(folder / name, index.rows.shape[1]) for name, index in embeddings.tiers.items()}
            store.use_keyword_base(folder / "keywords", manifest.mean_length)
        except (OSError, ValueError):
            return
        packed = small["hashes"].tobytes()
        store.expect([packed[start : start + HASH_BYTES] for start in range(0, len(packed), HASH_BYTES)])
        embeddings.tokens.counts = small["tokens"]
        for name, index in embeddings.tiers.items():
            index.restore(rows[name], small[f"{name} present"], small[f"{name} total"])
        self._use_graphs(folder, dict.fromkeys(embeddings.tiers, 0))
        present = embeddings.refined.present[: len(store.hashes)]
        unrefined = [slot for slot in np.flatnonzero(~present).tolist() if store.hashes[slot] != VACANT]
        for start in range(0, len(unrefined), _BATCH):
            embeddings.recall({slot: store.hashes[slot] for slot in unrefined[start : start + _BATCH]})

    def save(self, pause: Callable[[], None]) -> None:
        """`pause` is called often: it may wait, or raise to give up. Failure costs only the next start's time."""
        folder = self._folder / os.urandom(8).hex()
        self._wants_graphs = bool(self._store.embeddings and self._store.embeddings.waiting)
        self._store.changes = 0  # If this fails, the next try waits for as many changes again.
        with suppress(OSError, ValueError, RuntimeError):
            self._folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            with FileLock(self._folder / "lock", timeout=0):
                try:
                    self._write(folder, pause)
                    discarded = [other for other in self._folder.iterdir() if other.is_dir() and other != folder]
                except BaseException:
                    shutil.rmtree(folder, ignore_errors=True)
                    raise
                for other in discarded:
                    shutil.rmtree(other, ignore_errors=True)

    def _write(self, folder: Path, pause: Callable[[], None]) -> None:
        store, embeddings = self._store, self._store.embeddings
        assert embeddings
        folder.mkdir()
        with store.lock:
            store.changes = 0
            with_graphs = not embeddings.waiting
            sources = [(slot, *store.source(slot)) for slot in store.slot_of.values()]
            small: dict[str, Any] = {"hashes": np.frombuffer(b"".join(store.hashes), dtype=np.uint8)}
            small["tokens"] = embeddings.tokens.counts.copy()
            clocks = {name: index.clock for name, index in embeddings.tiers.items()}
            for name, index in embeddings.tiers.items():
                small |= {
                    f"{name} present": index.present[: len(store.hashes)].copy(),
                    f"{name} total": index.total.copy(),
                }
                with open(folder / name, "wb") as file:
                    file.write(index.rows[: len(store.hashes)].data)
                    file.truncate((len(store.hashes) * 5 // 4) * index.rows.shape[1])  # Room to grow.
        np.savez(folder / "small.npz", **small)
        mean_length = keywords.build_base(folder / "keywords", _texts(sources, pause))
        for name, index in embeddings.tiers.items() if with_graphs else ():
            rows = _map(folder / name, index.rows.shape[1])
            build_graph(rows, small[f"{name} present"], folder / f"{name}.usearch", pause)
        manifest = Manifest(folder.name, _made_with(embeddings), mean_length, _checksums(folder))
        self._cache.put(_BUCKET, {self._key: msgspec.json.encode(manifest)})
        with store.lock:
            self._use_graphs(folder, clocks)
            if not store.changes:  # The files can then stand in for what is in RAM.
                store.use_keyword_base(folder / "keywords", mean_length)
                for name, index in embeddings.tiers.items():
                    if index.clock == clocks[name]:
                        index.restore(_map(folder / name, index.rows.shape[1]), small[f"{name} present"], index.total)

    def _use_graphs(self, folder: Path, clocks: dict[str, int]) -> None:
        for name, index in self._store.embeddings.tiers.items() if self._store.embeddings else ():
            with suppress(ValueError, RuntimeError):
                if (folder / f"{name}.usearch").exists():
                    index.use_graph(folder / f"{name}.usearch", clocks[name])
                    self._wants_graphs = False


def _texts(sources: list[tuple[int, Document, Span]], pause: Callable[[], None]) -> Iterator[tuple[int, str]]:
    for number, (slot, document, span) in enumerate(sources):
        if number % 20 == 0:
            pause()
        yield slot, document.passage(span)


def _map(file: Path, dimensions: int) -> Any:
    """Changes stay in this process."""
    return np.asarray(np.memmap(file, dtype=np.int8, mode="c")).reshape(-1, dimensions)


def _made_with(embeddings: Embeddings) -> str:
    code = b"".join(Path(file).read_bytes() for file in (__file__, terms.__file__, keywords.__file__))
    return f"{embeddings.models.fingerprint} {embeddings.models.static.fingerprint} {zlib.crc32(code)}"


def _checksums(folder: Path) -> dict[str, int]:
    """Neither library notices a flipped bit."""
    checksums = {}
    for path in sorted(folder.rglob("[!.]*")):
        if path.is_file():
            checksum = 0
            with open(path, "rb") as file:
                while chunk := file.read(1 << 20):
                    checksum = zlib.crc32(chunk, checksum)
            checksums[path.relative_to(folder).as_posix()] = checksum
    return checksums
