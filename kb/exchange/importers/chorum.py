"""A Chorum project export."""

from typing import Any

import msgspec
from msgspec import Struct

from kb.errors import InvalidInputError
from kb.exchange.importers.reading import Found, Source, add_link
from kb.model.memory import Memory, stable_id
from kb.model.types import snake_case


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


def is_chorum(document: dict[str, Any]) -> bool:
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
            yield by_id[learning.id]
            yield from notices
    for link in links:
        if link.from_id in by_id and link.to_id in by_id:
            add_link(by_id[link.from_id], snake_case(link.link_type), by_id[link.to_id])
        else:
            yield source.skip("a link to a learning that is not in the export", f"{link.from_id} to {link.to_id}")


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
