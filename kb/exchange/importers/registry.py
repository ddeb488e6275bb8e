"""The formats that `kb import` reads."""

from collections.abc import Callable
from typing import Any, NamedTuple

from kb.exchange.importers import adr, auto_memory, chorum, contextfs, kb_export, mcp_memory, notes, rule_files
from kb.exchange.importers.reading import Found, Source


class Format(NamedTuple):
    recognises: Callable[[Source], bool]
    read: Callable[[Any], Found]
    is_markdown: bool = False
    """Only such files are found in a folder. Their memories' ids are made from their paths."""
    is_linked: bool = False
    """Its files refer to one another, so `read` takes a list of them instead of one."""
    names_sources: bool = False
    """Each row has a `source_file` of its own."""


FORMATS = {
    "auto-memory": Format(auto_memory.is_auto_memory, auto_memory.read_auto_memory, is_markdown=True, is_linked=True),
    "adr": Format(adr.is_record, adr.read_records, is_markdown=True, is_linked=True),
    "rules": Format(rule_files.has_rule_header, rule_files.read_rules, is_markdown=True),
    "notes": Format(notes.is_note, notes.read_notes, is_markdown=True, is_linked=True),
    "contextfs": Format(contextfs.is_database, contextfs.read_contextfs, names_sources=True),
    "chorum": Format(chorum.is_chorum, chorum.read_chorum),
    "mcp-memory": Format(mcp_memory.is_graph, mcp_memory.read_graph),
    "jsonl": Format(kb_export.is_export, kb_export.read_export, names_sources=True),
}
"""The first to recognise a file reads it. A file that an agent takes for its rules is always read as `rules`."""
