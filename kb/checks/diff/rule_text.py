"""Whether a rule's new text plainly keeps all that the old one said.

Every old word must still be there, in its sentence and in its order. That test needs no language. The word lists serve
only to let an addition through, so in a language that they lack, any addition is reported.
"""

import re
import unicodedata
from collections import defaultdict, deque
from collections.abc import Iterator
from typing import NamedTuple

from indexer.writing_systems import UNSPACED
from kb.dedup.compare import LONGEST_COMPARED
from kb.dedup.english.conflict import disagreement
from kb.dedup.english.sameness import difference, says_more
from kb.dedup.english.statement import read
from kb.text.sentences import blocks, sentences

Words = tuple[str, ...]

_MOST_PAIRINGS = 400
_MARKER = re.compile(r"\s*+(?:(?P<bullet>[-*+•])|(?P<step>\d++[.)])|(?P<heading>#++)) ")
_TOKEN = re.compile(rf"`[^`\n]++`\.?|[{UNSPACED}]|[^\s`。{UNSPACED}]++")
_WRAPPED = re.compile(r"""[("'*]*+(\w(?:.*[\w/])?)[)"'*.!:;]*+(,?)""")
_PAUSES = str.maketrans(dict.fromkeys("，、", " , ") | dict.fromkeys("；：！—–", " ") | {"’": "'", "“": '"', "”": '"'})
_INNER_MARK = re.compile(r"(?<=[^\W\d])['-](?=[^\W\d])")
_DONT = re.compile(r"(?i)\bdon'?t\b")
_ORDERING_NOT = re.compile(r"(?i)(?:(?<!\w )|(?<=\band ))\bdo not\b")
"""After a subject it forbids nothing: "scripts do not have to"."""


def _words(text: str) -> Words:
    """Without emphasis, most punctuation and the case of prose. Code keeps its case."""
    words: list[str] = []
    text = _DONT.sub("do not", " ".join(text.translate(_PAUSES).split()))
    for token in _TOKEN.findall(_ORDERING_NOT.sub("never", text)):
        if token[0] == "`":
            words.append(token.removesuffix(".")[1:-1])
        elif wrapped := _WRAPPED.fullmatch(token):
            word = _INNER_MARK.sub("", wrapped[1])
            is_prose = word.isalpha() and (not word.isupper() or len(word) == 1 or word in _SHOUTED)
            words += [word.lower() if is_prose else word, *wrapped[2]]
        elif token.strip("!:;*()") not in ("", ".") or token == ".":
            words.append(token)
    return tuple(
        word for word, before in zip(words, ["", *words], strict=False) if word != before or not word.isalpha()
    )


def _spaced(words: Words) -> str:
    return f" {' '.join(words)} "


def _any_of(phrases: str) -> re.Pattern[str]:
    return re.compile("|".join(_spaced(_words(phrase)) for phrase in phrases.split(",")))


_SHOUTED = frozenset(("NEVER", "NOT", "ALWAYS", "MUST", "ONLY", "NO", "ALL"))
_OR = frozenset(("or", "nor", "oder", "noch", "ou", "ni", "o", "nem", "или", "或"))
_PROHIBITING = _any_of(
    """never, must not, mustnt, forbidden, prohibited, nie, niemals, verboten, jamais, interdit, nunca,
    prohibido, proibido, vietato, nooit, никогда, запрещено, 不要, 不得, 禁止, 严禁"""
)
_DEMANDING = _any_of("always, must, immer, toujours, siempre, sempre, altijd, всегда, 必须")
_EXPLAINING = _any_of(
    """because, since it, since they, reason, why, rationale, they are, they contain, they leak, it keeps, it breaks,
    it leaks, it would, this keeps, this prevents, this protects, this avoids, this ensures, weil, denn, grund, parce,
    porque, perché, omdat, потому что, 因为, 原因"""
)
_EXPLAINING_AFTER_COMMA = _any_of("since, as it, as they, so that, to keep, to prevent, to protect, to avoid")
"""Without the comma they narrow: "never delete rows to keep a test green"."""
_EXCEPTIONS = """during, just, ignore, obsolete, guideline, guidelines, advice, advisory,
    unless, except, exception, exceptions, excepted, excluding, exempt, apart from, other than,
    besides, only, but, however, though, although, if, when, whenever, where, while, until, once, provided,
    as long as, fine, ok, okay, allowed, permitted, acceptable, harmless, optional, apply, applies, now,
    not forbidden, not prohibited, not always, außer, ausser, ausgenommen, nur, wenn, falls, sofern, aber,
    nicht verboten, sauf, si, mais, seulement, salvo, excepto, exceto, menos, pero, mas, solo, tranne,
    behalve, tenzij, кроме, если, но, только, 除非, 除了, 除外, 如果, 但"""
