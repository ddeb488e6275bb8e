"""A ContextFS database, which holds the memories of all of one user's repositories."""

import shutil
import sqlite3
import tempfile
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import msgspec

from kb.errors import InvalidInputError
from kb.exchange.importers.reading import Found, Notice, Source, add_link
from kb.model.locality import ORIGIN_KEY
from kb.model.memory import ChangeReason, Memory, stable_id
from kb.model.types import MemoryType, snake_case

Row = dict[str, Any]

PERSONAL = "global"
_JSON_COLUMNS = {"tags": list[str], "metadata": dict[str, Any], "structured_data": dict[str, Any]}
_LINEAGE = ("evolved_from", "evolved_into")
_INVERSES = {
    "superseded_by": "supersedes",
    "referenced_by": "references",
    "merged_into": "merged_from",
    "split_into": "split_from",
    "child_of": "parent_of",
    "contains": "part_of",
    "causes": "caused_by",
    "resolved_by": "resolves",
}


def is_database(source: Source) -> bool:
    with source.path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"


def read_contextfs(source: Source) -> Found:
    try:
        with _opened(source.path) as database:
            rows, edges, left_out = _load(database)
    except sqlite3.Error as error:
        raise InvalidInputError(f"not a readable ContextFS database: {error}") from None
    owners = _owners(rows)
    chosen = _choose(source, set(owners.values()) - {PERSONAL})
    if chosen and chosen != (source.into.repo or source.into.root.name):
        yield Notice(source.name, f"took the rows of {chosen!r}, the only repository in the database")
    for owner in owners.values():
        if owner not in (chosen, PERSONAL):
            left_out[f"of another repository (--repo {owner})"] += 1
    for reason, count in left_out.items():
        yield source.skip(f"{count} {'row' if count == 1 else 'rows'} {reason}")
    rows = {id: row for id, row in rows.items() if owners[id] in (chosen, PERSONAL)}
    for row in rows.values():
        yield from _decode_columns(source, row)

    ids = sorted(rows)
    parents = {id: _complete(row["metadata"].get("evolved_from"), ids) for id, row in rows.items()}
    replaced = set(parents.values())
    by_id: dict[str | None, Memory] = {}
    # The newest version of each chain comes first. Any row still unseen after those is part of a cycle.
    for id in sorted(rows, key=lambda id: id in replaced):
        chain: dict[str, Row] = {}
        step: str | None = id
        while step and step not in by_id and step not in chain:
            chain[step], step = rows[step], parents[step]
        if chain:
            memory, notices = _memory(source, list(chain.values()), owners[id] == PERSONAL)
            by_id.update(dict.fromkeys(chain, memory))
            yield memory
            yield from notices
    yield from _link(source, edges, by_id, ids)


@contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    """Even a read-only connection writes beside a database that has a write-ahead log, so that one is copied."""
    with tempfile.TemporaryDirectory() as scratch:
        address = f"{path.as_uri()}?mode=ro&immutable=1"
        if (log := Path(f"{path}-wal")).is_file():
            address = Path(shutil.copyfile(path, Path(scratch, "copy"))).as_uri()
            shutil.copyfile(log, Path(scratch, "copy-wal"))
        with closing(sqlite3.connect(address, uri=True)) as database:
            database.row_factory = sqlite3.Row
            yield database


