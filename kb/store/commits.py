"""Committing some paths and nothing else, leaving the user's index as it was if that fails."""

import os
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from datetime import UTC, datetime

from msgspec import Struct

from kb.environment import COMMITTING
from kb.model.times import format_time
from kb.store.git import GitError, Repository, literal

REASON_TRAILER = "Change-Reason"
TIME_TRAILER = "Changed-At"
"""Git's own dates are whole seconds, too coarse to tell two quick changes apart."""

_LOCK_PAUSES = (0.02, 0.05, 0.1, 0.2, 0.4, 0.8)
_MOST_PATHSPECS = 100
_IGNORED = "git ignores the file"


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
        if "!!" in changed.values():
            return Receipt(note=_IGNORED)
        if not changed:
            return Receipt(note="git already holds this version")
        untracked = [path for path, letters in changed.items() if letters == "??"]
        if untracked:
            _run_on(repository, untracked, "add", "--intent-to-add")
        trailers = [f"{REASON_TRAILER}: {reason}"] * bool(reason)
        trailers.append(f"{TIME_TRAILER}: {format_time(datetime.now(UTC))}")
        messages = ("-m", message, "-m", "\n".join(trailers))
        _run_on(repository, changed, "commit", "--quiet", "--only", *messages, environment={COMMITTING: "1"})
    except GitError as error:
        if untracked and "index.lock" not in str(error).partition("\n")[0]:
            with suppress(GitError):
                _run_on(repository, untracked, "rm", "--cached", "--quiet", "--force", "--ignore-unmatch")
        return Receipt(note=_explain(str(error)))
    return Receipt(True, repository.head(), repository.branch())


def _run_on(
    repository: Repository, paths: Collection[str], *arguments: str, environment: Mapping[str, str] | None = None
) -> None:
    """Retries while another git holds the index."""
    pathspecs = b"\0".join(os.fsencode(literal(path)) for path in paths)
    for pause in (*_LOCK_PAUSES, None):
        try:
            repository.run(
                *arguments, "--pathspec-from-file=-", "--pathspec-file-nul", input=pathspecs, environment=environment
            )
            return
        except GitError as error:
            if pause is None or "index.lock" not in str(error).partition("\n")[0]:
                raise
            time.sleep(pause)


def _explain(output: str) -> str:
    if "index.lock" in output:
        return "git's index.lock exists; if no git is running, delete it"
    if "addIgnoredFile" in output or "ignored by" in output:
        return _IGNORED
    if "user.email" in output or "empty ident" in output:
        return "git has no identity; set user.name and user.email"
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    cause = next((line for line in lines if line.startswith(("fatal:", "error:", "git cannot"))), None)
    return (cause or f"a git hook refused it{': ' + lines[-1] if lines else ''}")[:200]
