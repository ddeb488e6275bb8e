"""JSON Lines: kb's own, and the knowledge graph of the MCP memory server."""

from collections.abc import Iterator
from datetime import UTC
from typing import Any

import msgspec
from msgspec import Struct, field

from kb.exchange.exporters.jsonl import NOT_STORED
from kb.exchange.importers.reading import NO_TIMES, UNDATED, Found, Skipped, Source, add_link
from kb.model.memory import Memory, stable_id
from kb.model.types import MemoryType, snake_case
from kb.text.encoding import unix_lines


class _Entity(Struct, tag="entity"):
    name: str
    kind: str = field(name="entityType", default="")
    observations: list[str] = []


class _Relation(Struct, tag="relation"):
    start: str = field(name="from")
    end: str = field(name="to")
    verb: str = field(name="relationType")


def rows_of(source: Source) -> Iterator[tuple[int, dict[str, Any] | Skipped]]:
    # Not splitlines: JSON strings may hold U+2028 and the like.
    for number, line in enumerate(unix_lines(source.text).split("\n"), 1):
        if line.strip():
            try:
                yield number, msgspec.json.decode(line.strip(), type=dict[str, Any])
            except (msgspec.DecodeError, RecursionError) as error:
                yield number, source.skip(f"not a JSON object: {error}", line=number)


def is_kb_row(row: dict[str, Any]) -> bool:
    """Transcripts have `content` too, but with a speaker or a message id."""
    return isinstance(row.get("content"), str) and not row.keys() & {"role", "sender", "uuid", "sessionId", "timestamp"}


def is_graph_row(row: dict[str, Any]) -> bool:
    return row.get("type") in ("entity", "relation") and "content" not in row


def read_kb(source: Source) -> Found:
    for number, row in rows_of(source):
        if isinstance(row, Skipped):
            yield row
            continue
        try:
            yield _from_row(row, source)
        except msgspec.ValidationError as error:
            yield source.skip(f"not a memory: {error}", line=number)


def _from_row(row: dict[str, Any], source: Source) -> Memory:
    given = {key: value for key, value in row.items() if value is not None and key not in NOT_STORED}
    unknown = {key: given.pop(key) for key in list(given) if key not in Memory.__struct_fields__}
    identity = given.get("id") or stable_id("row", str(given.get("type")), str(given.get("content")))
    memory = msgspec.convert(given | {"id": str(identity)}, Memory, strict=False)
    memory.extra = unknown | memory.extra
    memory.type = source.into.types.recognise(memory.type) or snake_case(memory.type)
    for name in ("created_at", "updated_at"):
        if getattr(memory, name).tzinfo is None:
            setattr(memory, name, getattr(memory, name).replace(tzinfo=UTC))
    if "created_at" not in given:
        memory.created_at = memory.updated_at if "updated_at" in given else UNDATED
    if "updated_at" not in given:
        memory.updated_at = memory.created_at
    if "namespace_id" not in given and memory.type == MemoryType.USER:
        memory.namespace_id = "global"
    return memory


def read_graph(source: Source) -> Found:
    """One memory for each observation and each relation. A relation links to the first memory of either end."""
    first: dict[str, Memory] = {}
    relations: list[_Relation] = []
    for number, row in rows_of(source):
        if isinstance(row, Skipped):
            yield row
            continue
        try:
            record: _Entity | _Relation = msgspec.convert(row, _Entity | _Relation)
        except msgspec.ValidationError as error:
            yield source.skip(f"neither an entity nor a relation: {error}", line=number)
            continue
        if isinstance(record, _Relation):
            relations.append(record)
            continue
        # The server's suggested prompt files what it learns of the user under `default_user`.
        personal = record.name == "default_user" or record.kind.lower() == "user"
        statements = [f"{record.name}: {seen}" for seen in record.observations if seen.strip()]
        for statement in statements or [f"{record.name} ({record.kind})" if record.kind else record.name]:
            memory = _statement(source, statement, personal, tags=[record.kind] if record.kind else [])
            first.setdefault(record.name, memory)
            yield memory
    for relation in relations:
        ends = [first[name] for name in (relation.start, relation.end) if name in first]
        personal = any(end.type == MemoryType.USER for end in ends) or "default_user" in (relation.start, relation.end)
        memory = _statement(source, f"{relation.start} {relation.verb.replace('_', ' ')} {relation.end}", personal, [])
        for end in ends:
            add_link(memory, "related", end)
        yield memory


def _statement(source: Source, text: str, personal: bool, tags: list[str]) -> Memory:
    return Memory(
        id=stable_id("graph", text),
        content=text,
        type=MemoryType.USER if personal else MemoryType.FACT,
        namespace_id="global" if personal else "repo",
        tags=tags,
        source_file=source.name,
        source_tool="mcp-memory",
        **NO_TIMES,
    )
