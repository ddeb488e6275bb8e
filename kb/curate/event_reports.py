"""What may differ between two reports of one event. Detail sharpens a report, where it would narrow a rule.

The fuller report must imply the briefer, and be about the same things. So "a leak" may become "a memory leak", but
"the rows" may not become "the duplicate rows", which are other rows.
"""

from enum import Enum, auto
from itertools import pairwise

from kb.curate import vocabulary
from kb.curate.alignment import Edit
from kb.curate.lexicon import Kind, Word
from kb.curate.statement import Statement

_MOST_DETAIL = 6
_INDEFINITE = frozenset(("a", "an"))
_PARTICULAR = _INDEFINITE | {"the", "he", "she"}


class Report(Enum):
    EVENT = auto()
    """The audit found a leak."""
    SCENE = auto()
    """A rider is crossing the ford."""


def kind_of_report(statement: Statement) -> Report | None:
    """None for whatever may be a rule. That includes the simple present: "Gateway checks tokens"."""
    words = statement.written
    texts = [word.text.lower() for word in words]
    if any(word.kind in (Kind.NEGATION, Kind.FORCE) for word in words) or not vocabulary.GENERAL.isdisjoint(texts):
        return None
    is_new = texts[0] in _INDEFINITE or words[0].kind is Kind.NUMBER
    is_particular = is_new or texts[0] in _PARTICULAR
    for text, following in pairwise([*texts, ""]):
        if text in ("is", "are"):
            return (Report.SCENE if is_new else Report.EVENT) if is_particular and following.endswith("ing") else None
    # After a plural or an article, a past form may be a participle in a rule: "the cached pages", "jobs marked slow".
    for index, (before, word) in enumerate(pairwise(words)):
        if word.is_past and before.kind in (Kind.PLAIN, Kind.NAME) and not before.text.endswith("s"):
            is_told = (is_particular or before.text.istitle()) and not _may_have_a_verb(words[index + 1 :])
            return Report.EVENT if is_told else None
    is_verbless = texts[0] in _INDEFINITE and not _may_have_a_verb(words)
    return Report.SCENE if is_verbless and any(map(_is_action, words, words[1:], words[2:])) else None


def _may_have_a_verb(words: list[Word]) -> bool:
    """After a singular subject, the verb of a rule ends in s: "A request lacking a token fails"."""
    return any(
        (word.text.endswith("s") and word.text != word.stem and before.kind not in (Kind.FILLER, Kind.PREPOSITION))
        or word.key == "have"
        or word.kind is Kind.LIMIT
        for before, word in pairwise(words)
    )


def _is_action(before: Word, word: Word, after: Word) -> bool:
    return before.kind is Kind.PLAIN and word.text.endswith("ing") and after.kind in (Kind.PREPOSITION, Kind.FILLER)


def only_sharpens(reports: set[Report | None], found: list[Edit], old: list[Word], new: list[Word]) -> bool:
    """Whether the edits all add harmless detail, and to the same text."""
    if not any(reports):
        return False
    if is_scene := Report.SCENE in reports:
        found = [edit for edit in found if not _are_both_places(edit)]
    fuller = old if any(edit.old for edit in found) else new
    additions = [edit.old + edit.new for edit in found]
    if (fuller is old and any(edit.new for edit in found)) or sum(map(len, additions)) > _MOST_DETAIL:
        return False
    for edit, added in zip(found, additions, strict=True):
        start = edit.position if fuller is old else edit.new_position
        before, after = fuller[:start], fuller[start + len(added) :]
        is_detail = _describes(before, added, after) or _completes_a_name(before, added, after) or _is_date(added)
        if not (is_detail or (is_scene and _sets_the_scene(added, after))):
            return False
    return True


def _are_both_places(edit: Edit) -> bool:
    return len(edit.old) == len(edit.new) == 1 and {edit.old[0].stem, edit.new[0].stem} <= vocabulary.WHEREABOUTS


def _is_descriptive(word: Word) -> bool:
    """A participle or an adverb may take the report back: "a simulated outage", "a nearly full disk"."""
    is_plain = word.kind is Kind.PLAIN and word.text.isalpha() and word.text.lower() not in vocabulary.UNREAL
    return is_plain and not word.text.endswith(("ed", "ly"))


def _describes(before: list[Word], added: list[Word], after: list[Word]) -> bool:
    """Words between "a", or a count that opens the sentence, and their noun."""
    is_new = not _INDEFINITE.isdisjoint(added[0].lead) or (len(before) == 1 and before[0].kind is Kind.NUMBER)
    has_noun = bool(after) and after[0].kind is Kind.PLAIN and not any(word.lead for word in added[1:] + after[:1])
    return is_new and has_noun and all(map(_is_descriptive, added))


def _sets_the_scene(added: list[Word], after: list[Word]) -> bool:
    """A place, a companion or a posture: "in the rain", "with a lantern", "standing"."""
    is_phrase = len(added) > 1 and added[0].stem in vocabulary.WHEREABOUTS | {"with", "near"} and bool(added[1].lead)
    is_whole = not after or bool(after[0].lead) or after[0].kind is not Kind.PLAIN or after[0].text.endswith("s")
    is_plain = all(_is_descriptive(word) or word.stem in vocabulary.WHEREABOUTS for word in added[1:])
    return (is_phrase or added[0].stem in ("stand", "sit")) and is_whole and is_plain


def _completes_a_name(before: list[Word], added: list[Word], after: list[Word]) -> bool:
    """A title, or a given name after one. Without a title, "Staging Postgres" would pass for a person."""
    is_name = bool(after) and not after[0].lead and all(word.text.istitle() for word in added + after[:1])
    return is_name and any(word.text.lower() in vocabulary.TITLES for word in before[-1:] + added[:1])


def _is_date(added: list[Word]) -> bool:
    day = added[1:] if added[0].stem in ("on", "in") else []
    is_named = [word.text.lower() in vocabulary.CALENDAR for word in day]
    return any(is_named) and all(named or word.kind is Kind.NUMBER for named, word in zip(is_named, day, strict=True))
