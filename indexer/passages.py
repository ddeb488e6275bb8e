"""Cutting a long text into passages that fit the encoder."""

import re

Span = tuple[int, int]

MAX_CHARACTERS = 1000
_MIN_CHARACTERS = 300
_BREAKS = [re.compile(pattern) for pattern in (r"\n(?=#{1,6} )", r"\n[ \t]*\n", r"\n", r"[.!?] |[。！？]", r"\s")]
"""From the best place to cut to the worst."""


def split(text: str) -> list[Span]:
    """Spans that cover the text, in order."""
    spans = []
    start = 0
    while len(text) - start > MAX_CHARACTERS:
        end = _cut(text, start + _MIN_CHARACTERS, start + MAX_CHARACTERS)
        spans.append((start, end))
        start = end
    return [*spans, (start, len(text))]


def _cut(text: str, earliest: int, latest: int) -> int:
    for pattern in _BREAKS:
        if ends := [found.end() for found in pattern.finditer(text, earliest, latest)]:
            return ends[-1]
    return latest
