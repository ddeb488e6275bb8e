"""Git's history of one memory folder: read once, cached, and extended as HEAD moves."""

import threading
import time
from collections.abc import Iterable, Iterator
from functools import partial

from indexer.cache import Cache
from indexer.watch.scan import is_markdown
from kb.config.team import SETTINGS_NAME
from kb.store.cached_values import Packer
from kb.store.catalog import Catalog
from kb.store.entry import Entry, body_hash, is_text, path_id
from kb.store.format.reader import MAX_FILE_BYTES, parse
from kb.store.git.lineage import (
    LINEAGE_OPTIONS,
    Commit,
    Facts,
    FileChange,
    Lineage,
    Step,
    alike,
    parse_changes,
    parse_log,
)
from kb.store.git.moves import moves, prefix_at
from kb.store.git.repository import GitError, Repository, literal

Log = list[tuple[Commit | None, list[FileChange]]]

_LINEAGES = Packer(Lineage)
_FACTS = Packer(Facts)
_BLOB_BATCH = 2000
_SEPARATE_PARENTS = ("-c", "log.diffMerges=separate")


class GitLog:
    def __init__(self, repository: Repository, prefix: str, catalog: Catalog, cache: Cache) -> None:
        """`prefix` is the folder's path in the repository, with a final slash, or empty."""
        self.repository, self.prefix = repository, prefix
        self._catalog, self._cache = catalog, cache
        self._lineage: Lineage | None = None
        self._stamp: object = None
        self._wanted: object = None
        self._lock = threading.Lock()

    def look(self) -> None:
        """Note where HEAD is now."""
        self._wanted = self.repository.head_stamp()

    def current(self) -> Lineage:
        """Empty if git cannot be asked."""
        if self._lineage is not None and self._stamp == self._wanted:
            return self._lineage
        with self._lock:
            stamp = self._wanted
            if self._lineage is None or self._stamp != stamp:
                self._lineage, self._stamp = self._read(), stamp
            return self._lineage

    def _read(self) -> Lineage:
        known = self._lineage or self._cached()
        started, is_first = time.monotonic(), self._lineage is None
        known_head = known.head
        try:
            lineage = self._advance(known, self.repository.head())
        except GitError:
            return Lineage()
        # Cache it only if that will save more time than writing it out takes. A new process must import GitPython too.
        saving = time.monotonic() - started + (0.06 if is_first and lineage.head != known_head else 0)
        if saving > 0.03 + 2e-6 * len(lineage.lines):
            self._cache.put("lineage", {b"": _LINEAGES.pack(lineage)})
        return lineage

    def _cached(self) -> Lineage:
        return self._sharing(_LINEAGES.unpack(self._cache.get("lineage", [b""]).get(b"")) or Lineage())

    def _sharing(self, lineage: Lineage) -> Lineage:
        """Use the catalog's copy of each path, hash and id, which more than halves a lineage's size."""
        by_path, by_id = self._catalog.by_path.get, self._catalog.by_id.get
        for line in lineage.lines:
            step = line[-1]
            if (entry := by_path(step.path)) and entry.version == step.blob:
                line[-1] = Step(step.commit, entry.path, entry.version, facts_of(entry), step.edited, step.deleted)
        lineage.at_path = {(e.path if (e := by_path(path)) else path): n for path, n in lineage.at_path.items()}
        lineage.by_id = {(held[0].id if (held := by_id(id)) else id): n for id, n in lineage.by_id.items()}
        return lineage

    def as_of(self, commit: str) -> Lineage:
        if (prefix := prefix_at(self.repository, self.prefix, commit)) != self.prefix:
            return GitLog(self.repository, prefix, self._catalog, self._cache)._advance(Lineage(), commit)
        present = self.current()
        with self._lock:
            copy = present.without(())
        return self._advance(copy or Lineage(), commit)

    def _advance(self, lineage: Lineage, head: str | None) -> Lineage:
        shallow = sorted(self.repository.shallow_commits())
        if head is None:
            return Lineage()
        if lineage.head == head and lineage.shallow == shallow:
            return lineage
        start = self._common_start(lineage, head) if lineage.head and lineage.shallow == shallow else None
        lineage, log = start or (Lineage(shallow=shallow), self._whole_log(head))
        log = [(commit, list(filter(_is_memory, changes))) for commit, changes in log]
        facts = self._facts(change for _, changes in log for change in changes)
        for commit, changes in log:
            if commit and (news := lineage.news(changes)):
                true_changes = list(self._without_false_renames(news, facts))
                lineage.add(commit, true_changes, facts, partial(path_id, self._catalog.namespace))
        lineage.head = head
        return lineage if start else self._sharing(lineage)

    def _common_start(self, lineage: Lineage, head: str) -> tuple[Lineage, Log] | None:
        """As much of what is known as holds for the new head, and the log from there."""
        try:
            log = self._log(f"{lineage.head}...{head}", self.prefix)
        except GitError:
            return None  # The old head has been pruned.
        if any(c.path == SETTINGS_NAME and c.status in "AR" for _, changes in log for c in changes):
            return None  # The folder may have moved.
        if all(commit for commit, _ in log):
            return lineage, log
        left = self.repository.text("rev-list", "--parents", f"{head}..{lineage.head}").splitlines()
        # A merge may have hidden commits that the new head shows.
        earlier = None if any(row.count(" ") > 1 for row in left) else lineage.without({r.split()[0] for r in left})
        return (earlier, [(commit, changes) for commit, changes in log if commit]) if earlier else None

    def _whole_log(self, head: str) -> Log:
        log: Log = []
        prefix = self.prefix
        for move, former in moves(self.repository, prefix, head):
            # Git's log would have the move add every file.
            trees = f"{move}^:{former}", f"{move}:{prefix}"
            moved = parse_changes(self._finding_renames("diff-tree", "-r", "-z", *trees))
            since = self._log(f"{move}^..{head}", prefix)
            log = [(commit, moved if commit and commit.hash == move else changes) for commit, changes in since] + log
            head, prefix = f"{move}^", former
        return self._log(head, prefix) + log

    def _log(self, revisions: str, prefix: str) -> Log:
        return parse_log(self._finding_renames("log", *LINEAGE_OPTIONS, revisions, "--", literal(prefix)), prefix)

    def _finding_renames(self, command: str, *arguments: str) -> bytes:
        try:
            return self.repository.run(*_SEPARATE_PARENTS, command, "-M", *arguments)
        except GitError:
            # A partial clone lacks the blobs by which git guesses at renames.
            return self.repository.run(*_SEPARATE_PARENTS, command, "-M100%", *arguments)

    def _facts(self, changes: Iterable[FileChange]) -> dict[str, Facts]:
        facts: dict[str, Facts] = {}
        wanted: dict[str, str] = {}
        for change in changes:
            entry = self._catalog.by_path.get(change.path)
            if entry and entry.version == change.blob:
                facts[change.blob] = facts_of(entry)
            elif change.status != "D":
                wanted[change.blob] = self.prefix + change.path
            if change.status == "R":
                wanted[change.old_blob] = self.prefix + change.old_path
        for key, data in self._cache.get("blobs", [name.encode() for name in wanted.keys() - facts.keys()]).items():
            if cached := _FACTS.unpack(data):
                facts[key.decode()] = cached
        unread = list(wanted.keys() - facts.keys())
        for start in range(0, len(unread), _BLOB_BATCH):
            blobs = self.repository.files(
                {name: wanted[name] for name in unread[start : start + _BLOB_BATCH]}, MAX_FILE_BYTES
            )
            parsed = {name: parse(data, "") for name, data in blobs.items()}
            found = {name: Facts(file.fields.get("id"), body_hash(file)) for name, file in parsed.items()}
            self._cache.put("blobs", {name.encode(): _FACTS.pack(fact) for name, fact in found.items()})
            facts |= found
        return dict.fromkeys(unread, Facts(None, 0)) | facts

    def _without_false_renames(self, changes: list[FileChange], facts: dict[str, Facts]) -> Iterator[FileChange]:
        renames = [c for c in changes if c.status == "R" and facts[c.blob] != facts[c.old_blob]]
        unsure = [c for c in renames if not (facts[c.blob].id and facts[c.old_blob].id)]
        blobs = self.repository.files(
            {blob: self.prefix + c.path for c in unsure for blob in (c.blob, c.old_blob)}, MAX_FILE_BYTES
        )
        bodies = {name: parse(data, "").fields["content"] for name, data in blobs.items()}
        false = {c for c in renames if facts[c.blob].id != facts[c.old_blob].id} - set(unsure)
        false |= {c for c in unsure if not alike(bodies.get(c.old_blob, ""), bodies.get(c.blob, ""))}
        for change in changes:
            if change in false:
                yield change._replace(status="D", path=change.old_path)
                yield change._replace(status="A", old_path=change.path)
            else:
                yield change


def _is_memory(change: FileChange) -> bool:
    return is_markdown(change.path) and is_text(change.path)


def facts_of(entry: Entry) -> Facts:
    return Facts(entry.id if entry.has_id else None, entry.body_hash)


def line_of(lineage: Lineage, entry: Entry) -> list[Step]:
    """The committed past of a file in the work tree, which may have been moved or edited since."""
    number = lineage.at_path.get(entry.path)
    if number is not None:
        last = lineage.lines[number][-1]
        if entry.has_id and last.facts.id == entry.id:
            return lineage.lines[number]
        if not last.deleted and last.path == entry.path and not (entry.has_id and entry.id in lineage.by_id):
            return lineage.lines[number] if not (entry.has_id and last.facts.id) else []
    number = lineage.by_id.get(entry.id) if entry.has_id else None
    return [] if number is None else lineage.lines[number]
