"""The lines of a source that a merge has left undecided."""

import re

from kb.errors import InvalidInputError
from kb.store.format.yaml_header import split_file
from kb.text.fences import without_fences

_MARKER = re.compile(r"(<{7,}+|>{7,}+)(?: |$)")


def without_conflicts(text: str) -> tuple[str, list[int]]:
    """The text with each conflict's lines blank, and the line at which each starts."""
    if "<<<<<<<" not in text:
        return text, []
    lines = text.split("\n")
    # A guide that speaks of conflicts may show one in a code block.
    searched = without_fences(text).split("\n") if "conflict" in text.lower() else list(lines)
    starts: list[int] = []
    start = None
    for number, line in enumerate(lines):
        if not (marker := _MARKER.match(line)):
            continue
        if marker[1][0] == "<" and start is None and searched[number]:
            start = number
        elif marker[1][0] == ">" and start is not None:
            lines[start : number + 1] = [""] * (number + 1 - start)
            starts.append(start + 1)
            start = None
    settled = "\n".join(lines)
    header = split_file(settled)[0]
    if starts and header is not None and starts[0] <= header.count("\n"):
        raise InvalidInputError("its header, which says where it applies, has a merge conflict")
    return settled, starts
