"""Telling Markdown's code from its prose."""

import re

_FENCE = re.compile(r"\s*(`{3,}+|~{3,}+)([^`]*+)$")
_SPAN = re.compile(r"`+[^`\n]*`+")


def fence_after(line: str, fence: str) -> str:
    """The fence that is open after a line, given the one that was open before it. Empty outside code."""
    if "```" not in line and "~~~" not in line:
        return fence
    found = _FENCE.match(line)
    if not fence:
        return found[1] if found else ""
    return "" if found and found[1].startswith(fence) and not found[2].strip() else fence


def without_fences(text: str) -> str:
    """Fenced code blanked out, line for line."""
    if "```" not in text and "~~~" not in text:
        return text
    lines, fence = [], ""
    for line in text.split("\n"):
        before, fence = fence, fence_after(line, fence)
        lines.append("" if before or fence else line)
    return "\n".join(lines)


def without_code(text: str) -> str:
    return _SPAN.sub("", without_fences(text))


def code_in(text: str, languages: tuple[str, ...] | None = None) -> list[str]:
    """Its code spans; and, given `languages`, the lines of the blocks whose label is empty or holds one of them."""
    found: list[str] = []
    fence, is_wanted = "", False
    for line in text.split("\n") if "`" in text or "~~~" in text else ():
        before, fence = fence, fence_after(line, fence)
        if fence and not before:
            label = line.strip().lstrip("`~").lower()
            is_wanted = languages is not None and (not label or any(name in label for name in languages))
        elif not before:
            found += [span.strip("`") for span in _SPAN.findall(line)]
        elif fence and is_wanted:
            found.append(line)
    return found
