"""The duplicates, conflicts and similar pairs among stored memories."""

import math
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from msgspec import Struct

from kb.dedup.matching import (
    CONFLICT,
    DUPLICATE,
    SIMILAR,
    Effort,
    as_filed,
    judge,
    worth_comparing,
)
from kb.dedup.merged_fields import has_own_words
from kb.model.memory import Memory
from kb.store.catalog import link_name
from kb.store.entry import Entry
from kb.store.git.log import line_of
from kb.store.withholding import blanked, holds_secret
from kb.text.secrets import WITHHELD
from kb.workspace import Workspace

_MOST_READ_CLOSELY = 1_000
"""Among more memories, the encoder would take most of the time, only to lengthen a long list of similar pairs."""


class Pair(Struct):
    relation: str
    """`duplicate`, `conflict` or `similar`."""
    reason: str
    older: Memory
    newer: Memory
    withheld: tuple[str, ...] = ()
    """The ids of those that appear to hold a secret, whose words the JSON leaves out."""

    def to_json(self) -> dict[str, Any]:
        reason = WITHHELD if self.withheld else self.reason  # It quotes the words that differ.
        older, newer = (blanked(each) if each.id in self.withheld else each for each in (self.older, self.newer))
        return {"relation": self.relation, "reason": reason, "older": older.to_json(), "newer": newer.to_json()}


class _LastReport:
    def __init__(self, workspace: Workspace) -> None:
        self.question_and_rows: tuple[object, Sequence[tuple[str, str, str, str]]] = None, ()


def all_pairs(workspace: Workspace, scope: str, similar: bool) -> list[Pair]:
    """The pairs of a whole namespace. Asking again before anything has changed costs next to nothing."""
    moment = workspace.moment()
    chosen, effort = workspace.entries(workspace.select(scope=scope)), Effort(similar=similar)
    question, (answered, rows) = (scope, similar, effort.models, moment), workspace.kept(_LastReport).question_and_rows
    if question == answered:
        by_path, load = {entry.path: entry for entry in chosen}, workspace.memory
        with suppress(KeyError):  # A file has gone this very moment.
            pairs = [Pair(relation, why, load(by_path[old]), load(by_path[new])) for relation, why, old, new in rows]
            return _as_reported(workspace, pairs)
    pairs = pairs_among(workspace, chosen, set(chosen).__contains__, effort)
    rows = [(p.relation, sys.intern(p.reason), str(p.older.path), str(p.newer.path)) for p in pairs]
    workspace.kept(_LastReport).question_and_rows = question, rows
    return _as_reported(workspace, pairs)


def pairs_among(
    workspace: Workspace, chosen: list[Entry], accept: Callable[[Entry], bool], effort: Effort
) -> list[Pair]:
    """What the chosen entries repeat, contradict or resemble among the accepted ones. Each pair comes once."""

    effort = replace(effort, skim=len(chosen) > _MOST_READ_CLOSELY)
    candidates = {}
    for entry in chosen:
        memory = as_filed(entry)
        if has_own_words(memory.content) and (others := worth_comparing(workspace, memory, accept)):
            candidates[entry] = others
    found = {entry.path: _pairs_of(workspace, entry, candidates[entry], effort) for entry in _depth_first(candidates)}
    pairs: dict[frozenset[str | None], Pair] = {}
    for pair in (pair for path in sorted(found) for pair in found[path]):
        pairs.setdefault(frozenset((pair.older.path, pair.newer.path)), pair)
    return list(pairs.values())


def _pairs_of(workspace: Workspace, entry: Entry, candidates: dict[Entry, bool], effort: Effort) -> list[Pair]:
    """Linking two memories as `related` says that a person has looked at them and wants both."""
    if not (matches := judge(workspace, as_filed(entry), candidates, effort)):
        return []
    memory = workspace.memory(entry)
    pairs = []
    for match in matches:
        older, newer = sorted((match.memory, memory), key=partial(_age, workspace))
        pairs.append(Pair(match.relation, match.reason, older, newer))
    pairs = [p for p in pairs if p.older.id not in p.newer.related and p.newer.id not in p.older.related]
    # Twenty copies are nineteen pairs with the first, not a pair for every two.
    copies = [pair for pair in pairs if pair.relation == DUPLICATE and not entry.problems]
    first = min(copies, key=partial(ages, workspace), default=None)
    return [p for p in pairs if p is first or p.relation == CONFLICT or (effort.similar and p.relation == SIMILAR)]


def ages(workspace: Workspace, pair: Pair) -> list[tuple[float, float, str]]:
    return [_age(workspace, pair.older), _age(workspace, pair.newer)]


def _age(workspace: Workspace, memory: Memory) -> tuple[float, float, str]:
    """Dates are whole seconds, so the order of the commits breaks a tie."""
    namespace = workspace.namespaces[memory.namespace_id]
    entry = namespace.catalog.by_path.get(str(memory.path))
    line = line_of(namespace.lineage, entry) if entry else []
    return memory.created_at.timestamp(), line[0].commit if line else math.inf, str(memory.path)


def _as_reported(workspace: Workspace, pairs: list[Pair]) -> list[Pair]:
    linked = {link_name(link) for entry in workspace.entries() for link in entry.related}
    for pair in pairs:
        files = workspace.namespaces[pair.older.namespace_id].catalog.by_path
        sides = filter(None, (files.get(str(side.path)) for side in (pair.older, pair.newer)))
        pair.withheld = tuple(entry.id for entry in sides if holds_secret(entry))
        # A `[[link]]` in a body names a file, and would break if that file went.
        if pair.relation == DUPLICATE and link_name(str(pair.newer.path)) in linked:
            pair.relation, pair.reason = SIMILAR, f"{pair.reason}, but other notes link to {pair.newer.path}"
    return pairs


def _depth_first(links: Mapping[Entry, Iterable[Entry]]) -> Iterator[Entry]:
    """Along the links, both ways, so that a text is needed again while its reading is still remembered."""
    neighbours: dict[Entry, list[Entry]] = defaultdict(list)
    for entry, others in links.items():
        neighbours[entry] += others
        for other in others:
            neighbours[other].append(entry)
    stack = list(links)
    while stack:
        if (entry := stack.pop()) in neighbours:
            stack += reversed(neighbours.pop(entry))
            if entry in links:
                yield entry
