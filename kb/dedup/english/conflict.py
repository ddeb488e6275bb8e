"""Whether two texts cannot both hold: they speak of one subject and say different things about it."""

from collections.abc import Iterable
from itertools import pairwise, product

from kb.dedup.english import vocabulary
from kb.dedup.english.alignment import Edit, edits, quote, unshared
from kb.dedup.english.lexicon import Kind, Word, keys, topic, without
from kb.dedup.english.quantities import has_unit, may_be_equal
from kb.dedup.english.statement import Statement
from kb.dedup.english.tokenising import plain_word


def _keys_of(words: Iterable[str]) -> frozenset[str]:
    return frozenset(plain_word(word, is_first=False).key for word in words)


_MOST_STATEMENTS = 6
_OPPOSITES = frozenset(map(_keys_of, vocabulary.OPPOSITES))
_ALTERNATIVES = list(map(_keys_of, vocabulary.ALTERNATIVES))
_UNITS = _keys_of(vocabulary.PERIODS)
_LABELS = _keys_of(vocabulary.LABELS)
_MEANS = _keys_of(vocabulary.MEANS)
_MEASURING = _keys_of(vocabulary.MEASURING)
_MEASURES = _UNITS | _MEASURING
_ATTRIBUTES = _keys_of(vocabulary.ATTRIBUTES)
_COUNTED = _UNITS | {"time"}
_RULING = _keys_of(vocabulary.RULING)
_OPERATORS = frozenset(("<", ">", "<=", ">=", "==", "!="))
_ROOT = 5
_LONGEST_VALUE = 3
_SUBSTANCE = (Kind.PLAIN, Kind.NAME)
_ORDERING = frozenset(("before", "after", "then", "than", "over", "to", "from", "into", "above", "below"))


def disagreement(old: list[Statement], new: list[Statement]) -> str | None:
    """What the two texts disagree on, or None."""
    if len(old) == len(new) == 1:
        return _clash(old[0], new[0])
    old_only, new_only = _own(old, new), _own(new, old)
    # Long documents that differ throughout would pair up on stock lines, such as "Status: accepted".
    if len(old_only) * len(new_only) > _MOST_STATEMENTS**2:
        return None
    if not old_only and not new_only and len(old) == len(new) > 1 and _is_sequence(old):
        is_reordered = any(one.gist != other.gist for one, other in zip(old, new, strict=True))
        return "the same steps in another order" if is_reordered else None
    for one, other in product(old_only, new_only):
        if len(one.subject & other.subject) > 1 and (found := _clash(one, other)):
            return found
    return None


def _own(statements: list[Statement], others: list[Statement]) -> list[Statement]:
    shared = {statement.gist for statement in others}
    return [statement for statement in statements if statement.gist not in shared]


def _is_sequence(statements: list[Statement]) -> bool:
    return any(statement.written[0].kind is Kind.NUMBER for statement in statements)


def _is_negative(words: list[Word]) -> bool:
    return sum(word.kind is Kind.NEGATION for word in words) % 2 == 1


def _clash(old: Statement, new: Statement) -> str | None:
    if found := _rejects(old, new) or _rejects(new, old):
        return found
    one, other = without(Kind.NEGATION, old.claim), without(Kind.NEGATION, new.claim)
    if _is_negative(old.claim) != _is_negative(new.claim):
        return "one denies what the other says" if _is_same_matter(one, other) else None
    one, other = without(Kind.FORCE, one), without(Kind.FORCE, other)
    if sorted(keys(one)) == sorted(keys(other)):
        return "the same words in another order" if _is_reversal(one, other) else None
    if _is_too_far(one, other):
        return None
    changes = [edit for edit in edits(one, other) if not _is_respelled_quantity(edit)]
    return _changed_value(old, one, other, changes) or _reworded_value(old, new)


def _is_respelled_quantity(edit: Edit) -> bool:
    old, new = ([word for word in side if word.kind is Kind.NUMBER] for side in (edit.old, edit.new))
    return 0 < len(old) == len(new) and all(map(may_be_equal, old, new)) and _is_quantity(edit)