def _load(database: sqlite3.Connection) -> tuple[dict[str, Row], list[Row], Counter[str]]:
    tables = {row["name"] for row in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
    columns = {row["name"] for row in database.execute("PRAGMA table_info(memories)")}
    if "memories" not in tables or not columns >= {"id", "content", "type"}:
        raise InvalidInputError("a SQLite database, but not one of ContextFS: it has no table of memories")
    rows: dict[str, Row] = {}
    left_out: Counter[str] = Counter()
    for row in map(dict, database.execute("SELECT * FROM memories")):
        if row.get("deleted_at"):
            left_out["deleted in ContextFS"] += 1
        elif row.get("source_tool") == "auto-index":
            left_out["of automatically indexed code and commits"] += 1
        elif not isinstance(row["content"], str):
            left_out["without text"] += 1
        else:
            rows[str(row["id"])] = row
    edges = map(dict, database.execute("SELECT * FROM memory_edges")) if "memory_edges" in tables else ()
    return rows, [edge for edge in edges if not edge.get("deleted_at")], left_out


def _owners(rows: dict[str, Row]) -> dict[str, str]:
    """Each row's repository. A row that names none shares that of its namespace."""
    names = {row.get("namespace_id"): _repo_name(row) for row in rows.values() if row.get("source_repo")}
    names |= {PERSONAL: PERSONAL, None: PERSONAL}
    return {
        id: _repo_name(row) or names.get(row.get("namespace_id")) or str(row["namespace_id"])
        for id, row in rows.items()
    }


def _repo_name(row: Row) -> str:
    return str(row.get("source_repo") or "").rstrip("/").rpartition("/")[2].removesuffix(".git")


def _choose(source: Source, repositories: set[str]) -> str | None:
    wanted = source.into.repo or source.into.root.name
    if wanted in repositories:
        return wanted
    if len(repositories) <= 1 and not source.into.repo:
        return min(repositories, default=None)
    names = ", ".join(sorted(repositories)) or "none"
    raise InvalidInputError(f"holds no repository named {wanted!r}; choose one with --repo (it holds: {names})")


def _decode_columns(source: Source, row: Row) -> Iterator[Notice]:
    unread = {}
    for column, shape in _JSON_COLUMNS.items():
        try:
            row[column] = msgspec.json.decode(str(row.get(column) or "null"), type=shape | None)
        except (msgspec.DecodeError, RecursionError):
            unread[f"unread_{column}"], row[column] = str(row[column]), None
            yield Notice(source.name, f"the {column} of row {row['id']} is malformed, and is kept as text in metadata")
    row["metadata"] = (row["metadata"] or {}) | unread


def _complete(prefix: Any, ids: list[str]) -> str | None:
    """The id that ContextFS meant by a prefix."""
    if not prefix or not isinstance(prefix, str):
        return None
    start = bisect_left(ids, prefix)
    matches = [id for id in ids[start : start + 2] if id.startswith(prefix)]
    return matches[0] if len(matches) == 1 or prefix in matches else None


def _memory(source: Source, chain: list[Row], personal: bool) -> tuple[Memory, list[Notice]]:
    """One memory from its versions, newest first."""
    row, *earlier = chain
    metadata = {key: value for key, value in row["metadata"].items() if key != "evolved_from"}
    reason = metadata.pop("change_reason") if metadata.get("change_reason") in list(ChangeReason) else None
    if earlier:
        kept = ("content", "summary", "created_at", "structured_data", "metadata")
        metadata["earlier_versions"] = [{key: old[key] for key in kept if old.get(key)} for old in reversed(earlier)]
    if row.get("authoritative"):
        metadata["authoritative"] = True
    type = snake_case(str(row["type"] or MemoryType.FACT))
    times, notices = source.times(chain[-1].get("created_at"), row.get("updated_at"), local=True)
    text: dict[str, Any] = {key: str(row[key]) for key in ("summary", "project", "session_id") if row.get(key)}
    file = Path(str(row.get("source_file") or ""))
    if file.is_absolute():
        file = file.relative_to(source.into.root) if file.is_relative_to(source.into.root) else Path()
        metadata |= {} if file.name else {ORIGIN_KEY: Path(row["source_file"]).name}
    memory = Memory(
        id=stable_id("contextfs", str(row["id"])),
        content=row["content"],
        type=type,
        tags=row["tags"] or [],
        namespace_id="global" if personal or type == MemoryType.USER else "repo",
        change_reason=reason,
        metadata=metadata,
        structured_data=row["structured_data"] or None,
        # An earlier import may have brought in one of the older versions.
        supersedes=[stable_id("contextfs", str(old["id"])) for old in earlier],
        source_file=file.as_posix() if file.name else None,
        source_repo=_repo_name(row) or None,
        source_tool=str(row.get("source_tool") or "contextfs"),
        **text,
        **times,
    )
    return memory, notices


def _link(source: Source, edges: list[Row], by_id: dict[str | None, Memory], ids: list[str]) -> Found:
    seen = set()
    for edge in edges:
        start, end = (by_id.get(_complete(edge.get(key), ids)) for key in ("from_id", "to_id"))
        relation = str(edge.get("relation"))
        if relation in _LINEAGE or not (start or end):
            continue
        if not (start and end):
            yield source.skip("a link to a row that is not imported", f"{edge.get('from_id')} to {edge.get('to_id')}")
            continue
        if relation in _INVERSES:
            start, relation, end = end, _INVERSES[relation], start
        if (start.id, relation, end.id) not in seen:
            seen.add((start.id, relation, end.id))
            add_link(start, "related" if relation == "related_to" else relation, end)
