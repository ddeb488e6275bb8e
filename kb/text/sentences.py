"""Where a text's sentences end."""

import re

_BLOCK_START = re.compile(r"\n(?=[ \t]*+(?:\r?\n|[-*+•#]++ |\d++[.)] ))")
_QUOTED_OR_STOP = re.compile(
    r"""`[^`]{1,200}`|["“][^"“”]{1,300}[^"“”.!?]["”]|[.!?](?<![.!?]{2})[.!?]*+["”')*_]{0,3}\s+|[。！？]"""
)
_AFTER_STOP = re.compile(r"(?<=[.!?])\s+|(?<=。)(?=.)")
_ABBREVIATION = re.compile(r"\b(?:e\.g|i\.e|vs|cf|approx|incl|Mr|Mrs|Ms|Dr|St|Prof|Lt|Sgt|Capt)$")
_STEP_NUMBER = re.compile(r" \d\. ")
_LONGEST_LEAD_TO_STEPS = 500


def blocks(text: str) -> list[str]:
    """The text, cut before each blank line, list item and heading."""
    return _BLOCK_START.split(text)


def sentences(text: str, *, at_every_stop: bool = False) -> list[str]:
    """Each with its stop. None ends in code or a quotation, or after an abbreviation or a number in "so: 1. a 2. b".

    `at_every_stop` goes by the stops alone, and so keeps a label with its list, and lines of code together.
    """
    if at_every_stop:
        return _AFTER_STOP.split(text.strip())
    found = []
    for block in blocks(text):
        start = 0
        for mark in _QUOTED_OR_STOP.finditer(block):
            if mark[0][0] in '`"“' or _ABBREVIATION.search(block, mark.start() - 8, mark.start()):
                continue
            is_number = _STEP_NUMBER.search(block, mark.start() - 2, mark.end() + 3)
            if not (is_number and ": 1." in block[start : start + _LONGEST_LEAD_TO_STEPS]):
                found.append(block[start : mark.end()])
                start = mark.end()
        found.append(block[start:])
    return list(filter(None, map(str.strip, found)))
