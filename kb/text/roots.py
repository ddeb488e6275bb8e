"""Telling that two words are forms of one, in any language and without a stemmer."""

import re

from indexer.writing_systems import UNSPACED

_WORD = re.compile(rf"[{UNSPACED}]|\d+|[^\W\d_{UNSPACED}]+")
_ASCII_WORD = re.compile(r"[a-z]+|[0-9]+")


def first_letters(text: str, count: int) -> set[str]:
    """The start of each word, which inflection leaves alone. Numbers are whole, and a CJK character is a word."""
    words = (_ASCII_WORD if text.isascii() else _WORD).findall(text.lower())
    return {word if word.isdecimal() else word[:count] for word in words}
