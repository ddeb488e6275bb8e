"""kb refuses to write a secret, but a person can type one into a file. Such a memory is kept from agents."""

from collections.abc import Iterator
from threading import Lock
from typing import Any

from cachetools import LRUCache, cached

from kb.model.memory import Memory
from kb.model.titles import titled
from kb.notices import notify
from kb.store.entry import Entry

_SHOWN_WITH_A_SECRET = ("id", "type", "status", "path", "namespace_id", "version", "created_at", "updated_at")


@cached(LRUCache(20_000), key=lambda entry: entry.version or entry, lock=Lock())
def holds_secret(entry: Entry) -> bool:
    """Whether the file appears to hold a credential, and has no `allow_secret`."""
    from kb.text.secrets import has_secret

    fields = entry.fields()
    opening = titled(fields.get("title"), fields["content"][:2000])
    return not fields.get("allow_secret") and has_secret("\n".join([*_lines("", fields), entry.salvage, opening]))


def blanked(memory: Memory) -> Memory:
    """With none of its words."""
    from kb.text.secrets import WITHHELD

    shown = (*_SHOWN_WITH_A_SECRET, *(() if memory.path else ("source_file", "line")))
    return Memory(content=WITHHELD, **{name: getattr(memory, name) for name in shown})


def notify_withheld(entry: Entry) -> None:
    notify(f"memory {entry.id} is withheld: it appears to hold a secret; see `kb lint`")


def _lines(key: object, value: Any) -> Iterator[str]:
    """Each value with its key, by which a password is known."""
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _lines(name, item)
    elif isinstance(value, list):
        for item in value:
            yield from _lines(key, item)
    else:
        yield f"{key}: {value}"
