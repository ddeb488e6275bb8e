"""The lines that a unified diff adds."""

import codecs
import re
from collections.abc import Iterator

Lines = dict[int, str]
"""By their number in the new file."""

_HUNK = re.compile(rb"@@ -\d+(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
_OPENING = re.compile(r"(?:diff --git |--- .*\n\+\+\+ |From [0-9a-f]{40} |commit [0-9a-f]{40})")


def is_patch(text: str) -> bool:
    return bool(_OPENING.match(text))


def added_lines(patch: bytes) -> dict[str, Lines]:
    """Hunks are followed by their counts, since an added line can look like the heading of another file."""
    added: dict[str, Lines] = {}
    path, old_left, new_left, number = "", 0, 0, 0
    for line in patch.split(b"\n"):
        if old_left > 0 or new_left > 0:
            sign = line[:1]
            if sign == b"+":
                text = line[1:].removeprefix(codecs.BOM_UTF8).removesuffix(b"\r").decode(errors="replace")
                added.setdefault(path, {})[number] = text
            old_left -= sign not in (b"+", b"\\")
            new_left -= sign not in (b"-", b"\\")
            number += sign not in (b"-", b"\\")
        elif line.startswith(b"+++ "):
            path = _file_name(line[4:])
        elif hunk := _HUNK.match(line):
            old_left, number, new_left = (int(count or 1) for count in hunk.groups())
    return added


def runs(lines: Lines) -> Iterator[tuple[int, str]]:
    """Each stretch of consecutive lines, with the number of its first."""
    for first in lines:
        if first - 1 not in lines:
            last = first
            while last + 1 in lines:
                last += 1
            yield first, "\n".join(lines[number] for number in range(first, last + 1))


def _file_name(heading: bytes) -> str:
    name = heading.removesuffix(b"\r").partition(b"\t")[0]
    if name.startswith(b'"'):  # Git quotes an odd name as C would.
        name = name[1:-1].decode("unicode_escape", errors="replace").encode("latin-1", errors="replace")
    return name.decode(errors="backslashreplace").removeprefix("b/")
