"""One message of a conversation."""

from typing import Literal, NamedTuple

Role = Literal["user", "assistant"]


class Turn(NamedTuple):
    role: Role
    text: str
    conversation: str | None = None
    """The id that the file gives the conversation. An export holds many."""
