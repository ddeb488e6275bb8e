"""Changing the files that other tools keep in a project, and nothing outside it."""

import os
from dataclasses import dataclass
from pathlib import Path

from kb.config.discovery import inside
from kb.errors import ChangedError, InvalidInputError, KbError
from kb.store.atomic import write_atomically


def within(root: Path, path: Path) -> Path:
    """With its links resolved. A cloned repository can hold one to anywhere."""
    try:
        return Path(inside(str(path), str(root)))
    except InvalidInputError:
        raise InvalidInputError(f"{path} leaves the project, perhaps by a link; nothing was changed") from None


@dataclass
class ProjectFile:
    """Read now and written later, so that every file can be checked before the first is changed."""

    name: str
    """Relative to the project."""
    target: Path
    most_megabytes: int

    def __post_init__(self) -> None:
        self.old = self.new = self._read()
        """None where there is no file."""

    @property
    def outcome(self) -> str:
        if self.old == self.new:
            return "unchanged"
        return "created" if self.old is None else "removed" if self.new is None else "updated"

    def write(self) -> None:
        if self.old == self.new:
            return
        if self._read() != self.old:
            raise ChangedError(f"{self.name} was changed meanwhile; try again")
        try:
            if self.new is None:
                self.target.unlink()
            else:
                write_atomically(self.target, self.new)
        except OSError as error:
            raise KbError(f"{self.name} cannot be written: {error.strerror}") from None

    def _read(self) -> bytes | None:
        try:
            if os.stat(self.target).st_size > self.most_megabytes * 1_000_000 or not self.target.is_file():
                raise InvalidInputError(f"{self.name} is not an ordinary file of at most {self.most_megabytes} MB")
            return self.target.read_bytes()
        except FileNotFoundError:
            return None
        except OSError as error:
            raise KbError(f"{self.name} cannot be read: {error.strerror}") from None
