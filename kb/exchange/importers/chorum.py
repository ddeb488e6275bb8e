"""A Chorum project export."""

import re
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct

from kb.errors import InvalidInputError
from kb.exchange.importers.reading import Found, Notice, Source, add_link
from kb.exchange.importers.rule_files import rules_in
from kb.model.memory import Memory, stable_id
from kb.model.types import snake_case
from kb.text.patterns import compile_pattern


class _Learning(Struct, rename="camel"):
    content: str
    id: str | int | None = None
    context: str | None = None
    metadata: dict[str, Any] | None = None
    created_at: str | None = None


class _Link(Struct, rename="camel"):
    from_id: str | int
    to_id: str | int
    link_type: str


def is_chorum(source: Source) -> bool:
    with suppress(msgspec.DecodeError, RecursionError):
        return _is_export(msgspec.json.decode(source.text, type=dict[str, Any]))
    return source.has_mostly(_is_export)


def _is_export(document: dict[str, Any]) -> bool:
    metadata = document.get("metadata")
    return bool(document.get("_encrypted")) or (isinstance(metadata, dict) and "exportVersion" in metadata)


def read_chorum(source: Source) -> Found:
    try:
        document = msgspec.json.decode(source.text, type=dict[str, Any])
        if document.get("_encrypted"):
            raise InvalidInputError("an encrypted Chorum export cannot be read; export it again without encryption")
        groups = msgspec.convert(document.get("learning"), dict[str, Any])
    except (msgspec.DecodeError, RecursionError) as error:
        raise InvalidInputError(f"not a Chorum export with a `learning` section: {error}") from None
    for holder in (document, document.get("project")):
        if isinstance(holder, dict) and isinstance(text := holder.pop("customInstructions", None), str) and text:
            yield from rules_in(source, text, source_tool="chorum")
    for section in document:
        if section not in ("metadata", "learning") and document[section]:
            yield source.skip(f"the section `{section}` holds no learnings")
    by_id: dict[str | int | None, Memory] = {}
    links: list[_Link] = []
    for group, rows in groups.items():
        type = source.into.types.recognise(group)
        if not isinstance(rows, list) or (type is None and group != "links"):
            if rows:
                yield source.skip(f"`learning.{group}` is not a list of learnings")
            continue
        for position, row in enumerate(rows):
            try:
                if type is None:
                    links.append(msgspec.convert(row, _Link))
                    continue
                learning = msgspec.convert(row, _Learning)
            except msgspec.ValidationError as error:
                yield source.skip(f"`learning.{group}[{position}]` is malformed: {error}")
                continue
            times, notices = source.times(learning.created_at)
            by_id[learning.id] = _memory(source, learning, type, times)
            yield from _add_check(source, by_id[learning.id])
            yield by_id[learning.id]
            yield from notices
    for link in links:
        if link.from_id in by_id and link.to_id in by_id:
            add_link(by_id[link.from_id], snake_case(link.link_type), by_id[link.to_id])
        else:
            yield source.skip("a link to a learning that is not in the export", f"{link.from_id} to {link.to_id}")


def _add_check(source: Source, memory: Memory) -> Found:
    """Chorum's checks ignore case. A `semantic` one is a question for a model, and has no pattern."""
    kind, value = memory.metadata.get("checkType") or "contains", memory.metadata.get("checkValue")
    if not isinstance(value, str) or not value.strip() or kind == "semantic":
        return
    literal = re.sub(r"[\\.^$*+?()\[\]{}|]", r"\\\g<0>", value)
    # A word's edge can only lie beside a letter or a digit.
    start, end = (r"\b" if re.match(r"\w", edge, re.ASCII) else "" for edge in (value[0], value[-1]))
    patterns = {"regex": value, "contains": literal, "keyword": start + literal + end}
    try:
        if not isinstance(kind, str) or kind not in patterns:
            raise InvalidInputError(f"kb knows no check of the type {kind!r}")
        compile_pattern(pattern := f"(?i){patterns[kind]}")
    except InvalidInputError as error:
        yield Notice(source.name, f"guard cannot check {memory.headline[:60]!r}: {error}")
    else:
        memory.forbid = pattern


def _memory(source: Source, learning: _Learning, type: str, times: dict[str, Any]) -> Memory:
    metadata = dict(learning.metadata or {})
    severity = {"error": "error", "critical": "error", "warning": "warning"}.get(str(metadata.get("severity")).lower())
    if severity and severity == metadata["severity"]:
        del metadata["severity"]
    return Memory(
        id=stable_id("chorum", str(learning.id), learning.content),
        type=type,
        content=learning.content,
        context=learning.context or None,
        severity=severity,
        metadata=metadata,
        source_tool="chorum",
        **times,
    )
