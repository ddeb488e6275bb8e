"""Names for commands, such as `git push` or `pytest`, by which a line and a text that mentions it find each other."""

import re
from collections.abc import Iterable
from itertools import takewhile

from kb.text.fences import code_in, without_code
from kb.text.shell.command_line import Command, Words, run_by, simple_commands
from kb.text.shell.programs import LEADING_OPTIONS, LOOKERS, LOOKING_SUBCOMMANDS

_WORD = re.compile(r"[A-Za-z][\w:.-]{0,40}")
_GROUPS = {"pr", "mr", "issue", "release", "workflow", "compose", "pip", "tool", "mod", "stash", "worktree", "s3"}
_SCRIPT_RUNNERS = ("npm", "pnpm", "yarn", "bun", "turbo")
_ALIASES = {"i": "install", "t": "test"}
_TOO_BROAD = {"git", "gh", "glab", "go", "sh", "bash", "python", "node", "task"}
_KNOWN_ALONE = {
    *("pytest", "mypy", "pyright", "ruff", "eslint", "prettier", "jest", "vitest", "tox", "alembic"),
    *("npm", "pnpm", "yarn", "pip", "poetry", "uv", "terraform"),
}
_PROSE = {"and", "or", "not", "for", "to", "is", "in", "as", "here", "instead", "rather", "only", "directly"}
_PROSE_WORD = re.compile(r"[\w:/-]++(?:\.\w++)*+|\S")
_LONGEST_MENTION = 300
_MOST_MENTIONS = 100


def names_of(commands: Iterable[Command]) -> set[str]:
    """Each under its subcommand and under its program alone. None for a command that only looks."""
    names = {name for command in commands if (name := _name(command.words))}
    return (names | {name.partition(" ")[0] for name in names}) - _TOO_BROAD


def mentioned_commands(text: str) -> set[str]:
    """In its code, or in its prose where the program is well known. Code that is no command gives idle names."""
    lines = [line.strip().removeprefix("$ ")[:_LONGEST_MENTION] for line in code_in(text, ("sh", "console", "term"))]
    named = [command.words for line in lines[:_MOST_MENTIONS] for command in simple_commands(line)]
    prose = _PROSE_WORD.findall(without_code(text))
    for at, word in enumerate(prose):
        if word in LEADING_OPTIONS or word in _KNOWN_ALONE:
            following = tuple(takewhile(lambda word: word not in _PROSE and word.islower(), prose[at + 1 : at + 4]))
            if following or word in _KNOWN_ALONE:
                named.append((word, *following))
    return {name for words in named if (name := _name(words))} - _TOO_BROAD


def _name(command: Words) -> str | None:
    words = run_by(command)[-1]
    if not words or words[0] in LOOKERS or not _WORD.fullmatch(words[0]) or {"--help", "--version"} & {*words}:
        return None
    program, *rest = words[:4]
    if program in _SCRIPT_RUNNERS and rest[:1] == ["run"]:
        del rest[0]
    depth = (2 if rest and rest[0] in _GROUPS else 1) if program in LEADING_OPTIONS else 0
    subcommands = [_ALIASES.get(word, word) for word in rest[:depth] if _WORD.fullmatch(word)]
    return None if LOOKING_SUBCOMMANDS.intersection(subcommands) else " ".join([program, *subcommands])
