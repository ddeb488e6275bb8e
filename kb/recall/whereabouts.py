"""Whether the work lies within the `paths` of a memory."""

import re
from collections.abc import Sequence
from enum import Enum
from functools import lru_cache
from itertools import takewhile

from kb.recall.follow_ups import continues
from kb.recall.situation import Situation
from kb.text.globs import applies_to

_ANY_FILE = "\1/\1"
"""Only patterns for every file match this name."""
_WILD = re.compile(r"[*?\[{]")
_WORD = re.compile(r"[^\W_]+")


class Work(Enum):
    WITHIN = "within"
    """Also where the memory is for all files."""
    ELSEWHERE = "elsewhere"
    UNKNOWN = "unknown"
    """The memory needs a clearly stronger match, since it comes anyway when one of its files is opened."""


ELSEWHERE_REASON = "it is for other files than those being worked on"


def work_relative_to(paths: tuple[str, ...], situation: Situation) -> Work:
    """The files in hand show where the work is. So do the earlier ones, unless the prompt has a new subject."""
    if not paths or applies_to(paths, _ANY_FILE):
        return Work.WITHIN
    in_hand = [file for file in situation.files if file not in situation.task.reported]
    places = in_hand or (situation.earlier_files if situation.earlier_files and continues(situation) else ())
    if any(applies_to(paths, file) for file in (*places, *situation.task.reported)):
        return Work.WITHIN
    if not in_hand and any(_is_spoken_of(pattern, situation.task.queries, places) for pattern in paths):
        return Work.WITHIN
    if not places or any(_may_reach(pattern, place) for place in places if place.endswith("/") for pattern in paths):
        return Work.UNKNOWN
    return Work.ELSEWHERE


@lru_cache(1024)
def _fixed_parts(pattern: str) -> tuple[str, ...]:
    return tuple(takewhile(lambda part: not _WILD.search(part), pattern.removeprefix("./").strip("/").split("/")))


def _may_reach(pattern: str, folder: str) -> bool:
    """Whether some file in the folder could match."""
    is_anchored = "/" in pattern.rstrip("/")
    return not is_anchored or all(map(str.__eq__, _fixed_parts(pattern), folder.rstrip("/").split("/")))


def _is_spoken_of(pattern: str, prompts: Sequence[str], places: Sequence[str]) -> bool:
    """A request for a migration places the work in `db/migrations/**`, unless the conversation has it outside `db`."""
    if pattern.startswith("!") or not (parts := _fixed_parts(pattern.removeprefix("**/"))):
        return False
    parent, name = "".join(f"{part}/" for part in parts[:-1]), _singulars(parts[-1])
    is_near = not places or any(place.startswith(parent) for place in places)
    return is_near and bool(name) and name <= _singulars(" ".join(prompts))


@lru_cache(256)
def _singulars(text: str) -> frozenset[str]:
    return frozenset(word.removesuffix("s") for word in _WORD.findall(text.lower()))
