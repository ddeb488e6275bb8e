"""How the memories that `kb import` copied stand with their files today.

A copy stands for its rule while the file has that as it was. Otherwise it gives way to the file's rule, or is marked.
"""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache

from kb.model.memory import Memory
from kb.recall.comparing import Copy, File, Rule, rewording
from kb.sources.cutting.glob_lists import means_all
from kb.sources.finding import Kind, Source, kind_of
from kb.store.entry import Entry
from kb.store.git.log import line_of
from kb.store.namespace import REPO
from kb.text.shortening import shorten
from kb.workspace import Workspace

_SAMPLE = 20
"""So many of a file's copies tell where its rules have gone."""


@dataclass
class Copies:
    said_by: dict[Entry, list[Source]] = field(default_factory=dict)
    """The files that still say what a copy does."""
    cautions: dict[Entry, str] = field(default_factory=dict)
    """For each outdated copy, how it differs from its file."""
    hidden: frozenset[str] = frozenset()
    """The ids of the copies that give way to a source's rule, and of the sources' rules that a copy stands for."""
    copy_of: dict[str, Entry] = field(default_factory=dict)
    """By the id of a source's rule, the copy that stands for it."""
    standing: dict[Entry, tuple[str, float]] = field(default_factory=dict)
    """Those that were always on, each with its file and its place there."""
    waiting: set[Entry] = field(default_factory=set)
    """Those that were for certain files or tasks only."""


def copies_in(workspace: Workspace) -> Copies:
    return workspace.kept(_Tracker).current()


def cautioned(workspace: Workspace, entries: list[Entry]) -> list[Memory]:
    """The memories, each outdated copy with its `caution`."""
    cautions = copies_in(workspace).cautions if any(entry.is_copy for entry in entries) else {}
    memories = [workspace.memory(entry) for entry in entries]
    for entry, memory in zip(entries, memories, strict=True):
        memory.caution = cautions.get(entry) if memory.status == "active" else None
    return memories


class _Tracker:
    """Compares anew only when a copy or a source has changed, and then reads only that one again."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._copies: dict[Entry, Copy] = {}
        self._files: dict[str, File] = {}
        self._latest: tuple[object, Copies] = None, Copies()

    def current(self) -> Copies:
        workspace = self._workspace
        entries = [namespace.catalog.copies.copy() for namespace in workspace.namespaces.values()]
        if not any(entries):
            return Copies()
        workspace.shelf.refresh()
        state = workspace.shelf.generation, workspace.muted(), entries
        if state != self._latest[0]:
            kind = cache(kind_of)
            self._copies = copies = {
                entry: self._copies.get(entry) or Copy(entry, kind(entry.source_file or ""))
                for entry in sorted(set().union(*entries), key=lambda entry: entry.path)
            }
            self._latest = state, _Comparison(workspace, self._read_files(copies), list(copies.values())).result
        return self._latest[1]

    def _read_files(self, copies: dict[Entry, Copy]) -> dict[str, File]:
        """The copies' own, and the others of their kinds, to which a rule may have moved."""
        shelf, files = self._workspace.shelf, {}
        kinds = {copy.name: copy.kind for copy in copies.values() if copy.entry.namespace == REPO}
        own = [source for source in list(shelf.sources.values()) if kinds.keys() & {source.name, *source.aliases}]
        wanted = {*kinds.values(), *(source.kind for source in own)} - {Kind.LINKED}
        for name, cut in shelf.cut(lambda source: source.kind in wanted or source in own).items():
            if (source := shelf.sources.get(name)) and (page := shelf.pages.get(name)):
                known = self._files.get(name)
                files[name] = known if known and known.cut is cut else File(source, page.text, cut)
        self._files = files
        return files


