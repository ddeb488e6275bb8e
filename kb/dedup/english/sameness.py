"""Whether two texts say the same. Every difference counts unless it is of a kind known to be harmless.

Any word may be a name or a value, so words are compared to the letter, except where the grammar shows what they are.
"""

from operator import attrgetter

from msgspec.structs import replace

from kb.dedup.english import vocabulary
from kb.dedup.english.alignment import Edit, unshared
from kb.dedup.english.lexicon import Kind, Word, american
from kb.dedup.english.rearranging import rearrangements
from kb.dedup.english.statement import Statement

_ADVICE, _ORDER, _DEMAND = range(3)
_PERSONS = {"we": "we", "our": "we", "you": "you"}
_ARTICLES = frozenset(("the", "a", "an"))


def difference(old: list[Statement], new: list[Statement], *, strict: bool) -> str | None:
    """What keeps two texts apart, or None if they say the same. `strict` is for binding rules."""
    if not old or len(old) != len(new):
        return "one says more"
    for one, other in zip(old, new, strict=True):
        if found := _difference(one, other, strict):
            return found
    if says_more(old, new) and says_more(new, old):
        return "each says something that the other does not"
    return None


def says_more(one: list[Statement], other: list[Statement]) -> bool:
    """Of two texts that say the same, whether the first is firmer somewhere, or adds a reason."""
    pairs = zip(one, other, strict=True)
    return any(_firmness(a) > _firmness(b) or bool(a.reason and not b.reason) for a, b in pairs)


def _difference(old: Statement, new: Statement, strict: bool) -> str | None:
    if _is_about_words(old) or _is_about_words(new):
        return _mismatch(old.written, new.written, to_the_letter=True)
    firmness = {_firmness(old), _firmness(new)}
    if _ADVICE in firmness and (_DEMAND in firmness or (strict and _ORDER in firmness)):
        return "one demands what the other advises"
    if old.contrast != new.contrast and _ADVICE in firmness and not strict:
        old, new = _as_preference(old), _as_preference(new)
    if found := _claim_difference(old, new, strict) or _mismatch(old.rejected, new.rejected):
        return found
    if old.contrast != new.contrast or old.endings != new.endings:
        return "they end differently"
    if len({_person(old), _person(new)} - {None}) > 1:
        return '"we" against "you"'
    if strict or (old.reason and new.reason):
        return _mismatch(old.reason, new.reason)
    return None if _only_explains(old) and _only_explains(new) else str(Edit(old.reason, new.reason))


def _is_about_words(statement: Statement) -> bool:
    """Spelling counts in a quotation, and in "write colour, not color"."""
    spellings = {word.key: word.text for word in statement.claim[1:]}
    return any(spellings.get(word.key, word.text) != word.text for word in statement.rejected) or any(
        word.text.lower() in vocabulary.WORDING or (word.kind is Kind.PAUSE and word.text.strip("*,.;:!?()"))
        for word in statement.written
    )


def _firmness(statement: Statement) -> int:
    said = {word.stem for word in statement.claim if word.kind in (Kind.FORCE, Kind.NEGATION)}
    said.update(word.stem for word in statement.claim[:1])
    return (
        _ADVICE if said & {"should", "prefer"} else _DEMAND if said & {"must", "shall", "always", "never"} else _ORDER
    )


def _person(statement: Statement) -> str | None:
    return next((_PERSONS[word.stem] for word in statement.written if word.stem in _PERSONS), None)


def _as_preference(statement: Statement) -> Statement:
    """To use A to reduce B is to prefer A over B. Neither rules B out, so neither says how much of it is too much."""
    if not statement.claim or (statement.claim[0].stem, statement.contrast) not in vocabulary.LEANINGS:
        return statement
    rejected = statement.rejected[1:] if _opens_with_degree(statement.rejected) else statement.rejected
    verb = replace(statement.claim[0], text="prefer", stem="prefer", is_verb=True)
    return replace(statement, claim=[verb, *statement.claim[1:]], rejected=rejected, contrast="over")


def _opens_with_degree(words: list[Word]) -> bool:
    return len(words) > 1 and words[0].text in vocabulary.DEGREE


