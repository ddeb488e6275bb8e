"""Cursor rules: a file for each set of paths, one for the standing rules, and one for each other type."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from kb.exchange.exporters.list_items import is_standing, list_item, shared
from kb.model.memory import Memory
from kb.text.inert import inert
from kb.text.own_marks import GENERATED

MAX_LINES = 480
"""Cursor advises rules of under 500 lines."""


class _Header(NamedTuple):
    name: str
    description: str
    globs: str = ""
    always: bool = False


def cursor_rules(memories: Iterable[Memory]) -> dict[str, str]:
    """Each file's name and text."""
    groups: dict[_Header, list[str]] = defaultdict(list)
    for memory in shared(memories):
        groups[_header_for(memory)].append(list_item(memory))
    files = {}
    for header, items in groups.items():
        # The globs are bare, though that is not YAML: Cursor does not match quoted ones.
        fields = (f"description: {header.description}", f"globs: {header.globs}".rstrip())
        head = "\n".join(["---", *fields, f"alwaysApply: {str(header.always).lower()}", "---", GENERATED, ""])
        for number, page in enumerate(_pages(items), 1):
            files[f"kb-{header.name}{f'.{number}' if number > 1 else ''}.mdc"] = "\n".join([head, *page, ""])
    return files


def _header_for(memory: Memory) -> _Header:
    patterns = [path for path in memory.paths if not path.startswith("!")]
    globs = ", ".join(_cursor_glob(pattern) for pattern in patterns)
    if globs:
        name = f"{_slug(globs) or 'files'}-{hashlib.sha256(f'{globs}{memory.pinned}'.encode()).hexdigest()[:8]}"
        return _Header(name, "What the team knows about these files", globs, memory.pinned)
    if is_standing(memory):
        return _Header("always", "The team's standing rules", always=True)
    kind = _slug(memory.type) or "other"
    return _Header(f"type-{kind}", f"The team's {kind.replace('-', ' ')} notes on this project")


def _cursor_glob(pattern: str) -> str:
    """A line break, or a comma outside braces, would end the pattern, so `?` stands in for it."""
    pattern = re.sub(r"[^\S ]" if "{" in pattern else r"[^\S ]|,", "?", pattern)
    pattern = inert(pattern).removeprefix("/")
    return pattern + "**" if pattern.endswith("/") else pattern


def _slug(text: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", text.lower()))[:40].strip("-")


def _pages(items: list[str]) -> Iterator[list[str]]:
    page: list[str] = []
    lines = 0
    for item in items:
        length = item.count("\n") + 1
        if page and lines + length > MAX_LINES:
            yield page
            page, lines = [], 0
        page.append(item)
        lines += length
    yield page
