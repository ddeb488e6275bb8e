"""BM25 over passages. The tantivy index lives in RAM, where a commit takes milliseconds."""

import math
from collections.abc import Sequence
from typing import cast

import tantivy
from tantivy import Occur, Query

from indexer.terms import ANALYZER, query_terms, spell_out

MAX_TERMS = 48
_WRITER_BYTES = 15_000_000  # The least that tantivy accepts.


class KeywordQuery:
    """A question to the index as it stood when it was asked."""

    def __init__(self, schema: tantivy.Schema, searcher: tantivy.Searcher, text: str) -> None:
        self._schema, self._searcher = schema, searcher
        total = searcher.num_docs
        counts = {term: min(total, searcher.doc_freq("text", term)) for term in query_terms(text)}
        # A pasted log is searched by its rarest words that occur at all.
        terms = sorted(counts, key=lambda term: counts[term] or total + 1)[:MAX_TERMS]
        self._weight = sum(idf(counts[term], total) for term in terms)
        self._query = Query.boolean_query(
            [(Occur.Should, Query.term_query(schema, "text", term, "freq")) for term in terms if counts[term]]
        )

    def best(self, count: int, among: Sequence[int] | None = None) -> dict[int, float]:
        """Slots, best first, with their BM25 score as a share of the query's own weight."""
        query = self._query
        if among is not None:
            within = Query.const_score_query(Query.term_set_query(self._schema, "slot", among), 0.0)
            query = Query.boolean_query([(Occur.Must, query), (Occur.Must, within)])
        hits = self._searcher.search(query, max(count, 1), count=False).hits
        slots = cast("list[int]", self._searcher.fast_field_values("slot", [address for _, address in hits]))
        return {slot: score / self._weight for slot, (score, _) in zip(slots, hits, strict=True)}


class KeywordIndex:
    def __init__(self) -> None:
        builder = tantivy.SchemaBuilder()
        builder.add_integer_field("slot", indexed=True, fast=True)
        builder.add_text_field("text", tokenizer_name="terms", index_option="freq")
        self._schema = builder.build()
        self._index = tantivy.Index(self._schema)
        self._index.register_tokenizer("terms", ANALYZER)
        self._index.config_reader("manual")
        self._writer = self._index.writer(_WRITER_BYTES, num_threads=1)
        self._uncommitted = False
        self.removals = 0
        """Removed passages stay in BM25's statistics until their segment is merged."""

    def add(self, slot: int, text: str) -> None:
        document = tantivy.Document()
        document.add_integer("slot", slot)
        document.add_text("text", spell_out(text))
        self._writer.add_document(document)
        self._uncommitted = True

    def remove(self, slot: int) -> None:
        self._writer.delete_documents_by_term("slot", slot)
        self._uncommitted = True
        self.removals += 1

    def clear(self) -> None:
        self.commit()
        self._writer.delete_all_documents()
        self._uncommitted, self.removals = True, 0

    def commit(self) -> None:
        if self._uncommitted:
            self._writer.commit()
            self._index.reload()
            self._uncommitted = False

    def query(self, text: str) -> KeywordQuery:
        self.commit()
        return KeywordQuery(self._schema, self._index.searcher(), text)

    def completion(self, word: str) -> str | None:
        self.commit()
        searcher = self._index.searcher()
        if any(searcher.doc_freq("text", term) for term in ANALYZER.analyze(word)):
            return None
        return next((str(term) for term, _ in searcher.terms_with_prefix("text", word.lower(), limit=1)), None)

    def close(self) -> None:
        self._writer.wait_merging_threads()


def idf(count: int, total: int) -> float:
    return math.log(1 + (total - count + 0.5) / (count + 0.5))
