"""One learning, with everything that its file says about it."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from enum import StrEnum
from typing import TYPE_CHECKING, Any, Protocol, Self, TypedDict

from msgspec import Struct, field, json, structs, to_builtins

from kb.errors import InvalidInputError
from kb.model.header_keys import LISTS, of_kind
from kb.model.times import now
from kb.model.titles import implied_title, is_heading_path, titled
from kb.model.types import MemoryType

if TYPE_CHECKING:
    import builtins

    from kb.model.typed import Data
    from kb.model.versions import Mem, VersionedMem

ID_ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"
RELATIONS = of_kind("links")

Names = str | Sequence[str]
"""One, or several."""

_ID_CHARACTERS = ID_ALPHABET.encode() * 8
_KNOWN_TYPES: dict[str, str] = {member.value: member for member in MemoryType}
_ALWAYS_SHOWN = ("id", "path", "type", "tags", "content", "usage_count", "recency", "status", "namespace_id")


class ChangeReason(StrEnum):
    OBSERVATION = "observation"
    INFERENCE = "inference"
    CORRECTION = "correction"
    DECAY = "decay"

    @classmethod
    def require(cls, reason: str) -> ChangeReason:
        try:
            return cls(reason.strip().lower())
        except ValueError:
            raise InvalidInputError(f"unknown reason {reason!r}; choose from {', '.join(cls)}") from None


def id_from(entropy: bytes) -> str:
    """Ten characters. The first is a letter, so that no YAML reader takes an id for a number."""
    return ID_ALPHABET[10 + entropy[0] % 22] + entropy[1:10].translate(_ID_CHARACTERS).decode()


def new_id() -> str:
    return id_from(os.urandom(10))


def stable_id(*identity: str) -> str:
    """The same item gets the same id on every run, which is how a second import knows it."""
    return id_from(hashlib.sha256("\0".join(identity).encode(errors="replace")).digest())


class Origin(Protocol):
    """The knowledge base that a stored memory came from."""

    def history(self, id: str) -> Sequence[Revision]: ...

    def evolve_data(self, memory: Memory, data: dict[str, Any], content: str | None, reason: str) -> Memory: ...


class Fields(TypedDict, total=False):
    """The header keys that `save`, `propose` and `evolve` take, besides `type`, `tags` and `summary`."""

    title: str | None
    context: str | None
    severity: str | None
    paths: Names | None
    commands: Names | None
    applies_when: Names | None
    forbid: str | None
    forbid_command: str | None
    structured_data: dict[str, Any] | None
    allow_secret: bool | None


class SaveFields(Fields, total=False):
    pinned: bool | None
    supersedes: Names | None
    metadata: dict[str, Any] | None
    source_file: str | None
    source_repo: str | None
    source_tool: str | None
    project: str | None
    session_id: str | None


class Memory(Struct, kw_only=True, omit_defaults=True, dict=True):
    id: str = field(default_factory=new_id)
    path: str | None = None
    """Relative to the memory folder. None until it is saved."""
    type: str = MemoryType.FACT
    tags: list[str] = []
    title: str | None = None
    """Whom or what it is about. A stored memory that states none has the one that its file implies."""
    content: str
    summary: str | None = None
    context: str | None = None
    """Why the learning matters."""
    created_at: datetime = field(default_factory=now)
    updated_at: datetime = field(default_factory=now)
    change_reason: str | None = None
    usage_count: int = 0
    recency: float = 1.0
    status: str = "active"
    namespace_id: str = "repo"
    severity: str | None = None
    pinned: bool = False
    muted: bool = False
    caution: str | None = None
    """How an imported copy differs from what its file says today. Set by `search`, `list` and `get`."""
    paths: list[str] = []
    commands: list[str] = []
    applies_when: list[str] = []
    forbid: str | None = None
    forbid_command: str | None = None
    supersedes: list[str] = []
    contradicts: list[str] = []
    related: list[str] = []
    also_said: list[str] = []
    source_file: str | None = None
    line: int | None = None
    """Where in that file a rule stands that is read in place."""
    source_repo: str | None = None
    source_tool: str | None = None
    project: str | None = None
    session_id: str | None = None
    allow_secret: bool = False
    metadata: dict[str, Any] = {}
    structured_data: dict[str, Any] | None = None
    extra: dict[str, Any] = {}
    """The header's keys that kb does not know."""
    version: str | None = None
    """A hash of the file as it was read. A write that is given it refuses to replace any other version."""

    def __post_init__(self) -> None:
        self.type = _KNOWN_TYPES.get(self.type, self.type)

    @property
    def embedding(self) -> list[float]:
        """The sentence encoder's unit vector for the content, computed now."""
        from kb.config.model_choice import load_models

        return [float(value) for value in load_models().encoder.encode_text(self.content)]

    @property
    def origin(self) -> Origin | None:
        origin: Origin | None = self.__dict__.get("_origin")
        return origin

    def bound_to(self, origin: Origin) -> Self:
        self.__dict__["_origin"] = origin
        return self

    @property
    def implied_title(self) -> str | None:
        """The title that its file has without a `title` key."""
        fields = {name: getattr(self, name) for name in ("id", "type", "context", "metadata", "extra")}
        return implied_title(fields, self.path)

    @property
    def reason(self) -> str | None:
        """The context, unless that only holds the headings which the title gives."""
        return None if is_heading_path(self.context, self.metadata) else self.context

    @property
    def opening(self) -> str:
        """The summary, or else the first line that has words."""
        text = self.summary if self.summary and self.summary.strip() else self.content[:2000]
        line = next((line for line in text.splitlines() if any(map(str.isalnum, line))), text)
        return " ".join(line.lstrip("# ").split())

    @property
    def headline(self) -> str:
        """One line that stands for the memory in lists and commit messages."""
        return " ".join(titled(self.title or self.implied_title, self.opening).split()) or self.path or ""

    def to_json(self) -> dict[str, Any]:
        """The documented JSON form: the main keys always, the others where they are set."""
        shown: dict[str, Any] = {name: getattr(self, name) for name in _ALWAYS_SHOWN} | to_builtins(self)
        shown["type"] = str(self.type)
        return shown

    def as_typed(self, schema: builtins.type[Data]) -> Mem[Data]:
        from kb.model.versions import Mem

        return Mem(self, schema)

    def as_versioned(self, schema: builtins.type[Data]) -> VersionedMem[Data]:
        from kb.model.versions import VersionedMem

        return VersionedMem(self, schema)

    @classmethod
    def decision(cls, content: str, decision: str, **fields: Any) -> Memory:
        """Further keywords are fields of `DecisionData` or of `Memory`. So it is with each factory."""
        return cls._typed(MemoryType.DECISION, content, {"decision": decision, **fields})

    @classmethod
    def procedural(cls, content: str, steps: list[str], **fields: Any) -> Memory:
        return cls._typed(MemoryType.PROCEDURAL, content, {"steps": steps, **fields})

    @classmethod
    def error(cls, content: str, error_type: str, message: str, **fields: Any) -> Memory:
        return cls._typed(MemoryType.ERROR, content, {"error_type": error_type, "message": message, **fields})

    @classmethod
    def fact(cls, content: str, **fields: Any) -> Memory:
        return cls._typed(MemoryType.FACT, content, fields)

    @classmethod
    def episodic(cls, content: str, **fields: Any) -> Memory:
        return cls._typed(MemoryType.EPISODIC, content, fields)

    @classmethod
    def code(cls, content: str, **fields: Any) -> Memory:
        return cls._typed(MemoryType.CODE, content, fields)

    @classmethod
    def user(cls, content: str, preference_key: str, **fields: Any) -> Memory:
        return cls._typed(MemoryType.USER, content, {"preference_key": preference_key, **fields})

    @classmethod
    def _typed(cls, type: MemoryType, content: str, fields: dict[str, Any]) -> Memory:
        from kb.model.typed import SCHEMAS, check_data

        own = fields.keys() & set(cls.__struct_fields__) - SCHEMAS[type].model_fields.keys() - {"version"}
        data = check_data(type, {name: value for name, value in fields.items() if name not in own})
        return cls(content=content, type=type, structured_data=data or None, **{name: fields[name] for name in own})


