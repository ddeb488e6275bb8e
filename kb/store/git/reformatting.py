"""Telling a formatter's harmless change to a file from one that changes what the file says."""

import re

from kb.store.format.reader import parse

_DUNDER = re.compile(r"__\w{1,80}__")
_WORD = re.compile(r"[^\W_]+")


def means_the_same(before: bytes, after: bytes) -> bool:
    old, new = parse(before, ""), parse(after, "")
    old_body, new_body = old.fields.pop("content"), new.fields.pop("content")
    return old.fields == new.fields and len(new.problems) <= len(old.problems) and _read(old_body) == _read(new_body)


def has_new_words(before: bytes, after: bytes) -> bool:
    """A formatter brings none. A person who saves the file while a hook runs does."""
    old, new = (set(_WORD.findall(parse(data, "").text)) for data in (before, after))
    return not new <= old


def _read(body: str) -> tuple[list[str], list[str], list[str]]:
    """As Markdown shows it. To Markdown `__init__` is bold, but an agent reads it as a name."""
    from markdown_it import MarkdownIt

    markdown = MarkdownIt("commonmark").enable("table")
    code = [token.content for token in markdown.parse(body) if token.type in ("fence", "code_block")]
    lines = [line.rstrip() for block in code for line in block.splitlines()]
    return markdown.render(body).split(), lines, _DUNDER.findall(body.replace("\\_", "_"))
