"""Documents as passages that fit the encoder. The index reads the layout at once, and only new passages' words."""

import hashlib
import re
import struct
from collections.abc import Iterator
from operator import itemgetter
from typing import NamedTuple, Protocol, TypeVar

Span = tuple[int, int]

MAX_CHARACTERS = 1000
_MIN_CHARACTERS = 300
_BREAKS = [re.compile(pattern) for pattern in (r"\n(?=#{1,6} )", r"\n[ \t]*\n", r"\n", r"[.!?] |[。！？]", r"\s")]
"""From the best place to cut to the worst."""

LABEL = (0, 0)
HASH_BYTES = 20

_PLACE = struct.Struct(f"<{HASH_BYTES}sII")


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


class Wording(NamedTuple):
    text: str
    title: str = ""
    """Set before each passage after the first, which would otherwise lose its subject."""
    label: str = ""
    """A passage of its own, with the span `LABEL`. It is too short to be found by meaning alone."""

    def passage(self, span: Span) -> str:
        start, end = span
        text = self.text[start:end].strip() if end else self.label
        return f"{self.title}\n{text}" if start and text and self.title else text

    def layout(self) -> bytes:
        """The hash and span of each distinct passage."""
        spans: dict[bytes, Span] = {}
        for span in (*split(self.text), LABEL):
            if text := self.passage(span):
                spans.setdefault(hashlib.sha1(text.encode(), usedforsecurity=False).digest(), span)
        return b"".join(_PLACE.pack(digest, *span) for digest, span in spans.items())


class Document(Protocol):
    """Never changed, and told from others by identity."""

    layout: bytes

    def wording(self) -> Wording: ...


Key = TypeVar("Key", bound=Document)


def digests(document: Document) -> Iterator[bytes]:
    return map(itemgetter(0), _PLACE.iter_unpack(document.layout))


def span_of(document: Document, digest: bytes) -> Span:
    _, start, end = _PLACE.unpack_from(document.layout, document.layout.index(digest))
    return start, end


def passage_of(document: Document, digest: bytes) -> str:
    return document.wording().passage(span_of(document, digest))
