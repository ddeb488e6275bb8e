"""What every operation stands on: the namespaces, kept current, and the way from a file to a `Memory`."""

import os
import threading
import time
import unicodedata
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Self, cast

from kb.base.filters import Filter, status_of
from kb.discovery import folder_or_global
from kb.errors import InvalidInputError, KbError, NotFoundError
from kb.model.ageing import recency
from kb.model.memory import Memory, Origin
from kb.model.times import parse_moment
from kb.model.types import snake_case
from kb.personal import global_folder
from kb.store.entry import Entry
from kb.store.fields import READERS
from kb.store.namespace import GLOBAL, REPO, Namespace
from kb.store.projects import ThisProject
from kb.store.team import TeamSettings

if TYPE_CHECKING:
    from kb.base.engine import Engine

_WAIT_FOR_SYNC = 1.0
"""How long a query waits for a large checkout to be read before it answers from what has been."""


def as_list(value: str | os.PathLike[str] | Iterable[str] | None) -> list[str]:
    return [os.fspath(item) for item in ([value] if isinstance(value, str | os.PathLike) else value or ())]


def as_tags(value: str | Iterable[str] | None) -> list[str]:
    """One text may hold several, as in a header."""
    tags: list[str] = READERS["tags"](value) if isinstance(value, str) else as_list(value)
    return tags


