"""How the store and its index stand."""

import builtins

from msgspec import Struct

from kb.model.problem import Problem
from kb.store.namespace import GLOBAL
from kb.store.state.proposal_queue import ProposalStore
from kb.store.this_project import remedy
from kb.workspace import Workspace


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


def status(workspace: Workspace) -> Status:
    workspace.catch_up()
    engine = workspace.engine()
    usable = [entry for entry in workspace.entries() if entry.usable]
    problems = problems_in(workspace)
    missing = engine.model_problem or "the model is not on this machine yet"
    return Status(
        folder=str(workspace.folder),
        memories=len(usable),
        refined=len(set(usable) - engine.index.unrefined()),
        pending=waiting(workspace),
        problems=len(problems),
        problem_list=problems,
        global_memories=sum(entry.namespace == GLOBAL for entry in usable),
        model=None if engine.index.models else missing,
    )


def waiting(workspace: Workspace) -> int:
    return ProposalStore(workspace.home.state_folder).count()


def index(workspace: Workspace) -> Status:
    for namespace in workspace.namespaces.values():
        namespace.files.announce("")
    workspace.catch_up(patient=True)
    workspace.shelf.read_all()
    workspace.engine().complete()
    return status(workspace)


def problems_in(workspace: Workspace) -> builtins.list[Problem]:
    """Paths are relative to the memory folder. Those of global memories are absolute."""
    found = workspace.home.catalog.problems()
    if (personal := workspace.namespaces[GLOBAL]) is not workspace.home:
        for p in personal.catalog.problems():
            found.append(Problem(str(personal.root / p.path), p.line, p.level, p.code, p.message))
    for entry in workspace.here.homeless():
        message = f"no project recalls this memory; {remedy(entry.id)}"
        found.append(Problem(str(personal.root / entry.path), 1, "warning", "no-project", message))
    return found
