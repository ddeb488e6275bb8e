"""The rules of skills, guides and linked documents that the work in hand calls for.

Such a rule is seldom worded like the task: "put imports at the top" bears on every test. So a rule is scored by the
kind of work that it is about and by how firmly its guide speaks, as well as by its likeness to what is being done.
The weights are round numbers from the middle of a wide plateau, on two of the repositories of bench/replay.py.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from kb.config.caller import calling_tool
from kb.recall import gate
from kb.recall.candidates import Candidate
from kb.recall.situation import Situation
from kb.recall.whereabouts import ELSEWHERE_REASON, work_relative_to
from kb.recall.whereabouts import Work as Place
from kb.recall.work import Work, work_in
from kb.sources.finding import Kind, Source
from kb.sources.traits import Topic, Traits
from kb.store.entry import Entry
from kb.store.namespace import SOURCE
from kb.workspace import Workspace

if TYPE_CHECKING:
    from indexer.search import Index

WEIGHTS = {
    "similarity": 4.0,
    "search": 2.0,
    "guide's description": 6.0,
    "guide's matches": 1.0,
    "guide's topic": 1.2,
    "heading's topic": 1.0,
    "text's topic": 0.7,
    "command": 2.5,
    "names": 3.0,
    "paths": 1.0,
    "skill": 0.7,
    "directive": 0.8,
    "guide's firmness": 3.0,
    "length": -0.6,
}
BAR = 3.7
_RISE = 0.5 / 1000
"""Of the bar, for each token that the conversation has had from sources."""
_HIGHEST_RISE = 1.0
_ANSWER_TOKENS = 700
_DEPTH = 30
_GOOD_HIT, _FITTING_DESCRIPTION, _ASSUMED_SIMILARITY = 0.4, 0.25, 0.25
_DIRECT_HITS = 2
_DIRECT_MARGIN, _MANUAL_MARGIN = 0.1, 0.25
"""Over the gate. A linked document that mostly describes is a manual, which has a passage near to any task."""
_FIRM_GUIDE = 0.4
_RARE = 3


@dataclass(frozen=True)
class _Guide:
    source: Source
    topics: frozenset[Topic]
    firmness: float
    """The share of its rules that direct."""
    rules: list[Entry]
    card: Entry | None


class _Library:
    """The offered sources, with their rules listed under what can call for them."""

    def __init__(self, workspace: Workspace) -> None:
        shelf = workspace.shelf
        self.guides: dict[str, _Guide] = {}
        self.traits: dict[Entry, Traits] = {}
        self.called_by: dict[str, list[Entry]] = defaultdict(list)
        for name, cut in shelf.cut().items():
            rules = [entry for entry in cut.entries if entry.usable]
            self.traits |= {entry: cut.traits[entry.id] for entry in rules}
            firmness = sum(traits.is_directive for traits in cut.traits.values()) / (len(rules) + 2)
            card = next((entry for entry in cut.entries[:1] if not entry.usable), None)
            if source := shelf.sources.get(name):
                self.guides[name] = _Guide(source, frozenset(cut.topics), firmness, rules, card)
            for entry in rules:
                traits = self.traits[entry]
                for key in {*cut.topics, *traits.topics, *traits.names, *(f"${action}" for action in traits.actions)}:
                    self.called_by[key].append(entry)
        self.state = shelf.generation, shelf.catalog.generation


class _Latest:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._library: _Library | None = None

    def library(self) -> _Library:
        shelf, library = self._workspace.shelf, self._library
        if not library or library.state != (shelf.generation, shelf.catalog.generation):
            library = self._library = _Library(self._workspace)
        return library


@dataclass(frozen=True)
class _Unloaded:
    """A filter for the index, which remembers what equal filters select."""

    files: frozenset[str]

    def __call__(self, entry: Entry) -> bool:
        return entry.namespace == SOURCE and entry.usable and entry.source_file in self.files


def from_guides(
    workspace: Workspace,
    situation: Situation,
    is_open: Callable[[Source], bool],
    is_due: Callable[[Entry], bool],
    given: list[Entry],
) -> list[Candidate]:
    """Best first, with the near misses. `is_open` is false for a source that reaches the agent in another way."""
    if not any(source.is_offered and is_open(source) for source in list(workspace.shelf.sources.values())):
        return []
    work = work_in(situation)
    if not (work.query or work.actions or situation.files):
        return []
    library = workspace.kept(_Latest).library()
    # A hook with no daemon behind it has no time to load the model for an action.
    may_load = situation.task.queries or workspace.upkeep.engine or calling_tool.get() != "hook"
    index = workspace.engine().ready() if work.query and may_load else None
    scoring = _Scoring(library, situation, work, index, is_open)
    spent = sum(library.traits[entry].tokens for entry in given if entry in library.traits)
    bar, room = BAR + min(_RISE * spent, _HIGHEST_RISE), _ANSWER_TOKENS
    quoted, said = {entry.source_file for entry in given}, {entry.body_hash for entry in given}
    found = []
    for candidate in scoring.candidates():
        entry = candidate.entry
        if candidate.eligible and candidate.score < bar and entry not in scoring.direct:
            candidate.eligible, candidate.why = False, f"its score {candidate.score:.1f} is under the bar of {bar:.1f}"
        elif candidate.eligible and is_due(entry):
            if entry.body_hash in said:
                candidate.eligible, candidate.why = False, "another guide has said the same"
            elif (size := min(library.traits[entry].tokens, _ANSWER_TOKENS // 2)) > room:
                candidate.eligible, candidate.why = False, "enough other rules of the guides match better"
            else:
                room -= size
                said.add(entry.body_hash)
                candidate.is_excerpt = entry.source_file not in quoted
        found.append(candidate)
    taken = Counter(candidate.entry.source_file for candidate in found if candidate.eligible)
    for candidate in found:
        candidate.is_excerpt &= taken[candidate.entry.source_file] < len(scoring.guide_of(candidate.entry).rules)
    return found


class _Scoring:
    def __init__(
        self,
        library: _Library,
        situation: Situation,
        work: Work,
        index: "Index[Entry] | None",
        is_open: Callable[[Source], bool],
    ) -> None:
        self._library, self._situation, self._work = library, situation, work
        self._guides = {name: guide for name, guide in library.guides.items() if is_open(guide.source)}
        self._places = {name: work_relative_to(guide.source.paths, situation) for name, guide in self._guides.items()}
        matches = index.search(work.query, _DEPTH, _Unloaded(frozenset(self._guides))) if index else []
        self._hits = {match.key: max(0, match.score - _GOOD_HIT) for match in matches if match.key in library.traits}
        self._matching: dict[str | None, float] = defaultdict(float)
        for entry, lead in self._hits.items():
            self._matching[entry.source_file] += lead
        self._index = index if index and index.models and index.models.encoder.reads(work.query) else None
        self._gate = gate.threshold(len(library.traits))
        cards = [guide.card for guide in self._guides.values() if guide.card and guide.source.kind != Kind.LINKED]
        described = zip(cards, self._index.cosines(work.query, cards), strict=True) if self._index else ()
        self._described = {card.source_file: cosine for card, cosine in described if cosine >= self._gate}
        self.direct: set[Entry] = set()
        """Those that are given whatever their score: the task, or the command, is plainly about them."""

    def guide_of(self, entry: Entry) -> _Guide:
        return self._guides[entry.source_file or ""]

    def candidates(self) -> list[Candidate]:
        pool = self._pool()
        cosines = self._index.cosines(self._work.query, pool) if self._index else [None] * len(pool)
        found = [self._candidate(entry, cosine) for entry, cosine in zip(pool, cosines, strict=True)]
        return sorted(found, key=lambda c: (c.entry not in self.direct, -round(c.score, 4), c.entry.path))

    def _pool(self) -> list[Entry]:
        work, called_by = self._work, self._library.called_by
        keys = (*work.topics, *work.names, *(f"${action}" for action in work.actions))
        pool = [*self._hits, *(entry for key in keys for entry in called_by.get(key, ()))]
        for name, guide in self._guides.items():
            is_matched = name in self._described or (self._matching[name] and guide.source.kind == Kind.SKILL)
            pool += guide.rules if is_matched or self._is_for_these_files(guide) else ()
        return [entry for entry in dict.fromkeys(pool) if entry.source_file in self._guides]

    def _is_for_these_files(self, guide: _Guide) -> bool:
        source = guide.source
        is_here = bool(source.paths and self._situation.files) and self._places[source.name] == Place.WITHIN
        return source.is_standing and (is_here or not source.paths and bool(self._situation.written))

    def _candidate(self, entry: Entry, cosine: float | None) -> Candidate:
        work, guide, traits = self._work, self.guide_of(entry), self._library.traits[entry]
        called_by, name, is_skill = self._library.called_by, guide.source.name, guide.source.kind == Kind.SKILL
        mentions = min(
            (len(called_by[f"${action}"]) for action in work.actions.intersection(traits.actions)), default=0
        )
        signals = {
            "similarity": _ASSUMED_SIMILARITY if cosine is None else cosine,
            "search": self._hits.get(entry, 0),
            "guide's description": max(0, self._described.get(name, 0) - _FITTING_DESCRIPTION),
            "guide's matches": min(1, self._matching[name]) * is_skill,
            "guide's topic": bool(work.topics & guide.topics),
            "heading's topic": bool(work.topics.intersection(traits.topics) - (guide.topics and {Topic.CODE})),
            "text's topic": bool(work.topics.intersection(traits.spoken_of) - {Topic.CODE}),
            "command": mentions and 1 / math.sqrt(mentions),
            "names": min(1, sum(1 / len(called_by[named]) for named in work.names.intersection(traits.names))),
            "paths": self._is_for_these_files(guide),
            "skill": is_skill,
            "directive": traits.is_directive,
            "guide's firmness": guide.firmness,
            "length": math.log(traits.tokens),
        }
        parts = {signal: WEIGHTS[signal] * value for signal, value in signals.items() if value}
        candidate = Candidate(entry, "", parts, is_quoted=True)
        is_manual = guide.source.kind == Kind.LINKED and guide.firmness < _FIRM_GUIDE
        margin = _MANUAL_MARGIN if is_manual or self._places[name] == Place.UNKNOWN else _DIRECT_MARGIN
        is_close = self._hits.get(entry, 0) > 0 if cosine is None else cosine >= self._gate + margin
        reasons = [_REASONS[signal] for signal in _REASONS if signal in parts]
        if self._places[name] == Place.ELSEWHERE or (self._places[name] == Place.UNKNOWN and not is_close):
            candidate.eligible, candidate.why = False, ELSEWHERE_REASON
        elif is_close and (self._situation.task.queries or self._situation.error) and len(self.direct) < _DIRECT_HITS:
            self.direct.add(entry)
            candidate.why = "it matches the task"
        elif reasons or (cosine is not None and cosine >= self._gate):
            candidate.why = reasons[0] if reasons else "it matches the task"
            if 0 < mentions <= _RARE and traits.is_directive and not is_manual:
                self.direct.add(entry)
        else:
            candidate.eligible, candidate.why = False, "neither it nor its guide is about this work"
        return candidate


_REASONS = {
    "command": "it speaks of this command",
    "names": "it names something that the work uses",
    "paths": "it is for the files being worked on",
    "guide's description": "its guide is meant for such a task",
    "guide's topic": "its guide is about this kind of work",
    "heading's topic": "its heading names this kind of work",
    "guide's matches": "its guide matches the task",
}
