"""One version of a source's file, and what is made of it. Cutting is slow, so both are cached."""

import functools
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar, cast

from msgspec import Struct

from indexer.cache import Cache
from indexer.watch.scan import UNSETTLED, stamp
from kb.errors import InvalidInputError
from kb.sources.conflicts import without_conflicts
from kb.sources.links import Link, links_in
from kb.store.cached_values import Packer, mark_of
from kb.store.entry import read_file
from kb.store.format.reader import blob_hash, normalise
from kb.store.format.yaml_header import split_file
from kb.text.encoding import decode

MAX_SOURCE_BYTES = 500_000
Made = TypeVar("Made", bound=Struct)

_TITLE_LINES = 10


class Head(Struct):
    """What can be told of a file without cutting it."""

    paths: list[str] = []
    always: bool = False
    on_request: bool = False
    title: str = ""
    description: str = ""
    links: list[Link] = []


@dataclass
class Page:
    name: str
    """The name under which it was found, which may be a link's."""
    stamp: int
    modified: float = 0
    version: str = ""
    text: str = ""
    problem: str = ""
    conflicts: list[int] = field(default_factory=list)
    """The lines at which merge conflicts start. They are blank in `text`."""
    head: Head = field(default_factory=Head)


def stamp_of(location: str) -> int | None:
    try:
        return stamp(os.lstat(location))
    except OSError:
        return None


def read_page(location: Path, name: str, known: Page | None, cache: Cache) -> Page | None:
    """None if the file is gone. If its bytes are those of `known`, that page."""
    if known and known.stamp != UNSETTLED and known.stamp == stamp_of(str(location)):
        return known
    try:
        if not location.is_file():
            return None
        if location.stat().st_size > MAX_SOURCE_BYTES:
            raise InvalidInputError(f"it is larger than {MAX_SOURCE_BYTES // 1000} kB")
        data, status = read_file(location)
        page = Page(name, stamp(status), status.st_mtime, blob_hash(data or b""))
        if known and known.version == page.version:
            known.stamp = page.stamp
            return known
        page.text, page.conflicts = without_conflicts(normalise(decode(data or b"")))
        if "\0" in page.text:
            raise UnicodeError
        page.head = cached(cache, Head, name, page.version, lambda: _head(name, page.text))
    except (OSError, UnicodeError, InvalidInputError) as error:
        problem = "it is not UTF-8 text" if isinstance(error, UnicodeError) else getattr(error, "strerror", str(error))
        return Page(name, stamp_of(str(location)) or UNSETTLED, problem=problem)
    return page


def _head(name: str, text: str) -> Head:
    from kb.sources.cutting.guide import read_guide

    body = split_file(text)[1]
    guide = read_guide(name, text[: len(text) - len(body)] + "\n".join(body.split("\n", _TITLE_LINES)[:_TITLE_LINES]))
    return Head(guide.paths, guide.always, guide.on_request, guide.title, guide.description, links_in(body))


def cached(cache: Cache, kind: type[Made], name: str, version: str, make: Callable[[], Made]) -> Made:
    """One value of each kind is kept for a name."""
    packer: Packer[Any] = Packer(tuple[bytes, str, kind])  # type: ignore[valid-type]
    bucket, key, origin = f"source {kind.__name__}", name.encode(), (_cutter_mark(), version)
    found = packer.unpack(cache.get(bucket, [key]).get(key))
    if found and found[:2] == origin:
        return cast(Made, found[2])
    made = make()
    cache.put(bucket, {key: packer.pack((*origin, made))})
    return made


@functools.cache
def _cutter_mark() -> bytes:
    """Not at import, since most commands read no source."""
    package = Path(__file__).parents[1]
    return mark_of(
        file for name in ("sources", "hosts", "text/shell") for file in sorted((package / name).rglob("*.py"))
    )
