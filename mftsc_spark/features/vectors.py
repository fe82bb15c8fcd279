"""The two weightings of term counts that clustering works on."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from mftsc_spark.features.points import Points
from mftsc_spark.features.vocabulary import Features, Vocabulary
from mftsc_spark.matrices import (
    Floats,
    Labels,
    row_sums,
    scale_columns,
    scale_rows,
    unit_rows,
    with_values,
)

# A long document is more evidence than a short one, but not in proportion, or it would be a cluster alone.
LENGTH_DISCOUNT = 0.4  # a document weighs its length to the power of 1 less this
LONGEST = 4  # times the median length; a longer document weighs no more


@dataclass(frozen=True)
class Vectors:
    tfidf: csr_array  # log-tf-idf of unit length, for cosines
    weighted_counts: csr_array  # for likelihoods
    embeddings: Floats  # for both

    @classmethod
    def of(cls, features: Features, vocabulary: Vocabulary) -> "Vectors":
        counts, idf = features.counts, vocabulary.idf
        tfidf = scale_columns(with_values(counts, np.log1p(counts.data, dtype=np.float32)), idf)
        weighted = scale_columns(counts, vocabulary.count_weights)
        lengths = _lengths(weighted)
        weights = lengths.clip(max=LONGEST * np.median(lengths)) ** (1 - LENGTH_DISCOUNT)
        return cls(unit_rows(tfidf), scale_rows(weighted, weights / lengths), features.embeddings)

    def __len__(self) -> int:
        return self.tfidf.shape[0]

    @property
    def points(self) -> Points:
        return Points(self.tfidf, self.embeddings)

    def take(self, rows: Labels) -> "Vectors":
        return Vectors(self.tfidf[rows], self.weighted_counts[rows], self.embeddings[rows])

    def over(self, columns: Labels) -> "Vectors":
        return Vectors(unit_rows(self.tfidf[:, columns]), self.weighted_counts[:, columns], self.embeddings)

    def reweighted(self, term_weights: Floats) -> "Vectors":
        counts = scale_columns(self.weighted_counts, term_weights)
        growth = _lengths(counts) / _lengths(self.weighted_counts)
        tfidf = unit_rows(scale_columns(self.tfidf, term_weights))
        return Vectors(tfidf, scale_rows(counts, growth**-LENGTH_DISCOUNT), self.embeddings)


def tfidf_with_unknowns(counts: csr_array, idf: Floats) -> csr_array:
    """Unit log-tf-idf, where each unknown word (column 0) lengthens the vector as a rare term would."""
    values = np.log(counts.data + 1, dtype=np.float32) * idf.take(counts.indices)  # log1p is far slower
    squares, unknown = values**2, counts.indices == 0
    squares[unknown] = counts.data[unknown] * np.float32((np.log(2) * idf.max()) ** 2)
    lengths = np.maximum(np.sqrt(row_sums(counts, squares)), 1e-12)
    return with_values(counts, values / lengths.repeat(np.diff(counts.indptr)))


def _lengths(counts: csr_array) -> Floats:
    return row_sums(counts, counts.data).clip(1e-6)
