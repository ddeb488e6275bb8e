"""Searching, listing and describing the memories. Nothing here writes to the folder."""

import builtins
import unicodedata
from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from indexer.documents import MAX_CHARACTERS, split
from kb.base.filters import newest_first
from kb.base.operations import operation
from kb.base.past import Past
from kb.errors import InvalidInputError
from kb.model.memory import Memory
from kb.model.problem import Problem
from kb.model.status import state_of
from kb.model.types import TypeSpec
from kb.recall.priors import most_added, priors
from kb.store.entry import Entry
from kb.store.namespace import GLOBAL
from kb.store.proposals import ProposalStore

if TYPE_CHECKING:
    from indexer.ranking import Match

MAX_HITS = 1000


class Hit(Struct):
    memory: Memory
    score: float
    passage: str
    """The part of the memory that matched best."""
    explanation: dict[str, Any] | None = None
    highlights: list[tuple[int, int]] | None = None
    """The spans of `passage` that hold a word of the query."""

    def to_json(self) -> dict[str, Any]:
        asked_for = {
            name: value for name in ("explanation", "highlights") if (value := getattr(self, name)) is not None
        }
        return self.memory.to_json() | {"score": self.score, "passage": self.passage} | asked_for


class Status(Struct):
    folder: str
    memories: int
    refined: int
    """Memories that the sentence encoder has been through."""
    pending: int
    """Proposals that await review."""
    problems: int
    problem_list: list[Problem]
    global_memories: int
    """How many of `memories` are the user's own."""
    model: str | None
    """Why there is no model. None when all is well."""


def clean_query(text: str) -> str:
    return unicodedata.normalize("NFC", text.encode(errors="replace").decode()).strip()


