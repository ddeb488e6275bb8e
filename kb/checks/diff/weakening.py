"""The ways in which a change can take the force out of a rule. No message here quotes a memory."""

import re
from collections.abc import Iterator
from itertools import takewhile

from msgspec.structs import replace

from kb.checks.diff.rule_text import softening
from kb.dedup.compare import Relation, compare
from kb.model.memory import Memory
from kb.model.status import RETIRED
from kb.model.types import RULE_TYPES
from kb.text.patterns import pattern_fault, patterns_of

_REACHES_ONWARD = re.compile(r"\\Q|\(\?[-imsU]+\)")


def is_rule(memory: Memory) -> bool:
    return memory.status not in RETIRED and (memory.type in RULE_TYPES or bool(patterns_of(memory)))


def weakenings(old: Memory, new: Memory) -> Iterator[str]:
    if new.status in RETIRED:
        yield f"it is {new.status}, so it is no longer recalled or enforced"
    if old.type in RULE_TYPES and new.type not in RULE_TYPES:
        yield "its type is no longer that of a rule"
    if old.severity == "error" and new.severity != "error":
        yield "its severity falls from error to warning"
    if old.forbid and not new.forbid:
        yield "it no longer forbids a pattern"
    elif old.forbid and new.forbid and not _extends(old.forbid, new.forbid):
        yield "its forbidden pattern has changed, and may catch less"
    if old.forbid_command and not new.forbid_command:
        yield "it no longer forbids a command"
    elif old.forbid_command and new.forbid_command and not _extends(old.forbid_command, new.forbid_command):
        yield "its forbidden command has changed, and may catch less"
    if set(old.commands) - set(new.commands):
        yield "its commands have changed, so it may be given at fewer"
    if _narrows(old.paths, new.paths):
        yield "its paths have changed, and may cover fewer files"
    if old.pinned and not new.pinned:
        yield "it is no longer pinned"
    if found := softening(old.content, new.content):
        is_reversed = compare(old, new, cosine=1.0).relation is Relation.CONFLICT
        yield "its text contradicts the old one" if is_reversed else f"its text {found}, and may be softer"
    if softening(_heading(old), _heading(new)):
        yield "its title or heading has changed, and may be softer"
    if old.summary and new.summary and softening(old.summary, new.summary):
        yield "its summary has changed, and may be softer"


def _heading(memory: Memory) -> str:
    """A title that only the file's name gives is left out, so that a rule can be moved."""
    stated = memory.title if memory.title != memory.implied_title else None
    return stated or replace(memory, path=None).implied_title or ""


def _extends(old: str, new: str) -> bool:

    if old == new or new.startswith(f"{old}|"):
        return old == new or not (pattern_fault(new) or "\\Q" in old)
    # What comes first can change the meaning of the rest: `x\|old` holds a literal bar, and flags reach onward.
    first = new.removesuffix(f"|{old}")
    return first != new and not (pattern_fault(first) or pattern_fault(new) or _REACHES_ONWARD.search(first))


def _narrows(old: list[str], new: list[str]) -> bool:
    """Two globs cannot be compared in general, so only plain widenings are let through."""
    if not _exclusions(new) <= _exclusions(old):
        return True
    for place, glob in enumerate(old):  # A later glob takes back some of an earlier exclusion.
        for exclusion in _exclusions(old[:place]) & _exclusions(new):
            if not glob.startswith("!") and glob not in takewhile(exclusion.__ne__, reversed(new)):
                return True
    before, after = ([glob for glob in globs if not glob.startswith("!")] or ["**"] for globs in (old, new))
    folders = tuple(glob.removesuffix("**") for glob in after if glob == "**" or glob.endswith("/**"))
    return not all(glob in after or glob.startswith(folders) for glob in before)


def _exclusions(globs: list[str]) -> set[str]:
    return {glob for glob in globs if glob.startswith("!")}
