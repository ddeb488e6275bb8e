"""Telling a memory's file from a piece of YAML, which may also open with `---`."""

import re

from kb.model.header_values import field_name
from kb.store.format.reader import Parsed
from kb.store.format.yaml_header import blocks, split_file

_YAML_KEY = re.compile(r"""["']?[a-z_$][\w./-]*["']?:(?:\s|$)""")
_MARKS = ({"id", "created_at"}, {"forbid"}, {"forbid_command"}, {"type", "severity"})
"""Keys that together are found in no other header than a memory's."""


def is_snippet(parsed: Parsed, as_code: bool) -> bool:
    """Whether what looks like its header is part of the text."""
    header, body = split_file(parsed.text)
    names = {field_name(block.key) for block in blocks((header or "").split("\n"))}
    if not names or any(mark <= names for mark in _MARKS):
        return False
    if names == {None}:
        return True
    if None in names:
        return as_code or not body.strip() or _is_mapping(body)
    return _is_mapping(body) and (as_code or any(field_name(b.key) in names for b in blocks(body.split("\n"))))


def _is_mapping(text: str) -> bool:
    outermost = [line for line in text.split("\n") if line[:1].strip() and not line.startswith(("#", "-", "..."))]
    return bool(outermost) and all(map(_YAML_KEY.match, outermost))
