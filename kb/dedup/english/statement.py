"""Reads a text as statements: what each claims, what it rejects and why, in words that can be compared."""

from itertools import pairwise, takewhile
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import replace

from kb.dedup.english import vocabulary
from kb.dedup.english.lexicon import Kind, Word, keys, literal, stem, topic
from kb.dedup.english.tokenising import END, PAUSE, Paragraph, paragraphs, plain_word, sentences
from kb.text.memo import memo

_PREAMBLES = dict.fromkeys(vocabulary.PREAMBLES, "")
_REASONS = dict.fromkeys(vocabulary.REASONS, "")
_FIRST_WORDS = frozenset(
    phrase.split()[0] for phrase in (*_PREAMBLES, *_REASONS, *vocabulary.CONTRASTS, *vocabulary.PHRASES)
)
_AUXILIARY = (Kind.FILLER, Kind.FORCE, Kind.NEGATION)
_UNSAID = (Kind.FILLER, Kind.PAUSE)
_HABITS = frozenset(map(stem, ("use", "store", "name", "format", "indent", "hash", "host")))
_JOINING = vocabulary.CONDITIONS | {"and", "or", "that", "which", "who", "before", "after", "then", "because"}


class Statement(Struct, frozen=True, gc=False):
    written: list[Word]
    """Every word, as it stands."""
    claim: list[Word]
    contrast: str
    """How the claim stands to what it rejects: `not`, `over`, `less`, `without`, or empty."""
    rejected: list[Word]
    reason: list[Word]
    endings: list[str]
    """The filler and punctuation that close a part, and so lead up to no word."""
    gist: str
    """Equal for statements that claim and reject the same."""
    subject: frozenset[str]
    """The topic of the claim. Empty for an example of code, since two of those differ without disagreeing."""


def read(text: str) -> list[Statement]:
    """One statement for each sentence or list item."""
    return _texts(text)


def _read_text(text: str) -> list[Statement]:
    return [statement for paragraph in paragraphs(text) for statement in _paragraphs(paragraph)]


def _read_paragraph(paragraph: Paragraph) -> list[Statement]:
    return list(map(_statement, sentences(paragraph)))


_texts = memo(_read_text, lambda text: 1000 + 20 * len(text), 3)
_paragraphs = memo(_read_paragraph, lambda chunks: 1000 + 20 * sum(map(len, chunks)), 2)
"""Notes that were made from one template share most of these."""


def _statement(written: list[Word]) -> Statement:
    written = written[1:] if written[0] is PAUSE else written
    words = _main_clause_first(_with_phrases(_without_preamble(written)))
    words, reason = _cut_at_reason(words)
    words, contrast, rejected = _cut_at_contrast(words)
    parts = [_active(words), rejected, reason]
    endings = [word.text for part in parts for word in takewhile(_is_unsaid, reversed(part)) if word is not PAUSE]
    claim, rejected, reason = map(_meaningful, parts)
    is_code = Kind.NAME in [word.kind for word in written if "(" in word.text or "\n" in word.text]
    gist = "\0".join([*keys(claim), "|", *keys(rejected)])
    subject = frozenset(() if is_code else topic(claim))
    return Statement(written, claim, contrast, rejected, reason, endings, gist, subject)


def _is_unsaid(word: Word) -> bool:
    return word.kind in _UNSAID


def _phrase_at(words: list[Word], start: int, phrases: dict[str, str]) -> tuple[str, int] | None:
    """What the phrase stands for, and its length. With a capital inside a sentence it is a name: "click Sign in"."""
    if words[start].text.lower() not in _FIRST_WORDS:
        return None
    texts = [word.text.lower() if word.opens else word.text for word in words[start : start + 4]]
    for length in range(len(texts), 0, -1):
        if (phrase := " ".join(texts[:length])) in phrases:
            return phrases[phrase], length
    return None


