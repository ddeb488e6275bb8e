"""How the memories that `kb import` copied stand with their files today."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from kb.hosts.cursor import Cursor
from kb.model.titles import INCLUDER_KEY
from kb.recall.already import clauses
from kb.sources.finding import Kind, Source, kind_of
from kb.sources.rules import Cut, WholeRule
from kb.store.entry import Entry
from kb.store.namespace import REPO
from kb.text.shortening import shorten
from kb.workspace import Workspace

_REWRITTEN = 0.5
"""A new rule that shares this much of its words with one that is gone has taken its place."""
_ON_REQUEST = ("manual", "model_decision", "auto")


@dataclass
class Copies:
    said_by: dict[Entry, list[Source]] = field(default_factory=dict)
    """The files that still say what a copy does."""
    cautions: dict[Entry, str] = field(default_factory=dict)
    hidden: frozenset[str] = frozenset()
    """The ids of the copies that their source has overruled, and of the sources' rules that a copy stands for."""
    copy_of: dict[str, Entry] = field(default_factory=dict)
    """By the id of a source's rule, the copy that stands for it."""
    standing: dict[Entry, tuple[str, float]] = field(default_factory=dict)
    """Those that were always on, each with its file and its place there."""
    waiting: set[Entry] = field(default_factory=set)
    """Those that were for certain files or tasks only."""


def copies_in(workspace: Workspace) -> Copies:
    return workspace.kept(_Tracker).current()


class _Tracker:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._latest: tuple[object, Copies] = None, Copies()

    def current(self) -> Copies:
        shelf, catalogs = self._workspace.shelf, [space.catalog for space in self._workspace.namespaces.values()]
        if not any(catalog.copies for catalog in catalogs):
            return Copies()
        shelf.refresh()
        state = shelf.generation, [catalog.generation for catalog in catalogs]
        if state != self._latest[0]:
            self._latest = state, self._compare([entry for catalog in catalogs for entry in list(catalog.copies)])
        return self._latest[1]

    def _compare(self, entries: list[Entry]) -> Copies:
        shelf = self._workspace.shelf
        by_name = {name: source for source in shelf.sources.values() for name in (*source.aliases, source.name)}
        sources = {e: by_name.get(e.source_file or "") if e.namespace == REPO else None for e in entries if e.usable}
        copied = set(sources.values())
        kinds = {source.kind for source in copied if source} - {Kind.LINKED}
        cuts = shelf.cut(lambda source: source in copied or source.kind in kinds)
        live: dict[str, list[tuple[Source, WholeRule]]] = {}
        for name, cut in cuts.items():
            for rule in filter(lambda rule: rule.ids, cut.rules):
                live.setdefault(_spaced(rule.text), []).append((shelf.sources[name], rule))
        copies, changed = Copies(), []
        for entry, source in sources.items():
            fields = entry.fields()
            saying = [
                (other, rule)
                for text in (fields["content"], *fields.get("also_said", ()))
                for other, rule in live.get(_spaced(text), ())
                if other is source or (other.paths == entry.paths and entry.namespace == REPO)
            ]
            if source and source.kind == Kind.DECISION:
                rules = () if source.name in shelf.superseded else cuts[source.name].rules
                saying = [(source, rule) for rule in rules if rule.ids and _holds(entry, rule)]
            copies.copy_of |= {id: entry for other, rule in saying if other.paths == entry.paths for id in rule.ids}
            if saying:
                copies.said_by[entry] = [other for other, _ in saying]
            elif source and (source.kind == Kind.DECISION or not entry.created_at):
                changed.append((entry, source))
            if _was_always_on(entry, source):
                line = next((rule.line for other, rule in saying if other is source), None)
                place = fields.get("metadata", {}).get("line")
                copies.standing[entry] = (
                    str(entry.source_file),
                    line or (place if isinstance(place, int | float) else 0),
                )
            is_of_rules = not entry.created_at and kind_of(entry.source_file or "") in (Kind.INSTRUCTIONS, Kind.SKILL)
            if is_of_rules and (entry.paths or entry not in copies.standing):
                copies.waiting.add(entry)
        hidden = set(copies.copy_of)
        for entry, source in changed:
            hidden.update(self._settle(copies, entry, source, cuts[source.name], hidden))
        copies.hidden = frozenset(hidden)
        return copies

    def _settle(self, copies: Copies, entry: Entry, source: Source, cut: Cut, claimed: set[str]) -> Iterator[str]:
        """Decide about a copy that is no rule of its file as it stands. Yields its id if the file has overruled it."""
        from kb.dedup.overlap import roots, share

        fields, page = entry.fields(), self._workspace.shelf.pages[source.name]
        own, words = clauses(fields["content"]), roots(fields["content"])
        unclaimed = [rule for rule in cut.rules if claimed.isdisjoint(rule.ids)]
        likeness, nearest = max(
            ((share(words, roots(rule.text)), rule) for rule in unclaimed), key=lambda pair: pair[0], default=(0, None)
        )
        is_rewritten = nearest and nearest.ids and likeness >= _REWRITTEN and source.kind != Kind.DECISION
        is_withdrawn = source.kind == Kind.DECISION or (nearest and not nearest.ids and likeness >= _REWRITTEN)
        if not is_rewritten and not is_withdrawn and own <= clauses(page.text):
            copies.said_by[entry] = [source]  # It was cut at other places.
            return
        copies.standing.pop(entry, None)
        if not (nearest and is_rewritten):
            copies.cautions[entry] = f"Needs a check: {source.name} no longer says this"
        elif source.is_offered and not fields.get("change_reason"):
            yield entry.id
        else:
            from kb.text.secrets import redacted

            copies.cautions[entry] = f"Overruled by {source.name}, which says: {shorten(redacted(nearest.text), 300)}"


def _spaced(text: str) -> str:
    return " ".join(text.split())


def _holds(entry: Entry, rule: WholeRule) -> bool:
    return clauses(rule.text) <= clauses(entry.wording().text)


def _was_always_on(entry: Entry, source: Source | None) -> bool:
    if source:
        return source.is_standing
    name, metadata = entry.source_file or "", entry.fields().get("metadata", {})
    is_called = name.endswith(Cursor.rule_suffix) and not (entry.paths or entry.pinned)
    is_called = is_called or metadata.get("trigger", metadata.get("inclusion")) in _ON_REQUEST
    return not entry.created_at and not is_called and (kind_of(name) == Kind.INSTRUCTIONS or INCLUDER_KEY in metadata)
