"""What one memory holds once another has been merged into it."""

import re
from typing import Any

from kb.dedup.compare import verbatim
from kb.dedup.subjects import subjects_differ
from kb.model.header_keys import KEYS, in_role
from kb.model.memory import RELATIONS, Memory
from kb.model.titles import titled

_SCAFFOLDING = re.compile(r"^#+ .*|\[\[[^\[\]]*+\]\]|(?P<own>[^\W_])", re.MULTILINE)


def has_own_words(content: str) -> bool:
    """False for a note of headings and links alone, whose meaning is in its name, however many others look like it."""
    return any(found["own"] for found in _SCAFFOLDING.finditer(content))


def merged_fields(kept: Memory, dropped: Memory, take_wording: bool) -> dict[str, Any]:
    """The fields of `kept` that change, apart from its dates and its count. Where both have a value, `kept` wins."""
    content, other = (dropped.content, kept.content) if take_wording else (kept.content, dropped.content)
    if not take_wording and subjects_differ(kept, dropped):
        other = titled(dropped.title, other)
    wordings = [*kept.also_said, other, *dropped.also_said]
    wordings += [text for name in ("summary", "context") if (text := _overruled(kept, dropped, name))]
    own_names = {kept.id, kept.path, dropped.id, dropped.path}
    fields: dict[str, Any] = {
        "content": content,
        "also_said": [text for text in dict.fromkeys(map(verbatim, wordings)) if text != verbatim(content)],
        # No paths means everywhere.
        "paths": _united(kept.paths, dropped.paths) if dropped.paths and kept.paths else kept.paths,
        "extra": dropped.extra | kept.extra,
        "structured_data": kept.structured_data or (dropped.structured_data if kept.type == dropped.type else None),
    }
    for name in in_role("meaning", "note"):
        ours, theirs = getattr(kept, name), getattr(dropped, name)
        if KEYS[name].merge == "fill":
            fields[name] = ours or theirs
        elif KEYS[name].merge == "unite":
            fields[name] = theirs | ours if isinstance(ours, dict) else _united(ours, theirs)
    if dropped.title != dropped.implied_title:
        fields["title"] = kept.title or dropped.title
    for relation in RELATIONS:
        fields[relation] = [link for link in fields[relation] if link not in own_names]
    return {name: value for name, value in fields.items() if value != getattr(kept, name)}


def _overruled(kept: Memory, dropped: Memory, name: str) -> str | None:
    text: str | None = getattr(dropped, name)
    return text if getattr(kept, name) not in (None, text) else None


def _united(first: list[str], second: list[str]) -> list[str]:
    known = {item.casefold() for item in first}
    return first + [item for item in dict.fromkeys(second) if item.casefold() not in known]