def _only_explains(statement: Statement) -> bool:
    """A reason may hide a condition. After a denial it is one: "do not skip a test because it is slow"."""
    if not statement.reason:
        return True
    is_denial = any(word.kind in (Kind.NEGATION, Kind.LIMIT) and word.key != "all" for word in statement.claim)
    said = {text for word in statement.reason for text in (word.stem, *word.lead)}
    return not is_denial and "of" not in statement.reason[0].lead and said.isdisjoint(vocabulary.RESERVATIONS)


def _claim_difference(old: Statement, new: Statement, strict: bool) -> str | None:
    one, other = _unforced(old.claim), _unforced(new.claim)
    found = _mismatch(one, other)
    if not found or strict or abs(len(one) - len(other)) > 2:
        return found
    for first, second, statement in ((one, other, new), (other, one, old)):
        for words in rearrangements(first):
            if "we" in words[0].lead and _person(statement) == "we":  # A description is not an order.
                words[0] = replace(words[0], lead=())
            if not _mismatch(words, second):
                return None
    return found


def _unforced(words: list[Word]) -> list[Word]:
    """An order binds with or without "always". Elsewhere the word counts: "delete the tests that always fail"."""
    start = next((index for index, word in enumerate(words) if word.kind is not Kind.FORCE or word.lead), 0)
    if [word.stem for word in words[:1] + words[2:4]] in (["all", "should", "use"], ["all", "must", "use"]):
        return words[:2] + words[3:]
    return words[start:]


def _mismatch(one: list[Word], other: list[Word], to_the_letter: bool = False) -> str | None:
    if len(one) != len(other):
        own = Edit(unshared(one, other), unshared(other, one))
        return str(own) if own.old or own.new else "one says more"
    for index, (a, b) in enumerate(zip(one, other, strict=True)):
        if not (_is_written_alike(a, b) or (not to_the_letter and _is_restated(one, other, index))):
            return str(Edit([a], [b]))
        if index == 1 and "is" in a.lead and one[0].opens and other[0].opens and one[0].text != other[0].text:
            return str(Edit(one[:1], other[:1]))  # "Debug is the default", "debug is the default"
        if _ties(a) != _ties(b):
            return f'they differ just before "{a.text[:40]}"'
    return None


def _is_written_alike(one: Word, other: Word) -> bool:
    """Apart from the ending of a verb, and the capital that opens a sentence."""
    if one.is_verb or other.is_verb:
        return (one.stem, one.is_past, one.text.isupper()) == (other.stem, other.is_past, other.text.isupper())
    capitalised, small = sorted((one, other), key=attrgetter("text"))
    return one.text == other.text or (capitalised.opens and capitalised.text.lower() == small.text)


def _is_restated(one: list[Word], other: list[Word], index: int) -> bool:
    a, b = one[index], other[index]
    if a.kind is b.kind is Kind.NUMBER or a.stem == b.stem == "per":
        return a.key == b.key
    pair = frozenset((a.text.lower(), b.text.lower()))
    if not index and pair <= {"not", "never"}:
        return True
    following = one[index + 1] if index + 1 < len(one) else None
    has_article = not _ARTICLES.isdisjoint(a.lead + b.lead)
    if len(pair) > 1 and any(pair <= group for group in vocabulary.EXCHANGEABLE):
        return following is not None and not (index and has_article)
    if len(pair) == 1 or Kind.NAME in (a.kind, b.kind):
        return False
    # "The config" is a common noun, but in "the config folder" and "edit config" the word may be a name.
    is_noun = has_article and (not following or bool(following.lead) or following.kind is Kind.PREPOSITION)
    is_verb = not has_article and following is not None and following.lead in ([("the",)] if index else [(), ("the",)])
    return (is_noun and pair in vocabulary.SHORT_FORMS) or ((is_noun or is_verb) and len(set(map(american, pair))) == 1)


def _ties(word: Word) -> list[str]:
    """The small words and marks before a word that bear on its meaning."""
    idle = ("the", "do", "does") if word.kind is Kind.NEGATION else ("the",)
    return ["is" if text == ":" else text for text in word.lead if text not in idle]
