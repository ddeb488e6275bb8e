"""Streams the JSON values of a file, without holding the file in memory."""

import io
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, Any

import ijson
import msgspec
import webencodings

MAX_LINE_BYTES = 32_000_000
MAX_DEPTH = 200
_CHUNK_BYTES = 1 << 16
_WRAPPERS = frozenset({"messages", "loglines", "conversations"})
"""The keys under which a top-level object holds its list of records."""

Events = Iterator[tuple[str, Any]]


class Utf8Stream(io.RawIOBase):
    """A file as UTF-8 without a byte-order mark. Invalid bytes pass through, so that they spoil only their line."""

    def __init__(self, file: IO[bytes]) -> None:
        chunks = iter(partial(file.read, _CHUNK_BYTES), b"")
        self._texts: Iterator[str] = webencodings.iter_decode(chunks, "utf-8", errors="surrogateescape")[0]
        self._ready = b""

    def head(self) -> bytes:
        """The next bytes, which stay unread."""
        while len(self._ready) < _CHUNK_BYTES and (text := next(self._texts, None)) is not None:
            self._ready += text.encode("utf-8", "surrogateescape")
        return self._ready

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        ready = self.head()
        size = min(len(buffer), len(ready))
        buffer[:size], self._ready = ready[:size], ready[size:]
        return size


def line_records(stream: IO[bytes], on_broken: Callable[[], None]) -> Iterator[Any]:
    while line := stream.readline(MAX_LINE_BYTES):
        if len(line) == MAX_LINE_BYTES and not line.endswith(b"\n"):
            while line and not line.endswith(b"\n"):
                line = stream.readline(_CHUNK_BYTES)
            on_broken()
        elif not line.isspace():
            try:
                # Files that were joined carry a byte-order mark at each seam.
                record = msgspec.json.decode(line.removeprefix(b"\xef\xbb\xbf"))
            except (ValueError, RecursionError):
                on_broken()
            else:
                yield record


def document_records(stream: IO[bytes]) -> Iterator[Any]:
    """The items of a top-level list; or an object's wrapped records, and then its other keys."""
    events: Events = ijson.basic_parse(stream, multiple_values=True, use_float=True)
    for event, value in events:
        if event == "start_array":
            yield from _items(events, 1)
        elif event == "start_map":
            rest = {}
            while (key := next(events))[0] != "end_map":
                event, value = next(events)
                if key[1] in _WRAPPERS and event == "start_array":
                    yield from _items(events, 2)
                else:
                    rest[key[1]] = _build(events, event, value, 1)
            yield rest
        else:
            yield value


def _items(events: Events, depth: int) -> Iterator[Any]:
    for event, value in events:
        if event == "end_array":
            return
        yield _build(events, event, value, depth)


def _build(events: Events, event: str, value: Any, depth: int) -> Any:
    # ijson's own builder has no limit of depth, and its memory grows with the square of it.
    if depth > MAX_DEPTH:
        raise ijson.JSONError(f"nested more than {MAX_DEPTH} deep")
    if event == "start_array":
        return list(_items(events, depth + 1))
    if event != "start_map":
        return value
    built = {}
    for event, key in events:
        if event == "end_map":
            break
        event, value = next(events)
        built[key] = _build(events, event, value, depth + 1) if event[:5] == "start" else value
    return built
