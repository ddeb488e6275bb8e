"""What the web page shows of one memory: its links, its ageing and its changes."""

import os
from typing import Any

import msgspec

from kb.base.browsing import Browsing
from kb.base.operations import operation
from kb.base.timeline import History
from kb.curate.word_diff import Piece, word_diff
from kb.errors import NotFoundError
from kb.model.ageing import recency
from kb.model.memory import RELATIONS, Memory, Revision
from kb.store.catalog import link_name
from kb.store.entry import Entry

_MOST_LINKS = 100
_CURVE_POINTS = 60
_HALF_LIVES_PLOTTED = 4
_COMPARED_FIELDS = (
    *("path", "type", "title", "tags", "summary", "context", "status", "severity", "pinned", "paths", "forbid"),
    *(*RELATIONS, "also_said", "structured_data"),
)


class Inspecting(Browsing, History):
    @operation
    def details(self, id: str) -> dict[str, Any]:
        """A memory with its links both ways and its ageing curve. It may also be named as a wikilink names it."""
        self._catch_up()
        entry = self._find(id) if os.path.isabs(id) else self._linked_entry(id)
        if not entry:
            raise NotFoundError(f"no memory has the id or name {id!r}")
        memory = self.get(self._reference(entry))
        return {
            "memory": memory.to_json() | {"ref": self._reference(entry)},
            "links": self._links_from(entry),
            "back_links": self._links_to(entry),
            "ageing": self._ageing(memory),
        }

    @operation
    def changes(self, id: str, limit: int = 30) -> list[dict[str, Any]]:
        """The latest versions, newest first, each with the words and fields in which it differs from the last."""
        revisions = self.history(id)
        numbers = range(len(revisions), max(len(revisions) - limit, 0), -1)
        return [_change(n, revisions[n - 2].memory if n > 1 else None, revisions[n - 1]) for n in numbers]

    @operation
    def compare_words(self, old: str, new: str) -> list[Piece]:
        return word_diff(old, new)

    def _linked_entry(self, name: str) -> Entry | None:
        return next((entry for space in self._namespaces.values() for entry in space.catalog.named(name)), None)

    def _links_from(self, entry: Entry) -> list[dict[str, Any]]:
        named = [(relation, name) for relation in RELATIONS for name in getattr(entry, relation)]
        found = ((relation, name, self._linked_entry(name)) for relation, name in named[:_MOST_LINKS])
        return [{"relation": r, "name": name, "memory": other and self._row(other)} for r, name, other in found]

    def _links_to(self, entry: Entry) -> list[dict[str, Any]]:
        linking = self._overview().linking
        candidates = {link for name in (entry.id, entry.path) for link in linking.get(link_name(name), ())}
        found = {(other, relation) for other, relation, name in candidates if self._linked_entry(name) is entry}
        ordered = sorted(found, key=lambda link: (RELATIONS.index(link[1]), link[0].path))
        return [{"relation": relation, "memory": self._row(other)} for other, relation in ordered[:_MOST_LINKS]]

    def _ageing(self, memory: Memory) -> dict[str, Any]:
        """`curve` pairs days since the last update with the weight then."""
        types = self.settings.types
        age = max(self._now() - memory.updated_at.timestamp(), 0) / 86_400
        span = max(_HALF_LIVES_PLOTTED * (types[memory.type].half_life or 90), age * 1.2)
        days = [span * step / _CURVE_POINTS for step in range(_CURVE_POINTS + 1)]
        curve = [(day, recency(types, memory.type, day, memory.usage_count)) for day in days]
        return {"age": age, "recency": memory.recency, "curve": curve}


def _change(number: int, before: Memory | None, revision: Revision) -> dict[str, Any]:
    after, old_text = revision.memory, before.content if before else ""
    values = [(name, getattr(before, name), getattr(after, name)) for name in _COMPARED_FIELDS if before]
    return {name: getattr(revision, name) for name in ("commit", "date", "author", "reason", "deleted")} | {
        "number": number,
        "words": word_diff(old_text, after.content) if old_text != after.content else [],
        "fields": [(name, _spelled(old), _spelled(new)) for name, old, new in values if old != new],
    }


def _spelled(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, dict):
        return msgspec.json.encode(value).decode()
    return ", ".join(value) if isinstance(value, list) else str(value or "")
