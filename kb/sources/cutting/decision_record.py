"""Decision records in the layouts of MADR and adr-tools."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise, takewhile
from pathlib import PurePath
from typing import Any
from urllib.parse import unquote

from kb.model.memory import strings_in
from kb.model.status import RETIRED, flagged_status, read_status
from kb.model.titles import implied_title
from kb.text.markdown_blocks import CODE, Block, blocks_of

_NUMBERED = re.compile(r"(?:adr[-_ ]?)?(\d{1,8})(?!-\d\d-\d\d)[-_. ]", re.IGNORECASE)
_STATUS = (
    r"(?:current |decision )?(?:status|state|statut|état|estado|stato|zustand|статус|状态|狀態|状態|ステータス|상태)"
)
_DATE = r"date|datum|fecha|дата|日期|日付"
_DECISION = r"decisions?|decision outcome|entscheidung|décision|decisión|decisão|решение|决策|决定|決定"
_DECISION_HEADING = re.compile(rf"^(?:#+ *)?(?:{_DECISION}|proposal):?[ \t]*$", re.IGNORECASE | re.MULTILINE)
_STATUS_HEADING = re.compile(rf"^#+ *(?:\d\. )?\**{_STATUS}\b", re.IGNORECASE | re.MULTILINE)
_FIELD = re.compile(
    rf"^[-*+>#_ ]{{0,6}}({_STATUS}|{_DATE}|super[sc]ede(?:s|d[ _-]by))"
    r"[*_ ]{0,3}[:：][*_]{0,2}(.*)",
    re.IGNORECASE,
)
_NO_STEP = re.compile(r"^.{0,6}\[ \].*|^[ \t]*(?:\d+[.)]|[-*+>])[ \t]+|\[x\]", re.IGNORECASE | re.MULTILINE)
_SUMMARIES = ("metadata", "meta", "info", "details", "summary")
"""A box that is not ticked, and the marks of a list."""
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_FILE_LINK = re.compile(r"\]\(([^()#\s]{1,300}\.md)[^()]{0,200}\)")
_NUMBER = re.compile(r"(?:ADR[- ]?|\[|#|^:? *)(\d{1,8})\b(?!-\d)", re.IGNORECASE)
_SUPERSESSION = re.compile(r"(part\w{2,5} )?super[sc]ede(d by|s)\b", re.IGNORECASE)
_BADGE = re.compile(r"/badge/status[-/]([^-/?)\s]{1,60})", re.IGNORECASE)
_NOTICE = re.compile(
    r"\W*+(?:(?:note|warning|important)\W++)?(?:this (?:adr|record|decision|document) (?:is|was|has been) (?:now )?)?",
    re.IGNORECASE,
)
_IS_ALONE = re.compile(r"[^\W\d]++(?: *+(?:$|[.:;,(—–-])| (?:by|in|on|since|as of)\b)")
_STRUCK_THROUGH = re.compile(r"~~[^~]*~~")


@dataclass
class Record:
    title: str
    state: str | None
    """As `read_status` gives it."""
    status: str
    """As the record words it."""
    date: str
    relations: str
    """The lines that may name other records."""
    decided: list[Block]
    """The section of the decision."""
    alternatives: list[str]
    other_keys: dict[str, Any]
    """The rest of the header."""

    @property
    def decision(self) -> str:
        opening = self.decided[: 2 if self.decided and self.decided[0].text.endswith(":") else 1]
        return "\n".join(block.text for block in opening) or self.title


def read_record(name: str, header: dict[str, Any], body: str) -> Record:
    header = dict(header)
    blocks = blocks_of(body)
    sections = _sections(blocks)
    stated = _stated(header, blocks, sections)
    status = "\n".join(stated["status"]).strip()
    named = header.pop("title", None) or next((block.text for block in blocks if block.level == 1), None)
    file = PurePath(name)
    title = re.sub(r"^\d+\. +", "", str(named or implied_title({}, file.name) or file.stem))
    status = status or flagged_status(header) or ""
    state = _state(status, title, is_replaced=any(map(_names_record, stated["superseded by"])))
    options = [item for block in sections.get("considered options", []) for item in block.items]
    return Record(
        title=title,
        state=state,
        status=next((line for line in status.split("\n") if read_status(line) == state), status.partition("\n")[0]),
        date=next(iter(stated["date"]), ""),
        relations="\n".join([status, *stated["supersedes"], *stated["superseded by"]]).strip(),
        decided=sections.get("decision", []),
        alternatives=[option.text.lstrip()[1:].lstrip(". ") for option in options],
        other_keys=header,
    )


def is_record(name: str, header: dict[str, Any], body: str) -> bool:
    if not _NUMBERED.match(PurePath(name).name):
        return False
    text = body.replace("\xa0", " ")
    if _DECISION_HEADING.search(text) or _STATUS_HEADING.search(text):
        return True
    is_among_records = re.search(r"(?i)(?:^|/)(?:adrs?|decisions?|decision-records)\b", name)
    return bool(is_among_records and read_record(name, header, body).relations)


def links_among(relations: Mapping[str, str]) -> Iterator[tuple[str, str, str]]:
    """Given the records' `relations` by their paths: a path, `supersedes` or `related`, and another path."""
    by_path = {PurePath(name): name for name in relations}
    by_number = {key: name for path, name in by_path.items() if (key := _number_of(path))}
    for name, lines in relations.items():
        folder = PurePath(name).parent
        for line in _STRUCK_THROUGH.sub("", lines).split("\n"):
            for relation, text in _relations(line):
                linked = [by_path.get(folder / PurePath(unquote(file)).name) for file in _FILE_LINK.findall(text)]
                numbered = [by_number.get((folder, int(number))) for number in _NUMBER.findall(text)]
                for other in list(filter(None, linked)) or filter(None, numbered):
                    if other != name:
                        yield (other, "supersedes", name) if relation == "superseded_by" else (name, relation, other)


