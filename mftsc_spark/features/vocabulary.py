"""A model's terms, and the features that they give a document."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from mftsc_spark.features.boilerplate import without_boilerplate
from mftsc_spark.features.documents import Documents
from mftsc_spark.features.embedder import Embedder
from mftsc_spark.features.points import no_embeddings
from mftsc_spark.matrices import Floats, Labels
from mftsc_spark.text.lexicon import is_topical
from mftsc_spark.text.tokenizer import TokenizedTexts, Tokenizer

UNKNOWN = ""  # the first term: it counts every topical term that the vocabulary lacks
STOP_WORD_WEIGHT = 0.25  # "not" or "why" may tip a short text, but must not outweigh what it is about


@dataclass(frozen=True)
class Features:
    """(documents, terms) matrices over a vocabulary."""

    raw_counts: csr_array  # as written, which is what term sets are mined from
    counts: csr_array  # with boilerplate taken off
    embeddings: Floats  # (documents, dimensions), with no dimensions where there are only words

    def take(self, rows: Labels) -> "Features":
        return Features(self.raw_counts[rows], self.counts[rows], self.embeddings[rows])


class Columns(dict[str, int]):
    """Each term's column, for `TokenizedTexts.count_over`."""

    def __init__(self, terms: Iterable[str]) -> None:
        super().__init__((term, column) for column, term in enumerate(terms))

    def __missing__(self, term: str) -> int:
        return self.get(UNKNOWN, -1) if is_topical(term) else -1


@dataclass(frozen=True)
class Vocabulary:
    tokenizer: Tokenizer
    terms: tuple[str, ...]
    forms: tuple[str, ...]  # each term's commonest word
    idf: Floats  # 0 for stop-word features and UNKNOWN
    boilerplate: csr_array  # (passages, terms) counts, taken off the documents that hold them
    embedder: Embedder | None = None

    def encode(self, documents: Documents) -> Features:
        return self.features(self.tokenizer.tokenize(documents.texts), documents.vectors)

    def features(self, tokenized: TokenizedTexts, vectors: Floats) -> Features:
        raw = tokenized.count_over(self.columns, self._key)
        counts = without_boilerplate(raw, self.boilerplate, self.is_topical)
        return Features(raw, counts, self.embeddings(counts, vectors))

    def embeddings(self, counts: csr_array, vectors: Floats) -> Floats:
        if not (self.embedder and self.embedder.record.weight):
            return no_embeddings(counts.shape[0])
        return self.embedder.embed(counts, vectors, counts @ self.is_known > 0)

    def places_of(self, other: "Vocabulary") -> Labels:
        """The column here of each of the other's terms, or -1."""
        return np.array([self.columns.get(term, -1) for term in other.terms])

    @cached_property
    def columns(self) -> Columns:
        return Columns(self.terms)

    @cached_property
    def _key(self) -> int:
        return hash(self.terms)

    @cached_property
    def is_topical(self) -> NDArray[np.bool_]:
        return np.array(list(map(is_topical, self.terms)))

    @cached_property
    def is_known(self) -> Floats:
        """1 for the terms that can place a document."""
        return (self.idf > 0).astype(np.float32)

    @cached_property
    def count_weights(self) -> Floats:
        """What one occurrence of each term weighs in a likelihood."""
        weights = np.where(self.is_topical, self.idf > 0, STOP_WORD_WEIGHT).astype(np.float32)
        weights[0] = 0
        return weights
