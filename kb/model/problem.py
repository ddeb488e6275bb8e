"""Something wrong with a file, at a place that an editor can jump to."""

from typing import Literal

from msgspec import Struct

Level = Literal["error", "warning", "advice"]


class Problem(Struct, frozen=True, order=True):
    path: str
    line: int
    level: Level
    code: str
    message: str
