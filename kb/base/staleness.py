"""Finding the memories that need another look."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING

from kb.base.core import Core
from kb.base.operations import operation
from kb.model.ageing import FADED
from kb.notices import notify
from kb.store.gitlog import line_of

if TYPE_CHECKING:
    from kb.curate.staleness import Stale

_ORDER = ("deleted", "expired", "no-match", "changed", "faded")


class Staleness(Core):
    @operation
    def stale(self) -> "list[Stale]":
        """The project's active memories that the code or time has moved on from, the strongest evidence first."""
        from kb.curate.codebase import Codebase
        from kb.curate.staleness import CodeHistory, Evidence, Stale, expiry

        self._catch_up(patient=True)
        home = self._home
        if home.repository and home.repository.shallow_commits():
            notify("this clone is shallow, so earlier changes to files are not seen; run `git fetch --unshallow`")
        updated = {entry: home.times(entry)[1] for entry in self._entries(self._filter(scope=home.name))}
        now = datetime.fromtimestamp(self._now(), UTC)
        history = CodeHistory(Codebase(home.top, self.folder), home.prefix, min(updated.values(), default=0))
        found = []
        for entry, time in updated.items():
            memory = self._memory(entry)
            evidence = [*expiry(memory, now)]
            if entry.namespace == "repo":
                is_committed = any(step.facts.body_hash == entry.body_hash for step in line_of(home.lineage, entry))
                evidence += history.evidence(memory, time, is_committed)
            if self._recency(entry) <= FADED:
                days = (now - memory.updated_at).days
                message = f"it was last updated {days:,} days ago, and its weight has faded to {memory.recency:.2f}"
                evidence.append(Evidence("faded", message))
            if evidence:
                found.append(Stale(memory, sorted(evidence, key=lambda item: _ORDER.index(item.code))))
        return sorted(found, key=lambda stale: (_ORDER.index(stale.evidence[0].code), str(stale.memory.path)))
