"""Listing the Markdown files of a folder, and telling from their metadata which have changed."""

import os
import stat
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

MAX_DEPTH = 64
UNSETTLED = 0
"""The stamp of a file so new that another write could leave its metadata the same. It matches nothing."""


@dataclass
class Listing:
    stamps: dict[str, int] = field(default_factory=dict)
    """By relative path, with forward slashes."""
    folders: set[str] = field(default_factory=set)
    skipped: dict[str, str] = field(default_factory=dict)
    """Paths that could not be listed, with the cause."""


def is_markdown(name: str) -> bool:
    return name[-9:].lower().endswith((".md", ".markdown"))


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "node_modules"


def stamp(status: os.stat_result) -> int:
    coarse_clock = status.st_ctime_ns % 1_000_000 == 0
    if time.time_ns() - status.st_ctime_ns < (2_000_000_000 if coarse_clock else 20_000_000):
        return UNSETTLED
    return hash((status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino))


def scan(root: Path, path: str = "") -> Listing:
    """The files at or below `path`. Links are never followed."""
    listing = Listing()
    try:
        status = os.lstat(os.path.join(root, path) if path else root)
    except OSError:
        return listing
    pending = [(path, status)]
    while pending:
        path, status = pending.pop()
        if stat.S_ISDIR(status.st_mode):
            listing.folders.add(path)
            pending += _children(root, path, listing)
        elif stat.S_ISLNK(status.st_mode):
            target = Path(os.path.realpath(root / path))
            if not target.is_relative_to(root) and (is_markdown(path) or os.path.isdir(target)):
                listing.skipped[path] = "a link that leaves the memory folder is not followed"
        elif stat.S_ISREG(status.st_mode) and is_markdown(path):
            listing.stamps[path] = stamp(status)
    return listing


def _children(root: Path, path: str, listing: Listing) -> Iterator[tuple[str, os.stat_result]]:
    prefix = f"{path}/" if path else ""
    if prefix.count("/") > MAX_DEPTH:
        listing.skipped[path] = f"folders nested more than {MAX_DEPTH} deep are not read"
        return
    try:
        with os.scandir(os.path.join(root, path)) as children:
            for child in children:
                if not is_hidden(child.name):
                    try:
                        yield prefix + child.name, child.stat(follow_symlinks=False)
                    except FileNotFoundError:
                        continue
    except FileNotFoundError:
        return
    except OSError as error:
        listing.skipped[path] = f"the folder cannot be read: {error.strerror}"
