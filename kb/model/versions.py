"""Typed views of a memory, and of its versions over time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Generic, overload

from kb.errors import InvalidInputError
from kb.model.memory import ChangeReason, Memory
from kb.model.times import now, parse_moment
from kb.model.typed import SCHEMAS, Data, validate


class Mem(Generic[Data]):
    """A memory whose `structured_data` has been checked against a schema."""

    def __init__(self, memory: Memory, schema: type[Data]) -> None:
        expected = SCHEMAS.get(memory.type)
        if expected and schema in SCHEMAS.values() and schema is not expected:
            raise InvalidInputError(f"a {memory.type} memory holds {expected.__name__}, not {schema.__name__}")
        self.memory = memory
        self.schema = schema
        self.data: Data = validate(schema, memory.structured_data or {})

    @property
    def id(self) -> str:
        return self.memory.id

    @property
    def content(self) -> str:
        return self.memory.content


@dataclass(frozen=True)
class Version(Generic[Data]):
    content: Data
    timestamp: datetime
    reason: ChangeReason | None = None
    author: str | None = None
    commit: str | None = None


class Timeline(Sequence[Version[Data]]):
    """The versions of a memory's typed data, oldest first."""

    def __init__(self, versions: Sequence[Version[Data]], partial: bool = False) -> None:
        self.entries = tuple(versions)
        self.partial = partial
        """True in a shallow clone that lacks the earliest versions."""

    def __len__(self) -> int:
        return len(self.entries)

    def __iter__(self) -> Iterator[Version[Data]]:
        return iter(self.entries)

    @overload
    def __getitem__(self, index: int) -> Version[Data]: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Version[Data]]: ...
    def __getitem__(self, index: int | slice) -> Version[Data] | Sequence[Version[Data]]:
        return self.entries[index]

    @property
    def root(self) -> Version[Data]:
        return self.entries[0]

    @property
    def current(self) -> Version[Data]:
        return self.entries[-1]

    def at(self, time: datetime | str) -> Version[Data] | None:
        """The version in force at that time, or None before the first."""
        moment = parse_moment(time)
        return next((version for version in reversed(self.entries) if version.timestamp <= moment), None)

    def by_reason(self, reason: ChangeReason | str) -> list[Version[Data]]:
        wanted = ChangeReason.require(reason)
        return [version for version in self.entries if version.reason == wanted]


class VersionedMem(Mem[Data]):
    """A typed memory that can change. A stored one keeps its versions in git, an unsaved one in this object."""

    def __init__(self, memory: Memory, schema: type[Data]) -> None:
        super().__init__(memory, schema)
        self._unsaved = [Version(self.data, memory.created_at)]

    @property
    def timeline(self) -> Timeline[Data]:
        if self.memory.origin is None:
            return Timeline(self._unsaved)
        revisions = self.memory.origin.history(self.memory.id)
        versions: list[Version[Data]] = []
        previous = None
        for revision in revisions:
            try:
                data = validate(self.schema, revision.memory.structured_data or {})
            except InvalidInputError:
                continue  # The memory held no such data at that time.
            state = (data, revision.content)
            if not revision.deleted and (state != previous or revision.reason):
                versions.append(Version(data, revision.date, revision.reason, revision.author, revision.commit))
            previous = state
        return Timeline(versions, partial=any(revision.partial for revision in revisions))

    def evolve(self, data: Data, reason: ChangeReason | str, *, content: str | None = None) -> Version[Data]:
        """Replace the typed data, and the text if `content` is given. On a stored memory this is one commit."""
        why = ChangeReason.require(reason)
        if not isinstance(data, self.schema):
            raise InvalidInputError(f"expected {self.schema.__name__}, got {type(data).__name__}")
        data = data.model_copy(deep=True)
        if origin := self.memory.origin:
            self.memory = origin.evolve_data(self.memory, data.as_dict(), content, why)
        else:
            self.memory.structured_data = data.as_dict()
            self.memory.content = self.memory.content if content is None else content
            self.memory.change_reason, self.memory.updated_at = why, now()
            self._unsaved.append(Version(data, datetime.now(UTC), why))
        self.data = data
        return self.timeline.current
