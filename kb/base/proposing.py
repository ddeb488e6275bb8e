"""Proposals and their review."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from msgspec import structs

from kb.base.core import as_list, as_tags
from kb.base.curating import Curating
from kb.base.matching import CONFLICT, DUPLICATE, Match, ids_of
from kb.base.operations import operation
from kb.base.saving import Saved
from kb.base.sources import fill_in_sources
from kb.discovery import no_folder
from kb.errors import ChangedError, InvalidInputError, NotFoundError, SecretError
from kb.model.memory import ChangeReason, Memory, new_id, storable, strings_in
from kb.model.proposal import Action, Proposal
from kb.model.status import RETIRED
from kb.model.times import now
from kb.model.titles import words
from kb.model.types import MemoryType
from kb.notices import notify
from kb.store.namespace import GLOBAL, REPO
from kb.store.proposals import ProposalStore, State

if TYPE_CHECKING:
    from kb.store.change import Change

LONGEST_PROPOSAL = 100_000
_LONGEST_REMARK = 2_000
_CHANGEABLE = ("summary", "context", "severity", "paths", "forbid", "structured_data", "allow_secret", "title")


class Pending(Proposal, kw_only=True):
    """A proposal, with what a reviewer should see beside it."""

    nearest: Memory | None = None
    matches: list[Match] = []

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {
            "nearest": self.nearest and self.nearest.to_json(),
            "conflicts": ids_of(self.matches, CONFLICT),
            "matches": [match.to_json() for match in self.matches],
        }


class Proposing(Curating):
    @operation
    def propose(
        self,
        content: str | Memory | None = None,
        type: str | None = None,
        tags: str | Sequence[str] | None = None,
        summary: str | None = None,
        *,
        title: str | None = None,
        context: str | None = None,
        scope: str | None = None,
        severity: str | None = None,
        paths: str | Sequence[str] | None = None,
        forbid: str | None = None,
        structured_data: dict[str, Any] | None = None,
        session_id: str | None = None,
        allow_secret: bool | None = None,
        source: str | None = None,
        quotation: str | None = None,
        target: str | None = None,
        retire: bool = False,
        reason: str | None = None,
    ) -> list[Proposal]:
        """Queue a new memory for review; or, with `target`, a new text for that memory or its retirement.

        The list is empty, and a notice says why, if the same proposal is waiting or has been denied.
        """
        self._catch_up()
        if retire and (not target or content):
            raise InvalidInputError("a retirement names a memory and has no text; say why in the reason")
        old = self._memory(self._find(target)) if target else None
        if retire and old and old.status in RETIRED:
            raise InvalidInputError(f"{old.id} is {old.status} already")
        if isinstance(content, Memory):
            memory = structs.replace(content, id=new_id())
        else:
            memory = Memory(content=content or (old.content if old else ""), type=old.type if old else MemoryType.FACT)
        given = {
            "type": type,
            "title": title,
            "summary": summary,
            "context": context,
            "severity": severity,
            "forbid": forbid,
        }
        others = {"structured_data": structured_data, "session_id": session_id, "allow_secret": allow_secret}
        lists = {"tags": as_tags(tags), "paths": as_list(paths), "source_tool": source}
        memory = structs.replace(memory, **{name: v for name, v in (given | others | lists).items() if v})
        proposal = Proposal(
            memory=memory,
            action=Action.RETIRE if retire else Action.CHANGE if old else Action.ADD,
            target=old.id if old else None,
            target_content=old.content if old else None,
            source=source or "",
            quotation=quotation,
            reason=reason,
        )
        proposal = self._checked_proposal(proposal, old.namespace_id if old else scope)
        if old and not retire and not _changes(old, proposal.memory):
            raise InvalidInputError(f"this would change nothing in {old.id}")
        store, gist = self._proposals_by_gist(), _gist(proposal)
        added = store.add([(proposal, gist)], unless=(State.PENDING, State.DENIED))
        if not added:
            denied = State.DENIED in store.states(gist)
            notify(f"not proposed: the same proposal {'was denied before' if denied else 'is waiting already'}")
        return added

    def propose_many(self, proposals: Iterable[Proposal]) -> list[Proposal]:
        """Queue those that are new: not stored, waiting, approved or denied. Any that holds a secret is left out."""
        self._catch_up()
        fresh = []
        for proposal in proposals:
            try:
                prepared = self._checked_proposal(proposal, None)
            except SecretError:
                continue
            memory = prepared.memory
            is_stored = self._copies(memory, self._filter(retired=True))
            if prepared.target or not (is_stored or ids_of(self._matches(memory, similar=False), DUPLICATE)):
                fresh.append((prepared, _gist(prepared)))
        return self._proposals_by_gist().add(fresh) if fresh else []

    @operation
    def pending(self, id: str | None = None, *, compare: bool = True) -> list[Pending]:
        """The waiting proposals, oldest first, or the one with this id. `compare` adds the memories nearest to each."""
        self._catch_up()
        store = self._proposals()
        waiting = [Pending(**structs.asdict(each)) for each in ([store.get(id)] if id else store.pending())]
        if compare and waiting and self._entries():
            index = self._open_engine().ready()
            for each in waiting:
                others = self._filter(without=frozenset([each.target] if each.target else ()))
                each.matches = [] if each.action is Action.RETIRE else self._matches(each.memory, others)
                namespace = self._namespaces.get(each.memory.namespace_id, self._home)
                entries = list(namespace.catalog.by_id.get(each.target or "", ()))
                if each.matches and not entries:
                    each.nearest = each.matches[0].memory
                elif entries := entries or [hit.key for hit in index.search(each.content, 1, others)]:
                    each.nearest = self._memory(entries[0])
        return waiting

    @operation
    def approve(
        self,
        id: str | Proposal,
        content: str | None = None,
        type: str | None = None,
        *,
        supersedes: str | Sequence[str] | None = None,
        allow_secret: bool = False,
        commit: bool | None = None,
    ) -> Saved:
        """Carry out a proposal on the current branch, with another text or type if given. Its quotation stays out."""
        self._catch_up()
        store = self._proposals()
        proposal = store.get(id if isinstance(id, str) else id.id)
        memory = structs.replace(proposal.memory, status="active", created_at=now(), updated_at=now())
        if proposal.action is Action.RETIRE and (content is not None or type or supersedes):
            raise InvalidInputError("a retirement cannot be edited; approve or deny it")
        if content is not None:
            memory.content = content
        if type:
            memory.type = self.settings.types.require(type)
            if not proposal.target and MemoryType.USER in {memory.type} ^ {proposal.memory.type}:
                memory.namespace_id = GLOBAL if memory.type == MemoryType.USER else self._home.name
        memory.supersedes = [*memory.supersedes, *as_list(supersedes)]
        memory.allow_secret |= allow_secret
        memory = self._checked_as_new(memory)
        with self._writing(memory.namespace_id, commit) as change:
            store.get(proposal.id)  # Another reviewer may have had the lock first.
            if proposal.target:
                saved = self._apply_to_target(change, proposal, memory, is_edited=content is not None)
            elif stored := change.namespace.catalog.by_id.get(memory.id):  # An approval was cut short.
                saved = Saved(outcome="created", memory=self._memory(stored[0]), receipt=change.receipt)
            else:
                saved = self._admit(change, memory)
            store.decide(proposal, State.APPROVED)
            return saved

    @operation
    def deny(self, id: str | Proposal) -> Proposal:
        """Turn a proposal down. It is not proposed again, but `save` can still store its text."""
        self._catch_up()
        store = self._proposals()
        proposal = store.get(id if isinstance(id, str) else id.id)
        store.decide(proposal, State.DENIED)
        proposal.memory.status = State.DENIED.value
        return proposal

    def _proposals(self) -> ProposalStore:
        return ProposalStore(self._home.state_folder)

    def _proposals_by_gist(self) -> ProposalStore:
        from kb.curate.gist import edition

        store = self._proposals()
        store.renew_gists(edition(__name__), _gist)
        return store

    def _checked_proposal(self, proposal: Proposal, scope: str | None) -> Proposal:
        """Checked as a save is, so that what waits can be approved, and no secret waits."""
        from kb.curate.secrets import refuse_secrets
        from kb.store.writer import render, stored_fields

        memory = structs.replace(storable(proposal.memory), path=None, version=None, status="active")
        if not proposal.target or memory.type not in (entry.type for entry in self._entries()):
            memory.type = self.settings.types.require(memory.type)
        memory.namespace_id = self._scope(scope or self._default_scope(memory))
        if memory.namespace_id not in self._namespaces:
            raise no_folder()
        texts = list(strings_in(stored_fields(memory)))
        if sum(map(len, texts)) > LONGEST_PROPOSAL and proposal.action is not Action.RETIRE:
            raise InvalidInputError(f"a proposal holds at most {LONGEST_PROPOSAL:,} characters; split it")
        memory = self._checked_as_new(memory)
        fill_in_sources(memory, self._home.project if self._home.name == REPO else None)
        remarks = {name: getattr(proposal, name) for name in ("source", "quotation", "reason")}
        file = render(memory).decode()
        is_exempt = memory.allow_secret or proposal.action is Action.RETIRE
        # In the file, YAML's escapes can hide the quotes around a password.
        own = () if is_exempt else (memory.content, file, "\n".join(texts))
        for text in (*own, *filter(None, remarks.values())):
            refuse_secrets(text)
        for name, text in remarks.items():
            remarks[name] = text and text[:_LONGEST_REMARK].encode(errors="replace").decode()
        memory.status = State.PENDING.value
        return structs.replace(proposal, memory=memory, **remarks | {"source": remarks["source"] or memory.source_tool})

    def _apply_to_target(self, change: "Change", proposal: Proposal, memory: Memory, is_edited: bool) -> Saved:
        if proposal.target not in change.namespace.catalog.by_id:
            raise NotFoundError(f"the memory {proposal.target} is not on this branch; switch to one with it, or deny")
        old = self._memory(self._find(str(proposal.target)))
        if old.content not in (proposal.target_content, memory.content) and not is_edited:
            raise ChangedError(f"{old.id} has changed since this was proposed; deny it, or approve it with a new text")
        if proposal.action is Action.RETIRE:
            written = self._revise(change, old, "Resolve", {"status": "resolved"})
        else:
            written = self._revise(change, old, "Evolve", _changes(old, memory), ChangeReason.CORRECTION)
        return Saved.of(written.outcome, written.memory, change, self._matches(written.memory))


def _changes(old: Memory, proposed: Memory) -> dict[str, Any]:
    """What a proposed change leaves unsaid stays as it is."""
    changes = {name: getattr(proposed, name) for name in ("content", "type", *_CHANGEABLE) if getattr(proposed, name)}
    for name in ("tags", "supersedes"):
        changes[name] = list(dict.fromkeys(getattr(old, name) + getattr(proposed, name)))
    if proposed.content != old.content:
        changes["also_said"] = []  # They were wordings of the old text.
    return {name: value for name, value in changes.items() if value != getattr(old, name)}


def _gist(proposal: Proposal) -> str:
    from kb.curate.gist import edition, gist

    text = f"{edition(__name__)} {gist(proposal.content)}"
    if not proposal.target:
        return " ".join([text, *sorted(proposal.memory.paths), *words(proposal.memory.title or "")])
    is_header_only = proposal.action is Action.CHANGE and proposal.content == proposal.target_content
    header = [getattr(proposal.memory, name) for name in ("type", "tags", *_CHANGEABLE) if is_header_only]
    return f"{text} {proposal.action} {proposal.target} {list(strings_in(header))}"
