"""The other shapes in which English can put a claim without changing it."""

from collections.abc import Iterator

from msgspec.structs import replace

from kb.dedup.english import vocabulary
from kb.dedup.english.lexicon import Kind, Word

Words = list[Word]

_LONGEST_REARRANGED = 20
_NOMINAL = (Kind.PLAIN, Kind.NAME, Kind.NUMBER)


def rearrangements(words: Words) -> Iterator[Words]:
    """Each makes one move. Nothing is parsed, so some are nonsense, which no other text will equal."""
    # A move would change the reach of "only", "some" or "not".
    has_reach = any(word.kind in (Kind.LIMIT, Kind.NEGATION) and word.key != "all" for word in words)
    if 1 < len(words) <= _LONGEST_REARRANGED:
        for move in (_names_exchanged, _day_alone, _simple_past):
            yield from move(words)
        for move in () if has_reach else (_owner_first, _active, _sides_exchanged, _user_first):
            yield from move(words)


def _phrase_end(words: Words, start: int) -> int:
    """Where the nouns that begin at `start` stop."""
    end = start
    while end < len(words) and words[end].kind in _NOMINAL and words[end].key != "and":
        if end > start and words[end].lead:
            break
        end += 1
    return end


def _led(words: Words, *lead: str) -> Words:
    return [replace(words[0], lead=lead), *words[1:]]


def _names_exchanged(words: Words) -> Iterator[Words]:
    """Use Go and Rust: use Rust and Go. Not after "run" and the like, where they may be a sequence."""
    for start in (index + 1 for index, word in enumerate(words) if word.stem in ("use", "between")):
        joint = _phrase_end(words, start)
        left, right = words[start:joint], words[joint + 1 :]
        are_names = all(word.kind in (Kind.NAME, Kind.NUMBER) and not word.lead for word in left + right)
        if left and right and are_names and words[joint].key == "and" and left[0].kind is right[0].kind is Kind.NAME:
            yield [*words[:start], *right, words[joint], *left]


def _day_alone(words: Words) -> Iterator[Words]:
    """We ship on Friday: we ship Friday."""
    if words[-2].text == "on" and words[-1].text.lower() in vocabulary.WEEKDAYS:
        yield [*words[:-2], words[-1]]


def _simple_past(words: Words) -> Iterator[Words]:
    """The team has moved the docs: the team moved the docs."""
    for at in range(1, len(words) - 1):
        helper, verb = words[at - 1 : at + 1]
        if helper.text in ("has", "have") and verb.is_past and not verb.lead and "the" in words[at + 1].lead:
            yield [*words[: at - 1], replace(verb, is_verb=True, lead=helper.lead), *words[at + 1 :]]


def _owner_first(words: Words) -> Iterator[Words]:
    """The size of the pool: the pool's size."""
    for start in (index for index, word in enumerate(words) if "the" in word.lead):
        cut = _phrase_end(words, start)
        end = _phrase_end(words, cut)
        if start < cut < end and words[cut].lead in (("of",), ("of", "the")):
            yield words[:start] + _led(words[cut:end], *words[start].lead) + _led(words[start:cut], "'s") + words[end:]


def _active(words: Words) -> Iterator[Words]:
    """Tokens are checked by the gateway: the gateway checks tokens. Errors are sent to Sentry: we send errors."""
    at = _phrase_end(words, 0)
    at = next((index + 1 for index in range(at) if words[index].key == "was"), at)
    if not 0 < at < len(words) - 1 or not words[at].is_past:
        return
    was = words[at - 1].key == "was"
    if words[at].lead not in ([()] if was else [("is",), ("are",)]):
        return
    verb = replace(words[at], is_verb=True, is_past=was, lead=())
    patient, rest = words[: at - was], words[at + 1 :]
    if rest[0].stem == "by":
        end = _phrase_end(rest, 1)
        yield [*rest[1:end], verb, *patient, *rest[end:]]
    elif rest[0].kind is Kind.PREPOSITION:
        yield [replace(verb, lead=("we",)), *patient, *rest]


def _sides_exchanged(words: Words) -> Iterator[Words]:
    """The default branch is main: main is the default branch."""
    cut = _phrase_end(words, 0)
    is_named = 0 < cut < len(words) == _phrase_end(words, cut) and words[cut].lead == ("is",)
    if is_named and words[0].lead == ("the",):
        yield _led(words[cut:]) + _led(words[:cut], "is", "the")


def _user_first(words: Words) -> Iterator[Words]:
    """Use UTC for all timestamps: all timestamps use UTC."""
    cut = _phrase_end(words, 0)
    if words[0].stem == "use" and [word.text for word in words[cut : cut + 2]] in (["for", "all"], ["in", "all"]):
        yield words[cut + 1 :] + words[:cut]
