"""Follows Markdown's code fences, line by line."""

import re

_FENCE = re.compile(r"\s*(`{3,}|~{3,})([^`]*)$")


def fence_after(line: str, fence: str) -> str:
    """The fence that is open after a line, given the one that was open before it. Empty outside code."""
    if "```" not in line and "~~~" not in line:
        return fence
    found = _FENCE.match(line)
    if not fence:
        return found[1] if found else ""
    return "" if found and found[1].startswith(fence) and not found[2].strip() else fence
