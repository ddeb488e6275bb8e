"""One word as it is compared: its kind, its stem, and a key that it shares with its synonyms."""

import re
from enum import IntEnum, auto

from msgspec import Struct

from kb.dedup.english import vocabulary

_BASE_FORMS = {form: forms[0] for forms in vocabulary.IRREGULAR for form in forms}
_BRITISH = re.compile(
    r"(?<=...i)s(?=(?:e[dsr]?|ing|ations?)$)|(?<=...o)u(?=r(?:s|ed|ing|ite|able)?$)|(?<=log)ue(?=s?$)"
    r"|(?<=...el)l(?=ed$|ing$)"
)
_VOWELS = frozenset("aeiouy")
_SHORT_VERB = re.compile(r"[^aeiou]*[aeiou][^aeiouwxy]")
_DOUBLED = re.compile(r"(?<=..)([bdgmnprt])\1$|(?<=...[eo])(l)l$")
_NEEDS_ITS_E = re.compile(r"[^aeiou]*[aeiou][^aeiou]e|...")


class Kind(IntEnum):
    PLAIN = auto()
    NAME = auto()
    """A proper name, an identifier, code, a symbol, or a character of a script without spaces."""
    NUMBER = auto()
    NEGATION = auto()
    LIMIT = auto()
    PREPOSITION = auto()
    FORCE = auto()
    FILLER = auto()
    PAUSE = auto()
    """Punctuation."""


_WEAK = frozenset((Kind.PREPOSITION, Kind.FORCE, Kind.NEGATION))
_IDLE = frozenset(("use", "and", "each", "all", "any"))


class Word(Struct, frozen=True, gc=False):
    text: str
    stem: str
    kind: Kind
    key: str
    """Equal for synonyms."""
    is_past: bool = False
    lead: tuple[str, ...] = ()
    """The filler and punctuation just before it, such as ("of", "the")."""
    opens: bool = False
    """Whether it starts a sentence, which explains a capital."""
    is_verb: bool = False
    """Set only where the grammar leaves no doubt."""


def literal(text: str, kind: Kind, key: str | None = None) -> Word:
    """A word that has no other form and no synonym."""
    return Word(text, key or text, kind, key or text)


def keys(words: list[Word]) -> list[str]:
    return [word.key for word in words]


def without(kind: Kind, words: list[Word]) -> list[Word]:
    return [word for word in words if word.kind is not kind]


def topic(words: list[Word]) -> set[str]:
    """The keys that say what the words are about."""
    return {word.key for word in words if word.kind not in _WEAK} - _IDLE


def english(text: str, root: str, kind: Kind, opens: bool) -> Word:
    lower = text.lower()
    irregular = _BASE_FORMS.get(lower, lower) != lower and not lower.endswith(("s", "ing"))
    is_past = irregular or lower in ("was", "were", "had") or (lower.endswith("ed") and lower != root)
    return Word(text, root, kind, _SYNONYMS.get(root, root), is_past, opens=opens)


def american(word: str) -> str:
    return _BRITISH.sub(lambda found: "z" if found[0] == "s" else "", word)


def stem(word: str) -> str:
    """Without its inflection, in American spelling. A full stemmer would equate "author" and "authorize"."""
    word = _BASE_FORMS.get(word, word)
    if len(word) <= 3 or not word.isascii() or _VOWELS.isdisjoint(word[:-2]):
        return word
    word = american(word)
    if word.endswith(("ies", "ied")) and len(word) > 4:
        word = word[:-3] + "y"
    elif not word.endswith(("ss", "us", "is")):
        word = word.removesuffix("s")
    root = word[:-2] if word.endswith("ed") and not word.endswith("eed") else word.removesuffix("ing")
    if root != word and len(root) > 2 and not _VOWELS.isdisjoint(root):
        word = root + "e" if _SHORT_VERB.fullmatch(root) else _DOUBLED.sub(r"\1\2", root)
    return word[:-1] if word.endswith("e") and not _NEEDS_ITS_E.fullmatch(word) else word


KINDS = {
    word: kind
    for kind, words in (
        (Kind.PREPOSITION, vocabulary.PREPOSITIONS),
        (Kind.LIMIT, vocabulary.LIMITS),
        (Kind.FILLER, vocabulary.FILLER),
        (Kind.FORCE, vocabulary.FORCE),
        (Kind.NEGATION, vocabulary.NEGATIONS),
    )
    for word in words
}

_SYNONYMS = {word if word in KINDS else stem(word): stem(group[0]) for group in vocabulary.SYNONYMS for word in group}
