"""Whether two texts say the same. Every difference counts unless it is of a kind known to be harmless."""

from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import chain, pairwise
from typing import NamedTuple

from kb.curate import vocabulary
from kb.curate.statement import Kind, Statement, Word, stem

_LONGEST_ALIGNMENT = 120
_MOST_DETAIL = 6
_BINDING = (Kind.NEGATION, Kind.LIMIT, Kind.NUMBER)
_DEGREE = frozenset(map(stem, vocabulary.DEGREE))


class Edit(NamedTuple):
    old: list[Word]
    new: list[Word]
    position: int
    """Where it starts among the old words."""

    def __str__(self) -> str:
        if self.old and self.new:
            return f"{quote(self.old)} against {quote(self.new)}"
        return f"only one says {quote(self.old or self.new)}"


def quote(words: list[Word]) -> str:
    text = " ".join(" ".join(word.text for word in words).split())
    return f'"{text[:40]}…"' if len(text) > 40 else f'"{text}"'


def keys(words: list[Word]) -> list[str]:
    return [word.key for word in words]


def edits(old: list[Word], new: list[Word]) -> Iterator[Edit]:
    old_keys, new_keys = keys(old), keys(new)
    if old_keys == new_keys:
        return
    if max(len(old), len(new)) > _LONGEST_ALIGNMENT:  # Aligning takes quadratic time.
        yield Edit(old, new, 0)
        return
    for action, i, j, k, m in SequenceMatcher(None, old_keys, new_keys, autojunk=False).get_opcodes():
        if action != "equal":
            yield Edit(old[i:j], new[k:m], i)


def difference(old: list[Statement], new: list[Statement], *, strict: bool) -> str | None:
    """What keeps two texts apart, or None if they say the same. With `strict`, no word of substance may differ."""
    if not old or not new or len(old) != len(new):
        return "one says more"
    for one, other in zip(old, new, strict=True):
        if found := _strict_difference(one, other) if strict else _difference(one, other):
            return found
    if not (_covers(old, new) or _covers(new, old)):
        return "each says something that the other does not"
    return None


def detail(statements: list[Statement]) -> int:
    """How much a text says. Of two that say the same, the one with more is the more precise."""
    return sum(sum(_sizes(statement)) for statement in statements)


def _sizes(statement: Statement) -> list[int]:
    return [
        sum(word.kind not in (Kind.PREPOSITION, Kind.FORCE) and word.stem not in _DEGREE for word in part)
        for part in (statement.claim, statement.rejected, statement.reason)
    ]


def _covers(fuller: list[Statement], briefer: list[Statement]) -> bool:
    pairs = zip(chain(*map(_sizes, fuller)), chain(*map(_sizes, briefer)), strict=True)
    return all(more >= less for more, less in pairs)


def _without_force(words: list[Word]) -> list[Word]:
    return [word for word in words if word.kind is not Kind.FORCE]


def _strict_difference(old: Statement, new: Statement) -> str | None:
    for one, other in ((old.claim, new.claim), (old.rejected, new.rejected), (old.reason, new.reason)):
        one, other = _without_force(one), _without_force(other)
        if list(map(_letter, one)) != list(map(_letter, other)):
            return str(next(edits(one, other), "a rule is worded differently"))
    return _difference(old, new)


def _letter(word: Word) -> str:
    """For a binding rule, only the ways to say "not" are synonyms."""
    return word.key if word.kind is Kind.NEGATION else word.stem


def _difference(old: Statement, new: Statement) -> str | None:
    forces = [{word.stem for word in statement.written} & {"must", "should"} for statement in (old, new)]
    if all(forces) and forces[0] != forces[1]:
        return '"must" against "should"'
    spellings = {word.key: word for word in old.written if _is_camel_case(word)}
    for word in filter(_is_camel_case, new.written):
        if (same := spellings.get(word.key, word)).text != word.text:
            return str(Edit([same], [word], 0))
    return (
        _claim_difference(old, new)
        or _rejection_difference(old.rejected, new.rejected)
        or _reason_difference(old.reason, new.reason)
    )


def _is_camel_case(word: Word) -> bool:
    return word.kind is Kind.NAME and not word.text.isupper() and any(map(str.isupper, word.text[1:]))


