"""Whether a memory is what `kb import` copied from a file of rules or from a decision record."""

from collections.abc import Mapping
from typing import Any

from kb.hosts import reader_of
from kb.model.titles import HEADINGS_KEY, LINE_KEY

RECORD_TOOL = "adr"
"""The `source_tool` of an imported decision record."""


def is_copy(fields: Mapping[str, Any]) -> bool:
    """One that was saved about such a file is none. Saving notes the project or the session, and import neither."""
    name, tool, metadata = fields.get("source_file"), fields.get("source_tool"), fields.get("metadata", {})
    if not name or HEADINGS_KEY in metadata:
        return bool(name)
    if fields.get("project") or fields.get("session_id"):
        return False
    # On a rule with no heading over it, 0.1.0 left no mark but the tool that reads its file.
    reader = reader_of(name)
    return LINE_KEY in metadata or tool == RECORD_TOOL or bool(reader and tool == reader.source_tool)
