"""Removes what kb and the agents' hosts put into a conversation, so that nothing is learnt from its own echo."""

import re

from kb.hosts import HOSTS
from kb.text.own_marks import BEGIN, END

_COMMON_TAGS = "kb-memories|tool_(?:use|call|result|output)|tool-use|function_(?:calls|results)|think|thinking"
_TAGS = "|".join([_COMMON_TAGS, *(tags for host in HOSTS for tags in host.injected_tags)])
_MARKERS = {BEGIN: END} | {opening: closing for host in HOSTS for opening, closing in host.injected_blocks.items()}
_OPENING = re.compile(rf"<({_TAGS})(?:\s[^<>]{{0,1000}})?>|" + "|".join(map(re.escape, _MARKERS)))
_HOST_MESSAGES = tuple(start for host in HOSTS for start in host.own_messages)
_PREAMBLES = [preamble for host in HOSTS for preamble in host.preambles.items()]
_TERMINAL_CODES = re.compile(r"[\x00-\x08\x0e-\x1f\x7f](?:(?<=\x1b)\[[0-9;?]{0,40}[A-Za-z])?")


class BlockFilter:
    """Drops injected blocks, and the colour codes of a terminal, from a text that may arrive in pieces."""

    def __init__(self) -> None:
        self.awaited: str | None = None
        """The mark that ends the block that is open."""

    def keep(self, text: str) -> str:
        text = _TERMINAL_CODES.sub("", text)
        kept: list[str] = []
        position = 0
        while True:
            if self.awaited:
                end = text.find(self.awaited, position)
                if end < 0:
                    return "".join(kept)
                position, self.awaited = end + len(self.awaited), None
            opening = _OPENING.search(text, position)
            if opening is None:
                return "".join(kept) + text[position:]
            start, end = opening.span()
            if text[start - 1 : start] == text[end : end + 1] == "`" or opening[0].endswith("/>"):
                kept.append(text[position:end])  # Only a mention of the tag.
            else:
                kept.append(text[position:start] + "\n")
                self.awaited = f"</{opening[1]}>" if opening[1] else _MARKERS[opening[0]]
            position = end


def own_words(message: str) -> str:
    """What the speaker wrote. A block that is never closed was cut short, so it runs to the message's end."""
    for start, end in _PREAMBLES:
        if message.lstrip().startswith(start):
            message = message.partition(end)[2]
    message = BlockFilter().keep(message).strip()
    return "" if message.startswith(_HOST_MESSAGES) else message