def _is_too_far(one: list[Word], other: list[Word]) -> bool:
    """Whether more differs than one value and a little wording. Most pairs end here, before anything is aligned."""
    own = [
        len({word.key[:_ROOT] for word in words if word.kind in _SUBSTANCE and word.key not in _MEASURES})
        for words in (unshared(one, other), unshared(other, one))
    ]
    return min(own) > _LONGEST_VALUE or sum(own) > _LONGEST_VALUE + min(len(one) - own[0], len(other) - own[1]) / 2 + 1


def _rejects(one: Statement, other: Statement) -> str | None:
    """Whether `other` asks for the very thing that `one` turns down."""
    if not one.rejected:
        return None
    rejected, chosen, asked = topic(one.rejected), topic(one.claim), topic(other.claim)
    if not rejected & asked - chosen or _is_negative(other.claim) or _is_negative(one.claim):
        return None
    if topic(other.rejected) & chosen - asked or (asked <= rejected | chosen and not chosen <= asked):
        return f"one turns down {quote([word for word in one.rejected if word.key in asked - chosen])}"
    return None


def _is_same_matter(one: list[Word], other: list[Word]) -> bool:
    """One may be about a part of what the other is about, unless it says itself that it is an exception."""
    smaller, larger = sorted((topic(one), topic(other)), key=len)
    extra = larger - smaller
    if not smaller or not smaller <= larger or len(extra) > len(smaller) + 1:
        return False
    limits = {word.key for word in one + other if word.kind is Kind.LIMIT}
    places = [[word.key for word in words if word.kind is Kind.PREPOSITION] for words in (one, other)]
    turned = any(frozenset(pair) in _OPPOSITES or set(pair) == {"to", "from"} for pair in product(*places))
    shared = [[key for key in keys(words) if key in smaller] for words in (one, other)]
    return not extra & limits and not turned and not (shared[0] != shared[1] and _is_reversal(one, other))


def _is_reversal(one: list[Word], other: list[Word]) -> bool:
    """Whether two things have changed sides, as in "A before B" and "B before A"."""
    first, second = keys(one), keys(other)
    for pivot in _ORDERING.intersection(first, second):
        i, j = first.index(pivot), second.index(pivot)
        if set(first[:i]) & set(second[j + 1 :]) - set(second[:j]) and set(first[i + 1 :]) & set(second[:j]):
            return True
    moved = [position for position, (a, b) in enumerate(zip(first, second, strict=False)) if a != b]
    return len(first) == len(second) and len(moved) == 2 and moved[1] - moved[0] > 1 and "and" not in first


def _changed_value(old: Statement, one: list[Word], other: list[Word], changes: list[Edit]) -> str | None:
    if not (values := [edit for edit in changes if edit.old and edit.new and _is_value(edit, old, one)]):
        return None
    rest = topic(one) & topic(other)
    others = [edit for edit in changes if edit not in values and topic(edit.old + edit.new) - rest - _MEASURING]
    # A second swap makes another subject: "Access tokens last 1 hour", "Refresh tokens last 7 days".
    if any(edit.old and edit.new for edit in others) or sum(len(topic(e.old + e.new)) for e in others) > len(rest) / 2:
        return None
    if len(values) > 1 and not (all(map(_is_quantity, values)) and _is_measure(values[0], one)):
        return None
    return str(values[0])


