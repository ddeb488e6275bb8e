"""Cuts a long rule into pieces that can be given separately."""

import re
import textwrap
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from kb.sources.cutting import wording
from kb.sources.cutting.markup import read_lines
from kb.sources.cutting.outline import (
    MARKER,
    MAX_LABEL,
    MAX_LABEL_WORDS,
    ends_in_colon,
    is_label,
    label_text,
    shortened,
)
from kb.sources.cutting.tags import SAMPLE, tag_blocks
from kb.text.fences import fence_after
from kb.text.markdown_blocks import CODE, LISTS, Block, blocks_of
from kb.text.sentences import sentences

LONG = 600
"""Characters. A paragraph is cut only at twice that, since its sentences qualify one another."""
SMALL = 300
"""Neighbouring items, rows and commands share a piece up to this length."""
MAX_CODE_LINES = 6
MAX_DEPTH = 4
OMISSION = "…"

_COMMANDS = re.compile(r"\s*+[`~]{3,}+ ?(?:(?:ba|z)?sh|shell|console|powershell)\b|\s*+[`~]{3,}+\n\s*+\$ ")
_PLAIN_TEXT = re.compile(r"\s*+[`~]{3,}+ ?(?:text|txt|plaintext)?\n")
_BOLD_OPENING = re.compile(r"\*\*[^*]{3,120}\*\*")


class Part(NamedTuple):
    text: str
    line: int


class Piece(NamedTuple):
    leads: tuple[str, ...]
    """The words of the rule that it depends on."""
    text: str
    offset: int
    """Its line within the rule."""


def pieces_of(text: str) -> Iterator[Piece]:
    """None if it is only a long example."""
    blocks = _blocks(text)
    if len(blocks) == 1 and blocks[0].kind == "fence" and _PLAIN_TEXT.match(text):
        yield from _divided(blocks[0], (), 0)
    elif _shown(blocks) != OMISSION:
        yield from _cut(blocks, (), 0)


def _blocks(text: str) -> list[Block]:
    """A sample between tags is one block."""
    lines = text.split("\n")
    page = read_lines(text)
    blocks: list[Block] = []
    start = 0
    for sample in (*(block for block in tag_blocks(page) if block.kind in (SAMPLE, "fence")), None):
        end = page.origins[sample.start] if sample else len(lines)
        for block in blocks_of("\n".join(lines[start:end])):
            for each in (block, *block.items):
                each.start += start
            blocks.append(block)
        if sample:
            blocks.append(Block(SAMPLE, end, sample.end, sample.text))
            start = page.origins[sample.end - 1] + 1
    return blocks


def _cut(blocks: list[Block], leads: tuple[str, ...], offset: int) -> Iterator[Piece]:
    if len(whole := _shown(blocks)) <= LONG:
        yield Piece(leads, whole, offset + blocks[0].start)
        return
    topic = _topic(blocks[0].text) if blocks[0].kind == "paragraph" else ()
    for group in _groups(blocks):
        here = leads if group[0] is blocks[0] else (*leads, *topic)
        place = next((place for place, block in enumerate(group) if _is_divisible(block)), None)
        if place is None or len(_shown(group)) <= LONG:
            yield from _paragraph(_shown(group), here, offset + group[0].start)
            continue
        opening = _shown(group[:place])
        lead = _lead(group[place - 1].text) if place and group[place - 1].kind == "paragraph" else ()
        if opening and (label_text(opening),) != lead:
            yield from _paragraph(opening, here, offset + group[0].start)
        pieces = list(_divided(group[place], (*here, *lead), offset))
        if pieces and group[place + 1 :]:
            pieces[-1] = pieces[-1]._replace(text=f"{pieces[-1].text}\n\n{_shown(group[place + 1 :])}")
        yield from pieces


def _groups(blocks: list[Block]) -> list[list[Block]]:
    """A paragraph with what it introduces and what illustrates it. One block of each at most is divisible."""
    groups = [blocks[:1]]
    has_divisible = _is_divisible(blocks[0])
    for before, block in pairwise(blocks):
        if block.kind == "paragraph":
            goes_on = wording.refers_back(block.text) or (before.kind in CODE and block.text[0].islower())
            is_joined = goes_on or is_label(before.text) or wording.is_example_label(block.text)
        else:
            is_joined = not (has_divisible and _is_divisible(block))
        if not is_joined:
            groups.append([])
        groups[-1].append(block)
        has_divisible = (has_divisible and is_joined) or _is_divisible(block)
    return groups


def _is_divisible(block: Block) -> bool:
    return block.kind in (*LISTS, "table") or (block.kind == "fence" and not _is_example(block))


