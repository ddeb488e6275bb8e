"""Reads a text as statements: what each claims, what it rejects and why, in words that can be compared."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace

from kb.curate import vocabulary
from kb.curate.lexicon import KINDS, Kind, Word, english, literal, stem

UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_CHUNK = re.compile(
    rf"(?P<block>```.*?(?:```|\Z)|^(?: {{4}}|\t)[^\n]*+|(?<=\S) {{3,}}+(?=\S))|`(?P<code>[^`\n]{{1,500}})`"
    rf"|(?P<end>[。]|\n(?=[ \t]{{0,3}}(?:\n|[-*+#]++ |\d+[.)] )))|[{UNSPACED}]|[^\s`。{UNSPACED}]++",
    re.DOTALL | re.MULTILINE,
)
_PUNCTUATED = re.compile(r"""(["'(]*(?:\*\*(?=\w))?)(.*?)((?:(?<=[\w.])\*\*)?["'),.;:!?]{0,6})""", re.DOTALL)
_PLAIN = re.compile(r"[^\W\d_]+(?:[-'][^\W\d_]+)*'?")
_QUANTITY = re.compile(r"(\d+(?:\.\d+)?)-?(%|[A-Za-z]{1,12})")
_CONTRACTION = re.compile(r"(?i)(\w+?)(n't|'s|'re|'m|'ve|'ll|')")
_DOTTED = re.compile(r"(?:[A-Z]\.){1,3}[A-Z]|[ap]\.m|e\.g|i\.e")
_SPELLED_OUT = {"'s": ["'s"], "'re": ["are"], "n't": ["not"], "'ve": ["have"], "'ll": ["will"], "'m": ["am"]}
_CLIPPED = {"ca": "can", "wo": "will", "sha": "shall"}
_TYPOGRAPHY = str.maketrans("‘’“”，：；！？（）、", "''\"\",:;!?(),")
_DECORATION = frozenset({"-", "–", "—", "#", "##", "###", "•"})
_MARKERS = dict.fromkeys(vocabulary.REASONS, "reason") | dict.fromkeys(vocabulary.REJECTIONS, "rejected")
_PREFERRING = vocabulary.CHOOSING - {"use", "using"}
"""In "use gRPC over TLS", nothing is turned down."""
_PHRASE_STARTS = frozenset(phrase.split()[0] for phrase in (*_MARKERS, *vocabulary.PHRASES))


class Statement(NamedTuple):
    written: list[Word]
    """Every word, as it stands."""
    claim: list[Word]
    rejected: list[Word]
    """What the claim is preferred to, or is meant to avoid."""
    reason: list[Word]


_AUXILIARY = (Kind.FILLER, Kind.FORCE, Kind.NEGATION)
_HABITS = frozenset(map(stem, ("use", "store", "name", "format", "indent", "hash", "host")))
_PAUSE = literal(",", Kind.PAUSE)
_END = literal(".", Kind.PAUSE)


def key_of(word: str) -> str:
    return _plain_word(word, is_first=False).key


@lru_cache(maxsize=2048)
def read(text: str) -> list[Statement]:
    """One statement for each sentence or list item."""
    sentences: list[list[Word]] = [[]]
    for word in _words(unicodedata.normalize("NFC", text).translate(_TYPOGRAPHY).strip()):
        if word is _END:
            sentences.append([])
        else:
            sentences[-1].append(word)
    return [_statement(_with_phrases(words)) for words in sentences if any(word is not _PAUSE for word in words)]


def _words(text: str) -> Iterator[Word]:
    is_first = True
    for chunk in _CHUNK.finditer(text):
        if code := chunk["block"] or chunk["code"]:
            words = [literal(code, Kind.NUMBER if code.isdigit() else Kind.NAME, code.rstrip())]
        else:
            words = [_END] if chunk["end"] else _remembered_words(chunk[0], is_first)
        yield from words
        is_first = words[-1] is _END if words else is_first


@lru_cache(maxsize=8192)
def _remembered_words(chunk: str, is_first: bool) -> list[Word]:
    return list(_chunk_words(chunk, is_first))


def _chunk_words(chunk: str, is_first: bool) -> Iterator[Word]:
    parts = _PUNCTUATED.fullmatch(chunk)
    core, after = (parts[2], parts[3]) if parts else (chunk, "")
    closing = min(core.count("(") - core.count(")"), len(after) - len(after.lstrip(")")))
    core += ")" * closing  # The brackets of a call belong to it.
    if _DOTTED.fullmatch(core) or (core in vocabulary.DOTTED and after.startswith(".")):
        core, after = core.replace(".", ""), after.removeprefix(".")  # Its stop ends no sentence.
    if chunk.startswith("("):
        yield literal("(", Kind.BRACKET)
    if core in _DECORATION and (is_first or core != "#"):
        yield _PAUSE if is_first or core != "-" else literal(core, Kind.NAME)
    elif not core and chunk not in (",", '"', "(", ")", "''", ":"):
        yield literal(chunk, Kind.NAME)
    elif is_first and core.lower() in ("no", "yes") and after:
        yield literal(core, Kind.PLAIN, core.lower() + ",")  # An answer, which denies nothing that follows.
    elif core.lower() in vocabulary.NUMBERS:
        yield literal(core, Kind.NUMBER, vocabulary.NUMBERS[core.lower()])
    elif core.isalpha() and chunk[0] in "\"'" and chunk[0] in after:
        yield literal(core, Kind.NAME, core.lower())  # A word in quotes is meant to the letter.
    elif _PLAIN.fullmatch(core):
        for text in _split_plain(core):
            yield _plain_word(text, is_first)
    elif quantity := _QUANTITY.fullmatch(core):
        yield literal(quantity[1], Kind.NUMBER)
        unit = quantity[2]  # The case of a unit matters: 5m, 5M.
        yield _plain_word(unit, is_first=False) if len(unit) > 1 or not unit.isupper() else literal(unit, Kind.NAME)
    elif re.fullmatch(r"[-+~$€£]?v?\d[\d.,:]*", core):
        yield literal(core, Kind.NUMBER, re.sub(r",(?=\d{3}\b)", "", core))
    elif core:
        yield literal(core, Kind.NAME)
    if "?" in after:
        yield literal("?", Kind.LIMIT)
    if any(mark in after for mark in ".!?"):
        yield _END
    elif any(mark in after for mark in ",;:"):
        yield _PAUSE


def _split_plain(core: str) -> Iterator[str]:
    for part in re.sub(r"(?i)^(non|re|pre|un)-", r"\1", core).split("-"):
        if part.lower() == "cannot":
            yield from ("can", "not")
        elif short := _CONTRACTION.fullmatch(part):
            yield _CLIPPED.get(short[1].lower(), short[1])
            yield from _SPELLED_OUT.get(short[2].lower(), [])
        else:
            yield part


def _plain_word(text: str, is_first: bool) -> Word:
    lower = text.lower()
    if lower in vocabulary.NUMBERS:
        return literal(text, Kind.NUMBER, vocabulary.NUMBERS[lower])
    kind = KINDS.get(lower)
    is_acronym = text.isupper() and (len(text) > 1 or not is_first) and text != "I"
    if kind and not (is_acronym and kind is Kind.FILLER and len(text) < 3):
        return english(text, lower, kind)
    if re.fullmatch("[KMGTk]i?[Bb](?:ps)?", text):
        return literal(text, Kind.NAME, text if "b" in text else lower)
    if is_acronym or (not text[1:].islower() and len(text) > 1) or re.match(f"[{UNSPACED}]", text):
        return english(text, lower[:-1] if re.fullmatch("[A-Z]{2,}s", text) else lower, Kind.NAME)
    return english(text, stem(lower), Kind.NAME if text[0].isupper() and not is_first and text != "I" else Kind.PLAIN)


def _phrase_at(words: list[Word], start: int, phrases: dict[str, str]) -> tuple[str, int] | None:
    for length in (4, 3, 2, 1) if words[start].text.lower() in _PHRASE_STARTS else ():
        phrase = " ".join(word.text.lower() for word in words[start : start + length])
        if phrase in phrases and start + length <= len(words):
            return phrases[phrase], length
    return None


def _with_phrases(words: list[Word]) -> list[Word]:
    joined, position = [], 0
    while position < len(words):
        found = _phrase_at(words, position, vocabulary.PHRASES)
        joined += [_plain_word(text, is_first=True) for text in found[0].split()] if found else [words[position]]
        position += found[1] if found else 1
    return joined


def _statement(written: list[Word]) -> Statement:
    written = _without_preamble(written[1:] if written[0] is _PAUSE else written)
    words = _main_clause_first(written)
    parts: dict[str, list[Word]] = {"claim": [], "rejected": [], "reason": []}
    part, position = "claim", 0
    while position < len(words):
        marker = _marker_at(words, position, parts["claim"]) if part != "reason" and parts["claim"] else None
        if marker and marker[0] != part:
            part, position = marker[0], position + marker[1]
        else:
            parts[part].append(words[position])
            position += 1
    return Statement(written, *(_meaningful(_active(words)) for words in parts.values()))


def _without_preamble(words: list[Word]) -> list[Word]:
    """ "Important: pin versions" has one, and "Important files are backed up" has none."""
    first = words[0].text.lower()
    if len(words) > 2 and first in vocabulary.HEADINGS and (words[1] is _PAUSE or words[1].text == "that"):
        return words[2:]
    if len(words) > 2 and first in vocabulary.PREAMBLES:
        return words[2:] if words[1] is _PAUSE else words[1:]
    return words


def _marker_at(words: list[Word], position: int, claim: list[Word]) -> tuple[str, int] | None:
    """The part of the statement that starts here, and how many words announce it."""
    word = words[position]
    if marker := _phrase_at(words, position, _MARKERS):
        # The verb of "to keep builds fast" belongs to the reason.
        return marker[0], 1 if marker[0] == "reason" and word.stem in ("to", "for") else marker[1]
    if word.stem == "over" and any(earlier.text.lower() in _PREFERRING for earlier in claim[:6]):
        return "rejected", 1
    if word.text == "not" and claim[-1] is _PAUSE and len(claim) > 2:
        return "rejected", 1
    return None


def _main_clause_first(words: list[Word]) -> list[Word]:
    """ "Before a release, run the tests" says what "Run the tests before a release" says."""
    if words[0].text.lower() in vocabulary.OPENERS and words.count(_PAUSE) == 1:
        pause = words.index(_PAUSE)
        return words[pause + 1 :] + words[:pause]
    return words


def _active(words: list[Word]) -> list[Word]:
    """ "Tokens must never be logged" says what "Never log tokens" says."""
    stems = [word.stem for word in words]
    helper = next((index for index, word in enumerate(words) if word.stem in ("must", "should", "is", "are")), 0)
    verb = next((index for index in range(helper, len(words)) if words[index].kind not in _AUXILIARY), 0)
    if not helper or not verb or not words[verb].is_past or "by" in stems:
        return words
    # Without "must be", a passive is often a state: "the bug is fixed" is not "fix the bug".
    if "be" not in stems[helper:verb] and words[verb].key not in _HABITS:
        return words
    force = [word for word in words[helper:verb] if word.kind is not Kind.FILLER]
    return [*force, replace(words[verb], text=stems[verb], is_past=False), *words[:helper], *words[verb + 1 :]]


def _meaningful(words: list[Word]) -> list[Word]:
    kept: list[Word] = []
    lead: tuple[str, ...] = ()
    for word, following in pairwise([*words, _END]):
        if word.text == "a" and (following.kind in (Kind.PAUSE, Kind.PREPOSITION) or following.stem in ("and", "or")):
            kept.append(replace(word, kind=Kind.NAME))  # A label: no noun follows.
        elif word.text.lower() == "avoid":
            kept += [literal(word.text, Kind.NEGATION, "not"), literal("", Kind.PLAIN, "use")]
        elif word.kind in (Kind.FILLER, Kind.PAUSE):
            lead += (word.stem,)
            continue
        elif not (kept and not kept[-1].text and word.key == "use"):
            kept.append(replace(word, lead=lead) if lead else word)
        lead = (*lead, word.stem) if word.kind is Kind.FORCE else ()
    return kept
