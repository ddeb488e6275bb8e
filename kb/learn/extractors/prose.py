"""Cuts a message into paragraphs and lists, leaving out code, output and whatever is quoted or pasted."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from kb.text.fences import fence_after
from kb.text.sentences import sentences

_WRAPPED_WIDTH = 60
_ITEM = re.compile(r"\s{0,8}(?:[-*+•]|(\d{1,2}[.)]|[Ss]tep \d{1,2}[:.]))\s+(?:\[[ xX]\] )?")
_NOT_PROSE = re.compile(
    r"\s*(?:[>|$⎿+@#]|//|/\*|\*/|--|<[!/a-z]|\d+(?:→|\t| \|)|E {2,}|at \S+ ?\(|File \"|npm (?:ERR|WARN|error|warn)"
    r"|\[?\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d|\[?(?:TRACE|DEBUG|INFO|WARN|ERROR|FATAL|FAIL(?:ED)?)\b"
    r"|(?:warning|error|fatal|hint|panic|remote|help)(?:\[\w+\])?:|[\w.]{0,80}(?:Error|Exception|Warning):"
    r"|[\w./\\-]{1,200}[:(]\d+[:,]|[\w.\[\]]{1,80} [-+:]?= |\"[\w-]{1,60}\": |\"\"\"|'''"
    r"|(?:def|class|import|from|const|let(?!'s)|var|return|raise|throw|assert|func|fn|print)\b.{0,80}[(={\"'])"
)
_CODE_ENDINGS = (";", "{", "}", '",', '")')
_FENCED_COMMAND = re.compile(r":?\n\n? {2,8}```\w{0,12}\n {2,8}([^\n`]{1,200})\n {2,8}```")
_DANGLING = re.compile(r"(?:,|\b(?:an?|the|to|of|in|on|for|with|and|or|over|because|than|from|use|is|are|be|not))$")
_LONGEST_LEAD_IN = 120
_SOURCE = (
    r"(?:paragraph|passage|scene|chapter|draft|excerpt|extract|snippet|opening|prologue|docs?|documentation|readme"
    r"|manual|e-?mail|message|article|post|thread|ticket|issue|report|review|comments?|feedback|reply|answer|output)"
)
_LEAD_IN = re.compile(
    r"\b(?:(?:here(?:['’]?s| is| are)|this is|below is|look at|read|check out|review|edit|proofread)\b"
    r"(?!.*\b(?:how|steps|rules?|conventions?|process|checklist)\b)"
    rf".{{0,60}}\b(?:{_SOURCE}|what i (?:have|wrote))\b.{{0,25}}"
    r"|(?<!\bi )(?<!\bwe )(?:says?|said|writes|wrote|sent|replied|reads|states|suggest(?:s|ed)|recommends?)"
    r"(?: (?:me|us))?(?: this| the following)?"
    r"|(?:past(?:ed|ing)|copied|quoting|forwarded)(?: (?:it|this|here|below|from .{1,40}))*"
    rf"|^(?:from|per|according to|his|her|their) (?:\S+ ){{0,3}}{_SOURCE})$",
    re.IGNORECASE,
)
_COLON = re.compile(r":\**(?:\s+|$)")


class Paragraph(NamedTuple):
    text: str
    is_item: bool = False
    is_numbered: bool = False
    is_heading: bool = False


def prose_lines(text: str) -> Iterator[str]:
    """The lines outside code fences. A blank line stands for each fenced block."""
    fence = ""
    for line in text.splitlines():
        before, fence = fence, fence_after(line, fence)
        if not before:
            yield "" if fence else line


def _is_output(line: str) -> bool:
    """Whether the line is quoted, or looks like code or a program's output."""
    return bool(_NOT_PROSE.match(line))


def paragraphs(text: str) -> Iterator[Paragraph]:
    """Lines that an editor wrapped are joined. A short line stands alone, as chats leave out full stops."""
    held: list[str] = []
    item: re.Match[str] | None = None
    if "```" in text:
        text = _FENCED_COMMAND.sub(r": `\1`", text)  # A one-line block inside a list item is that step's command.
    for line in (*prose_lines(text), ""):
        words, marker = line.strip(), _ITEM.match(line)
        is_indented = line.startswith(("    ", "\t"))
        if marker and (item or not is_indented):
            words = line[marker.end() :].strip()
        elif (is_indented and not item) or _is_output(line) or words.endswith(_CODE_ENDINGS):
            words = ""
        if held and (marker or not words or not _continues(held[-1], words)):
            yield Paragraph(" ".join(held), item is not None, bool(item and item[1]))
            held = []
        if not held and not line.isspace() and line:
            item = marker
        if line.startswith(("# ", "## ", "### ", "#### ")):
            yield Paragraph(line.strip("# \t"), is_heading=True)
        elif words:
            held.append(words)


def _continues(before: str, line: str) -> bool:
    if before.endswith((".", "!", "?", ":")):
        return False
    return (len(before) >= _WRAPPED_WIDTH and not line[0].isupper()) or bool(_DANGLING.search(before[-12:]))


def without_pasted(text: str) -> str:
    """What is pasted under a line that introduces it is someone else's, or a draft, and no instruction.

    Nothing marks where a paste ends, so the rest of the message goes, unless the paste is fenced or quoted.
    """
    if ":" not in text:
        return text
    lines = text.splitlines()
    prose = set(prose_lines(text))
    for number, line in enumerate(lines):
        if ":" not in line or line not in prose or (end := _lead_in_end(line)) is None:
            continue
        if line[end:]:
            lines[number] = line[:end]
            continue
        first = next((lines[at] for at in range(number + 1, len(lines)) if lines[at].strip()), "")
        if first.startswith("#") or not (first.lstrip().startswith(("```", "~~~")) or _is_output(first)):
            return "\n".join(lines[: number + 1])
    return "\n".join(lines)


def _lead_in_end(line: str) -> int | None:
    for colon in _COLON.finditer(line):
        before = line[max(0, colon.start() - _LONGEST_LEAD_IN) : colon.start()]
        if any(_LEAD_IN.search(last.strip("* ")) for last in sentences(before)[-1:]):
            return colon.end()
    return None