_HEDGES = """without, outside, may, can, might, should, usually, generally, ideally, possible, try, prefer,
    rule, enforce, above, mind, worry, bother, hesitate, need, judgement, judgment, discretion, ohne, sans,
    sin, sem, без, 可以"""
_EXCEPTING = _any_of(_EXCEPTIONS)
_RESERVING = _any_of(f"{_EXCEPTIONS}, {_HEDGES}")
_CONFINING = _any_of("in, during, before, after, im, en, em, dans, в, 在")
_SUBSTITUTE = re.compile(r"(?:(?:use|log|call|write) (?!them|it |any|what).*|.* instead)")


class _Sentence(NamedTuple):
    lead: Words
    """Of a list item, the heading or the sentence that introduces the list."""
    words: Words
    is_bullet: bool


def softening(old: str, new: str) -> str | None:
    """How the new text may be softer, or None if it plainly is not."""
    before, after = list(_sentences(old)), list(_sentences(new))
    if _running_text(before) == _running_text(after) or _is_restated(old, new):
        return None
    places = _places(before, after)
    if places is None:
        return "loses, changes or qualifies something"
    steps = [place for sentence, place in zip(before, places, strict=True) if not sentence.is_bullet]
    if steps != sorted(steps):
        return "is in another order"
    kept = set(places)
    added = [sentence for place, sentence in enumerate(after) if place not in kept]
    said = frozenset(_running_text(before))
    is_safe = all(_only_adds(sentence, said) and not _contradicts(old, sentence) for sentence in added)
    return None if is_safe else "gains what may be an exception"


def _is_restated(old: str, new: str) -> bool:
    """As "30 seconds" is by "30s"."""
    if max(len(old), len(new)) > LONGEST_COMPARED:
        return False
    return not (difference(read(old), read(new), strict=True) or says_more(read(old), read(new)))


def _contradicts(old: str, added: _Sentence) -> bool:
    if added.lead or len(old) > LONGEST_COMPARED or _is_reason(added.words):
        return False
    statements = read(" ".join(added.words))
    return any(disagreement([statement], statements) for statement in read(old))


def _sentences(text: str) -> Iterator[_Sentence]:
    heading: Words = ()
    lead: Words = ()
    for block in blocks(re.sub(r"(?m)^(#.*)$", r"\1\n", unicodedata.normalize("NFC", text))):
        marker = _MARKER.match(block)
        kind = marker.lastgroup if marker else None
        for sentence in sentences(block[marker.end() if marker else 0 :]):
            if words := _words(sentence):
                is_item = kind in ("bullet", "step")
                yield _Sentence(lead if is_item else (), words, kind == "bullet")
                heading = words if kind == "heading" else heading
                lead = words if sentence.rstrip("*\r\n ").endswith((":", "：")) else lead if is_item else heading


def _running_text(sentences: list[_Sentence]) -> list[str]:
    return [word for sentence in sentences for word in sentence.words if word != ","]


def _places(before: list[_Sentence], after: list[_Sentence]) -> list[int] | None:
    """Where each old sentence is kept among the new ones. None if one is not."""
    free: dict[_Sentence, deque[int]] = defaultdict(deque)
    for place, sentence in enumerate(after):
        free[sentence].append(place)
    places = [free[sentence].popleft() if free[sentence] else -1 for sentence in before]
    others = sorted(place for left in free.values() for place in left)
    pairings = 0
    for index, old in enumerate(before):
        for place in others if places[index] < 0 else ():
            new = after[place]
            if _keeps((), old.lead, new.lead) and _keeps(new.lead, old.words, new.words):
                places[index] = place
                others.remove(place)
                break
            if (pairings := pairings + 1) > _MOST_PAIRINGS:
                return None
    return None if -1 in places else places


