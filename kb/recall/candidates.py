"""Which memories an agent might be given: for a task, for some files, or at the start of a conversation."""

import heapq
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from kb.config.checkouts import checkout_of, name_in, places
from kb.model.types import RULE_TYPES
from kb.recall import gate
from kb.recall.search import priors_of
from kb.recall.task import BOOST_FACTORS, Task
from kb.store.entry import Entry
from kb.text.globs import applies_to
from kb.workspace import Workspace
from kb.workspace.filters import Filter

if TYPE_CHECKING:
    from indexer.ranking import Match

_SEARCH_DEPTH = 30
_VERIFIED_WHILE_REFINING = 12
_RULES_BY_SIMILARITY = 5
_LINKING_HITS = 3
_LINK_SHARE = 0.7
_BRIEF_EXTRAS = 15
_BRIEF_POOL = 500
_STORY_ORDER = ("character", "voice", "plot_thread")


@dataclass(slots=True)
class Candidate:
    entry: Entry
    why: str
    """Why it is eligible, or why it is not."""
    added: dict[str, float] = field(default_factory=dict)
    match: "Match[Entry] | None" = None
    eligible: bool = True

    @property
    def score(self) -> float:
        return (self.match.score if self.match else 0) + sum(self.added.values())


def best_first(candidates: list[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda candidate: (-round(candidate.score, 4), candidate.entry.path))


def _apparent_time(entry: Entry) -> float:
    stated = entry.updated_at or entry.created_at
    return stated.timestamp() if stated else entry.modified


def for_brief(workspace: Workspace, accept: Filter) -> tuple[list[list[Candidate]], int]:
    """Groups in order of importance, and how many memories there are in all."""
    entries = [entry for entry in workspace.entries(accept) if not entry.is_blank]
    pinned, rules, story, rest = [], [], [], []
    for entry in entries:
        if entry.pinned:
            pinned.append(Candidate(entry, "it is pinned", priors_of(workspace, entry)))
        elif entry.type in RULE_TYPES:
            rules.append(Candidate(entry, "it is a rule", priors_of(workspace, entry)))
        elif entry.type in _STORY_ORDER:
            story.append(Candidate(entry, "it is part of the story", priors_of(workspace, entry)))
        else:
            rest.append(entry)
    # A rule for certain files also arrives when one of them is opened.
    rules = sorted(best_first(rules), key=lambda c: (bool(c.entry.paths), c.entry.severity != "error"))
    story = sorted(best_first(story), key=lambda c: _STORY_ORDER.index(c.entry.type))
    if len(rest) > _BRIEF_POOL:
        rest = _promising(workspace, rest)
    valuable = heapq.nsmallest(
        _BRIEF_EXTRAS, rest, key=lambda e: (-round(sum(priors_of(workspace, e).values()), 4), e.path)
    )
    extras = [Candidate(entry, "it is among the most valuable", priors_of(workspace, entry)) for entry in valuable]
    return [best_first(pinned) + rules + story, extras], len(entries)


def _promising(workspace: Workspace, entries: list[Entry]) -> list[Entry]:
    """The used memories, and the newest of each type by the dates that need no look at git."""
    by_type: dict[str, list[Entry]] = {}
    for entry in entries:
        by_type.setdefault(entry.type, []).append(entry)
    used = {id for namespace in workspace.namespaces.values() for id in list(namespace.usage.uses)}
    pool = {entry for entry in entries if entry.usage_count or entry.id in used}
    for group in by_type.values():
        pool.update(heapq.nlargest(_BRIEF_POOL, group, key=_apparent_time))
    return list(pool)


def for_files(workspace: Workspace, files: Sequence[str], accept: Filter) -> list[Candidate]:
    paths = [path for file in files for path in _in_project(workspace, file)]
    found = []
    for namespace in workspace.namespaces.values() if paths else ():
        for entry in filter(accept, list(namespace.catalog.with_paths)):
            if path := next((path for path in paths if applies_to(entry.paths, path)), None):
                found.append(Candidate(entry, f"its paths match {path}", priors_of(workspace, entry)))
    return found


def _in_project(workspace: Workspace, file: str) -> list[str]:
    """The file's path from the top of its own checkout: none if it lies outside, and two if it is a link."""
    top = str(workspace.home.top)
    found = places(os.path.join(top, file.replace("\0", "").encode(errors="replace").decode()))
    return [name_in(own, place) for place in found if (own := checkout_of(place, top))]


def for_task(workspace: Workspace, task: Task, accept: Filter, near_misses: bool) -> list[Candidate]:
    index = workspace.engine().ready()
    rules = [entry for ns in workspace.namespaces.values() for entry in list(ns.catalog.rules) if accept(entry)]
    factors = BOOST_FACTORS.get(task.intent, {})
    found: dict[Entry, Candidate] = {}
    for query in task.queries:
        matches = index.search(query, _SEARCH_DEPTH, accept, favoured=rules)
        if not (index.models and index.models.encoder.reads(query)):
            similarities: Sequence[float | None] = [None] * len(matches)
        elif index.waiting:
            # Static vectors cannot tell a weak match from none, so the encoder looks at the best few now.
            best_rules = [match for match in matches if match.key.type in RULE_TYPES][:_RULES_BY_SIMILARITY]
            matches = list({id(m): m for m in [*matches[:_VERIFIED_WHILE_REFINING], *best_rules]}.values())
            similarities = index.similarities(query, matches)
        else:
            similarities = [match.signal("similarity") for match in matches]
        evidence = [
            gate.Evidence(match.score, similarity, match.signal("keywords"), match.key.type in RULE_TYPES)
            for match, similarity in zip(matches, similarities, strict=True)
        ]
        taken = {True: 0, False: 0}
        for match, seen, objection in zip(matches, evidence, gate.objections(evidence, index.passages), strict=True):
            taken[seen.is_rule] += not objection
            if not objection and taken[seen.is_rule] > (_RULES_BY_SIMILARITY if seen.is_rule else _SEARCH_DEPTH):
                objection = "enough others match better"
            earlier = found.get(match.key)
            if (objection and (earlier or not near_misses)) or (earlier and earlier.eligible):
                continue
            added = priors_of(workspace, match.key, factors.get(match.key.type, 1))
            found[match.key] = Candidate(match.key, objection or "it matches the task", added, match, not objection)
    _lift_related(workspace, found, accept)
    return list(found.values())


def _lift_related(workspace: Workspace, found: dict[Entry, Candidate], accept: Filter) -> None:
    eligible = [candidate for candidate in found.values() if candidate.eligible and candidate.match]
    for source in best_first(eligible)[:_LINKING_HITS] if any(c.entry.related for c in eligible) else ():
        catalog = workspace.namespaces[source.entry.namespace].catalog
        for entry in (entry for name in source.entry.related[:10] for entry in catalog.named(name)):
            opposed = entry.id in source.entry.contradicts or source.entry.id in entry.contradicts
            if accept(entry) and not opposed and not (entry in found and found[entry].eligible):
                lift = {"link": _LINK_SHARE * source.match.score} if source.match else {}
                found[entry] = Candidate(entry, f"{source.entry.id} links to it", lift | priors_of(workspace, entry))
