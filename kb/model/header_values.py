"""From a header's keys and values, as people type them, to the fields of a memory."""

import re
from collections.abc import Callable
from datetime import datetime
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

from kb.errors import InvalidInputError
from kb.model.header_keys import KEYS, of_kind
from kb.model.memory import ChangeReason, strings_in
from kb.model.status import read_status
from kb.model.times import parse_time
from kb.model.types import snake_case
from kb.text.fences import without_code

WIKILINK = re.compile(r"\[\[([^\[\]|#\n]{1,200})(?:[|#][^\[\]\n]{0,200})?\]\]")
_ITEM = re.compile(r"(?:\{[^{}]*\}|[^,;，、\n])+")
_NAMES = {name: key.name for key in KEYS.values() for name in (key.name, *key.aliases)}
_FLAGS = {"true": True, "yes": True, "on": True, "y": True, "1": True}
_FLAGS |= {"false": False, "no": False, "off": False, "n": False, "0": False}


def wikilinks(body: str) -> list[str]:
    if "[[" not in body:
        return []
    return list(dict.fromkeys(name.strip() for name in WIKILINK.findall(without_code(body)) if name.strip()))


def _text(value: Any) -> str:
    if isinstance(value, dict | list):
        raise InvalidInputError("it should be one piece of text; put it in quotes")
    return str(value).lower() if isinstance(value, bool) else str(value)


def _first(value: Any) -> str:
    return next(iter(_names(value)), "") if isinstance(value, list) else _unlinked(_text(value).strip())


def _id(value: Any) -> str:
    text = _text(value).strip()
    if len(text) > 200 or not text.isprintable():
        raise InvalidInputError("it should be one short line")
    return text


def _texts(value: Any) -> list[str]:
    if not isinstance(value, list):
        return [_text(value)]
    # `[[name]]` reads as a list within a list.
    return [text for item in value if item is not None for text in _texts(item)]


def _items(value: Any) -> list[str]:
    """A list, or `a, b` on one line."""
    if isinstance(value, str):
        bare = value[1:].removesuffix("]") if value.startswith("[") and not value.startswith("[[") else value
        return [text for item in _ITEM.findall(bare) if (text := item.strip().strip("\"'"))]
    return _texts(value)


def _unlinked(text: str) -> str:
    link = WIKILINK.fullmatch(text)
    return link[1].strip() if link else text


def _names(value: Any) -> list[str]:
    return [_unlinked(item) for item in _items(value)]


def _tags(value: Any) -> list[str]:
    tags = [tag for item in _items(value) for tag in item.split(" #")]
    return list(dict.fromkeys(filter(None, (tag.strip().lstrip("#") for tag in tags))))


def _flag(value: Any) -> bool:
    flag = _FLAGS.get(_text(value).lower())
    if flag is None:
        raise InvalidInputError("it should be true or false")
    return flag


def _count(value: Any) -> int:
    if not re.fullmatch(r"[0-9]{1,15}", _text(value)):
        raise InvalidInputError("it should be a whole number")
    return int(value)


def _time(value: Any) -> datetime:
    return parse_time(_first(value))


def _status(value: Any) -> str:
    """A word that leaves the memory in force stays as it was typed."""
    typed = ", ".join(map(_unlinked, _texts(value))).strip()
    status = read_status(typed)
    return status if status and status != "active" else typed.lower()


def _title(value: Any) -> str:
    return " ".join(strings_in(value)) if isinstance(value, dict | list) else _text(value)


def _severity(value: Any) -> str:
    severity = {"error": "error", "warning": "warning", "warn": "warning"}.get(_text(value).lower())
    if severity is None:
        raise InvalidInputError("it should be error or warning")
    return severity


def _mapping(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InvalidInputError("it should be indented `key: value` lines")
    return value


READERS: dict[str, Callable[[Any], Any]] = {
    "id": _id,
    "type": _first,
    "title": _title,
    "tags": _tags,
    "text": _text,
    "name": _text,
    "regex": _text,
    "time": _time,
    "reason": lambda value: ChangeReason.require(_text(value)).value,
    "count": _count,
    "status": _status,
    "severity": _severity,
    "flag": _flag,
    "patterns": _items,
    "links": _names,
    "texts": _texts,
    "mapping": _mapping,
}
"""For each kind of value."""

FREE_TEXT = frozenset({None, *of_kind("title", "tags", "text", "texts", "mapping")})
"""The keys in whose values `#812` is text and not a comment. None stands for those of the user's own."""
REGEXES = of_kind("regex")


@lru_cache(1024)
@lru_cache(1024)
def is_misspelt_forbid(key: str) -> bool:
    spelling = snake_case(key[:40])
    is_near = spelling.startswith("forbid") or get_close_matches(spelling, of_kind("regex"), 1, 0.8)
    return bool(is_near) and not field_name(key)


def field_name(key: str) -> str | None:
    return _NAMES.get(snake_case(key))
