"""The blocks of a page of instructions, with the sections that Markdown does not know: tags and `<details>`."""

import re
import textwrap
from collections.abc import Iterator

from kb.text.encoding import unix_lines
from kb.text.fences import without_fences
from kb.text.markdown_blocks import Block, blocks_of

OPENING, CLOSING = "opening_tag", "closing_tag"
"""Kinds of block. The text of an opening tag is its section's title."""
MAX_HEADING = 200
MAX_LABEL = 120
MAX_LABEL_WORDS = 6

_ADDED_BREAK = "\r"
MARKER = re.compile(r"\s*(?:[-*+•·▪–]|\d+[.)])\s*")
_ITEM = re.compile(r"\s*+(?:[-*+•·▪–]|\d+[.)])\s")
_TAG_LINE = re.compile(r"\s*+<(/?)([^\W\d][\w.:-]*+)([^<>]{0,200})(?<!/)>\s*+")
_SUMMARY = re.compile(r"<details\b[^<>]{0,100}>\s*+<summary\b[^<>]{0,100}>(.{0,400}?)</summary>", re.DOTALL)
_HTML_HEADING = re.compile(r"<h([1-6])\b[^<>]{0,200}>(.{1,400}?)</h\1>\s*")
_ANY_TAG = re.compile(r"</?[A-Za-z][^<>]{0,200}>")
_BOLD = re.compile(r"[^\w*<]{0,4}(?:\*\*[^*]+\*\*|__[^_]+__|\*{3}[^*]+\*{3}|\*[^*]+\*|<(b|strong)>[^<]+</\1>)\s?[:：]?")
_NO_SECTION = re.compile(
    r"(?:\w+[_-])?examples?|[A-Z][a-z]+(?:[A-Z]\w*)+|html|head|body|script|style|template|div|span|p|a|pre|code|svg"
    r"|[uo]l|li|table|t[rdh]|thead|tbody|form|button|label|select|nav|main|header|footer|picture|summary"
)


def outline(text: str) -> list[Block]:
    """A block's `start` is its line in the text, from 0."""
    written = _own_lines_for_summaries(unix_lines(text)).split("\n")
    lines = [part for line in written for part in line.split(_ADDED_BREAK)]
    origins = [number for number, line in enumerate(written) for _ in line.split(_ADDED_BREAK)]
    prose = without_fences("\n".join(lines)).split("\n")
    blocks: list[Block] = []
    start = 0
    for number, tag in [*sorted(_section_tags(prose).items()), (len(lines), None)]:
        numbered = list(_set_apart(lines[start:number], prose[start:number]))
        part = "\n".join(line for _, line in numbered)
        for block in blocks_of(textwrap.dedent(part) if start else part):
            for each in (block, *block.items):
                each.start = origins[start + numbered[each.start][0]]
            blocks.append(block)
        blocks += [tag] if tag else []
        start = number + 1
    return blocks


def is_strong_label(line: str) -> bool:
    """A line that is set like a heading: in bold, italics or capitals."""
    if len(line) > MAX_LABEL or "\n" in line or label_text(line).endswith((".", "。")):
        return False
    is_shouted = line.isupper() and line[0].isalpha() and len(line) > 3 and len(line.split()) <= MAX_LABEL_WORDS
    return bool(_BOLD.fullmatch(line.strip())) or (is_shouted and not re.search(r"[=_(`]|: ", line))


def ends_in_colon(text: str) -> bool:
    return text.rstrip("*_ ").endswith((":", "："))


def is_label(line: str) -> bool:
    return is_strong_label(line) or (ends_in_colon(line) and len(line) <= MAX_LABEL and "\n" not in line)


def label_text(line: str) -> str:
    return " ".join(re.sub(r"\*\*|</?(?:b|strong|em|i)>", "", line).split()).strip("*_ >").rstrip(":： ")


def without_structure(text: str) -> str:
    """Without the tags, and the labels at its end, that belong to the page around a rule."""
    lines = [line for line in text.split("\n") if line.strip() and not _TAG_LINE.fullmatch(line)]
    while lines and is_label(lines[-1]):
        lines.pop()
    return "\n".join(lines)


def _own_lines_for_summaries(text: str) -> str:
    """Each `<details>` and its `<summary>` become one tag, with the summary in place of attributes."""

    def as_tag(found: re.Match[str]) -> str:
        title = label_text(re.sub("[<>]", " ", _ANY_TAG.sub("", found[1])))[:190]
        return f"<details {title} >{_ADDED_BREAK}" + "\n" * found[0].count("\n")

    if "<summary" not in text:
        return text
    prose = {found[0] for found in _SUMMARY.finditer(without_fences(text))}
    return _SUMMARY.sub(lambda found: as_tag(found) if found[0] in prose else found[0], text)


def _section_tags(prose: list[str]) -> dict[int, Block]:
    """By line. A tag counts if it is closed, and is not indented under some text, as in a list's item."""
    tags: dict[int, Block] = {}
    waiting: dict[str, list[tuple[int, Block | None]]] = {}
    margin = None
    for number, line in enumerate(prose):
        indent = len(line) - len(line.lstrip())
        if not (tag := _TAG_LINE.fullmatch(line)) or _NO_SECTION.fullmatch(tag[2]):
            margin = indent if line.strip() and (margin is None or indent < margin) else margin
        elif not tag[1]:
            title = tag[3].strip().removeprefix("open") if tag[2] == "details" else f"{tag[2]}{tag[3]}".strip()
            is_section = margin is None or indent <= margin
            opening = Block(OPENING, number, number + 1, title) if is_section else None
            waiting.setdefault(tag[2], []).append((number, opening))
            margin = None if is_section else margin
        elif waiting.get(tag[2]):
            start, opening = waiting[tag[2]].pop()
            if opening:
                tags[start], tags[number], margin = opening, Block(CLOSING, number, number + 1, ""), None
    return tags


def _set_apart(lines: list[str], prose: list[str]) -> Iterator[tuple[int, str]]:
    """To Markdown, a label right below a list's item is the rest of that item, and `<h2>` is no heading."""
    in_list = False
    for number, (line, seen) in enumerate(zip(lines, prose, strict=True)):
        is_item = bool(_ITEM.match(seen))
        if heading := _HTML_HEADING.fullmatch(seen):
            line = f"{'#' * int(heading[1])} {_ANY_TAG.sub('', heading[2])}"
        elif in_list and not is_item and seen[:1].strip() and is_label(seen):
            yield number, ""
            in_list = False
        in_list = is_item or (in_list and bool(seen.strip()))
        yield number, line
