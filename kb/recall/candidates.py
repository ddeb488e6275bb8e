"""Which memories an agent might be given, and those that fill up the brief at the start of a conversation."""

import heapq
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from kb.model.types import RULE_TYPES
from kb.recall.search import priors_of
from kb.store.entry import Entry
from kb.workspace import Workspace

if TYPE_CHECKING:
    from indexer.ranking import Match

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
    is_quoted: bool = False
    """Whether it is given under the name and headings of the file that says it."""
    is_excerpt: bool = False
    """Whether that file holds more than is given."""

    @property
    def score(self) -> float:
        return (self.match.score if self.match else 0) + sum(self.added.values())


def best_first(candidates: list[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda candidate: (-round(candidate.score, 4), candidate.entry.path))


def _apparent_time(entry: Entry) -> float:
    stated = entry.updated_at or entry.created_at
    return stated.timestamp() if stated else entry.modified


def for_brief(workspace: Workspace, entries: list[Entry]) -> list[list[Candidate]]:
    """What follows the memories that are always on: groups in order of importance."""
    rules, story, rest = [], [], []
    for entry in entries:
        if entry.type in RULE_TYPES:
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
    return [rules + story, extras]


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
