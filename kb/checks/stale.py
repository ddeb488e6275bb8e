"""Evidence that the code has moved on from a memory."""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import NamedTuple

from msgspec import Struct

from kb.checks.guard.codebase import Codebase
from kb.errors import InvalidInputError, KbError
from kb.model.ageing import FADED
from kb.model.memory import Memory
from kb.model.times import parse_time
from kb.notices import notify
from kb.recall.file_references import is_rule_file, mentioned_names, missing_files, source_files
from kb.store.git.log import line_of
from kb.text.globs import applies_to
from kb.workspace import Workspace

_ORDER = ("deleted", "expired", "no-match", "changed", "faded")
_MOST_COMMITS = 20_000
_SAME_MOMENT = 5
"""Seconds by which kb's commit may follow the date that it writes."""


class Evidence(Struct):
    code: str
    """`deleted`, `changed`, `no-match`, `expired` or `faded`."""
    message: str
    file: str | None = None
    commit: str | None = None


class Stale(Struct):
    memory: Memory
    evidence: list[Evidence]


class _Event(NamedTuple):
    age: int
    """How many commits ago."""
    commit: str
    time: int
    subject: str
    status: str
    moved_to: str | None


def expiry(memory: Memory, now: datetime) -> Iterator[Evidence]:
    for key in ("valid_until", "expires_at"):
        value = str((memory.structured_data or {}).get(key) or memory.extra.get(key) or "")
        with suppress(InvalidInputError):
            # A bare date includes its day.
            if value and now - timedelta(days=0 if ":" in value else 1) >= parse_time(value):
                yield Evidence("expired", f"its {key}, {value}, has passed")


