"""Cuts a text into paragraphs, and those into sentences of words."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import groupby

from msgspec.structs import replace

from indexer.writing_systems import UNSPACED
from kb.dedup.english import vocabulary
from kb.dedup.english.lexicon import KINDS, Kind, Word, english, literal, stem
from kb.dedup.english.quantities import with_quantities
from kb.text.memo import memo

Paragraph = tuple[str, ...]
"""The chunks of a paragraph, a heading or a list item: what stands between spaces, and each piece of code."""

PAUSE = literal(",", Kind.PAUSE)
END = literal(".", Kind.PAUSE)

_CHUNK = re.compile(
    rf"[^\s`。{UNSPACED}]++|[。{UNSPACED}]|\n(?=[ \t]{{0,3}}(?:\n|[-*+#]++ |\d+[.)] ))"
    r"|```.*?(?:```|\Z)|`[^`\n]{1,500}`[.,;:]?|^(?: {4}|\t)[^\n]*+|(?<=\S) {3,}+(?=\S)"
    rf"|(?<=[{UNSPACED}]) (?=[{UNSPACED}])",
    re.DOTALL | re.MULTILINE,
)
_BARE_WORD = re.compile("(?![Cc]annot)[A-Za-z][a-z]*")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_PUNCTUATED = re.compile(
    r"""(["'(]*(?:\*\*(?=\w))?)((?:.*[^*"'),.;:!?])?+.*?)((?:(?<=[\w.])\*\*)?["'),.;:!?]{0,6})""", re.DOTALL
)
_PLAIN = re.compile(r"[^\W\d_]+(?:[-'][^\W\d_]+)*'?")
_QUANTITY = re.compile(r"(-?\d[\d.,:]{0,20})-?(%|°[CF]|[ap]\.m|[A-Za-zµ]{1,12})")
_DURATION = re.compile(r"(?:\d{1,3}[dhms]){2,4}")
_NUMBER = re.compile(r"([$€£]?)([-+~]?v?\d[\d.,:]*)")
_THOUSANDS = re.compile(r"[-+~]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?")
_CONTRACTION = re.compile(r"(?i)(\w+?)(n't|'s|'re|'m|'ve|'ll|')")
_HYPHEN = re.compile(r"(?i)(?<!^non)(?<!^pre)(?<!^re)(?<!^un)-")
_DOTTED = re.compile(r"(?:[A-Z]\.){1,3}[A-Z]|[ap]\.m|e\.g|i\.e")
_SPELLED_OUT = {
    "'": ["'s"],
    "'s": ["'s"],
    "'re": ["are"],
    "n't": ["not"],
    "'ve": ["have"],
    "'ll": ["will"],
    "'m": ["am"],
}
_CLIPPED = {"ca": "can", "wo": "will", "sha": "shall"}
_TYPOGRAPHY = str.maketrans("‘’“”，：；！？（）、", "''\"\",:;!?(),")
_DECORATION = frozenset({"-", "–", "—", "#", "##", "###", "•"})


def paragraphs(text: str) -> Iterator[Paragraph]:
    text = text if text.isascii() else unicodedata.normalize("NFC", text).translate(_TYPOGRAPHY)
    return (tuple(run) for is_break, run in groupby(_CHUNK.findall(text.strip()), "\n".__eq__) if not is_break)


def sentences(paragraph: Paragraph) -> list[list[Word]]:
    found: list[list[Word]] = [[]]
    for chunk in paragraph:
        found[-1] += _words(chunk, not found[-1])
        if found[-1] and found[-1][-1] is END:
            found[-1].pop()
            found.append([])
    return [with_quantities(words) for words in found if any(word is not PAUSE for word in words)]


def _words_of(chunk: str, is_first: bool) -> list[Word]:
    if _BARE_WORD.fullmatch(chunk):
        return [plain_word(chunk, is_first)]
    if chunk == " ":  # Where spaces are rare, each one means something.
        return [literal(chunk, Kind.PAUSE)]
    if chunk[0] not in "` \t":
        return [END] if chunk == "。" else list(_prose_words(chunk, is_first))
    if chunk[0] != "`" or chunk.startswith("``"):
        return [literal(chunk, Kind.NAME, chunk.rstrip())]
    code, _, after = chunk[1:].rpartition("`")
    return [literal(code, Kind.NUMBER if code.isdigit() else Kind.NAME), *_punctuation(after)]


_words = memo(_words_of, lambda chunk, _: 400 + 4 * len(chunk), 3)


def _prose_words(chunk: str, is_first: bool) -> Iterator[Word]:
    parts = _PUNCTUATED.fullmatch(chunk)
    before, core, after = parts.groups() if parts else ("", chunk, "")
    if not core or core.endswith("/"):  # The stops of `git add .` and `./...` are no punctuation.
        before, core, after = ("", "", chunk) if chunk in (",", '"', "(", ")", ":") else ("", chunk, "")
    closing = max(0, min(core.count("(") - core.count(")"), len(after) - len(after.lstrip(")"))))
    core, after = core + after[:closing], after[closing:]  # The brackets of a call belong to it.
    if _DOTTED.fullmatch(core) or (core in vocabulary.DOTTED and after.startswith(".")):
        core, after = core.replace(".", ""), after.removeprefix(".")  # Its stop ends no sentence.
    if before:
        yield literal(before, Kind.PAUSE)
    if core in _DECORATION and (is_first or core != "#"):
        yield PAUSE if is_first or core != "-" else literal(core, Kind.NAME)
    elif is_first and core.lower() in ("no", "yes") and after:
        yield literal(core, Kind.PLAIN, core.lower() + ",")  # An answer, which denies nothing that follows.
    elif core.isalpha() and before[-1:] in ('"', "'") and before[-1] in after:
        yield literal(core, Kind.NAME, core.lower())  # A word in quotes is meant to the letter.
    elif core:
        yield from _core_words(core, is_first)
    yield from _punctuation(after)


def _core_words(core: str, is_first: bool) -> Iterator[Word]:
    if core.lower() in vocabulary.NUMBERS:
        yield plain_word(core, is_first)
    elif _PLAIN.fullmatch(core):
        for index, text in enumerate(_split_plain(core)):
            word = plain_word(text, is_first and not index)
            yield replace(word, opens=False) if "-" in core else word  # Content-Type keeps its capital anywhere.
    elif _QUANTITY.fullmatch(core) or _DURATION.fullmatch(core):
        for amount, unit in _QUANTITY.findall(core):
            yield from (_number(amount), plain_word(unit.replace(".", ""), is_first=False))
    elif number := _NUMBER.fullmatch(core):
        yield _number(number[2])
        if number[1]:
            yield literal(number[1], Kind.NAME)
    else:
        yield literal(core, Kind.NAME)


def _number(text: str) -> Word:
    return literal(text, Kind.NUMBER, text.replace(",", "") if _THOUSANDS.fullmatch(text) else text)


def _punctuation(marks: str) -> Iterator[Word]:
    """Only a last full stop is dropped: `save!` is not `save`."""
    if unusual := marks[:-1] if marks.endswith((".", ",", ";", ":")) else marks:
        yield literal(unusual, Kind.LIMIT if "?" in unusual else Kind.PAUSE)
    if any(mark in marks for mark in ".!?"):
        yield END
    elif marks != unusual:
        yield PAUSE if marks[-1] == "," else literal(marks[-1], Kind.PAUSE)


def _split_plain(core: str) -> Iterator[str]:
    for part in _HYPHEN.split(core):
        if part.lower() == "cannot":
            yield from (part[:3], "not")
        elif short := _CONTRACTION.fullmatch(part):
            yield _CLIPPED.get(short[1].lower(), short[1]) if short[2].lower() == "n't" else short[1]
            yield from _SPELLED_OUT.get(short[2].lower(), [short[2]])
        else:
            yield part


def plain_word(text: str, is_first: bool) -> Word:
    lower = text.lower()
    if lower in vocabulary.NUMBERS and (is_first or text == lower):
        return literal(text, Kind.NUMBER, vocabulary.NUMBERS[lower])
    kind = KINDS.get(lower)
    is_acronym = text.isupper() and (len(text) > 1 or not is_first) and text != "I"
    if kind and not (is_acronym and kind is Kind.FILLER and len(text) < 3):
        return english(text, lower, kind, is_first)
    if is_acronym or (not text[1:].islower() and len(text) > 1) or _UNSPACED.match(text):
        return english(text, lower[:-1] if re.fullmatch("[A-Z]{2,}s", text) else lower, Kind.NAME, opens=False)
    is_name = text[0].isupper() and not is_first and text != "I"
    return english(text, stem(lower.replace("-", "")), Kind.NAME if is_name else Kind.PLAIN, is_first)
