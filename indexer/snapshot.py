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

from indexer import graph, keywords, scripts, terms, tokens
from indexer.cache import Cache
from indexer.document import HASH_BYTES, Document, passage_of
from indexer.embeddings import Embeddings
from indexer.graph import VectorFile, write_graph
from indexer.heap import trim_heap
from indexer.store import VACANT, PassageStore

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
            with np.load(folder / "tables.npz") as file:
                tables = dict(file)
            ending = ".usearch" if "refined.usearch" in manifest.checksums else ""
            files = {name: VectorFile(folder / (name + ending), tables[f"{name} slots"]) for name in embeddings.tiers}
            store.use_keyword_base(folder / "keywords", manifest.mean_length)
        except (OSError, ValueError):
            return
        packed = tables["hashes"].tobytes()
        store.expect([packed[start : start + HASH_BYTES] for start in range(0, len(packed), HASH_BYTES)])
        embeddings.reserve(len(store.hashes))
        embeddings.tokens.restore(tables)
        for name, index in embeddings.tiers.items():
            index.restore(files[name], tables[f"{name} total"])
        self._wants_graphs = not files["refined"].has_graph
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
        """Each file stands in for what was in RAM as soon as it is written, which keeps the peak low."""
        store, embeddings = self._store, self._store.embeddings
        assert embeddings
        folder.mkdir()
        with store.lock:
            store.changes, self._wants_graphs = 0, bool(embeddings.waiting)
            hashes, owners = list(store.hashes), list(store.first_owners)
            tables = embeddings.tokens.dump() | {"hashes": np.frombuffer(b"".join(hashes), dtype=np.uint8)}
            files = {name: index.write(folder / name) for name, index in embeddings.tiers.items()}
            for name, index in embeddings.tiers.items():
                tables |= {f"{name} slots": files[name].slots, f"{name} total": index.total.copy()}
        np.savez(folder / "tables.npz", allow_pickle=False, **tables)
        del tables
        mean_length = keywords.build_base(folder / "keywords", _texts(hashes, owners, pause))
        with store.lock:
            if not store.changes:
                store.use_keyword_base(folder / "keywords", mean_length)
        trim_heap()
        for name, index in () if self._wants_graphs else embeddings.tiers.items():
            write_graph(folder / f"{name}.usearch", files[name], pause)
            with store.lock:
                index.adopt(VectorFile(folder / f"{name}.usearch", files.pop(name).slots))
            (folder / name).unlink()
        manifest = Manifest(folder.name, _made_with(embeddings), mean_length, _checksums(folder))
        self._cache.put(_BUCKET, {self._key: msgspec.json.encode(manifest)})


def _texts(hashes: list[bytes], owners: list[Document | None], pause: Callable[[], None]) -> Iterator[tuple[int, str]]:
    for slot, (digest, owner) in enumerate(zip(hashes, owners, strict=True)):
        if slot % 20 == 0:
            pause()
        if owner:
            yield slot, passage_of(owner, digest)


def _made_with(embeddings: Embeddings) -> str:
    files = (__file__, graph.__file__, keywords.__file__, scripts.__file__, terms.__file__, tokens.__file__)
    code = b"".join(Path(file).read_bytes() for file in files)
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
