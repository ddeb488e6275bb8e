"""Checking code against the rules that forbid a pattern."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from msgspec import Struct, structs

from kb.config.team import SETTINGS_NAME
from kb.model.problem import Level
from kb.notices import notify
from kb.text.globs import applies_to
from kb.text.patterns import forbidding
from kb.text.shell.command_patterns import CommandLine
from kb.text.shortening import shorten

WITHHELD = "(withheld: the memory appears to hold a secret; see `kb lint`)"
_BATCH_CHARACTERS = 4_000_000
_LONGEST_QUOTE = 400


class Rule(Struct, frozen=True):
    id: str
    text: str
    reason: str | None
    severity: Level
    forbid: str
    paths: tuple[str, ...]
    file: str
    """The memory's file: relative to the repository, or absolute for a global one."""
    fault: str | None = None
    """Why the file cannot be read. The rest is then as last committed, and `forbid` is empty if nothing is known."""
    fault_line: int = 1
    withheld: bool = False
    """The memory holds a secret, so findings quote no part of it, not even the pattern."""
    forbid_command: str = ""


class Finding(Struct, frozen=True):
    path: str
    line: int
    level: Level
    code: str
    """`forbidden` or `forbidden-command`; or, for a rule that cannot be read, `bad-pattern` or `unreadable-rule`."""
    message: str
    rule: Rule


class Excerpt(NamedTuple):
    """Consecutive lines of a file."""

    path: str | None
    """None for text from no known file, to which every rule applies."""
    line: int
    text: str
    moved_from: str | None = None
    """The lines are old, so only the rules that the move has brought them under apply."""
    skipped: str | None = None
    """Why there is no text."""


def check(rules: Sequence[Rule], excerpts: Iterable[Excerpt]) -> list[Finding]:
    """One finding for each rule and line. The line is not quoted: a rule may forbid it for being a secret."""
    rules = [rule for rule in rules if rule.forbid]
    found: list[Finding] = []
    for batch in _batches(excerpts):
        for excerpt in batch:
            is_folder = str(excerpt.path).endswith("/")  # Any rule may govern one of its files.
            if excerpt.skipped and any(is_folder or _governs(rule, excerpt) for rule in rules):
                notify(f"{excerpt.path} was not checked: {excerpt.skipped}")
        texts = _Texts([excerpt for excerpt in batch if not excerpt.skipped])
        for rule in rules:
            if places := list(texts.breaking(rule)):
                message, shown = _quote(rule), _shown(rule)
                found += [Finding(path, line, rule.severity, "forbidden", message, shown) for path, line in places]
    return in_order(found)


def check_edit(rules: Sequence[Rule], before: list[Excerpt], after: list[Excerpt]) -> list[Finding]:
    """What one file's text broke already is not held against it."""

    def by_line(excerpts: list[Excerpt]) -> list[tuple[tuple[str, str], Finding]]:
        lines = [line for excerpt in excerpts for line in excerpt.text.split("\n")]
        return [((found.rule.file, lines[found.line - 1].strip()), found) for found in check(rules, excerpts)]

    if not (broken := by_line(after)):
        return []
    added = Counter(key for key, _ in broken) - Counter(key for key, _ in by_line(before))
    return [finding for key, finding in broken if key in added]


def check_command(rules: Sequence[Rule], line: str) -> list[Finding]:
    """A rule's paths do not limit it: a command can reach any file from anywhere."""
    if not (rules := [rule for rule in rules if rule.forbid_command]):
        return []
    commands = CommandLine(line)
    broken = (rule for rule in rules if commands.breaks(rule.forbid_command))
    return in_order(Finding("-", 1, r.severity, "forbidden-command", _quote(r), _shown(r)) for r in broken)


def faults(rules: Sequence[Rule]) -> list[Finding]:
    """An error for each file that cannot be read, whatever code is checked: its paths may be what was lost."""
    found = []
    for rule in rules:
        if rule.fault:
            code = "bad-pattern" if re.search(r"(?i)\bforbid(?:_command)?\b", rule.fault) else "unreadable-rule"
            cause = WITHHELD if rule.withheld else rule.fault
            message = f"rule {rule.id} cannot be read: {cause}" if rule.id != SETTINGS_NAME else cause
            found.append(Finding(rule.file, rule.fault_line, "error", code, message, _shown(rule)))
    return found


def in_order(findings: Iterable[Finding]) -> list[Finding]:
    """Of the versions of one rule that a line breaks, the strictest speaks."""
    once: dict[tuple[str, int, str, str], Finding] = {}
    for found in sorted(findings, key=lambda found: (found.path, found.line, found.level, found.rule.id)):
        once.setdefault((found.path, found.line, found.code, found.rule.file), found)
    return list(once.values())


def _shown(rule: Rule) -> Rule:
    if not rule.withheld:
        return rule
    return structs.replace(rule, forbid=WITHHELD, forbid_command=rule.forbid_command and WITHHELD, fault=None)


class _Texts:
    """Many excerpts in one buffer, so that a rule costs one pass and no Python for the files that keep it."""

    def __init__(self, excerpts: list[Excerpt]) -> None:
        self._excerpts = [excerpt for excerpt in excerpts if excerpt.text]
        pieces = [excerpt.text.removesuffix("\n").encode(errors="replace") for excerpt in self._excerpts]
        self._buffer = b"\n".join(pieces)
        self._starts = [0, *accumulate(len(piece) + 1 for piece in pieces)]

    def breaking(self, rule: Rule) -> Iterator[tuple[str, int]]:
        regex, spans_lines = forbidding(rule.forbid)
        index = 0
        while index < len(self._excerpts):
            if not spans_lines:
                if not (match := regex.search(self._buffer, self._starts[index])):
                    return
                index = bisect(self._starts, match.start()) - 1
            excerpt = self._excerpts[index]
            if _governs(rule, excerpt):
                text = self._buffer[self._starts[index] : self._starts[index + 1] - 1]
                yield from ((excerpt.path or "-", excerpt.line + offset) for offset in _matching_lines(regex, text))
            index += 1


def _matching_lines(regex: Any, text: bytes) -> Iterator[int]:
    position = counted = line = 0
    while match := regex.search(text, position):
        start, end = match.span()
        line, counted = line + text.count(b"\n", counted, start), start
        yield line
        if not (position := text.find(b"\n", max(start, end - 1)) + 1):
            return


def _governs(rule: Rule, excerpt: Excerpt) -> bool:
    def covers(path: str | None) -> bool:
        return path is None or not rule.paths or applies_to(rule.paths, path)

    return covers(excerpt.path) and not (excerpt.moved_from and covers(excerpt.moved_from))


def _quote(rule: Rule) -> str:
    reason = f" Why: {shorten(rule.reason, _LONGEST_QUOTE)}" if rule.reason else ""
    return f'"{shorten(rule.text, _LONGEST_QUOTE)}"{reason} (rule {rule.id})'


def _batches(excerpts: Iterable[Excerpt]) -> Iterator[list[Excerpt]]:
    batch: list[Excerpt] = []
    size = 0
    for excerpt in excerpts:
        batch.append(excerpt)
        size += len(excerpt.text)
        if size > _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
