"""Front matter that is not YAML: Hugo's TOML and JSON, and Logseq's page properties."""

import json
import re
import tomllib
from typing import Any

import msgspec

from kb.model.header_values import field_name
from kb.store.format.yaml_header import MAX_HEADER_BYTES, plain_value

_TOML = re.compile(r"\s*+\+\+\+[ \t]*\n(.*?)^\+\+\+[ \t]*$", re.DOTALL | re.MULTILINE)
_JSON = re.compile(r'\s*+(?=\{\s*+")')
_TEXT_BELOW = re.compile(r"[ \t]*\n\s*+[^\s{]")
_LOGSEQ = re.compile(r"\s*+(?:- )?((?: *[^\W\d][\w.-]*+::(?:[ \t].*)?(?:\n|\Z))++)")
_PAGE = re.compile(r"#?\[\[([^\[\]]+)\]\]|([^,，\s][^,，\[]*)")
_LISTS_OF_PAGES = {"tags": "tags", "alias": "aliases"}
_HUGO_KEYS = {"lastmod": "updated_at"}


def with_yaml_header(text: str, if_known: bool = True) -> str:
    """The text with such front matter as a YAML header. With `if_known`, only if kb reads one of its keys."""
    values, body = _split_properties(text) or ({}, text)
    if not any(field_name(key) or not if_known for key in values):
        return text
    lines = (f"{key if key.isidentifier() else _as_json(key)}: {_as_json(value)}\n" for key, value in values.items())
    return f"---\n{''.join(lines)}---\n{body}"


def _as_json(value: Any) -> str:
    return msgspec.json.encode(value).decode()


def _split_properties(text: str) -> tuple[dict[str, Any], str] | None:
    """The values, as `read_header` would give them, and the body. None for a text that opens with no such header."""
    opening = text[:MAX_HEADER_BYTES]
    try:
        if toml := _TOML.match(opening):
            values, end = tomllib.loads(toml[1], parse_float=plain_value), toml.end()
        elif start := _JSON.match(opening):
            values, end = json.JSONDecoder(parse_float=plain_value).raw_decode(opening, start.end())
            if not _TEXT_BELOW.match(text, end):
                return None  # The JSON is the note.
        elif logseq := _LOGSEQ.match(opening):
            return dict(map(_property, logseq[1].strip().split("\n"))), text[logseq.end() :]
        else:
            return None
        values = msgspec.json.decode(msgspec.json.encode(values))  # Dates become text.
    except (ValueError, RecursionError, msgspec.MsgspecError):
        return None
    return {_HUGO_KEYS.get(key, key): value for key, value in values.items()}, text[end:].removeprefix("\n")


def _property(line: str) -> tuple[str, Any]:
    key, _, value = (part.strip() for part in line.partition("::"))
    if name := _LISTS_OF_PAGES.get(key.lower()):
        return name, [linked or bare.strip() for linked, bare in _PAGE.findall(value)]
    return key, plain_value(value)
