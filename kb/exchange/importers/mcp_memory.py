"""The knowledge graph of the MCP memory server."""

import msgspec
from msgspec import Struct, field

from kb.exchange.importers.reading import NO_TIMES, Found, Skipped, Source, add_link
from kb.model.memory import Memory, stable_id
from kb.model.types import MemoryType


class _Entity(Struct, tag="entity"):
    name: str
    kind: str = field(name="entityType", default="")
    observations: list[str] = []


class _Relation(Struct, tag="relation"):
    start: str = field(name="from")
    end: str = field(name="to")
    verb: str = field(name="relationType")


def is_graph(source: Source) -> bool:
    return source.has_mostly(lambda row: row.get("type") in ("entity", "relation") and "content" not in row)


def read_graph(source: Source) -> Found:
    """One memory for each observation and each relation. A relation links to the first memory of either end."""
    first: dict[str, Memory] = {}
    relations: list[_Relation] = []
    for number, row in source.rows():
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