def _number_of(path: PurePath) -> tuple[PurePath, int] | None:
    number = _NUMBERED.match(path.name)
    return (path.parent, int(number[1])) if number else None


def _relations(line: str) -> Iterator[tuple[str, str]]:
    """Each relation that a line of the status names, with the words that follow it."""
    opening, *rest = _SUPERSESSION.split(line)
    yield "related", opening
    for partly, ending, text in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        yield "related" if partly else "supersedes" if ending.lower() == "s" else "superseded_by", text


def _sections(blocks: list[Block]) -> dict[str, list[Block]]:
    """The blocks under each heading. What comes before the first section is under the empty name."""
    sections: dict[str, list[Block]] = {}
    name = ""
    for block in blocks:
        if block.kind != "heading":
            sections.setdefault(name, []).append(block)
        elif block is not blocks[0] or block.level > 1:
            name = _key(re.sub(r"^\d+\. ", "", block.text))
    return sections


def _key(label: str) -> str:
    label = " ".join(re.split(r"[\s_-]+", label.strip("*_:： \xa0").lower().replace("superced", "supersed")))
    names = {"status": rf"{_STATUS}(?: history| log)?", "date": _DATE, "decision": _DECISION}
    return next((name for name, pattern in names.items() if re.fullmatch(pattern, label)), label)


def _stated(header: dict[str, Any], blocks: list[Block], sections: dict[str, list[Block]]) -> dict[str, list[str]]:
    """The lines of the status, the date and the supersessions, each from the first place that gives any."""
    keys = ("status", "date", "supersedes", "superseded by")
    in_header = [(key, text) for key in list(header) if _key(key) in keys for text in _lines(header.pop(key))]
    # Further down, "Status:" may be part of an example.
    opening = [block for name in ("", *_SUMMARIES) for block in sections.get(name, [])] or _opening(blocks)
    labelled = [pair for block in (*opening, *sections.get("status", [])) for pair in _pairs(block)]
    in_headings = [pair for block in blocks if block.level for pair in _pairs(block)]
    under_headings = [(key, _section_text(block)) for key in keys for block in sections.get(key, [])]
    stated: dict[str, list[str]] = {key: [] for key in keys}
    for pairs in (
        in_header,
        in_headings,
        [pair for block in opening for pair in _pairs(block)],
        under_headings,
        labelled,
        [("status", status) for block in (*blocks[:1], *opening) for status in _announced(block)],
    ):
        for key in [key for key in keys if not stated[key]]:
            stated[key] = [text.strip() for name, text in pairs if _key(name) == key and text.strip()]
    return stated | {key: [f"{key} {_numbered(text)}" for text in stated[key]] for key in keys[2:]}


