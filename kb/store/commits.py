"""Committing some paths and nothing else, leaving the user's index as it was if that fails."""

import os
import re
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from datetime import UTC, datetime

from msgspec import Struct

from kb.environment import COMMITTING
from kb.errors import KbError
from kb.model.times import format_time
from kb.notices import notify
from kb.store.git import GitError, Repository, literal, modified, run_git

REASON_TRAILER = "Change-Reason"
TIME_TRAILER = "Changed-At"
"""Git's own dates are whole seconds, too coarse to tell two quick changes apart."""

_LOCK_PAUSES = (0.02, 0.05, 0.1, 0.2, 0.4, 0.8)
_MOST_PATHSPECS = 100
_IGNORED = "git ignores the file"
_SUMMARY = re.compile(rb"^\[.*? ([0-9a-f]{4,})\] ", re.MULTILINE)
_LOCK = re.compile(r"'((?:\w:)?/.*\.git\b.*\.lock)'")


class Receipt(Struct):
    """What became of a write in git."""

    committed: bool = False
    commit: str | None = None
    branch: str | None = None
    note: str | None = None
    """Why there is no commit."""


def status(repository: Repository, paths: Collection[str]) -> dict[str, str]:
    """Git's two status letters for each of these paths that differs from HEAD."""
    within = paths if len(paths) <= _MOST_PATHSPECS else [os.path.commonpath(list(paths))]
    options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignored")
    rows = map(os.fsdecode, repository.run("status", *options, "--", *map(literal, within)).split(b"\0"))
    wanted = set(paths)
    return {row[3:]: row[:2] for row in rows if row[3:] in wanted}


def commit(
    repository: Repository, paths: Collection[str], message: str, reason: str | None = None, new: bool = False
) -> Receipt:
    """The paths are relative to the repository. `new` says that git knows none of them, which saves asking it."""
    untracked: list[str] = []
    try:
        if obstacle := repository.obstacle():
            return Receipt(note=obstacle)
        changed = dict.fromkeys(paths, "??") if new else status(repository, paths)
        ignored = [path for path, letters in changed.items() if letters == "!!"]
        changed = {path: letters for path, letters in changed.items() if letters != "!!"}
        if not changed:
            return Receipt(note=_IGNORED if ignored else "git sees no change to the file")
        if ignored:
            notify(f"not committed, because git ignores it: {', '.join(ignored[:5])}")
        untracked = [path for path, letters in changed.items() if letters == "??"]
        is_sparse = (repository.git_dir / "info" / "sparse-checkout").exists()
        if untracked:
            _run_on(repository, untracked, "add", "--intent-to-add", *["--sparse"] * is_sparse)
        before = _stamps(repository, changed)
        trailers = [f"{REASON_TRAILER}: {reason}"] * bool(reason)
        trailers.append(f"{TIME_TRAILER}: {format_time(datetime.now(UTC))}")
        messages = ("-m", message, "-m", "\n".join(trailers))
        summary = _run_on(repository, changed, "commit", "--only", *messages, environment={COMMITTING: "1"})
    except GitError as error:
        if untracked and "index.lock" not in str(error).partition("\n")[0]:
            with suppress(GitError):
                _run_on(repository, untracked, "rm", "--cached", "--quiet", "--force", "--ignore-unmatch")
        return Receipt(note=_explain(str(error)))
    if _stamps(repository, changed) != before:
        # A hook has reformatted the files in git's temporary index. The real one still has them as they were.
        with suppress(GitError):
            _run_on(repository, changed, "reset", "--quiet")
    return _receipt(repository, summary)


def _stamps(repository: Repository, paths: Collection[str]) -> list[object]:
    return [modified(f"{repository.top}/{path}") for path in paths]


def _receipt(repository: Repository, summary: bytes) -> Receipt:
    """Only git's own summary is sure to name the commit: someone may have switched branches since."""
    branch, head = repository.branch(), repository.head()
    named = _SUMMARY.search(summary)
    if named and not (str(head).startswith(named[1].decode()) and branch == repository.branch()):
        with suppress(KbError):
            head = repository.resolve(named[1].decode())
            holders = repository.text("for-each-ref", "--contains", head, "--format=%(refname:lstrip=2)", "refs/heads")
            branch = branch if branch in holders.split() else next(iter(holders.split()), None)
    return Receipt(True, head, branch)


def _run_on(
    repository: Repository, paths: Collection[str], *arguments: str, environment: Mapping[str, str] | None = None
) -> bytes:
    """Retries while another git holds the index."""
    pathspecs = b"\0".join(os.fsencode(literal(path)) for path in paths)
    arguments = (*arguments, "--pathspec-from-file=-", "--pathspec-file-nul")
    pauses = list(_LOCK_PAUSES)
    while True:
        try:
            return run_git(repository.top, *arguments, input=pathspecs, environment=environment, takes_locks=True)
        except GitError as error:
            if not pauses or "index.lock" not in str(error).partition("\n")[0]:
                raise
            time.sleep(pauses.pop(0))


def _explain(output: str) -> str:
    if lock := _LOCK.search(output):
        return f"{lock[1]} exists; if no git is running, delete it"
    if "addIgnoredFile" in output or "ignored by" in output:
        return _IGNORED
    if "user.email" in output or "empty ident" in output:
        return "git has no identity; set user.name and user.email"
    lines = [line.strip() for line in output.splitlines() if line.strip() and not line.startswith("hint:")]
    cause = next((line for line in lines if line.startswith(("fatal:", "error:", "git cannot"))), None)
    return (cause or f"a git hook refused it{': ' + lines[-1] if lines else ''}")[:200]
