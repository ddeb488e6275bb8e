"""Choosing the name of a new memory's file."""

import os
import re
import unicodedata
from collections.abc import Iterator

from kb.model.memory import Memory

_SLUG_BYTES = 48


def names_for(memory: Memory, title: str) -> Iterator[str]:
    """Paths to try, without end. Each holds part of the id, so that two branches which save alike do not collide."""
    folder = re.sub(r"\W", "_", memory.type)[:64] or "fact"
    suffix = _slug(memory.id)[:4]
    while True:
        yield f"{folder}/{'-'.join(filter(None, [_slug(title), suffix])) or 'memory'}.md"
        suffix = f"{os.urandom(2).hex()}-{_slug(memory.id)[:4]}".rstrip("-")


def _slug(title: str) -> str:
    plain = re.sub("[\u0300-\u036f'’]", "", unicodedata.normalize("NFKD", title[:200].lower()))
    slug = "-".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFC", plain)))
    cut = slug.encode()[:_SLUG_BYTES].decode(errors="ignore")
    return cut if cut == slug else cut.rpartition("-")[0] or cut
