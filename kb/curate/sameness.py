"""Whether two texts say the same. Every difference counts unless it is of a kind known to be harmless."""

from itertools import chain

from kb.curate import vocabulary
from kb.curate.alignment import Edit, edits, unshared
from kb.curate.event_reports import kind_of_report, only_sharpens
from kb.curate.lexicon import Kind, Word, keys, stem, without
from kb.curate.rearranging import rearrangements
from kb.curate.statement import Statement

_BINDING = (Kind.NEGATION, Kind.LIMIT, Kind.NUMBER)
_DEGREE = frozenset(map(stem, vocabulary.DEGREE))
_GRAMMAR = vocabulary.PREPOSITIONS | {"was", "have", "use"}
"""The keys that a change of voice or a harmless edit can add."""
_BEFORE_A_VERB = frozenset(("we", "you", "must", "should", "shall", "do", "does"))
_FIRMNESS = {"must": True, "should": False, "prefer": False, "always": True}
"""The first that a text has decides."""
_WE, _YOU = frozenset(("we", "our", "us")), frozenset(("you", "your"))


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
        sum(word.kind is not Kind.FORCE and word.key not in _GRAMMAR and word.stem not in _DEGREE for word in part)
        for part in (statement.claim, statement.rejected, statement.reason)
    ]


def _covers(fuller: list[Statement], briefer: list[Statement]) -> bool:
    pairs = zip(chain(*map(_sizes, fuller)), chain(*map(_sizes, briefer)), strict=True)
    return all(more >= less for more, less in pairs)


def _strict_difference(old: Statement, new: Statement) -> str | None:
    for one, other in ((old.claim, new.claim), (old.rejected, new.rejected), (old.reason, new.reason)):
        one, other = without(Kind.FORCE, one), without(Kind.FORCE, other)
        if list(map(_letter, one)) != list(map(_letter, other)):
            return str(next(iter(edits(one, other)), "a rule is worded differently"))
    return _difference(old, new)


def _letter(word: Word) -> str:
    """For a binding rule, only the ways to say "not" are synonyms."""
    return word.key if word.kind is Kind.NEGATION else word.stem


def _difference(old: Statement, new: Statement) -> str | None:
    return (
        _claim_difference(old, new)
        or _rejection_difference(old.rejected, new.rejected)
        or _reason_difference(old.reason, new.reason)
        or _stance_difference(old, new)
        or _spelling_difference(old, new)
    )


def _claim_difference(old: Statement, new: Statement) -> str | None:
    one, other = without(Kind.FORCE, old.claim), without(Kind.FORCE, new.claim)
    own = Edit(unshared(one, other), unshared(other, one))
    adds = [any(word.key not in _GRAMMAR for word in side) for side in (own.old, own.new)]
    if all(adds) and not _is_one_compound(own):  # Most pairs end here, before anything is aligned.
        return str(own)
    found = _harmful_edits(one, other)
    if not found or _phrases(one) == _phrases(other):
        return _form_difference(one, other)
    if only_sharpens({kind_of_report(old), kind_of_report(new)}, found, one, other):
        return _form_difference(one, other)
    if not any(adds) and (_is_rearranged(one, other) or _is_rearranged(other, one)):
        return None
    return "the same words in another order" if sorted(keys(one)) == sorted(keys(other)) else str(found[0])


def _is_rearranged(one: list[Word], other: list[Word]) -> bool:
    return any(
        keys(words[:1]) == keys(other[:1])
        and ("we" in other[0].lead or "we" not in words[0].lead)  # A description is not an order.
        and not _harmful_edits(words, other)
        and not _form_difference(words, other)
        for words in rearrangements(one)
    )


def _harmful_edits(one: list[Word], other: list[Word]) -> list[Edit]:
    return [edit for edit in edits(one, other) if not _is_harmless(edit, one)]


def _is_harmless(edit: Edit, words: list[Word]) -> bool:
    changed = edit.old + edit.new
    following = words[edit.position + len(edit.old) :]
    if not following or not edit.position:
        return _is_one_compound(edit)
    if len(changed) == 1:  # "has moved", "on Friday"
        is_perfect = changed[0].text in ("has", "have") and following[0].is_past and bool(following[1:])
        is_perfect = is_perfect and (bool(following[1].lead) or following[1].kind is not Kind.PLAIN)
        return is_perfect or (changed[0].text == "on" and following[0].text.lower() in vocabulary.CALENDAR)
    if len(edit.old) == len(edit.new) == 1 and following[0].kind is not Kind.NUMBER:
        return any({word.text.lower() for word in changed} <= group for group in vocabulary.EXCHANGEABLE)
    return _is_one_compound(edit)