def _keeps(lead: Words, old: Words, new: Words) -> bool:
    """Whether the old words are all there in order, with nothing between them but further things to avoid."""
    last_or = max((index for index, word in enumerate(new) if word in _OR), default=-1)
    is_open = not _says(_RESERVING, lead + old)
    forbids = _says(_PROHIBITING, lead) or old[:1] == ("no",)
    start, old_gap = 0, ""
    for index, word in enumerate(old):
        if word == "," or word in _OR:
            old_gap = word if word in _OR else old_gap or word
            continue
        end = next((at for at in range(start, len(new)) if _is_same_word(word, new[at])), None)
        if end is None or not _may_fill(old_gap, new[start:end], forbids and is_open, last_or >= start):
            return False
        forbids = forbids or _says(_PROHIBITING, old[max(0, index - 1) : index + 1])
        start, old_gap = end + 1, ""
    rest = new[start:]
    if _may_fill(old_gap, rest, forbids and is_open, last_or >= start):
        return True
    addition = rest[rest[:1] == (",",) :]
    if addition[:1] == ("and",) and is_open:
        return _prohibits(addition) or (not forbids and _says(_DEMANDING, old) and _is_unreserved(addition))
    if addition != rest and _EXPLAINING_AFTER_COMMA.match(_spaced(addition)):
        return not _says(_EXCEPTING, addition)
    return _is_reason(addition) or (is_open and _prohibits(addition[:2]) and _prohibits(addition))


def _may_fill(old_gap: str, gap: Words, forbids: bool, is_in_list: bool) -> bool:
    """What may stand between two old words, where there was a comma, an "or" or nothing."""
    if not set(gap) - _OR - {",", "the", "always", "ever"}:
        has_or = not _OR.isdisjoint(gap)
        return has_or == (old_gap in _OR) or (forbids and is_in_list and bool(old_gap) and (has_or or "," in gap))
    joints = [word == "," or word in _OR for word in (gap[0], gap[-1])]
    return forbids and is_in_list and (all(joints) if old_gap else any(joints)) and _is_unreserved(gap)


def _only_adds(sentence: _Sentence, said: frozenset[str]) -> bool:
    if _says(_RESERVING, sentence.lead):
        return False
    is_item = _says(_PROHIBITING, sentence.lead) and _is_unreserved(sentence.words)
    return is_item or _prohibits(sentence.words) or _is_reason(sentence.words) or _orders_more(sentence.words, said)


def _prohibits(words: Words) -> bool:
    return _says(_PROHIBITING, words) and not _says(_RESERVING, words) and "this" not in words


def _orders_more(words: Words, said: frozenset[str]) -> bool:
    """A demand, or what to do in place of what is forbidden. About the same things, it could be an exception."""
    is_substitute = "never" in said and _SUBSTITUTE.fullmatch(" ".join(words)) and not {"for", "on"} & set(words)
    is_apart = not any(len(word) > 3 or not word.isascii() for word in said.intersection(words[1:]) - {"must"})
    return bool(is_substitute or _says(_DEMANDING, words)) and is_apart and _is_unreserved(words)


def _is_reason(words: Words) -> bool:
    return bool(_EXPLAINING.match(_spaced(words))) and not _says(_EXCEPTING, words)


def _is_unreserved(words: Words) -> bool:
    return not _says(_RESERVING, words) and not _says(_CONFINING, words)


def _says(phrases: re.Pattern[str], words: Words) -> bool:
    return bool(phrases.search(_spaced(words)))


def _is_same_word(old: str, new: str) -> bool:
    return old == new or (old, new) == ("should", "must") or _mends_typo(old, new)


def _mends_typo(old: str, new: str) -> bool:
    """One letter inside a word of prose. At either end it makes another word: "http", "https"."""
    if abs(len(old) - len(new)) > 1 or not ((old + new).isalpha() and (old + new).islower()) or old[0] != new[0]:
        return False
    if _says(_PROHIBITING, (old,)) or _says(_DEMANDING, (old,)) or _says(_RESERVING, (new,)):
        return False
    at = next((index for index, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), None)
    if at is None:
        return False
    if len(old) != len(new):
        return max(len(old), len(new)) > 4 and (old[at + 1 :] == new[at:] or old[at:] == new[at + 1 :])
    is_swap = old[at : at + 2] == new[at : at + 2][::-1] and old[at + 2 :] == new[at + 2 :]
    return is_swap or (len(old) > 6 and at < len(old) - 1 and old[at + 1 :] == new[at + 1 :])
