"""Cuts a message into sentences and lists, leaving out code, quoted text and pasted output."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from kb.text.fences import fence_after

MAX_SENTENCE = 500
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
_SENTENCE_END = re.compile(
    r"""`[^`]{1,200}`|["“][^"“”]{1,300}[^"“”.!?]["”]|[.!?](?<![.!?]{2})[.!?]*+["”')*_]{0,3}\s+|[。！？]"""
)
_ABBREVIATION = re.compile(r"\b(?:e\.g|i\.e|vs|cf|approx|incl|Mr|Mrs|Ms|Dr|St|Prof|Lt|Sgt|Capt)$")
_STEP_NUMBER = re.compile(r" \d\. ")
_FENCED_COMMAND = re.compile(r":?\n\n? {2,8}```\w{0,12}\n {2,8}([^\n`]{1,200})\n {2,8}```")
_DANGLING = re.compile(r"(?:,|\b(?:an?|the|to|of|in|on|for|with|and|or|over|because|than|from|use|is|are|be|not))$")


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


def is_output(line: str) -> bool:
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
        elif (is_indented and not item) or is_output(line) or words.endswith(_CODE_ENDINGS):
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


def sentences(paragraph: str) -> list[str]:
    found, start = [], 0
    for mark in _SENTENCE_END.finditer(paragraph):
        last_word = paragraph[max(0, mark.start() - 8) : mark.start()]
        is_step = (
            _STEP_NUMBER.search(paragraph, mark.start() - 2, mark.end() + 3)
            and ": 1." in paragraph[start : start + MAX_SENTENCE]
        )
        if mark[0][0] not in '`"“' and not is_step and not _ABBREVIATION.search(last_word):
            found.append(paragraph[start : mark.end()].strip())
            start = mark.end()
    return [*found, paragraph[start:]] if start < len(paragraph) else found
