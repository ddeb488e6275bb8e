"""Reads a text as statements: what each claims, what it rejects and why, in words that can be compared."""

from itertools import pairwise
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import replace

from kb.curate import vocabulary
from kb.curate.lexicon import Kind, Word, keys, literal, stem, topic
from kb.curate.memo import Memo
from kb.curate.tokenising import END, PAUSE, Paragraph, paragraphs, plain_word, sentences

_MARKERS = dict.fromkeys(vocabulary.REASONS, "reason") | dict.fromkeys(vocabulary.REJECTIONS, "rejected")
_PREFERRING = vocabulary.CHOOSING - {"use", "using"}
"""In "use gRPC over TLS", nothing is turned down."""
_PHRASE_STARTS = frozenset(tuple(phrase.split()[:2]) for phrase in (*_MARKERS, *vocabulary.PHRASES))
_FIRST_WORDS = frozenset(start[0] for start in _PHRASE_STARTS)
_LONE_MARKERS = frozenset(marker for marker in (*_MARKERS, "over", "not") if " " not in marker)
_AUXILIARY = (Kind.FILLER, Kind.FORCE, Kind.NEGATION)
_UNSAID, _FORCE = (Kind.FILLER, Kind.PAUSE), Kind.FORCE
"""Looked up once: an enum's member is slow to fetch, and these are tried on every word."""
_HABITS = frozenset(map(stem, ("use", "store", "name", "format", "indent", "hash", "host")))


class Statement(Struct, frozen=True, gc=False):
    written: list[Word]
    """Every word, as it stands."""
    claim: list[Word]
    rejected: list[Word]
    """What the claim is preferred to, or is meant to avoid."""
    reason: list[Word]
    gist: str
    """Equal for statements that claim and reject the same."""
    subject: frozenset[str]
    """The topic of the claim. Empty for an example of code, since two of those differ without disagreeing."""


def read(text: str) -> list[Statement]:
    """One statement for each sentence or list item."""
    return _texts[text]


def _read_text(text: str) -> list[Statement]:
    return [statement for paragraph in paragraphs(text) for statement in _paragraphs[paragraph]]


def _read_paragraph(paragraph: Paragraph) -> list[Statement]:
    return list(map(_statement, sentences(paragraph)))


_texts = Memo(_read_text, lambda text: 1000 + 20 * len(text), 3)
_paragraphs = Memo(_read_paragraph, lambda chunks: 1000 + 20 * sum(map(len, chunks)), 2)
"""Notes that were made from one template share most of these."""


def _statement(written: list[Word]) -> Statement:
    texts = [word.text.lower() for word in written]
    # Most sentences hold no phrase and no marker, and need not be searched word by word.
    is_plain = _LONE_MARKERS.isdisjoint(texts) and _PHRASE_STARTS.isdisjoint(pairwise(texts))
    written = written if is_plain else _with_phrases(written)
    written = _without_preamble(written[1:] if written[0] is PAUSE else written)
    words = _main_clause_first(written)
    parts = (words, [], []) if is_plain and words is written else _parts(words)
    claim, rejected, reason = [part and _meaningful(_active(part)) for part in parts]
    is_code = Kind.NAME in [word.kind for word in written if "(" in word.text or "\n" in word.text]
    gist = "\0".join([*keys(claim), "|", *keys(rejected)])
    return Statement(written, claim, rejected, reason, gist, frozenset(() if is_code else topic(claim)))


def _phrase_at(words: list[Word], start: int, phrases: dict[str, str]) -> tuple[str, int] | None:
    if words[start].text.lower() not in _FIRST_WORDS:
        return None
    texts = [word.text.lower() for word in words[start : start + 4]]
    for length in range(len(texts), 0, -1):
        if (phrase := " ".join(texts[:length])) in phrases:
            return phrases[phrase], length
    return None


def _with_phrases(words: list[Word]) -> list[Word]:
    joined, position = [], 0
    while position < len(words):
        found = _phrase_at(words, position, vocabulary.PHRASES)
        joined += [plain_word(text, is_first=True) for text in found[0].split()] if found else [words[position]]
        position += found[1] if found else 1
    return joined


def _parts(words: list[Word]) -> tuple[list[Word], ...]:
    """The claim, what it rejects, and its reason."""
    parts: dict[str, list[Word]] = {"claim": [], "rejected": [], "reason": []}
    part, position = "claim", 0
    while position < len(words):
        marker = _marker_at(words, position, parts["claim"]) if part != "reason" and parts["claim"] else None
        if marker and marker[0] != part:
            part, position = marker[0], position + marker[1]
        else:
            parts[part].append(words[position])
            position += 1
    return tuple(parts.values())


def _without_preamble(words: list[Word]) -> list[Word]:
    """ "Important: pin versions" has one, and "Important files are backed up" has none."""
    first = words[0].text.lower()
    if len(words) > 2 and first in vocabulary.HEADINGS and (words[1] is PAUSE or words[1].text == "that"):
        return words[2:]
    if len(words) > 2 and first in vocabulary.PREAMBLES:
        return words[2:] if words[1] is PAUSE else words[1:]
    return words


def _marker_at(words: list[Word], position: int, claim: list[Word]) -> tuple[str, int] | None:
    """The part of the statement that starts here, and how many words announce it."""
    word = words[position]
    if marker := _phrase_at(words, position, _MARKERS):
        # The verb of "to keep builds fast" belongs to the reason.
        return marker[0], 1 if marker[0] == "reason" and word.stem in ("to", "for") else marker[1]
    if word.stem == "over" and any(earlier.text.lower() in _PREFERRING for earlier in claim[:6]):
        return "rejected", 1
    if word.text == "not" and claim[-1] is PAUSE and len(claim) > 2:
        return "rejected", 1
    return None


def _main_clause_first(words: list[Word]) -> list[Word]:
    """ "Before a release, run the tests" says what "Run the tests before a release" says."""
    if words[0].text.lower() in vocabulary.OPENERS and words.count(PAUSE) == 1:
        pause = words.index(PAUSE)
        return words[pause + 1 :] + words[:pause]
    return words


def _active(words: list[Word]) -> list[Word]:
    """ "Tokens must never be logged" says what "Never log tokens" says."""
    if not any(map(attrgetter("is_past"), words)):
        return words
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
    for word, following in pairwise([*words, END]):
        if word.text == "a" and (following.kind in (Kind.PAUSE, Kind.PREPOSITION) or following.stem in ("and", "or")):
            kept.append(replace(word, kind=Kind.NAME))  # A label: no noun follows.
        elif word.kind in _UNSAID:
            lead += (word.stem,)
            continue
        elif word.text.lower() == "avoid":
            kept += [literal(word.text, Kind.NEGATION, "not"), literal("", Kind.PLAIN, "use")]
        elif not (word.key == "use" and kept and not kept[-1].text):
            kept.append(replace(word, lead=lead) if lead else word)
        lead = (*lead, word.stem) if word.kind is _FORCE else ()
    return kept
