"""What the index asks of a document: its layout at once, and its words only for passages that are new to it."""

import hashlib
import struct
from collections.abc import Iterator
from operator import itemgetter
from typing import NamedTuple, Protocol, TypeVar

from indexer import passages
from indexer.passages import Span

LABEL = (0, 0)
HASH_BYTES = 20

_PLACE = struct.Struct(f"<{HASH_BYTES}sII")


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
        for span in (*passages.split(self.text), LABEL):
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
