"""The top-level blocks of a Markdown text, each with its lines exactly as they were written."""

import re
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING

from kb.text.encoding import unix_lines

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

LISTS = ("bullet_list", "ordered_list")
CODE = ("fence", "code_block")
_TYPED_BULLET = re.compile(r"^( *)[•·▪–](?=[ \t])", re.MULTILINE)


@dataclass
class Block:
    kind: str
    """The parser's name for it: `heading`, `paragraph`, `bullet_list`, `ordered_list`, `fence`, `table`..."""
    start: int
    end: int
    text: str
    level: int = 0
    """A heading's depth. Its `text` is the title alone."""
    items: list["Block"] = field(default_factory=list)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Link definitions would vanish from the tokens, so they are read as paragraphs.
    return MarkdownIt("commonmark").enable("table").disable(["reference", "inline", "text_join"])


def blocks_of(text: str) -> list[Block]:
    text = unix_lines(text)
    lines = text.split("\n")
    tokens = _parser().parse(_TYPED_BULLET.sub(r"\1-", text.replace("\xa0", " ")))
    blocks: list[Block] = []
    for position, token in enumerate(tokens):
        if token.map is None or token.level > (token.type == "list_item_open"):
            continue
        start, end = token.map
        block = Block(token.type.removesuffix("_open"), start, end, "\n".join(lines[start:end]).rstrip())
        if block.kind == "heading":
            block.level, block.text = int(token.tag[1]), tokens[position + 1].content
        (blocks[-1].items if token.level else blocks).append(block)
    return blocks
