"""Token match: how well a passage covers each token of the query, by the static model's token vectors."""

import numpy as np

from indexer.encoder import Floats
from indexer.static import StaticModel, cosines

MAX_QUERY_TOKENS = 32


class TokenMatcher:
    def __init__(self, model: StaticModel) -> None:
        self._model = model
        self.counts = np.zeros(len(model.table) + 1, dtype=np.int64)
        """How many passages hold each token, and last, how many there are."""

    def count(self, texts: list[str], change: int) -> None:
        """Note that these passages have come (+1) or gone (-1)."""
        ids, offsets = self._model.tokenize(texts)
        size = len(self.counts)
        pairs = np.sort(np.repeat(np.arange(len(texts)) * size, np.diff(offsets)) + ids)
        np.add.at(self.counts, pairs[np.diff(pairs, prepend=-1) > 0] % size, change)
        self.counts[-1] += change * len(texts)

    def match(self, query: str, texts: list[str]) -> tuple[Floats, Floats]:
        """Each text's match, from 0 to 1, and its length in tokens."""
        ids, offsets = self._model.tokenize([query, *texts])
        asked, ids, offsets = np.unique(ids[: offsets[1]]), ids[offsets[1] :], offsets[1:] - offsets[1]
        lengths = np.diff(offsets).astype(np.float32)
        matches = np.zeros(len(texts), dtype=np.float32)
        if not len(asked) or not len(ids):
            return matches, lengths
        counts = self.counts[asked]
        weights = np.log1p((self.counts[-1] - counts + 0.5) / (counts + 0.5)) * np.sqrt(self._model.rarity[asked])
        # Of a long query's tokens, keep the weightiest that some passage holds.
        kept = np.argsort(-weights * np.where(counts > 0, 1, 0.1))[:MAX_QUERY_TOKENS]
        asked, weights = asked[kept], weights[kept]

        seen = np.zeros(len(self.counts), dtype=bool)
        seen[ids] = True
        distinct = np.flatnonzero(seen)
        column = np.empty(len(seen), dtype=np.int32)
        column[distinct] = np.arange(len(distinct))
        similarity = cosines(self._model.table[asked], self._model.table[distinct])
        best = np.maximum.reduceat(similarity.take(column[ids], axis=1), offsets[:-1][lengths > 0], axis=1)
        matches[lengths > 0] = np.einsum("i,ij->j", weights / weights.sum(), best)
        return matches, lengths
