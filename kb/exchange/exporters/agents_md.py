"""The managed block of AGENTS.md or CLAUDE.md, for agents that have no hooks."""

import re
from collections.abc import Iterable

from kb.errors import InvalidInputError
from kb.exchange.exporters.list_items import is_standing, list_item, shared
from kb.model.memory import Memory
from kb.text.encoding import encoding_of
from kb.text.own_marks import BEGIN, END, managed_lines

MAX_RULE_BYTES = 8000
"""Codex reads 32 KiB of AGENTS.md in all, and most of that belongs to the file's authors."""

INSTRUCTIONS = """\
## Team memory

This project keeps what it has learned in kb. `kb export agents-md` rewrites this block, so do not edit it.

- Before a task, run `kb context "<the task>"` and follow what it prints. Add `--path FILE` for each file you will edit.
- When you learn something that will matter again, run `kb propose "<the learning>" --type <type>`. A person reviews it.
"""
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


def with_block(original: bytes, memories: Iterable[Memory], name: str = "AGENTS.md") -> tuple[bytes, int, int]:
    """The file with its block added or renewed and every other byte kept, and the rules listed and left out."""
    bom, codec = encoding_of(original)
    try:
        text = original[len(bom) :].decode(codec, "surrogateescape" if codec == "utf-8" else "strict")
    except UnicodeError:
        raise InvalidInputError("not valid UTF-16 text; save it as UTF-8") from None
    lines = _LINE.findall(text)
    newline = (lines[0][len(lines[0].rstrip("\r\n")) :] if lines else "") or "\n"
    if span := managed_lines(text):
        last = lines[span.stop - 1]
        before, after = "".join(lines[: span.start]), last[len(last.rstrip("\r\n")) :] + "".join(lines[span.stop :])
    else:
        gap = 0 if not lines else (not text.endswith(("\n", "\r"))) + bool(lines[-1].strip())
        before, after = text + newline * gap, newline
    block, listed, omitted = _block(memories, name, " ".join((before + after).split()))
    text = before + block.replace("\n", newline) + after
    if managed_lines(text) is None:
        raise InvalidInputError("it ends inside a code fence, which would swallow kb's block; close the fence")
    return bom + text.encode(codec, "surrogateescape"), listed, omitted


def _block(memories: Iterable[Memory], name: str, said_elsewhere: str) -> tuple[str, int, int]:
    items, room, omitted = [], MAX_RULE_BYTES, 0
    for memory in filter(is_standing, shared(memories)):
        # An imported rule may begin with the lead-in of its list.
        parts = " ".join(memory.content.split()).split(": ", 1)
        if memory.source_file == name and all(part in said_elsewhere for part in parts):
            continue
        item = list_item(memory, with_paths=True) + "\n"
        if len(item.encode()) <= room:
            items.append(item)
            room -= len(item.encode())
        else:
            omitted += 1
    rules = "\nStanding rules:\n\n" + "".join(items) if items else ""
    more = f"\nNot shown for lack of room: {omitted}. `kb context` finds them.\n" if omitted else ""
    return f"{BEGIN}\n{INSTRUCTIONS}{rules}{more}{END}", len(items), omitted
