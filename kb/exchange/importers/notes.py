"""Notes that each become one memory: Obsidian, basic-memory, Claude Code's auto memory and plain Markdown."""

import re
from pathlib import PurePosixPath
from typing import Any

from kb.exchange.importers.reading import Found, Notice, Source, add_link
from kb.exchange.importers.rule_files import rules_in
from kb.exchange.importers.wording import type_of
from kb.hosts.claude import Claude
from kb.model.header_values import wikilinks
from kb.model.memory import RELATIONS, Memory, strings_in
from kb.model.titles import implied_title
from kb.model.types import MemoryType
from kb.store.format.reader import normalise

AUTO_MEMORY_TYPES = ("user", "feedback", "project", "reference")
_INDEX_LINE = re.compile(r"\s*[-*] +\[[^\]]*\]\(([^()]+\.md)\)")
_EMBED_ONLY = re.compile(r"\s*(?:!\[\[[^\]\n]*\]\]\s*)*")


def read_notes(sources: list[Source]) -> Found:
    by_name: dict[str, Memory] = {}
    memories = []
    for source in sources:
        if not source.text.strip():
            yield source.skip("empty")
            continue
        memory = _note(source)
        memories.append(memory)
        yield memory
        yield from (Notice(f"{source.name}:{problem.line}", problem.message) for problem in source.parsed.problems)
        path = PurePosixPath(source.name).with_suffix("").parts
        others = [memory.metadata.get("id"), memory.title, *(memory.extra.get(key) for key in ("aliases", "permalink"))]
        for name in (*("/".join(path[start:]) for start in range(len(path))), *strings_in(others)):
            by_name.setdefault(_link_key(name), memory)
    for memory in memories:
        memory.related += [name for text in strings_in(memory.extra) for name in wikilinks(text)]
        for relation in RELATIONS:
            names = getattr(memory, relation)
            setattr(memory, relation, [])
            for name in names:
                if other := by_name.get(_link_key(name)):
                    add_link(memory, relation, other)
                elif relation != "related":
                    memory.metadata.setdefault(relation, []).append(name)


def _link_key(name: str) -> str:
    return normalise(name).removesuffix(".md").casefold()


def _note(source: Source) -> Memory:
    fields = dict(source.parsed.fields)
    extra = fields.pop("extra", {})
    metadata = fields.pop("metadata", {})
    if source.parsed.salvage:
        metadata["original_header"] = source.parsed.salvage.strip()
    type = source.into.types.recognise(fields.get("type", ""))
    if "type" in fields and not type:
        metadata["type"] = fields["type"]
    if "id" in fields:
        metadata["id"] = fields["id"]
    title = fields.get("title") or source.name.rpartition("/")[2].rpartition(".")[0]
    if _EMBED_ONLY.fullmatch(fields["content"]):
        # In a vault, the name and the properties are often all that a note has.
        properties = "\n".join(f"- {key}: {text}" for key in extra if (text := ", ".join(strings_in(extra[key]))))
        fields["content"] = "\n\n".join(filter(None, (f"# {title}", properties, fields["content"])))
    times = source.times(fields.get("created_at") or extra.get("date"), fields.get("updated_at"))[0]
    # Its file may get another name in the memory folder, and is in another folder there.
    defaults: dict[str, Any] = {"title": implied_title({"extra": extra}, source.name), "source_file": source.name}
    fields |= times | {"id": source.id, "type": type or MemoryType.FACT}
    return Memory(
        **defaults | fields,
        # Under its own name, wikilinks still lead to it.
        path=f"{type or MemoryType.FACT}/{PurePosixPath(source.name).stem.lstrip('.')}.md",
        metadata=metadata,
        extra=extra,
    )


def auto_memory_type(header: dict[str, Any]) -> str | None:
    nested = header.get("metadata")
    type = str(header.get("type") or (nested.get("type") if isinstance(nested, dict) else "")).lower()
    return type if type in AUTO_MEMORY_TYPES else None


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
        kind = auto_memory_type(header)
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