def _is_value(edit: Edit, statement: Statement, words: list[Word]) -> bool:
    """Whether the swapped words are what is said of the subject, and not the subject or the scope."""
    before = words[: edit.position]
    after = words[edit.position + len(edit.old) :]
    if _is_quantity(edit):
        is_bare = edit.old[0].kind is Kind.NUMBER and not has_unit(edit.old[0])
        is_label = is_bare and (not before or before[-1].key in _LABELS)
        return not (is_label and after)
    if max(len(edit.old), len(edit.new)) > _LONGEST_VALUE:
        return False
    is_scope = bool(before) and before[-1].stem in ("for", "when", "if", "during")
    if any(_are_opposite(one, other) for one, other in product(edit.old, edit.new)):
        is_verb = len(words) > 1 and not before and edit.old[0].key in _RULING
        is_modifier = bool(after) and after[0].kind in (Kind.PLAIN, Kind.NAME) and edit.old[-1].kind is Kind.PLAIN
        return is_verb or not (is_scope or (is_modifier and not _names_a_choice(edit, before)))
    if is_scope or _is_negative(statement.claim) or not topic(before + after):
        return False
    if any({one.key, other.key} <= group for one, other in product(edit.old, edit.new) for group in _ALTERNATIVES):
        return bool(before)
    named = all(any(word.kind in (Kind.NAME, Kind.NUMBER) for word in side) for side in (edit.old, edit.new))
    if _follows_choosing(before):
        return named or not after or after[0].kind is not Kind.PLAIN
    if named and before and after and after[0].key in _ATTRIBUTES:
        return True
    if not _names_a_choice(edit, before):
        return False
    # "The default branch is main" excludes "master", but "the API is fast" does not exclude "public".
    has_one_value = before[-1].key in _ATTRIBUTES or before[-1].kind is Kind.PREPOSITION
    return named or (has_one_value and len(edit.old) == len(edit.new) == 1 and not after)


def _is_measure(edit: Edit, words: list[Word]) -> bool:
    """As in "retry 3 times", but not in "worker 3 listens", where the number says which worker is meant."""
    near = words[edit.position : edit.position + len(edit.old) + 1]
    return any(has_unit(word) or word.key in _COUNTED for word in near)


def _follows_choosing(before: list[Word]) -> bool:
    return bool(before) and before[-1].key == "use"


def _names_a_choice(edit: Edit, before: list[Word]) -> bool:
    """Whether the words stand where a text names its tool, place or value: after "use", "is" or "runs on"."""
    if not before:
        return False
    leading = {*edit.old[0].lead, *before[-1].lead[-1:] * (not edit.old[0].lead), before[-1].stem}
    if _follows_choosing(before) or leading & {"is", "are", "be", "am", "=", ",", ":"}:
        return not edit.old[0].text.endswith("ing")
    is_linked = before[-1].kind is Kind.PREPOSITION
    return "use" not in keys(before) and not _MEANS.isdisjoint(keys(before if is_linked else before[-1:]))


def _is_quantity(edit: Edit) -> bool:
    return all(
        any(word.kind is Kind.NUMBER or word.key in _UNITS for word in side)
        and all(word.kind in (Kind.NUMBER, Kind.PREPOSITION, Kind.LIMIT) or word.key in _MEASURES for word in side)
        for side in (edit.old, edit.new)
    )


def _are_opposite(one: Word, other: Word) -> bool:
    if frozenset((one.key, other.key)) in _OPPOSITES or {one.key, other.key} <= _OPERATORS:
        return True
    short, long = sorted((one.text.lower(), other.text.lower()), key=len)
    if long.endswith("less") and short == long.removesuffix("less") + "ful":
        return True
    return len(short) > 2 and any(long == prefix + short for prefix in vocabulary.NEGATING_PREFIXES)


def _reworded_value(old: Statement, new: Statement) -> str | None:
    """The same subject in another order or another form of its words, with one choice changed."""
    roots = [{key[:_ROOT] for key in topic(statement.claim) - _MEASURING} for statement in (old, new)]
    own = [
        [word for word in statement.claim if word.key in topic([word]) - _MEASURING and word.key[:_ROOT] not in other]
        for statement, other in ((old, roots[1]), (new, roots[0]))
    ]
    if len(own[0]) != 1 or len(own[1]) != 1 or not roots[0] & roots[1] or _is_negative(old.claim):
        return None
    chosen = [
        any(before.key == "use" and word is words[0] for before, word in pairwise(statement.claim))
        for statement, words in zip((old, new), own, strict=True)
    ]
    named = [words[0].kind is Kind.NAME for words in own]
    return str(Edit(own[0], own[1])) if all(chosen) or (any(chosen) and all(named)) else None
