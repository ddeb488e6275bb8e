"""Patterns that come from memory files. RE2 runs them in linear time, whoever wrote them."""

import re
from functools import lru_cache
from typing import Any

import re2

from kb.errors import InvalidInputError

FORBIDDING_KEYS = ("forbid", "forbid_command")
_NEGATED_CLASS = re.compile(r"\[\^(?:\\.|[^\]\\])*\]|\\\\")
_LOOKS_PAST_A_LINE = re.compile(r"\\[nAz]|\n|\(\?[imU]*s")


@lru_cache(1024)
def compile_pattern(pattern: str, key: str = "forbid") -> Any:
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error.args[0]
        raise InvalidInputError(f"{key} is not a valid RE2 pattern: {cause}") from None


@lru_cache(512)
def forbidding(pattern: str) -> tuple[Any, bool]:
    """A pattern keeps to one line, as in grep, unless it asks for a line end."""
    spans_lines = bool(_LOOKS_PAST_A_LINE.search(_NEGATED_CLASS.sub("", pattern)))
    options = re2.Options()
    options.log_errors, options.never_capture, options.never_nl = False, True, not spans_lines
    return re2.compile(b"(?m)" + pattern.encode(errors="replace"), options), spans_lines


def patterns_of(holder: object) -> dict[str, str]:
    """What a memory or an entry forbids, by key. YAML's block styles add a line end, which is not meant."""
    return {key: pattern.rstrip("\n") for key in FORBIDDING_KEYS if (pattern := getattr(holder, key))}


def pattern_faults(holder: object) -> dict[str, str]:
    return {key: fault for key, pattern in patterns_of(holder).items() if (fault := pattern_fault(pattern, key))}


def pattern_fault(pattern: str, key: str = "forbid") -> str | None:
    if "\b" in pattern:
        return rf"in double quotes YAML reads \b as a backspace; put {key} in single quotes"
    try:
        compile_pattern(pattern, key)
    except InvalidInputError as error:
        return str(error)
    if forbidding(pattern)[0].search(b"") and forbidding(pattern)[0].search(b"\x01"):
        return f"{key} matches every line; look for a stray | or *"
    return None
