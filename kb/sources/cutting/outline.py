"""The blocks of a page of instructions, with the sections that Markdown does not know: tags and `<details>`."""

import re
import textwrap
from collections.abc import Iterator

from kb.sources.cutting import samples, wording
from kb.sources.cutting.markup import ANY_TAG, Lines, is_markup, read_lines
from kb.sources.cutting.tags import LOG, SAMPLE, TAG_LINE, WRAPPER, tag_blocks
from kb.text.markdown_blocks import LISTS, Block, blocks_of

BANNER = "banner"
"""A kind of block: a title between rows of signs, or in a comment of code."""
MAX_HEADING = 200
MAX_LABEL = 120
MAX_LABEL_WORDS = 6

MARKER = re.compile(r"\s*(?:[-*+•·▪–]|\d+[.)])\s*")
_ITEM = re.compile(r"\s*+(?:[-*+•·▪–]|\d+[.)])\s")
_HTML_HEADING = re.compile(r"<h([1-6])\b[^<>]{0,200}>(.{1,400}?)</h\1>\s*")
_TAG_START = re.compile(r"\s*+</?\w")
_END_OF_STRING = "`;"
"""Some rule files hold their lists in JavaScript's strings."""
_BANNER = re.compile(r"([=═─━-]{3,}+) ?(\w[^=]{0,100}?) ?\1 *+|// ([A-Z][\w .,+&/-]{0,80}\w) *+")
_BOLD = re.compile(r"[^\w*<]{0,4}(?:\*\*[^*]+\*\*|__[^_]+__|\*{3}[^*]+\*{3}|\*[^*]+\*|<(b|strong)>[^<]+</\1>)\s?[:：]?")


def outline(text: str) -> tuple[list[Block], list[tuple[str, str]]]:
    """The blocks, each with its line in the text as `start`, and what was left out of them, with the reason."""
    lines = read_lines(text)
    leftovers = [("a comment", comment) for comment in lines.comments]
    blocks: list[Block] = []
    start, end = 0, len(lines.written)
    for tag in [*tag_blocks(lines), Block(WRAPPER, end, end, "")]:
        blocks += _blocks_between(lines, range(start, tag.start), leftovers)
        start = tag.end
        if tag.kind not in (WRAPPER, LOG):
            blocks.append(Block(tag.kind, lines.origins[tag.start], tag.end, tag.text))
        elif tag.text:
            leftovers.append(("markup" if tag.kind == WRAPPER else "another tool's log", tag.text))
    kept: list[Block] = []
    for before, block, after in zip([None, *blocks], blocks, [*blocks[1:], None], strict=False):
        is_text = block.kind in (*LISTS, "paragraph", "html_block")
        if is_text and samples.is_contents(block):
            leftovers.append(("a table of contents", block.text))
            if before and before.kind == "paragraph" and is_label(before.text) and kept and kept[-1] is before:
                leftovers.append(("a table of contents", kept.pop().text))
        elif is_text and (_is_all_markup(block) or (samples.is_imports(block) and not _is_introduced(before))):
            leftovers.append(("markup", block.text))
        else:
            block.kind = SAMPLE if samples.is_sample(block, before, after) else block.kind
            kept.append(block)
    return kept, leftovers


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


def shortened(text: str) -> str:
    """As a label."""
    text = label_text(text)
    return text if len(text) <= MAX_HEADING else f"{text[: MAX_HEADING // 2]} … {text[-MAX_HEADING // 2 :]}"


def without_structure(text: str) -> str:
    """Without the markup, and the labels at its end, that belong to the page around a rule."""
    lines = [line for line in read_lines(text).written if line.strip() and not _is_structure(line)]
    while lines and is_label(lines[-1]):
        lines.pop()
    return "\n".join(lines)


def has_structure(text: str) -> bool:
    page = read_lines(text)
    return bool(page.comments) or any(_is_structure(line) or _TAG_START.match(line) for line in page.written)


def _is_structure(line: str) -> bool:
    return bool(TAG_LINE.fullmatch(line) or is_markup(line) or _banner(line) or line == _END_OF_STRING)


def _is_introduced(before: Block | None) -> bool:
    return before is not None and ends_in_colon(before.text)


def _is_all_markup(block: Block) -> bool:
    return all(is_markup(re.sub(r"^[-*+] ", "", line.strip())) for line in block.text.split("\n") if line.strip())


def _blocks_between(lines: Lines, span: range, leftovers: list[tuple[str, str]]) -> list[Block]:
    numbered = list(_set_apart(lines, span, leftovers))
    text = "\n".join(line for _, line in numbered)
    blocks = blocks_of(textwrap.dedent(text) if span.start else text) if text.strip() else []
    for block in blocks:
        for each in (block, *block.items):
            each.start = lines.origins[numbered[each.start][0]]
        if block.kind == "paragraph" and (title := _banner(block.text)):
            block.kind, block.text = BANNER, title
    return blocks


def _banner(line: str) -> str:
    found = _BANNER.fullmatch(line)
    title = found[2] or found[3] if found else ""
    is_title = len(title.split()) <= MAX_LABEL_WORDS and not (wording.is_directive(title) or wording.binds(title))
    return title if is_title and not wording.is_example_label(title) else ""


def _set_apart(lines: Lines, span: range, leftovers: list[tuple[str, str]]) -> Iterator[tuple[int, str]]:
    """To Markdown, a label right below a list's item is the rest of that item, and `<h2>` is no heading."""
    in_list = False
    for number in span:
        line, seen = lines.written[number], lines.prose[number]
        is_item = bool(_ITEM.match(seen))
        if heading := _HTML_HEADING.fullmatch(seen):
            line = f"{'#' * int(heading[1])} {ANY_TAG.sub('', heading[2])}"
        elif (seen[:1].strip() and is_markup(seen)) or (in_list and seen == _END_OF_STRING):
            leftovers.append(("markup", line))
            line = seen = ""
        elif _banner(seen) and not (seen.startswith("//") and number and lines.prose[number - 1].strip()):
            yield from ((number, ""), (number, line))
            line = seen = ""
        elif in_list and not is_item and seen[:1].strip() and is_label(seen):
            yield number, ""
            in_list = False
        in_list = is_item or (in_list and bool(seen.strip()))
        yield number, line
