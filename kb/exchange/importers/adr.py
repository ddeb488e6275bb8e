"""Decision records in the layouts of MADR and adr-tools."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from kb.exchange.importers.reading import Found, Notice, Source, add_link
from kb.exchange.markdown import Block, blocks_of
from kb.model.memory import Memory
from kb.model.types import MemoryType

_NUMBERED = re.compile(r"(?:adr[-_ ]?)?(\d{1,8})(?!-\d\d-\d\d)[-_. ]", re.IGNORECASE)
_DECISION_HEADING = re.compile(r"^(?:#+ *)?(?:decisions?|decision outcome|proposal):?[ \t]*$", re.I | re.MULTILINE)
_STATUS_HEADING = re.compile(r"^#+ *status\b", re.IGNORECASE | re.MULTILINE)
_FIELD = re.compile(r"^[-*+ ]{0,6}(status|date)\*{0,2}:\*{0,2}(.+)", re.IGNORECASE | re.MULTILINE)
_FILE_LINK = re.compile(r"\]\(([^()#\s]{1,300}\.md)[^()]{0,200}\)")
_NUMBER = re.compile(r"(?:ADR[- ]?|\[|#|^:? *)(\d{1,8})\b(?!-\d)", re.IGNORECASE)
_SUPERSESSION = re.compile(r"(part\w{2,5} )?super[sc]ede(d by|s)\b", re.IGNORECASE)
_STATUSES = (
    (r"super[sc]eded|replaced", "superseded"),
    (r"rejected|deprecated|withdrawn|obsolete|abandoned", "resolved"),
    (r"accepted|approved|adopted|super[sc]edes|amend|$", "active"),
)


@dataclass
class _Record:
    source: Source
    memory: Memory
    status: str


def is_record(source: Source) -> bool:
    if not _NUMBERED.match(source.path.name):
        return False
    text = source.parsed.text.replace("\xa0", " ")
    return bool(_DECISION_HEADING.search(text) or _STATUS_HEADING.search(text))


def read_records(sources: list[Source]) -> Found:
    records = []
    for source in sources:
        if source.text.strip():
            record, notices = _record(source)
            records.append(record)
            yield record.memory
            yield from notices
        else:
            yield source.skip("empty")
    by_path = {record.source.path: record.memory for record in records}
    by_number = {key: record.memory for record in records if (key := _number_of(record.source.path))}
    for record in records:
        for line in record.status.split("\n"):
            for relation, text in _relations(line):
                folder = record.source.path.parent
                linked = [by_path.get(folder / Path(unquote(name)).name) for name in _FILE_LINK.findall(text)]
                numbered = [by_number.get((folder, int(number))) for number in _NUMBER.findall(text)]
                for other in list(filter(None, linked)) or filter(None, numbered):
                    if relation == "superseded_by":
                        add_link(other, "supersedes", record.memory)
                    else:
                        add_link(record.memory, relation, other)


def _number_of(path: Path) -> tuple[Path, int] | None:
    number = _NUMBERED.match(path.name)
    return (path.parent, int(number[1])) if number else None


def _relations(line: str) -> Iterator[tuple[str, str]]:
    """Each relation that a line of the status names, with the words that follow it."""
    opening, *rest = _SUPERSESSION.split(line)
    yield "related", opening
    for partly, ending, text in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        yield "related" if partly else "supersedes" if ending.lower() == "s" else "superseded_by", text


def _record(source: Source) -> tuple[_Record, list[Notice]]:
    header, body, notices = source.parts()
    blocks = blocks_of(body)
    sections = _sections(blocks)
    # Further down, "Status:" may be part of an example.
    opening = "\n".join(block.text for block in sections.get("", []) if block.kind != "fence")
    stated = {key.lower(): value.strip() for key, value in _FIELD.findall(opening)}
    status = str(header.pop("status", "") or stated.get("status") or _text(sections.get("status", [])))
    date = header.pop("date", None) or stated.get("date") or _text(sections.get("date", []))
    times, unclear = source.times(date)
    named = header.pop("title", None) or next((block.text for block in blocks if block.level == 1), source.path.stem)
    title = re.sub(r"^\d+\. +", "", str(named))
    decided = sections.get("decision outcome") or sections.get("decision") or []
    options = [item for block in sections.get("considered options", []) for item in block.items]
    data = {
        "decision": _text(decided[: 2 if decided and decided[0].text.endswith(":") else 1]) or title,
        "status": status.partition("\n")[0],
        "date": times["created_at"].date().isoformat() if date and not unclear else str(date),
        "alternatives": [option.text.lstrip()[1:].lstrip(". ") for option in options],
    }
    memory = Memory(
        id=source.id,
        type=MemoryType.DECISION,
        content=body.strip() or title,
        summary=title,
        status=_status(status),
        structured_data={key: value for key, value in data.items() if value},
        metadata=header,
        source_file=source.name,
        source_tool="adr",
        **times,
    )
    return _Record(source, memory, status), [*notices, *unclear]


def _sections(blocks: list[Block]) -> dict[str, list[Block]]:
    """The blocks under each heading. What comes before the first section is under the empty name."""
    sections: dict[str, list[Block]] = {}
    name = ""
    for block in blocks:
        if block.kind != "heading":
            sections.setdefault(name, []).append(block)
        elif block is not blocks[0]:
            name = block.text.strip("*: ").lower()
    return sections


def _text(blocks: list[Block]) -> str:
    return "\n".join(block.text for block in blocks)


def _status(status: str) -> str:
    """A rejected or deprecated decision must not be recalled as the team's choice."""
    lines = [re.sub(r"^\W+", "", line.lower()) for line in status.split("\n")]
    for pattern, name in _STATUSES:
        if any(re.match(pattern, line) for line in lines):
            return name
    return "proposed" if lines[0].startswith(("pending", "proposed", "draft")) else "active"
