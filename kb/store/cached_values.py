"""Cached values, marked with the code that made them, so that no other version of kb trusts them."""

import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from indexer import documents
from kb import model, text
from kb.store import entry
from kb.store import format as file_format
from kb.store.git import lineage

Value = TypeVar("Value")

_MODULES = (Path(str(module.__file__)) for module in (documents, entry, lineage))
_FOLDERS = (Path(str(package.__file__)).parent for package in (model, text, file_format))
_SOURCES = (*(file for folder in _FOLDERS for file in sorted(folder.glob("*.py"))), *_MODULES)


def mark_of(code: Iterable[Path]) -> bytes:
    return zlib.crc32(b"".join(file.read_bytes() for file in code)).to_bytes(4)


_MARK = mark_of(_SOURCES)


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
