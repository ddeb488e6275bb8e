"""What every reader is given, and what it gives back."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from kb.config.caller import caller_environment
from kb.errors import InvalidInputError
from kb.hosts import HOSTS, reader_of
from kb.hosts.claude import Claude
from kb.hosts.host import Host
from kb.model.memory import RELATIONS, Memory, stable_id
from kb.model.times import parse_time
from kb.model.types import TypeTable
from kb.store.format.properties import with_yaml_header
from kb.store.format.reader import Parsed, normalise, parse
from kb.store.format.yaml_header import read_header, split_file
from kb.store.this_project import claude_folder
from kb.text.encoding import decode, unix_lines

MAX_MARKDOWN_BYTES = 2_000_000
MAX_JSON_BYTES = 500_000_000
AGENT_FOLDERS = tuple(folder for host in HOSTS for folder in host.folders)
_SETTINGS_SHELVES = (".config", "Library/Application Support", "AppData", "Documents/Cline", "Cline")
_SETTINGS_VARIABLE = re.compile(r"XDG_(?:CONFIG|DATA|STATE)_HOME|\w+_CONFIG_DIR|(?:CODEX|COPILOT|GEMINI_CLI)_HOME")
UNDATED = datetime.min.replace(tzinfo=UTC)
NO_TIMES: dict[str, Any] = {"created_at": UNDATED, "updated_at": UNDATED}
"""Such a memory's file has no dates, so that every import of its source writes the same bytes. Git has them."""


class Skipped(Struct, omit_defaults=True):
    """Something in the source that became no memory."""

    source: str
    reason: str
    text: str | None = None


class Notice(Struct):
    """Something that was imported, but not quite as it was written."""

    source: str
    message: str


class Alias(Struct):
    """The id that 0.1.0 gave to a memory."""

    id: str
    earlier: str


Found = Iterator[Memory | Skipped | Notice | Alias]


@dataclass(frozen=True)
class Destination:
    """What a reader may know of the project that it reads for."""

    root: Path
    """The repository, or without git the memory folder's parent."""
    folder: Path
    types: TypeTable
    repo: str | None = None
    """Whose rows to take from a database that serves many repositories."""
    scope: str | None = None
    """Where the user wants everything."""
    is_project: bool = True
    """False where there are only the global memories."""

    @cached_property
    def settings_folders(self) -> frozenset[Path]:
        """With the places that their links lead to, as a manager of dotfiles leaves them."""
        home, environment = Path.home().resolve(), caller_environment.get()
        chosen = (Path(value) for name, value in environment.items() if value and _SETTINGS_VARIABLE.fullmatch(name))
        shelves = [*(home / name for name in _SETTINGS_SHELVES), *chosen]
        folders = (claude_folder(), *home.glob(".*"), *shelves, *(own for shelf in shelves for own in shelf.glob("*")))
        return frozenset(Path(os.path.realpath(folder)) for folder in folders) - {home, *home.parents}


