"""Which two states of a repository a range such as `main...HEAD` names."""

from contextlib import suppress
from typing import NamedTuple

from kb.errors import InvalidInputError, NotFoundError
from kb.store.git.repository import GitError, Repository

_TRUNKS = ("origin/HEAD", "origin/main", "origin/master", "main", "master")


class Span(NamedTuple):
    start: str
    """The commit at which the two sides parted."""
    end: str | None
    """None for the work tree."""
    target: str
    """The tip of the side that the change would be merged into."""
    name: str


def resolve_range(repository: Repository, spelling: str | None) -> Span:
    """`A..B` and `A...B` are what B has done since it parted from A. `A` alone ends at the work tree."""
    spelling = (spelling or "").strip() or _trunk(repository)
    left, dots, right = spelling.partition("..." if "..." in spelling else "..")
    target, end = repository.resolve(left or "HEAD"), repository.resolve(right or "HEAD")
    try:
        start = repository.text("merge-base", target, end)
    except GitError:
        cause = "they share no history"
        if repository.shallow_commits():
            cause = "this clone is shallow. Run `git fetch --unshallow`, or check out with `fetch-depth: 0`"
        raise InvalidInputError(f"cannot tell where {right or 'HEAD'} parted from {left or 'HEAD'}: {cause}") from None
    return Span(start, end if dots else None, target, spelling)


def _trunk(repository: Repository) -> str:
    for name in _TRUNKS:
        with suppress(GitError):
            return repository.text("rev-parse", "--verify", "--quiet", "--abbrev-ref", name)
    hint = " This clone is shallow, so fetch that branch first." if repository.shallow_commits() else ""
    raise NotFoundError(f"there is no main or master branch to compare with; name one, as in develop...HEAD.{hint}")