class Reading(Past):
    @operation
    def search(
        self,
        query: str,
        limit: int = 10,
        *,
        type: str | Sequence[str] | None = None,
        tags: str | Sequence[str] | None = None,
        since: str | datetime | None = None,
        scope: str | None = None,
        project: str | None = None,
        source_tool: str | None = None,
        session_id: str | None = None,
        retired: bool = False,
        fast: bool = False,
        explain: bool = False,
        highlight: bool = False,
        as_of: str | datetime | None = None,
    ) -> builtins.list[Hit]:
        """Best first. `retired` takes in resolved and superseded memories; `fast` skips the encoder."""
        if not (query := clean_query(query)):
            raise InvalidInputError("the query is empty; `kb list` shows every memory")
        if not 1 <= limit <= MAX_HITS:
            raise InvalidInputError(f"the number of hits must be from 1 to {MAX_HITS}")
        if not (fast or as_of):
            self._encode_ahead(query)
        self._catch_up()
        self = self._as_of(as_of, searches=True) if as_of else self
        accept = self._filter(
            scope=scope,
            type=type,
            tags=tags,
            since=since,
            project=project,
            source_tool=source_tool,
            session_id=session_id,
            retired=retired,
        )
        matches = self._open_engine().ready(refine=not fast).search(query, limit, accept, fast)
        scored = [(match, self._priors(match.key)) for match in matches[:limit]]
        lowest = min((match.score + sum(added.values()) for match, added in scored), default=0)
        out_of_reach = lowest - most_added(max(spec.boost for spec in self.settings.types))
        scored += [(match, self._priors(match.key)) for match in matches[limit:] if match.score >= out_of_reach]
        scored.sort(key=lambda pair: (-round(pair[0].score + sum(pair[1].values()), 4), pair[0].key.path))
        hits = []
        for match, added in scored[:limit]:
            memory = self._memory(match.key)
            hit = Hit(memory, round(match.score + sum(added.values()), 4), self._passage(match, memory))
            if explain:
                hit.explanation = explain_score(match, added)
            if highlight:
                from indexer.index.terms import highlights

                hit.highlights = highlights(query[:1000], hit.passage)
            hits.append(hit)
        return hits

    @operation
    def status(self) -> Status:
        self._catch_up()
        engine = self._open_engine()
        usable = [entry for entry in self._entries() if entry.usable]
        problems = self._problems()
        missing = engine.model_problem or "the model is not on this machine yet"
        return Status(
            folder=str(self.folder),
            memories=len(usable),
            refined=len(set(usable) - engine.index.unrefined()),
            pending=self.waiting(),
            problems=len(problems),
            problem_list=problems,
            global_memories=sum(entry.namespace == GLOBAL for entry in usable),
            model=None if engine.index.models else missing,
        )

    @operation
    def waiting(self) -> int:
        """How many proposals await review."""
        return ProposalStore(self.state_folder).count()

    @operation
    def index(self) -> Status:
        """Compare every file with the index, and return once all are refined."""
        for namespace in self._namespaces.values():
            namespace.files.announce("")
        self._catch_up(patient=True)
        self._open_engine().complete()
        return self.status()

    def warm_up(self) -> None:
        """Do now what the first search would have to."""
        self._catch_up(patient=True)
        self._open_engine().ready()

    def progress(self) -> dict[str, Any]:
        """How far indexing has come. Never waits."""
        engine = self._engine
        return {
            "files": sum(len(namespace.catalog.by_path) for namespace in self._namespaces.values()),
            "passages": engine.index.passages if engine else 0,
            "waiting": engine.index.waiting if engine else 0,
            "fetching": bool(engine and engine.fetching),
            "refining": bool(engine and engine.index.models and (engine.index.waiting or engine.index.saving.locked())),
        }

    @operation
    def types(self) -> builtins.list[TypeSpec]:
        self._catch_up()
        return [*self.settings.types]

    @operation
    def list(
        self,
        *,
        type: str | Sequence[str] | None = None,
        tags: str | Sequence[str] | None = None,
        since: str | datetime | None = None,
        scope: str | None = None,
        project: str | None = None,
        source_tool: str | None = None,
        session_id: str | None = None,
        status: str | None = None,
        limit: int | None = None,
        as_of: str | datetime | None = None,
    ) -> builtins.list[Memory]:
        """Every memory of any status that passes the filters, the most recently updated first."""
        if limit is not None and limit < 1:
            raise InvalidInputError("the number of memories must be 1 or more")
        self._catch_up()
        self = self._as_of(as_of, searches=False) if as_of else self
        accept = self._filter(
            scope=scope,
            type=type,
            tags=tags,
            since=since,
            project=project,
            source_tool=source_tool,
            session_id=session_id,
            retired=status != "active",
            other_projects=GLOBAL in (scope, self._home.name),
        )
        statuses = ((entry, self._status(entry)) for entry in self._entries(accept))
        entries = [entry for entry, own in statuses if status in (None, own, state_of(own))]
        return [self._memory(entry) for entry in newest_first(entries, self._namespaces)[:limit]]

    def _encode_ahead(self, query: str) -> None:
        """Have the encoder run while this thread catches up."""
        if engine := self._engine:
            engine.index.encode_ahead(query)

    def _problems(self) -> builtins.list[Problem]:
        """Paths are relative to the memory folder. Those of global memories are absolute."""
        found = self._home.catalog.problems()
        if (personal := self._namespaces[GLOBAL]) is not self._home:
            for p in personal.catalog.problems():
                found.append(Problem(str(personal.root / p.path), p.line, p.level, p.code, p.message))
        return found

    def _priors(self, entry: Entry, boost_factor: float = 1) -> dict[str, float]:
        boost = self.settings.types[entry.type].boost * boost_factor
        return priors(boost, self._recency(entry), self._namespaces[entry.namespace].uses(entry))

    def _passage(self, match: "Match[Entry]", memory: Memory) -> str:
        start, end = match.span if match.span[1] else split(memory.content[: 2 * MAX_CHARACTERS])[0]
        in_body = memory.content[start:end].strip()
        return in_body or match.key.wording().text[start:end].strip()


def explain_score(match: "Match[Entry]", added: dict[str, float]) -> dict[str, Any]:
    """`parts` add up to the score."""
    parts = match.parts | added
    return {
        "tier": match.tier,
        "relevance": round(match.score, 4),
        "parts": {name: round(value, 4) for name, value in parts.items()},
        "signals": {name: round(value, 4) for name, value in match.signals.items()},
    }
