"""Which personal memories a clone has recognised as its own. The record moves with the clone, and outlasts a source."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec


class Claim(NamedTuple):
    id: str
    recalled_in: str
    folder: str
    """Where the clone was then."""
    inode: int
    """Of the clone's record, which a move keeps and a copy does not."""


class Claims:
    def __init__(self, state_folder: Path) -> None:
        self._file = state_folder / "claims.jsonl"

    def read(self) -> set[Claim]:
        found = set()
        with suppress(OSError):
            for line in self._file.read_bytes().splitlines():
                with suppress(msgspec.DecodeError):
                    found.add(msgspec.json.decode(line, type=Claim))
        return found

    def inode(self) -> int:
        """Of the record, which this starts if there is none. 0 where it cannot be written."""
        with suppress(OSError):
            self._file.parent.mkdir(parents=True, exist_ok=True)
            with self._file.open("ab") as file:
                return os.fstat(file.fileno()).st_ino
        return 0

    def add(self, claim: Claim) -> None:
        with suppress(OSError, UnicodeError):
            self._file.parent.mkdir(parents=True, exist_ok=True)
            with self._file.open("ab") as file:
                file.write(msgspec.json.encode(claim) + b"\n")
