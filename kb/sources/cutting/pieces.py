"""Cuts a long rule into pieces that can be given separately."""

from typing import NamedTuple


class Part(NamedTuple):
    text: str
    line: int
