"""What has become of each memory between two states of a folder."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator
from typing import Any, Literal

from msgspec import Struct

from kb.checks.diff.weakening import is_rule, weakenings
from kb.model.header_keys import KEYS, in_role, of_kind
from kb.model.memory import Memory, field_diff
from kb.store.entry import Entry
from kb.store.git.lineage import alike
from kb.text.invisible import revealed
from kb.text.secrets import WITHHELD, has_secret, redacted
from kb.text.word_diff import Piece, word_diff

_MOST_GUESSED = 900


class FieldChange(Struct):
    name: str
    old: str | None
    new: str | None


class MemoryChange(Struct, kw_only=True):
    """Its texts are fit to publish: secrets are withheld, and invisible characters are spelled out."""

    change: Literal["added", "changed", "moved", "removed"]
    id: str
    type: str
    path: str
    old_path: str | None = None
    """Set if the file has moved."""
    reason: str | None = None
    weakened: list[str] = []
    """How a rule has lost force."""
    words: list[Piece] = []
    fields: list[FieldChange] = []


class Clash(Struct, kw_only=True):
    """A memory of the branch, and the one that it repeats or contradicts."""

    reason: str
    id: str
    path: str
    content: str
    other_id: str
    other_path: str
    other_content: str


class Diff(Struct, kw_only=True):
    range: str
    start: str
    end: str | None
    """None for the work tree."""
    changes: list[MemoryChange]
    """Rules that are weakened or removed come first."""
    duplicates: list[Clash]
    conflicts: list[Clash]
    settings: list[Piece]
    """The change to `kb.toml`, if there is one."""


def pair_up(old: list[Entry], new: list[Entry]) -> Iterator[tuple[Entry | None, Entry | None]]:
    """Each memory's two versions. One with an id is followed by it, and one without by its path, then by its text."""
    keys: tuple[Callable[[Entry], Hashable], ...] = (
        lambda entry: (entry.id, entry.path),
        lambda entry: entry.id,
        lambda entry: entry.path,
        lambda entry: entry.body_hash,
    )
    for key in keys:
        waiting: dict[Hashable, deque[Entry]] = defaultdict(deque)
        for entry in old:
            waiting[key(entry)].append(entry)
        pairs = [(waiting[key(entry)].popleft(), entry) for entry in new if waiting[key(entry)]]
        yield from pairs
        paired = {entry for pair in pairs for entry in pair}
        old, new = ([entry for entry in side if entry not in paired] for side in (old, new))
    may_guess = len(old) * len(new) <= _MOST_GUESSED
    for entry in new:
        bare = (earlier for earlier in old if not (earlier.has_id and entry.has_id)) if may_guess else ()
        found = next((e for e in bare if alike(e.fields()["content"], entry.fields()["content"])), None)
        old = [earlier for earlier in old if earlier is not found] if found else old
        yield found, entry
    yield from ((entry, None) for entry in old)


def describe_change(old: Memory | None, new: Memory | None, reason: str | None, usable: bool) -> MemoryChange | None:
    """None if only its dates or its count of uses differ. `usable` is false if the new file cannot be recalled."""
    present = new or old
    assert present
    fields = [
        FieldChange(publishable(name), before and publishable(before), after and publishable(after))
        for name, before, after in field_diff(old, new, lambda memory: _header(memory, brief=not (old and new)))
    ]
    texts = [memory.content if memory else "" for memory in (old, new)]
    change = MemoryChange(
        change="changed" if old and new else "added" if new else "removed",
        id=publishable(present.id),
        type=publishable(str(present.type)),
        path=str(present.path),
        reason=reason,
        words=word_diff(*map(publishable, texts)),
        fields=fields,
    )
    if old and new:
        change.old_path = old.path if old.path != new.path else None
        if old.id != new.id and not change.old_path:  # Links and history go by the id.
            fields.insert(0, FieldChange("id", publishable(old.id), change.id))
        if texts[0] == texts[1] and not fields and usable:
            if not change.old_path:
                return None
            change.change = "moved"
    if old and is_rule(old):
        gone = "the rule is removed" if usable else "its file can no longer be read; see `kb lint`"
        change.weakened = list(weakenings(old, new)) if new and usable else [gone]
    return change


def publishable(text: str) -> str:
    return revealed(redacted(text))


def _header(memory: Memory, brief: bool) -> dict[str, str]:
    """`brief` leaves out what every new memory has, and a reviewer need not read."""
    names = in_role("meaning", "note", without=("type",)) if brief else in_role("meaning", "note", "origin")
    values: dict[str, Any] = {name: getattr(memory, name) for name in names}
    if memory.title == memory.implied_title:
        del values["title"]
    if brief and memory.status == "active":
        del values["status"]
    values |= {f"{key} (not read)" if key in KEYS else key: value for key, value in memory.extra.items()}
    for name in of_kind("mapping"):
        values |= {f"{name}.{key}": value for key, value in (values.pop(name) or {}).items()}
    texts = {name: _text(value) for name, value in values.items() if value or name not in KEYS}
    # A password is known by the key before it.
    return {name: WITHHELD if has_secret(f"{name}: {text}") else text for name, text in texts.items()}


def _text(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_text(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return ", ".join(map(_text, value))
    return str(value).lower() if isinstance(value, bool) else str(value)
