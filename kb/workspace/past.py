"""Asking what the team knew at an earlier time."""

import threading
from collections.abc import Mapping
from datetime import datetime, timedelta
from functools import lru_cache

from kb.errors import InvalidInputError, KbError, NotFoundError
from kb.model.times import parse_moment
from kb.store.git.repository import Repository
from kb.store.namespace import Namespace
from kb.store.snapshot import Snapshot, commit_at
from kb.workspace.upkeep import Upkeep

_KEPT = 3
"""How many past states stay in memory."""


class Past:
    """Global memories are no part of the team's past."""

    def __init__(self, namespaces: Mapping[str, Namespace], home: Namespace) -> None:
        self._namespaces, self._home = namespaces, home
        self._states: dict[str | None, Upkeep] = {}
        self._lock = threading.Lock()

    def at(self, at: str | datetime) -> tuple[Upkeep, float]:
        """The namespaces as they were, and the time."""
        if not self._home.repository:
            raise KbError("the folder is not in a git repository, so it has no past to look at")
        commit, clock = _moment(self._home.repository, point_in_time(self._home, at), self._home.lineage.head)
        with self._lock:
            state = self._states.pop(commit) if commit in self._states else self._read(commit)
            self._states[commit] = state
            if len(self._states) > _KEPT:
                self._states.pop(next(iter(self._states))).close_engine()
        return state, clock

    def close(self) -> None:
        for state in self._states.values():
            state.close_engine()

    def _read(self, commit: str | None) -> Upkeep:
        live = self._namespaces.items()
        return Upkeep({name: Snapshot(space, commit if space is self._home else None) for name, space in live})


@lru_cache(64)
def _moment(repository: Repository, point: str | float, head: str | None) -> tuple[str | None, float]:
    if isinstance(point, float):
        return commit_at(repository, point), point
    return point, float(repository.text("log", "-1", "--no-show-signature", "--format=%ct", point))


def point_in_time(namespace: Namespace, at: str | datetime) -> str | float:
    """A commit's hash, or a time in seconds. A revision wins over a date, and a bare date means the end of that day."""
    if isinstance(at, datetime):
        return at.timestamp()
    at = str(at)
    failure: KbError = NotFoundError(f"{at!r} is not a date, and the folder is not in a git repository")
    if namespace.repository:
        try:
            return namespace.repository.resolve(at)
        except NotFoundError as error:
            failure = NotFoundError(f"{error}; nor is that a date like 2027-01-31")
    try:
        moment = parse_moment(at)
    except InvalidInputError:
        raise failure from None
    is_whole_day = ":" not in at and not (moment.hour or moment.minute or moment.second)
    precision = timedelta(days=1) if is_whole_day else timedelta(seconds=0 if moment.microsecond else 1)
    return moment.timestamp() + max(precision.total_seconds() - 1e-6, 0)