def _is_example(block: Block) -> bool:
    return block.kind in (*CODE, SAMPLE) and not _COMMANDS.match(block.text)


def _divided(block: Block, leads: tuple[str, ...], offset: int) -> Iterator[Piece]:
    lines = block.text.split("\n")
    first = offset + block.start
    if block.kind == "table":
        head, rule, *rows = (re.sub(r"(?<= ) +|(?<=---)-+", "", line) for line in lines)
        for text, line in _packed(Part(row, number) for number, row in enumerate(rows, first + 2)):
            yield Piece(leads, f"{head}\n{rule}\n{text}", line)
    elif block.kind in LISTS:
        for text, line in _packed(Part(item.text, offset + item.start) for item in block.items):
            yield from _item(text, leads, line)
    else:
        fence = fence_after(lines[0], "")
        end = -1 if lines[-1].strip() == fence else None
        for text, line in _packed(_commands(lines[1:end], first + 1)):
            yield Piece(leads, f"{lines[0]}\n{text}\n{fence}", line)


def _item(text: str, leads: tuple[str, ...], line: int) -> Iterator[Piece]:
    if len(text) <= LONG or len(leads) > MAX_DEPTH:
        yield Piece(leads, textwrap.dedent(text), line)
        return
    first, _, rest = text.partition("\n")
    blocks = _blocks(f"{MARKER.sub('', first, count=1)}\n{textwrap.dedent(rest)}")
    if len(blocks) == 1 and blocks[0].kind in LISTS and len(blocks[0].items) == 1:
        yield Piece(leads, text, line)
        return
    number = "".join(re.findall(r"^\s*+(\d++[.)] )", first))
    for piece in _cut(blocks, leads, line) if blocks else ():
        yield piece._replace(text=number + piece.text) if piece.offset == line else piece


def _commands(lines: list[str], first: int) -> Iterator[Part]:
    """Each with the comments over it and the lines that continue it."""
    start = 0
    for number, line in enumerate(lines, 1):
        following = lines[number] if number < len(lines) else ""
        runs_on = (
            line.lstrip().startswith("#") or line.endswith("\\") or following.startswith(("  ", "\t", "fi", "done"))
        )
        if not (runs_on and following):
            if (text := "\n".join(lines[start:number])).strip():
                yield Part(text, first + start)
            start = number


def _packed(parts: Iterable[Part], between: str = "\n", limit: int = SMALL) -> list[Part]:
    packs: list[Part] = []
    for part in parts:
        if packs and len(packs[-1].text) + len(part.text) <= limit:
            packs[-1] = Part(packs[-1].text + between + part.text, packs[-1].line)
        else:
            packs.append(part)
    return packs


def _paragraph(text: str, leads: tuple[str, ...], line: int) -> Iterator[Piece]:
    if len(text) <= 2 * LONG or "\n\n" in text or "```" in text:
        yield Piece(leads, text, line)
        return
    parts, start, number = [], 0, line
    for sentence in sentences(text):
        end = text.index(sentence, start) + len(sentence)
        number += text.count("\n", start, end - len(sentence))
        parts.append(Part(text[start:end], number))
        start, number = end, number + sentence.count("\n")
    topic = _topic(text)
    for position, pack in enumerate(_packed(parts, "", LONG)):
        yield Piece((*leads, *topic) if position else leads, pack.text.strip(), pack.line)


def _shown(blocks: list[Block]) -> str:
    texts: list[str] = []
    for block in blocks:
        is_long = block.text.count("\n") > MAX_CODE_LINES + 1 or len(block.text) > LONG
        text = OMISSION if is_long and _is_example(block) else block.text
        if text != OMISSION or texts[-1:] != [OMISSION]:
            texts.append(text)
    return "\n\n".join(texts)


def _lead(paragraph: str) -> tuple[str, ...]:
    """What a paragraph says of the list under it."""
    if len(paragraph) <= MAX_LABEL:
        return (label_text(paragraph),)
    if not ends_in_colon(paragraph):
        return _topic(paragraph)
    said = sentences(paragraph)
    count = 2 if len(said[-1].split()) <= MAX_LABEL_WORDS else 1
    topic = _topic(paragraph) if _BOLD_OPENING.match(paragraph) and len(said) > count else ()
    return (*topic, shortened(" ".join(said[-count:])))


def _topic(paragraph: str) -> tuple[str, ...]:
    bold = _BOLD_OPENING.match(paragraph)
    return (shortened(bold[0] if bold else "".join(sentences(paragraph[:LONG])[:1])),)
