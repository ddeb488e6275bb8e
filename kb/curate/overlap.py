"""Finds the texts that share most of their words with a given one, without looking at the rest.

Duplicates and conflicts are judged by words, so words also find the candidates. Unlike the search index, this needs no
model, and holds a text the moment it is added.
"""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from functools import lru_cache
from itertools import islice, product
from typing import Generic, TypeVar

from kb.curate import vocabulary
from kb.curate.compare import LONGEST_COMPARED, verbatim
from kb.curate.statement import UNSPACED

Key = TypeVar("Key", bound=Hashable)

_OPENING = 500
_ROOT = re.compile(rf"([{UNSPACED}]|\d+|[^\W\d_{UNSPACED}]{{1,4}})(?:(?<![\d{UNSPACED}])[^\W\d_{UNSPACED}]*)?")
_COMMON = frozenset(
    word for word in vocabulary.FILLER | vocabulary.PREPOSITIONS | vocabulary.NEGATIONS if len(word) <= 4
) | {"alwa", "neve", "must", "shou", "and", "don", "s", "t"}
_POSTINGS_READ = 600
_SHORTLIST = 24
_SENTENCE_END = re.compile(r"[.!?]\s|。|\n(?=[ \t]{0,3}[\n#*+\d-])")
_FEW_ROOTS = 6
_MOST_PAIRINGS = 400


def roots(text: str) -> frozenset[str]:
    """The first letters of each word, which inflection leaves alone. A very short text needs its common words too."""
    every = frozenset(_ROOT.findall(text.lower()))
    telling = frozenset(root.removesuffix("s") for root in every - _COMMON)
    return telling if len(telling) > 1 else telling | every & _COMMON


def overlap(one: frozenset[str], other: frozenset[str]) -> float:
    return 2 * len(one & other) / (len(one) + len(other) or 1)


def may_relate(one: str, other: str) -> bool:
    """A cheap test that a duplicate or a conflict passes: two sentences, one from each, have most words in common."""
    first, second = _roots_by_sentence(one), _roots_by_sentence(other)
    if len(first) * len(second) > _MOST_PAIRINGS or min(sum(map(len, first)), sum(map(len, second))) < _FEW_ROOTS:
        return True
    return any(5 * len(a & b) >= 3 * min(len(a), len(b)) for a, b in product(first, second))


@lru_cache(maxsize=4096)
def _roots_by_sentence(text: str) -> list[frozenset[str]]:
    return [found for sentence in _SENTENCE_END.split(text[:LONGEST_COMPARED]) if (found := roots(sentence))]


class OverlapIndex(Generic[Key]):
    def __init__(self) -> None:
        self._roots: dict[Key, tuple[str, ...]] = {}
        self._holders: dict[str, list[Key]] = defaultdict(list)
        self._copies: dict[int, list[Key]] = defaultdict(list)
        self.removed = 0
        """Removed keys stay in the lists, so the owner starts afresh once there are many."""

    def __len__(self) -> int:
        return len(self._roots)

    def add(self, key: Key, text: str) -> None:
        self._roots[key] = tuple(map(sys.intern, roots(text[:_OPENING])))
        self._copies[hash(verbatim(text))].append(key)
        for root in self._roots[key]:
            self._holders[root].append(key)

    def remove(self, key: Key) -> None:
        self.removed += self._roots.pop(key, None) is not None

    def copies(self, text: str, accept: Callable[[Key], bool], limit: int) -> list[Key]:
        """The keys of this very text, oldest first."""
        keys = self._copies.get(hash(verbatim(text)), ())
        return list(islice((key for key in keys if key in self._roots and accept(key)), limit))

    def nearest(self, text: str, accept: Callable[[Key], bool], limit: int) -> list[tuple[Key, float]]:
        """Keys with their overlap, best first. The rarest words are read first, and the work is bounded."""
        wanted = roots(text[:_OPENING])
        votes: Counter[Key] = Counter()
        budget = _POSTINGS_READ
        for _, root in sorted((len(self._holders[root]), root) for root in wanted if root in self._holders):
            if budget > 0:
                votes.update(self._holders[root][-budget:])
                budget -= len(self._holders[root])
        live = (key for key, _ in votes.most_common() if key in self._roots and accept(key))
        scored = []
        for key in islice(live, _SHORTLIST):
            own = self._roots[key]
            shared = len(wanted.intersection(own))
            if 3 * shared >= min(len(wanted), len(own)):
                scored.append((key, 2 * shared / (len(wanted) + len(own))))
        return sorted(scored, key=lambda found: -found[1])[:limit]
