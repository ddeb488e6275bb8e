"""A suggestion that waits for a person's decision."""

from enum import StrEnum
from typing import Any

from msgspec import Struct

from kb.model.memory import Memory


class Action(StrEnum):
    ADD = "add"
    CHANGE = "change"
    RETIRE = "retire"


class Proposal(Struct, kw_only=True, omit_defaults=True):
    memory: Memory
    """What would be saved, under the proposal's own id. For a retirement, a copy of what would go."""
    action: Action = Action.ADD
    target: str | None = None
    """The id of the memory to change or retire."""
    target_content: str | None = None
    """Its text when the proposal was made."""
    source: str = "user"
    """Who suggests it: a person, an agent's client, or the file that it was extracted from."""
    quotation: str | None = None
    """The words that it rests on. They stay in local state, and never enter the memory's file."""
    reason: str | None = None
    """Why the target should change or go."""

    @property
    def id(self) -> str:
        return self.memory.id

    @property
    def content(self) -> str:
        return self.memory.content

    def to_json(self) -> dict[str, Any]:
        shown = {name: getattr(self, name) for name in ("source", "quotation", "target", "target_content", "reason")}
        own = {name: value for name, value in shown.items() if value is not None}
        return self.memory.to_json() | own | {"action": str(self.action), "path": None}


class Learning(Struct, forbid_unknown_fields=True):
    """What an extractor has found in a conversation."""

    content: str
    type: str
    quotation: str
    source: str
    source_tool: str | None
    session_id: str | None