def _announced(block: Block) -> list[str]:
    """A status with no label: on a badge, or as a notice such as "**Superseded** by ADR 14"."""
    badges = [unquote(status).replace("_", " ") for status in _BADGE.findall(block.text)]
    lines = [] if block.kind in CODE or block.level else block.text.split("\n")
    notices = [line[found.end() :] for line in lines if (found := _NOTICE.match(line))]
    notices = [re.sub(r"[*_]{2}", "", notice) for notice in notices]
    return badges + [notice for notice in notices if _IS_ALONE.match(notice) and read_status(notice) in RETIRED]


def _lines(value: Any) -> list[str]:
    return [", ".join(strings_in(item)) for item in (value if isinstance(value, list) else [value])]


def _numbered(text: str) -> str:
    return f"#{text}" if text[0].isdigit() else text


def _names_record(line: str) -> bool:
    """A template leaves "Superseded by: none"."""
    return bool(_FILE_LINK.search(line) or _NUMBER.search(line))


def _opening(blocks: list[Block]) -> list[Block]:
    """What stands under a title that is not of the first level."""
    return list(takewhile(lambda block: not block.level, blocks[1:]))


def _pairs(block: Block) -> list[tuple[str, str]]:
    """Each `Label: value`, and a table's cells under the label that is above or beside them."""
    if block.kind == "table":
        head, _, *rows = (_cells(line) for line in block.text.split("\n"))
        if len(head) > 1 and _key(head[0]) == "status" and read_status(head[1]):
            rows.append(head)
        elif "status" in map(_key, head) and not any(_key(row[0]) == "status" for row in rows):
            return [pair for row in _by_date(rows) for pair in zip(head, row, strict=False)]
        return [(row[0], row[1]) for row in rows if len(row) > 1]
    lines = (
        []
        if block.kind in CODE
        else re.split(r"\n| [|·] (?=[*_]*+\w++[*_]*+:)|<br ?/?>", block.text.replace("\xa0", " "))
    )
    found = [(field, below) for line, below in pairwise([*lines, ""]) if (field := _FIELD.search(line))]
    pairs = [(field[1], field[2].strip() or below) for field, below in found]
    return pairs + ([(lines[0], lines[1])] if len(lines) > 1 and lines[0].startswith("**") else [])


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in line.strip().strip("|").split("|")]


def _by_date(rows: list[list[str]]) -> list[list[str]]:
    """A history may list its newest step first."""
    days = [_DAY.search(" ".join(row)) for row in rows]
    if not all(days):
        return rows
    return [row for _, row in sorted(zip(days, rows, strict=True), key=lambda pair: pair[0][0] if pair[0] else "")]


def _section_text(block: Block) -> str:
    statuses = [text for name, text in _pairs(block) if _key(name) == "status"]
    return "\n".join(statuses) if block.kind == "table" else "" if block.text.startswith("<!--") else block.text


def _state(status: str, title: str, is_replaced: bool) -> str | None:
    """As `read_status` gives it. A record that states no status is in force."""
    marked = (read_status(mark) for mark in re.findall(r"[\[(](\w+)[\])]", title))
    steps = [_NO_STEP.sub("", line) for line in status.split("\n") if line.strip()]
    steps = [row[0] for row in _by_date([[step] for step in steps])]
    if is_replaced:
        return "superseded"
    if state := read_status("\n".join(_FIELD.sub(r"\2", step) for step in steps)) or next(filter(None, marked), None):
        return state
    if _STRUCK_THROUGH.search(status) and not re.search(r"\w", _STRUCK_THROUGH.sub("", status)):
        return "deprecated"
    return "active" if not steps or re.match(r"(?i)\W*(?:super[sc]edes|amends)", status) else None
