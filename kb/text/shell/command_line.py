"""The simple commands that a line would run, and the texts against which a pattern for one is matched."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kb.text.shell.grammar import Piece, Quoted, loose_pieces, pieces
from kb.text.shell.programs import KEYWORDS, LEADING_OPTIONS, PRINTERS, RUNNERS, SHELLS, WRAPPERS

Words = tuple[str, ...]

_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*\+?=")
_VERSIONED = re.compile(r"(python|pip)[\d.]+")
_SCRIPT_OPTION = re.compile(r"-[a-z]*c[a-z]*|--?[Cc]ommand")
_MESSAGE_OPTION = re.compile(r"-a?m|--(?:message|title|body|notes|grep)")
_SPACE = re.compile(r"\s")
_TEXT = "…"
_MOST_WRAPPERS = 8
_DEEPEST = 8


class Command(NamedTuple):
    words: Words
    """The program's bare name and its arguments: `sudo /usr/bin/git -C app tag v1` gives `git tag v1`."""
    spellings: tuple[str, ...]
    """As written, then with less and less before `words`. Quoted text is blanked out."""
    joint: str
    """The operator before it."""


def simple_commands(line: str) -> list[Command]:
    """Those in substitutions and in the scripts given to `sh -c` or `eval` too, but none in other quoted text."""
    return list(_commands(line, 0))


def run_by(words: Words) -> list[Words]:
    """The command, and then what it runs in turn: `uv run python -m pytest` ends in `pytest`."""
    found = [words]
    while len(found) < _MOST_WRAPPERS and (runner := next((r for r in (words[:2], words[:1]) if r in RUNNERS), None)):
        if not (rest := words[_past_options(words, len(runner), RUNNERS[runner]) :]) or "-c" in words[:2]:
            break
        found.append(words := _bare(rest))
    return found


def spelled(words: Sequence[str]) -> str:
    is_printer = bool(words) and _name(words[0]) in PRINTERS

    def shown(place: int, word: str) -> str:
        if not place or not isinstance(word, Quoted):
            return word
        if is_printer or _MESSAGE_OPTION.fullmatch(words[place - 1]):
            return _TEXT
        if not _SPACE.search(word):
            return word
        if word.startswith(("/", "~", "./", "../", "$HOME")):
            return _SPACE.sub("␣", word)
        name, equals, _ = word.partition("=")
        return f"{name}={_TEXT}" if equals and not _SPACE.search(name) else _TEXT

    return " ".join(shown(place, word) for place, word in enumerate(words))


def _commands(line: str, depth: int) -> Iterator[Command]:
    before = Piece()
    for piece in pieces(line) if depth < _DEEPEST else loose_pieces(line):
        starts = _starts(piece.words)
        words = _bare(piece.words[starts[-1] :])
        written = [spelled(piece.words[start:]) for start in (*starts[:-1][:_MOST_WRAPPERS], starts[-1])]
        redirected = f"{written[0]} {spelled(piece.redirections)}".strip()
        named = spelled([*words[:1], *piece.words[starts[-1] + 1 :]])
        yield Command(words, tuple(dict.fromkeys([redirected, *written, named, spelled(words)])), piece.joint)
        for script in _scripts(words, piece, before) if words and depth < _DEEPEST else ():
            yield from _commands(script, depth + 1)
        before = piece


def _starts(words: Sequence[str]) -> list[int]:
    """Where the command starts, and where it does after each assignment and wrapper."""
    at = 0
    while at < len(words) and words[at] in (*KEYWORDS, "function"):
        at += 2 if words[at] == "function" else 1
    starts = [at]
    while at < len(words):
        name = _name(words[at])
        if _ASSIGNMENT.match(words[at]) or name in KEYWORDS:
            at += 1
        elif name in WRAPPERS and not (name == "command" and words[at + 1 : at + 2] in (["-v"], ["-V"])):
            at = _past_options(words, at + 1, WRAPPERS[name]) + (name == "timeout")
        else:
            break
        if at < len(words):
            starts.append(at)
    return starts


def _scripts(words: Words, piece: Piece, before: Piece) -> Iterator[str]:
    """The command lines that this command is given to run."""
    program, arguments = words[0], words[1:]
    is_evaluated = "eval" in piece.words[: -len(words)] and any(isinstance(word, Quoted) for word in words)
    if is_evaluated or (_SPACE.search(program) and len(piece.words) > len(words)):  # As in `watch 'a | b'`.
        yield " ".join(words)
    elif program == "find":
        actions = re.split(r"\0-(?:exec|ok)(?:dir)?\0", "\0".join(arguments))[1:]
        yield from (" ".join(map(_requoted, re.split(r"\0[;+](?:\0|$)", a)[0].split("\0"))) for a in actions)
    elif program in SHELLS:
        option = next((at for at, word in enumerate(arguments) if _SCRIPT_OPTION.fullmatch(word)), None)
        if option is not None:
            yield from [word for word in arguments[option:] if not word.startswith("-")][:1]
        else:
            yield from piece.inputs
            if piece.joint == "|":
                yield from before.inputs
                if before.words[:1] in (["echo"], ["printf"]):
                    yield " ".join(word for word in before.words[1:] if word != "-e").replace("\\n", "\n")


def _requoted(word: str) -> str:
    return "'" + word.replace("'", "'\\''") + "'"


def _bare(words: Sequence[str]) -> Words:
    if not words:
        return ()
    name = words[0] if _SPACE.search(words[0]) and not words[0].startswith(("/", "~", ".")) else _name(words[0])
    start = _past_options(words, 1, LEADING_OPTIONS[name]) if name in LEADING_OPTIONS else 1
    return (Quoted(name) if isinstance(words[0], Quoted) else name, *(words[start:] or words[1:]))


def _name(program: str) -> str:
    name = program.rpartition("/")[2].removesuffix(".exe")
    return found[1] if (found := _VERSIONED.fullmatch(name)) else name


def _past_options(words: Sequence[str], at: int, with_values: frozenset[str]) -> int:
    while at < len(words) and words[at].startswith(("-", "+")):
        at += 2 if words[at] in with_values else 1
    return at