def _claim_difference(old: Statement, new: Statement) -> str | None:
    one, other = _without_force(old.claim), _without_force(new.claim)
    found = [edit for edit in edits(one, other) if not _is_harmless(edit, one)]
    if _is_report(old) and _is_report(new) and _only_adds_detail(found):
        return None
    if found and _phrases(one) != _phrases(other):
        return "the same words in another order" if Counter(keys(one)) == Counter(keys(other)) else str(found[0])
    return "one speaks of the past" if _past(one, old) != _past(other, new) else None


def _is_harmless(edit: Edit, words: list[Word]) -> bool:
    old, new = edit.old, edit.new
    if old and new and all(word.kind is Kind.PLAIN for word in old + new):
        return "".join(word.text for word in old).lower() == "".join(word.text for word in new).lower()
    is_placing = len(old) == len(new) == 1 and {old[0].stem, new[0].stem} <= vocabulary.PLACING
    return is_placing and any(word.kind is not Kind.NUMBER for word in words[edit.position + 1 : edit.position + 2])


def _phrases(words: list[Word]) -> dict[str, list[str]] | list[str]:
    """The words under each preposition, since "from A to B" is "to B from A". A plain list where order may matter."""
    phrases: dict[str, list[str]] = {"": []}
    current = phrases[""]
    for word in words:
        if word.kind is Kind.LIMIT or word.key in phrases or word.key == "and":
            return keys(words)
        if word.kind is Kind.PREPOSITION:
            current = phrases[word.key] = []
        else:
            current.append(word.key)
    return phrases


def _past(claim: list[Word], statement: Statement) -> set[str]:
    """Its verbs in the past: "we used Jenkins" is not "we use Jenkins". A choice once made still stands."""
    if any(word.stem in ("is", "are", "be") for word in statement.written):
        claim = [word for word in claim if word.key != "use"]
    return {word.key for word in claim if word.is_past and word.text.lower() not in vocabulary.CHOOSING}


def _is_report(statement: Statement) -> bool:
    """Whether it tells of one particular event. Detail added to a report sharpens it; added to a rule, it narrows."""
    words = statement.written
    texts = [word.text.lower() for word in words]
    if any(word.kind in (Kind.NEGATION, Kind.FORCE) for word in words) or not vocabulary.GENERAL.isdisjoint(texts):
        return False
    is_particular = texts[0] in ("a", "an", "the", "he", "she") or words[0].kind is Kind.NUMBER
    for text, following in pairwise([*texts, ""]):
        if text in ("is", "are"):
            return is_particular and following.endswith("ing")
    # After a plural or an article, a past form may be a participle in a rule: "the cached pages", "jobs marked slow".
    for before, word in pairwise(words):
        if word.is_past:
            is_subject = before.kind in (Kind.PLAIN, Kind.NAME) and not before.text.endswith("s")
            return is_subject and (is_particular or (before.text.istitle() and before is not words[0]))
    return False


def _only_adds_detail(found: list[Edit]) -> bool:
    added = [word for edit in found for word in edit.old + edit.new]
    one_sided = not any(edit.old for edit in found) or not any(edit.new for edit in found)
    is_plain = all(word.kind not in _BINDING and word.text.isalpha() and word.text[1:].islower() for word in added)
    # An adverb may take the report back: "reportedly", "nearly".
    return one_sided and is_plain and not any(word.text.endswith("ly") for word in added) and len(added) <= _MOST_DETAIL


def _rejection_difference(old: list[Word], new: list[Word]) -> str | None:
    one, other = ([word for word in words if word.stem not in _DEGREE] for words in (old, new))
    if one and other:
        return next((str(edit) for edit in edits(one, other) if not _is_harmless(edit, one)), None)
    # In "Use A rather than B in tests", the last two words limit the whole rule.
    narrows = any(word.kind in (*_BINDING, Kind.PREPOSITION) or word.key == "and" for word in one + other)
    return str(Edit(one, other, 0)) if narrows else None


def _reason_difference(old: list[Word], new: list[Word]) -> str | None:
    if old and new:
        return "they give different reasons" if keys(old) != keys(new) else None
    return str(Edit(old, new, 0)) if vocabulary.CONDITIONS.intersection(word.stem for word in old + new) else None
