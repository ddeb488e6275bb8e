"""What the tags on a page mean: a section, a sample, or nothing."""

import re
from collections.abc import Iterator

from kb.sources.cutting.markup import Lines
from kb.text.markdown_blocks import Block

OPENING, CLOSING = "opening_tag", "closing_tag"
"""Kinds of block. The text of an opening tag is its section's title."""
SAMPLE, LOG, WRAPPER = "sample", "log", "wrapper"
"""An example or a template; what a tool wrote for itself; a tag that only arranges what it holds."""

TAG_LINE = re.compile(r"\s*+<(/?)([^\W\d][\w.:-]*+)([^<>]{0,300})(?<!/)>\s*+")
_HTML = re.compile(
    r"html|head|body|script|style|div|span|p|a|svg|[uo]l|li|table|t[rdh]|thead|tbody|form|button|label|select|nav"
    r"|main|header|footer|picture|summary"
)
_SAMPLE = re.compile(
    r"(?i:(?:[a-z]+[_-]?)?(?:example|sample|snippet)s?(?:[_-][\w-]+)?|(?:\w+[_-])?template|good|bad|pre|code)"
)
_LOG = "claude-mem-context"
_WRAPPER = re.compile(r"[A-Z]\w*Group|Steps|Tabs|Columns|Cards|CardGrid|Frame|Step|Callout")
_TITLE = re.compile(r"""\b(?:title|label|name|path|body|query|header)=(?:"([^"]+)"|'([^']+)')""")


def tag_blocks(lines: Lines) -> list[Block]:
    """In order. A tag counts if it is closed, and is not indented under some text, as in a list's item."""
    blocks = [Block("fence", span.start, span.stop, "") for span in lines.nested_fences]
    for start, end, name, attributes in _pairs(lines.prose):
        if name == _LOG or _SAMPLE.fullmatch(name):
            blocks.append(Block(LOG if name == _LOG else SAMPLE, start, end + 1, ""))
        elif _WRAPPER.fullmatch(name) and not _TITLE.search(attributes) and "type=" not in attributes:
            blocks += [Block(WRAPPER, number, number + 1, "") for number in (start, end)]
        else:
            blocks += [Block(OPENING, start, start + 1, _title(name, attributes)), Block(CLOSING, end, end + 1, "")]
    outermost: list[Block] = []
    for block in sorted(blocks, key=lambda block: block.start):
        if not outermost or block.start >= outermost[-1].end:
            outermost.append(block)
    for block in outermost:
        if block.kind not in (OPENING, CLOSING):
            block.text = "\n".join(lines.written[block.start : block.end])
    return outermost


def _title(name: str, attributes: str) -> str:
    if name == "details":
        return attributes.strip().removeprefix("open")
    if name[0].isupper() and (title := _TITLE.search(attributes)):
        return title[1] or title[2]
    return f"{name}{attributes}".strip()


def _pairs(prose: list[str]) -> Iterator[tuple[int, int, str, str]]:
    """The lines of an opening tag and of its closing one, its name and its attributes."""
    waiting: dict[str, list[tuple[int, str | None]]] = {}
    margin = None
    for number, line in enumerate(prose):
        indent = len(line) - len(line.lstrip())
        if not (tag := TAG_LINE.fullmatch(line)) or _HTML.fullmatch(tag[2]):
            margin = indent if line.strip() and (margin is None or indent < margin) else margin
        elif not tag[1]:
            is_section = margin is None or indent <= margin
            waiting.setdefault(tag[2], []).append((number, tag[3] if is_section else None))
            margin = None if is_section else margin
        elif waiting.get(tag[2]):
            start, attributes = waiting[tag[2]].pop()
            if attributes is not None:
                yield start, number, tag[2], attributes
                margin = None
