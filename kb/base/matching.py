"""Finding the stored memories that a given one repeats, contradicts or resembles."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from kb.base.editing import Editing
from kb.model.memory import RETIRED, Memory
from kb.store.entry import Entry

if TYPE_CHECKING:
    from indexer.models import Models
    from kb.curate.overlap import OverlapIndex

DUPLICATE, CONFLICT, SIMILAR = RELATION_ORDER = "duplicate", "conflict", "similar"

_MOST_COPIES = 20
_MOST_COMPARED = 8
_MOST_ENCODED = 2
_LONGEST_ENCODED = 4096
_SIMILAR_OVERLAP = 0.5
_SURELY_UNLIKE, _SURELY_ALIKE = 0.75, 0.94
"""Static cosines outside these nearly always settle what the encoder would say, at a hundredth of its cost."""
_BRIEF = 400
"""Past this many characters, comparing is costly, so only a near copy under the same heading is worth it."""
_NEAR_COPY = 0.9


class Match(Struct, kw_only=True):
    """A stored memory, and how another stands to it."""

    relation: str
    """`duplicate`, `conflict`, or `similar`: close, but not safe to merge."""
    reason: str
    memory: Memory
    is_less_precise: bool = False

    def to_json(self) -> dict[str, Any]:
        return {"relation": self.relation, "reason": self.reason, "memory": self.memory.to_json()}


def ids_of(matches: Sequence[Match], relation: str) -> list[str]:
    return [match.memory.id for match in matches if match.relation == relation]


class Matching(Editing):
    _overlaps: "OverlapIndex[Entry] | None" = None

    def _on_change(self, added: list[Entry], removed: list[Entry]) -> None:
        super()._on_change(added, removed)
        if (index := self._overlaps) is not None:
            take_in(index, added)
            for entry in removed:
                index.remove(entry)
            if index.removed > len(index) + 100:
                self._overlaps = None

    def _overlap_index(self) -> "OverlapIndex[Entry]":
        """Call it, and use the result, under `_syncing`."""
        from kb.curate.overlap import OverlapIndex

        if self._overlaps is None:
            index: OverlapIndex[Entry] = OverlapIndex()
            take_in(index, sorted(self._entries(), key=lambda entry: entry.path))
            self._overlaps = index
        return self._overlaps

    def _copies(self, memory: Memory, accept: Callable[[Entry], bool]) -> list[Entry]:
        with self._syncing:
            return self._overlap_index().copies(memory.content, accept, _MOST_COPIES)

    def _matches(
        self,
        memory: Memory,
        accept: Callable[[Entry], bool] | None = None,
        similar: bool = True,
        *,
        fetch: bool = True,
        skim: bool = False,
        index: "OverlapIndex[Entry] | None" = None,
    ) -> list[Match]:
        """Among the active memories: duplicates first, then conflicts, then, if wanted, those that are only similar.

        `fetch=False` is for reports, never for merging: a missing model is not downloaded, and the words alone decide.
        With `skim`, only what the static model is sure of is similar.
        """
        from kb.curate.compare import LONGEST_COMPARED
        from kb.curate.overlap import may_relate

        if memory.status in RETIRED or not memory.content.strip():
            return []
        is_active = accept or self._filter()

        def is_other(entry: Entry) -> bool:
            is_itself = (entry.namespace, entry.path) == (memory.namespace_id, memory.path)
            return not is_itself and entry.id not in memory.supersedes and is_active(entry)

        with self._syncing:
            index = self._overlap_index() if index is None else index
            candidates = dict.fromkeys(index.copies(memory.content, is_other, _MOST_COPIES), 1.0)
            if len(memory.content) <= LONGEST_COMPARED:
                candidates |= index.nearest(memory.content, is_other, _MOST_COMPARED)
        models = cache(_models_at_hand)  # Looked up once, and not at all for a mere copy.
        matches = []
        for rank, (entry, share) in enumerate(candidates.items()):
            content = entry.fields()["content"]
            if not _is_worth_comparing(memory.content, content):
                continue
            may_be_similar = similar and rank < _MOST_ENCODED and share >= _SIMILAR_OVERLAP
            is_similar = may_be_similar and _resemble(content, memory.content, models, skim)
            if (is_similar or may_relate(content, memory.content)) and (
                match := self._match(entry, memory, is_similar, fetch)
            ):
                matches.append(match)
        return sorted(matches, key=lambda match: RELATION_ORDER.index(match.relation))

    def _match(self, entry: Entry, new: Memory, is_similar: bool = False, fetch: bool = True) -> Match | None:
        from kb.curate.compare import Relation, compare

        old = self._memory(entry)
        verdict = compare(old, new, cosine=1.0)  # The words go first, because they are cheaper than the encoder.
        if verdict.relation is Relation.CONFLICT:
            return Match(relation=CONFLICT, reason=verdict.reason, memory=old)
        if verdict.relation is Relation.DISTINCT:
            return Match(relation=SIMILAR, reason=verdict.reason, memory=old) if is_similar else None
        are_close = self._are_close(old, new, fetch)
        if are_close is None and fetch:
            doubt = "alike in words, but there is no model to confirm it"
        elif are_close is False:
            doubt = "alike in words, but not close enough to merge"
        elif old.namespace_id != new.namespace_id:
            doubt = "one is the project's and one is your own"
        elif entry.problems:
            doubt = f"{entry.path} has a fault, which `kb lint` shows"
        else:
            precise = verdict.new_is_more_precise
            return Match(relation=DUPLICATE, reason=verdict.reason, memory=old, is_less_precise=precise)
        return Match(relation=SIMILAR, reason=doubt, memory=old)

    def _are_close(self, old: Memory, new: Memory, fetch: bool) -> bool | None:
        """Whether the encoder nominates the pair. None if there is no model to ask."""
        from kb.curate.compare import verbatim

        if verbatim(old.content) == verbatim(new.content):
            return True
        models = _models_at_hand() or (self._open_engine().ready(refine=False).models if fetch else None)
        return _is_nominated(models.encoder, old.content, new.content) if models else None


def take_in(index: "OverlapIndex[Entry]", entries: list[Entry]) -> None:
    for entry in entries:
        if entry.usable and (content := entry.fields()["content"]).strip():
            index.add(entry, content)


def _is_worth_comparing(one: str, other: str) -> bool:
    from kb.curate.overlap import overlap, roots

    if len(one) <= _BRIEF or len(other) <= _BRIEF:
        return True
    headings = {text[:_BRIEF].partition("\n")[0].rstrip() for text in (one, other) if text.startswith("#")}
    return len(headings) < 2 and overlap(roots(one), roots(other)) >= _NEAR_COPY


def _models_at_hand() -> "Models | None":
    from kb.models import local_models

    return local_models()


def _resemble(one: str, other: str, at_hand: "Callable[[], Models | None]", skim: bool) -> bool:
    """Whether the pair is worth showing as similar. No merge rests on this."""
    if one == other or not (models := at_hand()):
        return one == other
    from indexer.static import cosines

    cosine = float(cosines(*(models.static.encode([text[:_LONGEST_ENCODED]]) for text in (one, other)))[0, 0])
    is_in_doubt = _SURELY_UNLIKE < cosine <= _SURELY_ALIKE
    return _is_nominated(models.encoder, one, other) if is_in_doubt and not skim else cosine > _SURELY_ALIKE


def _is_nominated(encoder: Any, one: str, other: str) -> bool:
    from kb.curate.compare import NOMINATING_COSINE

    vectors = [_vector(encoder, text[:_LONGEST_ENCODED]) for text in (one, other)]
    return float(vectors[0] @ vectors[1]) > NOMINATING_COSINE


@lru_cache(maxsize=2048)
def _vector(encoder: Any, text: str) -> Any:
    return encoder.encode_text(text)
