"""For the commands that do some of their work in this process."""

from collections.abc import Iterator
from contextlib import contextmanager

from kb import notices
from kb.cli.output import warn


@contextmanager
def showing_notices() -> Iterator[list[str]]:
    """Warn of whatever the block has noted, when it ends."""
    said: list[str] = []
    notices.collected.set(said)
    try:
        yield said
    finally:
        for notice in said:
            warn(notice)
