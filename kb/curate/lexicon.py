"""One word as it is compared: its kind, its stem, and a key that it shares with its synonyms."""

import re
from enum import IntEnum, auto

from msgspec import Struct

from kb.curate import vocabulary

_BASE_FORMS = {form: forms[0] for forms in vocabulary.IRREGULAR for form in forms}
_BRITISH = re.compile(
    r"(?<=...i)s(?=(?:e[dsr]?|ing|ations?)$)|(?<=...o)u(?=r(?:s|ed|ing|ite|able)?$)|(?<=log)ue(?=s?$)"
)


class Kind(IntEnum):
    PLAIN = auto()
    NAME = auto()
    """A proper name, an identifier, code, a symbol, or a character of a script without spaces."""
    NUMBER = auto()
    NEGATION = auto()
    LIMIT = auto()
    PREPOSITION = auto()
    BRACKET = auto()
    FORCE = auto()
    FILLER = auto()
    PAUSE = auto()


class Word(Struct, frozen=True, gc=False):
    text: str
    stem: str
    kind: Kind
    key: str
    """Equal for synonyms."""
    is_past: bool = False
    lead: tuple[str, ...] = ()
    """The filler, commas and emphasis just before it, such as ("of", "the")."""


def literal(text: str, kind: Kind, key: str | None = None) -> Word:
    """A word that has no other form and no synonym."""
    return Word(text, key or text, kind, key or text)


def english(text: str, root: str, kind: Kind) -> Word:
    lower = text.lower()
    irregular = _BASE_FORMS.get(lower, lower) != lower and not lower.endswith(("s", "ing", "men", "ren"))
    is_past = irregular or lower in ("was", "were", "had") or (lower.endswith("ed") and lower != root)
    # A name has no synonym, but may be cut short: "Dr", "DB".
    key = _SHORT_FORMS.get(root, root) if kind is Kind.NAME else _SYNONYMS.get(root, root)
    return Word(text, root, kind, key, is_past)


def stem(word: str) -> str:
    """Without its inflection, in American spelling. A full stemmer would equate "author" and "authorize"."""
    word = _BASE_FORMS.get(word, word)
    if len(word) <= 3 or not word.isascii() or not re.search("[aeiouy]", word[:-2]):
        return word
    word = _BRITISH.sub(lambda found: "z" if found[0] == "s" else "", word)
    word = re.sub(r"(?<=..)ie[sd]$", "y", word)
    word = re.sub(r"(?<![sui])s$", "", word)
    if (root := re.sub(r"(?<!e)ed$|ing$", "", word)) != word and len(root) > 2 and re.search("[aeiouy]", root):
        short = re.fullmatch(r"[^aeiou]*[aeiou][^aeiouwxy]", root)
        word = root + "e" if short else re.sub(r"(?<=..)([bdgmnprt])\1$|(?<=...[eo])(l)l$", r"\1\2", root)
    return word if re.fullmatch(r"[^aeiou]*[aeiou][^aeiou]e|...", word) else word.removesuffix("e")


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


def _keys(groups: list[list[str]]) -> dict[str, str]:
    return {word if word in KINDS else stem(word): stem(group[0]) for group in groups for word in group}


_SHORT_FORMS = _keys(vocabulary.SHORT_FORMS)
_SYNONYMS = _keys(vocabulary.SYNONYMS) | _SHORT_FORMS
