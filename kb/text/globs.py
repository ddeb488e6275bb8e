"""A memory's `paths`: patterns as in `.gitignore`, with `{a,b}` for alternatives."""

import re
import unicodedata
from contextlib import suppress
from functools import lru_cache
from typing import Any

_ALTERNATIVES = re.compile(r"(?<!\\)\{([^{}]*,[^{}]*)\}")
_MOST_ALTERNATIVES = 256


def applies_to(patterns: tuple[str, ...], path: str) -> bool:
    """`path` is relative to the repository. A later pattern overrides an earlier one, and `!` excludes."""
    path = unicodedata.normalize("NFC", path)
    return next((include for include, regex in _compiled(patterns) if regex.search(path)), False)


@lru_cache(4096)
def _compiled(patterns: tuple[str, ...]) -> list[tuple[bool, Any]]:
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

    from kb.text.patterns import compile_pattern

    # Exclusions alone mean "everywhere but".
    everywhere = ["**"] if patterns and all(pattern.startswith("!") for pattern in patterns) else []
    compiled = []
    for pattern in (*everywhere, *patterns):
        for glob in _expand(re.sub(r"^(!?)\./", r"\1/", pattern.strip())):
            with suppress(ValueError):
                source, include = GitIgnoreSpecPattern.pattern_to_regex(glob)
                if source is not None:
                    compiled.append((bool(include), compile_pattern(source)))
    return compiled[::-1]


def _expand(pattern: str) -> list[str]:
    done: list[str] = []
    pending = [pattern]
    while pending and len(done) < _MOST_ALTERNATIVES:
        glob = pending.pop()
        if group := _ALTERNATIVES.search(glob):
            choices = group[1].split(",")[:_MOST_ALTERNATIVES]
            pending += [glob[: group.start()] + choice.strip() + glob[group.end() :] for choice in choices]
        else:
            # Brackets are a set of characters, but also part of the name in `app/[id]/page.tsx`.
            done += {glob, re.sub(r"(?<!\\)([][])", r"\\\1", glob)}
    return done
