"""Asking what the team knew at an earlier time."""

import copy
import threading
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Self

from kb.base.core import Core
from kb.errors import InvalidInputError, KbError, NotFoundError
from kb.model.times import parse_moment
from kb.store.git import Repository
from kb.store.namespace import Namespace
from kb.store.snapshot import Snapshot, commit_at

_KEPT = 3
"""How many past states stay in memory."""


class Past(Core):
    def _as_of(self, at: str | datetime, searches: bool) -> Self:
        """This knowledge base as it was, with its clock turned back. Global memories are no part of the team's past."""
        if not self._home.repository:
            raise KbError("the folder is not in a git repository, so it has no past to look at")
        point = point_in_time(self._home, at)
        commit, clock = _moment(self._home.repository, point, self._home.lineage.head)
        with self._reading_past:
            past = self._pasts.pop(commit, None) or self._replica(commit)
            self._pasts[commit] = past
            if len(self._pasts) > _KEPT:
                self._pasts.pop(next(iter(self._pasts)))._close_engine()
            if searches:
                past._open_engine()
        view = copy.copy(past)
        view._clock = clock
        return view

    def _replica(self, commit: str | None) -> Self:
        past = copy.copy(self)
        past._engine, past._pasts, past._clock = None, {}, 0
        past._syncing, past._opening = threading.RLock(), threading.Lock()
        past._namespaces = {
            name: Snapshot(live, commit if live is self._home else None) for name, live in self._namespaces.items()
        }
        past._home = past._namespaces[self._home.name]
        return past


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
