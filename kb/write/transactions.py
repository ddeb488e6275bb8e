"""Opening, joining and committing changes."""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from msgspec import Struct, structs

from kb.config.discovery import no_folder
from kb.errors import ChangedError
from kb.model.memory import Memory
from kb.store.change import Change
from kb.store.git.commits import Receipt
from kb.text.secrets import refuse_secrets
from kb.workspace import Workspace


class Written(Struct, kw_only=True):
    """What a write did. Inside a batch the commit is made, and these fields are filled in, when the batch ends."""

    outcome: str
    memory: Memory
    receipt: Receipt

    @property
    def committed(self) -> bool:
        return self.receipt.committed

    @property
    def commit(self) -> str | None:
        return self.receipt.commit

    @property
    def note(self) -> str | None:
        """Why there is no commit."""
        return self.receipt.note

    def to_json(self) -> dict[str, Any]:
        own = {name: value for name, value in structs.asdict(self).items() if name != "receipt"}
        return own | {"memory": self.memory.to_json()} | structs.asdict(self.receipt)


@dataclass
class Batch:
    workspace: Workspace
    message: str | None
    commit: bool | None
    changes: "dict[str, Change]" = field(default_factory=dict)
    """By scope: each namespace has a commit of its own."""
    turn: "threading.RLock" = field(default_factory=threading.RLock)
    """Threads that were handed the batch with their context, as by `asyncio.to_thread`, take turns."""
    endings: ExitStack = field(default_factory=ExitStack)


_batches: ContextVar[tuple[Batch, ...]] = ContextVar("batches", default=())


@contextmanager
def batch(workspace: Workspace, message: str | None = None, *, commit: bool | None = None) -> Iterator[Batch]:
    """Make one commit of the writes inside. Each is on disk and searchable at once; an error undoes none."""
    if outer := next((batch for batch in _batches.get() if batch.workspace is workspace), None):
        yield outer
        return
    batch = Batch(workspace, message, commit)
    token = _batches.set((*_batches.get(), batch))
    try:
        with batch.endings:
            yield batch
    finally:
        _batches.reset(token)


@contextmanager
def writing(
    workspace: Workspace, scope: str, commit: bool | None = None, reason: str | None = None
) -> Iterator[Change]:
    """Hold the namespace's write lock, with the catalog current. Joins the open batch, or is one."""

    if workspace.scope(scope) not in workspace.namespaces:
        raise no_folder()
    namespace = workspace.namespaces[scope]
    with batch(workspace) as joined, joined.turn:
        if scope not in joined.changes:
            if not workspace.upkeep.loaded or not namespace.repository:
                workspace.catch_up(patient=True)  # The lock's place depends on whether there is a repository.
            joined.changes[scope] = Change(namespace, refuse_secrets, joined.message)
            joined.endings.callback(
                lambda: workspace.upkeep.engine.wake() if workspace.upkeep.engine else None
            )  # To read the commit.
            finish = joined.changes[scope].finish
            joined.endings.push(lambda _, error, __: finish(interrupted=isinstance(error, KeyboardInterrupt)))
        workspace.catch_up(patient=True)
        change = joined.changes[scope]
        choices = (commit, joined.commit, namespace.catalog.settings.commit)
        change.may_commit = next(choice for choice in choices if choice is not None)
        change.reasons.add(reason)
        yield change


@contextmanager
def editing(
    workspace: Workspace,
    id: str | Memory,
    commit: bool | None = None,
    reason: str | None = None,
    version: str | None = None,
) -> Iterator[tuple[Change, Memory]]:
    """`_writing`, with the memory as it stands. Given a `Memory` or a version, refuses a file changed since."""
    workspace.catch_up()
    version = version or (id.version if isinstance(id, Memory) else None)
    with writing(workspace, workspace.find(id).namespace, commit, reason) as change:
        memory = workspace.memory(workspace.find(id))
        if version and version != memory.version:
            raise ChangedError(f"{memory.path} has changed since it was read, so it was left as it is")
        yield change, memory


def reread(workspace: Workspace, change: Change, path: str | None) -> Memory:
    """The memory that has just been written. It is in the index when this returns."""
    workspace.catch_up(patient=True)
    entry = change.namespace.catalog.by_path.get(path or "")
    if entry is None:
        raise ChangedError(f"{os.path.join(change.namespace.root, path or '')} was written, but is gone already")
    return workspace.memory(entry)