def _is_one_compound(edit: Edit) -> bool:
    """As "back end" and "backend" are, or "set up" and "setup"."""
    if not edit.old or not edit.new or edit.old[0].kind is not Kind.PLAIN or edit.new[0].kind is not Kind.PLAIN:
        return False
    return "".join(word.text for word in edit.old).lower() == "".join(word.text for word in edit.new).lower()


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


def _form_difference(one: list[Word], other: list[Word]) -> str | None:
    """What the keys leave out: tense, number, and the filler that is not always filler."""
    partners: dict[str, list[int]] = {}
    for index, word in enumerate(other):
        partners.setdefault(word.key, []).append(index)
    for i, word in enumerate(one):
        if partners.get(word.key):
            j = partners[word.key].pop(0)
            if _is_over(word) != _is_over(other[j]):
                return "one speaks of the past"
            if _is_plural_of(word, other, j) or _is_plural_of(other[j], one, i):
                return str(Edit([word], [other[j]]))
            if _ties(one, i) != _ties(other, j):
                return f'they differ just before "{word.text[:40]}"'
    return None


def _is_over(word: Word) -> bool:
    """ "We used Jenkins" is not "we use Jenkins". A choice once made still stands, and "is used" is the present."""
    is_present = word.key == "use" and not {"is", "are", "be"}.isdisjoint(word.lead)
    return word.is_past and not is_present and word.text.lower() not in vocabulary.CHOOSING


def _is_plural_of(word: Word, words: list[Word], index: int) -> bool:
    """Whether the word is the plural of the one at the index: "restart the workers" is not "restart the worker"."""
    single = words[index]
    text = single.text.lower()
    if word.text.lower() not in (text + "s", text + "es", text[:-1] + "ies"):
        return False
    is_denied = index > 0 and words[index - 1].kind is Kind.NEGATION
    is_verb = word.key == "use" or is_denied or not _BEFORE_A_VERB.isdisjoint(single.lead)
    # "Write a test" and "write tests" give one order, as "never log a token" and "never log tokens" do.
    is_open = words[0].kind is Kind.NEGATION or words[0].key in ("write", "add", "use")
    return not (is_verb or (is_open and index <= 2 and single.lead in (("a",), ("an",))))


def _ties(words: list[Word], index: int) -> tuple[bool, bool, bool]:
    """Tells "owner of the team" from "owner's team", "is being fixed" from "is fixed", and ", which" from "that"."""
    lead = words[index].lead
    is_owner = "of" in lead and index > 0 and words[index - 1].kind in (Kind.PLAIN, Kind.NAME)
    is_relative = "which" in lead or "who" in lead
    is_aside = "," in lead and (is_relative or words[index].stem == "without")
    return is_owner, "being" in lead, is_aside or (is_relative and words[index].kind is Kind.NEGATION)


def _stance_difference(old: Statement, new: Statement) -> str | None:
    """Either text may leave out how firm it is, and whom it is about. Where both say so, they must agree."""
    stems = [{word.stem for word in statement.written} for statement in (old, new)]
    firmness = {next((firm for word, firm in _FIRMNESS.items() if word in said), None) for said in stems}
    if {True, False} <= firmness:
        return "one demands what the other advises"
    persons = [(bool(said & _WE), bool(said & _YOU)) for said in stems]
    return '"we" against "you"' if set(persons) == {(True, False), (False, True)} else None


def _spelling_difference(old: Statement, new: Statement) -> str | None:
    """Spelling counts in an identifier, and in a statement about words: "write colour, not color"."""
    is_about_words = any(
        not set(keys(statement.claim[1:])).isdisjoint(keys(statement.rejected))
        or any(word.text.lower() in vocabulary.WORDING for word in statement.written)
        for statement in (old, new)
    )
    spellings = {word.key: word for word in old.claim[1:] + old.rejected if is_about_words or _is_camel_case(word)}
    for word in {word.key: word for word in new.claim[1:] + new.rejected}.values():
        same = spellings.get(word.key, word)
        if same.text != word.text and (is_about_words or _is_camel_case(word)):
            return str(Edit([same], [word]))
    return None


def _is_camel_case(word: Word) -> bool:
    return word.kind is Kind.NAME and not word.text.isupper() and any(map(str.isupper, word.text[1:]))


def _rejection_difference(old: list[Word], new: list[Word]) -> str | None:
    one, other = ([word for word in words if word.stem not in _DEGREE] for words in (old, new))
    if one and other:
        return next(map(str, _harmful_edits(one, other)), None)
    # In "Use A rather than B in tests", the last two words limit the whole rule.
    narrows = any(word.kind in (*_BINDING, Kind.PREPOSITION) or word.key == "and" for word in one + other)
    return str(Edit(one, other)) if narrows else None


def _reason_difference(old: list[Word], new: list[Word]) -> str | None:
    if old and new:
        return "they give different reasons" if keys(old) != keys(new) else None
    return str(Edit(old, new)) if vocabulary.CONDITIONS.intersection(word.stem for word in old + new) else None
