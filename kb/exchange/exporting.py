"""Exporting the memories that the team shares."""

from pathlib import Path

from kb.config.discovery import no_folder
from kb.errors import InvalidInputError
from kb.exchange.exporters.files import Exported, export_agents_md, export_cursor
from kb.exchange.exporters.jsonl import to_jsonl
from kb.model.memory import Memory
from kb.model.status import RETIRED
from kb.notices import notify
from kb.store.namespace import GLOBAL, REPO
from kb.store.withholding import holds_secret, notify_withheld
from kb.workspace import Workspace

EXPORT_FORMATS = ("jsonl", "cursor", "agents-md")


def export(
    workspace: Workspace,
    format: str,
    *,
    file: str | Path | None = None,
    scope: str | None = None,
    dry_run: bool = False,
) -> Exported:
    if format not in EXPORT_FORMATS:
        raise InvalidInputError(f"unknown format {format!r}; choose from {', '.join(EXPORT_FORMATS)}")
    if file is not None and format != "agents-md":
        raise InvalidInputError(f"the files of the {format} format cannot be named")
    scope = workspace.scope(scope or (workspace.home.name if format == "jsonl" else REPO))
    if scope not in workspace.namespaces:
        raise no_folder()
    if scope == GLOBAL and format != "jsonl":
        raise InvalidInputError("global memories stay out of a project's files; export them as jsonl")
    memories = _as_the_team_sees(workspace, scope, for_agents=format != "jsonl")
    if format == "jsonl":
        return Exported(memories=len(memories), text=to_jsonl(memories))
    root = workspace.home.top
    if format == "cursor":
        return export_cursor(root, memories, dry_run)
    return export_agents_md(root, memories, None if file is None else root / file, dry_run)


def _as_the_team_sees(workspace: Workspace, scope: str, for_agents: bool) -> list[Memory]:
    """A personal memory that supersedes one of the project's does so for its owner alone."""
    workspace.catch_up(patient=True)
    catalog = workspace.namespaces[scope].catalog
    memories = []
    for entry in sorted(catalog.entries(), key=lambda entry: entry.path):
        if not entry.usable:
            notify(f"{entry.path} is left out: {entry.problems[-1].message}")
            continue
        memory = workspace.memory(entry)
        memory.status = "superseded" if catalog.supersedes(entry) else entry.status
        if for_agents and memory.status not in RETIRED and holds_secret(entry):
            notify_withheld(entry)
            continue
        if entry.salvage:
            memory.metadata["original_header"] = entry.salvage.strip()
        memories.append(memory)
    return memories
