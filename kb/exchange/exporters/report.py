"""What an export did, or would do."""

from typing import Literal

from msgspec import Struct


class Exported(Struct, kw_only=True):
    memories: int
    omitted: int = 0
    """Standing rules for which the managed block had no room."""
    files: dict[str, Literal["written", "unchanged", "removed"]] = {}
    """Relative to the project."""
    text: str | None = None
    """The JSON Lines, which kb leaves to the caller to write."""