class Revision(Struct):
    """One version of a memory's file."""

    commit: str | None
    """None for a version that git does not hold."""
    date: datetime
    author: str | None
    reason: ChangeReason | None
    memory: Memory
    text: str
    """The whole file."""
    data: bytes
    deleted: bool = False
    """This change removed the file; the other fields describe what was removed."""
    partial: bool = False
    """A shallow clone ends here, so earlier versions are missing."""

    @property
    def content(self) -> str:
        return self.memory.content

    def to_json(self) -> dict[str, Any]:
        plain = {name: getattr(self, name) for name in ("commit", "date", "author", "reason", "content", "text")}
        flags = {name: True for name in ("deleted", "partial") if getattr(self, name)}
        return {**to_builtins(plain), "path": self.memory.path, "title": self.memory.title, **flags}


def storable(memory: Memory) -> Memory:
    """With the values that Python code naturally passes (paths, models, tuples, local times) as a file holds them."""

    def plain(value: Any) -> Any:
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if hasattr(value, "as_dict"):
            return value.as_dict()
        raise InvalidInputError(f"a memory cannot hold a value of the type {type(value).__name__}")

    names = (*LISTS, *of_kind("mapping"), "source_file")
    try:
        values = json.decode(json.encode({name: getattr(memory, name) for name in names}, enc_hook=plain))
    except (TypeError, UnicodeEncodeError, RecursionError) as error:
        raise InvalidInputError(f"a value cannot be written to a file: {error}") from None
    times = {name: getattr(memory, name).astimezone(UTC) for name in ("created_at", "updated_at")}
    return structs.replace(memory, **values, **times)


def field_diff(
    old: Memory | None, new: Memory | None, spell: Callable[[Memory], dict[str, str]]
) -> list[tuple[str, str | None, str | None]]:
    """Each field that `spell` shows differently in two versions: its name, and its text before and after."""
    before, after = (spell(memory) if memory else {} for memory in (old, new))
    return [(name, before.get(name), after.get(name)) for name in before | after if before.get(name) != after.get(name)]


def strings_in(value: Any) -> Iterator[str]:
    """Every scalar of a nested header value, as text."""
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)
    elif value is not None:
        yield str(value)
