"""Cached values, marked with the code that made them, so that no other version of kb trusts them."""

import zlib
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

Value = TypeVar("Value")

_SOURCES = (
    *(f"kb/store/{name}" for name in ("header", "fields", "properties", "reader", "entry", "lineage")),
    *(f"kb/model/{name}" for name in ("fences", "locality", "status", "text", "times", "titles")),
    "indexer/documents",
)
_MARK = zlib.crc32(b"".join((Path(__file__).parents[2] / f"{name}.py").read_bytes() for name in _SOURCES)).to_bytes(4)


class Packer(Generic[Value]):
    def __init__(self, kind: type[Value]) -> None:
        self._decoder = msgspec.msgpack.Decoder(kind)

    def pack(self, value: Value) -> bytes:
        return _MARK + msgspec.msgpack.encode(value)

    def unpack(self, data: bytes | None) -> Value | None:
        try:
            return self._decoder.decode(memoryview(data)[4:]) if data and data.startswith(_MARK) else None
        except msgspec.DecodeError:
            return None
