"""Writing a file so that a crash leaves either the old one or the new one."""

import os
import stat
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path


def write_atomically(
    path: Path,
    data: bytes,
    mode: int = 0o666,
    last_check: Callable[[], object] | None = None,
    draft: Path | None = None,
) -> None:
    """An existing file keeps its permissions. `last_check` runs just before the swap, and may raise to stop it.

    A caller that holds a lock can name the `draft`, so that the next write clears away what a crash has left.
    """
    draft = draft or path.with_name(f".kb-{os.urandom(6).hex()}.tmp")
    draft.parent.mkdir(parents=True, exist_ok=True)
    draft.unlink(missing_ok=True)
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            draft.chmod(stat.S_IMODE(path.stat().st_mode))
        if last_check:
            last_check()
        for attempts_left in (2, 1, 0):
            try:
                path.parent.mkdir(parents=True, exist_ok=True)  # A checkout removes the folders that it empties.
                draft.replace(path)
                break
            except (FileNotFoundError, FileExistsError):
                if not attempts_left:
                    raise
    finally:
        draft.unlink(missing_ok=True)
    _sync_folder(path.parent)


def _sync_folder(folder: Path) -> None:
    """Until then a power cut can undo the swap. Not every system allows it."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
