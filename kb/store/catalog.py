"""The files of one folder as they were last read, kept in step with the disk."""

import os
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path

from indexer.cache import Cache
from indexer.sync import FolderSync
from indexer.watcher import EVERYTHING
from kb.errors import InvalidInputError
from kb.model.problem import Problem
from kb.model.types import snake_case
from kb.store.entry import Entry, read_entry
from kb.store.packing import Packer
from kb.store.team import SETTINGS_NAME, TeamSettings, team_settings

Listener = Callable[[list[Entry], list[Entry]], None]
"""Is given the entries that have come, and those that have gone."""

_BUCKET = "files"
_BATCH = 500
_ENTRIES = Packer(Entry)


class Catalog:
    """One thread at a time calls `refresh`. Any may read meanwhile."""

    def __init__(self, root: Path, namespace: str, cache: Cache, listener: Listener) -> None:
        self.root, self.namespace = root, namespace
        self.sync = FolderSync(root)
        self.settings = TeamSettings()
        self.settings_error: InvalidInputError | None = None
        self.by_path: dict[str, Entry] = {}
        self.by_id: dict[str, tuple[Entry, ...]] = {}
        self.superseded: Counter[str] = Counter()
        """The ids and paths that some memory's `supersedes` names."""
        self.generation = 0
        """Rises with every change."""
        self._cache, self._listener = cache, listener
        self._announced: set[str] = set()
        self._cached: dict[str, Entry] | None = None
        self._types: dict[tuple[str | None, str], str] = {}

    def entries(self) -> list[Entry]:
        return list(self.by_path.values())

    def problems(self) -> list[Problem]:
        found = [problem for entry in self.entries() for problem in entry.problems]
        found += [
            Problem(path.encode(errors="backslashreplace").decode(), 1, "warning", "skipped", cause)
            for path, cause in self.sync.skipped.copy().items()
        ]
        for key in self.settings.ignored:
            found.append(Problem(SETTINGS_NAME, 1, "warning", "ignored-setting", f"{key} is not a team setting"))
        for first, *others in list(self.by_id.values()):
            for other in others:
                paths = sorted([first.path, other.path])
                found.append(Problem(paths[1], 1, "error", "duplicate-id", f"{paths[0]} has the id {other.id} too"))
        return sorted(found)

    def announce(self, path: str) -> None:
        """Have the next refresh read this file, whether or not its event has arrived."""
        self._announced.add(path)

    def refresh(self, for_query: bool = True) -> None:
        announced = [self._announced.pop() for _ in range(len(self._announced))]
        if self._cached is None:
            self._cached = self._load_cache()
        try:
            plan = self.sync.plan(announced, for_query)
            if EVERYTHING in plan.touched or SETTINGS_NAME in plan.touched:
                self._read_settings()
            if self._cached:
                outdated = {*plan.stale, *plan.gone}
                self._apply({path: entry for path, entry in self._cached.items() if path not in outdated})
            # Read before removing, so that a moved file's passages stay in the index.
            for start in range(0, len(plan.stale), _BATCH):
                self._read(plan.stale[start : start + _BATCH])
            if plan.gone:
                self._store(dict.fromkeys(plan.gone))
        except BaseException:
            self.announce(EVERYTHING)
            raise
        self._cached = {}

    def _load_cache(self) -> dict[str, Entry]:
        cached = {}
        for path, data in self._cache.everything(_BUCKET).items():
            if (entry := _ENTRIES.unpack(data)) and entry.namespace == self.namespace:
                cached[os.fsdecode(path)] = entry
        self.sync.stamps = {path: entry.stamp for path, entry in cached.items()}
        return cached

    def _read_settings(self) -> None:
        try:
            settings, self.settings_error = team_settings(self.root), None
        except InvalidInputError as error:
            self.settings_error = error
            return
        retyped = list(settings.types) != list(self.settings.types)
        self.settings = settings
        if retyped:
            self._types.clear()
            for entry in self.entries():
                entry.type = self.type_of(entry)
            self._apply({})

    def _read(self, paths: Iterable[str]) -> None:
        cached = self._cached or {}
        known = {path: self.by_path.get(path) or cached.get(path) for path in paths}
        self._store({path: read_entry(self.root, self.namespace, path, entry) for path, entry in known.items()})

    def _store(self, changes: dict[str, Entry | None]) -> None:
        self._apply(changes)
        self._cache.put(_BUCKET, {os.fsencode(path): _ENTRIES.pack(new) for path, new in changes.items() if new})
        self._cache.drop(_BUCKET, [os.fsencode(path) for path, new in changes.items() if not new])

    def _apply(self, changes: "dict[str, Entry | None] | dict[str, Entry]") -> None:
        added, removed = [], []
        for path, new in changes.items():
            old = self.by_path.get(path)
            if new:
                self.sync.stamps[path] = new.stamp
            else:
                self.sync.stamps.pop(path, None)
                self.by_path.pop(path, None)
            if new and new is not old:
                new.type = self.type_of(new)
                self.by_path[path] = new
                added.append(new)
            if old and new is not old:
                removed.append(old)
            if new is not old:
                self._relink(old, new)
        if added or removed or not changes:
            self.generation += 1
            self._listener(added, removed)

    def _relink(self, old: Entry | None, new: Entry | None) -> None:
        if new:
            self.by_id[new.id] = (*(entry for entry in self.by_id.get(new.id, ()) if entry is not old), new)
            for target in _targets(new):
                self.superseded[target] += 1
        if old:
            if rest := tuple(entry for entry in self.by_id[old.id] if entry is not old):
                self.by_id[old.id] = rest
            else:
                del self.by_id[old.id]
            for target in _targets(old):
                self.superseded[target] -= 1
                if not self.superseded[target]:
                    del self.superseded[target]

    def type_of(self, entry: Entry) -> str:
        """The declared type, else that of the outermost folder named after one, else fact."""
        key = entry.declared_type, entry.path.rpartition("/")[0]
        if key not in self._types:
            recognise = self.settings.types.recognise
            if key[0]:
                self._types[key] = recognise(key[0]) or snake_case(key[0])
            else:
                self._types[key] = next(filter(None, map(recognise, key[1].split("/"))), "fact")
        return self._types[key]


def _targets(entry: Entry) -> list[str]:
    return [target for target in entry.supersedes if entry.usable and target not in (entry.id, entry.path)]