class _Comparison:
    def __init__(self, workspace: Workspace, files: dict[str, File], copies: list[Copy]) -> None:
        self._workspace, self._muted, self.result = workspace, workspace.muted(), Copies()
        self._files, self._giving_way = list(files.values()), set[str]()
        self._by_words: dict[str, list[Rule]] = defaultdict(list)
        for file in self._files:
            for words, rules in file.in_force.items():
                self._by_words[words] += rules
        by_name = {name: file for file in self._files for name in (*file.source.aliases, file.source.name)}
        groups: dict[tuple[str, str], list[Copy]] = defaultdict(list)
        for copy in copies:
            groups[copy.entry.namespace, copy.name].append(copy)
        changed: dict[tuple[File, float], list[Copy]] = defaultdict(list)
        for (namespace, name), group in groups.items():
            own = by_name.get(name) if namespace == REPO else None
            home = self._home_of(group, own) if namespace == REPO else None
            for copy in group:
                self._place(copy, home)
                if namespace == REPO and not self._match(copy, home, home is own) and home:
                    changed[home, self._import_of(copy.entry)].append(copy)
        for (file, imported), group in changed.items():
            newer = [rule for rule in file.rules if self._is_newer(rule, imported)]
            for copy in group:
                self._settle(copy, file, rewording(copy, newer))
        self.result.hidden = frozenset(self._giving_way.union(self.result.copy_of))

    def _home_of(self, group: list[Copy], own: File | None) -> File | None:
        """The file that has most of one file's rules: that itself, or the one that it was renamed or emptied into."""
        sample = group[:: len(group) // _SAMPLE + 1]

        def held(file: File) -> int:
            return sum(bool(file.saying(copy) or rewording(copy, file.rules)) for copy in sample)

        is_record, paths = sample[0].is_record, sample[0].entry.paths
        if own and (is_record or 2 * held(own) >= len(sample)):
            return own
        alike = (f for f in self._files if f.source.paths == paths and (f.source.kind == Kind.DECISION) == is_record)
        heir = max(alike, key=held, default=None)
        return heir if heir and 2 * held(heir) > len(sample) else own

    def _import_of(self, entry: Entry) -> float:
        """The number of the commit that added a copy."""
        line = line_of(self._workspace.home.lineage, entry)
        return line[0].commit if line else math.inf

    def _is_newer(self, rule: Rule, imported: float) -> bool:
        """Only a rule that came after an import can have replaced one of its copies."""
        copy = self.result.copy_of.get(rule.ids[0]) if rule.ids else None
        return not copy or self._import_of(copy) > imported

    def _place(self, copy: Copy, home: File | None) -> None:
        entry, is_standing = copy.entry, home.source.is_standing if home else copy.was_standing
        if is_standing:
            self.result.standing[entry] = home.source.name if home else copy.name, copy.line
        if copy.kind in (Kind.INSTRUCTIONS, Kind.SKILL) and (entry.paths or not is_standing):
            self.result.waiting.add(entry)

    def _match(self, copy: Copy, home: File | None, is_own: bool) -> bool:
        """Whether some file has the copy's very words."""
        entry = copy.entry
        at_home = home.saying(copy) if home and home.source.name not in self._workspace.shelf.superseded else []
        same = (rule for words in copy.wordings for rule in self._by_words.get(words, ()))
        elsewhere = [r for r in same if r.source.paths == entry.paths and not (home and r.source is home.source)]
        if not (at_home or elsewhere):
            return False
        self.result.said_by[entry] = [rule.source for rule in at_home + elsewhere]
        in_place = [rule for rule in at_home if home and not home.has_moved(copy, rule)]
        if at_home:
            self._put_at(copy, (in_place or at_home)[0].line)
        if at_home and not in_place:
            place = f"under “{_quoted(at_home[0].headings)}”" if at_home[0].headings else "under no heading"
            self.result.cautions[entry] = f"Needs a check: {at_home[0].source.name} now has this {place}"
        # A copy for `**` would wait for a file, while its rule is in the brief.
        if (is_own and in_place and not means_all(entry.paths)) or not self._gives_way(
            copy, (at_home + elsewhere)[0].source
        ):
            claimed = [rule for rule in (in_place or at_home) + elsewhere if rule.source.paths == entry.paths]
            self.result.copy_of |= {id: entry for rule in claimed for id in rule.ids}
        return True

    def _settle(self, copy: Copy, file: File, rewritten: Rule | None) -> None:
        """Decide about a copy that is no rule of its file as it stands."""
        entry, name = copy.entry, file.source.name
        is_withdrawn = copy.is_record or (rewritten and not rewritten.ids)
        if not is_withdrawn and copy.clauses <= file.clauses:  # It was cut at other places, or has been added to.
            self.result.said_by[entry] = [file.source]
            self._put_at(copy, file.place_of(copy))
            if rewritten or copy.clauses <= file.clauses_in_force:
                self._gives_way(copy, file.source)
            return
        self.result.standing.pop(entry, None)
        if rewritten and rewritten.ids:
            self.result.cautions[entry] = f"Overruled by {name}, which says: {_quoted(rewritten.text)}"
            self._gives_way(copy, file.source)
        else:
            self.result.cautions[entry] = f"Needs a check: {name} no longer says this"

    def _gives_way(self, copy: Copy, source: Source) -> bool:
        """Hide the copy if agents get the source's rules, unless a person has edited or muted it."""
        if gives_way := source.is_offered and not (copy.is_edited or copy.is_record or copy.entry.id in self._muted):
            self._giving_way.add(copy.entry.id)
        return gives_way

    def _put_at(self, copy: Copy, line: int) -> None:
        if place := self.result.standing.get(copy.entry):
            self.result.standing[copy.entry] = place[0], line


def _quoted(text: str) -> str:
    from kb.text.secrets import redacted

    return shorten(redacted(text), 300)