@dataclass
class Source:
    """One file to read."""

    path: Path
    top: Path
    """The folder that was named, or that holds the file that was."""
    into: Destination

    @cached_property
    def in_project(self) -> bool:
        return self.path.is_relative_to(self.into.root)

    @cached_property
    def in_home_settings(self) -> bool:
        """Where a tool keeps what is the user's own."""
        home = Path.home().resolve()
        if self.in_project:
            return self.into.root == home and self.in_agents_home
        return self.path.parent == home or not self.into.settings_folders.isdisjoint(self.path.parents)

    @cached_property
    def in_agents_home(self) -> bool:
        folders = (claude_folder(), *((Path.home() / name).resolve() for name in AGENT_FOLDERS))
        return any(map(self.path.is_relative_to, folders))

    @property
    def in_auto_memory(self) -> bool:
        return self.path.match(f"{Claude.auto_memories}/*")

    @cached_property
    def name(self) -> str:
        """Relative, so that no home folder ends up in a shared file."""
        name = self.path.relative_to(self.into.root if self.in_project else self.top).as_posix()
        return name.encode(errors="replace").decode()

    @cached_property
    def reader(self) -> Host | None:
        """The agent that takes it for its rules."""
        return reader_of(self.path.as_posix()) or reader_of(self.name)

    @cached_property
    def text(self) -> str:
        limit = MAX_JSON_BYTES if self.path.suffix.lower() in (".json", ".jsonl", ".ndjson", "") else MAX_MARKDOWN_BYTES
        if self.path.stat().st_size > limit:
            raise InvalidInputError(f"larger than {limit // 1_000_000} MB; split it")
        with suppress(UnicodeError):
            if "\0" not in (text := decode(self.path.read_bytes())):
                return text
        raise InvalidInputError("not UTF-8 text; save it as UTF-8")

    @cached_property
    def id(self) -> str:
        """The id of the memory that the whole file becomes."""
        return stable_id("file", self.name if self.in_project else str(self.path))

    @cached_property
    def parsed(self) -> Parsed:
        """A Markdown file as kb would read it in the memory folder."""
        plain = normalise(self.text)
        converted = with_yaml_header(plain, if_known=False)
        parsed = parse((self.text if converted == plain else converted).encode(), self.name)
        if not parsed.usable:
            raise InvalidInputError(f"line {parsed.problems[-1].line}: {parsed.problems[-1].message}")
        return parsed

    def parts(self) -> tuple[dict[str, Any], str, list[Notice]]:
        """The header's values under keys in lower case, the body, and what is wrong with the header."""
        header, body = split_file(self.parsed.text)
        values, faults = read_header(header or "")
        values = {key.lower(): value for key, value in values.items() if value not in (None, "", [])}
        if faults:
            values["original_header"] = str(header).strip()
        return values, body, [Notice(self.name, fault.message) for fault in faults]

    def rows(self) -> Iterator[tuple[int, dict[str, Any] | Skipped]]:
        """Of JSON Lines, with their numbers."""
        # Not splitlines: JSON strings may hold U+2028 and the like.
        for number, line in enumerate(unix_lines(self.text).split("\n"), 1):
            if line.strip():
                try:
                    yield number, msgspec.json.decode(line.strip(), type=dict[str, Any])
                except (msgspec.DecodeError, RecursionError) as error:
                    yield number, self.skip(f"not a JSON object: {error}", line=number)

    @property
    def may_be_json(self) -> bool:
        return self.text.lstrip().startswith(("{", "[")) or self.path.suffix.lower() in (".json", ".jsonl")

    @cached_property
    def first_rows(self) -> list[dict[str, Any]]:
        return [row for _, row in islice(self.rows(), 100) if isinstance(row, dict)] if self.may_be_json else []

    def has_mostly(self, fits: Callable[[dict[str, Any]], bool]) -> bool:
        return 2 * sum(map(fits, self.first_rows)) >= len(self.first_rows) > 0

    def skip(self, reason: str, text: str | None = None, line: int | None = None) -> Skipped:
        return Skipped(f"{self.name}:{line}" if line else self.name, reason, text)

    def times(self, created: Any, updated: Any = None, *, local: bool = False) -> tuple[dict[str, Any], list[Notice]]:
        """A memory's `created_at` and `updated_at`. With `local`, a time without a zone is this machine's."""
        moments, notices = [], []
        for value in (created, updated):
            try:
                if value:
                    text = str(value)
                    moments.append(datetime.fromisoformat(text).astimezone(UTC) if local else parse_time(text))
            except (ValueError, OverflowError):
                notices.append(Notice(self.name, f"{str(value)[:60]!r} is not a clear date; write it as YYYY-MM-DD"))
        moments = moments or [UNDATED]
        return {"created_at": moments[0], "updated_at": moments[-1]}, notices


def add_link(memory: Memory, relation: str, other: Memory) -> None:
    """A relation that kb has no word for becomes `related`, and keeps its name in the metadata."""
    if other is memory:
        return
    if relation not in RELATIONS:
        memory.metadata.setdefault("imported_links", []).append({"relation": relation, "to": other.id})
        relation = "related"
    if other.id not in (ids := getattr(memory, relation)):
        ids.append(other.id)
    if relation == "supersedes" and memory.status != "proposed":
        other.status = "superseded"
