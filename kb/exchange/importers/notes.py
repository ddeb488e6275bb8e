"""Notes that each become one memory: Obsidian, basic-memory and plain Markdown."""

import re
from pathlib import PurePosixPath
from typing import Any

from kb.exchange.importers.reading import Found, Notice, Source, add_link
from kb.model.header_values import wikilinks
from kb.model.memory import RELATIONS, Memory, strings_in
from kb.model.titles import implied_title
from kb.model.types import MemoryType
from kb.store.format.reader import normalise

_EMBED_ONLY = re.compile(r"\s*(?:!\[\[[^\]\n]*\]\]\s*)*")


def is_note(source: Source) -> bool:
    """One of basic-memory's. Other Markdown counts as notes only away from a project's documentation."""
    return source.parts()[0].keys() >= {"title", "type", "permalink"}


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
