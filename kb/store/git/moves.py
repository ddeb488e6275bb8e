"""Where a memory folder was before it was moved. Its settings file marks the place."""

import os
from collections.abc import Iterator
from contextlib import suppress

from kb.config.team import SETTINGS_NAME
from kb.store.git.repository import GitError, Repository, literal

_LAST_ADDITION = ("log", "-1", "--no-follow", "--no-show-signature", "--no-renames", "--diff-filter=A", "--format=%H")
_REMOVALS = ("diff-tree", "-r", "-z", "--no-renames", "--no-commit-id", "--diff-filter=D", "--name-only")


def moves(repository: Repository, prefix: str, head: str = "HEAD") -> Iterator[tuple[str, str]]:
    """The commits that moved the folder, the latest first, each with its prefix before."""
    with suppress(GitError):
        while commit := repository.text(*_LAST_ADDITION, head, "--", literal(prefix + SETTINGS_NAME)):
            if (former := _former_prefix(repository, prefix, commit)) is None:
                return
            yield commit, former
            head, prefix = f"{commit}^", former


def prefix_at(repository: Repository, prefix: str, commit: str) -> str:
    """The place, at that commit, of the folder that is at `prefix` now."""
    if not repository.has(commit, prefix + SETTINGS_NAME) and repository.has("HEAD", prefix + SETTINGS_NAME):
        for _, former in moves(repository, prefix):
            if repository.has(commit, (prefix := former) + SETTINGS_NAME):
                break
    return prefix


def _former_prefix(repository: Repository, prefix: str, commit: str) -> str | None:
    """Most settings files are alike, so the other files tell which of the removed folders this one is."""
    removed = os.fsdecode(repository.run(*_REMOVALS, commit, "--", f":(glob)**/{SETTINGS_NAME}")).split("\0")[:-1]
    present = _names_and_blobs(repository, f"{commit}:{prefix}") if removed else set()
    shared = {}
    for former in (path.removesuffix(SETTINGS_NAME) for path in removed):
        held = _names_and_blobs(repository, f"{commit}^:{former}")
        if held & present or not held:
            shared[former] = len(held & present)
    return max(shared, key=shared.__getitem__, default=None)


def _names_and_blobs(repository: Repository, tree: str) -> set[str]:
    rows = (row.partition("\t") for row in os.fsdecode(repository.run("ls-tree", "-r", "-z", tree)).split("\0")[:-1])
    return {mark for blob, _, name in rows if name != SETTINGS_NAME for mark in (blob, name)}
