"""Sorting the changes in git's log into one line of descent for each memory."""

import os
import sys
from collections.abc import Callable, Container, Iterator
from contextlib import suppress
from difflib import SequenceMatcher
from typing import NamedTuple

from msgspec import Struct

from kb.model.times import parse_time
from kb.store.git.commits import REASON_TRAILER, TIME_TRAILER

_MOST_UNDONE = 200


class Commit(Struct, frozen=True, array_like=True, gc=False):
    hash: str
    time: float
    author: str
    reason: str


class Facts(Struct, frozen=True, array_like=True, gc=False):
    """What lineage needs to know of a blob."""

    id: str | None
    body_hash: int


class Step(Struct, frozen=True, array_like=True, gc=False):
    commit: int
    """A position in `Lineage.commits`."""
    path: str
    blob: str
    facts: Facts
    edited: float | None = None
    """When the body last changed, unless it is still the one that the memory was added with."""
    deleted: bool = False


class FileChange(NamedTuple):
    status: str
    path: str
    blob: str
    old_path: str
    old_blob: str
    in_merge: bool = False
    """Then it is the difference from one of the parents."""


_OPTIONS = (
    # A line end is the one separator that neither a name nor an unfolded trailer can hold.
    "--format=%m%H %P%n%at%n"
    + "".join(f"%(trailers:key={key},valueonly,unfold,separator=%x2C)%n" for key in (REASON_TRAILER, TIME_TRAILER))
    + "%aN",
    *("--raw", "-z", "--root", "--no-abbrev", "--date-order", "--reverse", "--left-right"),
    *("--no-show-signature", "--no-follow", "--no-color", "--no-ext-diff", "--no-textconv", "--encoding=UTF-8"),
)
LOG_OPTIONS = (*_OPTIONS, "-c")
LINEAGE_OPTIONS = (*_OPTIONS, "-m", "--full-history")
"""Git's default hides a merge that takes one side whole, and the other side's commits with it."""


def parse_log(output: bytes, prefix: str) -> list[tuple[Commit | None, list[FileChange]]]:
    """Paths lose the prefix. The commit is None where it is only on the left of `old...new`."""
    log: list[tuple[Commit | None, list[FileChange]]] = []
    tokens = iter(os.fsdecode(output).split("\0"))
    last, parents = "", []
    for token in tokens:
        if (token := token.lstrip("\n")).startswith(("<", ">")):
            names, seconds, reason, exact, author = token.encode(errors="replace").decode().split("\n", 4)
            name, *parents = names.split()
            if name == last:  # A merge is listed once for each parent.
                continue
            last = name
            time = _exact_time(float(seconds or 0), exact)
            commit = Commit(name[1:], time, sys.intern(author), sys.intern(reason.split(",")[-1].strip()))
            log.append((None if name[0] == "<" else commit, []))
        elif token.startswith(":"):
            log[-1][1].append(_change(token, tokens, prefix)._replace(in_merge=len(parents) > 1))
    return log


def parse_changes(output: bytes) -> list[FileChange]:
    """Of `git diff-tree -z` between two trees."""
    tokens = iter(os.fsdecode(output).split("\0")[:-1])
    return [_change(token, tokens, "") for token in tokens]


def _change(row: str, paths: Iterator[str], prefix: str) -> FileChange:
    words = row.split()
    parents = words[0].count(":")
    old_blob, blob = words[parents + 1], words[-2]
    old_path = next(paths).removeprefix(prefix)
    if parents > 1:
        status = "D" if not blob.strip("0") else "M"
    else:
        status = words[-1][0].replace("T", "M")
    path = next(paths).removeprefix(prefix) if status in "RC" else old_path
    return FileChange(status, path, blob, old_path, old_blob)


def _exact_time(author_time: float, trailer: str) -> float:
    with suppress(ValueError):
        if trailer and abs((exact := parse_time(trailer).timestamp()) - author_time) < 5:
            return exact
    return min(max(author_time, 0), 2**35)


def alike(old_body: str, new_body: str) -> bool:
    """Git judges a rename by the whole file, in which two short memories' headers can outweigh their words."""
    return SequenceMatcher(None, old_body.split()[:500], new_body.split()[:500]).ratio() >= 0.5


class Before(Struct, array_like=True):
    """What a commit replaced in a lineage."""

    lines: int
    at_path: dict[str, int | None] = {}
    by_id: dict[str, int | None] = {}


