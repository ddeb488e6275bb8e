"""Extracting proposals from conversations: the steps that need the store."""

import os
from collections import Counter
from functools import partial

from kb.learn.conversations import Extracted, Project, extract_proposals
from kb.learn.domain import DEFAULT_DOMAIN, project_domain
from kb.model.memory import Memory
from kb.model.proposal import Learning, Proposal
from kb.workspace import Workspace
from kb.write.proposing import propose_many

_SAMPLED_MEMORIES = 100


def extract(workspace: Workspace, file: str | os.PathLike[str], *, rules: bool = False) -> Extracted[Proposal]:
    return extract_proposals(file, describe_project(workspace), partial(propose_learnings, workspace), rules)


def domain(workspace: Workspace) -> str:

    return describe_project(workspace).domain or DEFAULT_DOMAIN


def describe_project(workspace: Workspace) -> Project:

    workspace.catch_up()
    entries = [entry for entry in workspace.home.catalog.entries() if entry.usable]
    texts = (entry.fields()["content"][:400] for entry in entries[:: len(entries) // _SAMPLED_MEMORIES + 1])
    types = Counter(entry.type for entry in entries)
    domain = project_domain(workspace.settings, types, texts) if entries or workspace.settings.domain else None
    return Project(str(workspace.folder), str(workspace.home.state_folder), domain)


def propose_learnings(workspace: Workspace, learnings: list[Learning]) -> list[Proposal]:
    return propose_many(workspace, map(_proposal, learnings))


def _proposal(found: Learning) -> Proposal:
    memory = Memory(content=found.content, type=found.type, source_tool=found.source_tool, session_id=found.session_id)
    return Proposal(memory=memory, source=found.source, quotation=found.quotation)
