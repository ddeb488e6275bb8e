"""File patterns as Cursor and Copilot write them: one comma-separated line, which is seldom valid YAML."""

import re
from collections.abc import Iterator, Sequence

from kb.errors import InvalidInputError

MAX_LENGTH = 20_000
_ALL = re.compile(r"\*|/?\*\*(?:/\*\*?|/\*\.\*)?")
_NO_PATTERN = ("", "null", "~", "|", ">", ">-", "|-")


def split_globs(text: str) -> list[str]:
    """The patterns of a bare or quoted line, or of a list in either YAML style."""
    if len(text) > MAX_LENGTH:
        raise InvalidInputError(f"its file patterns are longer than {MAX_LENGTH:,} characters")
    text = "\n".join(re.split(r"(?:^|\s)#", line)[0].strip().removeprefix("- ") for line in text.splitlines()).strip()
    # `[id]/page.tsx` is a pattern, not a list.
    if text.startswith("[") and text.endswith("]"):
        text = text[1:-1]
    pieces = (piece.strip().strip("\"'“”‘’").strip().removeprefix("./") for piece in _pieces(text))
    return list(dict.fromkeys(piece for piece in pieces if piece not in _NO_PATTERN))


def means_all(patterns: Sequence[str]) -> bool:
    return any(map(_ALL.fullmatch, patterns)) and not any(pattern.startswith("!") for pattern in patterns)


def within(folder: str, patterns: list[str]) -> list[str]:
    """The patterns of a subfolder's rules, from the top of the repository. With none, all of that folder."""
    start = re.sub(r"[\[\]{}*?\\]|^[!#]", r"\\\g<0>", folder) + "/"
    moved = [f"{start}**"] if all(pattern.startswith("!") for pattern in patterns) else []
    for pattern in patterns:
        glob = pattern.removeprefix("!").removeprefix("./")
        if not glob.startswith(start):  # Some are written from the top already.
            glob = start + (glob.lstrip("/") if "/" in glob.rstrip("/") else f"**/{glob}")
        moved.append("!" * pattern.startswith("!") + glob)
    return moved


def _pieces(text: str) -> Iterator[str]:
    depth = start = 0
    for position, character in enumerate(text):
        depth = max(0, depth + (character == "{") - (character == "}"))
        if character in ",\n" and not depth:
            yield text[start:position]
            start = position + 1
    yield text[start:]