class Lineage(Struct):
    head: str | None = None
    shallow: list[str] = []
    commits: list[Commit] = []
    lines: list[list[Step]] = []
    at_path: dict[str, int] = {}
    """The line that last used each path."""
    by_id: dict[str, int] = {}
    befores: list[Before] = []
    """Of the last few commits, so that a switch of branch need not read the whole history again."""

    def without(self, hashes: Container[str]) -> "Lineage | None":
        """A copy, as it was before these commits. None unless they are the last few."""
        count = sum(commit.hash in hashes for commit in self.commits)
        kept = len(self.commits) - count
        if count > len(self.befores) or any(commit.hash in hashes for commit in self.commits[:kept]):
            return None
        befores = self.befores[: len(self.befores) - count]
        at_path, by_id = dict(self.at_path), dict(self.by_id)
        for before in reversed(self.befores[len(befores) :]):
            _put_back(at_path, before.at_path)
            _put_back(by_id, before.by_id)
        lines = self.lines[: self.befores[-count].lines if count else None]
        lines = [[step for step in line if step.commit < kept] for line in lines]
        return Lineage(self.head, self.shallow, self.commits[:kept], lines, at_path, by_id, befores)

    def news(self, changes: list[FileChange]) -> list[FileChange]:
        """Of a merge's differences from its parents, those that the lines do not show yet."""
        found: dict[str, FileChange] = {}
        for change in changes:
            if not change.in_merge:
                return changes
            sides = [(change.path, None if change.status in "AR" else change.old_blob, change.status != "D")]
            for path, in_parent, exists in sides + [(change.old_path, change.old_blob, False)] * (change.status == "R"):
                line = self.lines[self.at_path[path]] if path in self.at_path else []
                shown = line[-1].blob if line and line[-1].path == path and not line[-1].deleted else None
                is_known = any(step.blob == change.blob for step in line)
                if not exists and shown and shown == in_parent:
                    found[path] = FileChange("D", path, change.blob, path, shown)
                elif exists and shown != change.blob and (shown == in_parent or not is_known):
                    # A version that is taken from one side is as old as it was there.
                    source = change.blob if is_known else change.old_blob
                    found.setdefault(path, FileChange("M", path, change.blob, path, source))
        return list(found.values())

    def add(
        self, commit: Commit, changes: list[FileChange], facts: dict[str, Facts], bare_id: Callable[[str], str]
    ) -> None:
        """Every rename in `changes` must be a true one: of the same memory."""
        before = Before(len(self.lines))
        if self.commits:  # The first, which may hold every file, is never undone.
            self.befores = [*self.befores[1 - _MOST_UNDONE :], before]
        self.commits.append(commit)
        earlier = [self.at_path.get(change.old_path) for change in changes]
        ordered = sorted(zip(changes, earlier, strict=True), key=lambda pair: pair[0].status != "D")
        for change, previous in ordered:
            if change.status == "D":
                self._end(previous, change.path)
                continue
            new = facts[change.blob]
            name = new.id or bare_id(change.path)
            number = self._line_for(change, new, None if change.status == "A" else previous, name)
            if change.status == "M" and previous != number:
                self._end(previous, change.path)
            line = self.lines[number]
            if line and line[-1].deleted and line[-1].commit == len(self.commits) - 1:
                line.pop()  # It was moved and rewritten at once.
            same = next((step for step in reversed(line) if step.blob == change.old_blob), line[-1] if line else None)
            edited = None if not same else same.edited if same.facts.body_hash == new.body_hash else commit.time
            path = same.path if same and same.path == change.path else change.path  # One string serves every step.
            line.append(Step(len(self.commits) - 1, path, change.blob, new, edited))
            before.at_path.setdefault(change.path, self.at_path.get(change.path))
            self.at_path[change.path] = number
            holder = self.by_id.get(name)
            if holder is None or not new.id or self.lines[holder][-1].deleted:
                before.by_id.setdefault(name, holder)
                self.by_id[name] = number

    def _line_for(self, change: FileChange, new: Facts, previous: int | None, name: str) -> int:
        named = self.by_id.get(name)
        if previous is not None:
            old_id = self.lines[previous][-1].facts.id
            # A file that gains or loses its id is still the same memory.
            if new.id in (old_id, None) or (old_id is None and named in (None, previous)):
                return previous
        if named is not None:
            last = self.lines[named][-1]
            if (last.deleted or last.path == change.path) and (new.id or last.facts == new):
                return named
            if new.id:  # A copy, which shares the past but not the future.
                self.lines.append(list(self.lines[named]))
                return len(self.lines) - 1
        self.lines.append([])
        return len(self.lines) - 1

    def _end(self, number: int | None, path: str) -> None:
        if number is not None and (last := self.lines[number][-1]).path == path and not last.deleted:
            self.lines[number].append(Step(len(self.commits) - 1, last.path, last.blob, last.facts, last.edited, True))


def _put_back(numbers: dict[str, int], earlier: dict[str, int | None]) -> None:
    for name, number in earlier.items():
        if number is None:
            del numbers[name]
        else:
            numbers[name] = number
