"""Where a personal memory is recalled: in one project, or in all."""

from collections.abc import Mapping
from typing import Any

RECALLED_IN = "recalled_in"
"""In `metadata`: a project's folder, the name that Claude Code gives to one, or `everywhere`."""
EVERYWHERE = "everywhere"
UNTOLD = "?"
"""A memory of 0.1.0 that may have come from one project's notes. That release did not record whose."""
ORIGIN_KEY = "imported_from"
"""Names, in `metadata`, a source outside the repository, which `source_file` cannot."""


def source_name(fields: Mapping[str, Any]) -> str:
    return str(fields.get("source_file") or fields.get("metadata", {}).get(ORIGIN_KEY) or "")


def is_local_name(name: str) -> bool:
    return name.lower().endswith((".local.md", ".local.mdc"))


def stated_project(metadata: Mapping[str, Any]) -> str | None:
    stated = metadata.get(RECALLED_IN)
    return str(stated) if stated and stated != EVERYWHERE else None


def project_of(fields: Mapping[str, Any]) -> str | None:
    """The one project that a file among the global memories is for. None if it is for all."""
    if RECALLED_IN in (metadata := fields.get("metadata", {})):
        return stated_project(metadata)
    name = source_name(fields)
    is_imported = name and fields.get("type") != "user" and not fields.get("project")
    return UNTOLD if is_imported and (is_local_name(name) or fields.get("source_tool") == "claude-code") else None
