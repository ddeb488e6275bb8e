"""kb's own JSON Lines."""

from datetime import UTC
from typing import Any

import msgspec

from kb.exchange.exporters.jsonl import NOT_STORED
from kb.exchange.importers.reading import UNDATED, Found, Skipped, Source
from kb.model.memory import Memory, stable_id
from kb.model.types import MemoryType, snake_case


def is_export(source: Source) -> bool:
    # An indented document may hold a line that is an object by itself.
    first_line = source.text.lstrip()[:200].partition("\n")[0].strip()
    return not first_line or (first_line not in ("{", "[") and source.has_mostly(_is_memory))


def _is_memory(row: dict[str, Any]) -> bool:
    """Transcripts have `content` too, but with a speaker or a message id."""
    return isinstance(row.get("content"), str) and not row.keys() & {"role", "sender", "uuid", "sessionId", "timestamp"}


def read_export(source: Source) -> Found:
    for number, row in source.rows():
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
