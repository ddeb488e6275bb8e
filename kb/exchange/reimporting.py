"""Recognising what an earlier import brought in."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any

import msgspec

from kb.exchange.importers.recognise import Reading
from kb.model.locality import EVERYWHERE, RECALLED_IN, UNTOLD, source_name, stated_project
from kb.model.memory import Memory
from kb.model.titles import HEADINGS_KEY, is_heading_path, words
from kb.sources.cutting.outline import has_structure, without_structure
from kb.sources.cutting.wording import recommends
from kb.store.atomic import write_atomically
from kb.store.entry import Entry
from kb.store.git.log import line_of
from kb.store.namespace import GLOBAL, Namespace
from kb.store.revisions import forgotten

_TAGGED, _LONG = "<>", "¶"
_HEADING = re.compile(r"^#{1,6} +(.*\S)", re.MULTILINE)
_SAMPLE = re.compile(r"\n\n|\n#|(?<=\n```)\n")


class EarlierImports:
    def __init__(self, namespaces: Mapping[str, Namespace], reading: Reading, state_folder: Path) -> None:
        self._namespaces, self._reading = namespaces, reading
        self._claimed = {memory.id for memory in reading.memories}
        self._file = state_folder / "imports.json"
        self._given: dict[str, str] = {}
        """By the readers' ids, which say where a source is on this machine, the ids that memories were given."""
        with suppress(OSError, msgspec.DecodeError):
            self._given = msgspec.json.decode(self._file.read_bytes(), type=dict[str, str])

    def remember(self, memories: list[Memory]) -> None:
        if given := {self._reading.source_ids[m.id]: m.id for m in memories if m.id in self._reading.source_ids}:
            write_atomically(self._file, msgspec.json.encode(self._given | given))

    def copy_of(self, memory: Memory) -> Entry | None:
        for id, is_certain in self._ids(memory):
            for namespace in self._namespaces.values():
                for entry in namespace.catalog.by_id.get(id, ()):
                    if not _is_anothers(entry, memory) and (is_certain or self._claim(entry, memory)):
                        return entry
        return None

    def was_forgotten(self, memory: Memory) -> bool:
        gone = self._forgotten[memory.namespace_id]
        # In the global memories, an id of 0.1.0 may be that of another project's rule.
        return any(id in gone for id, is_certain in self._ids(memory) if is_certain or memory.namespace_id != GLOBAL)

    def differently_cut(self, rule: Memory) -> tuple[Entry, bool] | None:
        """The memory of 0.1.0 that has the rule among markup or labels, and whether that is all it has."""
        if not (stored := self._unclaimed.get((rule.namespace_id, rule.source_file or ""))):
            return None
        wordings = [_bare(text) for text in (rule.content, rule.content.partition(":")[2])]
        # A sample that stood alone, or in pieces, belongs to the rule that it follows.
        openings = [_bare(rule.content[: found.start()]) for found in islice(_SAMPLE.finditer(rule.content), 20)]
        for entry in (entry for text in filter(None, wordings + openings[::-1]) for entry in stored.get(text, ())):
            if self._stands_alike(entry, rule) and self._claim(entry, rule):
                return entry, True
        parts = [text for text in (_plain(rule.content), wordings[1]) if text]
        holders = (entry for entry in stored.get(_TAGGED, ()) if any(part in self._wordings[entry] for part in parts))
        lines = [_plain_lines(text) for text in (rule.content, rule.content.partition(":")[2]) if words(text)]
        larger = (
            entry
            for entry in stored.get(_LONG, ())
            if any(part in self._lines[entry] and part != self._lines[entry] for part in lines)
            and self._stands_alike(entry, rule)
        )
        return next(((entry, False) for entry in chain(holders, larger)), None)

    def _stands_alike(self, entry: Entry, rule: Memory) -> bool:
        """0.1.0 took the headings in a sample for the page's."""
        titles = str(entry.fields().get("context") or "").split(" > ")
        return _is_among(" > ".join(title for title in titles if title not in self._sampled_headings), rule.context)

    def mending(
        self, entry: Entry, stored: Memory, memory: Memory, is_same: bool, recut: bool = False
    ) -> dict[str, Any]:
        """The fields in which a copy lacks what its source says. What a person has edited since is left alone."""
        changes: dict[str, Any] = {}
        metadata = dict(stored.metadata)
        project = memory.metadata.get(RECALLED_IN)
        if project and entry.recalled_in:
            metadata[RECALLED_IN] = project
        line = line_of(self._namespaces[entry.namespace].lineage, entry)
        if is_same and len(line) == 1 and line[0].blob == entry.version:
            gains_headings = HEADINGS_KEY in memory.metadata and _is_among(stored.context, memory.context)
            if gains_headings and (not stored.context or is_heading_path(stored.context, stored.metadata)):
                changes["context"] = metadata[HEADINGS_KEY] = memory.context
            if memory.paths and memory.paths != stored.paths:
                changes |= {"paths": memory.paths, "pinned": memory.pinned}
            changes["forbid"] = stored.forbid or memory.forbid
            if memory.source_tool == "adr":
                changes["status"] = memory.status
                if memory.status != "active" and not memory.supersedes:
                    changes["supersedes"] = []
            elif entry.status == "active":
                changes["status"] = memory.status
            if recut:
                changes["content"] = memory.content
        filed = {"status": entry.status}
        changes["metadata"] = metadata
        return {name: value for name, value in changes.items() if value != filed.get(name, getattr(stored, name))}

    def _ids(self, memory: Memory) -> Iterator[tuple[str, bool]]:
        """Those that its copy may have, and whether each can be no other memory's."""
        source_id = self._reading.source_ids.get(memory.id, memory.id)
        yield memory.id, True
        if source_id in self._given:
            yield self._given[source_id], True
        yield source_id, False
        if source_id in self._reading.aliases:
            yield self._reading.aliases[source_id], False

    def _claim(self, entry: Entry, memory: Memory) -> bool:
        """Each stored memory is the copy of one item at most."""
        if entry.id in self._claimed:
            return False
        if entry.namespace == GLOBAL and entry.recalled_in != UNTOLD:
            is_alike = entry.recalled_in in (None, stated_project(memory.metadata))
            is_alike |= memory.metadata.get(RECALLED_IN) == EVERYWHERE
            if not is_alike or (entry.recalled_in is None and entry.fields()["content"] != memory.content):
                return False
        elif not entry.created_at and entry.namespace == memory.namespace_id:
            return False  # 0.1.0 dated everything.
        self._claimed.add(entry.id)
        return True

    @cached_property
    def _forgotten(self) -> dict[str, dict[str, str]]:
        return {name: forgotten(namespace) for name, namespace in self._namespaces.items()}

    @cached_property
    def _wordings(self) -> dict[Entry, str]:
        tagged = (entry for stored in self._unclaimed.values() for entry in stored.get(_TAGGED, ()))
        return {entry: _plain(entry.fields()["content"]) for entry in tagged}

    @cached_property
    def _lines(self) -> dict[Entry, str]:
        long = (entry for stored in self._unclaimed.values() for entry in stored.get(_LONG, ()))
        return {entry: _plain_lines(entry.fields()["content"]) for entry in long}

    @cached_property
    def _sampled_headings(self) -> set[str]:
        texts = [memory.content for memory in self._reading.memories] + [s.text or "" for s in self._reading.skipped]
        return {title for text in texts for title in _HEADING.findall(text)}

    @cached_property
    def _unclaimed(self) -> dict[tuple[str, str], dict[str, list[Entry]]]:
        """By scope, source and wording. Those with markup are also under `_TAGGED`, and paragraphs under `_LONG`."""
        found: dict[tuple[str, str], dict[str, list[Entry]]] = defaultdict(lambda: defaultdict(list))
        for namespace in self._namespaces.values():
            for entry in namespace.catalog.entries():
                if entry.created_at and entry.id not in self._claimed and (name := source_name(entry.fields())):
                    content = entry.fields()["content"]
                    found[namespace.name, name][_bare(content)].append(entry)
                    if recommends(unled := content.partition(": ")[2]):
                        found[namespace.name, name][_bare(unled)].append(entry)
                    if "\n\n" in content:
                        found[namespace.name, name][_LONG].append(entry)
                    if has_structure(content):
                        found[namespace.name, name][_TAGGED].append(entry)
        return found


def has_headings_of(stored: Memory, rule: Memory) -> bool:
    """0.1.0 kept a rule that stood in several places once, with all of their headings."""
    own = stored.context if is_heading_path(stored.context, stored.metadata) else stored.metadata.get(HEADINGS_KEY)
    wanted = rule.metadata.get(HEADINGS_KEY)
    paths = str(own).split("; ")
    return own == wanted or (len(paths) > 1 and any(_is_among(path, wanted) for path in paths))


def _is_anothers(entry: Entry, memory: Memory) -> bool:
    """A project that was moved takes its notes along. One that was copied leaves them to the original."""
    is_elsewhere = entry.id != memory.id and stated_project(memory.metadata) not in (None, entry.recalled_in)
    return is_elsewhere and os.path.isdir(entry.recalled_in or "")


def _is_among(headings: str | None, others: str | None) -> bool:
    return not headings or {title.strip("<>/ ") for title in headings.split(" > ")} <= set((others or "").split(" > "))


def _plain(text: str) -> str:
    return "".join(f" {word} " for word in words(text))


def _plain_lines(text: str) -> str:
    return "".join(f"\n{line}\n" for line in map(_plain, text.split("\n")) if line)


def _bare(text: str) -> str:
    return _plain(without_structure(text))
