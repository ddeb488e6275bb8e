"""What has been used and what has not, and the user's own say in it."""

import heapq
from typing import Any

from msgspec import Struct, structs

from kb.base.editing import Editing
from kb.base.operations import operation
from kb.errors import ChangedError, InvalidInputError
from kb.model.ageing import FADED
from kb.model.memory import Memory
from kb.notices import notify
from kb.store.commits import Receipt
from kb.store.entry import Entry
from kb.store.namespace import Namespace


class UsageReport(Struct):
    most_used: list[Memory]
    never_used: list[Memory]
    """The oldest first."""
    faded: list[Memory]
    counts: dict[str, int]
    """The full length of each list; `unshared` counts the memories with uses that their headers lack."""
    written: int = 0
    """How many headers were given their counts."""
    receipt: Receipt | None = None

    def to_json(self) -> dict[str, Any]:
        lists = {name: [m.to_json() for m in getattr(self, name)] for name in ("most_used", "never_used", "faded")}
        written = {"written": self.written, **structs.asdict(self.receipt)} if self.receipt else {}
        return {**lists, "counts": self.counts, **written}


class Usage(Editing):
    @operation
    def usage(self, *, limit: int = 10, commit: bool = False) -> UsageReport:
        """With `commit`, first move the local counts into the headers, in one commit."""
        if limit < 1:
            raise InvalidInputError("the number of memories must be 1 or more")
        self._catch_up()
        written, receipt = 0, None
        for namespace in reversed(self._namespaces.values()) if commit else ():
            if namespace is self._home or self._unshared(namespace):
                count, receipt = self._share_uses(namespace)
                written += count
        uses = {entry: self._namespaces[entry.namespace].uses(entry) for entry in self._entries(self._filter())}
        ranked: dict[str, list[tuple[float, str, Entry]]] = {"most_used": [], "never_used": [], "faded": []}
        for entry, count in uses.items():
            order = -count or self._namespaces[entry.namespace].times(entry)[0]
            ranked["most_used" if count else "never_used"].append((order, entry.path, entry))
            if self._recency(entry) <= FADED:
                ranked["faded"].append((self._recency(entry), entry.path, entry))
        lists = [
            [self._memory(row[2]) for row in heapq.nsmallest(limit, rows, key=lambda row: row[:2])]
            for rows in ranked.values()
        ]
        counts = {name: len(rows) for name, rows in ranked.items()}
        counts["unshared"] = sum(count > entry.usage_count for entry, count in uses.items())
        return UsageReport(lists[0], lists[1], lists[2], counts, written, receipt)

    @operation
    def mute(self, id: str | Memory) -> Memory:
        """Keep a memory out of this user's context. No file changes."""
        self._catch_up()
        entry = self._find(id)
        self._namespaces[entry.namespace].usage.set_muted(entry.id, True)
        return self._memory(entry)

    @operation
    def unmute(self, id: str | Memory) -> Memory:
        self._catch_up()
        entry = self._find(id)
        self._namespaces[entry.namespace].unmute(entry.id)
        return self._memory(entry)

    def _unshared(self, namespace: Namespace) -> list[Entry]:
        found = [namespace.catalog.by_id.get(id, ()) for id in list(namespace.usage.uses)]
        entries = [entries[0] for entries in found if len(entries) == 1 and not entries[0].problems]
        return [entry for entry in entries if namespace.uses(entry) > entry.usage_count]

    def _share_uses(self, namespace: Namespace) -> tuple[int, Receipt]:
        """The transfer is noted before the headers change, so that a crash at any point counts no use twice."""
        with self.batch("Record how often memories were used"), self._writing(namespace.name, commit=True) as change:
            self._settle(namespace)
            entries = self._unshared(namespace)
            memories = [self._memory(entry) for entry in entries]
            change.preserve(memories)
            namespace.usage.begin_transfer(
                {
                    m.id: (m.usage_count - entry.usage_count, m.usage_count)
                    for entry, m in zip(entries, memories, strict=True)
                }
            )
            written = 0
            try:
                for memory in memories:
                    try:
                        written += change.update(memory, {"usage_count": memory.usage_count})
                    except (ChangedError, InvalidInputError) as error:
                        notify(f"{memory.path} keeps its count locally: {error}")
            finally:
                self._settle(namespace)
        return written, change.receipt

    def _settle(self, namespace: Namespace) -> None:
        self._catch_up(patient=True)
        by_id = namespace.catalog.by_id
        moving = [id for id, uses in list(namespace.usage.uses.items()) if uses.moving and id in by_id]
        if moving:
            namespace.usage.settle({id: by_id[id][0].usage_count for id in moving})
            namespace.usage.refresh()
