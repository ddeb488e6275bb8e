"""What their titles say about two memories, whose texts may be alike to the letter."""

import re

from kb.model.memory import Memory
from kb.model.titles import words
from kb.model.types import MemoryType

_PORTRAITS = (MemoryType.CHARACTER, MemoryType.SETTING, MemoryType.PLOT_THREAD)
_LEAVES_SUBJECT_TO_TITLE = re.compile(
    r"\W*(?:(?:s?he|it|they|his|her|its|their|this|is|was|has|had)\b"
    r"|\w+(?:s|ed) (?:(?:on|in|at|to|by|with|from|an?|the|every)\b|\d)|\w[\w ]{0,20}:)",
    re.IGNORECASE,
)


def subjects_differ(one: Memory, other: Memory) -> bool:
    """Whether joining them would lose a name or a heading, or put a text under one that was not its own."""
    first, second = _title_words(one), _title_words(other)
    shared = _singular(words(one.content)) & _singular(words(other.content)) if first != second else set()
    return first != second and not _singular([*first, *second]) <= shared


def describe_separate_subjects(one: Memory, other: Memory) -> bool:
    """As "Has green eyes" and "Has blue eyes" do, under two names. Two orders clash under any headings."""
    return all(_title_words(memory) and _is_about_its_title(memory) for memory in (one, other)) and subjects_differ(
        one, other
    )


def _title_words(memory: Memory) -> list[str]:
    return words(memory.title or memory.implied_title or "")


def _is_about_its_title(memory: Memory) -> bool:
    return memory.type in _PORTRAITS or bool(_LEAVES_SUBJECT_TO_TITLE.match(memory.content))


def _singular(found: list[str]) -> set[str]:
    return {word.removesuffix("s") for word in found}