def _with_phrases(words: list[Word]) -> list[Word]:
    joined, position = [], 0
    while position < len(words):
        found = _phrase_at(words, position, vocabulary.PHRASES)
        joined += [plain_word(text, not position) for text in found[0].split()] if found else [words[position]]
        position += found[1] if found else 1
    return joined


def _without_preamble(words: list[Word]) -> list[Word]:
    """ "Important: pin versions" has one, and "Important files are backed up" has none."""
    if len(words) > 2 and words[0].text.lower() in vocabulary.HEADINGS and words[1].text in (",", ":"):
        return words[2:]
    preamble = _phrase_at(words, 0, _PREAMBLES)
    return words[preamble[1] :] or words if preamble else words


def _cut_at_reason(words: list[Word]) -> tuple[list[Word], list[Word]]:
    for position in range(1, len(words) - 1):
        is_time = words[position].text == "since" and any(word.is_past for word in words[position:])
        if _phrase_at(words, position, _REASONS) and not is_time:
            return words[:position], words[position + 1 :]
    return words, []


def _cut_at_contrast(words: list[Word]) -> tuple[list[Word], str, list[Word]]:
    for position, word in enumerate(words[1:], 1):
        if found := _phrase_at(words, position, vocabulary.CONTRASTS):
            return words[:position], found[0], words[position + found[1] :]
        is_preferred = word.text == "over" and any(
            w.text.lower() in vocabulary.PREFERRING for w in words[:position][:6]
        )
        if is_preferred or (word.text == "not" and position > 2 and words[position - 1] is PAUSE):
            return words[:position], word.text, words[position + 1 :]
    return words, "", []


def _main_clause_first(words: list[Word]) -> list[Word]:
    """ "Before a release, run the tests" says what "Run the tests before a release" says."""
    if words[0].text.lower() not in vocabulary.OPENERS or words.count(PAUSE) > 1:
        return words
    speakers = [index for index, word in enumerate(words) if index > 1 and word.text == "we"]
    cut = words.index(PAUSE) if PAUSE in words else speakers[0] if speakers else 0
    main = words[cut + (words[cut] is PAUSE) :]
    # Behind two clauses, it might belong to the second alone.
    is_simple = _JOINING.isdisjoint(word.stem for word in main) and sum(word.is_past for word in main) < 2
    return main + words[:cut] if is_simple else words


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
    if not _JOINING.isdisjoint(stems[:helper]) or any(word.kind is Kind.NEGATION for word in words[:helper]):
        return words
    force = [word for word in words[helper:verb] if word.stem not in ("is", "are", "be")]
    return [*force, replace(words[verb], is_verb=True, is_past=False), *words[:helper], *words[verb + 1 :]]


def _meaningful(words: list[Word]) -> list[Word]:
    """The words of substance, each with what leads up to it."""
    kept: list[Word] = []
    lead: tuple[str, ...] = ()
    has_speaker = False
    for word, following in pairwise([*words, END]):
        opens_clause = not lead and (not kept or kept[-1].stem in ("before", "after", "when", "while"))
        if word.text == "a" and (following.kind in (Kind.PAUSE, Kind.PREPOSITION) or following.stem in ("and", "or")):
            kept.append(replace(word, kind=Kind.NAME, lead=lead))  # A label: no noun follows.
        elif opens_clause and word.stem in (("we", "you") if kept else ("we", "you", "our")):
            has_speaker = bool(kept)
            continue
        elif word.kind in _UNSAID:
            lead += (word.stem if word.opens else word.text,)
            continue
        elif word.text.lower() == "avoid":
            kept += [replace(word, key="not", lead=lead), literal("", Kind.PLAIN, "use")]
        elif not (word.stem in ("use", "using") and kept and not kept[-1].text):
            kept.append(replace(word, lead=lead, is_verb=word.is_verb or has_speaker) if lead or has_speaker else word)
        lead, has_speaker = (), False
    return kept