class CodeHistory:
    """The repository's files, and what has happened to them since some time. A merged branch counts as one change."""

    def __init__(self, code: Codebase, prefix: str, since: float) -> None:
        self._code, self._top, self._prefix, self._since = code, code.top, prefix, since
        self._repository = code.repository if code.repository and code.repository.head() else None
        self._present = {file for file in code.listing() if os.path.lexists(f"{code.top}/{file}")}
        self._matched: dict[tuple[str, ...], bool] = {}
        self._texts: dict[str, str] = {}

    def evidence(self, memory: Memory, updated: float, is_committed: bool) -> Iterator[Evidence]:
        paths = tuple(memory.paths)
        if paths and paths not in self._matched:
            self._matched[paths] = any(applies_to(paths, file) for file in self._present)
        if paths and not self._matched[paths]:
            yield Evidence("no-match", f"its paths ({', '.join(paths)}) match no file")
        missing = missing_files(memory, self._top)
        named = (self._full_path(name) for name in mentioned_names(memory))
        for file in dict.fromkeys([*missing, *source_files(memory), *filter(None, named)]):
            later = self._later_events(memory, file, updated, is_committed)
            if file in missing or (file not in self._present and (later or file in self._uncommitted)):
                yield self._deletion(file)
            elif file == memory.source_file and is_rule_file(file) and self._still_says(file, memory.content):
                continue
            elif edits := [event for event in later if event.status != "A"]:
                times = "once" if len(edits) == 1 else f"{len(edits)} times"
                message = f"{file} has changed {times} since the memory was updated, last {_where(edits[0])}"
                yield Evidence("changed", message, file, edits[0].commit)
            elif file in self._uncommitted and os.lstat(self._top / file).st_mtime > updated + 1:
                yield Evidence("changed", f"{file} has uncommitted changes that are newer than the memory", file)

    def _still_says(self, file: str, content: str) -> bool:
        """Import drops a list's markers, and may put a lead-in such as `Never:` before a rule."""
        if file in self._present and file not in self._texts:
            excerpts = self._code.files([file])
            with suppress(KbError):  # A link may lead out of the project.
                self._texts[file] = "".join(f"{line}\n" for each in excerpts for line in _lines(each.text))
        text = self._texts.get(file, "")
        return all(f"{line}\n" in text or f"{line.split(': ', 1)[-1]}\n" in text for line in _lines(content))

    def _deletion(self, file: str) -> Evidence:
        last = next(iter(self._events.get(file, ())), None)
        if not last or last.status not in "DR":
            return Evidence("deleted", f"{file} is not there", file)
        what = f"moved to {last.moved_to}" if last.moved_to else "deleted"
        return Evidence("deleted", f"{file} was {what} {_where(last)}", file, last.commit)

    def _later_events(self, memory: Memory, file: str, updated: float, is_committed: bool) -> list[_Event]:
        """Commits are put in order where possible, because their times are coarse and a squash merge resets them."""
        own = self._events.get(f"{self._prefix}{memory.path}", []) if is_committed else []
        since = [event for event in own if event.time >= updated - _SAME_MOMENT]
        written = next((event for event in since if event.time <= updated + _SAME_MOMENT), since[-1] if since else None)
        events = self._events.get(file, [])
        return [event for event in events if (event.age < written.age if written else event.time > updated)]

    def _full_path(self, name: str) -> str | None:
        """The one file, present or past, that a name can mean. Other memories are no code."""
        candidates = self._by_name.get(name.rpartition("/")[2], ())
        fitting = [name] if name in candidates else [path for path in candidates if path.endswith(f"/{name}")]
        if len(fitting) > 1:
            fitting = [path for path in fitting if path in self._present]
        return fitting[0] if len(fitting) == 1 and not (self._prefix and fitting[0].startswith(self._prefix)) else None

    @cached_property
    def _by_name(self) -> dict[str, set[str]]:
        by_name = defaultdict(set)
        for path in (*self._present, *self._events, *self._uncommitted):
            by_name[path.rpartition("/")[2]].add(path)
        return by_name

    @cached_property
    def _uncommitted(self) -> set[str]:
        options = ("--porcelain", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules")
        rows = os.fsdecode(self._repository.run("status", *options)).split("\0") if self._repository else ()
        return {row[3:] for row in rows if row and row[0] != "A"}

    @cached_property
    def _events(self) -> dict[str, list[_Event]]:
        """By path, newest first."""
        if not self._repository:
            return {}
        options = (
            *("--format=%x01%H %ct %s", "--name-status", "-z", "-M", "-l500", "--root"),
            *("--first-parent", "--diff-merges=first-parent", "--no-show-signature", "--no-color", "--no-relative"),
            *(f"--max-age={max(int(self._since) - _SAME_MOMENT, 0)}", f"--max-count={_MOST_COMMITS}"),
        )
        events = defaultdict(list)
        log = b"\0" + self._repository.run("log", *options, "HEAD", "--")
        for age, record in enumerate(log.split(b"\0\x01")[1:]):
            heading, *rest = record.decode(errors="backslashreplace").split("\0")
            commit, time, subject = heading.split(" ", 2)
            tokens = iter(rest)
            for token in tokens:
                if status := token.strip()[:1]:
                    path, moved_to = next(tokens), next(tokens) if status == "R" else None
                    events[path].append(_Event(age, commit, int(time or 0), subject, status, moved_to))
                    if moved_to:
                        events[moved_to].append(_Event(age, commit, int(time or 0), subject, "A", None))
        return dict(events)


def _lines(text: str) -> list[str]:
    return [" ".join(words) for line in text.splitlines() if (words := line.split())]


def _where(event: _Event) -> str:
    day = datetime.fromtimestamp(min(event.time, 2**35), UTC).date()
    return f'in {event.commit[:8]} on {day} ("{event.subject[:80]}")'


def stale(workspace: Workspace) -> list[Stale]:

    workspace.catch_up(patient=True)
    home = workspace.home
    if home.repository and home.repository.shallow_commits():
        notify("this clone is shallow, so earlier changes to files are not seen; run `git fetch --unshallow`")
    updated = {entry: home.times(entry)[1] for entry in workspace.entries(workspace.select(scope=home.name))}
    now = datetime.fromtimestamp(workspace.now(), UTC)
    history = CodeHistory(Codebase(home.top, workspace.folder), home.prefix, min(updated.values(), default=0))
    found = []
    for entry, time in updated.items():
        memory = workspace.memory(entry)
        evidence = [*expiry(memory, now)]
        if entry.namespace == "repo":
            is_committed = any(step.facts.body_hash == entry.body_hash for step in line_of(home.lineage, entry))
            evidence += history.evidence(memory, time, is_committed)
        if workspace.recency(entry) <= FADED:
            days = (now - memory.updated_at).days
            message = f"it was last updated {days:,} days ago, and its weight has faded to {memory.recency:.2f}"
            evidence.append(Evidence("faded", message))
        if evidence:
            found.append(Stale(memory, sorted(evidence, key=lambda item: _ORDER.index(item.code))))
    return sorted(found, key=lambda stale: (_ORDER.index(stale.evidence[0].code), str(stale.memory.path)))
