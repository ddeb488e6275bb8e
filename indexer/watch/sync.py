"""The one routine that compares a folder with what is known of it: at start, on events, and when events are lost."""

import time
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from indexer.watch.scan import UNSETTLED, scan
from indexer.watch.watcher import EVERYTHING, Watcher, watch

_CHEAP_SCAN_SECONDS = 0.01
_CHECK_SECONDS = 10


@dataclass
class Plan:
    stale: list[str] = field(default_factory=list)
    """Files to read again."""
    gone: list[str] = field(default_factory=list)
    touched: set[str] = field(default_factory=set)
    """Every path that an event named, Markdown or not."""


class FolderSync:
    """Callers take turns, and record in `stamps` each file that they have read."""

    def __init__(self, root: Path, watcher: Watcher | None = None) -> None:
        self.root = root
        self.watcher = watcher or watch(root)
        self.stamps: dict[str, int] = {}
        self.skipped: dict[str, str] = {}
        self._folders = {EVERYTHING}
        self._events_missed = False
        self._scanned_at = 0.0
        self._recent_scans: deque[float] = deque(maxlen=3)

    def plan(self, also: Iterable[str] = (), for_query: bool = False) -> Plan:
        plan = Plan(touched=self.watcher.changes() | set(also))
        checking = self._scan_is_due(for_query) and EVERYTHING not in plan.touched
        if checking:
            plan.touched.add(EVERYTHING)
        stale: set[str] = set()
        gone: set[str] = set()
        folders = []
        for path in plan.touched:
            if path in self._folders or (self.root / path).is_dir():
                folders.append(path)
                gone.update([path] if path in self.stamps else [])
                continue
            listing = scan(self.root, path)
            self.skipped.pop(path, None)
            self.skipped |= listing.skipped
            # An event outranks the stamp, which two quick writes can share.
            stale |= listing.stamps.keys()
            if path in self.stamps and path not in listing.stamps:
                gone.add(path)
        explained = len(stale) + len(gone)
        self._compare([EVERYTHING] if EVERYTHING in folders else folders, stale, gone)
        if checking and len(stale) + len(gone) > explained and len(folders) == 1 and self.watcher.exact:
            self._suspect_silence(stale, gone)
        plan.stale, plan.gone = sorted(stale), sorted(gone - stale)
        return plan

    def _compare(self, folders: list[str], stale: set[str], gone: set[str]) -> None:
        if not folders:
            return
        started = time.monotonic()
        present: dict[str, int] = {}
        prefixes = tuple(f"{folder}/" if folder else "" for folder in folders)
        self.skipped = {path: cause for path, cause in self.skipped.items() if not f"{path}/".startswith(prefixes)}
        if folders == [EVERYTHING]:
            self._folders = {EVERYTHING}
        for folder in folders:
            listing = scan(self.root, folder)
            present |= listing.stamps
            self._folders |= listing.folders
            self.skipped |= listing.skipped
        stale.update(path for path, stamp in present.items() if stamp == UNSETTLED or self.stamps.get(path) != stamp)
        gone.update(path for path in self.stamps if path.startswith(prefixes) and path not in present)
        if folders == [EVERYTHING]:
            self._scanned_at = time.monotonic()
            self._recent_scans.append(self._scanned_at - started)

    def _suspect_silence(self, stale: set[str], gone: set[str]) -> None:
        """A change that no event announced means a file system without them, such as a network share."""
        surprises = gone | {path for path in stale if self.stamps.get(path) != UNSETTLED}
        late = self.watcher.changes()
        if late:
            self._compare([EVERYTHING], stale, gone)
        elif surprises:
            self._events_missed = True

    def _scan_is_due(self, for_query: bool) -> bool:
        """Scans back the events up, and stand in for those that cannot be trusted, in a small share of the time."""
        elapsed = time.monotonic() - self._scanned_at
        cost = min(self._recent_scans, default=0)  # One scan on a busy machine says little.
        if self.watcher.exact and not self._events_missed:
            # A query waits for the check only where no background thread has made it.
            return elapsed > max(_CHECK_SECONDS, 500 * cost) * (1.5 if for_query else 1)
        if for_query:
            return cost < _CHEAP_SCAN_SECONDS or elapsed > 20 * cost
        return elapsed > max(_CHECK_SECONDS, 200 * cost)