class Core:
    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        """Without a folder, finds one as the command line does. Nothing is read until it is needed."""
        self.folder = Path(folder_or_global(folder))
        if self.folder.exists() and not self.folder.is_dir():
            raise InvalidInputError(f"{self.folder} is not a folder")
        personal = global_folder()
        roots = {GLOBAL: personal} if self.folder == personal else {REPO: self.folder, GLOBAL: personal}
        self._engine: Engine | None = None
        self._namespaces = {name: Namespace(name, root, self._on_change) for name, root in roots.items()}
        self._home = next(iter(self._namespaces.values()))
        """The project's namespace, or the global one outside any project."""
        self._here = ThisProject(self._home)
        self._syncing = threading.RLock()
        self._opening = threading.Lock()
        self._loaded = False
        self._closed = False
        self._clock: float | None = None
        """Set in a view of the past."""
        self._pasts: dict[str | None, Self] = {}
        self._reading_past = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        for past in self._pasts.values():
            past._close_engine()
        self._close_engine()
        with self._syncing:
            self._closed = True
            for namespace in self._namespaces.values():
                namespace.close()

    def _close_engine(self) -> None:
        engine, self._engine = self._engine, None
        if engine:
            engine.close()

    @property
    def state_folder(self) -> Path:
        """Where this folder's proposals, usage and preserved drafts are kept."""
        return self._home.state_folder

    @property
    def settings(self) -> TeamSettings:
        return self._home.catalog.settings

    def _catch_up(self, patient: bool = False) -> None:
        """Take in every change made before now. Each operation starts with this; it costs about 0.1 ms."""
        while not (turn := self._syncing.acquire(timeout=_WAIT_FOR_SYNC)):
            if self._loaded and not patient and any(ns.files.has_backlog for ns in self._namespaces.values()):
                break
        if turn:
            try:
                if self._closed:
                    raise KbError("this KnowledgeBase is closed")
                for namespace in self._namespaces.values():
                    namespace.refresh()
                self._loaded = True
            finally:
                self._syncing.release()
        for namespace in self._namespaces.values():
            if error := namespace.catalog.settings_error:
                raise error.with_traceback(None)

    def _catch_up_in_background(self) -> None:
        with self._syncing:
            for namespace in self._namespaces.values():
                namespace.refresh(for_query=False)
        if self._engine:
            self._engine.index.commit()
        for namespace in self._namespaces.values():
            _ = namespace.lineage  # Ahead of the next query.

    def _on_change(self, added: list[Entry], removed: list[Entry]) -> None:
        if self._engine:
            self._engine.update(added, removed)

    def _open_engine(self) -> "Engine":
        """The search index is built on first use, so that whatever does not search needs no model."""
        if self._engine is None:
            from kb.base.engine import Engine

            with self._opening:
                if self._engine is None:
                    watchers = [watcher for namespace in self._namespaces.values() for watcher in namespace.watchers()]
                    _ = self._home.lineage  # First, so that the index can take the memory that reading it frees.
                    # Built outside the lock, so that operations which need no index can go on.
                    entries = self._entries()
                    engine = Engine(self._home, entries, watchers, self._catch_up_in_background)
                    with self._syncing:
                        before, now = set(entries), self._entries()
                        engine.update([entry for entry in now if entry not in before], before.difference(now))
                        self._engine = engine
        return self._engine

    def _entries(self, accept: Filter | None = None) -> list[Entry]:
        """Without a filter, every file, usable or not."""
        entries = [entry for namespace in self._namespaces.values() for entry in namespace.catalog.entries()]
        return list(filter(accept, entries)) if accept else entries

    def _filter(
        self,
        *,
        scope: str | None = None,
        type: str | Sequence[str] | None = None,
        tags: str | Sequence[str] | None = None,
        since: str | datetime | None = None,
        project: str | None = None,
        source_tool: str | None = None,
        session_id: str | None = None,
        retired: bool = False,
        without: frozenset[str] = frozenset(),
        other_projects: bool = False,
    ) -> Filter:
        return Filter(
            self._namespaces,
            scope and self._scope(scope),
            frozenset(map(self._existing_type, as_list(type))),
            frozenset(unicodedata.normalize("NFC", tag).lstrip("#").casefold() for tag in as_tags(tags)),
            parse_moment(since).timestamp() if since else None,
            project,
            source_tool,
            session_id,
            retired,
            without,
            tuple(namespace.lineage.head for namespace in self._namespaces.values()) if since else (),
            None if other_projects else self._here,
        )

    def _moment(self) -> tuple[tuple[int, str | None], ...]:
        """Changes whenever a file or the history does."""
        return tuple((space.catalog.generation, space.lineage.head) for space in self._namespaces.values())

    def _muted(self) -> frozenset[str]:
        return frozenset().union(*(namespace.muted for namespace in self._namespaces.values()))

    def _scope(self, scope: str) -> str:
        if scope not in (REPO, GLOBAL):
            raise InvalidInputError(f"unknown scope {scope!r}; choose from {REPO}, {GLOBAL}")
        return scope

    def _existing_type(self, spelling: str) -> str:
        """A type of the table, or one that only some file names."""
        name = snake_case(spelling)
        if not self.settings.types.recognise(spelling) and any(entry.type == name for entry in self._entries()):
            return name
        return self.settings.types.require(spelling)

    def _find(self, reference: str | Memory) -> Entry:
        """By id, by path, or by the start of an id. Never by likeness."""
        text = reference.id if isinstance(reference, Memory) else os.fspath(reference)
        catalogs = [namespace.catalog for namespace in self._namespaces.values()]
        if isinstance(reference, Memory) and reference.path and reference.namespace_id in self._namespaces:
            entry = self._namespaces[reference.namespace_id].catalog.by_path.get(reference.path)
            if entry and entry.id == reference.id:
                return entry
        found = [entry for catalog in catalogs for entry in catalog.by_id.get(text, ())]
        for namespace in () if found else self._namespaces.values():
            for path in self._spellings_of_path(namespace, text):
                if entry := namespace.catalog.by_path.get(path):
                    return entry
        if not found and any(text in ns.lineage.by_id or ns.drafts.of(text) for ns in self._namespaces.values()):
            raise NotFoundError(f"{text} has been forgotten; `kb restore {text}` brings it back")  # It is no prefix.
        found = found or [entry for entry in self._entries() if text and entry.id.startswith(text)]
        if len(found) == 1:
            return found[0]
        if not found:
            raise NotFoundError(f"no memory has the id or path {text!r}; `kb list` and `kb search` show them")
        choices = ", ".join(sorted(f"{entry.id} ({entry.path})" for entry in found)[:10])
        raise InvalidInputError(f"{text!r} fits {len(found)} memories; name one by its path: {choices}")

    def _reference(self, entry: Entry) -> str:
        """The id, unless a copied file shares it."""
        holders = sum(len(space.catalog.by_id.get(entry.id, ())) for space in self._namespaces.values())
        return entry.id if holders == 1 else (self._namespaces[entry.namespace].root / entry.path).as_posix()

    def _spellings_of_path(self, namespace: Namespace, text: str) -> list[str]:
        """Relative to the memory folder, to its parent or to the repository; or absolute."""
        path = os.path.normpath(text).replace(os.sep, "/")
        starts = ("", f"{namespace.root.as_posix()}/", namespace.prefix, f"{namespace.root.name}/")
        return [unicodedata.normalize(form, path.removeprefix(start)) for start in starts for form in ("NFC", "NFD")]

    def _now(self) -> float:
        return time.time() if self._clock is None else self._clock

    def _status(self, entry: Entry) -> str:
        return status_of(entry, self._namespaces)

    def _recency(self, entry: Entry) -> float:
        namespace = self._namespaces[entry.namespace]
        days = (self._now() - namespace.times(entry)[1]) / 86_400
        return recency(self.settings.types, entry.type, days, namespace.uses(entry))

    def _memory(self, entry: Entry) -> Memory:
        """The caller's own copy, with what git and local state know added to what the file says."""
        namespace = self._namespaces[entry.namespace]
        fields = entry.fields()
        fields["created_at"], fields["updated_at"] = namespace.dates(entry)
        fields.update(id=entry.id, type=entry.type, status=self._status(entry), usage_count=namespace.uses(entry))
        memory = Memory(
            **fields,
            path=entry.path,
            namespace_id=entry.namespace,
            recency=round(self._recency(entry), 4),
            muted=entry.id in namespace.muted,
            version=entry.version,
        )
        return memory.bound_to(cast("Origin", self)) if self._clock is None else memory
