"""Extracting proposals from conversations: the steps that need the store."""

import os
from collections import Counter

from kb.base.conversations import Extracted, Learning, Project, extract_proposals
from kb.base.operations import operation
from kb.base.proposing import Proposing
from kb.model.memory import Memory
from kb.model.proposal import Proposal

_SAMPLED_MEMORIES = 100


class Extracting(Proposing):
    @operation
    def extract(self, file: str | os.PathLike[str], *, rules: bool = False) -> Extracted[Proposal]:
        """Propose the learnings in a conversation. `rules` passes over a language model in the personal settings."""
        return extract_proposals(file, self.describe_project(), self.propose_learnings, rules)

    @operation
    def domain(self) -> str:
        """The kind of project: the one that `kb.toml` names, else the one that the memories suggest."""
        from kb.curate.domain import DEFAULT_DOMAIN

        return self.describe_project().domain or DEFAULT_DOMAIN

    @operation
    def describe_project(self) -> Project:
        """The first step of `extract`, for a caller that reads the conversation itself."""
        from kb.curate.domain import project_domain

        self._catch_up()
        entries = [entry for entry in self._home.catalog.entries() if entry.usable]
        texts = (entry.fields()["content"][:400] for entry in entries[:: len(entries) // _SAMPLED_MEMORIES + 1])
        types = Counter(entry.type for entry in entries)
        domain = project_domain(self.settings, types, texts) if entries or self.settings.domain else None
        return Project(str(self.folder), str(self.state_folder), domain)

    @operation
    def propose_learnings(self, learnings: list[Learning]) -> list[Proposal]:
        """The last step of `extract`: queue those that are new."""
        return self.propose_many(map(_proposal, learnings))


def _proposal(found: Learning) -> Proposal:
    memory = Memory(content=found.content, type=found.type, source_tool=found.source_tool, session_id=found.session_id)
    return Proposal(memory=memory, source=found.source, quotation=found.quotation)
