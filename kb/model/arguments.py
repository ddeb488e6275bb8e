"""The keyword arguments that several operations share."""

import os
from collections.abc import Iterable, Mapping
from copy import copy
from datetime import datetime
from typing import Any, TypedDict

from kb.model.header_keys import LISTS
from kb.model.header_values import READERS
from kb.model.memory import Fields, Names


class Filters(TypedDict, total=False):
    type: Names | None
    """Any of these."""
    tags: Names | None
    """All of these."""
    since: str | datetime | None
    scope: str | None
    project: str | None
    source_tool: str | None
    session_id: str | None


def given_fields(kind: type[Fields], fields: Mapping[str, Any], **named: Any) -> dict[str, Any]:
    """Copies of the values that are not None, with a list wherever a memory holds one."""
    for name in fields.keys() - kind.__annotations__.keys():
        raise TypeError(f"got an unexpected keyword argument {name!r}")
    given = {name: copy(value) for name, value in {**named, **fields}.items() if value is not None}
    lists = {name: as_list(given[name] or None) for name in LISTS if name in given}
    return given | lists | ({"tags": as_tags(given["tags"])} if "tags" in given else {})


def as_list(value: str | os.PathLike[str] | Iterable[str] | None) -> list[str]:
    return [os.fspath(item) for item in ([value] if isinstance(value, str | os.PathLike) else value or ())]


def as_tags(value: str | Iterable[str] | None) -> list[str]:
    """One text may hold several, as in a header."""
    tags: list[str] = READERS["tags"](value) if isinstance(value, str) else as_list(value)
    return tags
