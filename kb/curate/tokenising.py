"""Cuts a text into paragraphs, and those into sentences of words."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import groupby

from indexer.writing_systems import UNSPACED
from kb.curate import vocabulary
from kb.curate.lexicon import KINDS, Kind, Word, english, literal, stem
from kb.curate.memo import Memo

Paragraph = tuple[str, ...]
"""The chunks of a paragraph, a heading or a list item: what stands between spaces, and each piece of code."""

PAUSE = literal(",", Kind.PAUSE)
END = literal(".", Kind.PAUSE)

_CHUNK = re.compile(
    rf"[^\s`。{UNSPACED}]++|[。{UNSPACED}]|\n(?=[ \t]{{0,3}}(?:\n|[-*+#]++ |\d+[.)] ))"
    r"|```.*?(?:```|\Z)|`[^`\n]{1,500}`|^(?: {4}|\t)[^\n]*+|(?<=\S) {3,}+(?=\S)",
    re.DOTALL | re.MULTILINE,
)
_BARE_WORD = re.compile("(?![Cc]annot)[A-Za-z][a-z]*")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_PUNCTUATED = re.compile(
    r"""(["'(]*(?:\*\*(?=\w))?)((?:.*[^*"'),.;:!?])?+.*?)((?:(?<=[\w.])\*\*)?["'),.;:!?]{0,6})""", re.DOTALL
)
_PLAIN = re.compile(r"[^\W\d_]+(?:[-'][^\W\d_]+)*'?")
_QUANTITY = re.compile(r"(\d+(?:\.\d+)?)-?(%|[A-Za-z]{1,12})")
_NUMBER = re.compile(r"[-+~$€£]?v?\d[\d.,:]*")
_SIZE_UNIT = re.compile("[KMGTk]i?[Bb](?:ps)?")
_CONTRACTION = re.compile(r"(?i)(\w+?)(n't|'s|'re|'m|'ve|'ll|')")
_DOTTED = re.compile(r"(?:[A-Z]\.){1,3}[A-Z]|[ap]\.m|e\.g|i\.e")
_SPELLED_OUT = {"'s": ["'s"], "'re": ["are"], "n't": ["not"], "'ve": ["have"], "'ll": ["will"], "'m": ["am"]}
_CLIPPED = {"ca": "can", "wo": "will", "sha": "shall"}
_TYPOGRAPHY = str.maketrans("‘’“”，：；！？（）、", "''\"\",:;!?(),")
_DECORATION = frozenset({"-", "–", "—", "#", "##", "###", "•"})


def paragraphs(text: str) -> Iterator[Paragraph]:
    text = text if text.isascii() else unicodedata.normalize("NFC", text).translate(_TYPOGRAPHY)
    return (tuple(run) for is_break, run in groupby(_CHUNK.findall(text.strip()), "\n".__eq__) if not is_break)


def sentences(paragraph: Paragraph) -> list[list[Word]]:
    found: list[list[Word]] = [[]]
    for chunk in paragraph:
        found[-1] += _words[chunk, not found[-1]]
        if found[-1] and found[-1][-1] is END:
            found[-1].pop()
            found.append([])
    return [words for words in found if any(word is not PAUSE for word in words)]


def _words_of(chunk: str, is_first: bool) -> list[Word]:
    if _BARE_WORD.fullmatch(chunk):
        return [plain_word(chunk, is_first)]
    if chunk[0] not in "` \t":
        return [END] if chunk == "。" else list(_prose_words(chunk, is_first))
    code = chunk[1:-1] if chunk[0] == "`" != chunk[1] else chunk
    return [literal(code, Kind.NUMBER if code.isdigit() else Kind.NAME, code.rstrip())]


_words = Memo[tuple[str, bool], list[Word]](lambda key: _words_of(*key), lambda key: 400 + 4 * len(key[0]), 3)


def _prose_words(chunk: str, is_first: bool) -> Iterator[Word]:
    parts = _PUNCTUATED.fullmatch(chunk)
    core, after = (parts[2], parts[3]) if parts else (chunk, "")
    closing = min(core.count("(") - core.count(")"), len(after) - len(after.lstrip(")")))
    core += ")" * closing  # The brackets of a call belong to it.
    if _DOTTED.fullmatch(core) or (core in vocabulary.DOTTED and after.startswith(".")):
        core, after = core.replace(".", ""), after.removeprefix(".")  # Its stop ends no sentence.
    if chunk.startswith("("):
        yield literal("(", Kind.BRACKET)
    if core in _DECORATION and (is_first or core != "#"):
        yield PAUSE if is_first or core != "-" else literal(core, Kind.NAME)
    elif not core and chunk not in (",", '"', "(", ")", "''", ":"):
        yield literal(chunk, Kind.NAME)
    elif is_first and core.lower() in ("no", "yes") and after:
        yield literal(core, Kind.PLAIN, core.lower() + ",")  # An answer, which denies nothing that follows.
    elif core.lower() in vocabulary.NUMBERS:
        yield literal(core, Kind.NUMBER, vocabulary.NUMBERS[core.lower()])
    elif core.isalpha() and chunk[0] in "\"'" and chunk[0] in after:
        yield literal(core, Kind.NAME, core.lower())  # A word in quotes is meant to the letter.
    elif _PLAIN.fullmatch(core):
        for text in [core] if _BARE_WORD.fullmatch(core) else _split_plain(core):
            yield plain_word(text, is_first)
    elif quantity := _QUANTITY.fullmatch(core):
        yield literal(quantity[1], Kind.NUMBER)
        unit = quantity[2]  # The case of a unit matters: 5m, 5M.
        yield plain_word(unit, is_first=False) if len(unit) > 1 or not unit.isupper() else literal(unit, Kind.NAME)
    elif _NUMBER.fullmatch(core):
        yield literal(core, Kind.NUMBER, re.sub(r",(?=\d{3}\b)", "", core))
    elif core:
        yield literal(core, Kind.NAME)
    if not after:
        return
    if "?" in after:
        yield literal("?", Kind.LIMIT)
    if any(mark in after for mark in ".!?"):
        yield END
    elif any(mark in after for mark in ",;:"):
        yield PAUSE


def _split_plain(core: str) -> Iterator[str]:
    for part in re.sub(r"(?i)^(non|re|pre|un)-", r"\1", core).split("-"):
        if part.lower() == "cannot":
            yield from ("can", "not")
        elif short := _CONTRACTION.fullmatch(part):
            yield _CLIPPED.get(short[1].lower(), short[1])
            yield from _SPELLED_OUT.get(short[2].lower(), [])
        else:
            yield part


def plain_word(text: str, is_first: bool) -> Word:
    lower = text.lower()
    if lower in vocabulary.NUMBERS:
        return literal(text, Kind.NUMBER, vocabulary.NUMBERS[lower])
    kind = KINDS.get(lower)
    is_acronym = text.isupper() and (len(text) > 1 or not is_first) and text != "I"
    if kind and not (is_acronym and kind is Kind.FILLER and len(text) < 3):
        return english(text, lower, kind)
    if _SIZE_UNIT.fullmatch(text):
        return literal(text, Kind.NAME, text if "b" in text else lower)
    if is_acronym or (not text[1:].islower() and len(text) > 1) or _UNSPACED.match(text):
        return english(text, lower[:-1] if re.fullmatch("[A-Z]{2,}s", text) else lower, Kind.NAME)
    return english(text, stem(lower), Kind.NAME if text[0].isupper() and not is_first and text != "I" else Kind.PLAIN)
