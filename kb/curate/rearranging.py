"""The other orders in which English can put a claim without changing it."""

from collections.abc import Iterator

from msgspec.structs import replace

from kb.curate import vocabulary
from kb.curate.lexicon import Kind, Word

Words = list[Word]

_LONGEST_REARRANGED = 40
_LONGEST_NOUN_PHRASE = 4
_NOMINAL = (Kind.PLAIN, Kind.NAME, Kind.NUMBER)
_PRESENT = frozenset(("is", "are", "be"))


def rearrangements(words: Words) -> Iterator[Words]:
    """Each makes one move. Nothing is parsed, so most are nonsense, which no other text will equal."""
    if not 1 < len(words) <= _LONGEST_REARRANGED:
        return
    for move in (_opening_last, _speaker_first, _owner_first, _pair_exchanged, _particle_first):
        yield from move(words)
    # These change the subject, and with it the reach of "only", "some" or "not".
    if not any(word.kind in (Kind.LIMIT, Kind.NEGATION) and word.key not in ("all", "every") for word in words):
        for move in (_active, _sides_exchanged, _user_first):
            yield from move(words)


def _is_noun_phrase(words: Words) -> bool:
    is_unbroken = all(word.kind in _NOMINAL and word.key != "and" for word in words)
    return bool(words) and is_unbroken and not any(word.lead for word in words[1:])


def _phrases_beside(words: Words, end: int, start: int) -> Iterator[tuple[int, int]]:
    """The outer bounds of each noun phrase that may stop at `end`, with each that may begin at `start`."""
    for first in range(max(0, end - _LONGEST_NOUN_PHRASE), end):
        for last in range(start + 1, min(len(words), start + _LONGEST_NOUN_PHRASE) + 1):
            if _is_noun_phrase(words[first:end]) and _is_noun_phrase(words[start:last]):
                yield first, last


def _led(words: Words, *lead: str) -> Words:
    return [replace(words[0], lead=lead), *words[1:]]


def _opening_last(words: Words) -> Iterator[Words]:
    """On Tuesdays we deploy: we deploy on Tuesdays."""
    if words[0].stem in vocabulary.OPENERS:
        yield from (words[cut:] + words[:cut] for cut in range(2, len(words)) if words[cut].lead)


def _speaker_first(words: Words) -> Iterator[Words]:
    """The logs were lost, the auditor said: the auditor said that the logs were lost."""
    if words[-1].key == "say":
        yield from (words[cut:] + words[:cut] for cut in range(1, len(words) - 1) if "," in words[cut].lead)


def _owner_first(words: Words) -> Iterator[Words]:
    """The size of the pool: the pool's size, the pool size."""
    for cut in (index for index, word in enumerate(words) if "of" in word.lead):
        for first, last in _phrases_beside(words, cut, cut):
            owner, owned = _led(words[cut:last], *words[first].lead), _led(words[first:cut], "'s")
            yield words[:first] + owner + owned + words[last:]


def _pair_exchanged(words: Words) -> Iterator[Words]:
    """Between Mira and Tomas: between Tomas and Mira. Not after "run" and the like, where it may be a sequence."""
    joints = [index for index, word in enumerate(words) if word.key == "and"]
    if len(joints) != 1 or any(word.stem == "respectively" for word in words):
        return
    joint = joints[0]
    for first, last in _phrases_beside(words, joint, joint + 1):
        left, right = words[first:joint], words[joint + 1 : last]
        are_names = not any(word.text.islower() for word in left + right) and right[0].kind is Kind.NAME
        are_colors = last < len(words) and all(word.text.lower() in vocabulary.COLORS for word in left + right)
        if are_colors or (are_names and (not first or words[first - 1].key in ("use", "between"))):
            yield [*words[:first], *_led(right, *left[0].lead), words[joint], *_led(left), *words[last:]]


def _particle_first(words: Words) -> Iterator[Words]:
    """Turn the cache off: turn off the cache."""
    if words[-1].stem in vocabulary.PARTICLES:
        for cut in range(1, len(words) - 1):
            if _is_noun_phrase(words[cut:-1]) and words[cut - 1].kind is Kind.PLAIN:
                yield [*words[:cut], words[-1], *words[cut:-1]]


def _active(words: Words) -> Iterator[Words]:
    """Tokens are checked by the gateway: the gateway checks tokens. Errors are sent to Sentry: we send errors."""
    at = next((index for index, word in enumerate(words) if index and _is_participle(word, words[index - 1])), 0)
    if not at or "being" in words[at].lead:
        return
    was = words[at - 1].key == "was"
    verb = replace(words[at], text="", is_past=was, lead=())
    patient, rest = words[: at - was], words[at + 1 :]
    if rest and rest[0].stem == "by":
        for end in range(2, len(rest) + 1):
            if end == len(rest) or rest[end].kind not in _NOMINAL:
                yield [*rest[1:end], verb, *patient, *rest[end:]]
    elif rest and rest[0].kind in (Kind.PREPOSITION, Kind.LIMIT):  # A bare passive is a state: "the bug is fixed".
        yield [replace(verb, lead=("we",)), *patient, *rest]


def _is_participle(word: Word, before: Word) -> bool:
    has_form = word.is_past or word.text in vocabulary.UNCHANGING_VERBS
    return has_form and (before.key == "was" or not _PRESENT.isdisjoint(word.lead))


def _sides_exchanged(words: Words) -> Iterator[Words]:
    """The default branch is main: main is the default branch."""
    for cut in (index for index, word in enumerate(words) if index and word.lead == ("is",)):
        if words[0].lead == ("the",) and _is_noun_phrase(words[:cut]) and _is_noun_phrase(words[cut:]):
            yield _led(words[cut:]) + _led(words[:cut], "is", "the")


def _user_first(words: Words) -> Iterator[Words]:
    """Use UTC for all timestamps: all timestamps use UTC."""
    cuts = [index for index, word in enumerate(words) if word.kind is Kind.PREPOSITION]
    if words[0].key == "use" and len(cuts) == 1 and words[cuts[0]].stem in ("for", "in"):
        yield words[cuts[0] + 1 :] + words[: cuts[0]]
