"""The notes that Claude Code keeps for itself."""

import re
from typing import Any

from kb.exchange.importers.reading import Found, Source
from kb.exchange.importers.rule_files import rules_in
from kb.hosts.claude import Claude
from kb.model.memory import Memory
from kb.model.types import MemoryType
from kb.sources.cutting.wording import type_of

_KINDS = ("user", "feedback", "project", "reference")
_INDEX_LINE = re.compile(r"\s*[-*] +\[[^\]]*\]\(([^()]+\.md)\)")


def is_auto_memory(source: Source) -> bool:
    header, folder = source.parts()[0], source.path.parent
    has_index = folder != source.into.root and (folder / "MEMORY.md").is_file()
    return source.in_auto_memory or has_index or ("description" in header and bool(_kind_of(header)))


def _kind_of(header: dict[str, Any]) -> str | None:
    nested = header.get("metadata")
    type = str(header.get("type") or (nested.get("type") if isinstance(nested, dict) else "")).lower()
    return type if type in _KINDS else None


def read_auto_memory(sources: list[Source]) -> Found:
    paths = {source.path for source in sources}
    for source in sources:
        header, body, notices = source.parts()
        if source.path.name.lower() == Claude.auto_memory_index:
            own_lines = []
            for line in body.split("\n"):
                if (entry := _INDEX_LINE.match(line)) and source.path.parent / entry[1] in paths:
                    yield source.skip("an index line, whose file is read instead", line)
                else:
                    own_lines.append(line)
            yield from rules_in(source, "\n".join(own_lines), source_tool=Claude.source_tool)
            continue
        kind = _kind_of(header)
        summary, title = _take(header, "description"), _take(header, "name")
        if not (content := body.strip() or summary or title):
            yield source.skip("empty")
            continue
        times, unclear = source.times(header.get("modified"))
        type = MemoryType.USER if kind == "user" else MemoryType.FACT
        if kind == "feedback":
            type = type_of(content, "conventions")
        memory = Memory(
            id=source.id,
            type=type,
            title=title,
            content=content,
            summary=summary,
            metadata=header,
            source_file=source.name,
            source_tool=Claude.source_tool,
            **times,
        )
        yield memory
        yield from notices + unclear


def _take(header: dict[str, Any], key: str) -> str | None:
    """Remove and return the value, if it is text."""
    return str(header.pop(key)) if isinstance(header.get(key), str) and header[key].strip() else None
