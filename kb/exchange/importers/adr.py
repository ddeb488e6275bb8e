"""Decision records, which each become one memory."""

from kb.exchange.importers.reading import Found, Notice, Source, add_link
from kb.model.memory import Memory
from kb.model.status import NEVER_ADOPTED, state_of
from kb.model.types import MemoryType
from kb.sources.cutting import decision_record
from kb.sources.cutting.decision_record import Record, links_among, read_record


def is_record(source: Source) -> bool:
    return decision_record.is_record(source.name, *source.parts()[:2])


def read_records(sources: list[Source]) -> Found:
    records: dict[str, Record] = {}
    memories: dict[str, Memory] = {}
    for source in sources:
        if not source.text.strip():
            yield source.skip("empty")
            continue
        header, body, notices = source.parts()
        record = records[source.name] = read_record(source.name, header, body)
        memories[source.name], unclear = _memory(source, record, body)
        yield memories[source.name]
        yield from notices
        if record.state is None:
            yield Notice(source.name, f"the status {record.status[:60]!r} is unknown, so the record is recalled")
        yield from unclear
    for new, relation, old in links_among({name: record.relations for name, record in records.items()}):
        add_link(memories[new], "related" if records[new].state in NEVER_ADOPTED else relation, memories[old])


def _memory(source: Source, record: Record, body: str) -> tuple[Memory, list[Notice]]:
    times, unclear = source.times(record.date)
    data = {
        "decision": record.decision,
        "status": record.status,
        "date": times["created_at"].date().isoformat() if record.date and not unclear else record.date,
        "alternatives": record.alternatives,
    }
    memory = Memory(
        id=source.id,
        type=MemoryType.DECISION,
        content=body.strip() or record.title,
        title=record.title,
        status="proposed" if record.state == "proposed" else state_of(record.state or "active"),
        structured_data={key: value for key, value in data.items() if value},
        metadata=record.other_keys,
        source_file=source.name,
        source_tool="adr",
        **times,
    )
    return memory, unclear
