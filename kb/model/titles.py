"""Whom or what a memory is about. "Afraid of dogs" needs its name, and "Truncate the table" its "Off limits"."""

import re
import unicodedata
from functools import lru_cache

TYPE_CHECKING = False  # The command line's lists import this module.
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

HEADINGS_KEY = "headings"
"""In `metadata`: the context as it was imported, so that one which a person has rewritten counts as a reason."""
INCLUDER_KEY = "included_by"
"""In `metadata`: the rule file that loaded the document which the rule was imported from."""
LINE_KEY = "line"
"""In `metadata`: a number that sorts the rules of one file as their author did. At the first import, it is the line."""

_WORD = re.compile(r"[^\W_]+[+#]*")
_COPY_MARK = re.compile(r"(?:[ _-]+copy(?: \d+)?| ?\(\d+\)| \([^()]*\bcopy\b[^()]*\))$", re.IGNORECASE)
_STANDS_FOR_FOLDER = re.compile(r"readme|_?index", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"[a-z]|\d\d?|0\d+|(?i:(?:untitled|notes?|memory|copy)[ _-]?\d*|one|two|three|first|second)")


def is_heading_path(context: str | None, metadata: "Mapping[str, Any]") -> bool:
    """A rule that was found under several headings lists them all, with semicolons between."""
    return HEADINGS_KEY in metadata and f"{context}; ".startswith(f"{metadata[HEADINGS_KEY]}; ")


def implied_title(fields: "Mapping[str, Any]", path: str | None) -> str | None:
    """For a memory that states no `title`: its `name`, the headings it was imported under, or its file's own name."""
    name, metadata = fields.get("extra", {}).get("name"), fields.get("metadata", {})
    if isinstance(name, str | int) and str(name).strip():
        return str(name).strip()
    if headings := metadata.get(HEADINGS_KEY):
        return str(fields["context"] if is_heading_path(fields.get("context"), metadata) else headings)
    return _chosen_name(path, fields.get("id"), fields.get("type")) if path else None


def _chosen_name(path: str, id: str | None, type: str | None) -> str | None:
    """With its folder, which tells `billing/limits.md` from `search/limits.md`, unless that only names a type."""
    folder, _, file = unicodedata.normalize("NFC", path).rpartition("/")
    name = _COPY_MARK.sub("", file.rpartition(".")[0])
    if id and (name.endswith("-" + "-".join(words(id))[:4]) or (len(id) == 10 and name == id[:4])):
        return None  # kb named it, after its first wording.
    folder = _subject_folder(folder.rpartition("/")[2], type)
    is_nameless = _STANDS_FOR_FOLDER.fullmatch(name) or (not folder and _PLACEHOLDER.fullmatch(name))
    parts = [folder, "" if is_nameless else name]
    return re.sub(r"(?<=[^\W\d_])[-_]+|_+|-+(?=[^\W\d_])", " ", "/".join(filter(None, parts))).strip() or None


@lru_cache(1024)
def _subject_folder(name: str, type: str | None) -> str:
    from kb.model.types import TypeTable, snake_case

    return "" if TypeTable().recognise(name) or snake_case(name) == type else name


def place_of(memory: "Mapping[str, Any]") -> str:
    """Where a memory, as JSON, is written: its own file, or a line of the source that it is read from."""
    return str(memory["path"] or f"{memory['source_file']}:{memory['line']}")


def words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def titled(title: str | None, text: str) -> str:
    """The text with its title before it, unless it opens with that already."""
    if not title:
        return text
    own = words(title)
    if own and words(text[: 2 * len(title) + 20])[: len(own)] == own:
        return text
    is_block = text.startswith(("```", "~~~", "#", "|", ">", "- ", "* ", "1. ", "    "))
    return " ".join(title.split()).rstrip(":：") + (":\n" if is_block else ": ") + text if text else title
