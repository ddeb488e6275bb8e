"""The difference between two texts, word by word."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Literal

from msgspec import Struct

from indexer.writing_systems import UNSPACED

_WORD = re.compile(rf"\s+|[{UNSPACED}]|[^\W{UNSPACED}]+|.")
_MOST_WORDS = 2000
_MOST_LINES = 2000
"""Matching is quadratic at worst, so past these a stretch is shown as replaced whole."""


class Piece(Struct):
    change: Literal["same", "removed", "added"]
    text: str


def word_diff(old: str, new: str) -> list[Piece]:
    """The pieces that are not `added` spell the old text, and those that are not `removed` the new."""
    stretches: list[tuple[bool, str, str]] = []
    for lines in _align(old.splitlines(keepends=True), new.splitlines(keepends=True), _MOST_LINES):
        words = [lines] if lines[0] else _align(_WORD.findall(lines[1]), _WORD.findall(lines[2]), _MOST_WORDS)
        for same, was, now in words:
            # A lone space between two changed words reads better as part of one change.
            if not same and len(stretches) > 1 and stretches[-1] == (True, " ", " ") and not stretches[-2][0]:
                _, earlier_was, earlier_now = stretches[-2]
                stretches[-2:] = [(False, f"{earlier_was} {was}", f"{earlier_now} {now}")]
            elif same and stretches and stretches[-1][0]:
                stretches[-1] = (True, stretches[-1][1] + was, stretches[-1][2] + now)
            else:
                stretches.append((same, was, now))
    pieces: list[Piece] = []
    for same, was, now in stretches:
        pieces += [Piece("same", now)] if same else [Piece("removed", was), Piece("added", now)]
    return [piece for piece in pieces if piece.text]


def _align(old: list[str], new: list[str], limit: int) -> Iterator[tuple[bool, str, str]]:
    """Stretches, each with whether it is the same on both sides."""
    head = _shared_start(old, new)
    tail = _shared_start(old[head:][::-1], new[head:][::-1])
    was, now = old[head : len(old) - tail], new[head : len(new) - tail]
    if head:
        yield True, "".join(old[:head]), "".join(new[:head])
    if max(len(was), len(now)) > limit:
        yield False, "".join(was), "".join(now)
    else:
        for action, a, b, c, d in SequenceMatcher(str.isspace, was, now).get_opcodes():
            yield action == "equal", "".join(was[a:b]), "".join(now[c:d])
    if tail:
        yield True, "".join(old[-tail:]), "".join(new[-tail:])


def _shared_start(old: list[str], new: list[str]) -> int:
    return next((n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))
