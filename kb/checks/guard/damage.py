"""Telling that a rule's file cannot be trusted, and finding what the rule said."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path

import webencodings

from kb.checks.guard.skimming import is_empty, lacks_header
from kb.model.header_values import is_misspelt_forbid
from kb.model.problem import Problem
from kb.store.entry import Entry, make_entry
from kb.store.format.reader import MAX_FILE_BYTES, blob_hash, key_lines, parse
from kb.store.format.yaml_header import MAX_HEADER_BYTES, split_file
from kb.store.git.repository import GitError, Repository, literal
from kb.text.encoding import unix_lines
from kb.text.fences import without_code
from kb.text.patterns import FORBIDDING_KEYS, pattern_faults, patterns_of

_BINDING_KEYS = (*FORBIDDING_KEYS, "severity", "paths")
_FORBID = "forbid(?:[_ -]?command)?"
_MOST_VERSIONS = 50
_MOST_PATHSPECS = 500
_ABOUT_A_KEY = re.compile(r"(.{1,210}?)(?::| is not valid YAML| is not read| is given twice)")
_KEY_LINE = r"""(?im)^[ \t>*-]{0,20}+["']?%s["']?[ \t]*+[:=][ \t]*+(?!(?:~|null|''|""|\[\])?[ \t]*+$)"""
_BARE_FORBID = re.compile(r"(?im)^forbid(?:_command)? +[^\s:]")
_RUN_IN_FORBID = re.compile(r"(?i)\bforbid(?:\\?_command)?: ")
_OTHER_KEY = re.compile(r"(?i)\b(?:id|type|severity|paths): ")
_OPENS_LIKE_A_HEADER = re.compile(r"[\s#*_-]*+[a-z_]++: ")
_MARKER = re.compile(r"([<|=>])\1{6,}+(?: |$)")
_LOG = ("log", f"-{_MOST_VERSIONS}", "--no-follow", "--no-show-signature", "--no-renames", "--format=", "--raw", "-c")
_LOG_OF_RULES = (
    "log",
    "-Gforbid",
    "--no-follow",
    "--no-show-signature",
    "--no-textconv",
    "--format=",
    "--name-only",
    "-z",
)


@lru_cache(4096)
def damage(entry: Entry, root: Path) -> Problem | None:
    """What may keep the file from forbidding all that it is meant to. None for a sound rule, and for other memories."""
    return _damage(entry, "" if patterns_of(entry) else _text(root / entry.path))


def recovered(entry: Entry, root: Path, repository: Repository | None) -> tuple[Entry | None, list[Entry]]:
    """Of a damaged file: its last committed version that is sound, and the rules that can be made out in it now."""
    head = repository and repository.head()
    return _recovered(entry, root, repository, head)


def never_rules(entries: list[Entry], root: Path, repository: Repository | None) -> set[Entry]:
    """The empty files that never forbade anything. A vault has many, so git is asked about all at once."""
    empty = set(filter(is_empty, entries))
    if not (empty and repository and (head := repository.head())):
        return empty
    paths = {(root / entry.path).relative_to(repository.top).as_posix(): entry for entry in empty}
    return empty - {paths.get(path) for path in _once_forbidding(repository, head, tuple(sorted(paths)))}


@lru_cache(8)
def _once_forbidding(repository: Repository, head: str, paths: tuple[str, ...]) -> list[str]:
    within = paths if len(paths) <= _MOST_PATHSPECS else [os.path.commonpath(paths)]
    with suppress(GitError):
        return os.fsdecode(repository.run(*_LOG_OF_RULES, head, "--", *map(literal, within))).split("\0")
    return []


def is_meant_as_rule(entry: Entry, root: Path) -> bool:
    """Whether the file's own header, whatever has become of it, has a `forbid`."""
    text = _text(root / entry.path)
    if _misspelt_key(entry) and entry.severity:
        return True
    if split_file(text)[0] is not None:
        return _names(_FORBID, entry.salvage) or not key_lines(text).keys().isdisjoint(FORBIDDING_KEYS)
    return bool(_OPENS_LIKE_A_HEADER.match(text) and _OTHER_KEY.search(text)) and _has_stray_forbid(text)


def _damage(entry: Entry, text: str) -> Problem | None:
    def problem(message: str) -> Problem:
        return Problem(entry.path, 1, "error", "bad-header", message)

    if not entry.usable:
        return entry.problems[-1]
    if is_empty(entry):
        return problem("the file is empty; restore the rule, or forget it")
    if key := _misspelt_key(entry):
        return problem(f"kb does not read {key:.40}; check its spelling")
    patterns = patterns_of(entry)
    if not (patterns or lacks_header(entry) or _BARE_FORBID.search(entry.salvage) or _has_stray_forbid(text)):
        return None
    if found := next((problem for problem in entry.problems if _weakens(problem, entry)), None):
        return found
    for key in FORBIDDING_KEYS:
        if key not in patterns and _names(key, split_file(text)[0] or entry.salvage):
            return problem(f"{key} is not read; start its line with it, and put the pattern in single quotes")
    if not patterns:
        return problem("its header is not read; put each key on a line of its own, between two lines of ---")
    for fault in pattern_faults(entry).values():
        return problem(fault)
    if not entry.severity:
        keys = [key.lower() for key in entry.fields().get("extra", ())]
        if _names("severity", entry.salvage) or get_close_matches("severity", keys, 1, 0.85):
            return problem("severity is not read; check its spelling and indentation")
    return None


def _misspelt_key(entry: Entry) -> str | None:
    """Beside a pattern that is read, such a key is the user's own."""
    keys = () if patterns_of(entry) else entry.fields().get("extra", ())
    return next(filter(is_misspelt_forbid, keys), None)


def _weakens(problem: Problem, entry: Entry) -> bool:
    """A fault in a key such as `tags` costs only that key."""
    if problem.code not in ("bad-header", "bad-value", "refused", "duplicate-key"):
        return problem.code == "encoding"
    if not (about := _ABOUT_A_KEY.match(problem.message)) or "`" in about[1]:
        return problem.code == "bad-header"
    key = about[1].lower().replace("-", "_")
    if key == "paths" and problem.code == "bad-header" and entry.paths and entry.paths[0].startswith(("*", "!")):
        return False  # Bare globs are no YAML, but are read as they are meant.
    return key in _BINDING_KEYS


def _names(key: str, text: str) -> bool:
    return bool(re.search(_KEY_LINE % key, text))


def _has_stray_forbid(text: str) -> bool:
    """On a line of its own, or run in with other keys by a formatter. An example in code does not count."""
    header, body = split_file(text)
    prose = f"{header or ''}\n{without_code(body)}"
    lines = (line for line in prose.split("\n") if not line.startswith("# "))
    return _names(_FORBID, prose) or any(_RUN_IN_FORBID.search(line) and _OTHER_KEY.search(line) for line in lines)


@lru_cache(256)
def _recovered(
    entry: Entry, root: Path, repository: Repository | None, head: str | None
) -> tuple[Entry | None, list[Entry]]:
    def read(data: bytes) -> Entry:
        return make_entry(parse(data, entry.path), entry.namespace, blob_hash(data), 0, 0)

    committed = None
    if repository and head:
        for data in _committed(repository, head, (root / entry.path).relative_to(repository.top).as_posix()):
            if not _damage(version := read(data), _decoded(data)):
                committed = version
                break
    sides = dict.fromkeys(_side(_text(root / entry.path), marker) for marker in "<=")
    readings = (read((side if split_file(side)[0] else _closed(side)).encode()) for side in sides)
    return committed, [reading for reading in readings if patterns_of(reading)]


def _committed(repository: Repository, head: str, path: str) -> Iterator[bytes]:
    """The file's versions, newest first. The log is walked only if the first will not do."""
    with suppress(GitError):
        latest = repository.text("rev-parse", "--verify", "--quiet", f"{head}:{path}")
        yield from repository.files({latest: path}, MAX_FILE_BYTES).values()
        for row in repository.text(*_LOG, "--no-abbrev", head, "--", literal(path)).splitlines():
            if row.startswith(":"):
                if not (blob := row.partition("\t")[0].split()[-2]).strip("0"):
                    return  # What was deleted was another file.
                yield from repository.files({blob: path}, MAX_FILE_BYTES).values()


def _side(text: str, marker: str) -> str:
    """The text with each conflict resolved to the part that follows this marker."""
    kept, part = [], ">"
    for line in text.split("\n"):
        if (found := _MARKER.match(line)) and (part != ">" or found[1] == "<"):
            part = found[1]
        elif part in (">", marker):
            kept.append(line)
    return "\n".join(kept)


def _closed(text: str) -> str:
    """A header that has lost its end is taken to stop at the first blank line."""
    return text.replace("\n\n", "\n---\n", 1) if "\n\n" in text else f"{text}\n---\n"


def _text(file: Path) -> str:
    """Enough of the file for its header, in whatever encoding."""
    try:
        with file.open("rb") as opened:
            return _decoded(opened.read(2 * MAX_HEADER_BYTES))
    except OSError:
        return ""


def _decoded(data: bytes) -> str:
    return unix_lines(webencodings.decode(data, "utf-8", errors="replace")[0].replace("\0", ""))
